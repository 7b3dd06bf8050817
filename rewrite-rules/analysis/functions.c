#include "analysis/functions.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    FunctionTraits traits;
} Function;

/* In alphabetical order, for a binary search. */
static const Function functions[] = {
    {"abs", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"add_months", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"any_value", F_ORDER_SENSITIVE},
    {"approx_percentile", F_ORDER_SENSITIVE},
    {"array", F_REPEATABLE},
    {"array_agg", F_ORDER_SENSITIVE},
    {"avg", F_ROUNDING},
    {"base64", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"ceil", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"ceiling", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"coalesce", F_REPEATABLE | F_TOTAL},
    {"collect_list", F_ORDER_SENSITIVE},
    {"collect_set", F_ORDER_SENSITIVE},
    {"concat", F_REPEATABLE | F_STRICT_IN_ALL | F_TOTAL},
    {"concat_ws", F_REPEATABLE | F_TOTAL},
    {"corr", F_ROUNDING},
    {"count", F_REPEATABLE},
    {"covar_pop", F_ROUNDING},
    {"covar_samp", F_ROUNDING},
    {"crc32", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"date_add", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"date_format", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"date_sub", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"datediff", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"day", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"first", F_ORDER_SENSITIVE},
    {"first_value", F_ORDER_SENSITIVE},
    {"floor", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"from_unixtime", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"get_json_object", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"greatest", F_REPEATABLE},
    {"hash", F_REPEATABLE | F_TOTAL},
    {"hex", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"histogram_numeric", F_ORDER_SENSITIVE},
    {"if", F_REPEATABLE | F_TOTAL},
    {"instr", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"isnotnull", F_REPEATABLE | F_TOTAL},
    {"isnull", F_REPEATABLE | F_TOTAL},
    {"java_method", F_RANDOM},
    {"kurtosis", F_ROUNDING},
    {"lag", F_ORDER_SENSITIVE},
    {"last", F_ORDER_SENSITIVE},
    {"last_value", F_ORDER_SENSITIVE},
    {"lcase", F_REPEATABLE | F_STRICT_IN_FIRST | F_TOTAL},
    {"lead", F_ORDER_SENSITIVE},
    {"least", F_REPEATABLE},
    {"length", F_REPEATABLE | F_STRICT_IN_FIRST | F_TOTAL},
    {"listagg", F_ORDER_SENSITIVE},
    {"lower", F_REPEATABLE | F_STRICT_IN_FIRST | F_TOTAL},
    {"lpad", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"ltrim", F_REPEATABLE | F_STRICT_IN_FIRST | F_TOTAL},
    {"map", F_REPEATABLE},
    {"max", F_REPEATABLE},
    {"max_by", F_ORDER_SENSITIVE},
    {"md5", F_REPEATABLE | F_STRICT_IN_FIRST | F_TOTAL},
    {"mean", F_ROUNDING},
    {"min", F_REPEATABLE},
    {"min_by", F_ORDER_SENSITIVE},
    {"mode", F_ORDER_SENSITIVE},
    {"monotonically_increasing_id", F_RANDOM},
    {"month", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"named_struct", F_REPEATABLE},
    {"nth_value", F_ORDER_SENSITIVE},
    {"ntile", F_ORDER_SENSITIVE},
    {"nullif", F_REPEATABLE | F_STRICT_IN_FIRST | F_TOTAL},
    {"nvl", F_REPEATABLE | F_TOTAL},
    {"percentile_approx", F_ORDER_SENSITIVE},
    {"pmod", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"rand", F_RANDOM},
    {"randn", F_RANDOM},
    {"random", F_RANDOM},
    {"reflect", F_RANDOM},
    {"regexp_extract", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"regexp_replace", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"regr_avgx", F_ROUNDING},
    {"regr_avgy", F_ROUNDING},
    {"regr_intercept", F_ROUNDING},
    {"regr_r2", F_ROUNDING},
    {"regr_slope", F_ROUNDING},
    {"regr_sxx", F_ROUNDING},
    {"regr_sxy", F_ROUNDING},
    {"regr_syy", F_ROUNDING},
    {"replace", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"reverse", F_REPEATABLE | F_STRICT_IN_FIRST | F_TOTAL},
    {"round", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"row_number", F_ORDER_SENSITIVE},
    {"row_sequence", F_RANDOM},
    {"rpad", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"rtrim", F_REPEATABLE | F_STRICT_IN_FIRST | F_TOTAL},
    {"sha1", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"sha2", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"shuffle", F_RANDOM},
    {"size", F_REPEATABLE},
    {"skewness", F_ROUNDING},
    {"spark_partition_id", F_RANDOM},
    {"split", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"std", F_ROUNDING},
    {"stddev", F_ROUNDING},
    {"stddev_pop", F_ROUNDING},
    {"stddev_samp", F_ROUNDING},
    {"struct", F_REPEATABLE},
    {"substr", F_REPEATABLE | F_STRICT_IN_FIRST | F_TOTAL},
    {"substring", F_REPEATABLE | F_STRICT_IN_FIRST | F_TOTAL},
    {"substring_index", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"sum", F_ROUNDING},
    {"surrogate_key", F_RANDOM},
    {"to_date", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"translate", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"trim", F_REPEATABLE | F_STRICT_IN_FIRST | F_TOTAL},
    {"try_avg", F_ROUNDING},
    {"try_sum", F_ROUNDING},
    {"ucase", F_REPEATABLE | F_STRICT_IN_FIRST | F_TOTAL},
    {"unhex", F_REPEATABLE | F_STRICT_IN_FIRST},
    {"upper", F_REPEATABLE | F_STRICT_IN_FIRST | F_TOTAL},
    {"uuid", F_RANDOM},
    {"var_pop", F_ROUNDING},
    {"var_samp", F_ROUNDING},
    {"variance", F_ROUNDING},
    {"year", F_REPEATABLE | F_STRICT_IN_FIRST},
};

