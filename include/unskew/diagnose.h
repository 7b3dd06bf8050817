/*
 * Measures a statement's joins on the data. The library writes queries that only read, and the caller runs
 * them, one step at a time.
 */
#pragma once

#include <unskew/profile.h>

G_BEGIN_DECLS

/* A statement with more is refused. */
#define UNSKEW_MAX_DIAGNOSED_JOINS 200

typedef struct UnskewDiagnosis UnskewDiagnosis;

/* The library allocates the structs below, and may add fields at their ends. All text is UTF-8. */

typedef enum {
    UNSKEW_STEP_ASK,   /* add what can be found out to the facts. No question comes twice */
    UNSKEW_STEP_TYPES, /* run `sql`, and answer with the types of its columns */
    UNSKEW_STEP_ROWS,  /* run `sql`, and answer with its rows: under 1,000, and all text */
    UNSKEW_STEP_DONE,
} UnskewStepKind;

typedef struct {
    UnskewStepKind kind;
    GPtrArray *questions; /* of UnskewQuestion */
    char *sql;
    GHashTable *settings; /* of Hive, for `sql` alone; may be NULL */
    char *purpose;        /* of UNSKEW_STEP_ROWS, such as "the join with db on line 4"; or NULL */
    guint joins_done;
    guint join_count;
} UnskewStep;

typedef struct {
    GPtrArray *parts; /* one text for each column of the key; NULL for NULL */
    char *text;       /* on one line and cut short, such as 'unknown', NULL or (7, 'x') */
    gint64 rows;
    gint64 partners; /* the other side's rows that have it and can match */
} UnskewKeyValue;

typedef struct {
    /* "stored", "join", "cast" or "expression"; "subquery" or "unknown" if a join may have made them */
    const char *code;
    gint join; /* that makes them, as an index of the report's joins; or -1 */
    gint64 rows;
    char *text; /* such as "made by the join with crcd on line 3" */
} UnskewNullOrigin;

typedef struct {
    char *name;  /* of the right table, or of the first table on the left */
    char *key;   /* such as "crcd.db_id" or "a.x, a.y" */
    char *types; /* likewise */
    gboolean is_preserved;
    gint64 rows;
    gint64 matched;
    gint64 nulls;         /* rows with a NULL anywhere in the key */
    gint64 distinct_keys; /* without NULLs */
    gint64 most_partners; /* that any one of these rows finds */
    GPtrArray *origins;   /* of UnskewNullOrigin, the most rows first */
    GPtrArray *values;    /* of UnskewKeyValue: up to 10 that repeat, the most rows first */
} UnskewSideReport;

typedef struct {
    guint line;
    guint column;
    guint rank;       /* from 1, for the most rows over an even share on one reducer */
    const char *kind; /* "inner", "left", "right", "full", "semi", "anti" or "other" */
    gint inputs[2];   /* the join whose rows are its left, and its right side, as an index; or -1 */
    char *problem;    /* why it was not measured. Of the rest, only the sides' names and the arrays are set */
    gboolean failed;  /* the problem is an error of the server's, and not a kind of join that has no key */

    UnskewSideReport sides[2]; /* left, right */
    gint64 rows_out;
    gboolean is_by_key_alone; /* ON also compares the sides in other ways, so matches are upper limits */
    gboolean is_sampled;      /* the left side's counts are estimates */

    const char *method; /* "shuffle", "map", "bucket" or "unknown" */
    guint reducers;
    double busiest_before; /* the busiest reducer's predicted part of both sides' rows, from 0 to 1 */
    double busiest_after;
    gboolean is_skewed;
    const char *rule;       /* that cures it, or NULL */
    gboolean needs_profile; /* the session's settings alone would not apply that rule */
    char *cure;             /* in words; empty if none is needed */
    /*
     * Of UnskewNote: "duplicate-keys", "type-mismatch", "casts-to-null", "loses-digits", "rarely-matches" and
     * "unapplied-filter"
     */
    GPtrArray *findings;
} UnskewJoinReport;

typedef struct {
    UnskewNote *error;      /* why nothing could be measured; or NULL */
    GPtrArray *joins;       /* of UnskewJoinReport; each comes after its inputs. Empty if there is no join */
    UnskewProfile *profile; /* of what was measured */
} UnskewReport;

/* The statement starts at this line and column. The options "sample" and "reducers" are for this alone. */
UnskewDiagnosis *unskew_diagnosis_new(const char *sql, gsize length, guint line, guint column,
                                      const UnskewOptions *options);
void unskew_diagnosis_free(UnskewDiagnosis *diagnosis);
/* As unskew_probe_add_slice. Call it before the first step. */
void unskew_diagnosis_add_slice(UnskewDiagnosis *diagnosis, const char *table, const char *condition);

/* The facts are the same object each time. The step is valid until the next call. */
const UnskewStep *unskew_diagnosis_next(UnskewDiagnosis *diagnosis, const UnskewFacts *facts);
/* A step with `sql` takes one of these three. Types are as the server names them, such as "bigint". */
void unskew_diagnosis_answer_types(UnskewDiagnosis *diagnosis, const char *const *types);
/* Each row is a GStrv. */
void unskew_diagnosis_answer_rows(UnskewDiagnosis *diagnosis, const GPtrArray *rows);
/* The message is the server's. The other joins are still measured. */
void unskew_diagnosis_fail(UnskewDiagnosis *diagnosis, const char *message);

/* After UNSKEW_STEP_DONE. The diagnosis owns it. */
const UnskewReport *unskew_diagnosis_report(const UnskewDiagnosis *diagnosis);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(UnskewDiagnosis, unskew_diagnosis_free)

G_END_DECLS
