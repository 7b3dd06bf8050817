/* Draws a statement's joins as rivers of rows, in SVG. */
#pragma once

#include <unskew/diagnose.h>

/* Each join links to the element whose id is `anchor` followed by its rank. */
void diagnose_graph_add(GString *page, const UnskewReport *report, const char *anchor);
