/* A diagnosis whose server fails or answers badly, and its probes. Real counts are in tests/servers. */
#include <string.h>
#include <unskew/diagnose.h>

#define ONE_JOIN "select a.v as x, b.v as y from a left join b on a.k = b.id"
/* The totals of ONE_JOIN's probe: 1,000 rows on the left, of which 100 find one of the 100 on the right. */
#define TOTALS "1100 100 0 1000 100 0 101 1 - 0 100 100 0 100 1 - 0"
#define HOT(hexadecimal) TOTALS " 900/0/0/900/x" hexadecimal

typedef struct {
    UnskewFacts *facts;
    UnskewDiagnosis *diagnosis;
} Run;

static void run_clear(Run *run)
{
    unskew_diagnosis_free(run->diagnosis);
    unskew_facts_free(run->facts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static Run start(const char *sql)
{
    g_autoptr(UnskewOptions) options = unskew_options_new();
    Run run = {unskew_facts_new(), NULL};

    for (const char *const *name = (const char *const[]){"`a`", "`b`", "`c`", NULL}; *name; name++) {
        UnskewTable *table = unskew_facts_add_table(run.facts, *name, FALSE);
        for (const char *const *column = (const char *const[]){"id", "k", "v", NULL}; *column; column++)
            unskew_table_add_column(table, *column, "string", FALSE);
    }
    unskew_facts_set_setting(run.facts, "hive.execution.engine", "tez");
    unskew_facts_set_setting(run.facts, "mapreduce.job.reduces", "10");
    unskew_options_allow_settings(options);
    run.diagnosis = unskew_diagnosis_new(sql, strlen(sql), 1, 1, options);
    return run;
}

static const UnskewStep *next(const Run *run)
{
    const UnskewStep *step = NULL;

    do
        step = unskew_diagnosis_next(run->diagnosis, run->facts);
    while (step->kind == UNSKEW_STEP_ASK);
    return step;
}

static void answer(const Run *run, const char *lines)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_auto(GStrv) texts = g_strsplit(lines, "\n", -1);

    g_assert_cmpint(next(run)->kind, ==, UNSKEW_STEP_ROWS);
    for (char **text = texts; *text; text++)
        g_ptr_array_add(rows, g_strdupv((char *[]){*text, NULL}));
    unskew_diagnosis_answer_rows(run->diagnosis, rows);
}

static const UnskewReport *finish(const Run *run)
{
    g_assert_cmpint(next(run)->kind, ==, UNSKEW_STEP_DONE);
    return unskew_diagnosis_report(run->diagnosis);
}

static const UnskewJoinReport *join_at(const Run *run, guint index)
{
    return g_ptr_array_index(finish(run)->joins, index);
}

static void test_a_hot_value_is_saved_as_a_literal(void)
{
    g_auto(Run) run = start(ONE_JOIN);

    answer(&run, TOTALS "\n" HOT("247B787D27")); /* ${x}' */

    const UnskewJoinReport *join = join_at(&run, 0);
    g_autofree char *profile = unskew_profile_write(finish(&run)->profile);
    g_assert_true(join->is_skewed && join->needs_profile);
    g_assert_cmpstr(join->rule, ==, "hot-key");
    g_assert_cmpfloat_with_epsilon(join->busiest_before, 9.0 / 11 + 2.0 / 110, 1e-9);
    g_assert_cmpfloat_with_epsilon(join->busiest_after, 0.1, 1e-9);
    g_assert_nonnull(strstr(profile, "HOT ("));
    g_assert_null(strstr(profile, "${"));
}

static void test_a_value_that_is_no_text_is_shown_and_not_saved(void)
{
    g_auto(Run) run = start(ONE_JOIN);

    answer(&run, TOTALS "\n" HOT("FF"));

    const UnskewJoinReport *join = join_at(&run, 0);
    g_autofree char *profile = unskew_profile_write(finish(&run)->profile);
    g_assert_true(join->is_skewed);
    g_assert_null(join->rule);
    g_assert_true(g_utf8_validate(join->cure, -1, NULL));
    g_assert_null(strstr(profile, "HOT"));
}

static void test_rows_that_are_no_counts_fail_the_join(void)
{
    static const char *const answers[] = {"1 2 3", HOT("41"), TOTALS "\n" HOT("4"), TOTALS "\n" HOT("41/n"),
                                          "1100 100 0 -5 100 0 101 1 - 0 100 100 0 100 1 - 0"};

    for (gsize i = 0; i < G_N_ELEMENTS(answers); i++) {
        g_auto(Run) run = start(ONE_JOIN);
        answer(&run, answers[i]);
        g_assert_true(join_at(&run, 0)->failed);
        g_assert_nonnull(strstr(join_at(&run, 0)->problem, "not the counts"));
    }
}

static void test_a_failed_probe_spares_the_other_joins(void)
{
    g_auto(Run) run = start(ONE_JOIN " left join c on a.v = c.id");

    next(&run);
    unskew_diagnosis_fail(run.diagnosis, "no room");
    answer(&run, TOTALS);
    g_assert_cmpstr(join_at(&run, 0)->problem, ==, "its probe failed: no room");
    g_assert_cmpint(join_at(&run, 1)->sides[0].rows, ==, 1000);
    g_assert_cmpuint(join_at(&run, 1)->rank, ==, 1);
}

static void test_refused_settings_are_dropped(void)
{
    g_auto(Run) run = start(ONE_JOIN);

    g_assert_nonnull(next(&run)->settings);
    unskew_diagnosis_fail(run.diagnosis, "Cannot modify mapreduce.job.reduces at runtime");
    g_assert_null(next(&run)->settings);
    answer(&run, TOTALS);
    g_assert_null(join_at(&run, 0)->problem);
}

static void test_a_probe_reads_only_what_its_key_needs(void)
{
    g_auto(Run) run = start("insert overwrite table t " ONE_JOIN " left join c on a.id = c.id");
    const char *first = next(&run)->sql;

    g_assert_true(g_str_has_prefix(first, "SELECT "));
    g_assert_null(strstr(first, ".v"));
    answer(&run, TOTALS);
    g_assert_null(strstr(next(&run)->sql, "join b"));
}

static void test_a_join_that_multiplies_stays_in_later_probes(void)
{
    g_auto(Run) run = start(ONE_JOIN " left join c on a.id = c.id");

    answer(&run, "1100 200 0 1000 100 0 101 2 - 0 200 200 0 100 1 - 0");
    g_assert_nonnull(strstr(next(&run)->sql, "join b"));
}

static void test_filters_are_applied_or_named(void)
{
    static const struct {
        const char *sql;
        const char *in_probe; /* NULL if the filter is left out */
    } cases[] = {
        {ONE_JOIN " where a.k > 'x'", "(b.id) > 'x'"},
        {ONE_JOIN " join c on c.id = a.id and a.v = 'x'", "WHERE (a.v = 'x')"},
        {ONE_JOIN " where a.v = (select max(v) from c)", NULL},
        {"select * from (" ONE_JOIN ") t where t.x = 'x'", NULL},
        {"from a left join b on a.k = b.id insert into t select a.id where a.v = 'x'", NULL},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Run) run = start(cases[i].sql);
        g_test_message("%s", next(&run)->sql);
        g_assert_true(!cases[i].in_probe || strstr(next(&run)->sql, cases[i].in_probe));
        while (next(&run)->sql)
            answer(&run, TOTALS);

        const GPtrArray *findings = join_at(&run, 0)->findings;
        g_assert_cmpstr(findings->len > 0 ? ((UnskewNote *)findings->pdata[0])->code : NULL, ==,
                        cases[i].in_probe ? NULL : "unapplied-filter");
    }
}

