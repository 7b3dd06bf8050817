/* What the outputs of --json share: one object for each statement, on one line. */
#pragma once

#include <json-glib/json-glib.h>
#include <unskew/unskew.h>

/* `file` is NULL for standard input. */
JsonObject *json_lines_start(const char *file, guint line);
JsonArray *json_lines_notes(const GPtrArray *notes, const char *code_member);
JsonObject *json_lines_error(const UnskewNote *error);
char *json_lines_text(JsonObject *object);
