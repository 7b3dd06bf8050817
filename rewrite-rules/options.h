/* The inside of UnskewOptions. */
#pragma once

#include <unskew/profile.h>

#define ALL_RULES G_MAXUINT32

struct UnskewOptions {
    guint32 rules;  /* a bit for each row of the rule table */
    guint32 forced; /* likewise */
    gboolean any_key;
    gboolean strict;
    gboolean allows_settings;
    gboolean allows_statistics;
    guint copies;
    guint reducers;
    double sample;  /* per cent */
    char *hot_text; /* these three are reference-counted, and may be NULL */
    GPtrArray *hot; /* as in hot_list.h */
    UnskewProfile *profile;
};

/* The names of the rules in a mask, with `separator` between them. */
char *options_rule_names(guint32 rules, const char *separator);

/* Whether any rule that is on has to show that it pays. */
static inline gboolean options_weigh(const UnskewOptions *options)
{
    return (options->rules & ~options->forced) != 0;
}
