/* Row counts from the server's statistics. Each function asks for those it lacks, if the caller allows. */
#pragma once

#include "analysis/joins.h"

#define UNKNOWN_SIZE (-1.0)

/* Both leave filters out, and so err upwards. Either may be UNKNOWN_SIZE. */
double size_of_source(Source *source);
double size_of_left_side(const Source *join);
/* Whether the statistics show many NULLs in the stored column that an expression is. */
gboolean statistics_show_nulls(const Node *value);
/* Whether they are known, and show too few to matter. */
gboolean statistics_show_no_nulls(const Node *value);
/* Whether they show that each left row of a LEFT JOIN finds a partner: its keys lie among ids with no gap. */
gboolean statistics_show_all_match(const Source *join);
/* Whether they, or the profile, show that rows of that side share a key. */
gboolean side_repeats_keys(const Source *join, Side side);
