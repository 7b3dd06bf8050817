#include "cli/diagnose/text/table.h"

#include "cli/diagnose/words.h"

#define GAP 2
#define ROWS_COLUMNS 7
#define SHARE_COLUMNS 6
#define MATCH_COLUMNS 7
#define MIN_NAME_COLUMNS 16
#define MIN_BAR_COLUMNS 9
#define MAX_BAR_COLUMNS 32

/* The column at which each field ends. */
typedef struct {
    guint rank;
    guint line;
    guint name;
    guint rows;
    guint nulls;
    guint matched;
    guint bar;
    guint busiest;
} Layout;

/* Names get the room that they need, down to a bar that can still be read. */
static Layout lay_out(const GPtrArray *joins, guint width)
{
    const guint figures = 5 * GAP + ROWS_COLUMNS + 2 * SHARE_COLUMNS + MATCH_COLUMNS;
    guint line_columns = terminal_columns("line");
    guint name_columns = MIN_NAME_COLUMNS;
    Layout ends = {.rank = terminal_columns(count_figure(joins->len).text) + 1};

    for (guint i = 0; i < joins->len; i++) {
        const UnskewJoinReport *join = g_ptr_array_index(joins, i);
        g_autofree char *name = describe_join(join);
        g_autofree char *line = g_strdup_printf("%u", join->line);
        name_columns = MAX(name_columns, terminal_columns(name));
        line_columns = MAX(line_columns, terminal_columns(line));
    }
    ends.line = ends.rank + GAP + line_columns;

    int room = (int)width - (int)(ends.line + GAP + figures);
    name_columns = MIN(name_columns, (guint)MAX(room - MIN_BAR_COLUMNS, MIN_NAME_COLUMNS));
    ends.name = ends.line + GAP + name_columns;
    ends.rows = ends.name + GAP + ROWS_COLUMNS;
    ends.nulls = ends.rows + GAP + SHARE_COLUMNS;
    ends.matched = ends.nulls + GAP + MATCH_COLUMNS;
    ends.bar = ends.matched + GAP + (guint)CLAMP(room - (int)name_columns, MIN_BAR_COLUMNS, MAX_BAR_COLUMNS);
    ends.busiest = ends.bar + GAP + SHARE_COLUMNS;
    return ends;
}

static void print_headings(Terminal *terminal, const Layout *ends)
{
    terminal_add_right(terminal, STYLE_DIM, "#", ends->rank);
    terminal_add_right(terminal, STYLE_DIM, "line", ends->line);
    terminal_move(terminal, ends->line + GAP);
    terminal_add(terminal, STYLE_DIM, "join");
    terminal_add_right(terminal, STYLE_DIM, "rows in", ends->rows);
    terminal_add_right(terminal, STYLE_DIM, "NULL", ends->nulls);
    terminal_add_right(terminal, STYLE_DIM, "matched", ends->matched);
    terminal_move(terminal, ends->matched + GAP);
    terminal_add(terminal, STYLE_DIM, "busiest reducer");
    terminal_end_line(terminal);
}

static void add_busiest(Terminal *terminal, const Layout *ends, Style style, double share)
{
    terminal_move(terminal, ends->matched + GAP);
    terminal_add_bar(terminal, style, share, ends->bar - ends->matched - GAP);
    terminal_add_right(terminal, style, share_figure(share).text, ends->busiest);
}

static void print_join(Terminal *terminal, const Layout *ends, const UnskewJoinReport *join)
{
    const UnskewSideReport *side = shown_side(join);
    Style style = hot_side(join) >= 0 ? STYLE_BAD : STYLE_PLAIN;
    g_autofree char *name = describe_join(join);
    g_autofree char *line = g_strdup_printf("%u", join->line);

    terminal_add_right(terminal, style, count_figure(join->rank).text, ends->rank);
    terminal_add_right(terminal, style, line, ends->line);
    terminal_move(terminal, ends->line + GAP);
    terminal_add_cut(terminal, style, name, ends->name);
    if (!join->problem) {
        terminal_add_right(terminal, STYLE_PLAIN, short_count_figure(side->rows).text, ends->rows);
        terminal_add_right(terminal, STYLE_PLAIN, part_figure(side->nulls, side->rows).text, ends->nulls);
        terminal_add_right(terminal, STYLE_PLAIN, part_figure(side->matched, side->rows).text, ends->matched);
    }
    if (is_shuffled(join)) {
        add_busiest(terminal, ends, style, join->busiest_before);
    } else {
        terminal_move(terminal, ends->matched + GAP);
        terminal_add(terminal, join->problem ? STYLE_WARNING : STYLE_DIM, describe_state(join));
    }
    terminal_end_line(terminal);
    if (is_shuffled(join) && join->rule) {
        g_autofree char *with = g_strconcat("with ", join->rule, NULL);
        terminal_add_right(terminal, STYLE_GOOD, with, ends->matched);
        add_busiest(terminal, ends, STYLE_GOOD, join->busiest_after);
        terminal_end_line(terminal);
    }
}

void diagnose_table_print(Terminal *terminal, const GPtrArray *joins)
{
    Layout ends = lay_out(joins, terminal->width);

    print_headings(terminal, &ends);
    for (guint i = 0; i < joins->len; i++)
        print_join(terminal, &ends, g_ptr_array_index(joins, i));
}

void diagnose_table_print_causes(Terminal *terminal, const GPtrArray *joins)
{
    for (guint i = 0; i < joins->len; i++) {
        const UnskewJoinReport *join = g_ptr_array_index(joins, i);
        if (hot_side(join) < 0)
            continue;

        g_autofree char *rank = g_strdup_printf("#%-2u ", join->rank);
        g_autofree char *name = describe_join(join);
        g_autofree char *cause = describe_cause(join);
        g_autofree char *text = g_strdup_printf("%s on line %u is skewed: %s.", name, join->line, cause);
        if (i == 0)
            terminal_end_line(terminal);
        terminal_add(terminal, STYLE_BAD, rank);
        terminal_wrap(terminal, STYLE_PLAIN, text);
    }
}
