/* What the proxy concludes from replies, above all from those that the lab's servers do not give. */
#include <string.h>

#include "analysis/facts.h"
#include "session/lookup.h"

#define UNANSWERED "(unanswered)"
#define AS_WRITTEN "(null)"

#define DESCRIBE "DESCRIBE FORMATTED `t`"
#define HIVE_DETAILS "||\n# Detailed Table Information||\nTable Type:    |MANAGED_TABLE  |"
#define SEPARATELY "hive.display.partition.cols.separately"
#define HIVE_TABLE(rows) "SET " SEPARATELY, SEPARATELY "=true", DESCRIBE, rows "\n" HIVE_DETAILS
#define HIVE "SET hive.variable.substitute", "hive.variable.substitute=true"
#define SPARK "SET hive.variable.substitute", "hive.variable.substitute|<undefined>"
#define NWAY "hive.merge.nway.joins"
#define PARTITIONS "spark.sql.shuffle.partitions"

typedef struct {
    const char *name;
    const char *subject;
    const char *expected;
    /* Each lookup that must be made, then its rows of cells parted by |, or ! and an error code. */
    const char *dialogue[9];
} Case;

static const Case tables[] = {
    {"hive-buckets-and-partitions",
     "`t`",
     "id int bucket, 名字 decimal(10,2) bucket, # col_name string, dt string",
     {DESCRIBE,
      "# col_name  |data_type  |comment  \n||\nid|int|\n名字|decimal(10,2)|\n# col_name|string|\n||\n"
      "# Partition Information||\n# col_name|data_type|comment\ndt|string|\n" HIVE_DETAILS
      "\n|Bucket Columns:|[dt]\nBucket Columns:   |[id, 名字]   |"}},
    {"spark-buckets-and-partitions",
     "`t`",
     "A`b int bucket, s (null), dt string",
     {DESCRIBE, "A`b|int|\ns|struct<a:int,... 3 more fields>|\ndt|string|\n# Partition Information||\n"
                "# col_name|data_type|comment\ndt|string|\n||\n# Detailed Table Information||\n"
                "Type|MANAGED|\nBucket Columns|[`A``b`]|"}},
    {"spark-view", "`t`", "view: a int", {DESCRIBE, "a|int|\n# Detailed Table Information||\nType|VIEW|"}},
    {"spark-temporary-view", "`t`", "view: type string", {DESCRIBE, "type|string|"}},
    {"metadata-columns-are-not-in-star",
     "`t`",
     "a int",
     {DESCRIBE,
      "a|int|\n# Metadata Columns||\n_file|string|\n# Detailed Table Information||\nType|MANAGED|"}},
    {"hive-view",
     "`t`",
     "view: a int",
     {"SET " SEPARATELY, SEPARATELY "=true", DESCRIBE,
      "a|int|\n# Detailed Table Information||\nTable Type:  |VIRTUAL_VIEW  |"}},
    {"partitions-left-out",
     "`t`",
     "a int, dt string",
     {"SET " SEPARATELY, SEPARATELY "=false", DESCRIBE, "a|int|\n" HIVE_DETAILS, "DESCRIBE `t`",
      "a|int|\ndt|string|"}},
    {"partitions-in-doubt",
     "`t`",
     UNANSWERED,
     {"SET " SEPARATELY, "!0", DESCRIBE, "a|int|\n" HIVE_DETAILS, "DESCRIBE `t`", "!0"}},
    {"comment-continued", "`t`", "a int, b int", {HIVE_TABLE("a|int|one\n   |   |two\nb|int|")}},
    {"comment-as-a-row", "`t`", UNANSWERED, {DESCRIBE, "a|int|one\ntwo||\nb|int|"}},
    {"comment-as-a-heading", "`t`", UNANSWERED, {DESCRIBE, "a|int|one\n# two||\nb|int|"}},
    {"tab-in-a-name", "`t`", UNANSWERED, {DESCRIBE, "t|ab|int"}},
    {"escaped-name", "`t`", UNANSWERED, {DESCRIBE, "t\\tab|int|"}},
    {"garbled-name", "`t`", UNANSWERED, {DESCRIBE, "\uFFFD|int|"}},
    {"padded-name", "`t`", UNANSWERED, {DESCRIBE, "a     |int     |"}},
    {"json", "`t`", UNANSWERED, {DESCRIBE, "{\"columns\":[]}"}},
    {"missing", "`t`", UNANSWERED, {DESCRIBE, "!10001"}},
    {"variable-in-the-name", "`t${x}`", UNANSWERED, {NULL}},
};

