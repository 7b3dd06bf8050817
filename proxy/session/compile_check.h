/*
 * Asks the server, in the user's session, whether it can compile a rewrite: EXPLAIN, wait, read, close.
 *
 * Spark, Hive with async compile, and any server answering a synchronous call report a failure to
 * compile just as they report a failure to run. Only asking first tells the two apart.
 */
#pragma once

#include <unskew/unskew.h>

#include "session/registry.h"
#include "wire/link.h"

typedef enum {
    CHECK_PASSED,
    CHECK_REJECTED,
    CHECK_TIMED_OUT,
    CHECK_LINK_CLOSING,
} CheckVerdict;

typedef struct {
    const Operation *operation; /* the check stops early if this is cancelled */
    gint64 deadline;
    /* The server is taking its time. `promises_rows` is what its handle said of the EXPLAIN. */
    void (*on_slow)(Link *link, gboolean promises_rows, gpointer data);
    void (*on_verdict)(Link *link, CheckVerdict verdict, gpointer data);
    gpointer data;
} CheckSetup;

/* `execute` is the client's request, whose session, settings and vendor fields the EXPLAIN shares. */
void compile_check_start(Link *link, const Message *execute, const UnskewResult *rewrite,
                         const CheckSetup *setup);
