/* The output of `unskew rewrite --json`. */
#pragma once

#include <unskew/unskew.h>

/* One line, without its newline. `file` is NULL for standard input. */
char *rewrite_json(const char *file, guint line, const UnskewResult *result);
