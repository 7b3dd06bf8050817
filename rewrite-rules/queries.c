/* The driver of probe/: from a statement to the queries that stand for it. */
#include <string.h>

#include "probe/stage.h"
#include "sql/parser.h"
#include "variables.h"

UnskewProbe *unskew_probe_new(const char *now, const char *complex_function)
{
    UnskewProbe *probe = g_new(UnskewProbe, 1);

    *probe = (UnskewProbe){g_strcanon(g_strdup(now), G_CSET_DIGITS "-:.", ' '), g_strdup(complex_function),
                           g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
    return probe;
}

void unskew_probe_free(UnskewProbe *probe)
{
    g_free(probe->now);
    g_free(probe->complex_function);
    g_ptr_array_unref(probe->slice_tables);
    g_ptr_array_unref(probe->slice_conditions);
    g_free(probe);
}

void unskew_probe_add_slice(UnskewProbe *probe, const char *table, const char *condition)
{
    g_ptr_array_add(probe->slice_tables, g_strdup(table));
    g_ptr_array_add(probe->slice_conditions, g_strdup(condition));
}

static void query_free(gpointer data)
{
    UnskewQuery *query = data;

    g_free(query->columns_sql);
    g_free(query->sql);
    g_free(query->settled);
    g_free(query->settled_text);
    g_ptr_array_unref(query->slices);
    g_free(query);
}

/* A variable that the server expands could make a write of a query. */
static char *expanded(Stage *stage, const char *sql, gsize length)
{
    g_autoptr(GString) text = g_string_new_len(sql, (gssize)length);
    g_autoptr(SourceMap) map = source_map_new(sql, length, 1, 1);
    Variables variables = {0};
    g_autoptr(GString) whole = variables_expand(&variables, text, stage->inquiry, map);

    for (guint i = 0; variables.unknown && i < variables.unknown->len; i++)
        inquiry_ask(stage->inquiry, UNSKEW_ASK_VARIABLE, g_ptr_array_index(variables.unknown, i));
    if (variables.unknown)
        stage->problem = g_strdup("the value of one of its variables is not known");
    else if (memchr(sql, '\0', length))
        stage->problem = g_strdup("it holds a NUL");
    variables_clear(&variables);
    return g_strdup((whole ? whole : text)->str);
}

static UnskewQuery *prepare(Stage *stage, const QueryPart *part, gboolean settles)
{
    UnskewQuery *query = g_new(UnskewQuery, 1);

    *query = (UnskewQuery){.columns_sql = query_with(part->ctes, part->body),
                           .has_labels = part->has_labels,
                           .sql = query_with(part->ctes, part->body),
                           .is_input = part->is_input,
                           .slices = g_ptr_array_new_with_free_func(g_free)};
    stage->query = query;
    stage_run(stage, limit_to_nothing, &query->columns_sql);
    stage_run(stage, check_is_one_query, &query->columns_sql);
    stage_run(stage, drop_idle_ordering, &query->sql);
    stage_run(stage, name_columns, &query->sql);
    stage_run(stage, pin_clock, &query->sql);
    if (settles)
        stage_run(stage, settle, &query->sql);
    stage_run(stage, slice_tables, &query->sql);
    stage_run(stage, check_is_one_query, &query->sql);
    return query;
}

UnskewQueries *unskew_probe_queries(const UnskewProbe *probe, const char *sql, gsize length,
                                    const UnskewFacts *facts, gboolean settles)
{
    UnskewQueries *found = g_new(UnskewQueries, 1);

    *found = (UnskewQueries){g_ptr_array_new_with_free_func(query_free),
                             g_ptr_array_new_with_free_func(question_free), NULL};

    Inquiry inquiry = {.facts = facts, .questions = found->questions};
    Stage stage = {probe, &inquiry, .problem = NULL};
    g_autofree char *text = expanded(&stage, sql, length);
    stage_run(&stage, drop_comments, &text);

    g_autoptr(Tree) tree = parse_statement(text, strlen(text));
    g_autoptr(GPtrArray) parts = query_parts(tree);
    for (guint i = 0; i < parts->len && !stage.problem; i++)
        g_ptr_array_add(found->queries, prepare(&stage, g_ptr_array_index(parts, i), settles));
    found->problem = stage.problem || parts->len > 0 ? stage.problem : g_strdup("it holds no query");
    if (found->problem)
        g_ptr_array_set_size(found->queries, 0);
    inquiry_clear(&inquiry);
    return found;
}

void unskew_queries_free(UnskewQueries *queries)
{
    g_ptr_array_unref(queries->queries);
    g_ptr_array_unref(queries->questions);
    g_free(queries->problem);
    g_free(queries);
}
