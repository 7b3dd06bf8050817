#include "cli/diagnose/text/details.h"

#include "cli/diagnose/words.h"

#define LABEL_COLUMN 4
#define TEXT_COLUMN 20
#define SHARE_COLUMNS 8
#define SIDE_GAP 4

/* An empty label goes on with the last one. */
static void add_label(Terminal *terminal, const char *label)
{
    terminal_move(terminal, LABEL_COLUMN);
    terminal_add(terminal, STYLE_DIM, label);
    terminal_move(terminal, MAX(TEXT_COLUMN, terminal->column + 1));
}

/* Takes over the text. NULL prints nothing. */
static void print_entry(Terminal *terminal, const char *label, Style style, char *text)
{
    if (!text)
        return;
    add_label(terminal, label);
    terminal_wrap(terminal, style, text);
    g_free(text);
}

static guint count_columns(const UnskewJoinReport *join)
{
    gint64 most = MAX(join->rows_out, MAX(join->sides[LEFT].rows, join->sides[RIGHT].rows));

    return MAX(terminal_columns(count_figure(most).text), terminal_columns("right"));
}

static guint count_end(const UnskewJoinReport *join, int side)
{
    return TEXT_COLUMN + count_columns(join) +
           (side == RIGHT ? SHARE_COLUMNS + SIDE_GAP + count_columns(join) : 0);
}

static void print_counts(Terminal *terminal, const UnskewJoinReport *join, const char *label, gint64 left,
                         gint64 right, gboolean with_shares)
{
    add_label(terminal, label);
    for (int side = LEFT; side <= RIGHT; side++) {
        gint64 count = side == LEFT ? left : right;
        terminal_add_right(terminal, STYLE_PLAIN, count_figure(count).text, count_end(join, side));
        if (with_shares && count > 0)
            terminal_add_right(terminal, STYLE_PLAIN, part_figure(count, join->sides[side].rows).text,
                               count_end(join, side) + SHARE_COLUMNS);
    }
    terminal_end_line(terminal);
}

static void print_sides(Terminal *terminal, const UnskewJoinReport *join)
{
    const UnskewSideReport *left = &join->sides[LEFT];
    const UnskewSideReport *right = &join->sides[RIGHT];

    for (int side = LEFT; side <= RIGHT; side++)
        terminal_add_right(terminal, side == hot_side(join) ? STYLE_BAD : STYLE_DIM, side_name(side),
                           count_end(join, side));
    terminal_end_line(terminal);
    print_counts(terminal, join, "rows in", left->rows, right->rows, FALSE);
    print_counts(terminal, join, "find a partner", left->matched, right->matched, TRUE);
    print_counts(terminal, join, "NULL key", left->nulls, right->nulls, TRUE);
    print_counts(terminal, join, "distinct keys", left->distinct_keys, right->distinct_keys, FALSE);
    if (left->most_partners > 1 || right->most_partners > 1)
        print_counts(terminal, join, "most partners", left->most_partners, right->most_partners, FALSE);
    add_label(terminal, "rows out");
    terminal_add_right(terminal, STYLE_PLAIN, count_figure(join->rows_out).text, count_end(join, LEFT));
    terminal_end_line(terminal);
}

static void print_part(Terminal *terminal, const UnskewJoinReport *join, int side, const char *label,
                       gint64 rows, const char *text)
{
    add_label(terminal, label);
    terminal_add_right(terminal, STYLE_PLAIN, count_figure(rows).text, count_end(join, LEFT));
    terminal_add_right(terminal, STYLE_PLAIN, part_figure(rows, join->sides[side].rows).text,
                       count_end(join, LEFT) + SHARE_COLUMNS);
    terminal_add(terminal, STYLE_PLAIN, "  ");
    terminal_wrap(terminal, STYLE_PLAIN, text);
}

static void print_keys(Terminal *terminal, const UnskewJoinReport *join, int side)
{
    const GPtrArray *origins = join->sides[side].origins;
    g_autoptr(GPtrArray) values = notable_values(join, side);
    g_autofree char *origins_label = g_strconcat(side_name(side), " NULLs", NULL);
    g_autofree char *values_label = g_strconcat(side_name(side), " values", NULL);

    for (guint i = 0; i < origins->len; i++) {
        const UnskewNullOrigin *origin = g_ptr_array_index(origins, i);
        print_part(terminal, join, side, i == 0 ? origins_label : "", origin->rows, origin->text);
    }
    for (guint i = 0; i < values->len; i++) {
        const UnskewKeyValue *value = g_ptr_array_index(values, i);
        g_autofree char *text = g_strdup_printf(
            "%s, with %s partner%s", value->text,
            value->partners > 0 ? count_figure(value->partners).text : "no", plural(MAX(value->partners, 1)));
        print_part(terminal, join, side, i == 0 ? values_label : "", value->rows, text);
    }
}

void diagnose_details_print(Terminal *terminal, const UnskewJoinReport *join)
{
    Style style = hot_side(join) >= 0 ? STYLE_BAD : STYLE_BOLD;
    g_autofree char *rank = g_strdup_printf("#%-2u ", join->rank);
    g_autofree char *name = describe_join(join);
    g_autofree char *heading = g_strdup_printf("%s on line %u: %s", name, join->line, describe_state(join));

    terminal_add(terminal, style, rank);
    terminal_wrap(terminal, style, heading);
    if (join->problem) {
        print_entry(terminal, "why", STYLE_WARNING, g_strdup(join->problem));
        return;
    }
    print_entry(terminal, "key", STYLE_PLAIN, describe_keys(join));
    print_entry(terminal, "types", STYLE_PLAIN, describe_types(join));
    print_sides(terminal, join);
    print_keys(terminal, join, LEFT);
    print_keys(terminal, join, RIGHT);
    print_entry(terminal, "reducers", STYLE_PLAIN, describe_reducers(join));
    print_entry(terminal, "note", STYLE_PLAIN, describe_limits(join));
    for (guint i = 0; i < join->findings->len; i++) {
        const UnskewNote *finding = g_ptr_array_index(join->findings, i);
        print_entry(terminal, finding->code, STYLE_WARNING, g_strdup(finding->reason));
    }
    print_entry(terminal, "cure", STYLE_GOOD, describe_cure(join));
}
