/* Finds a join's keys in the key profile. */
#pragma once

#include "analysis/joins.h"
#include "keys/profile.h"

/* Where a column ends up that subqueries only pass on. */
Column *column_at_bottom(Column *column);
/* As a profile spells it, without the keys that rules have added; NULL if there is no other. */
KeyName *side_key_name(const Source *join, Side side);
/* The same for any expressions of one block. */
KeyName *key_name_of(const GPtrArray *operands);
/* See profile_find. */
const ProfileEntry *side_profile(const Source *join, Side side, gboolean any_partner);
/* Whether that many of the rows are enough to hold up one reducer among a thousand. */
gboolean share_is_heavy(gint64 count, gint64 rows);
gboolean entry_is_heavy(const ProfileEntry *entry, CountKind kind);
