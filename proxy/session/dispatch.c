#include "session/dispatch.h"

#include "session/execute.h"
#include "session/operation_calls.h"

#define RETRY_MILLISECONDS 20

typedef struct {
    Registry *registry;
    Settings *settings;
} Opening;

void dispatch_answer(Link *link, Message *reply)
{
    link_answer(link, reply);
    message_free(reply);
}

void dispatch_refuse(Link *link, const char *sql_state, const char *text)
{
    g_autoptr(Hs2Status) error = hs2_error_new(sql_state, text);

    dispatch_answer(link, hs2_error_reply(link_request(link), error));
}

static void on_waited(Link *link, gboolean closing, gpointer registry)
{
    static const char *const lost = "the connection to the server was lost";
    const Message *request = link_request(link);

    if (!closing)
        dispatch_request(registry, link);
    else if (message_is(request, "GetOperationStatus") || message_is(request, "ExecuteStatement"))
        dispatch_refuse(link, SQL_STATE_CONNECTION_LOST, lost);
    else /* We may not know the shape of its reply. */
        dispatch_answer(link, codec_exception(request, lost));
}

void dispatch_again_soon(Registry *registry, Link *link)
{
    link_wait(link, RETRY_MILLISECONDS, on_waited, registry);
}

static void on_opened(Link *link, const Message *reply, gpointer data)
{
    g_autofree Opening *opening = data;
    g_autoptr(Settings) settings = opening->settings;
    g_autoptr(Hs2OpenResponse) response = codec_decode(reply, HS2_TYPE_OPEN_RESPONSE);
    Handle handle;

    if (response && hs2_succeeded(response->status) && handle_from_id(response->session->id, &handle))
        session_open(opening->registry, &handle, response->protocol_version, g_steal_pointer(&settings),
                     link);
    if (reply)
        link_answer(link, reply);
}

static void open_session(Registry *registry, Link *link, Message *request)
{
    g_autoptr(Settings) settings = settings_copy(registry->policy->defaults);
    g_autoptr(GError) error = NULL;

    if (!settings_take_from_map(settings, request, hs2_field(request, FIELD_OPEN_SETTINGS, WIRE_MAP),
                                &error)) {
        dispatch_refuse(link, SQL_STATE_BAD_STATEMENT, error->message);
        return;
    }

    Opening *opening = g_new(Opening, 1);
    *opening = (Opening){registry, g_steal_pointer(&settings)};
    link_call(link, request, on_opened, opening);
}

static void close_session(Registry *registry, Link *link, const Message *request)
{
    Session *session = session_find(registry, request, link);

    if (session)
        session_close(session);
    link_relay(link);
}

void dispatch_request(Registry *registry, Link *link)
{
    Message *request = link_request(link);

    if (message_is(request, "ExecuteStatement"))
        execute_request(registry, link);
    else if (message_is(request, "OpenSession"))
        open_session(registry, link, request);
    else if (message_is(request, "CloseSession"))
        close_session(registry, link, request);
    else
        operation_calls_handle(registry, link);
}
