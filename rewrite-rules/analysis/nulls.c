#include "analysis/nulls.h"

#include "analysis/functions.h"

void nulls_strict_columns(const Tree *tree, const Node *expression, GPtrArray *columns)
{
    FunctionTraits traits = 0;

    if (!tree_spend(tree, 1))
        return;
    switch (expression->kind) {
    case NODE_COLUMN:
        g_ptr_array_add(columns, (gpointer)expression);
        return;
    case NODE_PARENS:
    case NODE_CAST:
    case NODE_ELEMENT:
        traits = F_STRICT_IN_FIRST;
        break;
    case NODE_ARITHMETIC:
        traits = F_STRICT_IN_ALL;
        break;
    case NODE_CALL:
        traits = function_traits(tree, expression);
        break;
    default:
        return;
    }
    FOR_CHILDREN (operand, expression)
        if (traits & F_STRICT_IN_ALL || (traits & F_STRICT_IN_FIRST && operand == expression->child))
            nulls_strict_columns(tree, operand, columns);
}

static gboolean is_null_with(const Tree *tree, const Node *expression, const Source *source, const char *name)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new();

    nulls_strict_columns(tree, expression, columns);
    for (guint i = 0; i < columns->len; i++) {
        const Node *column = g_ptr_array_index(columns, i);
        if (column_source(column) == source && (!name || column_name(column) == name))
            return TRUE;
    }
    return FALSE;
}

gboolean nulls_rejects(const Tree *tree, const Node *condition, const Source *source, const char *name)
{
    if (!condition || !tree_spend(tree, 1))
        return FALSE;

    condition = node_without_parens(condition);
    switch (condition->kind) {
    case NODE_AND:
        FOR_CHILDREN (term, condition)
            if (nulls_rejects(tree, term, source, name))
                return TRUE;
        return FALSE;
    case NODE_OR:
        FOR_CHILDREN (term, condition)
            if (!nulls_rejects(tree, term, source, name))
                return FALSE;
        return TRUE;
    case NODE_EQUAL:
    case NODE_COMPARE:
    case NODE_MATCH:
        return is_null_with(tree, condition->child, source, name) ||
               is_null_with(tree, condition->last_child, source, name);
    case NODE_IN:
    case NODE_BETWEEN:
    case NODE_IS_NOT_NULL:
        return is_null_with(tree, condition->child, source, name);
    default:
        return is_null_with(tree, condition, source, name);
    }
}
