#include "analysis/second_keys.h"

#include "analysis/functions.h"

gboolean second_key_spreads(const Tree *tree, const Node *operand)
{
    const Node *test = operand->child;

    return test && test->next && (test->kind == NODE_OR ? test->child : test)->kind == NODE_IS_NULL &&
           is_call_of(tree, operand, "if") && is_call_of(tree, test->next, "hash");
}

/* The column that hot-key adds. */
static gboolean numbers_copies(const Node *operand)
{
    return node_column(operand) && g_str_has_prefix(node_column(operand)->name, COPY_COLUMN);
}

gboolean second_key_is_term(const Tree *tree, const Node *term)
{
    return second_key_spreads(tree, term->child) || second_key_spreads(tree, term->last_child) ||
           numbers_copies(term->last_child);
}

gboolean join_has_copies(const Source *join)
{
    for (guint i = 0; i < join_keys(join)->len; i++)
        if (numbers_copies(join_key(join, i)->term->last_child))
            return TRUE;
    return FALSE;
}
