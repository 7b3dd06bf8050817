#include "client/remote_facts.h"

#include "session/lookup.h"

RemoteFacts remote_facts_start(Remote *remote)
{
    g_autoptr(Message) execute = remote_execute_call(remote, "");

    return (RemoteFacts){remote, unskew_facts_new(), transcript_new(execute),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), NULL};
}

void remote_facts_clear(RemoteFacts *known)
{
    unskew_facts_free(known->facts);
    transcript_free(known->transcript);
    g_hash_table_unref(known->asked);
    g_clear_error(&known->loss);
}

static gboolean answer(RemoteFacts *known, const UnskewQuestion *question)
{
    Transcript *transcript = known->transcript;

    while (!lookup_answer(transcript, question, known->facts)) {
        if (!transcript->wanted)
            return FALSE;

        g_auto(RemoteResult) result = {0};
        g_autoptr(GError) error = NULL;
        gboolean ran = question->kind == UNSKEW_ASK_PLAN
                           ? remote_run_as_written(known->remote, transcript->wanted, NULL, &result, &error)
                           : remote_run(known->remote, transcript->wanted, NULL, &result, &error);
        if (!known->loss && g_error_matches(error, CLIENT_ERROR, CLIENT_ERROR_LOST))
            known->loss = g_steal_pointer(&error);
        if (!ran)
            g_ptr_array_set_size(result.rows, 0);
        transcript_add(transcript,
                       &(SideResult){ran ? SIDE_SUCCEEDED : SIDE_FAILED, result.error_code, result.rows});
    }
    g_clear_pointer(&transcript->wanted, g_free);
    return TRUE;
}

gboolean remote_facts_answer(RemoteFacts *known, const GPtrArray *questions)
{
    gboolean has_new = FALSE;

    for (guint i = 0; i < questions->len; i++) {
        const UnskewQuestion *question = g_ptr_array_index(questions, i);
        if (g_hash_table_add(known->asked, lookup_key(question)))
            has_new |= answer(known, question);
    }
    return has_new;
}
