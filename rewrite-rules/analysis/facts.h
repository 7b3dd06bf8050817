/* The inside of UnskewFacts. */
#pragma once

#include <unskew/unskew.h>

#include "analysis/catalog.h"
#include "sql/tree.h"

typedef struct {
    char *name; /* as it was given */
    char *type; /* in lower case, or NULL */
    gboolean is_bucket_key;
} TableColumn;

struct UnskewTable {
    GArray *columns; /* of TableColumn */
    gboolean is_view;
    guint bucketing_version;
    guint partition_count;       /* of the last columns, as far as is known */
    gboolean may_mix_partitions; /* as Iceberg does, which adds new columns after them */
    gint64 rows;                 /* 0 if it is not known */
    char *database;              /* in lower case; NULL if it is not known */
};

typedef struct {
    gint64 nulls; /* either is -1 if it is not known */
    gint64 distinct;
    gboolean has_range; /* of integers */
    gint64 least;
    gint64 greatest;
} ColumnStatistics;

typedef struct {
    UnskewJoinMethod method;
    GPtrArray *inputs; /* of sets of names, in lower case */
    gint64 bytes;
} PlannedJoin;

struct UnskewFacts {
    GHashTable *tables;    /* by subject; shared between copies */
    GHashTable *variables; /* a value may be NULL */
    GHashTable *settings;  /* likewise */
    GHashTable *columns;   /* of ColumnStatistics, by subject */
    GArray *plan;          /* of PlannedJoin */
    gboolean plain_variables;
    Catalog *catalog;
};

/* Reference-counted, and not changed once the facts are shared. */
UnskewTable *facts_table_new(gboolean is_view);
void facts_table_unref(UnskewTable *table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(UnskewTable, facts_table_unref)

/* How a question spells the table of a NAME node. */
char *facts_table_subject(const Tree *tree, const Node *name);
/* NULL if it is not known. */
const UnskewTable *facts_table(const UnskewFacts *facts, const char *subject);
/* Forgets the tables of a database, or with NULL of any, and all that the caller gave. */
void facts_drop_database(UnskewFacts *facts, const char *database);
/* The text with the variables replaced that have a value. NULL if they never end, or add 256 KiB. */
GString *facts_substitute(const UnskewFacts *facts, const char *text, gsize length);
