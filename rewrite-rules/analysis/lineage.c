#include "analysis/lineage.h"

#include "analysis/functions.h"
#include "analysis/nulls.h"

/* CTEs that use each other twice make the paths exponential. Past this many steps, nothing is known. */
#define MAX_STEPS 200

typedef struct {
    const Tree *tree;
    guint steps;
} Trace;

static void add_branches(const Node *body, GPtrArray *branches)
{
    if (body->kind != NODE_QUERY && body->kind != NODE_SET_OPERATION) {
        g_ptr_array_add(branches, (gpointer)body);
        return;
    }
    FOR_CHILDREN (child, body)
        if (child->kind == NODE_QUERY || child->kind == NODE_SET_OPERATION || child->kind == NODE_SELECT ||
            child->kind == NODE_VALUES)
            add_branches(child, branches);
}

static GPtrArray *select_items(const Node *select, gboolean *has_star)
{
    GPtrArray *items = g_ptr_array_new();

    FOR_CHILDREN (item, select) {
        if (item->kind != NODE_ITEM)
            continue;
        g_ptr_array_add(items, item);
        *has_star |= item->child->kind == NODE_STAR || item->child->next;
    }
    return items;
}

static gboolean has_label(gconstpointer item, gconstpointer name)
{
    return item_label(item) == name;
}

/*
 * The select items that may give a subquery's column: one for each branch of a union, or the stars of
 * a single block. NULL if that cannot be told.
 */
static GPtrArray *defining_items(Trace *trace, const Source *source, const char *name)
{
    g_autoptr(GPtrArray) branches = g_ptr_array_new();
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    guint position = 0;

    if (++trace->steps > MAX_STEPS || node_child(source->definition, NODE_NAME_LIST) ||
        !tree_spend(trace->tree, 1))
        return NULL;
    add_branches(node_child(source->definition, NODE_QUERY), branches);
    tree_spend(trace->tree, branches->len);

    for (guint i = 0; i < branches->len; i++) {
        gboolean has_star = FALSE;
        g_autoptr(GPtrArray) items = select_items(g_ptr_array_index(branches, i), &has_star);
        if (!tree_spend(trace->tree, items->len) || items->len == 0 || (has_star && branches->len > 1))
            return NULL;
        if (i > 0 || g_ptr_array_find_with_equal_func(items, name, has_label, &position)) {
            if (position >= items->len)
                return NULL;
            g_ptr_array_add(found, g_ptr_array_index(items, position));
            continue;
        }
        /* It comes through a star, or is an expression that the server named. */
        for (guint j = 0; j < items->len; j++)
            if (!item_label(g_ptr_array_index(items, j)))
                g_ptr_array_add(found, g_ptr_array_index(items, j));
        if (branches->len > 1)
            return NULL;
    }
    return g_steal_pointer(&found);
}

static const Source *find_maker(Trace *trace, const Source *source, const char *name, guint before);

static const Source *maker_of_item(Trace *trace, const Node *item, const char *name)
{
    const Block *block = item->parent->binding;
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    const Source *maker = NULL;

    /* Grouping folds the NULLs into few rows. */
    if (block->is_grouped)
        return NULL;
    if (item->child->kind == NODE_STAR && star_source(item->child))
        return find_maker(trace, star_source(item->child), name, block->sources->len);

    nulls_strict_columns(trace->tree, item->child, columns);
    for (guint i = 0; i < columns->len && !maker; i++) {
        const Node *column = g_ptr_array_index(columns, i);
        if (column_source(column))
            maker = find_maker(trace, column_source(column), column_name(column), block->sources->len);
    }
    return maker;
}

