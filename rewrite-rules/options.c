#include "options.h"

#include "rules/rule.h"

#define ALL_RULES G_MAXUINT32

G_DEFINE_QUARK(unskew_error, unskew_error)

UnskewOptions *unskew_options_new(void)
{
    return unskew_options_copy(&(UnskewOptions){.rules = ALL_RULES});
}

UnskewOptions *unskew_options_copy(const UnskewOptions *options)
{
    return g_memdup2(options, sizeof *options);
}

void unskew_options_free(UnskewOptions *options)
{
    g_free(options);
}

void unskew_options_allow_settings(UnskewOptions *options)
{
    options->allows_settings = TRUE;
}

void unskew_options_allow_statistics(UnskewOptions *options)
{
    options->allows_statistics = TRUE;
}

const char *const *unskew_option_names(void)
{
    static const char *const names[] = {"rules", "nulls", "strict", NULL};

    return names;
}

char *options_rule_names(guint32 rules, const char *separator)
{
    GString *names = g_string_new(NULL);

    for (guint i = 0; rule_table[i]; i++)
        if (rules & 1U << i)
            g_string_append_printf(names, "%s%s", names->len > 0 ? separator : "", rule_table[i]->name);
    return g_string_free(names, FALSE);
}

static guint32 rules_named(const char *name)
{
    for (guint i = 0; rule_table[i]; i++)
        if (g_ascii_strcasecmp(name, rule_table[i]->name) == 0)
            return 1U << i;
    return g_ascii_strcasecmp(name, "all") == 0 ? ALL_RULES : 0;
}

static gboolean set_rules(UnskewOptions *options, const char *value, GError **error)
{
    g_auto(GStrv) names = g_strsplit(value, ",", -1);
    guint32 rules = 0;
    guint known = 0;

    for (; names[known] && rules_named(g_strstrip(names[known])); known++)
        rules |= rules_named(names[known]);
    if (rules && !names[known]) {
        options->rules = rules;
        return TRUE;
    }

    g_autofree char *allowed = options_rule_names(ALL_RULES, ", ");
    g_set_error(error, UNSKEW_ERROR, UNSKEW_ERROR_BAD_OPTION,
                "rules cannot be \"%s\"; allowed: all, or a comma-separated list of %s", value, allowed);
    return FALSE;
}

static gboolean set_choice(gboolean *flag, const char *no, const char *yes, const char *name,
                           const char *value, GError **error)
{
    if (g_ascii_strcasecmp(value, no) != 0 && g_ascii_strcasecmp(value, yes) != 0) {
        g_set_error(error, UNSKEW_ERROR, UNSKEW_ERROR_BAD_OPTION, "%s cannot be \"%s\"; allowed: %s, %s",
                    name, value, no, yes);
        return FALSE;
    }
    *flag = g_ascii_strcasecmp(value, yes) == 0;
    return TRUE;
}

gboolean unskew_options_set(UnskewOptions *options, const char *name, const char *value, GError **error)
{
    g_return_val_if_fail(options && name && value, FALSE);

    if (g_str_equal(name, "rules"))
        return set_rules(options, value, error);
    if (g_str_equal(name, "nulls"))
        return set_choice(&options->any_key, "known", "any", name, value, error);
    if (g_str_equal(name, "strict"))
        return set_choice(&options->strict, "false", "true", name, value, error);
    g_set_error(error, UNSKEW_ERROR, UNSKEW_ERROR_BAD_OPTION, "there is no option \"%s\"", name);
    return FALSE;
}

char *unskew_options_get(const UnskewOptions *options, const char *name)
{
    g_return_val_if_fail(options && name, NULL);

    if (g_str_equal(name, "rules"))
        return options_rule_names(options->rules, ",");
    if (g_str_equal(name, "nulls"))
        return g_strdup(options->any_key ? "any" : "known");
    if (g_str_equal(name, "strict"))
        return g_strdup(options->strict ? "true" : "false");
    return NULL;
}
