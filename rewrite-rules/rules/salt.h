/* Chooses the columns by which null-spread scatters the rows whose key is NULL. */
#pragma once

#include "rules/rule.h"

typedef struct {
    GPtrArray *keys;   /* of COLUMN nodes that an earlier join compares, so that their type is primitive */
    GPtrArray *others; /* of any type */
} Salt;

/* Both lists are empty if no column will do. */
Salt salt_choose(const Pass *pass, const Risk *risk);
void salt_clear(Salt *salt);
void salt_append_hash(const Pass *pass, const Salt *salt, GString *sql);
char *salt_describe(const Pass *pass, const Salt *salt);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Salt, salt_clear)
