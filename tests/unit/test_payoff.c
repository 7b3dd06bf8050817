/* Which cure is chosen, and what is asked for, given a plan, statistics or a profile. */
#include <string.h>
#include <unskew/profile.h>

/* A case leaves out what the server does not know. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define CHAIN "select a.id, c.v from a left join b on a.k = b.id left join c on b.k = c.id"
#define ONE_JOIN "select a.id, b.v from a left join b on a.k = b.id"
#define CHAIN_FROM(driver) \
    "select a.id, c.v from " driver " a left join b on a.k = b.id left join c on b.k = c.id"
#define MILLIONS "a=1000000 b=1000000 c=1000000"
#define HIVE_2 "hive.execution.engine=mr"
#define SHUFFLES "shuffle a b; shuffle a,b c"

typedef struct {
    const char *sql;
    const char *expected; /* the codes of the changes, then those of the joins left alone, with a - */
    const char *plan;     /* joins, each a method, its inputs and perhaps its bytes: "map a,b c 100; ..." */
    const char *rows;     /* "a=100 b=5"; other tables have no count */
    const char *columns;  /* NULLs, distinct values and perhaps the range: "a.k=0/100/1:500" */
    const char *settings; /* of the server: "name=value" */
    const char *options;  /* likewise */
    const char *profile;
    const char *reason; /* a part of the first note */
} Case;

/* Each item of a list of "name=value", as its two parts. */
static GPtrArray *pairs(const char *list)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_auto(GStrv) items = g_strsplit(list ? list : "", " ", -1);

    for (char **item = items; *item; item++)
        g_ptr_array_add(all, g_strsplit(*item, "=", 2));
    return all;
}

static char *value_in(const char *list, const char *name)
{
    g_autoptr(GPtrArray) all = pairs(list);

    for (guint i = 0; i < all->len; i++)
        if (g_str_equal(((char **)all->pdata[i])[0], name))
            return g_strdup(((char **)all->pdata[i])[1]);
    return NULL;
}

static void answer_plan(UnskewFacts *facts, const char *plan)
{
    g_auto(GStrv) joins = g_strsplit(plan ? plan : "", "; ", -1);

    for (char **join = joins; *join; join++) {
        g_auto(GStrv) words = g_strsplit(*join, " ", -1);
        g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
        char **word = words + 1;
        for (; *word && !g_ascii_isdigit(**word); word++)
            g_ptr_array_add(inputs, g_strsplit(*word, ",", -1));
        unskew_facts_add_planned_join(facts,
                                      g_str_equal(words[0], "map")      ? UNSKEW_JOIN_MAP
                                      : g_str_equal(words[0], "bucket") ? UNSKEW_JOIN_BUCKET
                                                                        : UNSKEW_JOIN_SHUFFLE,
                                      inputs, *word ? g_ascii_strtoll(*word, NULL, 10) : -1);
    }
}

static void answer_table(UnskewFacts *facts, const char *subject, const char *rows)
{
    UnskewTable *table = unskew_facts_add_table(facts, subject, FALSE);

    for (const char *const *name = (const char *const[]){"id", "k", "v", NULL}; *name; name++)
        unskew_table_add_column(table, *name, "bigint", FALSE);
    unskew_table_set_bucketing_version(table, 2);
    if (rows)
        unskew_table_set_rows(table, g_ascii_strtoll(rows, NULL, 10));
}

static void answer_column(UnskewFacts *facts, const char *subject, const char *counts)
{
    char *slash = NULL;
    gint64 nulls = counts ? g_ascii_strtoll(counts, &slash, 10) : -1;

    unskew_facts_set_column(facts, subject, nulls, slash ? g_ascii_strtoll(slash + 1, &slash, 10) : -1);
    if (slash && *slash) {
        gint64 least = g_ascii_strtoll(slash + 1, &slash, 10);
        unskew_facts_set_column_range(facts, subject, least, g_ascii_strtoll(slash + 1, NULL, 10));
    }
}

