#include "cli/script_setup.h"

#include <string.h>

#include "session/command.h"

#define SETS_UP                               \
    "set|reset|use|add (jar|file|archive)s?|" \
    "(create|drop) (or replace )?(global )?temp(orary)? (function|macro|view)"
#define LEADING_WORDS 6

char *statement_text(const ScriptStatement *statement)
{
    g_autoptr(GRegex) comments =
        g_regex_new("('(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"|`[^`]*+`)|--\\N*|^[ \\t]*#\\N*",
                    G_REGEX_MULTILINE | G_REGEX_DOTALL, 0, NULL);
    gsize blank = unskew_blank_length(statement->start.at, statement->length);
    g_autofree char *text = g_strndup(statement->start.at + blank, statement->length - blank);
    char *bare = g_regex_replace(comments, text, -1, 0, "\\1", 0, NULL);

    return g_strchomp(bare ? bare : g_steal_pointer(&text));
}

/* The pattern has one space between words. */
static gboolean starts_with(const ScriptStatement *statement, const char *pattern)
{
    g_autofree char *whole = g_strdup_printf("^(%s)\\b", pattern);
    g_autoptr(GString) words = g_string_new(NULL);
    const char *at = statement->start.at;
    const char *end = at + statement->length;

    for (guint i = 0; i < LEADING_WORDS; i++) {
        for (at += unskew_blank_length(at, (gsize)(end - at));
             at < end && (g_ascii_isalnum(*at) || strchr("!_", *at)); at++)
            g_string_append_c(words, g_ascii_tolower(*at));
        g_string_append_c(words, ' ');
    }
    return g_regex_match_simple(whole, words->str, 0, 0);
}

gboolean statement_sets_up(const ScriptStatement *statement)
{
    return starts_with(statement, SETS_UP);
}

gboolean statement_is_missed(const ScriptStatement *statement)
{
    return starts_with(statement, "source|!run|!connect|create temporary (external )?table");
}

gboolean statement_may_write(const ScriptStatement *statement)
{
    return !statement->is_for_client && !starts_with(statement, SETS_UP "|select|explain|show|desc|describe");
}

static char *set_up_text(ScriptFile script)
{
    GString *all = g_string_new(NULL);

    for (ScriptStatement statement; script_file_next(&script, &statement);) {
        g_autofree char *text = statement_sets_up(&statement) ? statement_text(&statement) : NULL;
        g_string_append(all, text ? text : "");
    }
    return g_string_free(all, FALSE);
}

gboolean scripts_set_up_alike(const ScriptFile *first, const ScriptFile *second)
{
    g_autofree char *first_text = set_up_text(*first);
    g_autofree char *second_text = set_up_text(*second);

    return !*second_text || g_str_equal(first_text, second_text);
}

gboolean set_up_session(Remote *remote, Settings *settings, const Settings *at_start,
                        const ScriptStatement *statement, GError **error)
{
    g_autofree char *text = statement_text(statement);
    g_auto(Command) command = command_parse((Text){text, strlen(text)});
    g_autoptr(Settings) defaults = settings_new();
    g_auto(RemoteResult) result = {0};

    if (command.kind == COMMAND_SET)
        return settings_set(settings, g_ptr_array_index(command.names, 0), command.value, error);
    if (command.kind == COMMAND_RESET &&
        !settings_reset(settings, command.to_defaults ? defaults : at_start, command.names, error))
        return FALSE;
    if (command.names && command.names->len > 0 && !command.server_part)
        return TRUE;
    return remote_run(remote, command.server_part ? command.server_part->str : text, NULL, &result, error);
}
