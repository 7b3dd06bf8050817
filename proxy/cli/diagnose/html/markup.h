/* The one way by which text gets into a page. */
#pragma once

#include <glib.h>

/* The format is markup. Each argument is text, whatever it holds, in an element or in a quoted attribute. */
void markup_add(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same, and a line break. */
void markup_line(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