static void answer(UnskewFacts *facts, const Case *c, const UnskewQuestion *question)
{
    g_autoptr(GString) name = g_string_new(question->subject);

    g_string_replace(name, "` `", ".", 0);
    g_string_replace(name, "`", "", 0);

    g_autofree char *value = value_in(question->kind == UNSKEW_ASK_SETTING  ? c->settings
                                      : question->kind == UNSKEW_ASK_COLUMN ? c->columns
                                                                            : c->rows,
                                      name->str);
    if (question->kind == UNSKEW_ASK_PLAN)
        answer_plan(facts, c->plan);
    else if (question->kind == UNSKEW_ASK_SETTING)
        unskew_facts_set_setting(facts, question->subject, value);
    else if (question->kind == UNSKEW_ASK_COLUMN)
        answer_column(facts, question->subject, value);
    else if (question->kind != UNSKEW_ASK_VARIABLE)
        answer_table(facts, question->subject, value);
}

static UnskewOptions *options_of(const Case *c)
{
    UnskewOptions *options = unskew_options_new();
    g_autoptr(GPtrArray) all = pairs(c->options);
    g_autoptr(UnskewProfile) profile = unskew_profile_new();
    g_autofree char *text = g_strconcat("VERSION 1;", c->profile, NULL);

    unskew_options_allow_settings(options);
    unskew_options_allow_statistics(options);
    for (guint i = 0; i < all->len; i++) {
        char **pair = g_ptr_array_index(all, i);
        g_assert_true(unskew_options_set(options, pair[0], pair[1], NULL));
    }
    g_assert_true(unskew_profile_read(profile, text, strlen(text), NULL));
    unskew_options_set_profile(options, c->profile ? profile : NULL);
    return options;
}

/* Answers as a caller does. `asked` gets each question, as its kind and its subject. */
static UnskewResult *rewrite(const Case *c, GHashTable *asked)
{
    static const char *const kinds[] = {"table", "variable", "setting", "size", "column", "plan"};
    g_autoptr(UnskewOptions) options = options_of(c);
    g_autoptr(UnskewFacts) facts = unskew_facts_new();

    for (;;) {
        g_autoptr(UnskewResult) result = unskew_rewrite_with(c->sql, strlen(c->sql), 1, 1, options, facts);
        guint known = g_hash_table_size(asked);
        for (guint i = 0; i < result->questions->len; i++) {
            const UnskewQuestion *question = g_ptr_array_index(result->questions, i);
            if (g_hash_table_add(asked, g_strjoin(" ", kinds[question->kind], question->subject, NULL)))
                answer(facts, c, question);
        }
        if (g_hash_table_size(asked) == known)
            return g_steal_pointer(&result);
    }
}

static GHashTable *questions_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void append_codes(GString *codes, const GPtrArray *notes, const char *prefix)
{
    for (guint i = 0; i < notes->len; i++)
        g_string_append_printf(codes, "%s%s%s", codes->len > 0 ? " " : "", prefix,
                               ((const UnskewNote *)g_ptr_array_index(notes, i))->code);
}

static void check(const Case *cases, gsize count)
{
    for (const Case *c = cases; c < cases + count; c++) {
        g_autoptr(GHashTable) asked = questions_new();
        g_autoptr(UnskewResult) result = rewrite(c, asked);
        g_autoptr(GString) codes = g_string_new(NULL);
        const GPtrArray *notes = result->changes->len > 0 ? result->changes : result->skipped;
        const char *reason = notes->len > 0 ? ((const UnskewNote *)notes->pdata[0])->reason : "";

        append_codes(codes, result->changes, "");
        append_codes(codes, result->skipped, "-");
        if (result->error || !g_str_equal(codes->str, c->expected) ||
            (c->reason && !strstr(reason, c->reason))) {
            g_test_message("case %d: \"%s\", not \"%s\": %s", (int)(c - cases), codes->str, c->expected,
                           reason);
            g_test_fail();
        }
    }
}

