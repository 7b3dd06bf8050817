#include "cli/diagnose/words.h"

#include <string.h>

#define SMALLEST_SHARE 0.001
/* Of a reducer's even share. */
#define NOTABLE_PART 0.1

const char *side_name(int side)
{
    return side == LEFT ? "left" : "right";
}

double share_of(gint64 part, gint64 rows)
{
    return rows > 0 ? (double)part / (double)rows : 0;
}

G_GNUC_PRINTF(1, 2) static Figure figure(const char *format, ...)
{
    Figure made;
    va_list arguments;

    va_start(arguments, format);
    g_vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

Figure count_figure(gint64 count)
{
    if (count < 1000)
        return figure("%" G_GINT64_FORMAT, count);
    return figure("%s,%03d", count_figure(count / 1000).text, (int)(count % 1000));
}

Figure short_count_figure(gint64 count)
{
    const char *unit = "MGTPE";
    double scaled = (double)count / 1e6;

    if (scaled < 1)
        return count_figure(count);
    for (; scaled >= 999.95; unit++)
        scaled /= 1000;
    return figure("%.1f%c", scaled, *unit);
}

Figure share_figure(double share)
{
    if (share <= 0 || share >= 1)
        return figure("%d%%", share <= 0 ? 0 : 100);
    if (share < SMALLEST_SHARE || share > 1 - SMALLEST_SHARE)
        return figure("%s%%", share < SMALLEST_SHARE ? "<0.1" : ">99.9");
    return figure("%.1f%%", 100 * share);
}

Figure part_figure(gint64 part, gint64 rows)
{
    return rows > 0 ? share_figure(share_of(part, rows)) : figure("-");
}

const char *plural(gint64 count)
{
    return count == 1 ? "" : "s";
}

static int compare_ranks(gconstpointer first, gconstpointer second)
{
    guint ranks[] = {(*(const UnskewJoinReport *const *)first)->rank,
                     (*(const UnskewJoinReport *const *)second)->rank};

    return (ranks[0] > ranks[1]) - (ranks[0] < ranks[1]);
}

GPtrArray *joins_by_rank(const UnskewReport *report)
{
    GPtrArray *joins = g_ptr_array_new();

    g_ptr_array_extend(joins, report->joins, NULL, NULL);
    g_ptr_array_sort(joins, compare_ranks);
    return joins;
}

int leading_side(const UnskewJoinReport *join)
{
    return g_str_equal(join->kind, "right") ? RIGHT : LEFT;
}

/* An inner join drops its NULL keys before the shuffle. */
static gint64 shuffled_nulls(const UnskewJoinReport *join, int side)
{
    return join->sides[LEFT].is_preserved || join->sides[RIGHT].is_preserved ? join->sides[side].nulls : 0;
}

static const UnskewKeyValue *top_value(const UnskewSideReport *side)
{
    for (guint i = 0; i < side->values->len; i++) {
        const UnskewKeyValue *value = g_ptr_array_index(side->values, i);
        if (!g_ptr_array_find(value->parts, NULL, NULL))
            return value;
    }
    return NULL;
}

/* The rows of its most frequent key, if they are more than a reducer's even share of the side. */
static gint64 heaviest_rows(const UnskewJoinReport *join, int side)
{
    const UnskewKeyValue *top = top_value(&join->sides[side]);
    gint64 rows = MAX(shuffled_nulls(join, side), top ? top->rows : 0);

    return share_of(rows, join->sides[side].rows) * join->reducers > 1 ? rows : 0;
}

int hot_side(const UnskewJoinReport *join)
{
    if (join->problem || !join->is_skewed)
        return -1;
    if (heaviest_rows(join, LEFT) != heaviest_rows(join, RIGHT))
        return heaviest_rows(join, LEFT) > heaviest_rows(join, RIGHT) ? LEFT : RIGHT;
    return join->sides[LEFT].rows >= join->sides[RIGHT].rows ? LEFT : RIGHT;
}

const UnskewSideReport *shown_side(const UnskewJoinReport *join)
{
    return &join->sides[hot_side(join) >= 0 ? hot_side(join) : leading_side(join)];
}

const UnskewKeyValue *hot_value(const UnskewJoinReport *join)
{
    const UnskewKeyValue *top = hot_side(join) >= 0 ? top_value(shown_side(join)) : NULL;

    return top && top->rows == heaviest_rows(join, hot_side(join)) ? top : NULL;
}

const UnskewNullOrigin *hot_origin(const UnskewJoinReport *join)
{
    const UnskewSideReport *side = shown_side(join);

    if (hot_side(join) < 0 || side->origins->len == 0 || heaviest_rows(join, hot_side(join)) != side->nulls)
        return NULL;
    return g_ptr_array_index(side->origins, 0);
}

static gboolean is_all_null(const UnskewKeyValue *value)
{
    for (guint i = 0; i < value->parts->len; i++)
        if (g_ptr_array_index(value->parts, i))
            return FALSE;
    return TRUE;
}

/* NULL is left out, since it has a count of its own. */
GPtrArray *notable_values(const UnskewJoinReport *join, int side)
{
    const UnskewSideReport *counts = &join->sides[side];
    GPtrArray *values = g_ptr_array_new();

    for (guint i = 0; i < counts->values->len; i++) {
        UnskewKeyValue *value = g_ptr_array_index(counts->values, i);
        if (!is_all_null(value) &&
            (values->len == 0 || share_of(value->rows, counts->rows) * join->reducers >= NOTABLE_PART))
            g_ptr_array_add(values, value);
    }
    return values;
}

gboolean is_shuffled(const UnskewJoinReport *join)
{
    return !join->problem && !g_str_equal(join->method, "map") && !g_str_equal(join->method, "bucket");
}

char *describe_counts(const UnskewReport *report)
{
    GString *text = g_string_new(NULL);
    guint skewed = 0;
    guint unmeasured = 0;
    gboolean is_sampled = FALSE;

    for (guint i = 0; i < report->joins->len; i++) {
        const UnskewJoinReport *join = g_ptr_array_index(report->joins, i);
        unmeasured += join->problem != NULL;
        skewed += hot_side(join) >= 0;
        is_sampled |= !join->problem && join->is_sampled;
    }
    g_string_printf(text, "%u join%s", report->joins->len, plural(report->joins->len));
    if (unmeasured < report->joins->len)
        g_string_append_printf(text, ", %u skewed", skewed);
    if (unmeasured > 0)
        g_string_append_printf(text, ", %u not measured", unmeasured);
    if (is_sampled)
        g_string_append(text, "; estimated from a sample");
    return g_string_free(text, FALSE);
}

char *describe_join(const UnskewJoinReport *join)
{
    g_autofree char *kind = g_ascii_strup(join->kind, -1);

    if (g_str_equal(join->kind, "inner") || g_str_equal(join->kind, "other"))
        return g_strconcat("JOIN ", join->sides[RIGHT].name, NULL);
    return g_strconcat(kind, " JOIN ", join->sides[RIGHT].name, NULL);
}

const char *describe_state(const UnskewJoinReport *join)
{
    if (join->problem)
        return "not measured";
    if (join->is_skewed)
        return "skewed";
    if (is_shuffled(join))
        return "not skewed";
    return g_str_equal(join->method, "map") ? "map join" : "bucket join";
}

char *describe_key(const UnskewSideReport *side)
{
    /* The key itself may be one call with several arguments. */
    return strstr(side->types, ", ") ? g_strconcat("(", side->key, ")", NULL) : g_strdup(side->key);
}

char *describe_keys(const UnskewJoinReport *join)
{
    g_autofree char *left = describe_key(&join->sides[LEFT]);
    g_autofree char *right = describe_key(&join->sides[RIGHT]);

    return g_strconcat(left, " = ", right, NULL);
}

char *describe_types(const UnskewJoinReport *join)
{
    if (g_str_equal(join->sides[LEFT].types, join->sides[RIGHT].types))
        return g_strdup(join->sides[LEFT].types);
    return g_strconcat(join->sides[LEFT].types, " on the left; ", join->sides[RIGHT].types, " on the right",
                       NULL);
}

char *describe_reducers(const UnskewJoinReport *join)
{
    GString *text = g_string_new(NULL);

    if (!is_shuffled(join))
        g_string_printf(text, "none, in a %s join; in a shuffle, ", join->method);
    g_string_append_printf(text, "the busiest of %s %s %s, %.1f times an even share",
                           count_figure(join->reducers).text, is_shuffled(join) ? "gets" : "would get",
                           share_figure(join->busiest_before).text, join->busiest_before * join->reducers);
    if (join->rule)
        g_string_append_printf(text, "; with %s, %s", join->rule, share_figure(join->busiest_after).text);
    return g_string_free(text, FALSE);
}

char *describe_cause(const UnskewJoinReport *join)
{
    int hot = hot_side(join);
    const UnskewSideReport *side = shown_side(join);
    gint64 rows = hot >= 0 ? heaviest_rows(join, hot) : 0;
    const UnskewKeyValue *top = hot_value(join);
    g_autofree char *key = describe_key(side);

    if (rows == 0)
        return g_strdup_printf("the values of %s fall on few of the reducers", key);
    if (top)
        return g_strdup_printf("%s is %s in %s of the %s rows", key, top->text,
                               part_figure(rows, side->rows).text, side_name(hot));

    const UnskewNullOrigin *origin = hot_origin(join);
    return g_strdup_printf("%s is NULL in %s of the %s rows%s%s", key, part_figure(rows, side->rows).text,
                           side_name(hot),
                           !origin                  ? ""
                           : side->origins->len > 1 ? ", most often "
                                                    : ", ",
                           origin ? origin->text : "");
}

char *describe_limits(const UnskewJoinReport *join)
{
    static const char sampled[] = "the left side is a sample: its rows are scaled up, but not its distinct "
                                  "keys or the right side's matches";
    static const char by_key[] = "ON tests more than the key, so matches and rows out are upper limits";

    if (join->is_sampled && join->is_by_key_alone)
        return g_strconcat(sampled, "; ", by_key, NULL);
    return g_strdup(join->is_sampled ? sampled : join->is_by_key_alone ? by_key : NULL);
}

char *describe_cure(const UnskewJoinReport *join)
{
    if (!*join->cure)
        return NULL;
    if (!join->rule)
        return g_strdup(join->cure);
    return g_strdup_printf("the %s rule%s: %s", join->rule,
                           join->needs_profile ? ", given the key profile that --save writes" : "",
                           join->cure);
}
