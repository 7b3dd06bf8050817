/* The cells of a reply to DESCRIBE FORMATTED. Hive pads some of them with spaces. */
#pragma once

#include "session/transcript.h"

#define ACCURACY_PROPERTY "COLUMN_STATS_ACCURATE"

gboolean cell_is(const char *cell, const char *text);
/* The whole number that the cell starts with, or -1. The cell may be NULL. */
gint64 cell_count(const char *cell);
/* Whether the value of ACCURACY_PROPERTY, which may be NULL, vouches for BASIC_STATS or for a column. */
gboolean cell_vouches_for(const char *cell, const char *name);

/* The cell after a label in the first, or NULL. */
const char *description_detail(const SideResult *reply, guint first_row, const char *label);
/* The value of one of the table's properties, which Hive lists in the last two cells; or NULL. */
const char *description_property(const SideResult *reply, guint first_row, const char *name);