static void test_plans(void)
{
    static const Case cases[] = {
        {CHAIN, "reorder"},
        {CHAIN, "reorder", SHUFFLES},
        {CHAIN, "-map-join", "map a b; map a,b c", .reason = "map join"},
        {CHAIN, "-map-join", "shuffle a b; map a,b c"},
        {CHAIN, "-map-join", "map a b c"},
        {CHAIN, "-bucket-join", "shuffle a b; bucket a,b c", .reason = "bucket by bucket"},
        {CHAIN, "null-spread", "map a b; shuffle a,b c", .reason = "needs no shuffle now"},
        {CHAIN, "reorder", "map a b; shuffle a,b c", .options = "rules=reorder"},
        /* The plan is of other tables, or has them on one side. */
        {CHAIN, "reorder", "map x y; map b,c z"},
        /* Hive names aliases, and Spark tables. */
        {"select 1 from a left join b x on a.k = x.id left join c y on x.k = y.id", "-map-join", "map a,x y"},
        {"select 1 from a left join b x on a.k = x.id left join c y on x.k = y.id", "-map-join", "map a,b c"},
        {"with w as (select id from c union all select id from d) "
         "select 1 from a left join b on a.k = b.id left join w on b.k = w.id",
         "-map-join", "map a,b c,d"},
        /* Two operators fit. */
        {CHAIN, "reorder", "map b c; shuffle a,b c"},
        {CHAIN, "reorder", "shuffle a,b c; map b c"},
        {CHAIN " left join d on a.v = d.id left join e on d.k = e.id", "reorder -map-join",
         SHUFFLES "; shuffle a,b,c d; map a,b,c,d e"},
    };

    check(cases, G_N_ELEMENTS(cases));
}

#define BY_SIZE "mapreduce.job.reduces=-1 hive.exec.reducers.bytes.per.reducer="

static void test_reducers(void)
{
    static const Case cases[] = {
        {CHAIN, "-small", "shuffle a,b c 999", .settings = BY_SIZE "1000", .reason = "only one reducer"},
        {CHAIN, "reorder", "shuffle a,b c 1001", .settings = BY_SIZE "1000"},
        {CHAIN, "reorder", "shuffle a,b c 9223372036854775807", .settings = BY_SIZE "1"},
        {CHAIN, "reorder", "shuffle a,b c", .settings = BY_SIZE "1000"},
        {CHAIN, "reorder", "shuffle a,b c 999", .settings = BY_SIZE "0"},
        {CHAIN, "reorder", "shuffle a,b c 999", .settings = BY_SIZE "many"},
        {CHAIN, "reorder", "shuffle a,b c 999"},
        {CHAIN, "reorder", "shuffle a,b c 999", .settings = "mapreduce.job.reduces=8"},
        {CHAIN, "-small", "shuffle a,b c 999999", .settings = "mapreduce.job.reduces=1"},
        {CHAIN, "reorder", "shuffle a,b c 9; shuffle b c 5000", .settings = BY_SIZE "1000"},
        {CHAIN, "reorder", "shuffle a,b c 9; shuffle b c", .settings = BY_SIZE "1000"},
    };

    check(cases, G_N_ELEMENTS(cases));
}

#define UNIQUE_B "b.id=0/1000000"

