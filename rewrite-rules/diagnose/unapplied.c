#include "diagnose/unapplied.h"

#include "analysis/outputs.h"
#include "diagnose/terms.h"

static gboolean comes_into(const Survey *survey, const Source *join, Column *column)
{
    while (column && column->source->block != join->block && tree_spend(survey->tree, 1))
        column = column_passed_on(column);
    return column && column->source->block == join->block && column->source->index <= join->index;
}

static gboolean filters_an_input(const Survey *survey, const Source *join, const Node *term)
{
    FOR_SUBTREE (node, term)
        if (node_column(node) && comes_into(survey, join, node_column(node)))
            return TRUE;
    return FALSE;
}

/* terms.c has placed those of the join's own WHERE that read nothing but its block's columns. */
static const Node *find_in(const Survey *survey, const Source *join, const Node *condition)
{
    g_autoptr(GPtrArray) terms = condition_terms(condition);

    for (guint i = 0; i < terms->len; i++) {
        const Node *term = g_ptr_array_index(terms, i);
        if ((condition != join->block->where || !term_reads_only(term, 0, G_MAXUINT)) &&
            filters_an_input(survey, join, term))
            return term;
    }
    return NULL;
}

const Node *unapplied_filter(const Survey *survey, const Subject *subject)
{
    const Node *term = NULL;

    FOR_SUBTREE (node, survey->tree->root)
        if (!term && node->kind == NODE_WHERE &&
            !node_ancestor(node, NODE_SUBQUERY) == !subject->join->block->is_subquery)
            term = find_in(survey, subject->join, node->child);
    return term;
}
