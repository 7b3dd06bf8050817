/* Why a row's key can be NULL, with a test in SQL for each reason. */
#pragma once

#include "diagnose/survey.h"

/* Fills in both sides' causes. The last has no test, and takes the rows that are left. */
void null_causes_list(const Survey *survey, Subject *subject);
