#include <string.h>

#include "sql/edits.h"

static void assert_applies(Edits *edits, const char *source, const char *expected)
{
    g_autoptr(GString) result = edits_apply(edits, source, strlen(source));

    g_assert_cmpstr(result->str, ==, expected);
}

static void test_order_at_one_offset(void)
{
    g_autoptr(Edits) edits = edits_new();

    edits_replace(edits, 2, 3, "B");
    edits_insert(edits, 2, "(");
    edits_insert(edits, 2, "[");
    edits_insert(edits, 5, "!");
    assert_applies(edits, "a b c", "a ([B c!");
}

static void test_moved_text_keeps_its_edits_and_its_origin(void)
{
    g_autoptr(Edits) edits = edits_new();

    edits_replace(edits, 7, 8, "XX");
    edits_move(edits, 3, 9, 1);
    edits_insert(edits, 1, ";");
    assert_applies(edits, "a,b (c x) d", "a (c XX);,b d");
    g_assert_cmpuint(edits_source_offset(edits, 0), ==, 0);
    g_assert_cmpuint(edits_source_offset(edits, 3), ==, 5);
    g_assert_cmpuint(edits_source_offset(edits, 6), ==, 7);
    g_assert_cmpuint(edits_source_offset(edits, 10), ==, 2);
    g_assert_cmpuint(edits_source_offset(edits, 12), ==, 10);
}

static void test_words_never_fuse(void)
{
    g_autoptr(Edits) edits = edits_new();

    edits_insert(edits, 3, " AND 1");
    assert_applies(edits, "(a)where", "(a) AND 1 where");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/edits/order-at-one-offset", test_order_at_one_offset);
    g_test_add_func("/edits/moved-text", test_moved_text_keeps_its_edits_and_its_origin);
    g_test_add_func("/edits/words-never-fuse", test_words_never_fuse);
    return g_test_run();
}
