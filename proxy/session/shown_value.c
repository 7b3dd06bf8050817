#include "session/shown_value.h"

#include <string.h>

#define MAX_NAME_BYTES 1000
#define SPARK_COLUMNS 2
/* How Hive refuses to show a key with a prefix, if that has no value. A hidden one is no error. */
#define ERROR_UNDEFINED 1

gboolean shown_name_is_safe(const char *name)
{
    if (!*name || strlen(name) > MAX_NAME_BYTES || !g_utf8_validate(name, -1, NULL) || strstr(name, "--"))
        return FALSE;
    for (const char *at = name; *at; at = g_utf8_next_char(at))
        if (!g_unichar_isalnum(g_utf8_get_char(at)) && !strchr("_.:-", *at))
            return FALSE;
    return TRUE;
}

/* Hive prints `key=value`, and makes a row of each line. */
static Shown read_lines(const SideResult *reply, const char *key)
{
    const char *first = reply_cell(reply, 0, 0);

    if (!g_str_has_prefix(first, key))
        return (Shown){SHOWN_UNSURE, NULL};
    first += strlen(key);
    if (*first != '=')
        return (Shown){g_str_equal(first, " is undefined") ? SHOWN_UNDEFINED : SHOWN_UNSURE, NULL};

    g_autoptr(GString) value = g_string_new(first + 1);
    for (guint row = 1; row < reply->rows->len; row++)
        g_string_append(g_string_append_c(value, '\n'), reply_cell(reply, row, 0));
    if (reply_text_is_garbled(value->str))
        return (Shown){SHOWN_UNSURE, NULL};
    return (Shown){SHOWN_VALUE, g_strdup(value->str)};
}

Shown shown_in_session(Transcript *transcript, const char *key)
{
    if (!shown_name_is_safe(key))
        return (Shown){SHOWN_UNSURE, NULL};

    const SideResult *reply = transcript_reply(transcript, "SET ", key);
    if (reply_width(reply) == 1)
        return read_lines(reply, key);
    if (reply_width(reply) == SPARK_COLUMNS)
        return (Shown){SHOWN_BY_SPARK, NULL};
    return (Shown){strchr(key, ':') && reply->error_code == ERROR_UNDEFINED ? SHOWN_UNDEFINED : SHOWN_UNSURE,
                   NULL};
}

/* SET does not see the overlay, though it is sent along. Spark ignores it altogether. */
Shown shown_setting(Transcript *transcript, const char *name)
{
    Shown shown = shown_in_session(transcript, name);
    char *overlaid = shown.kind == SHOWN_VALUE ? transcript_overlay(transcript, name) : NULL;

    if (!overlaid)
        return shown;
    shown_clear(&shown);
    return (Shown){strstr(overlaid, "${") ? SHOWN_UNSURE : SHOWN_VALUE, overlaid};
}

Shown shown_spark_setting(Transcript *transcript, const char *name)
{
    g_auto(Shown) shown = shown_in_session(transcript, name);

    if (shown.kind != SHOWN_BY_SPARK)
        return (Shown){shown.kind == SHOWN_UNSURE ? SHOWN_UNSURE : SHOWN_UNDEFINED, NULL};

    const char *value = reply_cell(transcript_reply(transcript, "SET ", name), 0, 1);
    return g_str_equal(value, "<undefined>") ? (Shown){SHOWN_UNDEFINED, NULL}
                                             : (Shown){SHOWN_VALUE, g_strdup(value)};
}

gboolean shown_is(const Shown *shown, const char *word)
{
    g_autofree char *value = shown->kind == SHOWN_VALUE ? g_strdup(shown->value) : NULL;

    return value && g_ascii_strcasecmp(g_strstrip(value), word) == 0;
}

void shown_clear(Shown *shown)
{
    g_clear_pointer(&shown->value, g_free);
}
