#include "analysis/joins.h"

static void add_terms(const Node *condition, GPtrArray *terms)
{
    condition = node_without_parens(condition);
    if (condition->kind != NODE_AND) {
        g_ptr_array_add(terms, (gpointer)condition);
        return;
    }
    FOR_CHILDREN (term, condition)
        add_terms(term, terms);
}

GPtrArray *condition_terms(const Node *condition)
{
    GPtrArray *terms = g_ptr_array_new();

    if (condition)
        add_terms(condition, terms);
    return terms;
}

static gboolean reads_only(const Source *join, const Node *expression, Side side)
{
    gboolean reads = FALSE;

    FOR_SUBTREE (node, expression) {
        if (node->kind == NODE_SUBQUERY || node->kind == NODE_STAR)
            return FALSE;
        if (node->kind != NODE_COLUMN)
            continue;
        if (!column_source(node) || (column_source(node) == join) != (side == SIDE_RIGHT))
            return FALSE;
        reads = TRUE;
    }
    return reads;
}

gboolean key_from_term(const Source *join, const Node *term, Key *key)
{
    if (term->kind != NODE_EQUAL && term->kind != NODE_NULL_SAFE_EQUAL)
        return FALSE;

    const Node *first = node_without_parens(term->child);
    const Node *second = node_without_parens(term->last_child);
    *key = reads_only(join, first, SIDE_RIGHT) ? (Key){term, {second, first}} : (Key){term, {first, second}};
    return reads_only(join, key->operands[SIDE_LEFT], SIDE_LEFT) &&
           reads_only(join, key->operands[SIDE_RIGHT], SIDE_RIGHT);
}

GArray *join_keys(const Source *join)
{
    g_autoptr(GPtrArray) terms = condition_terms(join->on);
    GArray *keys = g_array_new(FALSE, FALSE, sizeof(Key));

    for (guint i = 0; i < terms->len; i++) {
        Key key;
        if (key_from_term(join, g_ptr_array_index(terms, i), &key))
            g_array_append_val(keys, key);
    }
    return keys;
}

gboolean join_preserves(const Source *join, Side side)
{
    if (side == SIDE_LEFT)
        return join->kind == JOIN_LEFT || join->kind == JOIN_FULL || join->kind == JOIN_ANTI;
    return join->kind == JOIN_RIGHT || join->kind == JOIN_FULL;
}