static int compare_name(const void *name, const void *function)
{
    return strcmp(name, ((const Function *)function)->name);
}

FunctionTraits function_traits(const Tree *tree, const Node *call)
{
    if (!call->name)
        return 0;

    g_autofree char *name = tree_name(tree, call->name);
    const Function *function =
        bsearch(name, functions, G_N_ELEMENTS(functions), sizeof(Function), compare_name);
    if (!function)
        return 0;
    return node_child(call, NODE_WINDOW) ? function->traits & (F_ORDER_SENSITIVE | F_ROUNDING)
                                         : function->traits;
}

gboolean is_call_of(const Tree *tree, const Node *node, const char *function)
{
    g_autofree char *name = node->kind == NODE_CALL && node->name ? tree_name(tree, node->name) : NULL;

    return g_strcmp0(name, function) == 0;
}

static gboolean is_total(const Tree *tree, const Node *node)
{
    switch (node->kind) {
    case NODE_CALL:
        return (function_traits(tree, node) & F_TOTAL) != 0;
    case NODE_CAST:
        return node->name->keyword == KW_STRING && node->name + 1 == node->last;
    case NODE_ARITHMETIC: /* a signed number; any other may overflow or divide by zero */
        return !node->child->next && node->child->kind == NODE_LITERAL;
    case NODE_OTHER: /* the list after IN */
        return node->parent->kind == NODE_IN && node != node->parent->child;
    case NODE_MATCH:   /* a bad pattern */
    case NODE_ELEMENT: /* an index out of bounds */
    case NODE_SUBQUERY:
    case NODE_STAR:
    case NODE_VARIABLE:
        return FALSE;
    default:
        return TRUE;
    }
}

const Node *find_fallible(const Tree *tree, const Node *expression)
{
    FOR_SUBTREE (node, expression)
        if (!is_total(tree, node))
            return node;
    return NULL;
}

const Node *find_unrepeatable(const Tree *tree, const Node *expression)
{
    FOR_SUBTREE (node, expression)
        if (node->kind == NODE_CALL && !(function_traits(tree, node) & F_REPEATABLE))
            return node;
    return NULL;
}
