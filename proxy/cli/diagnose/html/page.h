/* The output of `unskew diagnose --html`: one page that has no script, and that fetches nothing. */
#pragma once

#include "cli/diagnose/diagnosed.h"

/* `statements` is of Diagnosed. The error, if there is one, is what stopped the run. */
char *diagnose_page(const ScriptFile *script, const GPtrArray *statements, const GError *error);
