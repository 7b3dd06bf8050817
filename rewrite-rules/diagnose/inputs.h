/* The SQL that gives the rows which come into a join. */
#pragma once

#include "diagnose/survey.h"

/* FROM and any WHERE. The left side leaves out the earlier joins that cannot change its keys or its rows. */
void inputs_append_side(GString *sql, const Survey *survey, const Subject *subject, Side side);
/* Those that the join can see, without WITH; empty if there are none. */
char *inputs_ctes(const Survey *survey, const Subject *subject);
/* With AND between them. */
void inputs_append_terms(GString *sql, const Tree *tree, const GPtrArray *terms);
/* Whether only a part of the left side's first table is read. */
gboolean inputs_are_sampled(const Survey *survey, const Subject *subject);
