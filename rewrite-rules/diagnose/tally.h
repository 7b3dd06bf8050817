/* The one query that counts both sides of a join by key, and the reading of its rows. */
#pragma once

#include "diagnose/survey.h"

/* It returns no row, and one column for each part of that side's key. */
char *tally_types_sql(const Survey *survey, const Subject *subject, Side side);
char *tally_sql(const Survey *survey, const Subject *subject);
/* Of GStrv. Sets the counts of the subject and its report. FALSE if they are not rows of that query. */
gboolean tally_read(const Survey *survey, Subject *subject, const GPtrArray *rows);
