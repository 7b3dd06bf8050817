#include "analysis/caveats.h"

#include "analysis/functions.h"

typedef enum {
    CAVEAT_LIMIT,
    CAVEAT_ROW_ORDER,
    CAVEAT_ROUNDING,
    CAVEAT_RANDOM,
    CAVEAT_FILES,
    CAVEAT_NONE,
} CaveatKind;

static const Caveat caveats[] = {
    [CAVEAT_LIMIT] = {NULL, "limit", "LIMIT may keep other rows, unless ORDER BY leaves no ties", TRUE},
    [CAVEAT_ROW_ORDER] = {NULL, "row-order",
                          "rows that tie or have no order may arrive in another order here", TRUE},
    [CAVEAT_ROUNDING] = {NULL, "rounding", "on floating-point values, the last digits may differ", TRUE},
    [CAVEAT_RANDOM] = {NULL, "random", "generated values may fall on other rows", TRUE},
    [CAVEAT_FILES] = {NULL, "more-files",
                      "more reducers now write each partition; mind hive.exec.max.created.files", FALSE},
};

static CaveatKind kind_of(const Tree *tree, const Node *node)
{
    FunctionTraits traits = node->kind == NODE_CALL ? function_traits(tree, node) : 0;

    if (node->kind == NODE_LIMIT)
        return CAVEAT_LIMIT;
    if (node->kind == NODE_ROWS_FRAME || traits & F_ORDER_SENSITIVE)
        return CAVEAT_ROW_ORDER;
    if (traits & F_ROUNDING)
        return CAVEAT_ROUNDING;
    if (traits & F_RANDOM)
        return CAVEAT_RANDOM;
    return node->kind == NODE_DYNAMIC_PARTITION ? CAVEAT_FILES : CAVEAT_NONE;
}

/* A block that reads one stored table comes before every join, so no rewrite changes its input. */
static gboolean precedes_joins(const Node *node)
{
    const Node *select = node_ancestor(node, NODE_SELECT);
    const Block *block = select ? select->binding : NULL;

    if (!block || block->sources->len != 1 || block->outer || block->has_subquery)
        return FALSE;
    if (block_source(block, 0)->definition || block_source(block, 0)->names_later_cte)
        return FALSE;
    /* The clauses of a whole union are parsed into its last SELECT. */
    return node->kind != NODE_LIMIT || select->parent->kind != NODE_SET_OPERATION;
}

GArray *caveats_find(const Scopes *scopes)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Caveat));
    gboolean seen[CAVEAT_NONE] = {FALSE};

    FOR_SUBTREE (node, scopes->tree->root) {
        CaveatKind kind = kind_of(scopes->tree, node);
        if (kind == CAVEAT_NONE || seen[kind] || precedes_joins(node))
            continue;
        seen[kind] = TRUE;

        Caveat caveat = caveats[kind];
        caveat.node = node;
        g_array_append_val(found, caveat);
    }
    return found;
}
