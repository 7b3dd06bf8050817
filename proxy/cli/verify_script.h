/* Compares each query of a script with its rewrite. */
#pragma once

#include "cli/script_file.h"
#include "cli/verify_compare.h"
#include "session/settings.h"

typedef struct {
    Remote *remote;
    const UnskewProbe *probe;
    const Settings *settings; /* at the start of the script */
    ScriptFile *script;
    ScriptFile *against; /* the rewrites, if they are the user's own */
    GArray *slices;      /* of Slice */
    guint counts[VERDICT_COUNT];
} Verification;

/* The statements that `against` pairs up: all but those that set up the session. */
guint verify_count_statements(const ScriptFile *script);
/* Sets the error if it had to stop. */
void verify_script(Verification *verification, GError **error);
