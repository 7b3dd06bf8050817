/* unskew diagnose: its flags, what it prints for each statement, and its exit status. */
#include <string.h>

#include "cli/cli.h"
#include "cli/diagnose/files.h"
#include "cli/diagnose/gates.h"
#include "cli/diagnose/html/page.h"
#include "cli/diagnose/json.h"
#include "cli/diagnose/probes.h"
#include "cli/diagnose/text/details.h"
#include "cli/diagnose/text/table.h"
#include "cli/diagnose/words.h"
#include "cli/replace_file.h"

typedef struct {
    ServerFlags server;
    gboolean all;
    gboolean json;
    char *html;
    char *save;
    char *limits[GATE_COUNT];
    char *sample;
    char *reducers;
    Gates gates;
} Flags;

typedef struct {
    const Flags *flags;
    ScriptFile *script;
    Remote *remote;
    GPtrArray *statements; /* of Diagnosed: those with a join or an error */
    guint measured_joins;
    gboolean has_printed;
    int status;
} Run;

static void flags_clear(Flags *flags)
{
    server_flags_clear(&flags->server);
    g_free(flags->html);
    g_free(flags->save);
    for (Gate gate = 0; gate < GATE_COUNT; gate++)
        g_free(flags->limits[gate]);
    g_strfreev(flags->gates.exempt);
    g_free(flags->sample);
    g_free(flags->reducers);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static gboolean flags_parse(Flags *flags, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &flags->all, "Print the counts of joins with nothing wrong too",
         NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->json, "Print one JSON object per statement", NULL},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &flags->html, "Write a page that draws the joins", "FILE"},
        {"save", 0, 0, G_OPTION_ARG_FILENAME, &flags->save, "Add what was measured to this key profile",
         "PROFILE"},
        {gate_name(GATE_NULL_SHARE), 0, 0, G_OPTION_ARG_STRING, &flags->limits[GATE_NULL_SHARE],
         "Exit 1 if more of a join's keys are NULL, such as 0.2 or 20%", "SHARE"},
        {gate_name(GATE_MATCH_RATE), 0, 0, G_OPTION_ARG_STRING, &flags->limits[GATE_MATCH_RATE],
         "Exit 1 if fewer of a join's rows find a partner", "SHARE"},
        {"exempt", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->gates.exempt,
         "Let the join with this alias pass both gates; may be repeated", "ALIAS"},
        {"sample", 0, 0, G_OPTION_ARG_STRING, &flags->sample,
         "Measure on this part of the rows (default: 100)", "PERCENT"},
        {"reducers", 0, 0, G_OPTION_ARG_STRING, &flags->reducers,
         "Predict for this many (default: ask the server)", "N"},
        {0},
    };

    return server_flags_parse(&flags->server, "- measure each join on the data, and name the skewed ones",
                              entries, argc, argv, error) &&
           gates_set(&flags->gates, GATE_NULL_SHARE, flags->limits[GATE_NULL_SHARE], error) &&
           gates_set(&flags->gates, GATE_MATCH_RATE, flags->limits[GATE_MATCH_RATE], error);
}

static void diagnosed_free(gpointer data)
{
    Diagnosed *statement = data;

    unskew_diagnosis_free(statement->diagnosis);
    g_ptr_array_unref(statement->gate_notes);
    g_free(statement);
}

/* Whether the table's line leaves out something that the reader must know. */
static gboolean needs_details(const UnskewJoinReport *join)
{
    return join->problem || join->is_skewed || join->is_by_key_alone || join->findings->len > 0;
}

static void print_joins(const Diagnosed *statement, const char *place, gboolean in_full)
{
    g_auto(Terminal) terminal = terminal_open(stdout);
    g_autoptr(GPtrArray) joins = joins_by_rank(statement->report);
    g_autofree char *counts = describe_counts(statement->report);
    g_autofree char *heading = g_strconcat(place, ": ", counts, NULL);

    terminal_wrap(&terminal, STYLE_BOLD, heading);
    terminal_end_line(&terminal);
    diagnose_table_print(&terminal, joins);
    for (guint i = 0; i < joins->len; i++) {
        const UnskewJoinReport *join = g_ptr_array_index(joins, i);
        if (!in_full && !needs_details(join))
            continue;
        terminal_end_line(&terminal);
        diagnose_details_print(&terminal, join);
    }
    /* The table has scrolled away by now. */
    diagnose_table_print_causes(&terminal, joins);
}

