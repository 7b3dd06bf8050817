#include "session/statement.h"

#include "session/compile_check.h"
#include "session/dispatch.h"
#include "session/report.h"

typedef struct {
    Registry *registry;
    Message *original;
    UnskewResult *result;
    Operation *operation;
    gboolean is_async;
    gboolean answered; /* with a handle of ours */
} Statement;

static void on_sent(Link *link, const Message *reply, gpointer data);

static void statement_free(Statement *statement)
{
    message_free(statement->original);
    unskew_result_free(statement->result);
    operation_unref(statement->operation);
    g_free(statement);
}

static void report(Link *link, Statement *statement, Outcome outcome, const char *code, const char *why)
{
    g_autofree char *summary = report_summary(statement->result);

    link_log(link, G_LOG_LEVEL_MESSAGE, code, "%s", summary);
    report_log_lines(statement->operation->log_lines, statement->result, outcome, why);
}

/* Takes over the error. */
static void fail(Link *link, Statement *statement, Hs2Status *error)
{
    if (statement->operation->phase != OPERATION_CANCELED)
        statement->operation->phase = OPERATION_FAILED;
    statement->operation->error = error;
    if (!statement->answered)
        dispatch_answer(link, hs2_error_reply(statement->original, error));
    statement_free(statement);
}

static void send_original(Link *link, Statement *statement)
{
    statement->operation->phase = OPERATION_SENDING;
    link_call(link, statement->original, on_sent, statement);
}

static void fall_back(Link *link, Statement *statement, CheckVerdict verdict)
{
    if (verdict == CHECK_TIMED_OUT)
        report(link, statement, OUTCOME_FELL_BACK, "check-timed-out",
               "the server took too long to compile the rewrite");
    else
        report(link, statement, OUTCOME_FELL_BACK, "rewrite-rejected",
               "the server could not compile the rewrite");
    send_original(link, statement);
}

static void send_rewrite(Link *link, Statement *statement)
{
    g_autoptr(Message) execute = message_copy(statement->original);

    hs2_set_sql(execute, (Text){statement->result->sql->str, statement->result->sql->len});
    report(link, statement, OUTCOME_AS_ANALYSED, "rewritten", NULL);
    statement->operation->phase = OPERATION_SENDING;
    link_call(link, execute, on_sent, statement);
}

static void register_operation(Link *link, Statement *statement, const Handle *handle)
{
    Session *session = session_find(statement->registry, statement->original, link);

    if (session)
        operation_register(statement->operation, session, handle);
}

/*
 * No error here proves that nothing ran, not even in reply to an asynchronous call: Spark can be set to
 * run those at once. So every error goes to the client, and nothing more is sent.
 */
static void on_sent(Link *link, const Message *reply, gpointer data)
{
    Statement *statement = data;
    Operation *operation = statement->operation;
    g_autoptr(Hs2ExecuteResponse) response = codec_decode(reply, HS2_TYPE_EXECUTE_RESPONSE);

    if (!reply) {
        fail(
            link, statement,
            hs2_error_new(
                SQL_STATE_CONNECTION_LOST,
                "the connection to the server was lost; the statement may have run, and was not sent again"));
        return;
    }

    gboolean accepted = response && hs2_succeeded(response->status) &&
                        handle_from_id(response->operation->id, &operation->server_handle);
    if (!accepted && statement->answered) {
        fail(link, statement,
             response && !hs2_succeeded(response->status)
                 ? g_object_ref(response->status)
                 : hs2_error_new(SQL_STATE_GENERAL, "the server gave no handle for the statement"));
        return;
    }
    operation->phase = OPERATION_AT_SERVER;
    if (!statement->answered) {
        if (accepted)
            register_operation(link, statement, &operation->server_handle);
        link_answer(link, reply);
    }
    statement_free(statement);
}

static void on_verdict(Link *link, CheckVerdict verdict, gpointer data)
{
    Statement *statement = data;

    if (verdict == CHECK_LINK_CLOSING)
        fail(link, statement,
             hs2_error_new(SQL_STATE_CONNECTION_LOST,
                           "the connection to the server was lost before the statement was sent"));
    else if (statement->operation->phase == OPERATION_CANCELED)
        statement_free(statement);
    else if (verdict == CHECK_PASSED)
        send_rewrite(link, statement);
    else
        fall_back(link, statement, verdict);
}

static void on_slow_check(Link *link, gboolean promises_rows, gpointer data)
{
    Statement *statement = data;
    Handle handle = handle_random();

    if (!statement->is_async)
        return;
    register_operation(link, statement, &handle);
    if (!statement->operation->session)
        return;
    statement->answered = TRUE;
    dispatch_answer(link, hs2_execute_reply(statement->original, &handle,
                                            promises_rows && statement->result->returns_rows));
}

static void check_rewrite(Link *link, Statement *statement)
{
    const Message *request = statement->original;
    gint64 seconds = statement->registry->policy->check_timeout_seconds;
    gint64 query_timeout = value_integer(request, hs2_field(request, FIELD_EXECUTE_TIMEOUT, WIRE_I64), 0);

    if (query_timeout > 0)
        seconds = MIN(seconds, query_timeout);

    CheckSetup setup = {statement->operation, g_get_monotonic_time() + seconds * G_USEC_PER_SEC,
                        on_slow_check, on_verdict, statement};
    compile_check_start(link, request, statement->result, &setup);
}

void statement_start(Link *link, Session *session, UnskewResult *result, Mode mode)
{
    Statement *statement = g_new(Statement, 1);
    Message *request = message_copy(link_request(link));

    *statement = (Statement){
        session->registry, request, result, operation_new(OPERATION_CHECKING),
        .is_async = value_integer(request, hs2_field(request, FIELD_EXECUTE_ASYNC, WIRE_BOOL), 0) == 1};
    if (result->status == UNSKEW_REWRITTEN && mode == MODE_ON) {
        check_rewrite(link, statement);
        return;
    }
    if (result->status == UNSKEW_REWRITTEN)
        report(link, statement, OUTCOME_ADVISED, "advised", NULL);
    else
        report(link, statement, OUTCOME_AS_ANALYSED, unskew_status_name(result->status), NULL);
    send_original(link, statement);
}
