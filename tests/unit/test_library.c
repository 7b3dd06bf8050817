/* The public API, on text without a terminator, so that the sanitizer sees any read past its end. */
#include <string.h>
#include <unskew/unskew.h>

static const char statement[] =
    "explain with e as (select c.id, `k`.x from c left join k on c.a = k.a /* é */) "
    "insert into t partition (p) select cd.id, case when db.v[0] > 1.5e3 then 'a\\'' end, sum(e.x) over "
    "(order by cd.id rows 1 preceding) from cd left join crcd on (cd.a = crcd.a) -- 卡\n"
    "left join db on trim(crcd.b) = db.b and db.c in (1, 2) full join e on e.x = db.d and cd.id is not null "
    "where exists (select 1 from z where z.a = cd.a) group by cd.id order by 1 limit 5";

static UnskewStatus check(const char *text, gsize length, const UnskewOptions *options)
{
    g_autofree char *exact = g_memdup2(text, MAX(length, 1));
    g_autoptr(UnskewResult) result = unskew_rewrite(exact, length, options);

    g_assert_cmpuint(unskew_blank_length(exact, length), <=, unskew_statement_length(exact, length));
    g_assert_true((result->error != NULL) == (result->status == UNSKEW_UNPARSED));
    g_assert_true((result->changes->len > 0) == (result->status == UNSKEW_REWRITTEN));
    if (result->error)
        g_assert_false(g_str_has_prefix(result->error->reason, "once rewritten"));
    if (result->status != UNSKEW_REWRITTEN) {
        g_assert_cmpmem(result->sql->str, result->sql->len, text, length);
        return result->status;
    }

    g_autoptr(UnskewResult) again = unskew_rewrite(result->sql->str, result->sql->len, options);
    g_assert_cmpint(again->status, ==, UNSKEW_UNCHANGED);
    return result->status;
}

static void test_every_prefix(void)
{
    g_autoptr(UnskewOptions) options = unskew_options_new();

    for (gsize length = 0; length < strlen(statement); length++)
        check(statement, length, options);
    g_assert_cmpint(check(statement, strlen(statement), options), ==, UNSKEW_REWRITTEN);
}

static void test_shuffled_words(void)
{
    g_autoptr(UnskewOptions) options = unskew_options_new();
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    g_auto(GStrv) words = g_strsplit(statement, " ", -1);
    gint32 count = (gint32)g_strv_length(words);
    guint rewritten = 0;

    for (guint round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (gint32 i = 0; i < count; i++) {
            gint32 roll = g_rand_int_range(chance, 0, count);
            if (roll != 0)
                g_string_append_printf(text, "%s ",
                                       words[roll == 1 ? g_rand_int_range(chance, 0, count) : i]);
        }
        g_assert_true(unskew_options_set(options, "nulls", round % 2 ? "any" : "known", NULL));
        rewritten += check(text->str, text->len, options) == UNSKEW_REWRITTEN;
    }
    g_assert_cmpuint(rewritten, >, 1000);
}

static void test_a_bad_option_changes_nothing(void)
{
    g_autoptr(UnskewOptions) options = unskew_options_new();
    g_autoptr(GError) error = NULL;

    g_assert_true(unskew_options_set(options, "rules", "Null-Spread , reorder", NULL));
    g_assert_false(unskew_options_set(options, "rules", "null-filter,", &error));
    g_assert_error(error, UNSKEW_ERROR, UNSKEW_ERROR_BAD_OPTION);

    g_autofree char *rules = unskew_options_get(options, "rules");
    g_assert_cmpstr(rules, ==, "reorder,null-spread");
    g_assert_null(unskew_options_get(options, "mode"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/library/every-prefix", test_every_prefix);
    g_test_add_func("/library/shuffled-words", test_shuffled_words);
    g_test_add_func("/library/bad-option", test_a_bad_option_changes_nothing);
    return g_test_run();
}
