/*
 * reorder: join a dependent table to its parent before either meets the driving table.
 *
 *   before  a LEFT JOIN b ON p(a, b) LEFT JOIN c ON q(b, c)
 *   after   a LEFT JOIN (SELECT ... FROM b LEFT JOIN c ON q(b, c)) x ON p(a, x)
 *
 * A row of a that finds no b gets NULL for b, which q cannot accept, and so NULL for c: just what it gets
 * from finding no x. Every other row meets the same pairs of b and c.
 *
 * Safe only if:
 *   (1) Both joins are LEFT, and only LEFT, inner, semi or anti joins lie between them. An inner second
 *       join also removes the rows that the first one kept.
 *   (2) q cannot be true while b is all NULL. With coalesce(b.k, 0) = c.k, unmatched rows find a c.
 *       A RISK_NULL_KEY on a column of b proves this.
 *   (3) q reads only c and the tables that move with b. Inside x, a is out of reach.
 *   (4) q cannot raise an error, and is repeatable. It now sees rows of b that a never reached.
 *   (5) We know every mention of b and c, since their columns get new names (mobility.c).
 *   (6) No hint names b or c, which are no longer in its block.
 *   (7) The output labels stay as they are (derived_table.c).
 *   (8) p, and any condition between the two, is repeatable. It now runs once for each c of a b.
 *   (9) No join of the block is one after which a bucket map join goes wrong (bucket_maps.h).
 *   (10) The block has no key that Hive would misread if it merged two joins (merged_keys.h).
 *   (11) No filter asks for the rows on which a column of b or c is NULL (anti_joins.h).
 *   (12) On Hive 3, all tables are hashed alike (shuffle_hashes.h).
 *
 * Worthwhile only if:
 *   (13) p has a key. Otherwise x is joined to every row of a.
 *   (14) Nothing shows that a is small, or that a and b are joined bucket by bucket.
 *   (15) The joins on one key all move or all stay, since they can share a shuffle.
 *   (16) Unless it is forced: the plan, the statistics and the profile show no loss (payoff.h).
 */
#include "analysis/anti_joins.h"
#include "analysis/bucket_maps.h"
#include "analysis/functions.h"
#include "analysis/merged_keys.h"
#include "analysis/outputs.h"
#include "analysis/payoff.h"
#include "analysis/shuffle_hashes.h"
#include "analysis/shuffles.h"
#include "analysis/values.h"
#include "rules/derived_table.h"
#include "rules/mobility.h"

/* Each link of a chain nests one deeper, and lists its columns again. null-spread takes longer ones. */
#define MAX_DEPTH 12
#define MAX_DIGITS_OF_A_SMALL_LIMIT 6

typedef struct {
    Pass *pass;
    Block *block;
    gboolean has_small_driver;
    gboolean is_too_deep;
    const Node *null_safe_key;
    const Node *mixed_key;
    gboolean knows_mixed_key;
    const Source *mixed_join;
    GHashTable *staying; /* the signatures of the keys on which some join stays */

    GPtrArray *tables;          /* of DerivedTable */
    GPtrArray *table_of;        /* by the index of each member */
    GArray *objections;         /* by the index of each join */
    const Source *barrier;      /* the last join so far that nothing may move across */
    const Source *unrepeatable; /* the last whose condition is not repeatable */
    const Node *unrepeatable_call;
} Planning;

static gboolean is_small(const Node *branch)
{
    const Block *block = branch->kind == NODE_SELECT ? branch->binding : NULL;

    if (block && block->limit)
        return block->limit->last->end - block->limit->last->start <= MAX_DIGITS_OF_A_SMALL_LIMIT;
    return !block || block->sources->len == 0;
}

static gboolean has_small_driver(const Block *block)
{
    const Source *driver = block_source(block, 0);
    g_autoptr(GPtrArray) branches = driver->definition ? source_branches(driver) : NULL;

    for (guint i = 0; branches && i < branches->len; i++)
        if (!is_small(g_ptr_array_index(branches, i)))
            return FALSE;
    return branches && block_source(block, 1)->kind == JOIN_LEFT;
}

static Source *head_of(const Planning *planning, Source *source)
{
    const DerivedTable *table = g_ptr_array_index(planning->table_of, source->index);

    return table ? g_ptr_array_index(table->members, 0) : source->host;
}

