/*
 * Wraps some of a block's tables in a derived table, and points their mentions at it.
 *
 * The engines build output labels from the names that a query uses, each in its own way. So the derived
 * table takes the name of one member and keeps that member's column names, and the text that mentions
 * them does not change. Nor does a bare name, whose column keeps its name too. The rest become
 * member__column.
 */
#pragma once

#include "rules/rule.h"

typedef struct {
    GPtrArray *members;     /* of Source; the first stays in place and keeps its ON outside */
    const Source *namesake; /* the member that must keep its names, if any */
    char *added_item;       /* for the select list; may be NULL, as may the next */
    char *added_view;       /* a LATERAL VIEW to follow the members */
} DerivedTable;

DerivedTable *derived_table_new(Source *head);
void derived_table_free(DerivedTable *table);
/* FALSE if, with that member, output labels would need the names of two. With no table yet, pass NULL. */
gboolean derived_table_keeps_labels(const DerivedTable *table, const Source *head, const Source *member);
void derived_table_add(DerivedTable *table, Source *member);
/* Takes all those of one block. */
void derived_tables_emit(const GPtrArray *tables, const Block *block, Pass *pass);
char *derived_table_member_name(const Pass *pass, const Source *member);
