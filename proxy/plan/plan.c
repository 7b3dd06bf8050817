#include "plan/plan.h"

#include <stdio.h>
#include <string.h>

#include "plan/reading.h"

/* In steps and names copied. A statement of 200 joins takes about 50,000. */
#define MAX_WORK 500000
#define MAX_DEPTH 2000
#define MAX_NAME_BYTES 256

typedef struct {
    UnskewJoinMethod method;
    GPtrArray *inputs; /* of GStrv, whose strings are the reading's */
    gint64 bytes;
} Join;

gboolean reading_spend(Reading *reading, guint work)
{
    reading->has_failed |= work > MAX_WORK - reading->work;
    if (!reading->has_failed)
        reading->work += work;
    return !reading->has_failed;
}

gboolean reading_enter(Reading *reading)
{
    reading->has_failed |= reading->depth == MAX_DEPTH;
    if (!reading_spend(reading, 1))
        return FALSE;
    reading->depth++;
    return TRUE;
}

void reading_leave(Reading *reading)
{
    reading->depth--;
}

/* Equal names have one address. */
static Sources *sources_new(Reading *reading)
{
    Sources *sources = g_hash_table_new(NULL, NULL);

    g_ptr_array_add(reading->sources, sources);
    return sources;
}

Sources *sources_of(Reading *reading, const char *name)
{
    if (!name || !*name || strlen(name) > MAX_NAME_BYTES)
        return NULL;

    Sources *sources = sources_new(reading);
    g_hash_table_add(sources, g_string_chunk_insert_const(reading->names, name));
    return sources;
}

static void add_name(gpointer name, G_GNUC_UNUSED gpointer same, gpointer sources)
{
    g_hash_table_add(sources, name);
}

Sources *sources_union(Reading *reading, Sources *a, Sources *b)
{
    if (!a || !b || a == b || !reading_spend(reading, g_hash_table_size(a) + g_hash_table_size(b)))
        return a ? a : b;

    Sources *both = sources_new(reading);
    g_hash_table_foreach(a, add_name, both);
    g_hash_table_foreach(b, add_name, both);
    return both;
}

gboolean sources_equal(Reading *reading, Sources *a, Sources *b)
{
    if (!reading_spend(reading, 1) || !a || !b)
        return a == b;
    return g_hash_table_size(a) == g_hash_table_size(b) &&
           g_hash_table_size(sources_union(reading, a, b)) == g_hash_table_size(a);
}

Sources *reading_add_join(Reading *reading, UnskewJoinMethod method, const GPtrArray *inputs, gint64 bytes)
{
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func(g_free);
    Sources *all = NULL;

    for (guint i = 0; i < inputs->len; i++) {
        Sources *input = g_ptr_array_index(inputs, i);
        all = sources_union(reading, all, input);
        if (input && reading_spend(reading, g_hash_table_size(input)))
            g_ptr_array_add(lists, g_hash_table_get_keys_as_array(input, NULL));
    }
    if (lists->len == inputs->len && lists->len >= 2) {
        Join join = {method, g_steal_pointer(&lists), bytes};
        g_array_append_val(reading->joins, join);
    }
    return all;
}

gboolean plan_read(const char *text, UnskewFacts *facts)
{
    g_autoptr(GStringChunk) names = g_string_chunk_new(BUFSIZ);
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    g_autoptr(GArray) joins = g_array_new(FALSE, FALSE, sizeof(Join));
    Reading reading = {names, sources, .joins = joins};

    if (*text == '{')
        read_hive_plan(&reading, text);
    else
        read_spark_plan(&reading, text);
    for (guint i = 0; i < joins->len; i++) {
        const Join *join = &g_array_index(joins, Join, i);
        if (!reading.has_failed)
            unskew_facts_add_planned_join(facts, join->method, join->inputs, join->bytes);
        g_ptr_array_unref(join->inputs);
    }
    return !reading.has_failed;
}
