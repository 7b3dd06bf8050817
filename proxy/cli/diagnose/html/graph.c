/*
 * Each join has a row of its own, so the picture grows downward and names have room. The left side comes down
 * a lane from the join before. The right side turns in from its table, or comes from the next lane, where its
 * own joins are drawn first.
 */
#include "cli/diagnose/html/graph.h"

#include "cli/cli.h"
#include "cli/diagnose/html/markup.h"
#include "cli/diagnose/text_columns.h"
#include "cli/diagnose/words.h"

/* In pixels. */
#define MAX_FLOW 44.0
#define MIN_FLOW 3.0
#define MIN_STRIPE 1.5
#define FLOW_GAP 5
#define TURN_RADIUS 8
#define TAPER_HEIGHT 24
#define BEND_HEIGHT 60
#define FIRST_LANE 156
#define LANE 190
#define LABEL_OFFSET 140
#define LABEL_WIDTH 454
#define BAR_WIDTH 170
#define BARS_WIDTH 290
#define ROW_HEIGHT 76
#define ROW_MIDDLE 33
#define NODE_HEIGHT 7
#define SOURCE_HEIGHT 34
#define OUTLET_HEIGHT 22
#define LINE_HEIGHT 16
/* A wider picture scrolls, since its text would shrink too far. */
#define MAX_SHRUNK_WIDTH 1250

/* In columns. */
#define MAX_TITLE 36
#define MAX_KEYS 60
#define MAX_SOURCE 24

typedef struct {
    GString *svg;
    GString *blocks; /* drawn last, over the outlines of hot edges */
    const UnskewReport *report;
    const char *anchor;
    gboolean is_drawn[UNSKEW_MAX_DIAGNOSED_JOINS];
    gint64 most_rows;
    double bars_x;
    double y; /* the top of the next row */
} Graph;

/* A level cut through a flow. */
typedef struct {
    double x;
    double y;
    double width;
} Cut;

typedef struct {
    Cut from;
    Cut to;
    double bend; /* the height over which it moves across; 0 if it turns in from the right, at `from` */
} Flow;

static const UnskewJoinReport *join_at(const Graph *graph, gint index)
{
    return g_ptr_array_index(graph->report->joins, index);
}

static double width_of(const Graph *graph, gint64 rows)
{
    return CLAMP(MAX_FLOW * share_of(rows, graph->most_rows), MIN_FLOW, MAX_FLOW);
}

static char *label(const char *text, guint columns)
{
    g_autofree char *visible = cli_as_text(text);

    return text_cut(visible, columns);
}

/* The part of the flow between two fractions of its width. */
static void add_stripe(const Graph *graph, const Flow *flow, const char *class, double start, double end)
{
    const Cut *from = &flow->from;
    const Cut *to = &flow->to;
    double to_start = to->x + start * to->width;
    double to_end = to->x + end * to->width;

    markup_add(graph->svg, "<path class=\"%s\" d=\"", class);
    if (flow->bend > 0) {
        double from_start = from->x + start * from->width;
        double from_end = from->x + end * from->width;
        double middle = from->y + flow->bend / 2;
        double straight = from->y + flow->bend;
        markup_add(graph->svg, "M%.1f %.1fC%.1f %.1f %.1f %.1f %.1f %.1fV%.1f", from_start, from->y,
                   from_start, middle, to_start, middle, to_start, straight, to->y);
        markup_add(graph->svg, "H%.1fV%.1fC%.1f %.1f %.1f %.1f %.1f %.1f", to_end, straight, to_end, middle,
                   from_end, middle, from_end, from->y);
    } else {
        double x = to->x + to->width + TURN_RADIUS;
        double y = from->y + to->width / 2 + TURN_RADIUS;
        double outer = x - to_start;
        double inner = x - to_end;
        markup_add(graph->svg, "M%.1f %.1fH%.1fA%.1f %.1f 0 0 0 %.1f %.1fV%.1f", from->x, y - outer, x, outer,
                   outer, to_start, y, to->y);
        markup_add(graph->svg, "H%.1fV%.1fA%.1f %.1f 0 0 1 %.1f %.1fH%.1f", to_end, y, inner, inner, x,
                   y - inner, from->x);
    }
    markup_line(graph->svg, "Z\"/>");
}

