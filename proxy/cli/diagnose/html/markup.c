#include "cli/diagnose/html/markup.h"

#include <string.h>

#include "cli/cli.h"

#define CONTROL_ENTITY "&#x"

/* GLib makes entities of most control characters, which a browser would draw as boxes or not at all. */
G_GNUC_PRINTF(2, 0) static void add(GString *page, const char *format, va_list arguments)
{
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    g_autofree char *visible = cli_as_text(markup);
    char *rest = visible;

    for (char *entity; (entity = strstr(rest, CONTROL_ENTITY)); rest++) {
        g_string_append_len(page, rest, entity - rest);
        g_string_append_printf(page, "\\x%02x",
                               (guint)g_ascii_strtoull(entity + strlen(CONTROL_ENTITY), &rest, 16));
    }
    g_string_append(page, rest);
}

void markup_add(GString *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add(page, format, arguments);
    va_end(arguments);
}

void markup_line(GString *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add(page, format, arguments);
    va_end(arguments);
    g_string_append_c(page, '\n');
}
