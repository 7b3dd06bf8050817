/* The type of a key, where every engine agrees on it. */
#pragma once

#include "analysis/names.h"

typedef enum {
    TYPE_UNKNOWN,
    TYPE_NULL,
    TYPE_INTEGER,
    TYPE_DECIMAL,
    TYPE_FLOATING,
    TYPE_TEXT,      /* string or varchar */
    TYPE_PRINTABLE, /* date, timestamp, boolean or char: equal values of one such type are equal as text */
} TypeFamily;

typedef struct {
    TypeFamily family;
    const char *name; /* as a schema or a cast spells it; NULL for a type that is worked out */
    guint digits;     /* before the point */
    guint scale;
} KeyType;

/* Borrows the name, which is in lower case. */
KeyType key_type_named(const char *name);
/* Asks for the tables that it lacks. */
KeyType key_type_of(const Node *expression);
/* Whether text is known to become NULL where it is no number, and to win over a number in coalesce. May ask.
 */
gboolean engine_is_lenient(Inquiry *inquiry);

static inline gboolean type_is_exact(KeyType type)
{
    return type.family == TYPE_INTEGER || type.family == TYPE_DECIMAL;
}

static inline gboolean types_are_same(KeyType one, KeyType other)
{
    return one.name && g_strcmp0(one.name, other.name) == 0;
}

#define ANSI_SETTING "spark.sql.ansi.enabled"
