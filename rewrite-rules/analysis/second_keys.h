/* Recognises the keys that the rules add, so that a rewritten statement rewrites to itself. */
#pragma once

#include "analysis/joins.h"

#define COPY_COLUMN "unskew_copy"

/* if(... IS NULL, hash(...), 0), of null-spread. */
gboolean second_key_spreads(const Tree *tree, const Node *operand);
/* Takes an equality. */
gboolean second_key_is_term(const Tree *tree, const Node *term);
gboolean join_has_copies(const Source *join);

static inline gboolean key_is_second(const Tree *tree, const Key *key)
{
    return second_key_is_term(tree, key->term);
}
