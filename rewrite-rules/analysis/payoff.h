/* Whether a cure is worth its cost, by the plan, the statistics and the profile. Never whether it is safe. */
#pragma once

#include "analysis/risks.h"

/* With no code, nothing speaks against it. Each function may ask for plans, statistics and settings. */
typedef struct {
    const char *code;
    const char *reason;
} Waste;

Waste payoff_of_any_cure(const Risk *risk);
/* Of joining `join` with its parent before `head` meets the tables on its left. */
Waste payoff_of_reorder(const Source *join, Source *head, gboolean has_other_cure);
