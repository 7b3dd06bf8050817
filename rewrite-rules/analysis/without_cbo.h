/*
 * Up to version 3, Hive plans a statement that has a LATERAL VIEW without its cost-based optimizer. That
 * planner has bugs of its own, and labels some columns differently.
 */
#pragma once

#include "analysis/scope.h"

typedef struct {
    const Node *node; /* NULL if there is none */
    const char *why;
} PlannerHazard;

/* Both may ask for settings, and the second for tables. */
gboolean lateral_view_may_end_cbo(Inquiry *inquiry);
PlannerHazard without_cbo_find_hazard(Scopes *scopes);
