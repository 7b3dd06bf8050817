#include "cli/verify_script.h"

#include <string.h>

#include "cli/cli.h"
#include "cli/script_setup.h"
#include "cli/script_walk.h"
#include "cli/server_flags.h"
#include "cli/verify_report.h"
#include "client/remote_facts.h"
#include "session/lookup.h"

/* Of one statement. */
typedef struct {
    Verification *verification;
    const char *place;
    gboolean follows_writes;
    GHashTable *rewrite_settings;
} Check;

static gboolean next_to_pair(ScriptFile *script, ScriptStatement *statement)
{
    while (script_file_next(script, statement))
        if (!statement->is_for_client && !statement_sets_up(statement))
            return TRUE;
    return FALSE;
}

guint verify_count_statements(const ScriptFile *script)
{
    ScriptFile reading = *script;
    guint count = 0;

    for (ScriptStatement statement; next_to_pair(&reading, &statement);)
        count++;
    return count;
}

static UnskewQueries *queries_of(const Check *check, RemoteFacts *known, Text sql, gboolean settles)
{
    for (;;) {
        UnskewQueries *found =
            unskew_probe_queries(check->verification->probe, sql.bytes, sql.length, known->facts, settles);
        if (!remote_facts_answer(known, found->questions))
            return found;
        unskew_queries_free(found);
    }
}

static void warn_of_inputs(const Check *check, const UnskewQuery *query)
{
    GArray *slices = check->verification->slices;

    for (guint i = 0; i < slices->len; i++) {
        Slice *slice = &g_array_index(slices, Slice, i);
        slice->is_read |= g_ptr_array_find_with_equal_func(query->slices, slice->table, g_str_equal, NULL);
    }
    if (strstr(query->sql, "${"))
        cli_report("%s: warning: the variable %.*s} has no value", check->place,
                   (int)strcspn(strstr(query->sql, "${"), "}"), strstr(query->sql, "${"));
    if (slices->len > 0 && query->slices->len == 0)
        cli_report("%s: warning: it reads no table that --slice names, so it runs on all its data",
                   check->place);
}

static Verdict worse(Verdict first, Verdict second)
{
    return first == VERDICT_DIFFERENT || second == VERDICT_DIFFERENT ? VERDICT_DIFFERENT
           : first == VERDICT_UNCHECKED                              ? first
                                                                     : MAX(first, second);
}

static Verdict compare_texts(const Check *check, RemoteFacts *known, Text original, Text rewrite,
                             GError **error)
{
    const Verification *verification = check->verification;
    g_autoptr(UnskewQueries) was = queries_of(check, known, original, FALSE);
    g_autoptr(UnskewQueries) is = queries_of(check, known, rewrite, FALSE);
    g_autoptr(UnskewQueries) was_settled = queries_of(check, known, original, TRUE);
    g_autoptr(UnskewQueries) is_settled = queries_of(check, known, rewrite, TRUE);
    guint count = was->queries->len;
    Verdict verdict = VERDICT_SAME;

    if (was->problem || is->problem)
        return verify_say(check->place, VERDICT_UNCHECKED, "no query can be made of the %s: %s",
                          was->problem ? "original" : "rewrite", was->problem ? was->problem : is->problem);
    if (verification->against && ((const UnskewQuery *)was->queries->pdata[0])->is_input)
        return verify_say(check->place, VERDICT_UNCHECKED,
                          "--against compares queries, and not what a MERGE, UPDATE or DELETE does");
    if (count != is->queries->len)
        return verify_say(check->place, VERDICT_DIFFERENT, "the original has %u results and the rewrite %u",
                          count, is->queries->len);
    for (guint i = 0; i < count && !*error; i++) {
        g_autofree char *place = count > 1
                                     ? g_strdup_printf("%s: result %u of %u", check->place, i + 1, count)
                                     : g_strdup(check->place);
        Comparison comparison = {verification->remote,
                                 verification->probe,
                                 place,
                                 {was->queries->pdata[i], is->queries->pdata[i]},
                                 .settings = check->rewrite_settings,
                                 .is_by_hand = verification->against != NULL,
                                 .follows_writes = check->follows_writes};
        if (!was_settled->problem && !is_settled->problem) {
            comparison.settled[ORIGINAL] = was_settled->queries->pdata[i];
            comparison.settled[REWRITE] = is_settled->queries->pdata[i];
        }
        warn_of_inputs(check, comparison.queries[ORIGINAL]);
        verdict = worse(verdict, verify_compare(&comparison, error));
    }
    return verdict;
}

