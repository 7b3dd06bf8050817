#include "cli/diagnose/html/page.h"

#include <gio/gio.h>

#include "cli/diagnose/gates.h"
#include "cli/diagnose/html/card.h"
#include "cli/diagnose/html/graph.h"
#include "cli/diagnose/html/markup.h"
#include "cli/diagnose/words.h"

#define SHA256_BYTES 32

static char *hash_of(const char *style)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[SHA256_BYTES];
    gsize length = sizeof digest;

    g_checksum_update(checksum, (const guchar *)style, -1);
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

/* The policy allows this one style sheet and nothing else, in case any markup ever got through. */
static void add_head(GString *page, const char *name)
{
    g_autoptr(GBytes) resource =
        g_resources_lookup_data("/unskew/page.css", G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
    const char *style = g_bytes_get_data(resource, NULL);
    g_autofree char *hash = hash_of(style);

    markup_line(page, "<!DOCTYPE html><html lang=\"en\"><head><meta charset=\"utf-8\">");
    markup_line(page,
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                "style-src 'sha256-%s'; base-uri 'none'; form-action 'none'\">",
                hash);
    markup_line(page, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">");
    markup_line(page, "<title>%s: unskew diagnose</title>", name);
    g_string_append_printf(page, "<style>%s</style></head>\n", style);
}

static void add_verdicts(GString *page, const Diagnosed *statement, const GPtrArray *joins,
                         const char *anchor)
{
    for (guint i = 0; i < joins->len; i++) {
        const UnskewJoinReport *join = g_ptr_array_index(joins, i);
        if (hot_side(join) < 0)
            continue;

        g_autofree char *name = describe_join(join);
        g_autofree char *cause = describe_cause(join);
        g_autofree char *cure = describe_cure(join);
        markup_line(page, "<div class=\"verdict\"><p><a href=\"#%s%u\">%s on line %u is skewed:</a> %s.</p>",
                    anchor, join->rank, name, join->line, cause);
        if (cure)
            markup_line(page, "<p><b class=\"cured\">Cure:</b> %s</p>", cure);
        markup_line(page, "</div>");
    }
    for (guint i = 0; i < statement->gate_notes->len; i++) {
        const GateNote *note = g_ptr_array_index(statement->gate_notes, i);
        markup_line(page, "<div class=\"verdict warning\"><p><b>Line %u:</b> %s</p></div>", note->line,
                    note->text);
    }
}

static void add_graph(GString *page, const UnskewReport *report, const char *anchor)
{
    markup_line(page, "<figure class=\"panel\">");
    diagnose_graph_add(page, report, anchor);
    markup_line(page,
                "<figcaption><span>The width of a flow is its number of rows.</span>"
                "<span><i class=\"matched\"></i>find a partner</span><span><i class=\"unmatched\"></i>find "
                "none</span>"
                "<span><i class=\"null\"></i>NULL key</span><span><i class=\"outline\"></i>hot edge</span>"
                "</figcaption></figure>");
}

static void add_share_cell(GString *page, const char *class, double share)
{
    markup_add(page,
               "<td class=\"bar %s\"><svg width=\"100\" height=\"10\" aria-hidden=\"true\">"
               "<rect class=\"track\" width=\"100\" height=\"10\" rx=\"2\"/>"
               "<rect class=\"%s\" width=\"%.1f\" height=\"10\" rx=\"2\"/></svg> %s</td>",
               class, class, MAX(100 * share, 1), share_figure(share).text);
}

static void add_table_row(GString *page, const UnskewJoinReport *join, const char *anchor)
{
    const UnskewSideReport *side = shown_side(join);
    g_autofree char *name = describe_join(join);

    markup_add(
        page, "<tr><td class=\"number\">%u</td><td class=\"number\">%u</td><td><a href=\"#%s%u\">%s</a></td>",
        join->rank, join->line, anchor, join->rank, name);
    if (join->problem)
        markup_add(page, "<td colspan=\"3\"></td>");
    else
        markup_add(page,
                   "<td class=\"number\">%s</td><td class=\"number\">%s</td><td class=\"number\">%s</td>",
                   count_figure(side->rows).text, part_figure(side->nulls, side->rows).text,
                   part_figure(side->matched, side->rows).text);
    if (is_shuffled(join))
        add_share_cell(page, join->is_skewed ? "alarm" : "quiet", join->busiest_before);
    else
        markup_add(page, "<td class=\"quiet\">%s</td>", describe_state(join));
    if (is_shuffled(join) && join->rule) {
        add_share_cell(page, "cured", join->busiest_after);
        markup_line(page, "<td class=\"cured\">%s</td></tr>", join->rule);
    } else {
        markup_line(page, "<td colspan=\"2\"></td></tr>");
    }
}

static void add_table(GString *page, const GPtrArray *joins, const char *anchor)
{
    markup_line(page,
                "<div class=\"panel\"><table class=\"ranking\"><thead><tr><th class=\"number\">#</th>"
                "<th class=\"number\">line</th><th>join</th><th class=\"number\">rows in</th>"
                "<th class=\"number\">NULL key</th><th class=\"number\">matched</th><th>busiest reducer</th>"
                "<th>after the rewrite</th><th>rule</th></tr></thead><tbody>");
    for (guint i = 0; i < joins->len; i++)
        add_table_row(page, g_ptr_array_index(joins, i), anchor);
    markup_line(page, "</tbody></table></div>");
}

static void add_statement(GString *page, const Diagnosed *statement, guint number)
{
    const UnskewReport *report = statement->report;
    g_autoptr(GPtrArray) joins = joins_by_rank(report);
    g_autofree char *anchor = g_strdup_printf("statement-%u-rank-", number);
    g_autofree char *counts = report->error ? g_strdup("not measured") : describe_counts(report);

    markup_line(page, "<section><h2>The statement on line %u <span class=\"quiet\">%s</span></h2>",
                statement->line, counts);
    if (report->error) {
        markup_line(page, "<div class=\"verdict warning\"><p><b>Line %u, column %u:</b> %s</p></div>",
                    report->error->line, report->error->column, report->error->reason);
    } else {
        add_verdicts(page, statement, joins, anchor);
        add_graph(page, report, anchor);
        add_table(page, joins, anchor);
        for (guint i = 0; i < joins->len; i++)
            diagnose_card_add(page, g_ptr_array_index(joins, i), anchor);
    }
    markup_line(page, "</section>");
}

char *diagnose_page(const ScriptFile *script, const GPtrArray *statements, const GError *error)
{
    GString *page = g_string_new(NULL);
    g_autofree char *name = g_filename_display_basename(script->name);
    g_autofree char *stop = error ? g_utf8_make_valid(error->message, -1) : NULL;

    add_head(page, name);
    markup_line(page, "<body><header><h1>%s</h1><span class=\"quiet\">unskew diagnose %s</span></header>",
                name, UNSKEW_VERSION);
    if (stop)
        markup_line(page, "<div class=\"verdict warning\"><p><b>The run stopped early:</b> %s</p></div>",
                    stop);
    else if (statements->len == 0)
        markup_line(page, "<p>The script has no join.</p>");
    for (guint i = 0; i < statements->len; i++)
        add_statement(page, g_ptr_array_index(statements, i), i + 1);
    markup_line(page, "</body></html>");
    return g_string_free(page, FALSE);
}
