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
 *   (1) The equality is a top-level AND term of ON, with =, and is NULL when the column is.
 *       That is what RISK_NULL_KEY means.
 *   (2) The column is repeatable. An optimizer may compute it once for the filter and again for the key.
 *
 * Worthwhile only if:
 *   (3) The side is not preserved. A preserved row travels to a reducer whatever ON says.
 */
#include "analysis/lineage.h"
#include "rules/rule.h"

void null_filter_run(Pass *pass)
{
    for (guint i = 0; i < pass->risks->len; i++) {
        const Risk *risk = &g_array_index(pass->risks, Risk, i);
        if (risk->kind != RISK_NULL_KEY || join_preserves(risk->join, risk->side))
            continue;
        if (!lineage_is_repeatable(pass->tree, risk->column)) {
            pass_refuse(pass, risk, "not-repeatable", "the key may differ each time it is computed");
            continue;
        }

        g_autoptr(GString) term = g_string_new(NULL);
        tree_append_text(pass->tree, term, risk->column->first, risk->column->last);
        pass_append_term(pass, risk->join, g_string_append(term, " IS NOT NULL")->str);
        pass_record_change(pass, risk, "those rows are dropped before the shuffle");
    }
}
