/* How the server would run a join of the statement as the user wrote it. */
#pragma once

#include "analysis/joins.h"

#define REDUCERS_SETTING "mapreduce.job.reduces"

typedef struct {
    gboolean is_known;
    UnskewJoinMethod method;
    gint64 bytes; /* or -1 */
} JoinPlan;

/* Asks for the plan, if the caller allows. */
JoinPlan plan_of(const Source *join);
/* How many Hive would give it, or 0 if that is not known. May ask for settings. */
guint plan_reducers(const Source *join);

static inline gboolean plan_has_no_shuffle(JoinPlan plan)
{
    return plan.is_known && plan.method != UNSKEW_JOIN_SHUFFLE;
}
