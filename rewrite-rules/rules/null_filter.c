/*
 * null-filter: drop the rows whose key is NULL from a side of the join that is not preserved.
 *
 *   before  l LEFT JOIN r ON l.k = r.k
 *   after   l LEFT JOIN r ON l.k = r.k AND r.k IS NOT NULL
 *
 * Every pair that passes l.k = r.k passes the new term, so the same pairs match. The engines apply a term
 * on that side alone before the shuffle.
 *
 * Safe only if:
 *   (1) The equality is a top-level AND term of ON, with =, and is NULL when the tested value is.
 *       That is what RISK_NULL_KEY means.
 *   (2) The value is stable. An optimizer may compute it once for the filter and again for the key.
 *   (3) Unless it is a column, it cannot raise an error. The filter may come before others that guard it.
 *   (4) It does not lie over an inner or semi join with a key that a condition pins. Without CBO,
 *       Hive 3 folds that key away, and then fails when it looks for it.
 *
 * Worthwhile only if:
 *   (5) The side is not preserved. A preserved row travels to a reducer whatever ON says.
 */
#include "analysis/functions.h"
#include "analysis/uses.h"
#include "analysis/values.h"
#include "rules/rule.h"

static void filter_side(Pass *pass, const Risk *risk)
{
    g_autoptr(GString) terms = g_string_new(NULL);
    g_autoptr(GHashTable) columns = g_hash_table_new(NULL, NULL);
    gboolean is_stable = TRUE;

    for (guint i = 0; i < risk->values->len; i++) {
        const NullValue *null = &g_array_index(risk->values, NullValue, i);
        const Node *value = null->value;
        is_stable = value_is_stable(value);
        if (!is_stable || find_fallible(pass->tree, value) ||
            (node_column(value) && !g_hash_table_add(columns, node_column(value))))
            continue;
        g_string_append(terms, terms->len > 0 ? " AND " : "");
        if (null->is_cast)
            null_value_append(pass->tree, terms, null);
        else
            tree_append_text(pass->tree, terms, value->first, value->last);
        g_string_append(terms, " IS NOT NULL");
    }
    if (terms->len > 0) {
        pass_append_term(pass, risk->join, terms->str);
        pass_record_change(pass, risk, "those rows are dropped before the shuffle");
    } else if (is_stable) {
        pass_refuse(pass, risk, "may-fail", "the key could fail on a row that it never met before");
    } else {
        pass_refuse(pass, risk, "not-repeatable", "the key may differ each time it is computed");
    }
}

/* The first such join with a pinned key, or else the number of sources. */
static guint first_pinned_join(const Block *block)
{
    for (guint i = 1; i < block->sources->len; i++) {
        const Source *join = block_source(block, i);
        for (guint j = 0;
             (join->kind == JOIN_INNER || join->kind == JOIN_SEMI) && j < 2 * join_keys(join)->len; j++) {
            Column *column = node_column(join_key(join, j / 2)->operands[j % 2]);
            if (column && column_is_pinned(column))
                return i;
        }
    }
    return block->sources->len;
}

static void run(Pass *pass, const Risk *risks, guint count)
{
    guint pinned = first_pinned_join(risks->join->block);

    for (const Risk *risk = risks; risk < risks + count; risk++) {
        if (risk->kind != RISK_NULL_KEY || join_preserves(risk->join, risk->side))
            continue;
        if (risk->side == SIDE_LEFT && pinned < risk->join->index)
            pass_refuse(pass, risk, "hive-bug",
                        "Hive 3 can fail on a filter over a join whose key is a constant");
        else
            filter_side(pass, risk);
    }
}

const Rule null_filter_rule = {"null-filter", "drop the rows whose key is NULL before the shuffle", run};
