/* Follows a column back through earlier joins, derived tables and CTEs. */
#pragma once

#include "analysis/scope.h"

/* The outer join that leaves the column NULL on its unmatched rows as they enter `join`, or NULL. */
const Source *lineage_null_maker(const Tree *tree, const Node *column, const Source *join);

/* Whether a retried task is sure to see the same value in the column. A view counts as a table. */
gboolean lineage_is_repeatable(const Tree *tree, const Node *column);
