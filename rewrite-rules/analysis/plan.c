/*
 * A plan knows tables, and not lines. A join of the text is the operator at which the tables behind its two
 * keys come together.
 */
#include "analysis/plan.h"

#include "analysis/outputs.h"
#include "analysis/profiled.h"

static void add_tables(const Source *source, GHashTable *names, GHashTable *seen)
{
    Scopes *scopes = source->block->scopes;

    if (source_is_stored(source)) {
        g_hash_table_add(names, (gpointer)scopes_name(scopes, source->table->name));
        g_hash_table_add(names, (gpointer)scopes_name(scopes, source->table->child->last));
    }
    if (!source->definition || !g_hash_table_add(seen, (gpointer)source->definition) ||
        !scopes_descend(scopes))
        return;

    g_autoptr(GPtrArray) branches = source_branches(source);
    for (guint i = 0; i < branches->len; i++) {
        const Node *branch = g_ptr_array_index(branches, i);
        const Block *block = branch->kind == NODE_SELECT ? branch->binding : NULL;
        for (guint j = 0; block && j < block->everyone->len; j++)
            add_tables(g_ptr_array_index(block->everyone, j), names, seen);
    }
    scopes_ascend(scopes);
}

static GHashTable *tables_behind(const Source *join, Side side)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GHashTable *names = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < join_keys(join)->len; i++)
        FOR_SUBTREE (node, join_key(join, i)->operands[side])
            if (node_column(node))
                add_tables(column_at_bottom(node_column(node))->source, names, seen);
    return names;
}

static gboolean is_in(gpointer name, G_GNUC_UNUSED gpointer value, gpointer input)
{
    return g_hash_table_contains(input, name);
}

static gboolean brings_together(const PlannedJoin *planned, GHashTable *left, GHashTable *right)
{
    guint lefts = 0;
    guint rights = 0;
    guint both = 0;

    for (guint i = 0; i < planned->inputs->len; i++) {
        gboolean has_left = g_hash_table_find(left, is_in, g_ptr_array_index(planned->inputs, i)) != NULL;
        gboolean has_right = g_hash_table_find(right, is_in, g_ptr_array_index(planned->inputs, i)) != NULL;
        lefts += has_left;
        rights += has_right;
        both += has_left && has_right;
    }
    return lefts * rights > both;
}

/* Where names repeat and several operators fit, a shuffle among them is what counts. */
JoinPlan plan_of(const Source *join)
{
    Scopes *scopes = join->block->scopes;
    const GArray *operators = scopes->inquiry->facts ? scopes->inquiry->facts->plan : NULL;
    JoinPlan plan = {0};

    if (!operators || operators->len == 0) {
        scopes->inquiry->wants_plan = TRUE;
        return plan;
    }

    g_autoptr(GHashTable) left = tables_behind(join, SIDE_LEFT);
    g_autoptr(GHashTable) right = tables_behind(join, SIDE_RIGHT);
    for (guint i = 0; i < operators->len && tree_spend(scopes->tree, 1); i++) {
        const PlannedJoin *planned = &g_array_index(operators, PlannedJoin, i);
        if (!brings_together(planned, left, right))
            continue;
        if (!plan.is_known || plan.method != UNSKEW_JOIN_SHUFFLE)
            plan = (JoinPlan){TRUE, planned->method, planned->bytes};
        else if (planned->method == UNSKEW_JOIN_SHUFFLE)
            plan.bytes = MIN(plan.bytes, planned->bytes) < 0 ? -1 : MAX(plan.bytes, planned->bytes);
    }
    return plan;
}

guint plan_reducers(const Source *join)
{
    Inquiry *inquiry = join->block->scopes->inquiry;
    JoinPlan plan = plan_of(join);
    gint64 fixed = 0;
    gint64 bytes_each = 0;

    if (!plan.is_known || plan.bytes < 0 || !inquiry_need_number(inquiry, REDUCERS_SETTING, &fixed))
        return 0;
    if (fixed > 0)
        return (guint)MIN(fixed, G_MAXUINT);
    if (!inquiry_need_number(inquiry, "hive.exec.reducers.bytes.per.reducer", &bytes_each) || bytes_each <= 0)
        return 0;
    return (guint)MIN(plan.bytes / bytes_each, G_MAXUINT - 1) + 1;
}
