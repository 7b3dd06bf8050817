/*
 * hot-key: scatter the rows that share a frequent value, and give each reducer a copy of their partners.
 *
 *   before  l LEFT JOIN r ON l.k = r.k
 *   after   l LEFT JOIN (SELECT ..., copy FROM r LATERAL VIEW <0 to n - 1 if r.k is hot, else 0> AS copy) r
 *           ON if(l.k is hot, pmod(hash(salt), n), 0) = r.copy AND l.k = r.k
 *
 * Every row of r has a copy 0, and the partners of a hot row have all n. So each pair that matched meets in
 * exactly one copy, whichever values are taken for hot.
 *
 * Safe only if:
 *   (1) The copied side is not preserved. Its unmatched copies would be rows of the result.
 *   (2) A partner of a hot row is hot too: both are tested in the type of the comparison (hot_test.c).
 *   (3) The tested keys are stable and the salt is repeatable, as for null-spread.
 *   (4) The copied key reads one table, and no join before this one leaves that table NULL.
 *   (5) The copied key cannot raise an error, since it is now computed before any condition that guards it.
 *   (6) Conditions that the copies pass on their way to the join are repeatable.
 *   (7) We know every mention of the copied table, none is of a virtual column, and the output labels
 *       stay as they are (mobility.c).
 *   (8) No bucket map join can follow on one of the join's columns (bucket_maps.h).
 *   (9) Where LATERAL VIEW turns Hive's optimizer off, the statement meets no bug of that (without_cbo.h).
 *       Where it stays on, no column is in two of the join's keys with an expression: it can plan forever.
 *
 * Worthwhile only if:
 *   (10) The salt varies among the hot rows.
 *   (11) The join is inner, LEFT or RIGHT: the form is unmeasured on others.
 *   (12) No window gathers the rows again by the key.
 *   (13) The table has no copies yet, which would multiply with the new ones.
 */
#include <string.h>

#include "analysis/bucket_maps.h"
#include "analysis/functions.h"
#include "analysis/outputs.h"
#include "analysis/second_keys.h"
#include "analysis/shuffles.h"
#include "analysis/values.h"
#include "analysis/without_cbo.h"
#include "rules/derived_table.h"
#include "rules/hot_test.h"
#include "rules/salt.h"

/* Each takes a pass of its own, since the next one's salt may read its columns. */
#define MAX_COPIED_TABLES 16
#define BYTES_PER_STEP 64

static gboolean is_tested(const Risk *risk, guint key)
{
    for (guint i = 0; i < risk->hot->len; i++)
        if (((const char **)g_ptr_array_index(risk->hot, i))[key])
            return TRUE;
    return FALSE;
}

/* Finds the table to copy: (3) to (5). */
static Objection object_to_keys(const Pass *pass, const Risk *risk, Source **copied)
{
    for (guint i = 0; i < join_keys(risk->join)->len; i++) {
        const Node *const *operands = join_key(risk->join, i)->operands;
        if (!is_tested(risk, i))
            continue;
        if (!value_is_stable(operands[SIDE_LEFT]) || !value_is_stable(operands[SIDE_RIGHT]))
            return (Objection){"not-repeatable", NULL, "the key may differ each time it is computed"};

        const Node *fallible = find_fallible(pass->tree, operands[!risk->side]);
        if (fallible)
            return (Objection){"may-fail", fallible, "could fail on a row that it never met before"};
        FOR_SUBTREE (node, operands[!risk->side]) {
            if (column_source(node) && *copied && column_source(node) != *copied)
                return (Objection){"reads-other-table", node,
                                   "belongs to a second table that would be copied"};
            *copied = column_source(node) ? column_source(node) : *copied;
        }
    }
    /* A hot value is of some key, and both sides of a key read a column. */
    g_assert(*copied);
    return (Objection){0};
}