/* A few rows still show as a thin stripe. */
static void add_stripes(const Graph *graph, const Flow *flow, const UnskewSideReport *side)
{
    static const char *const classes[] = {"matched", "unmatched", "null"};
    gint64 matched = MIN(side->matched, side->rows - side->nulls);
    gint64 rows[] = {matched, side->rows - side->nulls - matched, side->nulls};
    double widths[G_N_ELEMENTS(rows)];
    double total = 0;
    double start = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        widths[i] = rows[i] > 0 ? MAX(share_of(rows[i], side->rows) * flow->to.width, MIN_STRIPE) : 0;
        total += widths[i];
    }
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (rows[i] > 0)
            add_stripe(graph, flow, classes[i], start / total, (start + widths[i]) / total);
        start += widths[i];
    }
}

static void add_flow(const Graph *graph, const Flow *flow, const UnskewJoinReport *join, int side)
{
    g_autofree char *cause = side == hot_side(join) ? describe_cause(join) : NULL;

    markup_line(graph->svg, "<g class=\"edge%s\" data-line=\"%u\" data-side=\"%s\">", cause ? " hot" : "",
                join->line, side_name(side));
    if (cause) {
        add_stripe(graph, flow, "outline", 0, 1);
        markup_line(graph->svg, "<title>%s</title>", cause);
    }
    if (join->problem || join->sides[side].rows == 0)
        add_stripe(graph, flow, "unknown", 0, 1);
    else
        add_stripes(graph, flow, &join->sides[side]);
    markup_line(graph->svg, "</g>");
}

static void add_block(const Graph *graph, double x, double y, double width, double height)
{
    markup_line(graph->blocks,
                "<rect class=\"node\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" rx=\"2\"/>", x, y,
                width, height);
}