static void test_sizes(void)
{
    static const Case cases[] = {
        {CHAIN, "reorder", .rows = MILLIONS, .columns = UNIQUE_B},
        {CHAIN, "-small", .rows = "a=9999 b=1000000", .columns = UNIQUE_B, .reason = "under 10,000 rows"},
        {CHAIN, "null-spread", .rows = "a=10000 b=1000000", .columns = UNIQUE_B, .reason = "under a tenth"},
        {CHAIN, "-small-driver", .rows = "a=10000 b=1000000", .options = "rules=reorder"},
        {CHAIN, "reorder", .rows = "a=100000 b=1000000", .columns = UNIQUE_B},
        /* Each row may find a hundred partners, or any number. */
        {CHAIN, "null-spread", .rows = "a=500 b=1000000", .columns = "b.id=0/10000"},
        {CHAIN, "null-spread", .rows = "a=500 b=1000000"},
        {CHAIN, "-small", .rows = "a=50 b=50"},
        {CHAIN, "reorder", .rows = "a=50"},
        {CHAIN, "reorder", .rows = "b=50"},
        {CHAIN_FROM("(select * from x where v = 1)"), "-small", .rows = "x=50 b=50"},
        {CHAIN_FROM("(select * from x union all select * from y)"), "-small", .rows = "x=50 y=50 b=50"},
        {CHAIN_FROM("(select * from x union all select * from y)"), "reorder", .rows = "x=50 b=50"},
        {CHAIN_FROM("(select transform(id, k) using 'cat' as id, k from x)"), "reorder", .rows = "x=50 b=50"},
        {CHAIN_FROM("(select abs(id) as id, k from x)"), "-small", .rows = "x=50 b=50"},
        {CHAIN_FROM("(select * from values (1, 2), (3, 4) t(id, k))"), "-small", .rows = "b=50"},
        {CHAIN_FROM("(select x.* from x join y on x.k = y.id and x.v = y.v)"), "-small",
         .rows = "x=50 y=1000 b=50", .columns = "y.id=0/10 y.v=0/1000 b.id=0/50"},
        {CHAIN_FROM("(select x.* from x join y on x.k = y.id and x.v = y.v)"), "-small",
         .rows = "x=50 y=1000 b=50", .columns = "y.id=0/2000 y.v=0/10 b.id=0/50"},
        {CHAIN_FROM("(select 1 as id, 2 as k)"), "-small", .rows = "b=50"},
        {CHAIN_FROM("(select stack(2, 1, 2, 3, 4) as (id, k) from x)"), "reorder", .rows = "x=50 b=50"},
        {CHAIN_FROM("(select id, k from x lateral view explode(array(v)) e as n)"), "reorder",
         .rows = "x=50 b=50"},
        {CHAIN_FROM("(select x.* from x left semi join y on x.k = y.id)"), "-small", .rows = "x=50 b=50"},
        {CHAIN_FROM("(select x.* from x join y on x.k = y.id)"), "reorder", .rows = "x=50 y=1000 b=50"},
        {CHAIN_FROM("(select y.* from x right join y on x.k = y.id)"), "reorder",
         .rows = "x=5 y=1000000 b=50", .columns = "y.id=0/1000000 b.id=0/50"},
    };

    check(cases, G_N_ELEMENTS(cases));
}

static void test_repeated_keys(void)
{
    static const Case cases[] = {
        {CHAIN, "null-spread", .rows = MILLIONS, .columns = "b.k=0/1000 c.id=0/1000",
         .reason = "both tables repeat keys"},
        {CHAIN, "-multiplies", .rows = MILLIONS, .columns = "b.k=0/1000 c.id=0/1000",
         .options = "rules=reorder"},
        /* The join then has no more rows than its two tables. */
        {CHAIN, "reorder", .rows = MILLIONS, .columns = "b.k=0/1000 c.id=0/1000000"},
        {CHAIN, "reorder", .rows = MILLIONS, .columns = "b.k=0/1000000 c.id=0/1000"},
        /* A sketch's error is no evidence. */
        {CHAIN, "reorder", .rows = MILLIONS, .columns = "b.k=0/880000 c.id=0/880000"},
        {CHAIN, "null-spread", .rows = MILLIONS, .columns = "b.k=0/800000 c.id=0/800000"},
        {CHAIN, "reorder", .rows = MILLIONS, .columns = "b.k=0/520000 c.id=0/520000", .settings = HIVE_2},
        {CHAIN, "null-spread", .rows = MILLIONS, .columns = "b.k=0/400000 c.id=0/400000", .settings = HIVE_2},
        /* NULLs are no repeats. */
        {CHAIN, "reorder -filtered", .rows = MILLIONS, .columns = "b.k=0/1000 c.id=900000/100000"},
        {CHAIN " and b.v = c.v", "reorder", .rows = MILLIONS,
         .columns = "b.k=0/1000 c.id=0/1000 b.v=0/1000 c.v=0/1000"},
        {CHAIN, "null-spread", .profile = "KEY (b.k) MEETS (c.id) MOST 9; KEY (c.id) MEETS (b.k) MOST 9;"},
        {CHAIN, "reorder", .rows = MILLIONS, .columns = "b.k=0/1000 c.id=0/1000",
         .profile = "KEY (c.id) MEETS (b.k) MOST 1;"},
        /* The profile has not seen the rows of b that a does not reach. */
        {CHAIN, "null-spread", .rows = MILLIONS, .columns = "b.k=0/1000",
         .profile = "KEY (b.k) MEETS (c.id) MOST 1; KEY (c.id) MEETS (b.k) MOST 9;"},
    };

    check(cases, G_N_ELEMENTS(cases));
}

