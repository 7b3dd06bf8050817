/* The facts that a caller gave, and the questions that it is asked in return. */
#pragma once

#include <unskew/profile.h>

#include "analysis/facts.h"

typedef struct {
    const UnskewFacts *facts; /* may be NULL */
    GPtrArray *questions;     /* of UnskewQuestion; borrowed */
    GHashTable *asked;
    gboolean allows_settings; /* the caller applies those of the result */
    gboolean allows_statistics;
    gboolean wants_plan;          /* that question needs the whole text, and so is put last */
    const UnskewProfile *profile; /* may be NULL */
} Inquiry;

void inquiry_clear(Inquiry *inquiry);
void question_free(gpointer question);

void inquiry_ask(Inquiry *inquiry, UnskewQuestionKind kind, const char *subject);
/* Only if the caller allows. */
void inquiry_ask_statistics(Inquiry *inquiry, UnskewQuestionKind kind, const char *subject);
/* FALSE if the facts do not mention it. Neither asks. */
gboolean inquiry_variable(const Inquiry *inquiry, const char *name, const char **value);
gboolean inquiry_setting(const Inquiry *inquiry, const char *name, const char **value);
/* As inquiry_setting, but asks if the facts do not mention it. */
gboolean inquiry_need_setting(Inquiry *inquiry, const char *name, const char **value);
/* The same, and FALSE too if it is no number. */
gboolean inquiry_need_number(Inquiry *inquiry, const char *name, gint64 *number);
