/* What a rule is given, and how it answers. A rule cures risks with edits, or says why it will not. */
#pragma once

#include <unskew/unskew.h>

#include "analysis/risks.h"
#include "options.h"
#include "rules/directives.h"
#include "rules/source_map.h"
#include "sql/edits.h"

/* One reading of the statement. It ends with the first rule that edits, and the next reads the new text. */
typedef struct {
    const Tree *tree;
    const GArray *risks;
    const UnskewOptions *options;
    const Directives *directives;
    SourceMap *map;
    const char *rule; /* the name of the one that is running */
    gboolean is_forced;
    Edits *edits;
    UnskewResult *result;
    GHashTable *refusals;  /* from Risk to UnskewNote */
    GHashTable *hinted;    /* the names in hints, as by scopes_name; made by pass_is_hinted */
    gboolean hints_column; /* likewise */
} Pass;

/* NAME.c defines NAME_rule. Once it has edited, a rule must not find the same risk again. */
typedef struct {
    const char *name;
    const char *effect; /* for a diagnosis: what it would do to a join */
    /* Is given the risks of one block. */
    void (*run)(Pass *pass, const Risk *risks, guint count);
} Rule;

/* In the order in which they are tried, and NULL at the end. */
extern const Rule *const rule_table[];
extern const Rule null_spread_rule;

/* Whether the session has the rule of that name on. */
gboolean pass_allows(const Pass *pass, const Rule *rule);

/* Both start their note with what the risk is. `code` is a stable name. */
void pass_record_change(Pass *pass, const Risk *risk, const char *format, ...) G_GNUC_PRINTF(3, 4);
void pass_refuse(Pass *pass, const Risk *risk, const char *code, const char *format, ...) G_GNUC_PRINTF(4, 5);
/* For a join that is edited for another's sake. */
void pass_record_sequel(Pass *pass, const Source *join, const char *reason);
void pass_record_caveat(Pass *pass, const Source *join, const char *code, const char *reason);

/* Whether a hint anywhere in the statement has the name of that table, or of a column that may be its. */
gboolean pass_is_hinted(Pass *pass, const Source *source);
/* The line of the original text on which a node starts. */
guint pass_line(const Pass *pass, const Node *node);
/* A node's text for a message: cut short, on one line, and without its strings, which may be secrets. */
char *pass_quote(const Pass *pass, const Node *node);
/* Both add a term to an ON condition that has a key, and so no OR at its top. */
void pass_prepend_term(Pass *pass, const Source *join, const char *term);
void pass_append_term(Pass *pass, const Source *join, const char *term);
/* What is NULL where the value makes its key NULL. A cast is tested as both numbers that a server may make.
 */
void null_value_append(const Tree *tree, GString *sql, const NullValue *null);
/* Adds the side's key columns, other than `read`, to a list that may be empty so far. */
void pass_list_key_columns(const Pass *pass, const Source *join, Side side, const Node *read, GString *list);
/* 0, spelled so that it reads those columns. */
void pass_append_zero(const Pass *pass, const Source *join, Side side, const Node *read, GString *sql);
