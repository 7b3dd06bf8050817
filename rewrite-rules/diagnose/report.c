#include "diagnose/report.h"

#include <string.h>

#include "rules/source_map.h"

#define MAX_VALUE_CHARACTERS 40

static void value_free(gpointer data)
{
    UnskewKeyValue *value = data;

    g_ptr_array_unref(value->parts);
    g_free(value->text);
    g_free(value);
}

static void origin_free(gpointer origin)
{
    g_free(((UnskewNullOrigin *)origin)->text);
    g_free(origin);
}

UnskewJoinReport *join_report_new(void)
{
    UnskewJoinReport *report = g_new(UnskewJoinReport, 1);

    *report = (UnskewJoinReport){.inputs = {-1, -1},
                                 .method = "unknown",
                                 .cure = g_strdup(""),
                                 .findings = g_ptr_array_new_with_free_func(note_free)};
    for (gsize i = 0; i < G_N_ELEMENTS(report->sides); i++)
        report->sides[i] = (UnskewSideReport){.origins = g_ptr_array_new_with_free_func(origin_free),
                                              .values = g_ptr_array_new_with_free_func(value_free)};
    return report;
}

void join_report_free(gpointer data)
{
    UnskewJoinReport *report = data;

    for (gsize i = 0; i < G_N_ELEMENTS(report->sides); i++) {
        g_free(report->sides[i].name);
        g_free(report->sides[i].key);
        g_free(report->sides[i].types);
        g_ptr_array_unref(report->sides[i].origins);
        g_ptr_array_unref(report->sides[i].values);
    }
    g_ptr_array_unref(report->findings);
    g_free(report->problem);
    g_free(report->cure);
    g_free(report);
}

void join_report_add_finding(UnskewJoinReport *report, const char *code, char *text)
{
    UnskewNote *note = g_new(UnskewNote, 1);

    *note = (UnskewNote){report->line, report->column, code, words_made_valid(text)};
    g_ptr_array_add(report->findings, note);
}

static void append_part(GString *text, const char *part, gboolean is_text)
{
    g_string_append(text, is_text ? "'" : "");
    for (guint count = 0; *part && count < MAX_VALUE_CHARACTERS; part = g_utf8_next_char(part), count++) {
        gunichar character = g_utf8_get_char(part);
        if (character == '\'' || character == '\\')
            g_string_append_c(text, '\\');
        if (g_unichar_isprint(character) && (character == ' ' || !g_unichar_isspace(character)))
            g_string_append_unichar(text, character);
        else
            g_string_append_printf(text, "\\u%04x", character);
    }
    g_string_append(g_string_append(text, is_text ? "'" : ""), *part ? "..." : "");
}

char *words_of_value(const GPtrArray *parts, const gboolean *is_text)
{
    GString *text = g_string_new(parts->len > 1 ? "(" : "");

    for (guint i = 0; i < parts->len; i++) {
        const char *part = g_ptr_array_index(parts, i);
        append_part(g_string_append(text, i > 0 ? ", " : ""), part ? part : "NULL", part && is_text[i]);
    }
    return g_string_free(g_string_append(text, parts->len > 1 ? ")" : ""), FALSE);
}

char *words_of_count(gint64 count)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%" G_GINT64_FORMAT, count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, FALSE);
}

char *words_of_share(gint64 count, gint64 rows)
{
    double percent = rows > 0 ? 100.0 * (double)count / (double)rows : 0;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    if (count > 0 && percent < 0.1)
        return g_strdup("under 0.1%");
    if (count < rows && percent > 99.9)
        return g_strdup("over 99.9%");
    g_ascii_formatd(digits, sizeof digits, "%.1f", percent);
    return g_strdup_printf("%.*s%%", (int)strlen(digits) - (g_str_has_suffix(digits, ".0") ? 2 : 0), digits);
}

char *words_of_list(const GPtrArray *names)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < names->len; i++) {
        if (i > 0)
            g_string_append(text, i + 1 < names->len ? ", " : " and ");
        g_string_append(text, g_ptr_array_index(names, i));
    }
    return g_string_free(text, FALSE);
}

char *words_made_valid(char *text)
{
    g_autofree char *given = text;
    char *valid = g_utf8_make_valid(given, -1);

    for (char *byte = valid; *byte; byte++)
        if (g_ascii_iscntrl(*byte))
            *byte = ' ';
    return valid;
}
