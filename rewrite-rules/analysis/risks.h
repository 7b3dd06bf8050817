/* Finds the joins that would send many rows to one reducer. Rules only read what is found here. */
#pragma once

#include "analysis/joins.h"

/* From the least telling to the most. */
typedef enum {
    RISK_NONE,
    RISK_FILTERED,    /* harmless: a condition drops the rows on which `column` is NULL */
    RISK_INNER,       /* harmless: the join itself does */
    RISK_UNRESOLVED,  /* `column` is a bare name, a star or a USING clause, and may hide a NULL key */
    RISK_ENCLOSED,    /* the join is among others in parentheses, where NULLs are not followed */
    RISK_UNDER_OR,    /* the equality is only one way to match */
    RISK_DEFAULT_KEY, /* the key may turn the column's NULLs into one value */
    RISK_NULL_SAFE,   /* `column` is often NULL, and the operator is <=> */
    RISK_SHARED,      /* RISK_NULL_KEY, but the NULLs are made within the join's own shuffle */
    RISK_BUCKETED,    /* RISK_NULL_KEY, but the join may need no shuffle */
    RISK_ANTI,        /* RISK_NULL_KEY, but only assumed, and the join may become an anti join */
    RISK_WINDOW,      /* RISK_NULL_KEY, but a window would gather those rows again */
    RISK_UNPAID,      /* one of the next two, but its cure would not pay */
    RISK_HOT_KEY,     /* many rows have one of the values in `hot` */
    RISK_NULL_KEY,    /* `column` is often NULL, and such a row can match nothing */
} RiskKind;

/* A column or expression that is often NULL, and makes a key NULL when it is. */
typedef struct {
    const Node *value;
    guint key;           /* by its index in the join */
    const Source *maker; /* the join that makes the NULLs; NULL if they are only assumed */
    gboolean is_cast;    /* the value is text, and it is the join's cast to a number that is NULL */
} NullValue;

/* Each side of a join has at most one for its NULLs, and then one for its hot values. */
typedef struct {
    RiskKind kind;
    const Source *join;
    Side side;
    const Node *column; /* or an expression: the first of `values`, if there are any */
    const Source *maker;
    GArray *values;     /* of NullValue; the scopes own it */
    gboolean may_share; /* it is RISK_SHARED on some engines, and the facts do not name this one */
    GPtrArray *hot;     /* for each value, an array with a literal or NULL for each key; the scopes own it */
    const char *cause;  /* what is known of `column`, if it was measured or declared */
} Risk;

/* What there is to go by besides the text of the joins. */
typedef struct {
    gboolean any_key;                 /* every key of an outer join is assumed to hold NULLs */
    const GPtrArray *hot_in_comments; /* both as in hot_list.h, or NULL */
    const GPtrArray *hot_in_setting;
    gboolean comments_name_a_key; /* set by the search */
} Suspicion;

static inline gboolean risk_is_curable(const Risk *risk)
{
    return risk->kind >= RISK_HOT_KEY;
}

/* Block by block, and in each by join. */
GArray *risks_find(Scopes *scopes, Suspicion *suspicion);