static void test_stored_nulls(void)
{
    static const Case cases[] = {
        {ONE_JOIN, "", .rows = MILLIONS},
        {ONE_JOIN, "", .rows = MILLIONS, .columns = "a.k=999/5000"},
        {ONE_JOIN, "null-spread", .rows = MILLIONS, .columns = "a.k=900000/5000",
         .reason = "by the statistics"},
        {ONE_JOIN, "null-spread", .columns = "a.k=900000/5000"},
        {ONE_JOIN, "", .rows = "a=1000000000", .columns = "a.k=5000/5000"},
        {ONE_JOIN, "-small", .rows = "a=5000", .columns = "a.k=4000/1000"},
        {ONE_JOIN, "-map-join", "map a b", MILLIONS, "a.k=900000/5000"},
        {"select s.id from (select id, k as n from a) s left join b on s.n = b.id", "null-spread",
         .rows = MILLIONS, .columns = "a.k=900000/5000"},
        {ONE_JOIN, "null-filter", .rows = MILLIONS, .columns = "b.id=900000/5000", .settings = HIVE_2},
        /* Spark. */
        {ONE_JOIN, "-filtered", .rows = MILLIONS, .columns = "b.id=900000/5000"},
    };

    check(cases, G_N_ELEMENTS(cases));
}

#define IDS " b.id=0/990000/1:1000000 b.k=0/1000000"
#define AMONG_IDS "a.k=0/500/1:1000000" IDS

