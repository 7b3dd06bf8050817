#include "cli/diagnose/gates.h"

#include <string.h>

#include "cli/diagnose/words.h"

const char *gate_name(Gate gate)
{
    return gate == GATE_NULL_SHARE ? "max-null-share" : "min-match-rate";
}

gboolean gates_set(Gates *gates, Gate gate, const char *text, GError **error)
{
    if (!text)
        return TRUE;

    /* Read in one step, so that 0.7% is the very double that 7 rows of 1,000 give. */
    g_autofree char *number =
        g_strdup_printf("%.*s%s", (int)strcspn(text, "%"), text, strchr(text, '%') ? "e-2" : "");
    gates->is_set[gate] = TRUE;
    gates->limits[gate] = g_ascii_strtod(number, NULL);
    if (g_regex_match_simple("^([0-9]+\\.?[0-9]*|\\.[0-9]+)%?\\z", text, G_REGEX_RAW, 0) &&
        gates->limits[gate] <= 1)
        return TRUE;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "--%s takes a share from 0 to 1, such as 0.2, or a percentage, such as 20%%",
                gate_name(gate));
    return FALSE;
}

static void note_free(gpointer note)
{
    g_free(((GateNote *)note)->text);
    g_free(note);
}

static void add_unchecked(GPtrArray *notes, GateNote note, const char *subject, const char *why)
{
    note.text = g_strdup_printf("--%s is not checked on %s: %s", gate_name(note.gate), subject, why);
    g_ptr_array_add(notes, g_memdup2(&note, sizeof note));
}

static void check_side(GPtrArray *notes, GateNote note, const UnskewJoinReport *join, int side)
{
    const UnskewSideReport *counts = &join->sides[side];
    gboolean is_of_nulls = note.gate == GATE_NULL_SHARE;
    gint64 rows = is_of_nulls ? counts->nulls : counts->matched;
    g_autofree char *subject = describe_join(join);

    note.side = side;
    note.share = share_of(rows, counts->rows);
    note.is_crossed = is_of_nulls ? note.share > note.limit : note.share < note.limit;
    if (!note.is_crossed)
        return;

    g_autofree char *key = describe_key(counts);
    note.text = g_strdup_printf(
        "%s crosses --%s %g%%: %s %s in %s of %s %s rows (%s)", subject, gate_name(note.gate),
        100 * note.limit, key, is_of_nulls ? "is NULL" : "finds a partner", count_figure(rows).text,
        count_figure(counts->rows).text, side_name(side), share_figure(note.share).text);
    g_ptr_array_add(notes, g_memdup2(&note, sizeof note));
}

static void check_join(GPtrArray *notes, GateNote note, const UnskewJoinReport *join)
{
    g_autofree char *subject = describe_join(join);
    guint before = notes->len;

    if (note.gate == GATE_MATCH_RATE && g_str_equal(join->kind, "anti"))
        return;
    if (join->problem) {
        add_unchecked(notes, note, subject, join->problem);
    } else if (join->sides[leading_side(join)].rows == 0) {
        add_unchecked(notes, note, subject, "no row comes into it");
    } else if (note.gate == GATE_NULL_SHARE) {
        check_side(notes, note, join, LEFT);
        check_side(notes, note, join, RIGHT);
    } else {
        check_side(notes, note, join, leading_side(join));
        if (notes->len == before && join->is_by_key_alone && note.limit > 0)
            add_unchecked(notes, note, subject,
                          "ON tests more than the key, so fewer rows may match than were counted");
    }
}

static gboolean is_exempt(const Gates *gates, const UnskewJoinReport *join)
{
    for (char **name = gates->exempt; name && *name; name++)
        if (g_ascii_strcasecmp(*name, join->sides[RIGHT].name) == 0)
            return TRUE;
    return FALSE;
}

GPtrArray *gates_check(const Gates *gates, const UnskewReport *report)
{
    GPtrArray *notes = g_ptr_array_new_with_free_func(note_free);

    for (Gate gate = 0; gate < GATE_COUNT; gate++) {
        GateNote note = {.gate = gate, .limit = gates->limits[gate], .join = -1};
        if (!gates->is_set[gate])
            continue;
        if (report->error) {
            note.line = report->error->line;
            add_unchecked(notes, note, "the statement", report->error->reason);
        }
        for (guint i = 0; i < report->joins->len; i++) {
            const UnskewJoinReport *join = g_ptr_array_index(report->joins, i);
            note.join = (gint)i;
            note.line = join->line;
            if (!is_exempt(gates, join))
                check_join(notes, note, join);
        }
    }
    return notes;
}
