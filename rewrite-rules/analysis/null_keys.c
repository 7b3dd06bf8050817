#include "analysis/null_keys.h"

#include "analysis/functions.h"
#include "analysis/key_types.h"
#include "analysis/lineage.h"
#include "analysis/nulls.h"
#include "analysis/outputs.h"
#include "analysis/profiled.h"
#include "analysis/second_keys.h"
#include "analysis/sizes.h"

typedef struct {
    const Tree *tree;
    gboolean is_outer;
    gboolean assumes; /* that stored columns hold NULLs */
    const char *evidence;
    Risk risk;
    GHashTable *filtered; /* the signatures of what ON tests with IS NOT NULL; made when needed */
} Search;

static char *signature_of(const Tree *tree, const Node *expression, gboolean is_cast)
{
    GString *signature = g_string_new(is_cast ? "cast " : NULL);

    append_signature(signature, tree, expression);
    return g_string_free(signature, FALSE);
}

/* As null_value_append writes the test of a cast. */
static char *signature_of_test(const Tree *tree, const Node *tested)
{
    gboolean is_cast =
        is_call_of(tree, tested, "coalesce") && tested->child && tested->child->kind == NODE_CAST;

    return signature_of(tree, is_cast ? tested->child->child : tested, is_cast);
}

static gboolean is_filtered(Search *search, const Node *value, gboolean is_cast)
{
    if (join_preserves(search->risk.join, search->risk.side))
        return FALSE;
    if (!search->filtered) {
        g_autoptr(GPtrArray) terms = condition_terms(search->risk.join->on);
        search->filtered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (guint i = 0; i < terms->len; i++) {
            const Node *term = g_ptr_array_index(terms, i);
            if (term->kind != NODE_IS_NOT_NULL)
                continue;
            g_hash_table_add(search->filtered, signature_of(search->tree, term->child, FALSE));
            g_hash_table_add(search->filtered, signature_of_test(search->tree, term->child));
        }
    }

    g_autofree char *signature = signature_of(search->tree, value, is_cast);
    return g_hash_table_contains(search->filtered, signature);
}

/* Keeps the most telling. NULLs that are only assumed tell less than any that a join makes. */
static void suspect(Risk *risk, RiskKind kind, const Node *column, const Source *maker)
{
    gboolean had_made = risk->maker && risk->kind > RISK_UNRESOLVED;
    gboolean has_made = maker && kind > RISK_UNRESOLVED;

    if (has_made != had_made ? has_made : kind > risk->kind) {
        risk->kind = kind;
        risk->column = column;
        risk->maker = maker;
    }
}

static void suspect_default(Risk *risk, Default found)
{
    if (found.maker)
        suspect(risk, RISK_DEFAULT_KEY, found.column, found.maker);
}

static void add_value(Search *search, const Key *key, const Node *value, const Source *maker,
                      gboolean is_cast)
{
    Risk *risk = &search->risk;
    NullValue found = {value, (guint)(key - join_key(risk->join, 0)), maker, is_cast};

    if (key->term->kind == NODE_NULL_SAFE_EQUAL) {
        if (maker)
            suspect(risk, RISK_NULL_SAFE, value, maker);
    } else if (!search->is_outer) {
        suspect(risk, RISK_INNER, value, maker);
    } else if (!is_filtered(search, value, is_cast)) {
        if (!risk->values)
            risk->values = scopes_own(risk->join->block->scopes, g_array_new(FALSE, FALSE, sizeof found),
                                      (GDestroyNotify)g_array_unref);
        g_array_append_val(risk->values, found);
        suspect(risk, RISK_NULL_KEY, value, maker);
    }
}

static gboolean holds_nulls(Search *search, const Key *key, const Node *value)
{
    if (search->assumes || !search->is_outer || key->term->kind != NODE_EQUAL ||
        !statistics_show_nulls(value))
        return search->assumes;
    search->evidence = "is often NULL, by the statistics";
    return TRUE;
}

