#include "wire/dial.h"

#include <errno.h>
#include <event2/event.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

struct Dial {
    struct event_base *base;
    const struct addrinfo *next_address;
    struct timeval timeout;
    struct event *event;
    evutil_socket_t socket;
    int error;
    DialFunc done;
    gpointer data;
};

static void on_attempt_ended(evutil_socket_t socket, short events, void *data);

void dial_tune_socket(evutil_socket_t socket)
{
    const int enabled = 1;

    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &enabled, sizeof enabled);
}

static void end_attempt(Dial *dial)
{
    g_clear_pointer(&dial->event, event_free);
    if (dial->socket >= 0)
        evutil_closesocket(dial->socket);
    dial->socket = -1;
}

static void start_attempt(Dial *dial)
{
    const struct addrinfo *address = dial->next_address;

    dial->next_address = address->ai_next;
    dial->error = 0;
    dial->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (dial->socket < 0 ||
        (connect(dial->socket, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS))
        dial->error = errno;

    dial->event = event_new(dial->base, dial->socket, EV_WRITE, on_attempt_ended, dial);
    if (dial->error)
        event_active(dial->event, EV_WRITE, 0);
    else
        event_add(dial->event, &dial->timeout);
}

static void on_attempt_ended(evutil_socket_t socket, short events, void *data)
{
    Dial *dial = data;
    socklen_t size = sizeof dial->error;

    if (events & EV_TIMEOUT)
        dial->error = ETIMEDOUT;
    else if (!dial->error)
        getsockopt(socket, SOL_SOCKET, SO_ERROR, &dial->error, &size);

    if (!dial->error) {
        dial->socket = -1;
        end_attempt(dial);
        dial_tune_socket(socket);
        dial->done(bufferevent_socket_new(dial->base, socket, BEV_OPT_CLOSE_ON_FREE), NULL, dial->data);
        return;
    }
    end_attempt(dial);
    if (dial->next_address)
        start_attempt(dial);
    else
        dial->done(NULL, g_strerror(dial->error), dial->data);
}

Dial *dial_new(struct event_base *base, const struct addrinfo *addresses, guint timeout_seconds,
               DialFunc done, gpointer data)
{
    Dial *dial = g_new(Dial, 1);

    *dial = (Dial){base, addresses, {.tv_sec = timeout_seconds}, .done = done, .data = data};
    start_attempt(dial);
    return dial;
}

void dial_free(Dial *dial)
{
    end_attempt(dial);
    g_free(dial);
}
