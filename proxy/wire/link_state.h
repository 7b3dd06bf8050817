/* What link.c (sockets, opening and closing) and link_calls.c (messages) share. */
#pragma once

#include "wire/dial.h"
#include "wire/handshake.h"
#include "wire/link.h"
#include "wire/reader.h"

/* While this much waits to be written to one peer, nothing more is read from the other. */
#define LINK_BUFFER_BYTES ((gsize)256 * 1024)

typedef enum {
    LINK_GREETING, /* the client has not shown what it speaks */
    LINK_DIALING,
    LINK_HANDSHAKE,
    LINK_CALLS,
    LINK_UNREAD,    /* bytes pass both ways, and nothing is rewritten */
    LINK_REFUSING,  /* no server: a client without SASL can be told only in reply to a call */
    LINK_FLUSHING,  /* the server is closed; the client gets what it is owed */
    LINK_LINGERING, /* closing with unread input would reset the connection and lose that */
    LINK_CLOSED,
} LinkState;

typedef struct {
    struct bufferevent *socket;
    struct evbuffer *in;
    struct evbuffer *out;
    Reader reader;
    Message *partial;
    gboolean ended; /* it will send no more */
    gboolean shut;  /* we will send it no more */
    int error;
} Peer;

struct Link {
    const LinkSetup *setup;
    char *client_name;
    LinkState state;
    Greeting greeting;
    guint handshake_messages;
    Peer client;
    Peer server;
    Dial *dial;
    char *refusal;
    struct event *wake; /* runs the state machine soon; as a timer, it ends the lingering */
    gboolean advancing;
    Message *request;
    GQueue calls; /* sent and not yet answered, oldest first */
    GQueue waits;
    guint holds;
};

/* link.c */
void link_wake(Link *link);
/* The one way out of the working states. A NULL code means that there is nothing to report. */
void link_close(Link *link, const char *code, const char *reason);
void link_stop_reading_messages(Link *link, const char *reason);
/* The client is done and nothing more will be sent: pass its end of input on to the server. */
void link_pass_on_end(Link *link);

/* link_calls.c */
gboolean link_is_held(const Link *link);
void link_advance_calls(Link *link);
void link_advance_refusal(Link *link);
void link_drop_callbacks(Link *link);
