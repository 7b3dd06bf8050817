/* What a profile keeps of a measured join. */
#pragma once

#include "diagnose/survey.h"

void entries_add(const Survey *survey, const Subject *subject, UnskewProfile *profile);
