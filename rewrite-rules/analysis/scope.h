/* Query blocks, the tables that each one joins, and the table that each column belongs to. */
#pragma once

#include "sql/tree.h"

typedef struct Block Block;

/* A table or subquery in FROM, together with the join that brings it in. */
typedef struct {
    Block *block;
    guint index;
    JoinKind kind;
    const Node *join;
    const Node *table;
    const Node *on;           /* the condition, or NULL */
    const Node *definition;   /* the DERIVED or CTE node, or NULL for a stored table or view */
    GPtrArray *columns;       /* of COLUMN nodes: every mention in the block, in order */
    gboolean names_later_cte; /* Hive reads that CTE, and Spark a table */
    gboolean is_correlated;   /* a subquery in an expression mentions it too */
} Source;

/* What can be seen of a block's output labels. */
typedef enum {
    LABELS_UNUSED, /* inserted by position */
    LABELS_BARE,   /* t.c is known as c */
    LABELS_SHOWN,  /* to the client: t.c is "t.c" or "c", by engine and setting */
} LabelUse;

struct Block {
    const Node *select;
    Block *outer; /* the block whose tables a correlated subquery can see */
    GPtrArray *sources;
    GHashTable *sources_by_name;
    GHashTable *items_by_label; /* the first of each */
    GHashTable *repeated_labels;
    const Node *from;
    const Node *where;     /* the condition, or NULL */
    gboolean is_grouped;   /* DISTINCT too */
    gboolean has_subquery; /* in an expression */
    LabelUse labels;
    /* The first thing that may read any table's columns without naming it: id, *, USING, LATERAL VIEW. */
    const Node *unresolved;
};

typedef struct {
    const Tree *tree;
    GPtrArray *blocks; /* outer ones first */
    GPtrArray *bindings;
    GHashTable *ctes; /* from a QUERY to its CTEs by name */
    GStringChunk *names;
} Scopes;

Scopes *scopes_new(const Tree *tree);
void scopes_free(Scopes *scopes);

/* NULL if the column cannot be placed in a table of its own block without a schema. */
Source *column_source(const Node *column);
/* The table of `t.*`, or the only table of `*`; otherwise NULL. */
const Source *star_source(const Node *star);
/* In lower case. Equal names are the same pointer. */
const char *column_name(const Node *column);
/* The same for a select item's alias or bare column; NULL for any other item. */
const char *item_label(const Node *item);

static inline Source *block_source(const Block *block, guint index)
{
    return g_ptr_array_index(block->sources, index);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scopes, scopes_free)