static void add_text(const Graph *graph, const char *class, double x, double y, const char *text)
{
    markup_line(graph->svg, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s</text>", class, x, y, text);
}

static Cut add_source(Graph *graph, const UnskewJoinReport *join, double lane)
{
    Cut cut = {lane, graph->y + SOURCE_HEIGHT, width_of(graph, join->problem ? 0 : join->sides[LEFT].rows)};
    g_autofree char *name = label(join->sides[LEFT].name, MAX_SOURCE);

    add_text(graph, "title", lane - 3, cut.y - 2 * NODE_HEIGHT, name);
    add_block(graph, lane - 3, cut.y - NODE_HEIGHT, cut.width + 6, NODE_HEIGHT);
    graph->y = cut.y;
    return cut;
}

/* Rows, those that match, and those that have a hot value or else a NULL key. */
static GStrv side_figures(const UnskewJoinReport *join, int which)
{
    const UnskewSideReport *side = &join->sides[which];
    const UnskewKeyValue *value = which == hot_side(join) ? hot_value(join) : NULL;
    GStrv figures = g_new0(char *, 4);

    figures[0] = g_strdup_printf("%s row%s", count_figure(side->rows).text, plural(side->rows));
    if (side->rows > 0)
        figures[1] = g_strconcat(part_figure(side->matched, side->rows).text, " matched", NULL);
    if (value)
        figures[2] = g_strconcat(part_figure(value->rows, side->rows).text, " one value", NULL);
    else if (side->nulls > 0)
        figures[2] = g_strconcat(part_figure(side->nulls, side->rows).text, " NULL key", NULL);
    return figures;
}

static void add_left_labels(const Graph *graph, const UnskewJoinReport *join, double lane)
{
    g_auto(GStrv) figures = side_figures(join, LEFT);
    double y = graph->y + ROW_MIDDLE + 12 - LINE_HEIGHT * (double)g_strv_length(figures) / 2;

    for (guint i = 0; figures[i]; i++)
        add_text(graph, hot_side(join) == LEFT ? "end alarm" : "end quiet", lane - 12, y + LINE_HEIGHT * i,
                 figures[i]);
}

/* The worst skewed join whose NULL keys this one makes, or NULL. */
static const UnskewJoinReport *find_victim(const Graph *graph, gint index)
{
    const UnskewJoinReport *victim = NULL;

    for (guint i = 0; i < graph->report->joins->len; i++) {
        const UnskewJoinReport *join = join_at(graph, (gint)i);
        const UnskewNullOrigin *origin = hot_origin(join);
        if (origin && origin->join == index && (!victim || join->rank < victim->rank))
            victim = join;
    }
    return victim;
}

static void add_right_labels(const Graph *graph, gint index, double x)
{
    const UnskewJoinReport *join = join_at(graph, index);
    const UnskewJoinReport *victim = find_victim(graph, index);
    g_autofree char *name = describe_join(join);
    g_autofree char *title = label(name, MAX_TITLE);
    g_autofree char *keys = join->problem ? g_strdup(join->problem) : describe_keys(join);
    g_autofree char *short_keys = label(keys, MAX_KEYS);
    double y = graph->y + ROW_MIDDLE + 4;

    markup_add(graph->svg, "<a href=\"#%s%u\"><title>%s: %s</title>", graph->anchor, join->rank, name, keys);
    markup_line(graph->svg,
                "<text x=\"%.1f\" y=\"%.1f\"><tspan class=\"title\">%s</tspan>"
                "<tspan class=\"quiet\" dx=\"8\">line %u</tspan></text></a>",
                x, y - LINE_HEIGHT, title, join->line);
    add_text(graph, join->problem ? "quiet" : "code", x, y, short_keys);
    if (join->problem)
        return;

    g_auto(GStrv) figures = side_figures(join, RIGHT);
    g_autofree char *counts = g_strjoinv(" · ", figures);
    add_text(graph, hot_side(join) == RIGHT ? "alarm" : "quiet", x, y + LINE_HEIGHT, counts);
    if (victim)
        markup_line(graph->svg,
                    "<text class=\"origin\" x=\"%.1f\" y=\"%.1f\">rows that find no partner here have a NULL "
                    "key on line %u</text>",
                    x, y + 2 * LINE_HEIGHT, victim->line);
}

static void add_bar(const Graph *graph, const char *class, double y, double share, const char *rule)
{
    double width = MAX(BAR_WIDTH * share, MIN_STRIPE);

    markup_line(graph->svg,
                "<rect class=\"track\" x=\"%.1f\" y=\"%.1f\" width=\"%d\" height=\"10\" rx=\"2\"/>",
                graph->bars_x, y - 9, BAR_WIDTH);
    markup_line(graph->svg,
                "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"10\" rx=\"2\"/>", class,
                graph->bars_x, y - 9, width);
    markup_line(graph->svg, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s %s</text>", class,
                graph->bars_x + BAR_WIDTH + 8, y, share_figure(share).text, rule);
}

static void add_bars(const Graph *graph, const UnskewJoinReport *join)
{
    double y = graph->y + ROW_MIDDLE + 4;

    if (hot_side(join) >= 0)
        markup_line(graph->svg, "<text class=\"alarm\" x=\"%.1f\" y=\"%.1f\">#%u: hot %s edge</text>",
                    graph->bars_x, y - LINE_HEIGHT, join->rank, side_name(hot_side(join)));
    if (!is_shuffled(join))
        add_text(graph, "quiet", graph->bars_x, y, describe_state(join));
    else
        add_bar(graph, join->is_skewed ? "alarm" : "quiet", y, join->busiest_before, "");
    if (is_shuffled(join) && join->rule)
        add_bar(graph, "cured", y + LINE_HEIGHT, join->busiest_after, join->rule);
}

/* A common table expression that feeds several joins is drawn for the first, and is a table to the rest. */
static gboolean is_to_draw(const Graph *graph, gint index)
{
    return index >= 0 && !graph->is_drawn[index];
}

/* With its inputs. Returns where its rows leave. */
static Cut add_join(Graph *graph, gint index, double lane)
{
    const UnskewJoinReport *join = join_at(graph, index);
    Flow left = {.to = {lane, 0, width_of(graph, join->problem ? 0 : join->sides[LEFT].rows)},
                 .bend = TAPER_HEIGHT};
    Flow right = {.to = {lane + left.to.width + FLOW_GAP, 0,
                         width_of(graph, join->problem ? 0 : join->sides[RIGHT].rows)}};

    graph->is_drawn[index] = TRUE;
    left.from = is_to_draw(graph, join->inputs[LEFT]) ? add_join(graph, join->inputs[LEFT], lane)
                                                      : add_source(graph, join, lane);
    if (is_to_draw(graph, join->inputs[RIGHT])) {
        right.from = add_join(graph, join->inputs[RIGHT], lane + LANE);
        right.bend = BEND_HEIGHT;
        graph->y += BEND_HEIGHT;
    } else {
        right.from = (Cut){lane + LABEL_OFFSET - 18, graph->y + ROW_MIDDLE, right.to.width};
    }
    left.to.y = right.to.y = graph->y + ROW_HEIGHT - NODE_HEIGHT;
    if (hot_side(join) >= 0)
        markup_line(graph->svg, "<rect class=\"glow\" y=\"%.1f\" width=\"100%%\" height=\"%d\" rx=\"6\"/>",
                    graph->y + 1, ROW_HEIGHT - 2);
    add_flow(graph, &left, join, LEFT);
    add_flow(graph, &right, join, RIGHT);
    if (right.bend == 0)
        add_block(graph, right.from.x, right.from.y - right.to.width / 2 - 3, NODE_HEIGHT,
                  right.to.width + 6);

    Cut out = {lane, graph->y + ROW_HEIGHT, width_of(graph, join->problem ? 0 : join->rows_out)};
    add_block(graph, lane - 3, left.to.y, MAX(right.to.x + right.to.width - lane, out.width) + 6,
              NODE_HEIGHT);
    if (!join->problem)
        add_left_labels(graph, join, lane);
    add_right_labels(graph, index, lane + LABEL_OFFSET);
    add_bars(graph, join);
    graph->y = out.y;
    return out;
}

static void add_river(Graph *graph, gint last)
{
    const UnskewJoinReport *join = join_at(graph, last);
    Cut out = add_join(graph, last, FIRST_LANE);
    Flow outlet = {out, {out.x, out.y + OUTLET_HEIGHT, out.width}, OUTLET_HEIGHT};

    add_stripe(graph, &outlet, join->problem ? "unknown" : "result", 0, 1);
    if (!join->problem)
        markup_line(graph->svg, "<text class=\"end quiet\" x=\"%.1f\" y=\"%.1f\">%s row%s out</text>",
                    out.x - 12, out.y + LINE_HEIGHT, short_count_figure(join->rows_out).text,
                    plural(join->rows_out));
    graph->y += OUTLET_HEIGHT + NODE_HEIGHT;
}

/* Finds the scale, how many lanes there are, and which joins feed another. */
static void survey(Graph *graph, gboolean *feeds)
{
    guint depths[UNSKEW_MAX_DIAGNOSED_JOINS] = {0};
    guint deepest = 0;

    for (gint i = 0; i < (gint)graph->report->joins->len; i++) {
        const UnskewJoinReport *join = join_at(graph, i);
        for (int side = LEFT; side <= RIGHT; side++) {
            gint input = join->inputs[side];
            graph->most_rows = MAX(graph->most_rows, join->problem ? 0 : join->sides[side].rows);
            if (input >= 0) {
                feeds[input] = TRUE;
                depths[i] = MAX(depths[i], depths[input] + (side == RIGHT));
            }
        }
        deepest = MAX(deepest, depths[i]);
    }
    graph->bars_x = FIRST_LANE + (double)deepest * LANE + LABEL_OFFSET + LABEL_WIDTH;
}

void diagnose_graph_add(GString *page, const UnskewReport *report, const char *anchor)
{
    g_autoptr(GString) svg = g_string_new(NULL);
    g_autoptr(GString) blocks = g_string_new(NULL);
    Graph graph = {.svg = svg, .blocks = blocks, .report = report, .anchor = anchor};
    gboolean feeds[UNSKEW_MAX_DIAGNOSED_JOINS] = {0};

    g_return_if_fail(report->joins->len <= UNSKEW_MAX_DIAGNOSED_JOINS);
    survey(&graph, feeds);
    add_text(&graph, "heading", graph.bars_x, 20, "busiest reducer's share of the rows");
    for (guint i = 0; i < report->joins->len; i++)
        if (!feeds[i])
            add_river(&graph, (gint)i);

    double width = graph.bars_x + BARS_WIDTH + 16;
    markup_line(page,
                "<svg class=\"graph%s\" aria-label=\"The joins and their rows\" width=\"%.0f\" viewBox=\"0 0 "
                "%.0f %.0f\">",
                width > MAX_SHRUNK_WIDTH ? " wide" : "", width, width, graph.y);
    g_string_append(g_string_append(page, svg->str), blocks->str);
    markup_line(page, "</svg>");
}