static void search_cast(Search *search, const Key *key)
{
    Side side = search->risk.side;
    TypeFamily own = key_type_of(key->operands[side]).family;
    TypeFamily other = key_type_of(key->operands[!side]).family;

    if (own == TYPE_TEXT && (other == TYPE_INTEGER || other == TYPE_FLOATING) &&
        engine_is_lenient(search->risk.join->block->scopes->inquiry)) {
        add_value(search, key, key->operands[side], NULL, TRUE);
        search->evidence = "is compared with a number and is often none, by the profile";
    }
}

/* Returns whether `value` has a part that makes it NULL, or is one. */
static gboolean search_value(Search *search, const Key *key, const Node *value)
{
    const Source *join = search->risk.join;
    gboolean is_strict = FALSE;

    FOR_CHILDREN (operand, value)
        if (nulls_pass_up(search->tree, operand))
            is_strict |= search_value(search, key, operand);
    if (value->child && nulls_pass_up(search->tree, value->child))
        return is_strict;

    Padding padding = lineage_of(value, join->index);
    if (padding_is_live(&padding))
        add_value(search, key, value, padding.maker, FALSE);
    else if (padding.may_be_stored &&
             (padding.group_keys == 0 || padding.group_keys > join_keys(join)->len) &&
             holds_nulls(search, key, value) && !find_unrepeatable(search->tree, value))
        add_value(search, key, value, NULL, FALSE);
    else if (padding.maker)
        suspect(&search->risk,
                join->kind == JOIN_INNER || join->kind == JOIN_SEMI ? RISK_INNER : RISK_FILTERED, value,
                padding.maker);
    suspect_default(&search->risk, padding.made_default);
    if (padding.hidden_by && !padding.maker && join->kind != JOIN_INNER && join->kind != JOIN_SEMI) {
        block_ask(enclosing_block(padding.hidden_by), G_MAXUINT);
        suspect(&search->risk, RISK_UNRESOLVED, padding.hidden_by, NULL);
    }
    return value->kind == NODE_COLUMN || padding.maker;
}

Risk null_keys_search(const Source *join, Side side, gboolean any_key)
{
    gboolean is_outer = join_preserves(join, SIDE_LEFT) || join_preserves(join, SIDE_RIGHT);
    const ProfileEntry *entry = is_outer ? side_profile(join, side, TRUE) : NULL;
    Search search = {join->block->scopes->tree, is_outer, any_key && is_outer,
                     .risk = {.join = join, .side = side}};

    for (guint i = 0; i < join_keys(join)->len; i++)
        if (second_key_spreads(search.tree, join_key(join, i)->operands[side]))
            return search.risk;
    if (entry_is_heavy(entry, COUNT_NULLS)) {
        search.assumes = TRUE;
        search.evidence = "is often NULL, by the profile";
    }
    for (guint i = 0; i < join_keys(join)->len; i++) {
        const Key *key = join_key(join, i);
        if (key_is_second(search.tree, key))
            continue;
        if (entry_is_heavy(entry, COUNT_NOT_NUMBERS))
            search_cast(&search, key);
        if (!search_value(&search, key, key->operands[side]))
            suspect_default(&search.risk, lineage_of_default(search.tree, key->operands[side], join->index));
    }
    search.risk.cause = search.risk.maker || search.risk.kind != RISK_NULL_KEY ? NULL : search.evidence;
    g_clear_pointer(&search.filtered, g_hash_table_unref);
    return search.risk;
}

Risk null_keys_search_under_or(const Source *join)
{
    Risk risk = {.join = join};
    Key key;

    FOR_SUBTREE (node, join->on) {
        if (node->kind != NODE_EQUAL || term_holder(node)->kind != NODE_OR ||
            !key_from_term(join, node, &key))
            continue;

        Padding padding = lineage_of(key.operands[SIDE_LEFT], join->index);
        if (padding_is_live(&padding))
            suspect(&risk, RISK_UNDER_OR, key.operands[SIDE_LEFT], padding.maker);
    }
    return risk;
}
