/* What holds for a built-in function on Hive and Spark alike. Of any other function, nothing does. */
#pragma once

#include "sql/tree.h"

typedef enum {
    F_REPEATABLE = 1 << 0,      /* the same input always gives the same value */
    F_STRICT_IN_FIRST = 1 << 1, /* NULL if its first argument is */
    F_STRICT_IN_ALL = 1 << 2,   /* NULL if any argument is */
    F_TOTAL = 1 << 3,           /* no value makes it raise an error */
    F_ORDER_SENSITIVE = 1 << 4, /* depends on the order in which equal or unordered rows arrive */
    F_ROUNDING = 1 << 5,        /* on floating point, its last digits depend on that order */
    F_RANDOM = 1 << 6,
} FunctionTraits;

FunctionTraits function_traits(const Tree *tree, const Node *call);
gboolean is_call_of(const Tree *tree, const Node *node, const char *function);
/* The first part of an expression that is not known to be repeatable and free of errors, or NULL. */
const Node *find_fallible(const Tree *tree, const Node *expression);
/* The first call that is not known to be repeatable, or NULL. The expression may be NULL. */
const Node *find_unrepeatable(const Tree *tree, const Node *expression);
