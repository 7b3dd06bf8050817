/* Ranks the joins, and says what would cure each. */
#pragma once

#include "diagnose/survey.h"

/* Takes the statement as the session would rewrite it, and as it would with what was measured. */
void verdict_give(const Survey *survey, const UnskewResult *plain, const UnskewResult *profiled);
