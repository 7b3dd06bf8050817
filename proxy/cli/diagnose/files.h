/* The files that `unskew diagnose` writes. Each function reports why it returns FALSE. */
#pragma once

#include "cli/server_flags.h"

/* Before any probe, so that an hour of them does not end in a refusal. Either path may be NULL. */
gboolean diagnose_files_check(const char *page_path, const char *profile_path, const ServerFlags *inputs);
/* Adds the statements' profiles to the file's. `statements` is of Diagnosed. */
gboolean diagnose_files_save(const char *path, const GPtrArray *statements);
