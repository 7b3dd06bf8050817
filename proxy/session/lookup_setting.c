#include "session/lookup.h"
#include "session/shown_value.h"

static const char *value_of(const Shown *shown, const char *name)
{
    /* A Hive too old for this setting always merges. */
    if (shown->kind == SHOWN_UNDEFINED && g_str_equal(name, "hive.merge.nway.joins"))
        return "true";
    if (shown_is(shown, "true"))
        return "true";
    return shown_is(shown, "false") ? "false" : shown->value;
}

gboolean lookup_setting(Transcript *transcript, const char *name, UnskewFacts *facts)
{
    g_auto(Shown) shown = g_str_has_prefix(name, "spark.") ? shown_spark_setting(transcript, name)
                                                           : shown_setting(transcript, name);

    if (shown.kind == SHOWN_UNSURE)
        return FALSE;
    unskew_facts_set_setting(facts, name, value_of(&shown, name));
    return TRUE;
}
