/* The messages of a link. The server answers calls strictly in turn, so a queue pairs them up. */
#include "wire/codec.h"
#include "wire/link_state.h"

typedef struct {
    LinkReplyFunc done; /* NULL: the reply streams to the client */
    gpointer data;
    gboolean is_request; /* the client's own, however its reply is taken */
} Call;

typedef struct {
    Link *link;
    struct event *timer;
    LinkWaitFunc done;
    gpointer data;
} Wait;

Message *link_request(const Link *link)
{
    return link->request;
}

void link_call(Link *link, const Message *call, LinkReplyFunc done, gpointer data)
{
    g_assert(link->state == LINK_CALLS);

    Call *sent = g_new(Call, 1);
    *sent = (Call){done, data, call == link->request};
    g_queue_push_tail(&link->calls, sent);
    message_write(call, link->server.reader.framed, link->server.out);
    link_wake(link);
}

void link_relay(Link *link)
{
    link_call(link, link->request, NULL, NULL);
}

void link_answer(Link *link, const Message *reply)
{
    g_assert(link->request);
    message_write(reply, link->client.reader.framed, link->client.out);
    g_clear_pointer(&link->request, message_free);
    link_wake(link);
}

static void end_wait(Wait *wait, gboolean closing)
{
    g_queue_remove(&wait->link->waits, wait);
    event_free(wait->timer);
    wait->done(wait->link, closing, wait->data);
    link_wake(wait->link);
    g_free(wait);
}

static void on_waited(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short events, void *wait)
{
    end_wait(wait, FALSE);
}

void link_wait(Link *link, guint milliseconds, LinkWaitFunc done, gpointer data)
{
    g_assert(link->state == LINK_CALLS);

    Wait *wait = g_new(Wait, 1);
    *wait = (Wait){link, evtimer_new(link->setup->base, on_waited, wait), done, data};
    g_queue_push_tail(&link->waits, wait);
    event_add(wait->timer, &(struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000L});
}

void link_hold(Link *link)
{
    link->holds++;
}

void link_release(Link *link)
{
    link->holds--;
    link_wake(link);
}

/* A reply that waits for a client who is gone would block the owner's for ever. */
gboolean link_is_held(const Link *link)
{
    return link->holds > 0 && link->state == LINK_CALLS &&
           (!link->client.error || evbuffer_get_length(link->client.out) < LINK_BUFFER_BYTES);
}

gboolean link_client_has_left(const Link *link)
{
    return link->holds > 0 && link->client.ended;
}

void link_drop_callbacks(Link *link)
{
    for (Call *call; (call = g_queue_pop_head(&link->calls)); g_free(call))
        if (call->done)
            call->done(link, NULL, call->data);
    while (!g_queue_is_empty(&link->waits))
        end_wait(g_queue_peek_head(&link->waits), TRUE);
    g_clear_pointer(&link->request, message_free);
}

/* Whether all that is under way is the client's own call, or nothing. */
static gboolean only_relaying(Link *link)
{
    const Call *oldest = g_queue_peek_head(&link->calls);

    return g_queue_is_empty(&link->waits) && (!oldest || (!oldest->done && link->calls.length == 1));
}

/* The peers may well understand each other where we do not. */
static void step_aside(Link *link, const char *reason)
{
    if (!only_relaying(link)) {
        link_close(link, "out-of-step", reason);
        return;
    }
    link_stop_reading_messages(link, reason);
    link_drop_callbacks(link);
}

static ReadStatus collect(Peer *peer)
{
    if (evbuffer_get_length(peer->in) == 0)
        return READ_MORE;
    if (!peer->partial)
        peer->partial = message_new();
    return reader_collect(&peer->reader, peer->in, peer->partial);
}

static gboolean close_if_too_large(Link *link, const Peer *peer)
{
    if (!peer->partial || peer->partial->body->len + (gsize)peer->partial->frames->len * sizeof(guint32) <=
                              link->setup->max_message_bytes)
        return FALSE;
    link_close(link, "message-too-large", "a message is larger than max-message-mib allows");
    return TRUE;
}

