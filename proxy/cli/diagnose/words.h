/* The figures and phrases that every form of a diagnosis shares, so that all say the same. */
#pragma once

#include <unskew/diagnose.h>

enum {
    LEFT,
    RIGHT
};

/* Short enough to be returned by value. */
typedef struct {
    char text[32];
} Figure;

/* "left" or "right". */
const char *side_name(int side);
/* 0 if there are no rows. */
double share_of(gint64 part, gint64 rows);
/* 1,234,567 */
Figure count_figure(gint64 count);
/* At most 7 characters: 1.2M */
Figure short_count_figure(gint64 count);
/* 12.5%. It says 0% or 100% only of exactly that. */
Figure share_figure(double share);
/* The same of a count; "-" if there are no rows. */
Figure part_figure(gint64 part, gint64 rows);
const char *plural(gint64 count);

/* The report's joins, the worst first. The array does not own them. */
GPtrArray *joins_by_rank(const UnskewReport *report);
/* Whose rows are expected to find partners. */
int leading_side(const UnskewJoinReport *join);
/* Whose rows fill the busiest reducer; -1 if the join is not skewed. */
int hot_side(const UnskewJoinReport *join);
/* The hot one, or else the leading one: the side that a table of joins shows. */
const UnskewSideReport *shown_side(const UnskewJoinReport *join);
/* The key that skews it, if that is not NULL; or NULL. */
const UnskewKeyValue *hot_value(const UnskewJoinReport *join);
/* Where most of the NULL keys come from, if those are what skews it; or NULL. */
const UnskewNullOrigin *hot_origin(const UnskewJoinReport *join);
/* The side's most frequent value, and others that would burden a reducer. The array does not own them. */
GPtrArray *notable_values(const UnskewJoinReport *join, int side);
gboolean is_shuffled(const UnskewJoinReport *join);

/* "3 joins, 1 skewed" */
char *describe_counts(const UnskewReport *report);
/* "LEFT JOIN db" */
char *describe_join(const UnskewJoinReport *join);
/* "skewed", "not skewed", "map join", "bucket join" or "not measured" */
const char *describe_state(const UnskewJoinReport *join);

/* These are of a join that was measured. */

/* "db.id" or "(db.id, db.zone)" */
char *describe_key(const UnskewSideReport *side);
/* "crcd.db_id = db.id" */
char *describe_keys(const UnskewJoinReport *join);
char *describe_types(const UnskewJoinReport *join);
char *describe_reducers(const UnskewJoinReport *join);
/* Of a skewed one: what its hot side has too much of. */
char *describe_cause(const UnskewJoinReport *join);
/* What limits its counts; NULL if they are exact. */
char *describe_limits(const UnskewJoinReport *join);
/* NULL if it needs none. */
char *describe_cure(const UnskewJoinReport *join);
