/* Writes a file so that it is at all times either the old text or the new. */
#pragma once

#include <glib.h>

/* Both report why, and return FALSE, if the file must stay as it is. It need not exist. */
gboolean replace_file_check(const char *path);
gboolean replace_file(const char *path, const char *text, gsize length);
