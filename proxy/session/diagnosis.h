/*
 * DIAGNOSE UNSKEW: runs the library's probes in the user's session, one at a time.
 *
 * An asynchronous client gets a handle at once, and a synchronous one when the result is ready. Cancelling or
 * closing that handle, the statement's timeout, and the client's leaving each stop the probe that runs.
 */
#pragma once

#include "session/registry.h"
#include "wire/link.h"

/* Settles the link's ExecuteStatement, which holds `sql`. */
void diagnosis_start(Link *link, Session *session, const Settings *settings, Text sql);
