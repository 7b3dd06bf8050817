#include "analysis/risks.h"

#include "analysis/functions.h"
#include "analysis/lineage.h"
#include "analysis/nulls.h"

typedef struct {
    const Tree *tree;
    gboolean any_key;
    GArray *risks;
} Search;

static gboolean is_outer(const Source *join)
{
    return join_preserves(join, SIDE_LEFT) || join_preserves(join, SIDE_RIGHT);
}

/* if(c IS NULL, hash(...), 0): the second key of null-spread. */
static gboolean is_spreading(const Tree *tree, const Node *operand)
{
    return is_call_of(tree, operand, "if") && operand->child && operand->child->kind == NODE_IS_NULL &&
           operand->child->next && is_call_of(tree, operand->child->next, "hash");
}

/* Whether a term of ON that is no key already drops the column's NULLs before the shuffle. */
static gboolean is_filtered(const Search *search, const Source *join, const Node *column)
{
    if (!tree_spend(search->tree, node_token_count(join->on)))
        return FALSE;

    g_autoptr(GPtrArray) terms = condition_terms(join->on);
    for (guint i = 0; i < terms->len; i++) {
        const Node *term = g_ptr_array_index(terms, i);
        if (term->kind == NODE_IS_NOT_NULL &&
            nulls_rejects(search->tree, term, column_source(column), column_name(column)))
            return TRUE;
    }
    return FALSE;
}

static gboolean find_null_key(const Search *search, Risk *risk)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    const Source *join = risk->join;

    nulls_strict_columns(search->tree, risk->key.operands[risk->side], columns);
    for (guint i = 0; i < columns->len && !risk->maker; i++) {
        risk->column = g_ptr_array_index(columns, i);
        risk->maker = lineage_null_maker(search->tree, risk->column, join);
    }
    if (columns->len == 0)
        return FALSE;
    if (risk->key.term->kind == NODE_NULL_SAFE_EQUAL) {
        risk->kind = RISK_NULL_SAFE;
        return risk->maker != NULL;
    }

    /* Every engine drops the NULL keys of an inner join by itself. */
    risk->kind = RISK_NULL_KEY;
    if (!is_outer(join) || (!risk->maker && !search->any_key))
        return FALSE;
    if (!risk->maker && nulls_rejects(search->tree, join->block->where, column_source(risk->column),
                                      column_name(risk->column)))
        return FALSE;
    return join_preserves(join, risk->side) || !is_filtered(search, join, risk->column);
}

/* A key such as coalesce(c, 0). One that also reads a column that varies, or rand(), is its author's cure. */
static gboolean find_default_key(const Search *search, Risk *risk)
{
    risk->kind = RISK_DEFAULT_KEY;
    FOR_SUBTREE (node, risk->key.operands[risk->side]) {
        if (node->kind == NODE_CALL && function_traits(search->tree, node) & F_RANDOM)
            return FALSE;
        if (node->kind != NODE_COLUMN)
            continue;
        risk->column = node;
        risk->maker = lineage_null_maker(search->tree, node, risk->join);
        if (!risk->maker)
            return FALSE;
    }
    return TRUE;
}

/* Known NULLs that a rule can cure come first, and assumed ones last. */
static int urgency(const Risk *risk)
{
    if (!risk->join)
        return 0;
    if (!risk->maker)
        return 1;
    return risk->kind == RISK_NULL_KEY ? 3 : 2;
}

static void search_side(Search *search, const Source *join, const GArray *keys, Side side)
{
    Risk worst = {0};

    for (guint i = 0; i < keys->len; i++) {
        const Key *key = &g_array_index(keys, Key, i);
        Risk risk = {.join = join, .side = side, .key = *key};
        if (is_spreading(search->tree, key->operands[side]))
            return;

        gboolean found = find_null_key(search, &risk);
        if (!risk.column)
            found = find_default_key(search, &risk);
        if (found && urgency(&risk) > urgency(&worst))
            worst = risk;
    }
    if (worst.join)
        g_array_append_val(search->risks, worst);
}

static gboolean is_under_or(const Node *term)
{
    do
        term = term->parent;
    while (term->kind == NODE_PARENS || term->kind == NODE_AND);
    return term->kind == NODE_OR;
}

/* For a join with no key that we can see. */
static void search_obscured(Search *search, const Source *join, gboolean follows_outer_join)
{
    Risk risk = {.kind = RISK_UNRESOLVED, .join = join, .column = node_child(join->join, NODE_USING)};

    for (const Node *node = join->on; node && !risk.column; node = node_walk(node, join->on)) {
        if (node->kind == NODE_COLUMN && !column_source(node)) {
            risk.column = node;
        } else if (is_under_or(node) && key_from_term(join, node, &risk.key)) {
            Risk hidden = risk;
            if (find_null_key(search, &hidden) && hidden.maker) {
                hidden.kind = RISK_UNDER_OR;
                g_array_append_val(search->risks, hidden);
                return;
            }
        }
    }
    if (risk.column && (follows_outer_join || search->any_key) && is_outer(join))
        g_array_append_val(search->risks, risk);
}

static void search_block(Search *search, const Block *block)
{
    gboolean follows_outer_join = FALSE;

    for (guint i = 1; i < block->sources->len; i++) {
        const Source *join = block_source(block, i);
        g_autoptr(GArray) keys = join_keys(join);
        if (join->kind == JOIN_LEFT && nulls_rejects(search->tree, block->where, join, NULL))
            continue; /* optimizers make it an inner join */

        search_side(search, join, keys, SIDE_LEFT);
        search_side(search, join, keys, SIDE_RIGHT);
        if (keys->len == 0)
            search_obscured(search, join, follows_outer_join);
        follows_outer_join |= is_outer(join);
    }
}

GArray *risks_find(const Scopes *scopes, gboolean any_key)
{
    Search search = {scopes->tree, any_key, g_array_new(FALSE, FALSE, sizeof(Risk))};

    for (guint i = 0; i < scopes->blocks->len; i++)
        search_block(&search, g_ptr_array_index(scopes->blocks, i));
    return search.risks;
}
