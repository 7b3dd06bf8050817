/* A key profile on disk. */
#pragma once

#include <unskew/profile.h>

/* An error's message starts with the path, and for a fault in the text goes on with ":line:column: ". */
UnskewProfile *profile_file_read(const char *path, GError **error);
