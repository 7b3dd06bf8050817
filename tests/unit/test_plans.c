/*
 * The joins that are read out of plans. Each file in plans/ has the expected joins on its first line, and
 * then what a server of the lab printed, less the details that are not read.
 */
#include <string.h>

#include "analysis/facts.h"
#include "plan/plan.h"

#define NO_PLAN "no plan"
#define SCAN(alias) "{\"TableScan\":{\"alias:\":\"" alias "\",\"children\":"
#define TEZ(edges, vertices) \
    "{\"STAGE PLANS\":{\"s\":{\"Tez\":{\"Edges:\":{" edges "},\"Vertices:\":{" vertices "}}}}}"

static void append_input(GString *text, GHashTable *input)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(input), (GCompareFunc)strcmp);

    for (const GList *name = names; name; name = name->next)
        g_string_append_printf(text, "%s%s%s", name->prev ? " " : " (", (char *)name->data,
                               name->next ? "" : ")");
}

static void assert_joins(const char *plan, const char *expected)
{
    static const char *const methods[] = {"shuffle", "map", "bucket"};
    g_autoptr(UnskewFacts) facts = unskew_facts_new();
    g_autoptr(GString) text = g_string_new(plan_read(plan, facts) ? NULL : NO_PLAN);

    for (guint i = 0; i < facts->plan->len; i++) {
        const PlannedJoin *join = &g_array_index(facts->plan, PlannedJoin, i);
        g_string_append_printf(text, "%s%s", i > 0 ? "; " : "", methods[join->method]);
        if (join->bytes >= 0)
            g_string_append_printf(text, " %" G_GINT64_FORMAT, join->bytes);
        for (guint j = 0; j < join->inputs->len; j++)
            append_input(text, g_ptr_array_index(join->inputs, j));
    }
    g_assert_cmpstr(text->len > 0 ? text->str : "none", ==, expected);
}

static void test_file(gconstpointer path)
{
    g_autofree char *text = NULL;

    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));

    g_auto(GStrv) parts = g_strsplit(text, "\n", 2);
    assert_joins(parts[1], parts[0]);
}

static void test_no_plan(void)
{
    static const char *const texts[] = {
        "",
        "STAGE DEPENDENCIES:\n  Stage-1 is a root stage",
        "== Physical Plan ==\norg.apache.spark.sql.AnalysisException: no such table",
        "== Physical Plan ==\nAnalysisException: no such table\n+- 'Join LeftOuter, ('a.id = 'b.id)",
        "Error occurred during query planning: \n",
        "{}",
        "{\"STAGE PLANS\":[]}",
        "{\"STAGE PLANS\":{}",
        "{\"STAGE PLANS\":{}}{}",
        "{\"STAGE PLANS\":{},'a':1}",
        "{\"STAGE PLANS\":{}/* a */}",
        "{\"STAGE PLANS\":{},\"a\":\"\\u\"   \"}",
        "{\"STAGE PLANS\":{},\"a\":\"\\",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_joins(texts[i], NO_PLAN);
    assert_joins("{\"STAGE PLANS\":{},\"a\":\"\\ud800\\u0041 \\udc00 [[ \\\" '\"}\n", "none");
}

static void test_too_deep(void)
{
    g_autofree char *opening = g_strnfill(1000000, '[');
    g_autofree char *closing = g_strnfill(1000000, ']');
    g_autofree char *json = g_strconcat("{\"STAGE PLANS\":{},\"a\":", opening, closing, "}", NULL);
    g_autoptr(GString) tree = g_string_new("== Physical Plan ==\n");
    g_autoptr(GString) chain =
        g_string_new("{\"STAGE PLANS\":{\"0\":{\"Map Reduce\":{}}},\"STAGE DEPENDENCIES\":{");

    for (int i = 0; i < 2500; i++)
        g_string_append_printf(tree, "%*sProject (%d)\n", i, "", i + 1);
    for (int i = 0; i < 50000; i++)
        g_string_append_printf(chain, "\"%d\":{\"DEPENDENT STAGES\":\"%d\"},", i, i + 1);
    assert_joins(json, NO_PLAN);
    assert_joins(tree->str, NO_PLAN);
    assert_joins(g_string_append(chain, "\"end\":{}}}")->str, NO_PLAN);
}

static void test_circles(void)
{
    assert_joins(
        TEZ("\"R\":[{\"parent\":\"R\",\"type\":\"SIMPLE_EDGE\"},{\"parent\":\"R\",\"type\":\"SIMPLE_EDGE\"}]",
            "\"R\":{\"Reduce Operator Tree:\":{\"Merge Join Operator\":{}}}"),
        "none");
    assert_joins("== Physical Plan ==\nBroadcastHashJoin (1)\n:- Scan t (2)\n+- ReusedExchange (3)\n\n"
                 "(3) ReusedExchange [Reuses operator id: 3]",
                 "none");
}

/* As on Hive 2, whose operators do not name the vertex that they send to. */
#define MAP_JOIN_OVER(edge)                                                        \
    TEZ("\"M\":{\"parent\":\"N\",\"type\":\"" edge "\"}",                          \
        "\"M\":{\"Map Operator Tree:\":" SCAN(                                     \
            "a") "{\"Map Join Operator\":{\"input vertices:\":{\"1\":\"N\"}}}}}}," \
                 "\"N\":{\"Map Operator Tree:\":" SCAN("b") "{\"Reduce Output Operator\":{}}}}}")

static void test_unknown_edge(void)
{
    assert_joins(MAP_JOIN_OVER("BROADCAST_EDGE"), "map (a) (b)");
    assert_joins(MAP_JOIN_OVER("NEW_EDGE"), "shuffle (a) (b)");
}

static void test_cached_table(void)
{
    assert_joins("== Physical Plan ==\n"
                 "SortMergeJoin(skew=true) Inner (9)\n"
                 ":- Exchange (6)\n"
                 ":  +- Scan In-memory table t (1)\n"
                 ":        +- InMemoryRelation (2)\n"
                 ":              +- BroadcastHashJoin Inner BuildRight (5)\n"
                 ":                 :- Scan hive d.a (3)\n"
                 ":                 +- Scan hive d.b (4)\n"
                 "+- BatchScan lake.d.`b. c` (7)\n",
                 "shuffle (t) (b. c)");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);

    g_autofree char *folder = g_test_build_filename(G_TEST_DIST, "plans", NULL);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);

    g_assert_nonnull(files);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_strconcat("/plans/", name, NULL);
        g_test_add_data_func_full(path, g_build_filename(folder, name, NULL), test_file, g_free);
    }
    g_test_add_func("/plans/no-plan", test_no_plan);
    g_test_add_func("/plans/too-deep", test_too_deep);
    g_test_add_func("/plans/circles", test_circles);
    g_test_add_func("/plans/unknown-edge", test_unknown_edge);
    g_test_add_func("/plans/cached-table", test_cached_table);
    return g_test_run();
}
