/* Finds a condition that the probe leaves out, though the server may test it before the join. */
#pragma once

#include "diagnose/survey.h"

/* The first such term, or NULL. */
const Node *unapplied_filter(const Survey *survey, const Subject *subject);
