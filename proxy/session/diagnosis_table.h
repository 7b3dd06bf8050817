/* The answer to DIAGNOSE UNSKEW. */
#pragma once

#include <unskew/diagnose.h>

#include "wire/hs2.h"

/* One row for each join, by rank. With no report, only the headings. */
Table *diagnosis_table(const UnskewReport *report);
