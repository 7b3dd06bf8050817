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
 *   (1) Both joins are LEFT, and only LEFT or inner joins lie between them. An inner second join also
 *       removes the rows that the first one kept.
 *   (2) q cannot be true while b is all NULL. With coalesce(b.k, 0) = c.k, unmatched rows find a c.
 *       A RISK_NULL_KEY on a column of b proves this.
 *   (3) q reads only c and the tables that move with b. Inside x, a is out of reach.
 *   (4) q cannot raise an error, and is repeatable. It now sees rows of b that a never reached.
 *   (5) We know every mention of b and c, since their columns get new names.
 *   (6) There is no hint. It could name a table that is no longer in the block.
 *   (7) The output labels stay as they are (derived_table.c).
 *   (8) p, and any condition between the two, is repeatable. It now runs once for each c of a b.
 *
 * Worthwhile only if:
 *   (9) p has a key. Otherwise x is joined to every row of a.
 */
#include "analysis/functions.h"
#include "rules/derived_table.h"

typedef struct {
    Pass *pass;
    const Block *block;
    GPtrArray *groups;          /* of DerivedTable, by the index of each member */
    guint scanned;              /* the joins before this index have been checked for (1) and (8) */
    const Source *barrier;      /* the last of them that nothing may move across */
    const Source *unrepeatable; /* the last whose condition is not repeatable */
} Planning;

static gboolean has_hint(const Tree *tree)
{
    for (guint i = 0; i < tree->comments->len; i++)
        if (g_array_index(tree->comments, Token, i).kind == TOKEN_HINT)
            return TRUE;
    return FALSE;
}

static const Source *head_of(const Planning *planning, const Source *source)
{
    const DerivedTable *group = g_ptr_array_index(planning->groups, source->index);

    return group ? g_ptr_array_index(group->members, 0) : source;
}

static gboolean refuse_for(Pass *pass, const Risk *risk, const char *code, const Node *node, const char *why)
{
    g_autofree char *text = pass_quote(pass, node);

    return pass_refuse(pass, risk, code, "%s on line %u %s", text, pass_line(pass, node), why);
}

static gboolean joins_allow(Planning *planning, const Risk *risk, const Source *head)
{
    for (; planning->scanned < risk->join->index; planning->scanned++) {
        const Source *passed = block_source(planning->block, planning->scanned);
        if (passed->kind != JOIN_LEFT && passed->kind != JOIN_INNER)
            planning->barrier = passed;
        if (find_unrepeatable(planning->pass->tree, passed->on))
            planning->unrepeatable = passed;
    }
    if (risk->join->kind != JOIN_LEFT || head->kind != JOIN_LEFT)
        return pass_refuse(planning->pass, risk, "join-kind", "it needs two LEFT JOINs in one FROM");
    if (planning->barrier->index > head->index)
        return pass_refuse(planning->pass, risk, "join-kind", "the join on line %u is in the way",
                           pass_line(planning->pass, planning->barrier->join));
    if (!tree_spend(planning->pass->tree,
                    node_token_count(head->on) + node_token_count(planning->unrepeatable->on)))
        return FALSE;
    if (planning->unrepeatable->index >= head->index)
        return refuse_for(planning->pass, risk, "not-repeatable",
                          find_unrepeatable(planning->pass->tree, planning->unrepeatable->on),
                          "would run more often, and may differ each time");

    g_autoptr(GArray) keys = join_keys(head);
    return keys->len > 0 || pass_refuse(planning->pass, risk, "no-key", "the join on line %u has no key",
                                        pass_line(planning->pass, head->join));
}

static gboolean condition_allows(const Planning *planning, const Risk *risk, const Source *head)
{
    const Node *fallible = find_fallible(planning->pass->tree, risk->join->on);

    if (fallible)
        return refuse_for(planning->pass, risk, "may-fail", fallible,
                          "could fail on a row that it never met before");
    FOR_SUBTREE (node, risk->join->on) {
        if (node->kind != NODE_COLUMN || column_source(node) == risk->join)
            continue;
        if (!column_source(node) || head_of(planning, column_source(node)) != head)
            return refuse_for(planning->pass, risk, "reads-other-table", node,
                              "belongs to a table that would not move");
    }
    return TRUE;
}

static gboolean names_allow(const Planning *planning, const Risk *risk, const Source *head)
{
    if (planning->block->unresolved)
        return refuse_for(planning->pass, risk, "unresolved-name", planning->block->unresolved,
                          "may read a table that would move");
    if (head->is_correlated || risk->join->is_correlated)
        return pass_refuse(planning->pass, risk, "correlated", "a subquery reads a table that would move");
    return TRUE;
}

static void try_risk(Planning *planning, const Risk *risk)
{
    const Source *head = head_of(planning, column_source(risk->column));

    if (!joins_allow(planning, risk, head) || !names_allow(planning, risk, head) ||
        !condition_allows(planning, risk, head))
        return;

    DerivedTable **group = (DerivedTable **)&planning->groups->pdata[head->index];
    if (!*group)
        *group = derived_table_new(head);
    if (!derived_table_add(*group, risk->join)) {
        pass_refuse(planning->pass, risk, "labels",
                    "it could change the labels of output columns that have no AS");
        return;
    }
    planning->groups->pdata[risk->join->index] = *group;

    g_autofree char *parent = derived_table_member_name(planning->pass, column_source(risk->column));
    g_autofree char *child = derived_table_member_name(planning->pass, risk->join);
    pass_record_change(planning->pass, risk, "%s now joins %s first", parent, child);
}

/* Takes the risks of one block from `first` on, and returns the index after them. */
static guint reorder_block(Pass *pass, guint first, gboolean hinted)
{
    const Block *block = g_array_index(pass->risks, Risk, first).join->block;
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    Planning planning = {pass, block, groups, 1, block_source(block, 0), block_source(block, 0)};
    guint next = first;

    g_ptr_array_set_size(groups, (gint)block->sources->len);
    for (; next < pass->risks->len && g_array_index(pass->risks, Risk, next).join->block == block; next++) {
        const Risk *risk = &g_array_index(pass->risks, Risk, next);
        if (risk->kind != RISK_NULL_KEY || risk->side != SIDE_LEFT || !risk->maker ||
            !join_preserves(risk->join, SIDE_LEFT))
            continue;
        if (hinted)
            pass_refuse(pass, risk, "hint", "the statement has a hint");
        else
            try_risk(&planning, risk);
    }

    /* Backwards, so that a group is freed after its last use: its head has the lowest index. */
    for (guint i = groups->len; i-- > 0;) {
        DerivedTable *group = g_ptr_array_index(groups, i);
        if (!group || g_ptr_array_index(group->members, 0) != block_source(block, i))
            continue;
        if (group->members->len > 1)
            derived_table_emit(group, pass);
        derived_table_free(group);
    }
    return next;
}

void reorder_run(Pass *pass)
{
    gboolean hinted = has_hint(pass->tree);

    for (guint i = 0; i < pass->risks->len;)
        i = reorder_block(pass, i, hinted);
}