static void test_a_self_join_keeps_its_hot_values(void)
{
    g_auto(Run) run =
        start("select a.v as x, g.n from a left join (select k, count(*) n from a group by k) g "
              "on a.k = g.k");

    answer(&run, "1100 100 0 1000 100 0 101 1 900/900/0/0/900/x41 0 100 100 0 100 1 - 0");
    g_assert_cmpstr(join_at(&run, 0)->rule, ==, "hot-key");
}

static void test_what_cannot_be_measured_runs_nothing(void)
{
    g_autoptr(GString) long_chain = g_string_new("select 1 from a");

    for (guint i = 0; i <= UNSKEW_MAX_DIAGNOSED_JOINS; i++)
        g_string_append_printf(long_chain, " join b b%u on a.k = b%u.id", i, i);

    const char *const cases[][2] = {{ONE_JOIN " where ${unset}", "variable"},
                                    {ONE_JOIN " and", "unparsed"},
                                    {long_chain->str, "too-many-joins"}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Run) run = start(cases[i][0]);
        g_assert_cmpstr(finish(&run)->error->code, ==, cases[i][1]);
    }

    g_auto(Run) keyless = start("select 1 from a join b on a.k < b.id");
    g_assert_nonnull(strstr(join_at(&keyless, 0)->problem, "no equality"));
    g_assert_false(join_at(&keyless, 0)->failed);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/diagnosis/hot-value", test_a_hot_value_is_saved_as_a_literal);
    g_test_add_func("/diagnosis/no-text", test_a_value_that_is_no_text_is_shown_and_not_saved);
    g_test_add_func("/diagnosis/bad-rows", test_rows_that_are_no_counts_fail_the_join);
    g_test_add_func("/diagnosis/failed-probe", test_a_failed_probe_spares_the_other_joins);
    g_test_add_func("/diagnosis/refused-settings", test_refused_settings_are_dropped);
    g_test_add_func("/diagnosis/narrow-probe", test_a_probe_reads_only_what_its_key_needs);
    g_test_add_func("/diagnosis/multiplying-join", test_a_join_that_multiplies_stays_in_later_probes);
    g_test_add_func("/diagnosis/filters", test_filters_are_applied_or_named);
    g_test_add_func("/diagnosis/self-join", test_a_self_join_keeps_its_hot_values);
    g_test_add_func("/diagnosis/not-measured", test_what_cannot_be_measured_runs_nothing);
    return g_test_run();
}
