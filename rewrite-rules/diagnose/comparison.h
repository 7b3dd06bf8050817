/* The types of a key on both sides, and the one in which the server compares them. */
#pragma once

#include "diagnose/survey.h"

/* Sets the types that the facts give. May ask. */
void comparison_find_types(Subject *subject);
gboolean comparison_has_types(const Subject *subject, Side side);
/* FALSE unless there is one for each part. */
gboolean comparison_set_types(Subject *subject, Side side, const char *const *types);
/* Once both sides have their types. */
void comparison_choose(const Survey *survey, Subject *subject);

/* The operand as the join sees it. */
void part_append_compared(GString *sql, const KeyPart *part, Side side);
TypeFamily part_family(const KeyPart *part);
/* Whether that side is text that the join casts, and so may turn into NULL. */
gboolean part_casts_text(const KeyPart *part, Side side);
/* Whether its two types differ in a way that can change which rows match. */
gboolean part_is_mismatched(const KeyPart *part);
