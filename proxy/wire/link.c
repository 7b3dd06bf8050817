/* The states of a link. Every socket event ends in `advance`, which moves whatever can move. */
#include <errno.h>

#include "wire/link_state.h"

#define LINGER_SECONDS 2

static void advance(Link *link);

void link_log(const Link *link, GLogLevelFlags level, const char *code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_log(G_LOG_DOMAIN, level, "client %s: %s: %s", link->client_name, code, text);
}

static void on_ready(G_GNUC_UNUSED struct bufferevent *socket, void *link)
{
    advance(link);
}

static void on_ended(struct bufferevent *socket, short events, void *data)
{
    Link *link = data;
    Peer *peer = socket == link->client.socket ? &link->client : &link->server;

    if (events & BEV_EVENT_ERROR)
        peer->error = errno ? errno : EIO;
    /* After a failed write, the server's last words may still be there to read. */
    if (events & BEV_EVENT_READING || peer == &link->client)
        peer->ended = TRUE;
    advance(link);
}

static void peer_attach(Link *link, Peer *peer, struct bufferevent *socket)
{
    peer->socket = socket;
    peer->in = bufferevent_get_input(socket);
    peer->out = bufferevent_get_output(socket);
    bufferevent_setcb(socket, on_ready, on_ready, on_ended, link);
    bufferevent_enable(socket, EV_READ | EV_WRITE);
}

static void peer_close(Peer *peer)
{
    g_clear_pointer(&peer->socket, bufferevent_free);
    g_clear_pointer(&peer->partial, message_free);
}

static void peer_shut(Peer *peer)
{
    if (!peer->shut && evbuffer_get_length(peer->out) == 0) {
        peer->shut = TRUE;
        shutdown(bufferevent_getfd(peer->socket), SHUT_WR);
    }
}

/* Not libevent's read watermark: at it, version 2.1 runs the read callback in a busy loop. */
static void peer_pace(Peer *peer, gboolean needs_more)
{
    if (!peer->socket || peer->ended)
        return;

    gboolean wanted = needs_more || evbuffer_get_length(peer->in) < LINK_BUFFER_BYTES;
    if (wanted == ((bufferevent_get_enabled(peer->socket) & EV_READ) != 0))
        return;
    if (wanted)
        bufferevent_enable(peer->socket, EV_READ);
    else
        bufferevent_disable(peer->socket, EV_READ);
}

void link_close(Link *link, const char *code, const char *reason)
{
    if (code)
        link_log(link, G_LOG_LEVEL_WARNING, code, "%s", reason);
    link->state = LINK_FLUSHING;
    g_clear_pointer(&link->dial, dial_free);
    peer_close(&link->server);
    link_drop_callbacks(link);
}

void link_stop_reading_messages(Link *link, const char *reason)
{
    link_log(link, G_LOG_LEVEL_MESSAGE, "relayed-unread", "%s, so nothing on this connection is rewritten",
             reason);
    link->state = LINK_UNREAD;
}

void link_pass_on_end(Link *link)
{
    peer_shut(&link->server);
}

static void refuse(Link *link, const char *failure)
{
    g_autofree char *reason =
        g_strdup_printf("cannot reach the server %s: %s", link->setup->backend_name, failure);

    link_log(link, G_LOG_LEVEL_WARNING, "server-unreachable", "%s", reason);
    link->refusal = g_strconcat("unskew: ", reason, NULL);
    if (link->greeting == GREETING_NOSASL) {
        link->state = LINK_REFUSING;
        return;
    }
    if (link->greeting == GREETING_SASL_PLAIN || link->greeting == GREETING_SASL_OTHER)
        handshake_refuse(link->client.out, link->refusal);
    link_close(link, NULL, NULL);
}

static void on_dialed(struct bufferevent *server, const char *failure, gpointer data)
{
    Link *link = data;

    g_clear_pointer(&link->dial, dial_free);
    if (server)
        peer_attach(link, &link->server, server);

    if (!server)
        refuse(link, failure);
    else if (link->greeting == GREETING_NOSASL)
        link->state = LINK_CALLS;
    else if (link->greeting == GREETING_SASL_PLAIN)
        link->state = LINK_HANDSHAKE;
    else if (link->greeting == GREETING_SASL_OTHER)
        link_stop_reading_messages(link, "the client uses a SASL mechanism other than PLAIN");
    else
        link_stop_reading_messages(link, link->greeting == GREETING_TLS ? "the client uses TLS"
                                                                        : "the client uses HTTP");
    advance(link);
}

static void advance_greeting(Link *link)
{
    const LinkSetup *setup = link->setup;

    link->greeting = handshake_recognise(link->client.in);
    if (link->greeting == GREETING_GARBAGE) {
        link_close(link, "client-garbage", "the first bytes are not those of a HiveServer2 client");
    } else if (link->greeting != GREETING_INCOMPLETE) {
        link->state = LINK_DIALING;
        link->dial = dial_new(setup->base, setup->backend, setup->connect_timeout_seconds, on_dialed, link);
    } else if (link->client.ended) {
        gboolean port_probe = evbuffer_get_length(link->client.in) == 0;
        link_close(link, port_probe ? NULL : "client-vanished",
                   "the client left in the middle of its first message");
    }
}