static UnskewResult *rewrite_as_proxy(RemoteFacts *known, const ScriptStatement *statement,
                                      const UnskewOptions *options)
{
    for (;;) {
        UnskewResult *result =
            unskew_rewrite_with(statement->start.at, statement->length, statement->start.line,
                                statement->start.column, options, known->facts);
        if (!remote_facts_answer(known, result->questions))
            return result;
        unskew_result_free(result);
    }
}

/* Statistics and plans only choose among rewrites, and the proxy too goes on without them. */
static const UnskewQuestion *find_deciding(const GPtrArray *questions)
{
    for (guint i = 0; i < questions->len; i++) {
        const UnskewQuestion *question = g_ptr_array_index(questions, i);
        if (!lookup_is_optional(question))
            return question;
    }
    return NULL;
}

static Verdict explain_left_alone(const Check *check, const UnskewResult *result)
{
    const UnskewNote *note = result->skipped->len > 0 ? result->skipped->pdata[0] : result->error;
    const UnskewQuestion *open = find_deciding(result->questions);

    if (open)
        return verify_say(check->place, VERDICT_UNCHECKED,
                          "whether it is rewritten depends on %s, which the server does not show",
                          open->subject);
    if (note)
        verify_say(check->place, VERDICT_NOT_REWRITTEN, "line %u, column %u: %s", note->line, note->column,
                   note->reason);
    return VERDICT_NOT_REWRITTEN;
}

/* The first join that is left alone only because a cure would not pay, if no other is cured. */
static const UnskewNote *find_unprofitable(const UnskewResult *result)
{
    static const char *const codes[] = {"small", "map-join", "bucket-join", "few-nulls", NULL};

    for (guint i = 0; result->status == UNSKEW_UNCHANGED && i < result->skipped->len; i++) {
        const UnskewNote *note = g_ptr_array_index(result->skipped, i);
        if (g_strv_contains(codes, note->code))
            return note;
    }
    return NULL;
}

static UnskewResult *rewrite_by_force(RemoteFacts *known, const Visit *visit)
{
    g_autoptr(UnskewOptions) options = unskew_options_copy(visit->options);

    unskew_options_set(options, "force", "all", NULL);
    return rewrite_as_proxy(known, visit->statement, options);
}

/* Tables are small in development, where a job is checked, and large where it is rewritten. */
static Verdict compare_with_rewrite(Check *check, RemoteFacts *known, const Visit *visit, GError **error)
{
    Text original = {visit->statement->start.at, visit->statement->length};
    g_autoptr(UnskewResult) unforced = rewrite_as_proxy(known, visit->statement, visit->options);
    const UnskewNote *unprofitable = find_unprofitable(unforced);
    g_autoptr(UnskewResult) forced = unprofitable ? rewrite_by_force(known, visit) : NULL;
    const UnskewResult *result = forced ? forced : unforced;

    if (known->loss) {
        g_propagate_error(error, g_steal_pointer(&known->loss));
        return VERDICT_UNCHECKED;
    }
    if (result->explain_length > 0)
        return VERDICT_NOT_REWRITTEN;
    if (result->status != UNSKEW_REWRITTEN)
        return explain_left_alone(check, result);
    check->rewrite_settings = result->settings;

    Verdict verdict =
        compare_texts(check, known, original, (Text){result->sql->str, result->sql->len}, error);
    if (unprofitable)
        cli_print("    that is with --force all; on these tables the proxy would leave it alone: line %u: %s",
                  unprofitable->line, unprofitable->reason);
    return verdict;
}

static Verdict compare_with_other(const Check *check, RemoteFacts *known, const ScriptStatement *statement,
                                  const ScriptStatement *other, GError **error)
{
    g_autofree char *was = statement_text(statement);
    g_autofree char *is = statement_text(other);

    if (g_str_equal(was, is))
        return VERDICT_NOT_REWRITTEN;
    return compare_texts(check, known, (Text){statement->start.at, statement->length},
                         (Text){other->start.at, other->length}, error);
}

static void verify_statement(const Visit *visit, gpointer data, GError **error)
{
    Verification *verification = data;
    Check check = {verification, visit->place, visit->follows_writes, NULL};
    g_auto(RemoteFacts) known = remote_facts_start(verification->remote);
    ScriptStatement other;

    if (verification->against && next_to_pair(verification->against, &other))
        verification->counts[compare_with_other(&check, &known, visit->statement, &other, error)]++;
    else
        verification->counts[compare_with_rewrite(&check, &known, visit, error)]++;
}

void verify_script(Verification *verification, GError **error)
{
    if (verification->against && !scripts_set_up_alike(verification->script, verification->against))
        cli_report("%s: warning: its SET, USE and the like are not run; those of %s are",
                   verification->against->name, verification->script->name);
    script_walk(verification->script, verification->remote, verification->settings, verify_statement,
                verification, error);
}
