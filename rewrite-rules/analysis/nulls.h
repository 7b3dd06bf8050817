/* What an expression does with NULL. Where that is not known, the answer is "nothing certain". */
#pragma once

#include "analysis/scope.h"

/* Adds each COLUMN node whose being NULL makes the expression NULL. */
void nulls_strict_columns(const Tree *tree, const Node *expression, GPtrArray *columns);

/* Whether a condition cannot be true while that column is NULL; with no name, all the source's columns. */
gboolean nulls_rejects(const Tree *tree, const Node *condition, const Source *source, const char *name);