static void advance_handshake(Link *link)
{
    HandshakeStatus client =
        handshake_relay_client(&link->handshake_messages, link->client.in, link->server.out);
    HandshakeStatus server = handshake_relay_server(link->server.in, link->client.out);

    if (client == HANDSHAKE_MALFORMED) {
        link_close(link, "client-garbage", "the client's SASL handshake is malformed");
    } else if (server == HANDSHAKE_ACCEPTED && client == HANDSHAKE_ACCEPTED) {
        link->client.reader.framed = link->server.reader.framed = TRUE;
        link->state = LINK_CALLS;
    } else if (server != HANDSHAKE_MORE) {
        link_log(link, G_LOG_LEVEL_MESSAGE, "login-refused",
                 "the server did not accept the SASL PLAIN login");
        link->state = LINK_UNREAD;
    } else if (link->server.ended) {
        link_close(link, "server-vanished", "the server left during the SASL handshake");
    } else if (link->client.ended && client == HANDSHAKE_MORE) {
        link_close(link, "client-vanished", "the client left during the SASL handshake");
    } else if (link->client.ended && evbuffer_get_length(link->client.in) == 0) {
        link_pass_on_end(link);
    }
}

static void pour(Peer *from, Peer *to)
{
    if (evbuffer_get_length(to->out) < LINK_BUFFER_BYTES)
        evbuffer_add_buffer(to->out, from->in);
}

static void advance_unread(Link *link)
{
    pour(&link->client, &link->server);
    pour(&link->server, &link->client);
    if (link->server.ended && evbuffer_get_length(link->server.in) == 0)
        link_close(link, NULL, NULL);
    else if (link->client.ended && evbuffer_get_length(link->client.in) == 0)
        link_pass_on_end(link);
}

static void advance_closing(Link *link)
{
    evbuffer_drain(link->client.in, evbuffer_get_length(link->client.in));
    if (link->client.error) {
        link->state = LINK_CLOSED;
        return;
    }
    if (evbuffer_get_length(link->client.out) > 0)
        return;
    if (link->client.ended) {
        link->state = LINK_CLOSED;
    } else if (link->state == LINK_FLUSHING) {
        peer_shut(&link->client);
        link->state = LINK_LINGERING;
        event_add(link->wake, &(struct timeval){.tv_sec = LINGER_SECONDS});
    }
}

static void step(Link *link)
{
    if (link->client.error && link->state != LINK_GREETING && link->state < LINK_FLUSHING &&
        !link_is_held(link)) {
        g_autofree char *reason =
            g_strconcat("the client's connection broke: ", g_strerror(link->client.error), NULL);
        link_close(link, "client-vanished", reason);
    }
    switch (link->state) {
    case LINK_GREETING:
        advance_greeting(link);
        break;
    case LINK_HANDSHAKE:
        advance_handshake(link);
        break;
    case LINK_CALLS:
        link_advance_calls(link);
        break;
    case LINK_UNREAD:
        advance_unread(link);
        break;
    case LINK_REFUSING:
        link_advance_refusal(link);
        break;
    case LINK_FLUSHING:
    case LINK_LINGERING:
        advance_closing(link);
        break;
    case LINK_DIALING:
    case LINK_CLOSED:
        break;
    }
}

static void link_free(Link *link)
{
    link->setup->on_closed(link, link->setup->owner);
    peer_close(&link->client);
    event_free(link->wake);
    g_free(link->client_name);
    g_free(link->refusal);
    g_free(link);
}

static void advance(Link *link)
{
    LinkState before;

    link->advancing = TRUE;
    do {
        before = link->state;
        step(link);
    } while (link->state != before);
    link->advancing = FALSE;

    if (link->state == LINK_CLOSED) {
        link_free(link);
        return;
    }
    /* A handshake message is relayed only when whole, and may be larger than the buffer. */
    peer_pace(&link->client, link->state == LINK_HANDSHAKE && link->handshake_messages < 2);
    peer_pace(&link->server, link->state == LINK_HANDSHAKE);
}

static void on_wake(G_GNUC_UNUSED evutil_socket_t socket, short events, void *data)
{
    Link *link = data;

    if (events & EV_TIMEOUT)
        link->state = LINK_CLOSED;
    advance(link);
}

void link_wake(Link *link)
{
    if (!link->advancing && link->state != LINK_LINGERING)
        event_active(link->wake, EV_WRITE, 0);
}

Link *link_new(const LinkSetup *setup, evutil_socket_t client, const char *client_name)
{
    Link *link = g_new0(Link, 1);

    link->setup = setup;
    link->client_name = g_strdup(client_name);
    link->wake = event_new(setup->base, -1, EV_PERSIST, on_wake, link);
    dial_tune_socket(client);
    peer_attach(link, &link->client, bufferevent_socket_new(setup->base, client, BEV_OPT_CLOSE_ON_FREE));
    return link;
}

void link_abort(Link *link)
{
    link_close(link, NULL, NULL);
    link_free(link);
}

struct event_base *link_event_base(const Link *link)
{
    return link->setup->base;
}
