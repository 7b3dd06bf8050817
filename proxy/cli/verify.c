/* unskew verify: its flags, the session that it opens, and its exit status. */
#include <stdio.h>

#include "cli/cli.h"
#include "cli/server_flags.h"
#include "cli/verify_report.h"
#include "cli/verify_script.h"

typedef struct {
    ServerFlags server;
    char *against;
} Flags;

static void flags_clear(Flags *flags)
{
    server_flags_clear(&flags->server);
    g_free(flags->against);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static gboolean flags_parse(Flags *flags, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"against", 0, 0, G_OPTION_ARG_FILENAME, &flags->against,
         "Compare with the statements of this script, in place of unskew's rewrites", "FILE"},
        {0},
    };

    return server_flags_parse(&flags->server,
                              "- run each query as written and as rewritten, and compare the results",
                              entries, argc, argv, error);
}

/* Reads the server's clock, and finds its best function for complex values: Hive cannot make text of one. */
static UnskewProbe *probe_for(Remote *remote, const GArray *slices, GError **error)
{
    static const char *const functions[] = {"to_json", "murmur_hash", "hash"};

    for (gsize i = 0; i < G_N_ELEMENTS(functions); i++) {
        g_autofree char *sql = g_strdup_printf(
            "SELECT cast(current_timestamp AS string), cast(%s(struct(1)) AS string)", functions[i]);
        g_auto(RemoteResult) result = {0};
        g_clear_error(error);
        if (!remote_run(remote, sql, NULL, &result, error) || result.rows->len == 0)
            continue;

        UnskewProbe *probe = unskew_probe_new(*(char **)result.rows->pdata[0], functions[i]);
        for (guint j = 0; j < slices->len; j++) {
            const Slice *slice = &g_array_index(slices, Slice, j);
            unskew_probe_add_slice(probe, slice->table, slice->condition);
        }
        return probe;
    }
    if (!*error)
        g_set_error_literal(error, CLIENT_ERROR, CLIENT_ERROR_REFUSED, "the server does not tell its time");
    return NULL;
}

static int conclude(const Verification *verification, const Flags *flags, const GError *error)
{
    const guint *counts = verification->counts;

    verify_print_totals(counts);
    if (error)
        cli_fail(error->message);
    else
        server_flags_warn_of_slices(&flags->server, "compared");
    if (ferror(stdout))
        return cli_fail("cannot write the output");
    if (counts[VERDICT_DIFFERENT] > 0)
        return EXIT_FINDING;
    return error || counts[VERDICT_UNCHECKED] > 0 ? EXIT_ERROR : EXIT_FINE;
}

static int verify(const Flags *flags, ScriptFile *script, ScriptFile *against)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = settings_new();
    g_autoptr(JdbcUrl) url = server_flags_read(&flags->server, settings, &error);
    g_autoptr(Remote) remote = url ? server_flags_open(&flags->server, url, &error) : NULL;
    g_autoptr(UnskewProbe) probe = remote ? probe_for(remote, flags->server.slices, &error) : NULL;

    if (!probe)
        return cli_fail(error->message);

    Verification verification = {remote, probe, settings, script, against, flags->server.slices, {0}};
    verify_script(&verification, &error);
    return conclude(&verification, flags, error);
}

int cli_verify(int argc, char **argv)
{
    g_auto(Flags) flags = {0};
    g_autoptr(GError) error = NULL;

    if (!flags_parse(&flags, argc, argv, &error))
        return cli_fail(error->message);
    if (g_strcmp0(flags.against, "-") == 0 && g_str_equal(flags.server.path, "-"))
        return cli_fail("standard input cannot be both scripts");

    g_autoptr(ScriptFile) script = script_file_read(flags.server.path);
    g_autoptr(ScriptFile) against = script && flags.against ? script_file_read(flags.against) : NULL;
    if (!script || (flags.against && !against))
        return EXIT_ERROR;
    if (against && verify_count_statements(script) != verify_count_statements(against)) {
        cli_report("unskew: --against pairs statements in order, but %s has %u and %s has %u", script->name,
                   verify_count_statements(script), against->name, verify_count_statements(against));
        return EXIT_ERROR;
    }
    return verify(&flags, script, against);
}
