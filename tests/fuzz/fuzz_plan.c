/*
 * The text of a server's EXPLAIN FORMATTED, and the same as a statement whose plan is asked for.
 *
 * Properties: a plan that is refused adds no join; every join has two inputs or more, each with a name; and
 * what is sent after EXPLAIN FORMATTED starts with no option and no variable.
 */
#include <string.h>

#include "analysis/facts.h"
#include "fuzz.h"
#include "plan/plan.h"
#include "session/lookup.h"

static void check_reading(const char *text)
{
    g_autoptr(UnskewFacts) facts = unskew_facts_new();

    g_assert_true(plan_read(text, facts) || facts->plan->len == 0);
    for (guint i = 0; i < facts->plan->len; i++) {
        const PlannedJoin *join = &g_array_index(facts->plan, PlannedJoin, i);
        g_assert_cmpuint(join->inputs->len, >=, 2);
        g_assert_true(join->bytes == -1 || (join->bytes > 0 && join->method == UNSKEW_JOIN_SHUFFLE));
        for (guint j = 0; j < join->inputs->len; j++)
            g_assert_cmpuint(g_hash_table_size(g_ptr_array_index(join->inputs, j)), >, 0);
    }
}

static void check_asking(const char *statement)
{
    g_autoptr(UnskewFacts) facts = unskew_facts_new();
    g_autoptr(GHashTable) no_replies = g_hash_table_new(g_str_hash, g_str_equal);
    Transcript transcript = {.replies = no_replies};

    g_assert_false(lookup_plan(&transcript, statement, facts));
    g_assert_true(!transcript.wanted ||
                  g_regex_match_simple("^EXPLAIN FORMATTED (\\(|select|with|from|insert|merge|update|delete)",
                                       transcript.wanted, G_REGEX_CASELESS, 0));
    g_free(transcript.wanted);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autofree char *text = g_utf8_make_valid(length > 0 ? (const char *)bytes : "", (gssize)length);

    check_reading(text);
    check_asking(text);
    return 0;
}
