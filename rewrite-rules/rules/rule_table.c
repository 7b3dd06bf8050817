#include "rules/rule.h"

/*
 * reorder goes first, since it also keeps the unmatched rows out of a shuffle. Each of its passes nests
 * one more link of a chain; null-spread takes what is left. A filter costs less than a second key, and
 * each of its passes takes one key of a join.
 */
const Rule rule_table[] = {
    {"reorder", reorder_run, 12},
    {"null-filter", null_filter_run, 64},
    {"null-spread", null_spread_run, 4},
    {0},
};
