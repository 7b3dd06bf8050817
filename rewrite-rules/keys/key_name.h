/* How a profile names one side of a join: (dw.orders.region, trim(dw.orders.code)) */
#pragma once

#include "sql/reader.h"

typedef struct {
    GString *text;    /* as above, in one spelling */
    GPtrArray *parts; /* the text of each expression, without databases */
    char *signature;  /* the same for any order of the parts */
    char *database;   /* of the first column that has one; or NULL */
} KeyName;

/* NULL if no such list comes next. The reader then stands before the token that is wrong. */
KeyName *key_name_read(Reader *reader);
KeyName *key_name_parse(const char *text);
void key_name_free(KeyName *name);
/* A database counts only if both name one. */
gboolean key_name_matches(const KeyName *one, const KeyName *other);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeyName, key_name_free)
