/* The filters that a server carries across a key: `a.day = '1'` and `a.day = b.day` give `b.day = '1'`. */
#pragma once

#include "diagnose/survey.h"

/* Once the key's types are known, and the earlier joins' filters carried. */
void carried_find(const Survey *survey, Subject *subject);
/* As a condition on its own side. */
void carried_append(GString *sql, const Tree *tree, const Carried *carried);