static const Source *maker_inside(Trace *trace, const Source *source, const char *name)
{
    g_autoptr(GPtrArray) items = source->definition ? defining_items(trace, source, name) : NULL;
    const Source *maker = NULL;
    guint stars = 0;

    for (guint i = 0; items && i < items->len; i++)
        stars += ((const Node *)g_ptr_array_index(items, i))->child->kind == NODE_STAR;
    /* Of several stars, only a schema tells which one has the column. */
    for (guint i = 0; items && i < items->len && stars <= 1 && !maker; i++)
        maker = maker_of_item(trace, g_ptr_array_index(items, i), name);
    return maker;
}

/* Plays the block's joins up to, but without, the one at index `before`. */
static const Source *find_maker(Trace *trace, const Source *source, const char *name, guint before)
{
    const Block *block = source->block;
    const Source *maker = maker_inside(trace, source, name);
    const char *null_column = name;

    for (guint i = source->index; i < before && tree_spend(trace->tree, 1); i++) {
        const Source *join = block_source(block, i);
        gboolean pads = join->kind == JOIN_FULL || join->kind == (join == source ? JOIN_LEFT : JOIN_RIGHT);
        gboolean filters = join->kind == JOIN_INNER || join->kind == JOIN_SEMI;
        if (pads && (!maker || null_column)) {
            maker = join;
            null_column = NULL;
        } else if (maker && filters && nulls_rejects(trace->tree, join->on, source, null_column)) {
            maker = NULL;
        }
    }
    /* Optimizers apply such a WHERE before the joins. */
    return maker && !nulls_rejects(trace->tree, block->where, source, null_column) ? maker : NULL;
}

const Source *lineage_null_maker(const Tree *tree, const Node *column, const Source *join)
{
    Trace trace = {tree, 0};

    return find_maker(&trace, column_source(column), column_name(column), join->index);
}

static gboolean is_repeatable(Trace *trace, const Source *source, const char *name);

static gboolean is_repeatable_in_any_source(Trace *trace, const Block *block, const char *name)
{
    if (!block->from || block->outer || !tree_spend(trace->tree, block->sources->len))
        return FALSE;
    FOR_CHILDREN (join, block->from)
        if (join->kind != NODE_JOIN || node_child(join, NODE_LATERAL_VIEW) ||
            !is_repeatable(trace, join->binding, name))
            return FALSE;
    return TRUE;
}

/* Spark lets a select item read the alias of an earlier one. */
static gboolean may_read_alias(const Block *block, const Node *column)
{
    const Node *item = g_hash_table_lookup(block->items_by_label, column_name(column));

    return column->first == column->last && item && item->name && item->last < column->first;
}

static gboolean part_is_repeatable(Trace *trace, const Node *node, const Block *block, const char *name)
{
    switch (node->kind) {
    case NODE_SUBQUERY:
    case NODE_VARIABLE:
        return FALSE;
    case NODE_CALL:
        return (function_traits(trace->tree, node) & F_REPEATABLE) != 0;
    case NODE_STAR:
        return node->parent->kind == NODE_ITEM && is_repeatable_in_any_source(trace, block, name);
    case NODE_COLUMN:
        if (may_read_alias(block, node))
            return FALSE;
        if (column_source(node))
            return is_repeatable(trace, column_source(node), column_name(node));
        return node->first == node->last && is_repeatable_in_any_source(trace, block, column_name(node));
    default:
        return TRUE;
    }
}

static gboolean is_repeatable(Trace *trace, const Source *source, const char *name)
{
    if (source->names_later_cte)
        return FALSE;
    if (!source->definition)
        return TRUE;

    g_autoptr(GPtrArray) items = defining_items(trace, source, name);
    for (guint i = 0; items && i < items->len; i++) {
        const Node *item = g_ptr_array_index(items, i);
        FOR_SUBTREE (node, item)
            if (!tree_spend(trace->tree, 1) || !part_is_repeatable(trace, node, item->parent->binding, name))
                return FALSE;
    }
    return items != NULL;
}

gboolean lineage_is_repeatable(const Tree *tree, const Node *column)
{
    Trace trace = {tree, 0};

    return is_repeatable(&trace, column_source(column), column_name(column));
}
