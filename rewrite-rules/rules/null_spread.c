/*
 * null-spread: scatter the preserved rows whose join key is NULL.
 *
 *   before  l LEFT JOIN r ON l.k = r.k
 *   after   l LEFT JOIN r ON if(l.k IS NULL, hash(salt), 0) = hash(r.k) % 1 AND l.k = r.k
 *
 * No pair that passes l.k = r.k has a NULL key, so for those pairs the new term is 0 = 0. Its right side
 * must not look constant, or an optimizer would turn the second key into a filter.
 *
 * The term goes first. Hive 2 hashes keys (x, y) to 31x + y, so a leading 0 leaves the other rows where they
 * were, while a trailing 0 sends them all to one of 31 reducers. Its CBO still moves plain columns ahead.
 *
 * Safe only if:
 *   (1) The equality is a top-level AND term of ON, with =, and is NULL when the tested column is.
 *       That is what RISK_NULL_KEY means.
 *   (2) The tested column and the salt are repeatable, so that a retried task sends every row where the
 *       first attempt did.
 *   (3) The statement already reads the salt, so that it needs no new privilege.
 *
 * Worthwhile only if:
 *   (4) The salt varies where the key is NULL (salt.c).
 *   (5) The join is LEFT, RIGHT or FULL: the form is unmeasured on anti joins.
 */
#include "analysis/lineage.h"
#include "rules/salt.h"

/* NULL if the rule does not apply. */
static char *spread_key(Pass *pass, const Risk *risk)
{
    if (risk->kind != RISK_NULL_KEY || !join_preserves(risk->join, risk->side))
        return NULL;
    if (risk->join->kind == JOIN_ANTI) {
        pass_refuse(pass, risk, "join-kind", "it does not cover anti joins");
        return NULL;
    }
    if (!lineage_is_repeatable(pass->tree, risk->column)) {
        pass_refuse(pass, risk, "not-repeatable", "the key may differ each time it is computed");
        return NULL;
    }

    g_auto(Salt) salt = salt_choose(pass, risk);
    if (salt.keys->len + salt.others->len == 0) {
        pass_refuse(pass, risk, "no-salt",
                    "the statement reads no repeatable column that varies on those rows");
        return NULL;
    }

    GString *sql = g_string_new("if(");
    tree_append_text(pass->tree, sql, risk->column->first, risk->column->last);
    salt_append_hash(pass, &salt, g_string_append(sql, " IS NULL, "));
    g_autofree char *columns = salt_describe(pass, &salt);
    pass_record_change(pass, risk, "those rows are spread by %s", columns);
    return g_string_free(g_string_append(sql, ", 0)"), FALSE);
}

/* Always 0, since hash is never NULL. It takes a column, so that no function of the user's runs twice. */
static char *zero_key(const Pass *pass, const Node *operand)
{
    GString *sql = g_string_new("hash(");
    const Node *column = operand;

    while (column->kind != NODE_COLUMN)
        column = node_walk(column, operand);
    tree_append_text(pass->tree, sql, column->first, column->last);
    return g_string_free(g_string_append(sql, ") % 1"), FALSE);
}

/* Takes the one or two risks of a join, and returns the index after them. */
static guint spread_join(Pass *pass, guint next)
{
    const Risk *first = &g_array_index(pass->risks, Risk, next);
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_set_size(keys, 2);
    for (; next < pass->risks->len && g_array_index(pass->risks, Risk, next).join == first->join; next++) {
        const Risk *risk = &g_array_index(pass->risks, Risk, next);
        keys->pdata[risk->side] = spread_key(pass, risk);
    }
    if (!keys->pdata[SIDE_LEFT] && !keys->pdata[SIDE_RIGHT])
        return next;

    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (!keys->pdata[side])
            keys->pdata[side] = zero_key(pass, first->key.operands[side]);
    g_autofree char *term = g_strconcat(keys->pdata[SIDE_LEFT], " = ", keys->pdata[SIDE_RIGHT], NULL);
    pass_prepend_term(pass, first->join, term);
    return next;
}

void null_spread_run(Pass *pass)
{
    for (guint i = 0; i < pass->risks->len;)
        i = spread_join(pass, i);
}