static Objection object_to_joins(const Planning *planning, const Source *join, const Source *head)
{
    if (join->kind != JOIN_LEFT || head->kind != JOIN_LEFT)
        return (Objection){"join-kind", NULL, "it needs two LEFT JOINs in one FROM"};
    if (planning->barrier->index > head->index)
        return (Objection){"join-kind", planning->barrier->table, "is in the way"};
    if (planning->unrepeatable->index >= head->index)
        return (Objection){"not-repeatable", planning->unrepeatable_call,
                           "would run more often, and may differ each time"};
    if (join_keys(head)->len == 0)
        return (Objection){"no-key", head->table, "is joined on no known key"};
    if (planning->is_too_deep)
        return (Objection){"too-deep", NULL, "it would nest subqueries too deeply"};
    if (planning->has_small_driver)
        return (Objection){"small-driver", NULL, "the first table is small, and reaches few of those rows"};
    if (!tree_spend(planning->pass->tree, join_keys(head)->len) ||
        (shuffle_is_bucketed(head, SIDE_LEFT) && shuffle_is_bucketed(head, SIDE_RIGHT)))
        return (Objection){"bucketed", head->table, "would no longer be joined bucket by bucket"};
    return (Objection){0};
}

/* Under Spark's ANSI mode, text that is compared with a number must be one. */
static gboolean casts_text(const Tree *tree, const Node *term)
{
    if (term->kind != NODE_EQUAL && term->kind != NODE_COMPARE)
        return FALSE;

    ValueKind first = value_kind(tree, term->child);
    ValueKind second = value_kind(tree, term->last_child);
    return MIN(first, second) == VALUE_TEXT && MAX(first, second) > VALUE_TEXT;
}

static Objection object_to_condition(const Planning *planning, const Source *join, const Source *head)
{
    const Node *fallible = find_fallible(planning->pass->tree, join->on);

    FOR_SUBTREE (node, join->on) {
        if (node == fallible || casts_text(planning->pass->tree, node))
            return (Objection){"may-fail", node, "could fail on a row that it never met before"};
        if (column_source(node) && column_source(node) != join &&
            head_of(planning, column_source(node)) != head)
            return (Objection){"reads-other-table", node, "belongs to a table that would not move"};
    }
    return (Objection){0};
}

/* Late, so that the server is asked about no table in vain. */
static Objection object_to_names(Source *join, Source *head)
{
    Objection to_head = mobility_of_names(head, FALSE);
    Objection to_join = mobility_of_names(join, FALSE);

    if (to_head.code || to_join.code)
        return to_head.code ? to_head : to_join;
    FOR_SUBTREE (node, join->on)
        if (node->kind == NODE_COLUMN && !column_source(node))
            return (Objection){"reads-other-table", node, "belongs to a table that would not move"};
    return (Objection){0};
}

/* The move is right, and Hive would get it wrong: (9) to (12). */
static Objection object_for_hive(Planning *planning, Source *join, Source *head)
{
    if (planning->mixed_join)
        return (Objection){
            "hive-bug", planning->mixed_join->table,
            "is joined on an expression and on a key of another join, and " BUCKET_MAPS_ADVICE};
    if (planning->null_safe_key)
        return (Objection){"hive-bug", planning->null_safe_key, "could be read as = where Hive merges joins"};
    if (anti_joins_forbid_move(head) || anti_joins_forbid_move(join))
        return (Objection){"hive-bug", NULL,
                           "a filter tests for NULL, and Hive 4 could lose rows unless " ANTI_JOINS
                           " is false"};

    if (!planning->knows_mixed_key)
        planning->mixed_key = merged_keys_find_mixed(planning->block);
    planning->knows_mixed_key = TRUE;
    if (planning->mixed_key)
        return (Objection){"hive-bug", planning->mixed_key,
                           "may compare two types, which Hive would do for every key of a merged join "
                           "unless " MERGES_JOINS " is false"};

    const Source *odd = shuffle_hashes_find_odd_table(join->block->scopes);
    if (odd)
        return (Objection){"hive-bug", odd->table,
                           "is not known to have bucketing_version 2, so Hive 3 could lose rows"};
    return (Objection){0};
}

static Objection object_to_cost(const Planning *planning, const Source *join, Source *head)
{
    const Pass *pass = planning->pass;
    Waste waste =
        pass->is_forced ? (Waste){0} : payoff_of_reorder(join, head, pass_allows(pass, &null_spread_rule));

    return (Objection){waste.code, NULL, waste.reason};
}

static Objection object(Planning *planning, Source *join, Source *head, const char *keys)
{
    const DerivedTable *table = g_ptr_array_index(planning->table_of, head->index);
    Objection objection = object_to_joins(planning, join, head);

    objection = objection.code ? objection : mobility_of(planning->pass, head);
    objection = objection.code ? objection : mobility_of(planning->pass, join);
    objection = objection.code ? objection : object_to_condition(planning, join, head);
    if (!objection.code && !derived_table_keeps_labels(table, head, join))
        return (Objection){"labels", NULL, "it could change the labels of output columns that have no AS"};
    if (!objection.code && g_hash_table_contains(planning->staying, keys))
        return (Objection){"shared-shuffle", NULL, "another join on that key has to stay"};
    objection = objection.code ? objection : object_to_names(join, head);
    objection = objection.code ? objection : object_to_cost(planning, join, head);
    return objection.code ? objection : object_for_hive(planning, join, head);
}

