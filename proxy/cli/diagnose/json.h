/* The output of `unskew diagnose --json`. */
#pragma once

#include "cli/diagnose/diagnosed.h"

char *diagnose_json(const Diagnosed *statement);
