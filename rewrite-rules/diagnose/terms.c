#include "diagnose/terms.h"

#include "analysis/functions.h"
#include "analysis/nulls.h"
#include "analysis/outputs.h"

gboolean term_reads_only(const Node *term, guint first, guint last)
{
    FOR_SUBTREE (node, term) {
        const Source *source = column_source(node);
        if (node->kind == NODE_SUBQUERY || node->kind == NODE_STAR || node->kind == NODE_LAMBDA ||
            (node->kind == NODE_COLUMN && (!source || source->index < first || source->index > last)))
            return FALSE;
    }
    return TRUE;
}

gboolean term_reads(const Node *term, const Source *host)
{
    FOR_SUBTREE (node, term)
        if (column_source(node) && column_source(node)->host == host)
            return TRUE;
    return FALSE;
}

static gboolean is_of_side(const Source *join, const Node *term, Side side)
{
    return side == SIDE_LEFT ? term_reads_only(term, 0, join->index - 1)
                             : term_reads_only(term, join->index, join->index);
}

/* An outer join is an inner one to the server if WHERE drops the rows that it pads. */
static gboolean is_preserved(const Source *join, Side side)
{
    if (!join_preserves(join, side) || join->kind == JOIN_ANTI ||
        later_join_pads(join->block, join->index + 1))
        return join_preserves(join, side);
    for (guint i = side == SIDE_LEFT ? join->index : 0; i < join->index + (side == SIDE_LEFT); i++)
        if (nulls_host_rejected_at(block_source(join->block, i)) == REJECTED_BY_WHERE)
            return FALSE;
    return TRUE;
}

static gboolean add_key(Subject *subject, const Node *term)
{
    KeyPart part = {.is_null_safe = term->kind == NODE_NULL_SAFE_EQUAL};
    Key key;

    if (!key_from_term(subject->join, term, &key) ||
        !is_of_side(subject->join, key.operands[SIDE_LEFT], SIDE_LEFT))
        return FALSE;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        const Node *operand = key.operands[side];
        GString *sql = g_string_new(NULL);
        names_append_qualified(subject->join->block->scopes->tree, sql, operand);
        part.operands[side] = g_string_free(sql, FALSE);
        part.nodes[side] = operand;
        if (node_column(operand) && !mention_is_field(node_mention(operand)))
            part.columns[side] = node_column(operand);
    }
    g_array_append_val(subject->parts, part);
    return TRUE;
}

/* On the left the name stands bare, since an earlier USING may have merged two columns under it. */
static void add_shared_name(Subject *subject, const Token *token)
{
    Source *join = subject->join;
    const char *name = scopes_name(join->block->scopes, token);
    KeyPart part = {.columns[SIDE_RIGHT] = join->has_guests ? NULL : source_column(join, name)};

    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        GString *sql = g_string_new(NULL);
        tree_append_text(join->block->scopes->tree, sql, token, token);
        part.operands[side] = g_string_free(sql, FALSE);
    }
    for (guint i = 0; i < join->index && !part.columns[SIDE_LEFT]; i++) {
        Source *source = block_source(join->block, i);
        if (!source_is_hidden(source) && outputs_find(source_outputs(source), name))
            part.columns[SIDE_LEFT] = source_column(source, name);
    }
    g_array_append_val(subject->parts, part);
}

static void sort_on(Subject *subject, const Node *term)
{
    if (add_key(subject, term))
        return;

    Side side = is_of_side(subject->join, term, SIDE_RIGHT) ? SIDE_RIGHT : SIDE_LEFT;
    SubjectSide *own = &subject->sides[side];
    if (is_of_side(subject->join, term, side))
        g_ptr_array_add(subject->report->sides[side].is_preserved ? own->conditions : own->filters,
                        (gpointer)term);
    else
        subject->report->is_by_key_alone = TRUE;
}

/* As the server does, which tests each term as early as it can. */
static void sort_where(Subject *subject, const Node *term)
{
    const Source *join = subject->join;
    const UnskewSideReport *sides = subject->report->sides;

    if (later_join_pads(join->block, join->index + 1) || find_unrepeatable(join->block->scopes->tree, term))
        return;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        if (!is_of_side(join, term, side))
            continue;
        if (!sides[!side].is_preserved)
            g_ptr_array_add(subject->sides[side].filters, (gpointer)term);
        return;
    }
    if (!sides[SIDE_LEFT].is_preserved && !sides[SIDE_RIGHT].is_preserved && !source_is_hidden(join) &&
        term_reads_only(term, 0, join->index))
        subject->report->is_by_key_alone |= !add_key(subject, term);
}

/* A later inner join's ON drops rows as WHERE does. */
static void sort_later_ons(Subject *subject)
{
    const Block *block = subject->join->block;

    for (guint i = subject->join->index + 1; i < block->sources->len; i++) {
        const Source *later = block_source(block, i);
        g_autoptr(GPtrArray) terms = condition_terms(later->kind == JOIN_INNER ? later->on : NULL);
        for (guint j = 0; j < terms->len && tree_spend(block->scopes->tree, 1); j++)
            sort_where(subject, g_ptr_array_index(terms, j));
    }
}

void terms_sort(Subject *subject)
{
    const Source *join = subject->join;
    const Node *using = node_child(join->join, NODE_USING);
    g_autoptr(GPtrArray) on = condition_terms(join->on);
    g_autoptr(GPtrArray) where = condition_terms(join->block->where);

    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        subject->report->sides[side].is_preserved = is_preserved(join, side);
    for (const Node *name = using && using->child ? using->child->child : NULL; name; name = name->next)
        add_shared_name(subject, name->first);
    for (guint i = 0; i < on->len; i++)
        sort_on(subject, g_ptr_array_index(on, i));
    for (guint i = 0; i < where->len; i++)
        sort_where(subject, g_ptr_array_index(where, i));
    sort_later_ons(subject);
}