/* For (2). */
static const Node *made_null_column(const Risk *risk)
{
    if (risk->kind != RISK_NULL_KEY || risk->side != SIDE_LEFT || !join_preserves(risk->join, SIDE_LEFT))
        return NULL;
    for (guint i = 0; i < risk->values->len; i++) {
        const NullValue *null = &g_array_index(risk->values, NullValue, i);
        if (null->maker && null->value->kind == NODE_COLUMN)
            return null->value;
    }
    return NULL;
}

static guint longest_chain(const Risk *risks, guint count)
{
    g_autofree guint *links = g_new0(guint, risks->join->block->sources->len);
    guint longest = 0;

    for (const Risk *risk = risks; risk < risks + count; risk++) {
        const Node *column = made_null_column(risk);
        if (column)
            links[risk->join->index] = links[column_source(column)->index] + 1;
        longest = MAX(longest, links[risk->join->index]);
    }
    return longest;
}

/* Returns whether the join moves. */
static gboolean plan_move(Planning *planning, const Risk *risk, const char *keys)
{
    const Node *column = made_null_column(risk);

    if (!column)
        return FALSE;

    Source *join = risk->join->host;
    Source *head = head_of(planning, column_source(column));
    Objection objection = object(planning, join, head, keys);
    g_array_index(planning->objections, Objection, join->index) = objection;
    if (objection.code)
        return FALSE;

    DerivedTable **table = (DerivedTable **)&planning->table_of->pdata[head->index];
    if (!*table) {
        *table = derived_table_new(head);
        g_ptr_array_add(planning->tables, *table);
    }
    derived_table_add(*table, join);
    planning->table_of->pdata[join->index] = *table;
    return TRUE;
}

static void pass_by(Planning *planning, const Source *join)
{
    const Node *call = find_unrepeatable(planning->pass->tree, join->on);

    if (join->kind == JOIN_RIGHT || join->kind == JOIN_FULL || join->kind == JOIN_COMMA ||
        join->kind == JOIN_OTHER)
        planning->barrier = join;
    if (call) {
        planning->unrepeatable = join;
        planning->unrepeatable_call = call;
    }
}

/* FALSE if a join turned out to stay after one on the same key had moved. */
static gboolean plan(Planning *planning, const Risk *risk, const Risk *end)
{
    const Block *block = planning->block;
    g_autoptr(GHashTable) moving = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gboolean holds = TRUE;

    g_ptr_array_set_size(planning->tables, 0);
    g_ptr_array_set_size(planning->table_of, 0);
    g_ptr_array_set_size(planning->table_of, (gint)block->sources->len);
    g_array_set_size(planning->objections, block->sources->len);
    planning->barrier = planning->unrepeatable = block_source(block, 0);
    for (guint i = 1; i < block->sources->len; i++) {
        char *keys = shuffle_signature(block_source(block, i), SIDE_LEFT);
        gboolean moves = FALSE;
        for (; risk < end && risk->join->index == i; risk++)
            moves |= plan_move(planning, risk, keys);
        holds &= moves || !g_hash_table_contains(moving, keys);
        g_hash_table_add(moves ? moving : planning->staying, keys);
        pass_by(planning, block_source(block, i));
    }
    return holds;
}

static void report(const Planning *planning, const Risk *risk)
{
    Pass *pass = planning->pass;
    const Node *column = made_null_column(risk);

    if (!column)
        return;

    const Objection *objection = &g_array_index(planning->objections, Objection, risk->join->index);
    if (!objection->code) {
        g_autofree char *parent = derived_table_member_name(pass, column_source(column));
        g_autofree char *child = derived_table_member_name(pass, risk->join);
        pass_record_change(pass, risk, "%s now joins %s first", parent, child);
    } else {
        objection_refuse(pass, risk, *objection);
    }
}

static void run(Pass *pass, const Risk *risks, guint count)
{
    Block *block = risks->join->block;
    g_autoptr(GHashTable) staying = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)derived_table_free);
    g_autoptr(GPtrArray) table_of = g_ptr_array_new();
    g_autoptr(GArray) objections = g_array_new(FALSE, TRUE, sizeof(Objection));
    Planning planning = {.pass = pass,
                         .block = block,
                         .has_small_driver = has_small_driver(block),
                         .is_too_deep = block->depth + longest_chain(risks, count) > MAX_DEPTH,
                         .null_safe_key = merged_keys_find_null_safe(block),
                         .mixed_join = bucket_maps_forbid_moves(block),
                         .staying = staying,
                         .tables = tables,
                         .table_of = table_of,
                         .objections = objections};

    while (!plan(&planning, risks, risks + count))
        if (!tree_spend(pass->tree, node_token_count(block->select)))
            return;
    for (guint i = 0; i < count; i++)
        report(&planning, &risks[i]);
    if (tables->len > 0)
        derived_tables_emit(tables, block, pass);
}

const Rule reorder_rule = {"reorder", "run this join first, before an earlier one has made its key NULL",
                           run};
