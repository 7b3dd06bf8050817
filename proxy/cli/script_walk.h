/* Goes through a script: runs what only sets up the session, and hands each other statement to a visitor. */
#pragma once

#include "cli/script_file.h"
#include "client/remote.h"
#include "session/settings.h"

typedef struct {
    const ScriptStatement *statement;
    const char *place;            /* FILE:LINE */
    const UnskewOptions *options; /* as the script has set them by now */
    gboolean follows_writes;      /* in the script, which were not run */
} Visit;

/* An error ends the walk. */
typedef void (*Visitor)(const Visit *visit, gpointer data, GError **error);

void script_walk(ScriptFile *script, Remote *remote, const Settings *at_start, Visitor visitor, gpointer data,
                 GError **error);
