/* Sorts a join's conditions into its key, and what filters each side. */
#pragma once

#include "diagnose/survey.h"

/* Fills in the key's parts, each side's terms, and which sides are preserved. */
void terms_sort(Subject *subject);
/* Whether all its columns are known, and are of hosts from `first` to `last`. */
gboolean term_reads_only(const Node *term, guint first, guint last);
/* Whether it reads a column of that host. */
gboolean term_reads(const Node *term, const Source *host);
