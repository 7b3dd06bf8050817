/* The values that many rows of one side of a join share. Private to risks.c. */
#pragma once

#include "analysis/risks.h"

/* RISK_HOT_KEY, or RISK_NONE. With `has_default`, the key may turn made NULLs into a value. */
Risk hot_keys_search(const Source *join, Side side, gboolean has_default, Suspicion *suspicion);
