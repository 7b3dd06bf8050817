#include "diagnose/inputs.h"

#include "diagnose/carried.h"
#include "diagnose/terms.h"

#define ALL_ROWS 100
/* The same for each probe, so that their samples agree. */
#define SAMPLE_SEED 17

void inputs_append_terms(GString *sql, const Tree *tree, const GPtrArray *terms)
{
    for (guint i = 0; i < terms->len; i++) {
        const Node *term = g_ptr_array_index(terms, i);
        tree_append_text(tree, g_string_append(sql, i > 0 ? " AND (" : "("), term->first, term->last);
        g_string_append_c(sql, ')');
    }
}

static void append_where(GString *sql, const Tree *tree, const GPtrArray *terms)
{
    inputs_append_terms(g_string_append(sql, terms->len > 0 ? "\nWHERE " : ""), tree, terms);
}

/* The other side's rows without a partner would be counted as if the sample were the whole. */
gboolean inputs_are_sampled(const Survey *survey, const Subject *subject)
{
    const Block *block = subject->join->block;

    return survey->options->sample < ALL_ROWS && block_source(block, 0)->name &&
           block_source(block, 0)->table->kind != NODE_FROM && !subject->join->last_right;
}

static void mark_hosts(const Node *expression, guint8 *is_needed, gboolean *are_all_needed)
{
    FOR_SUBTREE (node, expression) {
        if (column_source(node))
            is_needed[column_source(node)->index] = TRUE;
        else if (node->kind == NODE_COLUMN && enclosing_block(node) == enclosing_block(expression))
            *are_all_needed = TRUE;
        *are_all_needed |= node->kind == NODE_SUBQUERY && !node_ancestor(node, NODE_DERIVED);
    }
}

static void mark_terms(const GPtrArray *terms, guint8 *is_needed, gboolean *are_all_needed)
{
    for (guint i = 0; i < terms->len; i++)
        mark_hosts(g_ptr_array_index(terms, i), is_needed, are_all_needed);
}

static gboolean keeps_rows_as_they_are(const Subject *earlier)
{
    return subject_is_measured(earlier) && earlier->join->kind == JOIN_LEFT &&
           earlier->report->sides[SIDE_LEFT].most_partners <= 1;
}

/* By the index of a host. */
static guint8 *needed_hosts(const Survey *survey, const Subject *subject)
{
    const Block *block = subject->join->block;
    const SubjectSide *left = &subject->sides[SIDE_LEFT];
    guint8 *is_needed = g_new0(guint8, block->sources->len);
    gboolean are_all_needed = block->using != NULL;

    for (guint i = 0; i < subject->parts->len && !are_all_needed; i++)
        mark_hosts(subject_part(subject, i)->nodes[SIDE_LEFT], is_needed, &are_all_needed);
    mark_terms(left->filters, is_needed, &are_all_needed);
    mark_terms(left->conditions, is_needed, &are_all_needed);
    for (guint i = subject->join->index - 1; i > 0; i--) {
        const Source *source = block_source(block, i);
        is_needed[i] |= are_all_needed || !keeps_rows_as_they_are(survey_find(survey, source));
        FOR_CHILDREN (part, source->join)
            if (is_needed[i] && part->kind != NODE_TABLE && part->kind != NODE_DERIVED)
                mark_hosts(part, is_needed, &are_all_needed);
    }
    return is_needed;
}

/* No server moves a filter past rand(), so those on the table itself, which prune partitions, go inside. */
static void append_sample(GString *sql, const Survey *survey, const Source *first, const GPtrArray *filters)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_autoptr(GString) name = g_string_new(NULL);
    char share[G_ASCII_DTOSTR_BUF_SIZE];

    for (guint i = 0; i < filters->len && !first->has_guests; i++)
        if (term_reads_only(g_ptr_array_index(filters, i), 0, 0))
            g_ptr_array_add(own, g_ptr_array_index(filters, i));
    tree_append_text(survey->tree, name, first->name, first->name);
    tree_append_text(survey->tree, g_string_append(sql, "(SELECT * FROM (SELECT * FROM "),
                     first->table->first, first->table->last);
    append_where(sql, survey->tree, own);
    g_string_append_printf(sql, ") %s WHERE rand(%d) < %s) %s ", name->str, SAMPLE_SEED,
                           g_ascii_formatd(share, sizeof share, "%.8f", survey->options->sample / ALL_ROWS),
                           name->str);
    if (first->table->last < first->join->last)
        tree_append_text(survey->tree, sql, first->table->last + 1, first->join->last);
}

static void append_left(GString *sql, const Survey *survey, const Subject *subject)
{
    g_autofree guint8 *is_needed = needed_hosts(survey, subject);

    for (guint i = 0; i < subject->join->index; i++) {
        const Source *source = block_source(subject->join->block, i);
        if (i == 0 && inputs_are_sampled(survey, subject))
            append_sample(sql, survey, source, subject->sides[SIDE_LEFT].filters);
        else if (i == 0 || is_needed[i])
            tree_append_text(survey->tree, g_string_append(sql, i > 0 ? "\n" : ""), source->join->first,
                             source->join->last);
    }
}

void inputs_append_side(GString *sql, const Survey *survey, const Subject *subject, Side side)
{
    const Node *table = subject->join->table;
    const Node *last = table;
    const SubjectSide *own = &subject->sides[side];

    while (last->next && last->next->kind == NODE_LATERAL_VIEW)
        last = last->next;
    g_string_append(sql, "\nFROM ");
    if (side == SIDE_LEFT)
        append_left(sql, survey, subject);
    else
        tree_append_text(survey->tree, sql, table->first, last->last);
    append_where(sql, survey->tree, own->filters);
    for (guint i = 0; i < own->carried->len; i++)
        carried_append(g_string_append(sql, own->filters->len + i > 0 ? " AND " : "\nWHERE "), survey->tree,
                       &g_array_index(own->carried, Carried, i));
}

static void append_ctes(GString *sql, const Tree *tree, const Node *query, const Token *place)
{
    if (!query)
        return;
    append_ctes(sql, tree, node_ancestor(query, NODE_QUERY), place);
    for (const Node *cte = query->child; cte->kind == NODE_CTE && cte->last < place; cte = cte->next)
        tree_append_text(tree, g_string_append(sql, sql->len > 0 ? ",\n" : ""), cte->first, cte->last);
}

char *inputs_ctes(const Survey *survey, const Subject *subject)
{
    const Node *join = subject->join->join;
    GString *sql = g_string_new(NULL);

    append_ctes(sql, survey->tree, node_ancestor(join, NODE_QUERY), join->first);
    return g_string_free(sql, FALSE);
}
