/* One pass: finds the risks of a parsed statement, and lets the first rule that can cure some edit it. */
#pragma once

#include "options.h"
#include "rules/directives.h"
#include "variables.h"

typedef struct {
    const UnskewOptions *options;
    UnskewResult *result;
    Inquiry inquiry;
    Variables variables;
    SourceMap *map;
    guint32 rules_used;
    gboolean is_exempt;
    gboolean is_stored;  /* the tree's root is the query of a view */
    gboolean found_risk; /* one that is not harmless */
} Rewriting;

/* Returns the new text. If no rule edits, it reports the joins that are left alone, and returns NULL. */
GString *run_pass(Rewriting *rewriting, const Tree *tree, const Directives *directives);
