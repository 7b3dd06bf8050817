/*
 * The answers to the library's questions. Each function adds a fact and returns TRUE only if the replies
 * leave no doubt, since a wrong fact could change a result.
 */
#pragma once

#include <unskew/unskew.h>

#include "session/transcript.h"

/* The same text for the same question. */
char *lookup_key(const UnskewQuestion *question);
/* Whether the answer only helps to choose among rewrites. */
gboolean lookup_is_optional(const UnskewQuestion *question);

gboolean lookup_answer(Transcript *transcript, const UnskewQuestion *question, UnskewFacts *facts);
/* It calls one of these. */
gboolean lookup_table(Transcript *transcript, const char *subject, UnskewFacts *facts);
gboolean lookup_variable(Transcript *transcript, const char *name, UnskewFacts *facts);
gboolean lookup_setting(Transcript *transcript, const char *name, UnskewFacts *facts);
gboolean lookup_column(Transcript *transcript, const char *subject, UnskewFacts *facts);
gboolean lookup_plan(Transcript *transcript, const char *statement, UnskewFacts *facts);
