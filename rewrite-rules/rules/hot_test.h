/*
 * Tests both sides of a join for the hot values. Whenever two rows match and the scattered one passes its
 * test, the copied one passes too.
 */
#pragma once

#include "rules/mobility.h"

/* A longer test would cost every row more than the rarest of its values gain. */
#define MAX_TESTED_VALUES 100

typedef struct {
    GString *sql[2]; /* by Side */
    guint count;     /* of the values that it tests for */
} HotTest;

/* Objects if there is no value that it can test for. May ask for tables and settings. */
Objection hot_test_make(const Risk *risk, HotTest *test);
void hot_test_clear(HotTest *test);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HotTest, hot_test_clear)
