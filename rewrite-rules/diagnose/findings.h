/* What the counts say about the data, whatever the rules could do. */
#pragma once

#include "diagnose/survey.h"

/* Fills in a measured join's values, origins, rows out and findings, once all joins have been counted. */
void findings_add(const Survey *survey, Subject *subject);
/* The earlier join that makes most of the left side's NULLs, or NULL. */
const Subject *subject_maker(const Subject *subject);
/* NULL if the report has none of that code. */
const char *findings_find(const Subject *subject, const char *code);
char *repeat_text(const Subject *subject, const Repeat *repeat);
