#include "cli/diagnose/html/card.h"

#include "cli/diagnose/html/markup.h"
#include "cli/diagnose/words.h"

/* Takes over the text. NULL adds nothing. */
static void add_entry(GString *page, const char *label, const char *class, char *text)
{
    if (text)
        markup_line(page, "<dt>%s</dt><dd class=\"%s\">%s</dd>", label, class, text);
    g_free(text);
}

static void add_count(GString *page, const char *label, gint64 count, const char *share)
{
    markup_line(page, "<tr><td>%s</td><td class=\"number\">%s</td><td class=\"number quiet\">%s</td></tr>",
                label, count_figure(count).text, share);
}

static void add_values(GString *page, const UnskewSideReport *side, const GPtrArray *values)
{
    markup_line(
        page, "<table class=\"values\"><tr><th>most frequent keys</th><th class=\"number\">rows</th><th></th>"
              "<th class=\"number\">partners</th></tr>");
    for (guint i = 0; i < values->len; i++) {
        const UnskewKeyValue *value = g_ptr_array_index(values, i);
        markup_line(
            page,
            "<tr><td><code>%s</code></td><td class=\"number\">%s</td><td class=\"number quiet\">%s</td>"
            "<td class=\"number\">%s</td></tr>",
            value->text, count_figure(value->rows).text, part_figure(value->rows, side->rows).text,
            count_figure(value->partners).text);
    }
    markup_line(page, "</table>");
}

static void add_side(GString *page, const UnskewJoinReport *join, int which)
{
    const UnskewSideReport *side = &join->sides[which];
    g_autoptr(GPtrArray) values = notable_values(join, which);

    markup_line(page,
                "<div class=\"side\"><h4 class=\"%s\">%s side: <code>%s</code> <span "
                "class=\"quiet\">%s</span></h4><table>",
                which == hot_side(join) ? "alarm" : "", side_name(which), side->key, side->types);
    add_count(page, "rows in", side->rows, "");
    add_count(page, "find a partner", side->matched, part_figure(side->matched, side->rows).text);
    add_count(page, "NULL key", side->nulls, part_figure(side->nulls, side->rows).text);
    for (guint i = 0; i < side->origins->len; i++) {
        const UnskewNullOrigin *origin = g_ptr_array_index(side->origins, i);
        g_autofree char *label = g_strconcat("↳ ", origin->text, NULL);
        add_count(page, label, origin->rows, part_figure(origin->rows, side->rows).text);
    }
    add_count(page, "distinct keys", side->distinct_keys, "");
    add_count(page, "most partners of one row", side->most_partners, "");
    markup_line(page, "</table>");
    if (values->len > 0)
        add_values(page, side, values);
    markup_line(page, "</div>");
}

static void add_measures(GString *page, const UnskewJoinReport *join)
{
    markup_line(page, "<div class=\"sides\">");
    add_side(page, join, LEFT);
    add_side(page, join, RIGHT);
    markup_line(page, "</div><dl>");
    add_entry(page, "rows out", "", g_strdup(count_figure(join->rows_out).text));
    add_entry(page, "reducers", "", describe_reducers(join));
    add_entry(page, "note", "", describe_limits(join));
    for (guint i = 0; i < join->findings->len; i++) {
        const UnskewNote *finding = g_ptr_array_index(join->findings, i);
        add_entry(page, finding->code, "origin", g_strdup(finding->reason));
    }
    add_entry(page, "cure", "cured", describe_cure(join));
    markup_line(page, "</dl>");
}

void diagnose_card_add(GString *page, const UnskewJoinReport *join, const char *anchor)
{
    g_autofree char *name = describe_join(join);

    markup_line(page, "<article class=\"panel\" id=\"%s%u\">", anchor, join->rank);
    markup_line(page,
                "<h3><span class=\"quiet\">#%u</span> %s <span class=\"quiet\">line %u</span> <span "
                "class=\"tag %s\">%s</span></h3>",
                join->rank, name, join->line, hot_side(join) >= 0 ? "alarm" : "quiet", describe_state(join));
    if (join->problem)
        markup_line(page, "<p class=\"origin\">%s</p>", join->problem);
    else
        add_measures(page, join);
    markup_line(page, "</article>");
}