/* On standard error, whatever the form of the report, so that a CI log says why the run failed. */
static int report_failures(const Diagnosed *statement)
{
    const UnskewReport *report = statement->report;
    const char *name = statement->script->name;
    int status = report->error ? EXIT_ERROR : EXIT_FINE;

    if (report->error)
        cli_report("%s:%u:%u: error: not measured: %s", name, report->error->line, report->error->column,
                   report->error->reason);
    for (guint i = 0; i < report->joins->len; i++) {
        const UnskewJoinReport *join = g_ptr_array_index(report->joins, i);
        g_autofree char *subject = describe_join(join);
        if (join->failed) {
            cli_report("%s:%u: error: %s was not measured: %s", name, join->line, subject, join->problem);
            status = EXIT_ERROR;
        }
    }
    for (guint i = 0; i < statement->gate_notes->len; i++) {
        const GateNote *note = g_ptr_array_index(statement->gate_notes, i);
        cli_report("%s:%u: %s: %s", name, note->line, note->is_crossed ? "gate" : "error", note->text);
        status = MAX(status, note->is_crossed ? EXIT_FINDING : EXIT_ERROR);
    }
    return status;
}

static void diagnose_statement(const Visit *visit, gpointer data, GError **error)
{
    Run *run = data;
    UnskewDiagnosis *diagnosis = diagnose_probes_run(run->remote, visit, run->flags->server.slices, error);
    const UnskewReport *report = unskew_diagnosis_report(diagnosis);
    Diagnosed *statement = g_new(Diagnosed, 1);

    *statement = (Diagnosed){run->script, visit->statement->first_word_line, diagnosis, report,
                             gates_check(&run->flags->gates, report)};
    if (run->flags->json) {
        g_autofree char *line = diagnose_json(statement);
        puts(line);
        (void)fflush(stdout);
    } else if (report->joins->len > 0) {
        if (run->has_printed)
            puts("");
        run->has_printed = TRUE;
        print_joins(statement, visit->place, run->flags->all);
    }

    /* An error that ends the run is told once, and not for each join that it left. */
    int status = *error ? EXIT_ERROR : report_failures(statement);
    run->status = MAX(run->status, status);
    for (guint i = 0; i < report->joins->len; i++)
        run->measured_joins += !((const UnskewJoinReport *)report->joins->pdata[i])->problem;
    if (report->error || report->joins->len > 0)
        g_ptr_array_add(run->statements, statement);
    else
        diagnosed_free(statement);
}

/* What was measured before an error is kept: it may have taken hours. */
static gboolean write_files(const Run *run, const GError *error)
{
    const Flags *flags = run->flags;
    g_autofree char *page = flags->html ? diagnose_page(run->script, run->statements, error) : NULL;
    gboolean has_page = !page || replace_file(flags->html, page, strlen(page));

    return (!flags->save || run->measured_joins == 0 || diagnose_files_save(flags->save, run->statements)) &&
           has_page;
}

static int conclude(const Run *run, const GError *error)
{
    const Flags *flags = run->flags;
    int status = error ? cli_fail(error->message) : run->status;

    if (!error && run->statements->len == 0 &&
        (flags->limits[GATE_NULL_SHARE] || flags->limits[GATE_MATCH_RATE]))
        status = cli_fail("the script has no join, so no gate was checked");
    else if (!error && run->statements->len == 0)
        cli_report("unskew: warning: the script has no join");
    else if (!error)
        server_flags_warn_of_slices(&flags->server, "measured");
    if (!write_files(run, error))
        status = EXIT_ERROR;
    return fflush(stdout) != 0 || ferror(stdout) ? cli_fail("cannot write the output") : status;
}

static int diagnose(const Flags *flags, ScriptFile *script)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = settings_new();
    g_autoptr(JdbcUrl) url = server_flags_read(&flags->server, settings, &error);

    if (!url || (flags->sample && !unskew_options_set(settings->options, "sample", flags->sample, &error)) ||
        (flags->reducers && !unskew_options_set(settings->options, "reducers", flags->reducers, &error)))
        return cli_fail(error->message);

    g_autoptr(Remote) remote = server_flags_open(&flags->server, url, &error);
    if (!remote)
        return cli_fail(error->message);

    g_autoptr(GPtrArray) statements = g_ptr_array_new_with_free_func(diagnosed_free);
    Run run = {flags, script, remote, statements, .status = EXIT_FINE};
    script_walk(script, remote, settings, diagnose_statement, &run, &error);
    return conclude(&run, error);
}

int cli_diagnose(int argc, char **argv)
{
    g_auto(Flags) flags = {0};
    g_autoptr(GError) error = NULL;

    if (!flags_parse(&flags, argc, argv, &error))
        return cli_fail(error->message);

    g_autoptr(ScriptFile) script = script_file_read(flags.server.path);
    if (!script || !diagnose_files_check(flags.html, flags.save, &flags.server))
        return EXIT_ERROR;
    return diagnose(&flags, script);
}
