/* The join graph: the keys that each join shuffles on. */
#pragma once

#include "analysis/scope.h"

typedef enum {
    SIDE_LEFT, /* everything joined so far */
    SIDE_RIGHT,
} Side;

/* An = or <=> that the whole ON condition requires, between one expression of each side. */
typedef struct {
    const Node *term;
    const Node *operands[2]; /* by Side */
} Key;

/* The terms that AND joins at the top of a condition, whatever the parentheses. */
GPtrArray *condition_terms(const Node *condition);
GArray *join_keys(const Source *join);
gboolean key_from_term(const Source *join, const Node *term, Key *key);

/* Whether rows of that side stay in the result when they find no partner. */
gboolean join_preserves(const Source *join, Side side);
