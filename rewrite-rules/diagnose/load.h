/* Predicts the busiest reducer: it gets the most frequent key, and an even share of the other rows. */
#pragma once

#include "diagnose/survey.h"

/* What becomes of some of a join's rows before the shuffle. */
typedef struct {
    gboolean drops_left_nulls;
    gboolean spreads_nulls;
    gboolean spreads_hot_values;
} Relief;

typedef struct {
    double rows;
    double busiest;         /* from 0 to 1 */
    const Repeat *heaviest; /* may be NULL */
} Load;

/* Sets the report's method and reducers. May ask. */
void load_find_reducers(const Survey *survey, Subject *subject);
Load load_of(const Survey *survey, const Subject *subject, Relief relief);
gboolean load_is_skewed(const Subject *subject, Load load);
/* Whether a profile should name the value for that side. */
gboolean repeat_is_hot(const Subject *subject, const Repeat *repeat, Side side);