static gboolean stream_reply(Link *link)
{
    if (evbuffer_get_length(link->client.out) >= LINK_BUFFER_BYTES && !link->server.ended)
        return FALSE;

    ReadStatus status = reader_stream(&link->server.reader, link->server.in, link->client.out);
    if (status == READ_DONE) {
        g_free(g_queue_pop_head(&link->calls));
        g_clear_pointer(&link->request, message_free);
    } else if (status != READ_MORE) {
        step_aside(link, "the server sent a reply that unskew cannot follow");
    }
    return status == READ_DONE;
}

static gboolean collect_reply(Link *link)
{
    ReadStatus status = collect(&link->server);

    if (close_if_too_large(link, &link->server) || status == READ_MORE)
        return FALSE;
    if (status != READ_DONE) {
        link_close(link, "server-garbage",
                   link->server.reader.framed
                       ? "the server's reply is not a Thrift message"
                       : "the server's reply is not a Thrift message; it may expect SASL, which this "
                         "client does not use");
        return FALSE;
    }

    g_autoptr(Message) reply = g_steal_pointer(&link->server.partial);
    g_autofree Call *call = g_queue_pop_head(&link->calls);
    call->done(link, reply, call->data);
    return TRUE;
}

static gboolean take_reply(Link *link)
{
    const Call *oldest = g_queue_peek_head(&link->calls);

    if (!oldest)
        return FALSE;
    return oldest->done ? collect_reply(link) : stream_reply(link);
}

static gboolean client_is_mid_message(const Link *link)
{
    return link->client.partial || evbuffer_get_length(link->client.in) > 0;
}

/* READ_MORE too if the link has closed. */
static ReadStatus collect_request(Link *link)
{
    ReadStatus status = collect(&link->client);

    if (close_if_too_large(link, &link->client))
        return READ_MORE;
    if (status == READ_MALFORMED) {
        link_close(link, "client-garbage", "the client sent something that is not a Thrift message");
        return READ_MORE;
    }
    if (status == READ_MORE && link->client.ended && client_is_mid_message(link))
        link_close(link, "client-vanished", "the client left in the middle of a message");
    return status;
}

static gboolean take_request(Link *link)
{
    if (link->request || link->server.ended || evbuffer_get_length(link->client.out) >= LINK_BUFFER_BYTES)
        return FALSE;

    ReadStatus status = collect_request(link);
    if (status == READ_MORE)
        return FALSE;

    link->request = g_steal_pointer(&link->client.partial);
    if (status == READ_SHARED_FRAME || message_kind(link->request) != MESSAGE_CALL) {
        message_write(link->request, link->server.reader.framed, link->server.out);
        step_aside(link, "the client does not send one call at a time");
        return FALSE;
    }
    link->setup->on_request(link, link->setup->owner);
    return TRUE;
}

static void end_with_server(Link *link)
{
    gboolean awaited = link->request || !only_relaying(link);

    if (only_relaying(link))
        evbuffer_add_buffer(link->client.out, link->server.in);
    if (awaited)
        link_close(link, "server-vanished", "the server closed the connection before it had answered");
    else
        link_close(link, link->client.ended ? NULL : "server-closed", "the server closed an idle connection");
}

/* A client that waits for an answer may only have shut its sending side. */
static void end_with_client(Link *link)
{
    const Call *oldest = g_queue_peek_head(&link->calls);

    if (!link->request)
        link_close(link, only_relaying(link) ? NULL : "client-vanished",
                   "the client left while its statement was starting");
    else if (link->calls.length == 1 && oldest->is_request && g_queue_is_empty(&link->waits))
        link_pass_on_end(link);
}

void link_advance_calls(Link *link)
{
    gboolean moved = TRUE;

    while (moved && link->state == LINK_CALLS)
        moved = take_reply(link) || (link->state == LINK_CALLS && take_request(link));
    if (link->state != LINK_CALLS)
        return;

    if (link->server.ended)
        end_with_server(link);
    else if (link->client.ended && !client_is_mid_message(link) && !link_is_held(link))
        end_with_client(link);
}

void link_advance_refusal(Link *link)
{
    if (collect_request(link) == READ_MORE)
        return;

    g_autoptr(Message) exception = codec_exception(link->client.partial, link->refusal);
    message_write(exception, FALSE, link->client.out);
    link_close(link, NULL, NULL);
}
