/* Finds the joins that would send many rows to one reducer. Rules only read what is found here. */
#pragma once

#include "analysis/joins.h"

typedef enum {
    RISK_NULL_KEY,    /* `column` is often NULL, and such a row can match nothing */
    RISK_NULL_SAFE,   /* the same, but the operator is <=> */
    RISK_DEFAULT_KEY, /* the key may turn the column's NULLs into one value */
    RISK_UNDER_OR,    /* the equality is only one way to match */
    RISK_UNRESOLVED,  /* `column` has no table, or is a USING clause, and follows an outer join */
} RiskKind;

/* At most one for each side of a join. */
typedef struct {
    RiskKind kind;
    const Source *join;
    Side side;
    Key key;
    const Node *column;
    const Source *maker; /* the join that makes the NULLs; NULL if they are only assumed */
} Risk;

/* Block by block, and in each by join. With `any_key`, every key of an outer join is assumed to hold NULLs.
 */
GArray *risks_find(const Scopes *scopes, gboolean any_key);
