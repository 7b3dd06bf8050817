#include "session/compile_check.h"

#include <string.h>

#define POLL_MILLISECONDS 25
#define SLOW_SECONDS 1
#define PLAN_ROWS 5

typedef struct {
    CheckSetup setup;
    Link *link;
    gint32 sequence_id;
    Hs2OperationHandle *explain;
    struct event *slow_timer;
    CheckVerdict verdict;
} Check;

static void poll_state(Check *check);

static void finish(Check *check, CheckVerdict verdict)
{
    g_clear_pointer(&check->slow_timer, event_free);
    check->setup.on_verdict(check->link, verdict, check->setup.data);
    g_clear_object(&check->explain);
    g_free(check);
}

static void call(Check *check, Message *message, LinkReplyFunc done)
{
    link_call(check->link, message, done, check);
    message_free(message);
}

static void on_closed(G_GNUC_UNUSED Link *link, const Message *reply, gpointer data)
{
    Check *check = data;

    finish(check, reply ? check->verdict : CHECK_LINK_CLOSING);
}

/* Closing also cancels an EXPLAIN that still runs. */
static void conclude(Check *check, CheckVerdict verdict)
{
    check->verdict = verdict;
    call(check, hs2_operation_call("CloseOperation", check->sequence_id, check->explain), on_closed);
}

/* Spark's EXPLAIN succeeds whatever happens, and gives the failure in place of the plan. */
static gboolean plan_is_failure(const GPtrArray *rows)
{
    for (guint i = 0; i < rows->len; i++) {
        g_auto(GStrv) lines = g_strsplit(g_ptr_array_index(rows, i), "\n", PLAN_ROWS);
        for (char **line = lines; *line; line++) {
            if (**line == '\0' || g_str_has_prefix(*line, "== "))
                continue;
            return g_str_has_prefix(*line, "Error occurred during query planning") ||
                   g_strstr_len(*line, (gssize)strcspn(*line, " "), "Exception");
        }
    }
    return FALSE;
}

static void on_plan(G_GNUC_UNUSED Link *link, const Message *reply, gpointer check)
{
    if (!reply) {
        finish(check, CHECK_LINK_CLOSING);
        return;
    }

    g_autoptr(Hs2Response) response = codec_decode(reply, HS2_TYPE_RESPONSE);
    g_autoptr(GPtrArray) rows = hs2_first_column(reply);
    conclude(check, response && hs2_succeeded(response->status) && !plan_is_failure(rows) ? CHECK_PASSED
                                                                                          : CHECK_REJECTED);
}

static void on_paused(G_GNUC_UNUSED Link *link, gboolean closing, gpointer data)
{
    Check *check = data;

    if (closing)
        finish(check, CHECK_LINK_CLOSING);
    else if (check->setup.operation->phase == OPERATION_CANCELED ||
             g_get_monotonic_time() > check->setup.deadline)
        conclude(check, CHECK_TIMED_OUT);
    else
        poll_state(check);
}

static void on_state(Link *link, const Message *reply, gpointer data)
{
    Check *check = data;
    g_autoptr(Hs2StateResponse) response = codec_decode(reply, HS2_TYPE_STATE_RESPONSE);
    int state = response && hs2_succeeded(response->status) && response->__isset_state ? response->state
                                                                                       : STATE_ERROR;

    if (!reply)
        finish(check, CHECK_LINK_CLOSING);
    else if (state == STATE_FINISHED)
        call(check, hs2_fetch_call(check->sequence_id, check->explain, PLAN_ROWS), on_plan);
    else if (state == STATE_INITIALIZED || state == STATE_PENDING || state == STATE_RUNNING)
        link_wait(link, POLL_MILLISECONDS, on_paused, check);
    else
        conclude(check, state == STATE_TIMED_OUT ? CHECK_TIMED_OUT : CHECK_REJECTED);
}

static void poll_state(Check *check)
{
    call(check, hs2_operation_call("GetOperationStatus", check->sequence_id, check->explain), on_state);
}

static void on_slow(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short events, void *data)
{
    Check *check = data;

    check->setup.on_slow(check->link, check->explain->has_rows, check->setup.data);
}

static void on_accepted(Link *link, const Message *reply, gpointer data)
{
    Check *check = data;
    g_autoptr(Hs2ExecuteResponse) response = codec_decode(reply, HS2_TYPE_EXECUTE_RESPONSE);

    if (!response || !hs2_succeeded(response->status) || !response->__isset_operation) {
        finish(check, reply ? CHECK_REJECTED : CHECK_LINK_CLOSING);
        return;
    }
    check->explain = g_object_ref(response->operation);
    check->slow_timer = evtimer_new(link_event_base(link), on_slow, check);
    evtimer_add(check->slow_timer, &(struct timeval){.tv_sec = SLOW_SECONDS});
    poll_state(check);
}

void compile_check_start(Link *link, const Message *execute, const UnskewResult *rewrite,
                         const CheckSetup *setup)
{
    Check *check = g_new(Check, 1);
    Message *explain = message_copy(execute);
    /* In place of the user's own EXPLAIN, if any: with ANALYZE, that one runs the query. */
    g_autofree char *sql = g_strconcat("EXPLAIN ", rewrite->sql->str + rewrite->explain_length, NULL);

    *check = (Check){*setup, link, .sequence_id = message_sequence_id(execute)};
    hs2_set_sql(explain, (Text){sql, strlen(sql)});
    message_set_bool(explain, message_payload(explain), FIELD_EXECUTE_ASYNC, TRUE);
    call(check, explain, on_accepted);
}
