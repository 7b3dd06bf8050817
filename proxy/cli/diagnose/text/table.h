/* A statement's joins on a terminal, the worst first. */
#pragma once

#include <unskew/diagnose.h>

#include "cli/diagnose/text/terminal.h"

/* Both take the joins by rank. */
void diagnose_table_print(Terminal *terminal, const GPtrArray *joins);
/* A sentence for each that is skewed. */
void diagnose_table_print_causes(Terminal *terminal, const GPtrArray *joins);
