/* Hot values as a comment or a setting lists them: o.k IN (0, -1) OR o.region = 'x' AND o.shop = 7 */
#pragma once

#include "sql/reader.h"

#define MAX_HOT_VALUES 1000
#define HOT_LIST_EXAMPLE "o.customer IN (0, -1) OR o.code = ''"

/* Names are as by reader_name. */
typedef struct {
    char *table; /* an alias, or a table without its database */
    char *column;
    char *literal;
} HotPart;

/* Of arrays of HotPart: one array for each value, which has several parts in a composite key. */
GPtrArray *hot_list_new(void);
/* Stops before the first token that does not go on with the list. On FALSE, it may have added some. */
gboolean hot_list_read(Reader *reader, GPtrArray *list);
