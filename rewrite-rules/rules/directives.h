/* Reads the comments that speak to unskew: `unskew:off`, `unskew:salt=cd.id` and `unskew:hot=cd.k IN (0)`. */
#pragma once

#include "sql/tree.h"

#define MAX_SALT_NAMES 64

typedef struct {
    Token table;
    Token column;
} SaltName;

typedef struct {
    gboolean is_exempt;
    const Token *salt_comment; /* the first, whether or not it could be read; or NULL */
    guint salt_count;
    SaltName salt[MAX_SALT_NAMES];
    const Token *hot_comment; /* the first that could not be read, or else the first; or NULL */
    gboolean has_bad_hot;
    GPtrArray *hot; /* as in hot_list.h; NULL if there is no such comment */
} Directives;

void directives_read(const Tree *tree, Directives *directives);
void directives_clear(Directives *directives);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Directives, directives_clear)
