/* What a rule is given, and how it answers. A rule cures risks with edits, or says why it will not. */
#pragma once

#include <unskew/unskew.h>

#include "analysis/risks.h"
#include "rules/source_map.h"
#include "sql/edits.h"

/* One reading of the statement. It ends with the first rule that edits, and the next reads the new text. */
typedef struct {
    const Tree *tree;
    const GArray *risks;
    gboolean any_key;
    const SourceMap *map;
    const char *rule; /* the name of the one that is running */
    Edits *edits;
    GPtrArray *changes;   /* of UnskewNote; NULL if the rule has had all its passes, and may only refuse */
    GHashTable *refusals; /* from Risk to UnskewNote */
} Pass;

typedef struct {
    const char *name;
    void (*run)(Pass *pass);
    guint max_passes;
} Rule;

/* In the order in which they are tried; the last has no name. */
extern const Rule rule_table[];

void reorder_run(Pass *pass);
void null_filter_run(Pass *pass);
void null_spread_run(Pass *pass);

/* Both start their note with what the risk is. `code` is a stable name. The refusal returns FALSE. */
void pass_record_change(Pass *pass, const Risk *risk, const char *format, ...) G_GNUC_PRINTF(3, 4);
gboolean pass_refuse(Pass *pass, const Risk *risk, const char *code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The line of the original text on which a node starts. */
guint pass_line(const Pass *pass, const Node *node);
/* A node's text, cut short and on one line, for a message. */
char *pass_quote(const Pass *pass, const Node *node);
/* Both add a term to an ON condition that has a key, and so no OR at its top. */
void pass_prepend_term(Pass *pass, const Source *join, const char *term);
void pass_append_term(Pass *pass, const Source *join, const char *term);
