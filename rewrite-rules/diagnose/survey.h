/* The joins of a statement, as far as its text tells. The other files here each fill in a part. */
#pragma once

#include <unskew/diagnose.h>

#include "analysis/key_types.h"
#include "analysis/plan.h"
#include "options.h"
#include "rules/source_map.h"

typedef struct Subject Subject;

/* One equality of a key. The arrays are by Side. */
typedef struct {
    char *operands[2];    /* as SQL */
    const Node *nodes[2]; /* NULL after USING */
    Column *columns[2];   /* if it is no more than a column */
    gboolean is_null_safe;

    char *types[2];    /* comparison.c; NULL until known */
    char *compared_as; /* NULL if neither side is cast */
} KeyPart;

/* A reason for a NULL key. A row counts for the first whose test it passes. */
typedef struct {
    const char *code;
    const Subject *maker;
    char *test; /* NULL for the last */
    char *text;
    gint64 rows;
} NullCause;

/* A term on one column, to be tested on an operand of the key in that column's place. */
typedef struct {
    const Node *term;
    const char *operand;
    const Column *column; /* if the operand is one */
} Carried;

typedef struct {
    GPtrArray *filters;    /* the terms that a row must pass to come into the join */
    GPtrArray *conditions; /* and those that it must pass to find a partner */
    GArray *carried;       /* carried.c: of Carried; filters that come from the other side */
    GArray *causes;        /* null_causes.c: of NullCause */
    gint64 most_rows;      /* tally.c: that share one value other than NULL */
} SubjectSide;

/* A key value that repeats on either side. */
typedef struct {
    GPtrArray *parts; /* as in UnskewKeyValue */
    gboolean has_null;
    gboolean is_altered; /* to be UTF-8 */
    gint64 rows[2];
    gint64 partners[2];
} Repeat;

/* One join to measure. */
struct Subject {
    Source *join;
    guint index; /* in the report */
    UnskewJoinReport *report;
    GArray *parts; /* of KeyPart */
    SubjectSide sides[2];
    JoinPlan plan;

    GPtrArray *repeats; /* tally.c: of Repeat; NULL until it is measured */
    gint64 pairs;
    gint64 inexact_rows; /* whose key is past the integers that a double holds */
    double excess_rows;  /* load.c: over an even share, on the busiest reducer */
};

typedef struct {
    const Tree *tree;
    Scopes *scopes;
    SourceMap *map;
    const UnskewOptions *options;
    GPtrArray *subjects; /* each after those that feed it */
    GPtrArray *reports;  /* likewise */
    gboolean is_spark;
    gboolean is_hive_2;
    gboolean is_hive_3;
    gboolean filters_nulls; /* the server keeps NULL keys out of a shuffle if it need not preserve them */
} Survey;

/* Borrows all four. It is complete once it leaves the inquiry no question. */
Survey *survey_new(const Tree *tree, Inquiry *inquiry, SourceMap *map, const UnskewOptions *options);
void survey_free(Survey *survey);
/* NULL for the first table of a FROM, and for a lateral view. */
Subject *survey_find(const Survey *survey, const Source *join);
/* Such as "the join with db on line 4". */
char *subject_title(const Subject *subject);

/* Whether a table's rows may come out of that join, or a later one, as NULLs. */
gboolean later_join_pads(const Block *block, guint index);

static inline KeyPart *subject_part(const Subject *subject, guint index)
{
    return &g_array_index(subject->parts, KeyPart, index);
}

static inline gboolean subject_is_measured(const Subject *subject)
{
    return subject && subject->repeats;
}
