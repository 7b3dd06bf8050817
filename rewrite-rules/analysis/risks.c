#include "analysis/risks.h"

#include "analysis/hot_keys.h"
#include "analysis/lineage.h"
#include "analysis/null_keys.h"
#include "analysis/outputs.h"
#include "analysis/second_keys.h"
#include "analysis/shuffles.h"
#include "analysis/sizes.h"

typedef struct {
    Suspicion *suspicion;
    gboolean any_key;
    gboolean knows_values; /* of keys, from outside the statement's joins */
    guint joins;
    guint blocks_with_outer_joins;
    GArray *risks;
    const Source *skewed_leader; /* the last leader of a shuffle whose own key a join makes NULL */
} Search;

static void ask_for_keys(const Source *join, Side side)
{
    for (guint i = 0; i < join_keys(join)->len; i++) {
        Source *source = column_source(join_key(join, i)->operands[side]);
        if (source && source_is_stored(source))
            source_ask(source);
    }
}

/* The rules need the keys with which the rows found no match. */
static void ask_for_missed_keys(const Source *maker)
{
    if (join_keys(maker)->len > 0 || !tree_spend(maker->block->scopes->tree, node_token_count(maker->join)))
        return;
    FOR_SUBTREE (node, maker->on)
        if (node->kind == NODE_COLUMN && !column_source(node))
            block_ask(maker->block, maker->index + 1);
}

/* With the joins merged, the rows stay on the reducers to which the leader's key sent them. */
static void weigh_shared_shuffle(Search *search, Risk *risk)
{
    const Source *join = risk->join;
    Inquiry *inquiry = join->block->scopes->inquiry;
    const char *merges = NULL;

    if (shuffle_leader(join) == join)
        search->skewed_leader = join;
    if (risk->maker->block != join->block || shuffle_leader(risk->maker) != shuffle_leader(join) ||
        shuffle_leader(join) == search->skewed_leader)
        return;
    risk->may_share = !inquiry_need_setting(inquiry, MERGES_JOINS, &merges);
    if (merges && g_ascii_strcasecmp(merges, "true") == 0)
        risk->kind = RISK_SHARED;
}

/* Marks a risk whose cure would do more harm than good. */
static void weigh(Search *search, Risk *risk)
{
    const Source *join = risk->join;

    if (risk->maker && risk->side == SIDE_LEFT)
        weigh_shared_shuffle(search, risk);
    if (risk->kind != RISK_NULL_KEY || !join_preserves(join, risk->side))
        return;
    if (!risk->maker) {
        ask_for_keys(join, SIDE_LEFT);
        ask_for_keys(join, SIDE_RIGHT);
        if (shuffle_is_bucketed(join, SIDE_LEFT) && shuffle_is_bucketed(join, SIDE_RIGHT))
            risk->kind = RISK_BUCKETED;
        else if (search->joins > 1 && shuffle_keeps_only_unmatched(join))
            risk->kind = RISK_ANTI;
    } else {
        ask_for_missed_keys(risk->maker);
    }
    if (shuffle_window(join))
        risk->kind = RISK_WINDOW;
}

/* The first name that keeps an equality from being seen as a key that may be NULL, or NULL. */
static const Node *unplaced_in(const Search *search, const Source *join, const Node *term)
{
    const Node *unplaced = NULL;

    if (term->kind != NODE_EQUAL)
        return NULL;
    FOR_CHILDREN (operand, term) {
        const Node *own = NULL;
        gboolean reads_left = FALSE;
        gboolean reads = FALSE;
        FOR_SUBTREE (node, operand) {
            reads |= node->kind == NODE_COLUMN;
            reads_left |= column_source(node) && column_source(node)->host != join;
            own = !own && node->kind == NODE_COLUMN && !column_source(node) ? node : own;
        }
        if (!reads || (!own && reads_left && !search->any_key && !lineage_of(operand, join->index).maker))
            return NULL;
        unplaced = unplaced ? unplaced : own;
    }
    return unplaced;
}

static Risk search_unplaced(const Search *search, const Source *join)
{
    g_autoptr(GPtrArray) terms = condition_terms(join->on);
    Risk risk = {.join = join, .column = node_child(join->join, NODE_USING)};

    if (!risk.column)
        risk.column = join_unknown_clause(join);
    for (guint i = 0; i < terms->len && !risk.column; i++)
        risk.column = unplaced_in(search, join, g_ptr_array_index(terms, i));
    if (risk.column && !join->block->using)
        block_ask(join->block, join->index + 1);
    risk.kind = risk.column ? RISK_UNRESOLVED : RISK_NONE;
    return risk;
}

