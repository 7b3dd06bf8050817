#include "cli/diagnose/text_columns.h"

#define DOTS 3

static guint columns_of(const char *at)
{
    gunichar character = g_utf8_get_char(at);

    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

guint text_columns(const char *start, const char *end)
{
    guint columns = 0;

    for (const char *at = start; at < end; at = g_utf8_next_char(at))
        columns += columns_of(at);
    return columns;
}

const char *text_take_columns(const char *text, guint room)
{
    for (; *text && columns_of(text) <= room; text = g_utf8_next_char(text))
        room -= columns_of(text);
    return text;
}

char *text_cut(const char *text, guint room)
{
    guint dots = *text_take_columns(text, room) ? MIN(room, DOTS) : 0;

    return g_strdup_printf("%.*s%.*s", (int)(text_take_columns(text, room - dots) - text), text, (int)dots,
                           "...");
}