static const Case variables[] = {
    {"bare", "x", " a=b\n\nc ", {HIVE, "SET hivevar:x", "hivevar:x= a=b\n\nc "}},
    {"undefined", "hivevar:x", AS_WRITTEN, {HIVE, "SET hivevar:x", "!1"}},
    {"other-error", "x", UNANSWERED, {HIVE, "SET hivevar:x", "!0"}},
    {"prefix-falls-back", "env:X", "v", {HIVE, "SET env:X", "!1", "SET hivevar:env:X", "hivevar:env:X=v"}},
    {"hidden", "hiveconf:x", UNANSWERED, {HIVE, "SET hiveconf:x", "hiveconf:x is a hidden config"}},
    {"garbled", "x", UNANSWERED, {HIVE, "SET hivevar:x", "hivevar:x=\uFFFD"}},
    {"another-statements-output", "x", UNANSWERED, {HIVE, "SET hivevar:x", "hivevar:xy=1"}},
    {"off", "x", AS_WRITTEN, {"SET hive.variable.substitute", "hive.variable.substitute=FALSE "}},
    {"set-forbidden", "x", UNANSWERED, {"SET hive.variable.substitute", "!1"}},
    {"assignment", "x=1", UNANSWERED, {HIVE}},
    {"second-statement", "x;reset", UNANSWERED, {HIVE}},
    {"comment", "x--y", UNANSWERED, {HIVE}},
    {"line-end", "x\ny", UNANSWERED, {HIVE}},
    {"spark", "hiveconf:x", "v", {SPARK, "SET", "w|u\nx|v"}},
    {"spark-undefined", "x", "", {SPARK, "SET", "w|u", "SET `x`", "x|<undefined>"}},
    {"spark-default", "a.b", UNANSWERED, {SPARK, "SET", "w|u", "SET `a.b`", "a.b|1"}},
    {"spark-hidden", "x", UNANSWERED, {SPARK, "SET", "x|*********(redacted)"}},
    {"spark-other-prefix", "a:x", AS_WRITTEN, {SPARK, "SET", "a:x|v"}},
    {"spark-env", "env:X", UNANSWERED, {SPARK, "SET", "env:X|v"}},
    {"spark-off", "x", AS_WRITTEN, {SPARK, "SET", "spark.sql.variable.substitute|false\nx|v"}},
    {"spark-assignment", "x`=1", UNANSWERED, {SPARK, "SET", "w|u"}},
};

static const Case settings[] = {
    {"hive", NWAY, "false", {"SET " NWAY, NWAY "=FALSE"}},
    {"old-hive", NWAY, "true", {"SET " NWAY, NWAY " is undefined"}},
    {"spark", NWAY, AS_WRITTEN, {"SET " NWAY, NWAY "|true"}},
    {"refused", NWAY, UNANSWERED, {"SET " NWAY, "!1"}},
    {"sparks-own", PARTITIONS, "200", {"SET " PARTITIONS, PARTITIONS "|200"}},
    {"sparks-own-undefined", PARTITIONS, AS_WRITTEN, {"SET " PARTITIONS, PARTITIONS "|<undefined>"}},
    {"sparks-own-set-on-hive", PARTITIONS, AS_WRITTEN, {"SET " PARTITIONS, PARTITIONS "=200"}},
    {"sparks-own-refused", PARTITIONS, UNANSWERED, {"SET " PARTITIONS, "!1"}},
};

#define SIZED(rows) HIVE_TABLE("a|int|") "\nDatabase:  |dw  |\n" rows
#define ACCURATE "|COLUMN_STATS_ACCURATE|{\\\"BASIC_STATS\\\":\\\"true\\\"}\n"
#define SPARK_SIZED(text) \
    DESCRIBE, "a|int|\n# Detailed Table Information||\nDatabase|dw|\nStatistics|" text "|"

