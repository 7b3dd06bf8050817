#include "cli/diagnose/probes.h"

#include <string.h>

#include "cli/diagnose/text/progress.h"
#include "cli/server_flags.h"
#include "client/remote_facts.h"

typedef struct {
    const Visit *visit;
    GArray *slices;
    UnskewDiagnosis *diagnosis;
    RemoteFacts *known;
    Progress *progress;
} Probing;

static void tell_step(const Probing *probing, const UnskewStep *step)
{
    g_autofree char *doing = step->purpose ? g_strconcat("measuring ", step->purpose, NULL)
                                           : g_strdup("looking up tables and keys");

    /* A log has no use for the short steps between two probes. */
    if (!probing->known->loss &&
        (step->purpose || !probing->progress->doing || probing->progress->terminal.is_live))
        progress_step(probing->progress, doing, step->joins_done, step->join_count);
}

static void note_slices(GArray *slices, const char *sql)
{
    for (guint i = 0; i < slices->len; i++) {
        Slice *slice = &g_array_index(slices, Slice, i);
        g_autofree char *condition = g_strstrip(g_strdup(slice->condition));
        slice->is_read |= strstr(sql, condition) != NULL;
    }
}

static void fail_step(const Probing *probing, const UnskewStep *step, const GError *error)
{
    const char *advice = "";

    if (error->code == CLIENT_ERROR_TIMED_OUT)
        advice = "; try --sample, --slice, or a longer --timeout";
    else if (error->code == CLIENT_ERROR_REFUSED && step->kind == UNSKEW_STEP_TYPES &&
             probing->visit->follows_writes)
        advice = " (it may need what the script writes before it, which diagnose does not run)";

    g_autofree char *message = g_strconcat(error->message, advice, NULL);
    unskew_diagnosis_fail(probing->diagnosis, message);
}

static void run_step(const Probing *probing, const UnskewStep *step)
{
    RemoteFacts *known = probing->known;
    RunSetup setup = {step->settings, progress_tell, probing->progress,
                      progress_seconds_between_tellings(probing->progress)};
    g_auto(RemoteResult) result = {0};
    g_autoptr(GError) error = NULL;

    note_slices(probing->slices, step->sql);
    if (known->loss)
        fail_step(probing, step, known->loss);
    else if (!remote_run_as_written(known->remote, step->sql, &setup, &result, &error))
        fail_step(probing, step, error);
    else if (!result.types)
        unskew_diagnosis_fail(probing->diagnosis, "the server gave no result");
    else if (step->kind == UNSKEW_STEP_TYPES)
        unskew_diagnosis_answer_types(probing->diagnosis, (const char *const *)result.types);
    else
        unskew_diagnosis_answer_rows(probing->diagnosis, result.rows);
    if (g_error_matches(error, CLIENT_ERROR, CLIENT_ERROR_LOST))
        known->loss = g_steal_pointer(&error);
}

UnskewDiagnosis *diagnose_probes_run(Remote *remote, const Visit *visit, GArray *slices, GError **error)
{
    const ScriptStatement *statement = visit->statement;
    UnskewDiagnosis *diagnosis =
        unskew_diagnosis_new(statement->start.at, statement->length, statement->start.line,
                             statement->start.column, visit->options);
    g_auto(RemoteFacts) known = remote_facts_start(remote);
    g_auto(Progress) progress = progress_start(visit->place);
    Probing probing = {visit, slices, diagnosis, &known, &progress};

    for (guint i = 0; i < slices->len; i++) {
        const Slice *slice = &g_array_index(slices, Slice, i);
        unskew_diagnosis_add_slice(diagnosis, slice->table, slice->condition);
    }
    for (const UnskewStep *step;
         (step = unskew_diagnosis_next(diagnosis, known.facts))->kind != UNSKEW_STEP_DONE;) {
        tell_step(&probing, step);
        if (step->kind == UNSKEW_STEP_ASK)
            remote_facts_answer(&known, step->questions);
        else
            run_step(&probing, step);
    }
    if (known.loss)
        g_propagate_error(error, g_steal_pointer(&known.loss));
    return diagnosis;
}
