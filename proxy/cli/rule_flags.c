#include "cli/rule_flags.h"

#include "session/profile_file.h"

/* Key values are taken as file names are, as bytes, so that the locale cannot refuse or change them. */
void rule_flags_add(RuleFlags *flags, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"rules", 0, 0, G_OPTION_ARG_STRING, &flags->rules,
         "The rules to apply, comma-separated (default: all)", "LIST"},
        {"nulls", 0, 0, G_OPTION_ARG_STRING, &flags->nulls, "Which keys count as NULL-heavy (default: known)",
         "known|any"},
        {"strict", 0, 0, G_OPTION_ARG_NONE, &flags->strict,
         "Leave alone statements whose answer SQL leaves open", NULL},
        {"hot", 0, 0, G_OPTION_ARG_FILENAME, &flags->hot,
         "Key values that very many rows have, as in unskew.hot", "SPEC"},
        {"profile", 0, 0, G_OPTION_ARG_FILENAME, &flags->profile,
         "Read what diagnose --save measured of the keys", "FILE"},
        {0},
    };

    g_option_context_add_main_entries(context, entries, NULL);
}

void rule_flags_add_for_server(RuleFlags *flags, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"force", 0, 0, G_OPTION_ARG_STRING, &flags->force,
         "The rules to apply even where they would not pay, comma-separated, or all", "LIST"},
        {0},
    };

    g_option_context_add_main_entries(context, entries, NULL);
}

void rule_flags_clear(RuleFlags *flags)
{
    g_free(flags->rules);
    g_free(flags->nulls);
    g_free(flags->hot);
    g_free(flags->profile);
    g_free(flags->force);
}

static gboolean apply_profile(const char *path, UnskewOptions *options, GError **error)
{
    g_autoptr(UnskewProfile) profile = profile_file_read(path, error);

    if (profile)
        unskew_options_set_profile(options, profile);
    return profile != NULL;
}

gboolean rule_flags_apply(const RuleFlags *flags, UnskewOptions *options, GError **error)
{
    return (!flags->rules || unskew_options_set(options, "rules", flags->rules, error)) &&
           (!flags->nulls || unskew_options_set(options, "nulls", flags->nulls, error)) &&
           (!flags->strict || unskew_options_set(options, "strict", "true", error)) &&
           (!flags->hot || unskew_options_set(options, "hot", flags->hot, error)) &&
           (!flags->force || unskew_options_set(options, "force", flags->force, error)) &&
           (!flags->profile || apply_profile(flags->profile, options, error));
}
