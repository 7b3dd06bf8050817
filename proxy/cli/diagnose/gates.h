/* --max-null-share and --min-match-rate: which joins cross them, and which could not be checked. */
#pragma once

#include <unskew/diagnose.h>

typedef enum {
    GATE_NULL_SHARE,
    GATE_MATCH_RATE,
    GATE_COUNT,
} Gate;

typedef struct {
    gboolean is_set[GATE_COUNT];
    double limits[GATE_COUNT];
    GStrv exempt; /* the names of right sides; may be NULL */
} Gates;

typedef struct {
    Gate gate;
    double limit;
    gboolean is_crossed; /* or else it could not be checked */
    guint line;
    gint join;    /* as an index of the report's joins; -1 for the whole statement */
    int side;     /* if it is crossed */
    double share; /* likewise */
    char *text;
} GateNote;

/* That of its flag, without the dashes. */
const char *gate_name(Gate gate);
/* The text is as 0.2 or 20%; NULL leaves the gate open. */
gboolean gates_set(Gates *gates, Gate gate, const char *text, GError **error);
/* Of GateNote; empty if the statement passes. */
GPtrArray *gates_check(const Gates *gates, const UnskewReport *report);
