/* Query blocks, and the tables that each one joins. The rest of the analysis keeps its findings here too. */
#pragma once

#include "analysis/inquiry.h"

typedef struct Scopes Scopes;
typedef struct Block Block;
typedef struct Source Source;
typedef struct Column Column;   /* names.h */
typedef struct Outputs Outputs; /* outputs.h */

/* An answer that is worked out once, when it is first needed. */
typedef enum {
    NOT_ASKED,
    ANSWER_NO,
    ANSWER_YES,
} Answer;

/* A table, subquery or lateral view in FROM, together with the join that brings it in. */
struct Source {
    Block *block;
    /* Itself, or for a guest the source it enters with: its table, or the parentheses round its join. */
    Source *host;
    guint index; /* of the host, in its block */
    JoinKind kind;
    const Node *join;
    const Node *table;
    const Token *name;        /* NULL if it has none that a rule can write */
    const Node *on;           /* the condition, or NULL */
    const Node *definition;   /* the DERIVED or CTE node, if it is one */
    const Source *last_right; /* the last RIGHT or FULL join up to and with this one */
    gboolean names_later_cte; /* Hive reads that CTE, and Spark a table */
    gboolean has_guests;

    Column *columns; /* names.c: a list, in the order of first mention */
    Column *last_column;
    const Node *correlation; /* a mention in a subquery of an expression */
    const Node *star;        /* a select item `t.*` */
    const Node *unplaced;    /* a bare name that it has, but that need not mean its column */
    const Outputs *outputs;  /* outputs.c */
    gboolean was_asked;
    GPtrArray *null_tests; /* anti_joins.c: the names of the columns that a filter tests for NULL */
    GArray *keys;          /* joins.c */
    const Source *leader;  /* shuffles.c */
    guint rejected_at;     /* nulls.c: the last condition that drops the rows on which it is all NULL */
    guint filtered_at;     /* inner_joins.c: the last one that may */
    double size_after;     /* sizes.c */
};

/* What can be seen of a block's output labels. */
typedef enum {
    LABELS_UNUSED, /* inserted by position */
    LABELS_BARE,   /* t.c is known as c */
    LABELS_SHOWN,  /* to the client: t.c is "t.c" or "c", by engine and setting */
} LabelUse;

struct Block {
    Scopes *scopes;
    const Node *select;
    const Node *where; /* the condition, or NULL */
    const Node *group_by;
    const Node *limit;
    gboolean is_distinct;
    gboolean has_branches; /* a multi-insert, whose own clauses are not among those above */
    Block *outer;          /* the block whose tables a correlated subquery can see */
    GPtrArray *sources;    /* hosts, in the order joined */
    GPtrArray *everyone;   /* guests too */
    GHashTable *sources_by_name;
    GHashTable *items_by_label;  /* the first of each */
    GHashTable *repeated_labels; /* NULL if there are none */
    LabelUse labels;
    guint depth;           /* the derived tables round it */
    gboolean is_subquery;  /* it is within an expression, and may read the columns round that */
    gboolean has_subquery; /* in an expression */
    gboolean has_outer_join;
    const Node *using; /* the first USING or NATURAL join, after which a bare name may mean two columns */

    GPtrArray *bare;    /* names.c: of Mention, without a table, its subqueries' too if they may be its own */
    GPtrArray *stars;   /* of STAR nodes that are select items */
    const Node *star;   /* one of them that has no table */
    const Node *opaque; /* the first thing that may read any table's columns, and cannot be looked into */
    const Outputs *outputs; /* outputs.c */
    guint asked;
    gboolean knows_rejections; /* nulls.c */
    gboolean is_all_filtered;  /* inner_joins.c */
    Answer folds_nulls;        /* lineage.c */
    guint group_keys;
    Answer is_repeatable; /* values.c */
};

struct Scopes {
    const Tree *tree;
    Inquiry *inquiry;
    GPtrArray *blocks; /* outer ones first */
    GHashTable *ctes;  /* from a QUERY to its CTEs by name */
    GHashTable *columns;
    GHashTable *loose_keys;       /* bucket_maps.c: the names of keys whose tables are not known */
    gboolean has_hidden_keys;     /* likewise, keys whose names are not */
    gboolean knows_null_tests;    /* anti_joins.c */
    gboolean has_loose_null_test; /* likewise: of a column whose table is not known */
    gboolean knows_filters;       /* inner_joins.c */
    gboolean is_all_filtered;     /* likewise */
    const Source *odd_table;      /* shuffle_hashes.c */
    gboolean knows_odd_table;
    GStringChunk *names;
    GArray *owned;
    char *chunk;
    gsize chunk_left;
    guint depth; /* see scopes_descend */
};

/* Binds the names too. */
Scopes *scopes_new(const Tree *tree, Inquiry *inquiry);
void scopes_free(Scopes *scopes);
/* Returns `data`, which is freed with the scopes. */
gpointer scopes_own(Scopes *scopes, gpointer data, GDestroyNotify destroy);
/* Room for one of the analysis's structs, of which there is one for each name in the statement. */
gpointer scopes_allocate(Scopes *scopes, gsize size);
#define scopes_new_struct(scopes, Type) ((Type *)scopes_allocate(scopes, sizeof(Type)))
/* In lower case. Equal names are the same pointer. */
const char *scopes_name(Scopes *scopes, const Token *token);
/*
 * Guards a step into an expression, subquery or CTE, since nothing else bounds a chain of CTEs. If FALSE,
 * the caller answers that it does not know. Otherwise it calls scopes_ascend afterwards.
 */
gboolean scopes_descend(Scopes *scopes);
void scopes_ascend(Scopes *scopes);

/* The block that a node is in, or NULL. */
Block *enclosing_block(const Node *node);
/* A select item's alias or bare column, as by scopes_name; NULL for any other item. */
const char *item_label(const Node *item);
gboolean block_repeats_label(const Block *block, const char *label);

static inline Source *block_source(const Block *block, guint index)
{
    return g_ptr_array_index(block->sources, index);
}

static inline gboolean source_is_stored(const Source *source)
{
    return source->table->kind == NODE_TABLE && !source->definition && !source->names_later_cte;
}

/* Only its own ON sees the table of a semi or anti join. */
static inline gboolean source_is_hidden(const Source *source)
{
    return source->kind == JOIN_SEMI || source->kind == JOIN_ANTI || source->host->kind == JOIN_SEMI ||
           source->host->kind == JOIN_ANTI;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scopes, scopes_free)
