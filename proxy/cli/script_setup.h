/* Tells the statements that only set up a session from all others, and runs them. */
#pragma once

#include "cli/script_file.h"
#include "client/remote.h"
#include "session/settings.h"

/* As beeline would send it: without its line comments. */
char *statement_text(const ScriptStatement *statement);
gboolean statement_sets_up(const ScriptStatement *statement);
/* Whether it would change what later statements mean, but cannot be run. */
gboolean statement_is_missed(const ScriptStatement *statement);
gboolean statement_may_write(const ScriptStatement *statement);
gboolean scripts_set_up_alike(const ScriptFile *first, const ScriptFile *second);

/* unskew's own settings go to `settings`, and RESET takes them back to `at_start`. */
gboolean set_up_session(Remote *remote, Settings *settings, const Settings *at_start,
                        const ScriptStatement *statement, GError **error);
