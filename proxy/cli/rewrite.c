/* unskew rewrite */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/rewrite_json.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    UnskewOptions *options;
    gboolean json;
    gboolean check;
    guint files;
    gboolean rewrote;
    gboolean unterminated; /* the last statement printed has no semicolon yet */
} Run;

typedef struct {
    const char *path; /* NULL for standard input */
    const char *at;
    const char *end;
    guint line;
    guint column;
} Script;

static const char *script_name(const Script *script)
{
    return script->path ? script->path : "<stdin>";
}

static void script_skip(Script *script, gsize length)
{
    for (const char *stop = script->at + length; script->at < stop; script->at++) {
        if (*script->at == '\n' || (*script->at == '\r' && script->at[1] != '\n')) {
            script->line++;
            script->column = 1;
        } else if ((*script->at & 0xc0) != 0x80) {
            script->column++;
        }
    }
}

static void print_sql(const Run *run, const char *text, gsize length)
{
    if (!run->json && !run->check)
        (void)fwrite(text, 1, length, stdout);
}

static void copy(const Run *run, Script *script, gsize length)
{
    print_sql(run, script->at, length);
    script_skip(script, length);
}

static void report_note(const Script *script, const UnskewNote *note, const char *label)
{
    (void)fprintf(stderr, "%s:%u:%u: %s: %s\n", script_name(script), note->line, note->column,
                  label ? label : note->code, note->reason);
}

static void report_notes(const Script *script, const GPtrArray *notes, const char *label)
{
    for (guint i = 0; i < notes->len; i++)
        report_note(script, g_ptr_array_index(notes, i), label);
}

static guint first_word_line(const Script *script, gsize length)
{
    Script ahead = *script;

    script_skip(&ahead, unskew_blank_length(script->at, length));
    return ahead.line;
}

static void rewrite_statement(Run *run, Script *script, gsize length)
{
    g_autoptr(UnskewResult) result =
        unskew_rewrite_at(script->at, length, script->line, script->column, run->options);

    if (run->json) {
        g_autofree char *json = rewrite_json(script->path, first_word_line(script, length), result);
        puts(json);
    } else {
        if (result->error)
            report_note(script, result->error, "unparsed");
        report_notes(script, result->changes, NULL);
        report_notes(script, result->skipped, "left alone");
        report_notes(script, result->caveats, "note");
    }

    print_sql(run, result->sql->str, result->sql->len);
    run->unterminated = TRUE;
    script_skip(script, length);
    if (result->status != UNSKEW_REWRITTEN)
        return;
    run->rewrote = TRUE;
    /* The statement now ends in a comment, which must not swallow the semicolon. */
    if (*script->at != '\r' && *script->at != '\n') {
        const char *newline = strstr(result->sql->str, "\r\n") ? "\r\n" : "\n";
        print_sql(run, newline, strlen(newline));
    }
}

static void rewrite_script(Run *run, Script *script)
{
    while (script->at < script->end) {
        while (g_ascii_isspace(*script->at) || *script->at == ';') {
            run->unterminated &= *script->at != ';';
            copy(run, script, 1);
        }

        gsize length = unskew_statement_length(script->at, (gsize)(script->end - script->at));
        while (length > 0 && g_ascii_isspace(script->at[length - 1]))
            length--;
        if (unskew_blank_length(script->at, length) < length)
            rewrite_statement(run, script, length);
        else
            copy(run, script, length);
    }
}

static gboolean read_all(const char *path, char **text, gsize *length, GError **error)
{
    if (path)
        return g_file_get_contents(path, text, length, error);

    g_autoptr(GIOChannel) input = g_io_channel_unix_new(STDIN_FILENO);
    g_io_channel_set_encoding(input, NULL, NULL);
    return g_io_channel_read_to_end(input, text, length, error) == G_IO_STATUS_NORMAL;
}

static int rewrite_file(Run *run, const char *path)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    gsize length = 0;
    const char *invalid = NULL;

    if (!read_all(path, &text, &length, &error))
        return cli_fail(error->message);

    Script script = {path, text, text + length, 1, 1};
    if (!g_utf8_validate_len(text, length, &invalid)) {
        script_skip(&script, (gsize)(invalid - text));
        g_autofree char *message = g_strdup_printf("%s:%u:%u: this is not UTF-8 text; save the file as UTF-8",
                                                   script_name(&script), script.line, script.column);
        return cli_fail(message);
    }
    if (g_str_has_prefix(text, BYTE_ORDER_MARK)) {
        print_sql(run, text, run->files == 0 ? strlen(BYTE_ORDER_MARK) : 0);
        script.at += strlen(BYTE_ORDER_MARK);
    }
    /* Several files print as one script. */
    if (run->files++ > 0)
        print_sql(run, "\n;\n", run->unterminated ? 3 : 1);
    run->unterminated = FALSE;
    rewrite_script(run, &script);
    return EXIT_FINE;
}

static int rewrite_files(Run *run, char **paths)
{
    int status = paths ? EXIT_FINE : rewrite_file(run, NULL);

    for (; paths && *paths; paths++)
        if (rewrite_file(run, g_str_equal(*paths, "-") ? NULL : *paths) != EXIT_FINE)
            status = EXIT_ERROR;
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_fail("cannot write the output");
    return status == EXIT_FINE && run->check && run->rewrote ? EXIT_FINDING : status;
}

int cli_rewrite(int argc, char **argv)
{
    g_autoptr(UnskewOptions) options = unskew_options_new();
    Run run = {.options = options};
    g_autofree char *rules = NULL;
    g_autofree char *nulls = NULL;
    g_auto(GStrv) paths = NULL;
    gboolean strict = FALSE;
    const GOptionEntry entries[] = {
        {"rules", 0, 0, G_OPTION_ARG_STRING, &rules, "The rules to apply, comma-separated (default: all)",
         "LIST"},
        {"nulls", 0, 0, G_OPTION_ARG_STRING, &nulls, "Which keys count as NULL-heavy (default: known)",
         "known|any"},
        {"strict", 0, 0, G_OPTION_ARG_NONE, &strict, "Leave alone statements whose answer SQL leaves open",
         NULL},
        {"check", 0, 0, G_OPTION_ARG_NONE, &run.check, "Print no SQL; exit 1 if any would be rewritten",
         NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &run.json, "Print one JSON object per statement", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &paths, NULL, "[FILE...]"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("- print SQL with its skewed joins rewritten");
    g_autoptr(GError) error = NULL;

    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error) ||
        (rules && !unskew_options_set(options, "rules", rules, &error)) ||
        (nulls && !unskew_options_set(options, "nulls", nulls, &error)) ||
        (strict && !unskew_options_set(options, "strict", "true", &error)))
        return cli_fail(error->message);
    if (run.check && run.json)
        return cli_fail("choose one of --check and --json");
    return rewrite_files(&run, paths);
}
