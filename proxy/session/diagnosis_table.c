#include "session/diagnosis_table.h"

/* A cell has to fit a terminal. `unskew diagnose` shows more. */
#define SHOWN_VALUES 3

static const char *const headings[] = {"rank",           "line",          "join",
                                       "method",         "left_rows",     "right_rows",
                                       "rows_out",       "left_matched",  "right_matched",
                                       "null_keys",      "null_origin",   "frequent_values",
                                       "duplicates",     "key_types",     "reducers",
                                       "busiest_before", "busiest_after", "rule",
                                       "cure",           "notes",         NULL};

enum {
    RANK,
    LINE,
    JOIN,
    METHOD,
    LEFT_ROWS,
    RIGHT_ROWS,
    ROWS_OUT,
    LEFT_MATCHED,
    RIGHT_MATCHED,
    NULL_KEYS,
    NULL_ORIGIN,
    FREQUENT_VALUES,
    DUPLICATES,
    KEY_TYPES,
    REDUCERS,
    BUSIEST_BEFORE,
    BUSIEST_AFTER,
    RULE,
    CURE,
    NOTES,
    WIDTH,
};

G_STATIC_ASSERT(G_N_ELEMENTS(headings) == WIDTH + 1);

/* Starts another item of a cell's list. */
static GString *item(GString *cell)
{
    return g_string_append(cell, cell->len > 0 ? "; " : "");
}

/* Rounding must not turn a few rows into none, or nearly all into all. */
static void append_share(GString *cell, double share)
{
    if (share > 0 && share < 0.001)
        g_string_append(cell, "<0.1%");
    else if (share > 0.999 && share < 1)
        g_string_append(cell, ">99.9%");
    else
        g_string_append_printf(cell, "%.1f%%", 100 * share);
}

static void append_part(GString *cell, gint64 part, gint64 whole)
{
    if (whole > 0)
        append_share(cell, (double)part / (double)whole);
}

static void add_nulls(GString **row, const UnskewSideReport *side)
{
    if (side->nulls == 0)
        return;
    g_string_append_printf(item(row[NULL_KEYS]), "%s: ", side->key);
    append_part(row[NULL_KEYS], side->nulls, side->rows);
    for (guint i = 0; i < side->origins->len; i++) {
        const UnskewNullOrigin *origin = g_ptr_array_index(side->origins, i);
        g_string_append_printf(item(row[NULL_ORIGIN]), "%s: %" G_GINT64_FORMAT " %s", side->key, origin->rows,
                               origin->text);
    }
}

static void add_values(GString *cell, const UnskewSideReport *side)
{
    for (guint i = 0; i < MIN(side->values->len, SHOWN_VALUES); i++) {
        const UnskewKeyValue *value = g_ptr_array_index(side->values, i);
        if (i == 0)
            g_string_append_printf(item(cell), "%s: ", side->key);
        g_string_append_printf(cell, "%s%s in %" G_GINT64_FORMAT " rows", i > 0 ? ", " : "", value->text,
                               value->rows);
    }
}

static void add_findings(GString **row, const GPtrArray *findings)
{
    static const char *const of_types[] = {"type-mismatch", "casts-to-null", "loses-digits", NULL};

    for (guint i = 0; i < findings->len; i++) {
        const UnskewNote *note = g_ptr_array_index(findings, i);
        guint column = g_str_equal(note->code, "duplicate-keys") ? DUPLICATES
                       : g_strv_contains(of_types, note->code)   ? KEY_TYPES
                                                                 : NOTES;
        g_string_append(item(row[column]), note->reason);
    }
}

static void add_measurements(GString **row, const UnskewJoinReport *join)
{
    g_string_append_printf(row[JOIN], " on %s = %s", join->sides[0].key, join->sides[1].key);
    g_string_append(row[METHOD], join->method);
    for (guint i = 0; i < 2; i++) {
        const UnskewSideReport *side = &join->sides[i];
        g_string_printf(row[LEFT_ROWS + i], "%" G_GINT64_FORMAT, side->rows);
        append_part(row[LEFT_MATCHED + i], side->matched, side->rows);
        add_nulls(row, side);
        add_values(row[FREQUENT_VALUES], side);
    }
    g_string_printf(row[ROWS_OUT], "%" G_GINT64_FORMAT, join->rows_out);
    g_string_printf(row[KEY_TYPES], "%s = %s", join->sides[0].types, join->sides[1].types);
    add_findings(row, join->findings);
    append_share(row[BUSIEST_BEFORE], join->busiest_before);
    g_string_printf(row[REDUCERS], "%u", join->reducers);
    append_share(row[BUSIEST_AFTER], join->busiest_after);
    g_string_append(row[RULE], join->rule ? join->rule : "");
    g_string_append(row[CURE], join->cure);
    if (join->needs_profile)
        g_string_append(item(row[NOTES]), "the rule needs a profile, which unskew diagnose --save writes");
    if (join->is_sampled)
        g_string_append(
            item(row[NOTES]),
            "the left side's counts are estimates from a sample, and right_matched is a lower limit");
    if (join->is_by_key_alone)
        g_string_append(item(row[NOTES]), "ON has more conditions than the key, so matches are upper limits");
}

static void add_join(Table *table, const UnskewJoinReport *join)
{
    GString *row[WIDTH];

    for (guint i = 0; i < WIDTH; i++)
        row[i] = g_string_new(NULL);
    g_string_printf(row[RANK], "%u", join->rank);
    g_string_printf(row[LINE], "%u", join->line);
    if (!g_str_equal(join->kind, "other"))
        g_string_printf(row[JOIN], "%s ", join->kind);
    g_string_append_printf(row[JOIN], "join %s", join->sides[1].name);
    if (join->problem)
        g_string_printf(row[NOTES], "not measured: %s", join->problem);
    else
        add_measurements(row, join);
    for (guint i = 0; i < WIDTH; i++)
        g_ptr_array_add(table->cells, g_string_free(row[i], FALSE));
}

Table *diagnosis_table(const UnskewReport *report)
{
    Table *table = table_new(headings);
    guint count = report ? report->joins->len : 0;

    for (guint rank = 1; rank <= count; rank++)
        for (guint i = 0; i < count; i++)
            if (((const UnskewJoinReport *)g_ptr_array_index(report->joins, i))->rank == rank)
                add_join(table, g_ptr_array_index(report->joins, i));
    return table;
}
