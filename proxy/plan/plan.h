/*
 * Reads the joins out of what a server answers to EXPLAIN FORMATTED.
 *
 * Taking a shuffle for a map or bucket join would withhold a cure, so a join that is in doubt is left out or
 * called a shuffle.
 */
#pragma once

#include <unskew/unskew.h>

/* Adds the joins to the facts. FALSE, with none added, if the text is no plan or too large to follow. */
gboolean plan_read(const char *text, UnskewFacts *facts);
