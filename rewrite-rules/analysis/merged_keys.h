/*
 * Hive merges joins that have a key in common, and then misreads some keys. Moving a join away can bring two
 * others together.
 */
#pragma once

#include "analysis/joins.h"

/* A key with <=>, which it reads as =; or NULL. */
const Node *merged_keys_find_null_safe(const Block *block);
/*
 * A key whose sides may differ in type, in a block with joins that a move could merge; or NULL. Without CBO,
 * it gives them all one type, so that two texts are compared as numbers. May ask for tables.
 */
const Node *merged_keys_find_mixed(const Block *block);
/* A key of either sort that another join of the block shares a column with; or NULL. */
const Node *merged_keys_find_misread(const Block *block);