/* The library keeps 0 for a size that is not known. */
static const Case sizes[] = {
    {"hive", "`t`", "dw 12", {SIZED(ACCURATE "|numRows   |12   ")}},
    {"hive-1", "`t`", "dw 12", {SIZED("|COLUMN_STATS_ACCURATE|true  \n|numRows|12")}},
    {"stale", "`t`", "dw 0", {SIZED("|numRows|12")}},
    {"marked-stale", "`t`", "dw 0", {SIZED("|COLUMN_STATS_ACCURATE|false\n|numRows|12")}},
    {"negative", "`t`", "dw 0", {SIZED(ACCURATE "|numRows|-1")}},
    {"too-long", "`t`", "dw 0", {SIZED(ACCURATE "|numRows|99999999999999999999")}},
    {"spark", "`t`", "dw 12", {SPARK_SIZED("345 bytes, 12 rows")}},
    {"spark-bytes-alone", "`t`", "dw 0", {SPARK_SIZED("345 bytes")}},
    {"columns-so-named", "`t`", "(null) 0", {DESCRIBE, "Database|string|\nStatistics|decimal(9, 2)|"}},
};

#define KEY "`t` `k`"
#define DESCRIBE_KEY "DESCRIBE FORMATTED " KEY
#define VOUCHED(column) "COLUMN_STATS_ACCURATE|{\\\"COLUMN_STATS\\\":{\\\"" column "\\\":\\\"true\\\"}}"
#define HIVE_COUNTS "col_name|k\nnum_nulls|90\ndistinct_count|7\nnum_trues|\n"

static const Case columns[] = {
    {"hive", KEY, "90 7", {DESCRIBE_KEY, HIVE_COUNTS VOUCHED("k")}},
    {"hive-2",
     KEY,
     "90 7",
     {DESCRIBE_KEY, "# col_name  |num_nulls  |distinct_count  |num_trues  \n|||\nk|90|7|\n" VOUCHED("k")}},
    {"stale", KEY, "-1 -1", {DESCRIBE_KEY, HIVE_COUNTS VOUCHED("kk")}},
    {"spark", KEY, "90 7", {DESCRIBE_KEY, "col_name|k\nnum_nulls|90\ndistinct_count|7"}},
    {"spark-never-gathered", KEY, "-1 -1", {DESCRIBE_KEY, "col_name|k\nnum_nulls|NULL\ndistinct_count|NULL"}},
    {"json", KEY, UNANSWERED, {DESCRIBE_KEY, "{\"columns\":[]}"}},
    {"refused", KEY, UNANSWERED, {DESCRIBE_KEY, "!1"}},
    {"variable-in-the-name", "`t` `${k}`", UNANSWERED, {NULL}},
};

#define EXPLAINS(sql)                                               \
    "read",                                                         \
    {                                                               \
        "EXPLAIN FORMATTED " sql, "== Physical Plan ==\nScan t (1)" \
    }

static const Case plans[] = {
    {"query", "(select ${a})", EXPLAINS("(select ${a})")},
    {"write", "INSERT into t select 1", EXPLAINS("INSERT into t select 1")},
    {"variable-in-a-comment", "-- ${a}\n/* ${b} */ with", EXPLAINS("with")},
    {"create",
     "create table has (a int) comment 'as (' tblproperties (as from) stored as orc AS /**/ select 1 as from",
     EXPLAINS("select 1 as from")},
    {"create-from-a-variable", "create table t as ${query}", UNANSWERED, {NULL}},
    {"analyze", "analyze select 1", UNANSWERED, {NULL}},
    {"variable", "${a} select 1", UNANSWERED, {NULL}},
    {"refused", "select 1", UNANSWERED, {"EXPLAIN FORMATTED select 1", "!1"}},
};

static void add_reply(Transcript *transcript, const char *const *dialogue)
{
    while (*dialogue && !g_str_equal(*dialogue, transcript->wanted))
        dialogue += 2;
    g_assert_cmpstr(*dialogue, ==, transcript->wanted);

    const char *text = dialogue[1];
    g_autoptr(GPtrArray) rows = hs2_rows_new();
    g_auto(GStrv) lines = g_strsplit(*text == '!' ? "" : text, "\n", -1);
    for (char **line = lines; *line; line++)
        g_ptr_array_add(rows, **line ? g_strsplit(*line, "|", -1) : g_strdupv((char *[]){"", NULL}));
    transcript_add(transcript,
                   &(SideResult){*text == '!' ? SIDE_FAILED : SIDE_SUCCEEDED,
                                 *text == '!' ? (int)g_ascii_strtoll(text + 1, NULL, 10) : 0, rows});
}

