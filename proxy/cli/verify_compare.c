#include "cli/verify_compare.h"

#include "cli/cli.h"
#include "cli/verify_report.h"

#define SAMPLE_ROWS 10
#define PROGRESS_SECONDS 15

static const char *const side_names[] = {[ORIGINAL] = "the original", [REWRITE] = "the rewrite"};

typedef struct {
    const Comparison *comparison;
    const char *doing;
    GError *error; /* of the last query that failed */
    RemoteResult headings[2];
} Work;

/* What the server found in one query's rows. */
typedef struct {
    RemoteResult columns;
    RemoteResult checksum;
    char **sums; /* the number of rows, the checksum of the rows, and those of the columns */
    double seconds;
} Measure;

static void tell_progress(guint seconds, gpointer data)
{
    const Work *work = data;

    cli_report("%s: still %s after %u s", work->comparison->place, work->doing, seconds);
}

static gboolean run(Work *work, int side, const char *sql, RemoteResult *result)
{
    RunSetup setup = {side == REWRITE ? work->comparison->settings : NULL, tell_progress, work,
                      PROGRESS_SECONDS};

    g_clear_error(&work->error);
    return remote_run_as_written(work->comparison->remote, sql, &setup, result, &work->error);
}

static gboolean measure(Work *work, const UnskewQuery *const queries[2], int side, const char *doing,
                        Measure *found)
{
    const UnskewQuery *query = queries[side];
    g_autofree char *columns_sql = unskew_probe_columns_sql(query);

    work->doing = doing;
    cli_report("%s: %s", work->comparison->place, doing);
    if (!run(work, side, columns_sql, &found->columns))
        return FALSE;

    UnskewColumns columns = {found->columns.labels, found->columns.types};
    guint count = g_strv_length(work->headings[side].labels);
    if (count == 0 || !columns.labels || g_strv_length(columns.labels) != count) {
        g_set_error_literal(&work->error, CLIENT_ERROR, CLIENT_ERROR_STOPPED,
                            "it has other columns as a subquery");
        return FALSE;
    }

    g_autofree char *sql = unskew_probe_checksum_sql(work->comparison->probe, query, &columns);
    gint64 start = g_get_monotonic_time();
    if (!run(work, side, sql, &found->checksum))
        return FALSE;
    found->seconds = (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND;
    if (found->checksum.rows->len == 1 && g_strv_length(found->checksum.rows->pdata[0]) == count + 2)
        found->sums = found->checksum.rows->pdata[0];
    else
        g_set_error_literal(&work->error, CLIENT_ERROR, CLIENT_ERROR_STOPPED, "the server gave no checksum");
    return found->sums != NULL;
}

static void measure_clear(Measure *measure)
{
    remote_result_clear(&measure->columns);
    remote_result_clear(&measure->checksum);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Measure, measure_clear)

static gboolean agree(const Measure *first, const Measure *second)
{
    return g_strv_equal((const char *const *)first->sums, (const char *const *)second->sums);
}

static gboolean was_refused(const Work *work)
{
    return g_error_matches(work->error, CLIENT_ERROR, CLIENT_ERROR_REFUSED);
}

static Verdict give_up(const Work *work, const char *context)
{
    gboolean is_late = g_error_matches(work->error, CLIENT_ERROR, CLIENT_ERROR_TIMED_OUT);

    return verify_say(work->comparison->place, VERDICT_UNCHECKED, "%s%s: %s%s", context, work->doing,
                      work->error->message, is_late ? "; try --slice, or a longer --timeout" : "");
}

static void show_samples(Work *work, const UnskewQuery *const queries[2], const Measure *const found[2],
                         const gboolean *differs)
{
    const UnskewColumns columns[] = {{found[0]->columns.labels, found[0]->columns.types},
                                     {found[1]->columns.labels, found[1]->columns.types}};
    g_autofree char *sql =
        unskew_probe_samples_sql(work->comparison->probe, queries, columns, differs, SAMPLE_ROWS);
    g_auto(RemoteResult) samples = {0};

    work->doing = "looking for rows that differ";
    cli_report("%s: %s", work->comparison->place, work->doing);
    if (run(work, REWRITE, sql, &samples))
        verify_print_samples(samples.rows, work->headings[ORIGINAL].labels, differs);
    else
        cli_print("    no sample rows: %s", work->error->message);
}

static gboolean *differing_columns(const Work *work, const Measure *original, const Measure *rewrite)
{
    guint count = g_strv_length(work->headings[ORIGINAL].labels);
    gboolean *differs = g_new0(gboolean, count);

    for (guint i = 0; i < count; i++)
        differs[i] = !g_str_equal(original->sums[i + 2], rewrite->sums[i + 2]);
    return differs;
}

/* The original runs again first: only if it agrees with itself is the rewrite to blame. */
static Verdict confirm(Work *work, const UnskewQuery *const queries[2], const Measure *original,
                       const Measure *rewrite)
{
    const char *place = work->comparison->place;
    const char *settled = queries[ORIGINAL]->settled;
    g_autofree gboolean *differs = differing_columns(work, original, rewrite);
    g_autofree char *how =
        verify_describe(original->sums[0], rewrite->sums[0], work->headings[ORIGINAL].labels, differs);
    g_autofree char *context = g_strconcat(how, "; ", NULL);
    g_auto(Measure) again = {0};

    if (!measure(work, queries, ORIGINAL, "running the original again", &again))
        return give_up(work, context);
    if (!agree(original, &again))
        return verify_say(
            place, VERDICT_UNCHECKED,
            "the original gives other rows each time; its tables may be changing, or a view or a "
            "private function may be random");
    if (settled)
        verify_say(place, VERDICT_DIFFERENT, "even with %s settled, %s", settled, how);
    else
        verify_say(place, VERDICT_DIFFERENT, "%s", how);
    show_samples(work, queries, (const Measure *[]){original, rewrite}, differs);
    return VERDICT_DIFFERENT;
}

/* `how` says how the queries differ as they are written. */
static Verdict compare_settled(Work *work, const char *how)
{
    const char *place = work->comparison->place;
    const UnskewQuery *const *queries = work->comparison->settled;
    g_autofree char *context =
        g_strdup_printf("%s, which may be due to %s; ", how, queries[ORIGINAL]->settled);
    g_auto(Measure) original = {0};
    g_auto(Measure) rewrite = {0};

    if (!measure(work, queries, REWRITE, "running the rewrite, settled", &rewrite) ||
        !measure(work, queries, ORIGINAL, "running the original, settled", &original))
        return give_up(work, context);
    if (!agree(&original, &rewrite))
        return confirm(work, queries, &original, &rewrite);
    if (g_str_equal(original.sums[0], "0") || queries[ORIGINAL]->settled_lost)
        return verify_say(place, VERDICT_UNCHECKED, "%swithout that, too little is left to compare", context);
    return verify_say(place, VERDICT_OPEN, "%s; with %s settled, all %s agree", how,
                      queries[ORIGINAL]->settled, original.sums[0]);
}

/* LIMIT 5 for LIMIT 10 is no open answer, nor is a missing row where only values are open. */
static gboolean may_be_open(const Comparison *comparison, gboolean counts_agree)
{
    const UnskewQuery *original = comparison->settled[ORIGINAL];

    return original && original->settled && (counts_agree || original->has_open_count) &&
           (!comparison->is_by_hand ||
            g_str_equal(original->settled_text, comparison->settled[REWRITE]->settled_text));
}

static Verdict judge(Work *work, const Measure *original, const Measure *rewrite)
{
    const Comparison *comparison = work->comparison;
    char **labels = work->headings[ORIGINAL].labels;

    if (agree(original, rewrite) && g_str_equal(original->sums[0], "0"))
        return verify_say(comparison->place, VERDICT_UNCHECKED,
                          "neither gives a row, so nothing was compared");
    if (agree(original, rewrite))
        return verify_say(comparison->place, VERDICT_SAME,
                          "%s rows, %u columns%s; the original took %.1f s, the rewrite %.1f s",
                          original->sums[0], g_strv_length(labels),
                          comparison->follows_writes ? ", without the script's earlier writes" : "",
                          original->seconds, rewrite->seconds);
    if (!may_be_open(comparison, g_str_equal(original->sums[0], rewrite->sums[0])))
        return confirm(work, comparison->queries, original, rewrite);

    g_autofree gboolean *differs = differing_columns(work, original, rewrite);
    g_autofree char *how = verify_describe(original->sums[0], rewrite->sums[0], labels, differs);
    return compare_settled(work, how);
}

/* A rewrite that fails gets a second run, since the cluster may be to blame. */
static Verdict compare_rows(Work *work)
{
    const UnskewQuery *const *queries = work->comparison->queries;
    g_auto(Measure) original = {0};
    g_auto(Measure) rewrite = {0};

    if (!measure(work, queries, REWRITE, "running the rewrite", &rewrite) && !was_refused(work))
        return give_up(work, "");

    g_autofree char *so_far = rewrite.sums ? g_strdup_printf("the rewrite gave %s rows in %.1f s; ",
                                                             rewrite.sums[0], rewrite.seconds)
                                           : g_strdup("");
    if (!measure(work, queries, ORIGINAL, "running the original", &original))
        return give_up(work, so_far);
    if (!rewrite.sums)
        measure_clear(&rewrite);
    if (rewrite.sums || measure(work, queries, REWRITE, "running the rewrite again", &rewrite))
        return judge(work, &original, &rewrite);
    if (!was_refused(work))
        return give_up(work, "");
    return verify_say(work->comparison->place, VERDICT_DIFFERENT, "only the rewrite fails: %s",
                      work->error->message);
}

static Verdict compare(Work *work)
{
    const Comparison *comparison = work->comparison;

    for (int side = ORIGINAL; side <= REWRITE; side++) {
        work->doing = side == ORIGINAL ? "compiling the original" : "compiling the rewrite";
        if (run(work, side, comparison->queries[side]->columns_sql, &work->headings[side]) &&
            work->headings[side].labels)
            continue;
        if (!work->error)
            return verify_say(comparison->place, VERDICT_UNCHECKED, "%s has no columns", side_names[side]);
        if (side == ORIGINAL || !was_refused(work))
            return give_up(work,
                           comparison->follows_writes && was_refused(work)
                               ? "it may need what the script writes before it, which verify does not run; "
                               : "");
        return verify_say(comparison->place,
                          comparison->is_by_hand ? VERDICT_DIFFERENT : VERDICT_NOT_REWRITTEN,
                          "the server refuses the rewrite: %s", work->error->message);
    }
    if (verify_say_columns_differ(comparison->place, work->headings,
                                  comparison->queries[ORIGINAL]->has_labels))
        return VERDICT_DIFFERENT;
    return compare_rows(work);
}

Verdict verify_compare(const Comparison *comparison, GError **error)
{
    Work work = {.comparison = comparison};
    Verdict verdict = compare(&work);

    if (g_error_matches(work.error, CLIENT_ERROR, CLIENT_ERROR_LOST))
        g_propagate_error(error, g_steal_pointer(&work.error));
    g_clear_error(&work.error);
    remote_result_clear(&work.headings[ORIGINAL]);
    remote_result_clear(&work.headings[REWRITE]);
    return verdict;
}