/* For a table on the left: (4) and (6). */
static Objection object_to_way(const Pass *pass, const Source *join, const Source *copied)
{
    for (guint i = copied->index; i < join->index && tree_spend(pass->tree, 1); i++) {
        const Source *between = block_source(join->block, i);
        const Node *call = find_unrepeatable(pass->tree, between->on);
        if (between->kind == JOIN_OTHER || join_preserves(between, SIDE_RIGHT) ||
            (between == copied && between->kind == JOIN_LEFT) || between->table->kind == NODE_LATERAL_VIEW ||
            between->has_guests)
            return (Objection){"join-kind", between->table, "is joined in a way that copies cannot pass"};
        if (call)
            return (Objection){"not-repeatable", call, "would run for each copy, and may differ each time"};
    }
    return (Objection){0};
}

static Objection object_to_table(Pass *pass, Source *copied)
{
    Objection objection = copied->host == copied
                              ? mobility_in_place(pass, copied)
                              : (Objection){"join-kind", copied->table, "is not joined by itself"};

    if (copied->definition &&
        outputs_find(source_outputs(copied),
                     g_string_chunk_insert_const(copied->block->scopes->names, COPY_COLUMN)))
        return (Objection){"too-deep", NULL,
                           "their partners are copied for another join, and the copies would multiply"};
    for (const Column *column = copied->columns; column && !objection.code; column = column->next)
        if (name_is_virtual(column->name))
            return (Objection){"unresolved-name", column->mentions->node, "is no column of the copies"};
    return objection.code ? objection : mobility_of_names(copied, TRUE);
}

static Objection object_to_join(const Risk *risk)
{
    const Source *join = risk->join;

    if (join_preserves(join, !risk->side))
        return (Objection){"preserved-side", NULL, "their partners are preserved, and so cannot be copied"};
    if (join->kind != JOIN_INNER && join->kind != JOIN_LEFT && join->kind != JOIN_RIGHT)
        return (Objection){"join-kind", NULL, "it covers only inner, LEFT and RIGHT joins"};
    if (shuffle_window(join))
        return (Objection){"window", NULL,
                           "a window that is partitioned by the key would gather those rows again"};
    return (Objection){0};
}

/* As `f(l.a) = r.k`, beside `l.a = r.k`. */
static const Node *find_key_that_repeats_a_column(const Source *join)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < join_keys(join)->len; i++) {
        for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
            const Key *key = join_key(join, i);
            Column *column = node_column(key->operands[side]);
            const Key *earlier = g_hash_table_lookup(seen, column);
            if (earlier && !(node_column(key->operands[!side]) && node_column(earlier->operands[!side])))
                return key->term;
            if (column)
                g_hash_table_insert(seen, column, (gpointer)key);
        }
    }
    return NULL;
}

static Objection object_for_hive(const Source *join)
{
    const Node *repeat = find_key_that_repeats_a_column(join);

    if (repeat)
        return (Objection){"hive-bug", repeat,
                           "repeats a column of another key, and Hive 4 could then plan without end"};
    if (bucket_maps_forbid_key(join))
        return (Objection){"hive-bug", NULL, "another join has one of its keys, and " BUCKET_MAPS_ADVICE};

    PlannerHazard hazard = without_cbo_find_hazard(join->block->scopes);
    return (Objection){hazard.node ? "hive-bug" : NULL, hazard.node, hazard.why};
}

/* Another table may have been copied already, and a bare name must keep its meaning. */
static char *unused_name(Source *copied)
{
    const Tree *tree = copied->block->scopes->tree;
    g_autofree char *text = g_ascii_strdown(tree->text, (gssize)tree->length);
    GString *name = g_string_new(COPY_COLUMN);

    for (guint number = 2; tree_spend(tree, tree->length / BYTES_PER_STEP); number++) {
        const char *known = g_string_chunk_insert_const(copied->block->scopes->names, name->str);
        if (!strstr(text, known) && !outputs_find(source_outputs(copied), known))
            break;
        g_string_printf(name, COPY_COLUMN "%u", number);
    }
    return g_string_free(name, FALSE);
}

