/* How wide UTF-8 text is in a fixed-width font, where a Chinese character takes two columns. */
#pragma once

#include <glib.h>

guint text_columns(const char *start, const char *end);
/* Returns the end of as much as fits. */
const char *text_take_columns(const char *text, guint room);
/* A copy that fits, and that ends with dots if it was cut. */
char *text_cut(const char *text, guint room);
