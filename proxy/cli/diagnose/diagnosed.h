/* One statement, as `unskew diagnose` shows it. */
#pragma once

#include <unskew/diagnose.h>

#include "cli/script_file.h"

typedef struct {
    const ScriptFile *script;
    guint line;
    UnskewDiagnosis *diagnosis;
    const UnskewReport *report;
    GPtrArray *gate_notes; /* of GateNote */
} Diagnosed;