static void emit(Pass *pass, const Risk *risk, Source *copied, const HotTest *test, const Salt *salt)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)derived_table_free);
    DerivedTable *table = derived_table_new(copied);
    g_autofree char *name = unused_name(copied);
    g_autoptr(GString) term = g_string_new(NULL);
    const Node *only_key =
        join_keys(risk->join)->len == 1 ? join_key(risk->join, 0)->operands[risk->side] : NULL;

    g_string_append_printf(term, "if(%s, pmod(", test->sql[risk->side]->str);
    salt_append_hash(salt, term);
    g_string_append_printf(term, ", %u), ", pass->options->copies);
    pass_append_zero(pass, risk->join, risk->side, only_key, term);
    tree_append_text(pass->tree, g_string_append(term, ") = "), copied->name, copied->name);
    g_string_append_printf(term, ".%s", name);
    pass_prepend_term(pass, risk->join, term->str);

    table->added_item = g_strdup_printf("%s_view.%s", name, name);
    table->added_view =
        g_strdup_printf(" LATERAL VIEW posexplode(split(space(if(%s, %u, 0)), ' ')) %s_view AS %s, %s_blank",
                        test->sql[!risk->side]->str, pass->options->copies - 1, name, name, name);
    g_ptr_array_add(tables, table);
    derived_tables_emit(tables, copied->block, pass);
}

static void record(Pass *pass, const Risk *risk, const Source *copied, const HotTest *test, const Salt *salt)
{
    g_autofree char *spread = salt_describe(salt);
    g_autofree char *table = derived_table_member_name(pass, copied);

    pass_record_change(pass, risk, "the rows of %s with %u hot value%s are copied %u times, and %s", table,
                       test->count, test->count > 1 ? "s" : "", pass->options->copies, spread);
    if (lateral_view_may_end_cbo(copied->block->scopes->inquiry))
        pass_record_caveat(pass, risk->join, "no-cbo",
                           "up to version 3, Hive plans a statement with LATERAL VIEW without its cost-based "
                           "optimizer, and so joins the tables in the order written");
}

/* Returns whether it edited. */
static gboolean cure(Pass *pass, Salter *salter, const Risk *risk)
{
    Source *copied = NULL;
    g_auto(HotTest) test = {0};
    Objection objection = object_to_join(risk);

    objection = objection.code ? objection : object_to_keys(pass, risk, &copied);
    objection = objection.code ? objection : object_to_way(pass, risk->join, copied);
    objection = objection.code ? objection : hot_test_make(risk, &test);
    objection = objection.code ? objection : object_to_table(pass, copied);
    objection = objection.code ? objection : object_for_hive(risk->join);
    if (objection.code) {
        objection_refuse(pass, risk, objection);
        return FALSE;
    }

    g_auto(Salt) salt = salter_choose(salter, risk);
    if (salt_size(&salt) == 0) {
        g_autofree char *why = salt_describe(&salt);
        pass_refuse(pass, risk, "no-salt", "%s", why);
        return FALSE;
    }
    emit(pass, risk, copied, &test, &salt);
    record(pass, risk, copied, &test, &salt);
    return TRUE;
}

static void run(Pass *pass, const Risk *risks, guint count)
{
    const Block *block = risks->join->block;
    g_autoptr(Salter) salter = salter_new(pass, block);
    guint copied = 0;

    for (guint i = 1; i < block->sources->len; i++)
        copied += join_has_copies(block_source(block, i));
    for (const Risk *risk = risks; risk < risks + count; risk++) {
        if (risk->kind == RISK_HOT_KEY && copied >= MAX_COPIED_TABLES)
            pass_refuse(pass, risk, "too-deep", "%u tables of this FROM are copied already", copied);
        else if (risk->kind == RISK_HOT_KEY && cure(pass, salter, risk))
            return;
    }
}

const Rule hot_key_rule = {"hot-key",
                           "share the hot values' rows among the reducers, and copy their partners", run};
