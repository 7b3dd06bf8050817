/* The columns that a table, subquery or CTE has, and where a subquery gets each one. */
#pragma once

#include "analysis/names.h"

typedef struct {
    const char *name;          /* as by scopes_name; NULL if the server makes one up */
    const Token *token;        /* how the statement spells it, unless it comes from a schema */
    const TableColumn *stored; /* in that case */
    const Node *expression;    /* a select item's */
    Source *starred;           /* or the table from which a star takes it */
} Output;

struct Outputs {
    GArray *list;          /* of Output */
    GHashTable *positions; /* by name, from 1 */
    GPtrArray *open;       /* the sources behind stars whose columns are not all known */
    guint placed;          /* the first so many are known to be at their positions */
    gboolean is_complete;  /* there are no others, and each has a name */
    gboolean has_unnamed;
    gboolean has_repeats;
    gboolean is_view;
    guint bucketing_version; /* of a stored table; 0 if it is not known */
};

/* Where one branch of a subquery gets a column: from an expression, or through a star. */
typedef struct {
    Block *block;
    const Node *expression;
    Column *column;
} Origin;

/* Neither returns NULL, and neither asks. */
const Outputs *source_outputs(Source *source);
const Outputs *block_outputs(Block *block);
const Output *outputs_find(const Outputs *outputs, const char *name);
/* Whether it has that column, or has some that are not known. */
gboolean source_may_have(Source *source, const char *name);
void output_append_name(const Tree *tree, GString *sql, const Output *output);

/* How a question spells a stored table. */
char *source_subject(const Source *source);
/* NULL unless it is a stored table that the facts have. */
const UnskewTable *source_table(const Source *source);

/* Asks for the tables that keep a source's columns from being known. */
void source_ask(Source *source);
/* The same for all the sources before the index `end`. */
void block_ask(Block *block, guint end);

/* The SELECT and VALUES nodes that a source's definition unites. */
GPtrArray *source_branches(const Source *source);
/* Of Origin, for a column of a source with a definition. NULL if they cannot be told. */
GArray *column_origins(const Column *column);
/* The column that a subquery of one branch passes on as this one, or NULL. */
Column *column_passed_on(Column *column);
