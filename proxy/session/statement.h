/*
 * The life of a statement that unskew has something to say about, up to the server's handle for it.
 *
 *   check the rewrite --passed--> send the rewrite --refused before it could run--+
 *          +--rejected or timed out--> send the original <------------------------+
 *
 * The client normally gets the server's own reply. If the check is slow, an asynchronous client gets a
 * handle of ours, so that it can cancel, and the statement goes on whether or not the client polls.
 */
#pragma once

#include "session/registry.h"
#include "wire/link.h"

/* Settles the link's ExecuteStatement. Takes over the result. */
void statement_start(Link *link, Session *session, UnskewResult *result, Mode mode);
