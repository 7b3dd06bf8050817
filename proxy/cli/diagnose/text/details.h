/* All that was measured of one join, on a terminal. */
#pragma once

#include <unskew/diagnose.h>

#include "cli/diagnose/text/terminal.h"

void diagnose_details_print(Terminal *terminal, const UnskewJoinReport *join);