/* What is known of a column's values is of no use while it is not known whose column a bare key is. */
static void ask_for_bare_keys(const Search *search, const Source *join)
{
    gboolean is_outer = join_preserves(join, SIDE_LEFT) || join_preserves(join, SIDE_RIGHT);
    Scopes *scopes = join->block->scopes;
    gboolean has_bare_key = FALSE;

    if (!search->knows_values && !(is_outer && scopes->inquiry->allows_statistics))
        return;
    FOR_SUBTREE (node, join->on)
        has_bare_key |= node->kind == NODE_COLUMN && !column_source(node);
    if (has_bare_key && search->knows_values)
        block_ask(join->block, join->index + 1);
    for (guint i = 0;
         has_bare_key && !search->knows_values && i <= join->index && tree_spend(scopes->tree, 1); i++)
        size_of_source(block_source(join->block, i));
}

static void add_risks(Search *search, const Risk *nulls)
{
    const Source *join = nulls->join;
    gboolean has_default = nulls->kind == RISK_DEFAULT_KEY;
    gboolean may_be_hot = has_default || search->knows_values;
    gboolean is_cured = may_be_hot && join_has_copies(join);
    Risk hot = may_be_hot && !is_cured ? hot_keys_search(join, nulls->side, has_default, search->suspicion)
                                       : (Risk){0};

    search->suspicion->comments_name_a_key |= is_cured;
    if (nulls->kind != RISK_NONE && !(has_default && (is_cured || hot.maker)))
        g_array_append_val(search->risks, *nulls);
    if (hot.kind != RISK_NONE)
        g_array_append_val(search->risks, hot);
}

static void search_join(Search *search, const Source *join, gboolean may_meet_nulls)
{
    Risk risks[] = {null_keys_search(join, SIDE_LEFT, search->any_key),
                    null_keys_search(join, SIDE_RIGHT, search->any_key)};

    if (join_keys(join)->len == 0 && join->on)
        risks[SIDE_LEFT] = null_keys_search_under_or(join);
    if (may_meet_nulls && risks[SIDE_LEFT].kind < RISK_UNRESOLVED &&
        (join_preserves(join, SIDE_LEFT) || join_preserves(join, SIDE_RIGHT))) {
        Risk hidden = search_unplaced(search, join);
        risks[SIDE_LEFT] = hidden.kind == RISK_NONE ? risks[SIDE_LEFT] : hidden;
    }
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        if (risks[side].kind == RISK_NULL_KEY)
            weigh(search, &risks[side]);
        add_risks(search, &risks[side]);
    }
    ask_for_bare_keys(search, join);
}

/* An outer join in parentheses whose ON reads a table that an earlier one in them may leave NULL. */
static void search_guest(Search *search, const Source *join)
{
    if (!join->on || (join->kind != JOIN_LEFT && join->kind != JOIN_FULL))
        return;
    FOR_SUBTREE (node, join->on) {
        const Source *read = column_source(node);
        if (read && read != join && read->join->parent == join->join->parent &&
            (read->kind == JOIN_LEFT || read->kind == JOIN_FULL)) {
            Risk risk = {.kind = RISK_ENCLOSED, .join = join, .column = node, .maker = read};
            g_array_append_val(search->risks, risk);
            return;
        }
    }
}

/* A subquery with a star can pass on the NULLs of another block under any name. */
static gboolean may_pass_on_nulls(const Search *search, Source *source)
{
    return source->definition && search->blocks_with_outer_joins > 1 && source_outputs(source)->open->len > 0;
}

static void search_block(Search *search, const Block *block)
{
    gboolean may_meet_nulls = search->any_key;

    for (guint i = 0; i < block->sources->len && block->sources->len > 1; i++) {
        Source *join = block_source(block, i);
        may_meet_nulls = may_meet_nulls || may_pass_on_nulls(search, join);
        if (i > 0)
            search_join(search, join, may_meet_nulls);
        may_meet_nulls |= join->kind == JOIN_LEFT || join->last_right;
    }
    for (guint i = 0; i < block->everyone->len; i++) {
        const Source *source = g_ptr_array_index(block->everyone, i);
        if (source->host != source)
            search_guest(search, source);
    }
}

GArray *risks_find(Scopes *scopes, Suspicion *suspicion)
{
    Search search = {.suspicion = suspicion,
                     .any_key = suspicion->any_key,
                     .knows_values =
                         suspicion->hot_in_comments || suspicion->hot_in_setting || scopes->inquiry->profile,
                     .risks = g_array_new(FALSE, FALSE, sizeof(Risk))};

    for (guint i = 0; i < scopes->blocks->len; i++) {
        const Block *block = g_ptr_array_index(scopes->blocks, i);
        search.joins += MAX(block->sources->len, 1) - 1;
        search.blocks_with_outer_joins += block->has_outer_join;
    }
    for (guint i = 0; i < scopes->blocks->len; i++)
        search_block(&search, g_ptr_array_index(scopes->blocks, i));
    return search.risks;
}
