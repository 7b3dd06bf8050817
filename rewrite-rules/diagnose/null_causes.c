#include "diagnose/null_causes.h"

#include "analysis/lineage.h"
#include "analysis/nulls.h"
#include "analysis/profiled.h"
#include "diagnose/comparison.h"
#include "diagnose/report.h"

/* Each is a column of the probe. */
#define MAX_CAUSES 16

/* The columns that make an operand NULL when they are. */
static GPtrArray *strict_columns(const Tree *tree, const KeyPart *part, Side side)
{
    GPtrArray *columns = g_ptr_array_new();
    const Node *operand = part->nodes[side];

    if (part->columns[side] || !operand) {
        if (part->columns[side])
            g_ptr_array_add(columns, part->columns[side]);
        return columns;
    }
    FOR_SUBTREE (node, operand) {
        const Node *above = node;
        while (node_column(node) && above != operand && nulls_pass_up(tree, above))
            above = above->parent;
        if (node_column(node) && above == operand)
            g_ptr_array_add(columns, node_column(node));
    }
    return columns;
}

static GPtrArray *strict_key_columns(const Tree *tree, const Subject *subject, Side side, gboolean to_match)
{
    GPtrArray *columns = g_ptr_array_new();

    for (guint i = 0; i < subject->parts->len; i++)
        if (!to_match || !subject_part(subject, i)->is_null_safe)
            g_ptr_array_extend_and_steal(columns, strict_columns(tree, subject_part(subject, i), side));
    return columns;
}

static char *null_test(const Tree *tree, const Column *column)
{
    GString *sql = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(column->name);

    if (column->source->name) {
        tree_append_text(tree, sql, column->source->name, column->source->name);
        g_string_append_c(sql, '.');
    }
    g_string_replace(name, "`", "``", 0);
    g_string_append_printf(sql, "`%s` IS NULL", name->str);
    return g_string_free(sql, FALSE);
}

/* Takes over both texts. */
static void add_cause(GArray *causes, const char *code, const Subject *maker, char *test, char *text)
{
    NullCause cause = {code, maker, test, words_made_valid(text), 0};
    gboolean is_wanted = !test || causes->len < MAX_CAUSES;

    for (guint i = 0; i < causes->len; i++)
        is_wanted &= g_strcmp0(g_array_index(causes, NullCause, i).test, test) != 0;
    g_array_append_val(causes, cause);
    g_array_set_size(causes, causes->len - !is_wanted);
}

static void add_cast(const Subject *subject, Side side)
{
    g_autoptr(GString) test = g_string_new(NULL);
    const KeyPart *cast = NULL;

    for (guint i = 0; i < subject->parts->len; i++) {
        const KeyPart *part = subject_part(subject, i);
        g_string_append_printf(test, "%s(%s) IS NOT NULL", i > 0 ? " AND " : "", part->operands[side]);
        cast = part_casts_text(part, side) ? part : cast;
    }
    if (cast)
        add_cause(subject->sides[side].causes, "cast", NULL, g_strdup(test->str),
                  g_strdup_printf("text that becomes NULL as a %s", cast->compared_as));
}

static gboolean pads(const Subject *maker, const Source *host)
{
    return maker && maker->join->index >= host->index &&
           maker->report->sides[maker->join == host ? SIDE_LEFT : SIDE_RIGHT].is_preserved;
}

/*
 * A row that has no partner in the maker has NULL in a column that its key needs. A join whose own key an
 * earlier one made NULL only passes that on, so the earlier one's test comes first.
 */
static void add_makers(const Survey *survey, GArray *causes, const Column *column, guint end)
{
    const Source *host = column->source->host;

    for (guint i = MAX(host->index, 1); i < end && tree_spend(survey->tree, survey->subjects->len); i++) {
        const Subject *maker = survey_find(survey, block_source(host->block, i));
        if (!pads(maker, host))
            continue;

        Side padded = maker->join == host ? SIDE_RIGHT : SIDE_LEFT;
        g_autoptr(GPtrArray) markers = strict_key_columns(survey->tree, maker, padded, TRUE);
        g_autoptr(GPtrArray) links = strict_key_columns(survey->tree, maker, SIDE_LEFT, TRUE);
        g_autofree char *title = subject_title(maker);
        for (guint j = 0; maker->join->kind == JOIN_LEFT && j < links->len && causes->len < MAX_CAUSES; j++)
            add_makers(survey, causes, g_ptr_array_index(links, j), i);
        if (markers->len > 0)
            add_cause(causes, "join", maker, null_test(survey->tree, g_ptr_array_index(markers, 0)),
                      g_strconcat("made by ", title, NULL));
        else
            add_cause(causes, "unknown", maker, null_test(survey->tree, column),
                      g_strconcat("stored, or made by ", title, NULL));
    }
}

/* For the rows on which its table is there. */
static void add_column(const Survey *survey, GArray *causes, Column *column)
{
    const Column *bottom = column_at_bottom(column);
    const Source *inner = lineage_of_column(column, column->source->index).maker;
    const Subject *maker = inner && inner->block != column->source->block ? survey_find(survey, inner) : NULL;
    char *test = null_test(survey->tree, column);

    if (maker) {
        g_autofree char *title = subject_title(maker);
        add_cause(causes, "subquery", maker, test, g_strconcat("made by ", title, ", or stored", NULL));
    } else if (source_is_stored(bottom->source)) {
        g_autofree char *table = tree_spelling(survey->tree, bottom->source->table->child->last);
        add_cause(causes, "stored", NULL, test, g_strdup_printf("stored in %s.%s", table, bottom->name));
    } else {
        add_cause(causes, "expression", NULL, test, g_strdup_printf("computed for %s", bottom->name));
    }
}

void null_causes_list(const Survey *survey, Subject *subject)
{
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        g_autoptr(GPtrArray) columns = strict_key_columns(survey->tree, subject, side, FALSE);
        GArray *causes = subject->sides[side].causes;
        add_cast(subject, side);
        for (guint i = 0; side == SIDE_LEFT && i < columns->len; i++)
            add_makers(survey, causes, g_ptr_array_index(columns, i), subject->join->index);
        for (guint i = 0; i < columns->len; i++)
            add_column(survey, causes, g_ptr_array_index(columns, i));
        add_cause(causes, "expression", NULL, NULL, g_strdup("computed by the key's expression"));
    }
}