static void test_ranges(void)
{
    static const Case cases[] = {
        {CHAIN, "-few-nulls", .rows = MILLIONS, .columns = AMONG_IDS, .reason = "ids with no gap"},
        {CHAIN, "reorder", .rows = MILLIONS, .columns = AMONG_IDS, .options = "force=reorder"},
        /* A placeholder, a key past the end, a NULL key, a gap, and repeats that hide gaps. */
        {CHAIN, "reorder", .rows = MILLIONS, .columns = "a.k=0/500/0:1000000" IDS},
        {CHAIN, "reorder", .rows = MILLIONS, .columns = "a.k=0/500/1:1000001" IDS},
        {CHAIN, "null-spread reorder", .rows = MILLIONS, .columns = "a.k=5000/500/1:9" IDS},
        {CHAIN, "reorder", .rows = "a=1000000 b=999999", .columns = AMONG_IDS},
        {CHAIN, "reorder", .rows = MILLIONS,
         .columns = "a.k=0/500/1:9 b.id=0/500000/1:1000000 b.k=0/1000000"},
        {CHAIN, "reorder", .rows = MILLIONS, .columns = "a.k=0/500" IDS},
        {CHAIN, "reorder", .rows = MILLIONS, .columns = "a.k=0/500/1:9 b.id=0/990000 b.k=0/1000000"},
        {CHAIN, "reorder", .rows = MILLIONS, .columns = "a.k=0/500/1:9 b.id=0/-1/1:1000000 b.k=0/1000000"},
        {"select a.id, c.v from a left join b on a.k + 1 = b.id left join c on b.k = c.id", "reorder",
         .rows = MILLIONS, .columns = AMONG_IDS},
        {"select a.id, c.v from a left join b on a.k = b.id + 1 left join c on b.k = c.id", "reorder",
         .rows = MILLIONS, .columns = AMONG_IDS},
        {"select a.id, c.v from a left join b on a.k = b.id and a.v = b.v left join c on b.k = c.id",
         "reorder", .rows = MILLIONS, .columns = AMONG_IDS},
        {CHAIN_FROM("(select id, k from a)"), "reorder", .rows = MILLIONS, .columns = AMONG_IDS},
        {CHAIN " left join d on c.k = d.id", "-few-nulls -few-nulls", .rows = MILLIONS,
         .columns = "a.k=0/500/1:9 b.id=0/990000/1:1000000 b.k=0/900/1:900 c.id=0/990000/1:1000000 c.k=0/9"},
        /* Nothing is known of b.k. */
        {CHAIN, "reorder", .rows = MILLIONS, .columns = "a.k=0/500/1:9 b.id=0/990000/1:1000000"},
        {"select a.id, c.v from a left join b on a.k = b.id and b.v = 1 left join c on b.k = c.id", "reorder",
         .rows = MILLIONS, .columns = AMONG_IDS},
        {"select a.id, c.v from a left join (select id, k from b where v = 1) b on a.k = b.id "
         "left join c on b.k = c.id",
         "reorder", .rows = MILLIONS, .columns = AMONG_IDS},
    };

    check(cases, G_N_ELEMENTS(cases));
}

#define ALL_MATCH "KEY (a.k) MEETS (b.id) ROWS 1000000 MATCHED 999900;"
#define NONE_STORED "KEY (b.k) MEETS (c.id) ROWS 1000000 NULLS 0;"

static void test_profiles(void)
{
    static const Case cases[] = {
        {CHAIN, "-few-nulls", .profile = ALL_MATCH NONE_STORED, .reason = "nearly all rows find one"},
        {CHAIN, "reorder", .profile = "KEY (a.k) MEETS (b.id) ROWS 1000000 MATCHED 990000;" NONE_STORED},
        {CHAIN, "reorder", .profile = "KEY (a.k) MEETS (x.id) ROWS 1000000 MATCHED 999900;" NONE_STORED},
        {CHAIN, "reorder", .profile = "KEY (a.k) MEETS (b.id) ROWS 1000000;" NONE_STORED},
        {CHAIN, "reorder", .profile = ALL_MATCH},
        {CHAIN, "reorder null-spread",
         .profile = ALL_MATCH "KEY (b.k) MEETS (c.id) ROWS 1000000 NULLS 500000;"},
        {CHAIN, "null-spread",
         .profile = "KEY (a.k) MEETS (b.id) ROWS 50000; KEY (b.id) MEETS (a.k) ROWS 1000000;"},
        /* What was measured counts for more than the statistics. */
        {CHAIN, "reorder", .rows = "a=50000 b=1000000",
         .profile = "KEY (a.k) MEETS (b.id) ROWS 900000; KEY (b.id) MEETS (a.k) ROWS 1000000;"},
        {ONE_JOIN, "hot-key", .profile = "KEY (a.k) MEETS (b.id) ROWS 1000000 HOT (0);"},
        {ONE_JOIN, "-map-join", "map a b", .profile = "KEY (a.k) MEETS (b.id) ROWS 1000000 HOT (0);"},
        /* A server names no database for a temporary view, which is not the table that was measured. */
        {ONE_JOIN, "", .profile = "KEY (dw.a.k) HOT (0);"},
        {ONE_JOIN, "-small", .rows = "a=5000 b=5000", .profile = "KEY (a.k) MEETS (b.id) HOT (0);"},
        {ONE_JOIN, "hot-key", .rows = "a=5000 b=5000", .columns = "b.id=0/10",
         .profile = "KEY (a.k) MEETS (b.id) HOT (0);"},
    };

    check(cases, G_N_ELEMENTS(cases));
}

