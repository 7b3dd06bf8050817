#include "diagnose/load.h"

/* Spark's default, and a middling job on Hive. */
#define USUAL_REDUCERS 200
#define SKEWED_SHARES 1.5
#define FEWEST_HEAVY_ROWS 100
/* Several lesser values can meet on one reducer. */
#define HOT_PART_OF_A_SHARE 10

static guint number_set(Inquiry *inquiry, const char *setting)
{
    gint64 number = 0;

    return inquiry_need_number(inquiry, setting, &number) ? (guint)CLAMP(number, 0, G_MAXINT) : 0;
}

static guint reducers_of(const Survey *survey, const Subject *subject)
{
    Inquiry *inquiry = survey->scopes->inquiry;
    guint fixed = survey->options->reducers;

    if (fixed == 0)
        fixed = number_set(inquiry, survey->is_spark ? "spark.sql.shuffle.partitions" : REDUCERS_SETTING);
    if (fixed > 0)
        return fixed;

    guint planned = plan_reducers(subject->join);
    guint most = planned > 0 ? number_set(inquiry, "hive.exec.reducers.max") : USUAL_REDUCERS;
    return planned > 0 && (most == 0 || planned < most) ? planned : most;
}

void load_find_reducers(const Survey *survey, Subject *subject)
{
    static const char *const methods[] = {
        [UNSKEW_JOIN_SHUFFLE] = "shuffle", [UNSKEW_JOIN_MAP] = "map", [UNSKEW_JOIN_BUCKET] = "bucket"};

    subject->report->reducers = reducers_of(survey, subject);
    if (subject->plan.is_known)
        subject->report->method = methods[subject->plan.method];
}

static gboolean shuffles_nulls(const Survey *survey, const Subject *subject, Side side, Relief relief)
{
    const UnskewSideReport *sides = subject->report->sides;

    for (guint i = 0; i < subject->parts->len; i++)
        if (subject_part(subject, i)->is_null_safe)
            return TRUE;
    if (side == SIDE_LEFT && relief.drops_left_nulls)
        return FALSE;
    return sides[side].is_preserved || (sides[!side].is_preserved && !survey->filters_nulls);
}

gboolean repeat_is_hot(const Subject *subject, const Repeat *repeat, Side side)
{
    const UnskewJoinReport *report = subject->report;
    gint64 rows = report->sides[SIDE_LEFT].rows + report->sides[SIDE_RIGHT].rows;

    return !repeat->has_null && repeat->rows[side] > repeat->rows[!side] &&
           repeat->rows[side] > rows / HOT_PART_OF_A_SHARE / report->reducers &&
           repeat->rows[side] >= FEWEST_HEAVY_ROWS / HOT_PART_OF_A_SHARE;
}

static gboolean is_spread(const Subject *subject, const Repeat *repeat, Relief relief)
{
    if (repeat->has_null)
        return relief.spreads_nulls;
    return relief.spreads_hot_values &&
           (repeat_is_hot(subject, repeat, SIDE_LEFT) || repeat_is_hot(subject, repeat, SIDE_RIGHT));
}

Load load_of(const Survey *survey, const Subject *subject, Relief relief)
{
    const UnskewSideReport *sides = subject->report->sides;
    gboolean keeps_nulls[2];
    gint64 most = 0;
    Load load = {0};

    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        keeps_nulls[side] = shuffles_nulls(survey, subject, side, relief);
        load.rows += (double)(sides[side].rows - (keeps_nulls[side] ? 0 : sides[side].nulls));
    }
    for (guint i = 0; i < subject->repeats->len; i++) {
        const Repeat *repeat = g_ptr_array_index(subject->repeats, i);
        gint64 rows = 0;
        for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
            rows += !repeat->has_null || keeps_nulls[side] ? repeat->rows[side] : 0;
        if (rows > most && !is_spread(subject, repeat, relief)) {
            most = rows;
            load.heaviest = repeat;
        }
    }

    double share = load.rows > 0 ? MIN((double)most / load.rows, 1) : 0;
    load.busiest = share + (1 - share) / subject->report->reducers;
    return load;
}

gboolean load_is_skewed(const Subject *subject, Load load)
{
    return load.heaviest && !plan_has_no_shuffle(subject->plan) &&
           load.busiest * subject->report->reducers > SKEWED_SHARES &&
           load.heaviest->rows[SIDE_LEFT] + load.heaviest->rows[SIDE_RIGHT] >= FEWEST_HEAVY_ROWS;
}
