#include "cli/script_walk.h"

#include "cli/cli.h"
#include "cli/script_setup.h"

void script_walk(ScriptFile *script, Remote *remote, const Settings *at_start, Visitor visitor, gpointer data,
                 GError **error)
{
    g_autoptr(Settings) settings = settings_copy(at_start);
    gboolean follows_writes = FALSE;

    for (ScriptStatement statement; !*error && script_file_next(script, &statement);) {
        g_autofree char *place = g_strdup_printf("%s:%u", script->name, statement.first_word_line);
        if (statement_sets_up(&statement))
            set_up_session(remote, settings, at_start, &statement, error);
        else if (!statement.is_for_client)
            visitor(&(Visit){&statement, place, settings->options, follows_writes}, data, error);
        if (statement_is_missed(&statement))
            cli_report(
                "%s: warning: this is not run, so later statements may mean something else than in the job",
                place);
        follows_writes |= statement_may_write(&statement);
        g_prefix_error(error, "%s: ", place);
    }
}
