/* Parses one HiveQL statement. */
#pragma once

#include "sql/tree.h"

/* Never NULL. The tree borrows the text. */
Tree *parse_statement(const char *text, gsize length);