static gboolean converse(const Case *c, gboolean (*lookup)(Transcript *, const char *, UnskewFacts *),
                         UnskewFacts *facts)
{
    static const char call[] = "\x80\1\0\1\0\0\0\0\0\0\0\0\x0c\0\1\x0b\0\2\0\0\0\0\0";
    g_autoptr(Message) request = message_new();
    gboolean answered = FALSE;

    g_byte_array_append(request->body, (const guint8 *)call, sizeof call);

    Transcript *transcript = transcript_new(request);
    while (!(answered = lookup(transcript, c->subject, facts)) && transcript->wanted)
        add_reply(transcript, c->dialogue);
    g_assert_null(transcript->wanted);
    g_assert_cmpuint(g_hash_table_size(transcript->replies), ==, g_strv_length((char **)c->dialogue) / 2);
    transcript_free(transcript);
    return answered;
}

static void test_table(gconstpointer data)
{
    const Case *c = data;
    g_autoptr(UnskewFacts) facts = unskew_facts_new();
    gboolean answered = converse(c, lookup_table, facts);
    const UnskewTable *table = g_hash_table_lookup(facts->tables, c->subject);
    g_autoptr(GString) text = g_string_new(table ? NULL : UNANSWERED);

    g_assert_cmpint(answered, ==, table != NULL);
    if (table && table->is_view)
        g_string_append(text, "view: ");
    for (guint i = 0; table && i < table->columns->len; i++) {
        const TableColumn *column = &g_array_index(table->columns, TableColumn, i);
        g_string_append_printf(text, "%s%s %s%s", i > 0 ? ", " : "", column->name,
                               column->type ? column->type : AS_WRITTEN,
                               column->is_bucket_key ? " bucket" : "");
    }
    g_assert_cmpstr(text->str, ==, c->expected);
}

static void assert_value(const Case *c, gboolean answered, GHashTable *values)
{
    const char *value = UNANSWERED;

    g_assert_cmpint(answered, ==, g_hash_table_contains(values, c->subject));
    if (answered)
        value = g_hash_table_lookup(values, c->subject);
    g_assert_cmpstr(value ? value : AS_WRITTEN, ==, c->expected);
}

static void test_variable(gconstpointer c)
{
    g_autoptr(UnskewFacts) facts = unskew_facts_new();

    assert_value(c, converse(c, lookup_variable, facts), facts->variables);
}

static void test_setting(gconstpointer c)
{
    g_autoptr(UnskewFacts) facts = unskew_facts_new();

    assert_value(c, converse(c, lookup_setting, facts), facts->settings);
}

static void test_size(gconstpointer data)
{
    const Case *c = data;
    g_autoptr(UnskewFacts) facts = unskew_facts_new();

    g_assert_true(converse(c, lookup_table, facts));

    const UnskewTable *table = g_hash_table_lookup(facts->tables, c->subject);
    g_autofree char *text =
        g_strdup_printf("%s %" G_GINT64_FORMAT, table->database ? table->database : AS_WRITTEN, table->rows);
    g_assert_cmpstr(text, ==, c->expected);
}

static void test_column(gconstpointer data)
{
    const Case *c = data;
    g_autoptr(UnskewFacts) facts = unskew_facts_new();
    gboolean answered = converse(c, lookup_column, facts);
    const ColumnStatistics *counts = g_hash_table_lookup(facts->columns, c->subject);
    g_autofree char *text =
        counts ? g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT, counts->nulls, counts->distinct)
               : g_strdup(UNANSWERED);

    g_assert_cmpint(answered, ==, counts != NULL);
    g_assert_cmpstr(text, ==, c->expected);
}

static void test_plan(gconstpointer data)
{
    const Case *c = data;
    g_autoptr(UnskewFacts) facts = unskew_facts_new();

    g_assert_cmpstr(converse(c, lookup_plan, facts) ? "read" : UNANSWERED, ==, c->expected);
}

static void add_cases(const char *kind, const Case *cases, gsize count, GTestDataFunc test)
{
    for (gsize i = 0; i < count; i++) {
        g_autofree char *path = g_strdup_printf("/lookups/%s/%s", kind, cases[i].name);
        g_test_add_data_func(path, &cases[i], test);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_cases("table", tables, G_N_ELEMENTS(tables), test_table);
    add_cases("variable", variables, G_N_ELEMENTS(variables), test_variable);
    add_cases("setting", settings, G_N_ELEMENTS(settings), test_setting);
    add_cases("size", sizes, G_N_ELEMENTS(sizes), test_size);
    add_cases("column", columns, G_N_ELEMENTS(columns), test_column);
    add_cases("plan", plans, G_N_ELEMENTS(plans), test_plan);
    return g_test_run();
}
