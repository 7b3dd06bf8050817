/* unskew rewrite: its flags, and what it prints for each file. */
#include <stdio.h>

#include "cli/cli.h"
#include "cli/replace_file.h"
#include "cli/rewrite_diff.h"
#include "cli/rewrite_facts.h"
#include "cli/rewrite_script.h"
#include "cli/rule_flags.h"

typedef struct {
    char **schemas;
    char **hivevars;
    char **hiveconfs;
    RuleFlags rules;
    gboolean diff;
    gboolean check;
    gboolean json;
    gboolean write;
    char **paths;
} Flags;

typedef struct {
    const Flags *flags;
    const UnskewOptions *options;
    const UnskewFacts *facts;
    const char *separator; /* to print before the next script; NULL before the first */
} Run;

static void flags_clear(Flags *flags)
{
    g_strfreev(flags->schemas);
    g_strfreev(flags->hivevars);
    g_strfreev(flags->hiveconfs);
    rule_flags_clear(&flags->rules);
    g_strfreev(flags->paths);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

/* Variables are taken as file names are, as bytes, so that the locale cannot refuse or change them. */
static gboolean flags_parse(Flags *flags, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"schema", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->schemas,
         "Read the tables' columns from CREATE statements; may be repeated", "FILE"},
        {"hivevar", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->hivevars,
         "The value that a variable will have; may be repeated", "NAME=VALUE"},
        {"hiveconf", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->hiveconfs,
         "The value that a Hive setting will have; may be repeated", "NAME=VALUE"},
        {"diff", 0, 0, G_OPTION_ARG_NONE, &flags->diff, "Print the changes as a unified diff", NULL},
        {"check", 0, 0, G_OPTION_ARG_NONE, &flags->check, "Print no SQL; exit 1 if any would be rewritten",
         NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->json, "Print one JSON object per statement", NULL},
        {"write", 0, 0, G_OPTION_ARG_NONE, &flags->write, "Replace each file that changes, and print no SQL",
         NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->paths, NULL, "[FILE...]"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("- print SQL with its skewed joins rewritten");

    rule_flags_add(&flags->rules, context);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return FALSE;
    if (!flags->paths)
        flags->paths = g_strdupv((char *[]){"-", NULL});
    return TRUE;
}

/* Several files print as one script, which has a byte order mark at its start or nowhere. */
static void print_script(Run *run, const ScriptFile *file, const RewrittenScript *script)
{
    gsize skipped = run->separator ? file->mark_length : 0;

    if (run->separator)
        (void)fputs(run->separator, stdout);
    (void)fwrite(script->text->str + skipped, 1, script->text->len - skipped, stdout);
    run->separator = script->lacks_semicolon ? "\n;\n" : "\n";
}

static int rewrite_file(Run *run, const char *path)
{
    g_autoptr(ScriptFile) file = script_file_read(path);
    g_autoptr(GError) error = NULL;

    if (!file)
        return EXIT_ERROR;

    RewrittenScript script = rewrite_script(file, run->options, run->facts, run->flags->json);
    g_autoptr(GString) text = script.text;
    (void)fflush(stderr);
    if (run->flags->check)
        return script.changed ? EXIT_FINDING : EXIT_FINE;
    if (run->flags->diff)
        return !script.changed || rewrite_diff_print(file, text, &error) ? EXIT_FINE
                                                                         : cli_fail(error->message);
    if (run->flags->write)
        return !script.changed || replace_file(path, text->str, text->len) ? EXIT_FINE : EXIT_ERROR;
    if (!run->flags->json)
        print_script(run, file, &script);
    return EXIT_FINE;
}

static int rewrite_files(Run *run)
{
    int worst = EXIT_FINE;

    /* A script can have a message for every line, and a write for each would take most of the time. */
    (void)setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    for (char **path = run->flags->paths; *path; path++) {
        int status = rewrite_file(run, *path);
        worst = MAX(worst, status);
    }
    return fflush(stdout) != 0 || ferror(stdout) ? cli_fail("cannot write the output") : worst;
}

static gboolean names_standard_input(char **paths)
{
    return paths && g_strv_contains((const char *const *)paths, "-");
}

int cli_rewrite(int argc, char **argv)
{
    g_auto(Flags) flags = {0};
    g_autoptr(UnskewOptions) options = unskew_options_new();
    g_autoptr(GError) error = NULL;

    if (!flags_parse(&flags, argc, argv, &error) || !rule_flags_apply(&flags.rules, options, &error))
        return cli_fail(error->message);
    if (flags.diff + flags.check + flags.json + flags.write > 1)
        return cli_fail("choose one of --diff, --check, --json and --write");
    if (flags.write && names_standard_input(flags.paths))
        return cli_fail("--write needs files, and cannot replace standard input");
    if (names_standard_input(flags.schemas) && names_standard_input(flags.paths))
        return cli_fail("standard input cannot be both a schema and a script");

    g_autoptr(UnskewFacts) facts = rewrite_facts_new(flags.hivevars, flags.hiveconfs, flags.schemas);
    if (!facts)
        return EXIT_ERROR;
    return rewrite_files(&(Run){.flags = &flags, .options = options, .facts = facts});
}
