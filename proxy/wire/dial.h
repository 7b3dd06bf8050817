/* Connects to a server, trying each of its addresses in turn. */
#pragma once

#include <event2/bufferevent.h>
#include <glib.h>
#include <netdb.h>

typedef struct Dial Dial;

/* Gets the connection, or NULL and why. Never runs before `dial_new` returns, and may free the dial. */
typedef void (*DialFunc)(struct bufferevent *server, const char *failure, gpointer data);

Dial *dial_new(struct event_base *base, const struct addrinfo *addresses, guint timeout_seconds,
               DialFunc done, gpointer data);
void dial_free(Dial *dial);

/* No delay for small calls, and keepalive to find a dead peer behind a query that is silent for hours. */
void dial_tune_socket(evutil_socket_t socket);