static void test_forcing(void)
{
    static const Case cases[] = {
        {CHAIN, "reorder", "map a b c", .options = "force=all"},
        {CHAIN, "null-spread", SHUFFLES, .options = "force=null-spread"},
        {CHAIN, "reorder", .rows = "a=5 b=1000", .options = "force=reorder"},
        {CHAIN, "-map-join", "map a b c", .options = "force=hot-key"},
        {CHAIN, "null-spread", SHUFFLES, .options = "force=reorder rules=null-spread"},
        /* It overrides cost, and never safety. */
        {CHAIN " and a.v = c.v", "null-spread", SHUFFLES, .options = "force=reorder"},
    };

    check(cases, G_N_ELEMENTS(cases));
}

static char *kinds_asked(const Case *c)
{
    g_autoptr(GHashTable) asked = questions_new();
    g_autoptr(UnskewResult) result = rewrite(c, asked);
    g_autofree char **all = (char **)g_hash_table_get_keys_as_array(asked, NULL);
    GString *kinds = g_string_new(NULL);

    for (const char *const *kind = (const char *const[]){"column", "size", "plan", NULL}; *kind; kind++)
        for (char **question = all; *question; question++)
            if (g_str_has_prefix(*question, *kind) && !strstr(kinds->str, *kind))
                g_string_append_printf(kinds, "%s%s", kinds->len > 0 ? " " : "", *kind);
    g_assert_null(result->error);
    return g_string_free(kinds, FALSE);
}

static void test_only_candidates_are_asked_about(void)
{
    static const Case cases[] = {
        {"select 1 from a", ""},
        {"select 1 from a join b on a.k = b.id join c on b.k = c.id", ""},
        {"select 1 from a, b where a.k = b.id", ""},
        {"select 1 from a join b on a.k = b.id", "", .profile = "KEY (x.k) HOT (0);"},
        {"create view v as " CHAIN, ""},
        {CHAIN " /* unskew:off */", ""},
        {CHAIN, "", .options = "force=all"},
        {ONE_JOIN, "column"},
        {ONE_JOIN, "column size plan", .columns = "a.k=900000/5000"},
        {CHAIN, "column size plan"},
    };

    for (const Case *c = cases; c < cases + G_N_ELEMENTS(cases); c++) {
        g_autofree char *kinds = kinds_asked(c);
        g_test_message("%s", c->sql);
        g_assert_cmpstr(kinds, ==, c->expected);
    }
}

static void test_the_plan_is_of_the_text_as_written(void)
{
    g_autoptr(GHashTable) asked = questions_new();
    g_autoptr(UnskewResult) result = rewrite(&(Case){"explain analyze " CHAIN}, asked);

    g_assert_cmpint(result->status, ==, UNSKEW_REWRITTEN);
    g_assert_true(g_hash_table_contains(asked, "plan  " CHAIN));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/payoff/plans", test_plans);
    g_test_add_func("/payoff/reducers", test_reducers);
    g_test_add_func("/payoff/sizes", test_sizes);
    g_test_add_func("/payoff/repeated-keys", test_repeated_keys);
    g_test_add_func("/payoff/stored-nulls", test_stored_nulls);
    g_test_add_func("/payoff/ranges", test_ranges);
    g_test_add_func("/payoff/profiles", test_profiles);
    g_test_add_func("/payoff/forcing", test_forcing);
    g_test_add_func("/payoff/only-candidates", test_only_candidates_are_asked_about);
    g_test_add_func("/payoff/plan-subject", test_the_plan_is_of_the_text_as_written);
    return g_test_run();
}
