/* Runs one statement's probes on the server. */
#pragma once

#include <unskew/diagnose.h>

#include "cli/script_walk.h"

/*
 * Always gives a finished diagnosis. If the session cannot go on, it sets the error too, and the joins that
 * were left have that as their problem. `slices` is of Slice.
 */
UnskewDiagnosis *diagnose_probes_run(Remote *remote, const Visit *visit, GArray *slices, GError **error);
