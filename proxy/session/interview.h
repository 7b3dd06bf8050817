/*
 * Answers the library's questions about one statement from the user's session, each once, within limits.
 * Nothing that it learns outlives it.
 */
#pragma once

#include <unskew/unskew.h>

#include "session/transcript.h"

typedef struct {
    guint lookups;
    gint64 microseconds;
} Allowance;

/* Why a question went unanswered. */
typedef struct {
    const char *code;
    const char *reason;
} Gap;

typedef struct {
    const Operation *operation; /* a lookup stops early if this is cancelled */
    Allowance needed;
    Allowance optional; /* for statistics and plans */
    /* A lookup has ended. Unless the link is closing or the operation is cancelled, ask again. */
    void (*on_reply)(Link *link, gboolean closing, gpointer data);
    gpointer data;
} InterviewSetup;

typedef struct {
    InterviewSetup setup; /* with what is left of each allowance */
    Link *link;
    UnskewFacts *facts;
    gboolean has_new_facts; /* for the owner to clear */
    GPtrArray *gaps;        /* of static Gap, each once */
    Transcript *transcript;
    GHashTable *settled; /* the questions that were answered or given up */
    Allowance *paying;   /* for the lookup under way */
    gint64 paying_since;
    gboolean wants_optional; /* turned off, they are not missed */
    gboolean has_asked_for_plan;
    gboolean is_over; /* the needed questions have used up their allowance */
} Interview;

/* In the order in which to ask them. */
typedef enum {
    ROUND_VARIABLES,
    ROUND_NEEDED,
    ROUND_OPTIONAL,
} Round;

/* The policy's limits. The statement's own timeout counts too, where it is the shorter. */
InterviewSetup interview_limits(const Policy *policy, const Message *execute);
/* `execute` is the client's request. */
Interview *interview_new(Link *link, const Message *execute, const InterviewSetup *setup);
void interview_free(Interview *interview);
/* Settles the round's questions. FALSE if it has to wait for a lookup. */
gboolean interview_ask(Interview *interview, const GPtrArray *questions, Round round);
