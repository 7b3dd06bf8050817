#include "analysis/payoff.h"

#include "analysis/hive_version.h"
#include "analysis/plan.h"
#include "analysis/profiled.h"
#include "analysis/sizes.h"

/* One reducer is through with so many rows in less time than it takes to start. */
#define SMALL_ROWS 10000
/* reorder joins all of a table, where the original joins only the rows that the driving table reaches. */
#define TINY_DRIVER_RATIO 10

static gboolean nearly_all_match(const Source *join, Side side)
{
    const ProfileEntry *entry = side_profile(join, side, FALSE);

    return entry && entry->counts[COUNT_MATCHED] >= 0 && entry->counts[COUNT_ROWS] > 0 &&
           !share_is_heavy(entry->counts[COUNT_ROWS] - entry->counts[COUNT_MATCHED],
                           entry->counts[COUNT_ROWS]);
}

static gboolean makes_few_nulls(const Source *maker)
{
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (join_preserves(maker, side) && !nearly_all_match(maker, side))
            return FALSE;
    return TRUE;
}

static gboolean has_few_nulls(const Risk *risk)
{
    if (risk->kind != RISK_NULL_KEY || !risk->join->block->scopes->inquiry->profile)
        return FALSE;
    for (guint i = 0; i < risk->values->len; i++) {
        const Source *maker = g_array_index(risk->values, NullValue, i).maker;
        if (!maker || !makes_few_nulls(maker))
            return FALSE;
    }

    const ProfileEntry *own = side_profile(risk->join, risk->side, FALSE);
    return own && !entry_is_heavy(own, COUNT_NULLS) && !entry_is_heavy(own, COUNT_NOT_NUMBERS);
}

static gboolean has_no_nulls_by_statistics(const Risk *risk)
{
    if (risk->kind != RISK_NULL_KEY || !risk->join->block->scopes->inquiry->allows_statistics ||
        side_profile(risk->join, risk->side, TRUE))
        return FALSE;
    for (guint i = 0; i < risk->values->len; i++) {
        const NullValue *value = &g_array_index(risk->values, NullValue, i);
        if (!value->maker || !node_column(value->value) || column_source(value->value) != value->maker ||
            !statistics_show_all_match(value->maker) || !statistics_show_no_nulls(value->value))
            return FALSE;
    }
    return risk->values->len > 0;
}

static gboolean is_small(const Risk *risk)
{
    double rows = risk->side == SIDE_LEFT ? size_of_left_side(risk->join) : size_of_source(risk->join->host);

    /* A hot key's rows multiply with their partners. */
    if (rows >= 0 && rows < SMALL_ROWS && risk->kind == RISK_HOT_KEY)
        rows = side_repeats_keys(risk->join, !risk->side) ? UNKNOWN_SIZE : rows;
    return rows >= 0 && rows < SMALL_ROWS;
}

static gboolean server_filters_nulls(const Risk *risk)
{
    Inquiry *inquiry = risk->join->block->scopes->inquiry;
    const char *engine = NULL;

    if (risk->kind != RISK_NULL_KEY || !risk->cause || join_preserves(risk->join, risk->side) ||
        !inquiry->allows_settings)
        return FALSE;
    if (hive_is_4_or_later(inquiry))
        return TRUE;
    /* It has no value on Spark. */
    return inquiry_need_setting(inquiry, "hive.execution.engine", &engine) && !engine;
}

Waste payoff_of_any_cure(const Risk *risk)
{
    if (has_few_nulls(risk))
        return (Waste){"few-nulls", "the profile shows that nearly all rows find one, so it needs no cure"};
    if (server_filters_nulls(risk))
        return (Waste){"filtered", "the server drops those rows before the shuffle, so it needs no cure"};

    JoinPlan plan = plan_of(risk->join);
    if (plan.is_known && plan.method == UNSKEW_JOIN_MAP)
        return (Waste){"map-join", "the server's plan makes it a map join, which has no reducers"};
    if (plan.is_known && plan.method == UNSKEW_JOIN_BUCKET)
        return (Waste){"bucket-join", "the server's plan joins it bucket by bucket, which a cure would end"};
    if (plan_reducers(risk->join) == 1)
        return (Waste){"small", "the server gives it only one reducer"};
    if (risk->join->block->scopes->inquiry->allows_statistics && is_small(risk))
        return (Waste){"small", "by the statistics, under 10,000 rows come into it on that side"};
    if (has_no_nulls_by_statistics(risk))
        return (Waste){"few-nulls",
                       "by the statistics, its keys lie among ids with no gap, so all rows find one"};
    return (Waste){0};
}

static gboolean has_tiny_driver(Source *head)
{
    const ProfileEntry *left = side_profile(head, SIDE_LEFT, FALSE);
    const ProfileEntry *right = left ? side_profile(head, SIDE_RIGHT, FALSE) : NULL;
    gboolean is_profiled = right && left->counts[COUNT_ROWS] >= 0 && right->counts[COUNT_ROWS] >= 0;
    if (!is_profiled && !head->block->scopes->inquiry->allows_statistics)
        return FALSE;

    double driver = is_profiled ? (double)left->counts[COUNT_ROWS] : size_of_left_side(head);

    return driver >= 0 && driver * TINY_DRIVER_RATIO <
                              (is_profiled ? (double)right->counts[COUNT_ROWS] : size_of_source(head));
}

Waste payoff_of_reorder(const Source *join, Source *head, gboolean has_other_cure)
{
    if (has_other_cure && plan_has_no_shuffle(plan_of(head)))
        return (Waste){"loses-map-join", "the earlier join needs no shuffle now, and might then"};
    if (has_tiny_driver(head))
        return (Waste){"small-driver",
                       "under a tenth as many rows come into the earlier join as its table has"};
    if (side_repeats_keys(join, SIDE_RIGHT) && side_repeats_keys(join, SIDE_LEFT))
        return (Waste){"multiplies",
                       "both tables repeat keys, so rows that were never reached could multiply"};
    return (Waste){0};
}
