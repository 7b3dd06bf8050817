/* A query is prepared in stages. Each edits the text, which is parsed again for the next. */
#pragma once

#include <unskew/probe.h>

#include "analysis/scope.h"
#include "sql/edits.h"

struct UnskewProbe {
    char *now;
    char *complex_function;
    GPtrArray *slice_tables;
    GPtrArray *slice_conditions;
};

typedef struct {
    const UnskewProbe *probe;
    Inquiry *inquiry;
    UnskewQuery *query;
    guint side;    /* goes into the names that rename_ctes makes */
    char *problem; /* once it is set, no stage runs */

    const Tree *tree; /* these three only while a stage runs */
    Scopes *scopes;
    Edits *edits;
} Stage;

typedef void StageFunc(Stage *stage);

/* Replaces the text. */
void stage_run(Stage *stage, StageFunc *edit, char **sql);
void stage_replace(Stage *stage, const Token *first, const Token *last, const char *text);

/* query_parts.c */

typedef struct {
    char *ctes; /* without WITH; empty if there are none */
    char *body;
    gboolean has_labels;
    gboolean is_input;
} QueryPart;

/* Of QueryPart: the queries whose rows a statement returns or writes. */
GPtrArray *query_parts(const Tree *tree);
char *query_with(const char *ctes, const char *body);
/* The last stage, for what the others have made. */
StageFunc check_is_one_query;
StageFunc drop_comments;
StageFunc limit_to_nothing;
/* So that they can stand beside the CTEs of another query. */
StageFunc rename_ctes;

/* labels.c: what a subquery needs. */
StageFunc name_columns;
StageFunc drop_idle_ordering;

/* settle.c */
StageFunc pin_clock;
StageFunc settle;

/* slices.c */
StageFunc slice_tables;
