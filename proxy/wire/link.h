/*
 * One client connection and the server connection that belongs to it.
 *
 * A link hands its owner the client's calls one at a time. The owner settles each, at once or later,
 * with `link_relay` or `link_answer`, and may make calls of its own at any time.
 */
#pragma once

#include <event2/event.h>
#include <netdb.h>

#include "wire/message.h"

typedef struct Link Link;

typedef struct {
    struct event_base *base;
    const char *backend_name;
    const struct addrinfo *backend;
    guint connect_timeout_seconds;
    gsize max_message_bytes;
    /* `link_request` has a new call. */
    void (*on_request)(Link *link, gpointer owner);
    /* The link is about to be freed. Every callback it held has run. */
    void (*on_closed)(Link *link, gpointer owner);
    gpointer owner;
} LinkSetup;

/* Neither runs before the function that was given it returns. Each runs exactly once. */
typedef void (*LinkReplyFunc)(Link *link, const Message *reply /* NULL if the link is closing */,
                              gpointer data);
typedef void (*LinkWaitFunc)(Link *link, gboolean closing, gpointer data);

/* The setup must outlive the link, which frees itself. */
Link *link_new(const LinkSetup *setup, evutil_socket_t client, const char *client_name);
/* Frees the link now. Not for use from its own callbacks. */
void link_abort(Link *link);

/* The call that waits to be settled, or NULL. It may be edited. */
Message *link_request(const Link *link);
/* Sends the request on; its reply streams to the client unparsed. */
void link_relay(Link *link);
void link_answer(Link *link, const Message *reply);

/* Not once the link is closing. */
void link_call(Link *link, const Message *call, LinkReplyFunc done, gpointer data);
void link_wait(Link *link, guint milliseconds, LinkWaitFunc done, gpointer data);

/*
 * While a link is held, the client's leaving does not close it, so that the owner can still end what it has
 * begun on the server. The owner must watch for that, and release the link.
 */
void link_hold(Link *link);
void link_release(Link *link);
/* Whether the link is held for a client that will send no more. */
gboolean link_client_has_left(const Link *link);

struct event_base *link_event_base(const Link *link);
/* `code` is a stable name for what happened. */
void link_log(const Link *link, GLogLevelFlags level, const char *code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
