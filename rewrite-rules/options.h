/* The inside of UnskewOptions. */
#pragma once

#include <unskew/unskew.h>

struct UnskewOptions {
    guint32 rules; /* a bit for each row of the rule table */
    gboolean any_key;
    gboolean strict;
    gboolean allows_settings;
    gboolean allows_statistics;
};

/* The names of the rules in a mask, with `separator` between them. */
char *options_rule_names(guint32 rules, const char *separator);
