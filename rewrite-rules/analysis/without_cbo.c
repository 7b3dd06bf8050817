#include "analysis/without_cbo.h"

#include "analysis/hive_version.h"
#include "analysis/merged_keys.h"
#include "analysis/outputs.h"
#include "analysis/shuffles.h"

#define UNIQUE_LABELS "hive.resultset.use.unique.column.names"

/* A setting has no value on Spark. */
static gboolean may_be_on(Inquiry *inquiry, const char *name)
{
    const char *value = NULL;

    return !inquiry_need_setting(inquiry, name, &value) || (value && g_ascii_strcasecmp(value, "false") != 0);
}

gboolean lateral_view_may_end_cbo(Inquiry *inquiry)
{
    return may_be_on(inquiry, "hive.cbo.enable") && !hive_is_4_or_later(inquiry);
}

/* Only the optimizer tells two labels `id` apart, as `id` and `id_1`. The setting is on by default. */
static gboolean labels_may_change(Block *block)
{
    Inquiry *inquiry = block->scopes->inquiry;
    const char *unique = NULL;

    if (block->labels != LABELS_SHOWN || (!block->repeated_labels && block->stars->len == 0))
        return FALSE;
    if (!inquiry_need_setting(inquiry, UNIQUE_LABELS, &unique))
        return inquiry->allows_settings;
    return unique && g_ascii_strcasecmp(unique, "false") == 0;
}

static const Node *find_or_in_outer_join(const Block *block)
{
    for (guint i = 0; i < block->everyone->len; i++) {
        const Source *join = g_ptr_array_index(block->everyone, i);
        gboolean is_outer = join_preserves(join, SIDE_LEFT) || join_preserves(join, SIDE_RIGHT);
        g_autoptr(GPtrArray) terms = condition_terms(is_outer ? join->on : NULL);
        for (guint j = 0; j < terms->len; j++)
            if (((const Node *)g_ptr_array_index(terms, j))->kind == NODE_OR)
                return g_ptr_array_index(terms, j);
    }
    return NULL;
}

static PlannerHazard hazard_in(Block *block)
{
    Inquiry *inquiry = block->scopes->inquiry;
    const Node *node = merged_keys_find_misread(block);

    if (node && may_be_on(inquiry, MERGES_JOINS)) {
        block_ask(block, G_MAXUINT);
        return (PlannerHazard){
            node, "could then be misread where Hive up to 3 merges joins, unless " MERGES_JOINS " is false"};
    }
    node = find_or_in_outer_join(block);
    if (node && !hive_is_3_or_later(inquiry))
        return (PlannerHazard){node, "could then give wrong values on Hive 2"};
    if (labels_may_change(block))
        return (PlannerHazard){
            node_child(block->select, NODE_ITEM) ? node_child(block->select, NODE_ITEM) : block->select,
            "could then get another label on Hive up to 3, unless " UNIQUE_LABELS " is true"};
    return (PlannerHazard){0};
}

PlannerHazard without_cbo_find_hazard(Scopes *scopes)
{
    PlannerHazard hazard = {0};

    for (guint i = 0; i < scopes->blocks->len && !hazard.node && lateral_view_may_end_cbo(scopes->inquiry);
         i++)
        hazard = hazard_in(g_ptr_array_index(scopes->blocks, i));
    return hazard;
}
