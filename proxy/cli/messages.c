/* Messages hold file names and pieces of SQL, which must not forge a line or drive the terminal. */
#include "cli/cli.h"

/* NULL for UTF-8, and for the C locale of containers and cron, whose readers expect UTF-8. */
static const char *legacy_charset(void)
{
    static const char *const ascii_names[] = {"ANSI_X3.4-1968", "US-ASCII", "ASCII", NULL};
    const char *charset = NULL;

    return g_get_charset(&charset) || g_strv_contains(ascii_names, charset) ? NULL : charset;
}

static gboolean can_be_seen(const char *at, const char *charset)
{
    GUnicodeType type = g_unichar_type(g_utf8_get_char(at));

    if (type == G_UNICODE_FORMAT || type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR)
        return FALSE;

    g_autofree char *converted =
        charset ? g_convert(at, g_utf8_next_char(at) - at, charset, "UTF-8", NULL, NULL, NULL) : NULL;
    return !charset || converted;
}

static char *escape(const char *text, const char *charset)
{
    GString *line = g_string_sized_new(255);

    while (*text) {
        if (g_ascii_isprint(*text)) {
            g_string_append_c(line, *text++);
            continue;
        }

        gunichar character = g_utf8_get_char_validated(text, -1);
        if (!g_unichar_validate(character) || g_unichar_iscntrl(character)) {
            g_string_append_printf(line, "\\x%02x", (guchar)*text++);
            continue;
        }
        if (can_be_seen(text, charset))
            g_string_append_unichar(line, character);
        else
            g_string_append_printf(line, character > G_MAXUINT16 ? "\\U%08x" : "\\u%04x", character);
        text = g_utf8_next_char(text);
    }
    return g_string_free(line, FALSE);
}

char *cli_as_text(const char *text)
{
    return escape(text, NULL);
}

char *cli_as_printable(const char *text)
{
    return escape(text, legacy_charset());
}

void cli_put(FILE *stream, const char *printable)
{
    g_autofree char *converted =
        legacy_charset() ? g_locale_from_utf8(printable, -1, NULL, NULL, NULL) : NULL;

    (void)fputs(converted ? converted : printable, stream);
}

G_GNUC_PRINTF(2, 0) static void print_line(FILE *stream, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *printable = cli_as_printable(message);
    g_autofree char *line = g_strconcat(printable, "\n", NULL);

    cli_put(stream, line);
}

void cli_report(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_line(stderr, format, arguments);
    va_end(arguments);
}

void cli_print(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_line(stdout, format, arguments);
    va_end(arguments);
    (void)fflush(stdout);
}

int cli_fail(const char *message)
{
    cli_report("unskew: %s", message);
    return EXIT_ERROR;
}
