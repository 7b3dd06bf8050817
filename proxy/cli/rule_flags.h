/* The flags that choose how statements are rewritten, for each subcommand that rewrites. */
#pragma once

#include <unskew/unskew.h>

typedef struct {
    char *rules;
    char *nulls;
    gboolean strict;
    char *hot;
    char *profile;
    char *force;
} RuleFlags;

void rule_flags_add(RuleFlags *flags, GOptionContext *context);
/* Those that mean something only with a server's statistics and plans. */
void rule_flags_add_for_server(RuleFlags *flags, GOptionContext *context);
void rule_flags_clear(RuleFlags *flags);
gboolean rule_flags_apply(const RuleFlags *flags, UnskewOptions *options, GError **error);
