#include "diagnose/carried.h"

#include "analysis/functions.h"
#include "analysis/outputs.h"

/* They could double with each join. */
#define MAX_CARRIED 32

static gboolean tests_only(const Tree *tree, const Node *term, const Column *column)
{
    gboolean reads_it = FALSE;

    FOR_SUBTREE (node, term) {
        if (node->kind == NODE_SUBQUERY || node->kind == NODE_LAMBDA ||
            (node->kind == NODE_COLUMN &&
             (node_column(node) != column || mention_is_field(node_mention(node)))))
            return FALSE;
        reads_it |= node->kind == NODE_COLUMN;
    }
    return reads_it && !find_unrepeatable(tree, term);
}

static void add_tests(const Tree *tree, GPtrArray *tests, const GPtrArray *terms, const Column *column)
{
    for (guint i = 0; i < terms->len && tree_spend(tree, 1); i++)
        if (tests_only(tree, g_ptr_array_index(terms, i), column))
            g_ptr_array_add(tests, g_ptr_array_index(terms, i));
}

static void add_side_tests(const Tree *tree, GPtrArray *tests, const SubjectSide *side, const Column *column)
{
    add_tests(tree, tests, side->filters, column);
    for (guint i = 0; i < side->carried->len; i++)
        if (g_array_index(side->carried, Carried, i).column == column)
            g_ptr_array_add(tests, (gpointer)g_array_index(side->carried, Carried, i).term);
}

/* The terms that a column's value passes, on each row of that side which can find a partner. */
static GPtrArray *tests_of(const Survey *survey, const Subject *subject, Side side, Column *column)
{
    const Subject *entry = side == SIDE_LEFT ? survey_find(survey, column->source->host) : NULL;
    GPtrArray *tests = g_ptr_array_new();

    add_tests(survey->tree, tests, subject->sides[side].filters, column);
    add_tests(survey->tree, tests, subject->sides[side].conditions, column);
    if (entry)
        add_side_tests(survey->tree, tests, &entry->sides[SIDE_RIGHT], column);
    while ((column = column_passed_on(column)) && tree_spend(survey->tree, 1)) {
        g_autoptr(GPtrArray) where = condition_terms(column->source->block->where);
        add_tests(survey->tree, tests, where, column);
    }
    return tests;
}

void carried_find(const Survey *survey, Subject *subject)
{
    for (guint i = 0; i < subject->parts->len; i++) {
        const KeyPart *part = subject_part(subject, i);
        if (part->is_null_safe || !g_str_equal(part->types[SIDE_LEFT], part->types[SIDE_RIGHT]))
            continue;
        for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
            if (!part->columns[!side] || subject->report->sides[side].is_preserved)
                continue;

            g_autoptr(GPtrArray) tests = tests_of(survey, subject, !side, part->columns[!side]);
            GArray *carried = subject->sides[side].carried;
            for (guint j = 0; j < tests->len && carried->len < MAX_CARRIED; j++)
                g_array_append_vals(
                    carried,
                    &(Carried){g_ptr_array_index(tests, j), part->operands[side], part->columns[side]}, 1);
        }
    }
}

void carried_append(GString *sql, const Tree *tree, const Carried *carried)
{
    const Token *next = carried->term->first;

    g_string_append_c(sql, '(');
    FOR_SUBTREE (node, carried->term) {
        if (node->kind != NODE_COLUMN)
            continue;
        if (next < node->first)
            tree_append_text(tree, sql, next, node->first - 1);
        g_string_append_printf(sql, " (%s) ", carried->operand);
        next = node->last + 1;
    }
    if (next <= carried->term->last)
        tree_append_text(tree, sql, next, carried->term->last);
    g_string_append_c(sql, ')');
}
