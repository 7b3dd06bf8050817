/* All that was measured of one join, in HTML. */
#pragma once

#include <unskew/diagnose.h>

/* Its id is `anchor` followed by its rank. */
void diagnose_card_add(GString *page, const UnskewJoinReport *join, const char *anchor);
