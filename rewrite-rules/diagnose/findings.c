#include "diagnose/findings.h"

#include "diagnose/comparison.h"
#include "diagnose/report.h"
#include "diagnose/unapplied.h"

#define MAX_VALUES 10
/* In a smaller sample, a repeat may be chance. */
#define FEWEST_SAMPLED_ROWS 10
#define ALL_ROWS 100
#define RARE_ONE_IN 10

char *repeat_text(const Subject *subject, const Repeat *repeat)
{
    g_autofree gboolean *is_text = g_new(gboolean, subject->parts->len);

    for (guint i = 0; i < subject->parts->len; i++)
        is_text[i] = part_family(subject_part(subject, i)) >= TYPE_TEXT;
    return words_of_value(repeat->parts, is_text);
}

static int compare_repeats(gconstpointer a, gconstpointer b, gpointer side)
{
    gint64 one = (*(Repeat *const *)a)->rows[*(Side *)side];
    gint64 other = (*(Repeat *const *)b)->rows[*(Side *)side];

    return (one < other) - (one > other);
}

static void add_values(const Survey *survey, const Subject *subject, Side side)
{
    g_autoptr(GPtrArray) repeats = g_ptr_array_new();
    GPtrArray *values = subject->report->sides[side].values;
    double fewest = subject->report->is_sampled && side == SIDE_LEFT
                        ? FEWEST_SAMPLED_ROWS * ALL_ROWS / survey->options->sample
                        : 2;

    g_ptr_array_extend(repeats, subject->repeats, NULL, NULL);
    g_ptr_array_sort_with_data(repeats, compare_repeats, &side);
    for (guint i = 0; i < MIN(repeats->len, MAX_VALUES); i++) {
        const Repeat *repeat = g_ptr_array_index(repeats, i);
        if ((double)repeat->rows[side] < fewest)
            break;

        UnskewKeyValue *value = g_new(UnskewKeyValue, 1);
        *value = (UnskewKeyValue){g_ptr_array_ref(repeat->parts), repeat_text(subject, repeat),
                                  repeat->rows[side], repeat->partners[side]};
        g_ptr_array_add(values, value);
    }
}

static int compare_origins(gconstpointer a, gconstpointer b)
{
    gint64 one = (*(UnskewNullOrigin *const *)a)->rows;
    gint64 other = (*(UnskewNullOrigin *const *)b)->rows;

    return (one < other) - (one > other);
}

static void add_origin(GPtrArray *origins, const NullCause *cause)
{
    for (guint i = 0; i < origins->len; i++) {
        UnskewNullOrigin *same = g_ptr_array_index(origins, i);
        if (g_str_equal(same->text, cause->text)) {
            same->rows += cause->rows;
            return;
        }
    }

    UnskewNullOrigin *origin = g_new(UnskewNullOrigin, 1);
    *origin = (UnskewNullOrigin){cause->code, cause->maker ? (gint)cause->maker->index : -1, cause->rows,
                                 g_strdup(cause->text)};
    g_ptr_array_add(origins, origin);
}

static void add_origins(const Subject *subject, Side side)
{
    const GArray *causes = subject->sides[side].causes;

    for (guint i = 0; i < causes->len; i++)
        if (g_array_index(causes, NullCause, i).rows > 0)
            add_origin(subject->report->sides[side].origins, &g_array_index(causes, NullCause, i));
    g_ptr_array_sort(subject->report->sides[side].origins, compare_origins);
}

const Subject *subject_maker(const Subject *subject)
{
    const GArray *causes = subject->sides[SIDE_LEFT].causes;
    const NullCause *most = NULL;

    for (guint i = 0; i < causes->len; i++)
        if (g_array_index(causes, NullCause, i).rows > (most ? most->rows : 0))
            most = &g_array_index(causes, NullCause, i);
    return most ? most->maker : NULL;
}

static gint64 rows_out(const Subject *subject)
{
    const UnskewSideReport *sides = subject->report->sides;
    gint64 rows = subject->join->kind == JOIN_ANTI ? 0 : subject->pairs;

    if (subject->join->kind == JOIN_SEMI)
        return sides[SIDE_LEFT].matched;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        rows += sides[side].is_preserved ? sides[side].rows - sides[side].matched : 0;
    return rows;
}

static void find_duplicates(const Subject *subject)
{
    UnskewJoinReport *report = subject->report;
    g_autofree char *most = words_of_count(report->sides[SIDE_LEFT].most_partners);
    g_autofree char *matched = words_of_count(report->sides[SIDE_LEFT].matched);
    g_autofree char *pairs = words_of_count(subject->pairs);

    if (report->sides[SIDE_LEFT].most_partners > 1 && !source_is_hidden(subject->join))
        join_report_add_finding(report, "duplicate-keys",
                                g_strdup_printf("%s has up to %s rows for one key, so %s rows become %s",
                                                report->sides[SIDE_RIGHT].name, most, matched, pairs));
}

static void find_mismatches(const Subject *subject)
{
    UnskewJoinReport *report = subject->report;
    g_autofree char *inexact = words_of_count(subject->inexact_rows);

    for (guint i = 0; i < subject->parts->len; i++) {
        const KeyPart *part = subject_part(subject, i);
        if (part_is_mismatched(part))
            join_report_add_finding(report, "type-mismatch",
                                    g_strdup_printf("a key of type %s is compared with one of type %s, as %s",
                                                    part->types[SIDE_LEFT], part->types[SIDE_RIGHT],
                                                    part->compared_as));
    }
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        const NullCause *first = &g_array_index(subject->sides[side].causes, NullCause, 0);
        g_autofree char *rows = words_of_count(first->rows);
        if (g_str_equal(first->code, "cast") && first->rows > 0)
            join_report_add_finding(
                report, "casts-to-null",
                g_strdup_printf("in %s rows, %s is %s", rows, report->sides[side].key, first->text));
    }
    if (subject->inexact_rows > 0)
        join_report_add_finding(
            report, "loses-digits",
            g_strdup_printf(
                "%s rows have a key too long for floating point, so different keys can match; cast both "
                "sides to one type",
                inexact));
}

/* With the tables that are reached only through it. */
static void find_rare_matches(const Survey *survey, const Subject *subject)
{
    const UnskewSideReport *left = &subject->report->sides[SIDE_LEFT];
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    if (subject->join->kind != JOIN_LEFT || !left->is_preserved ||
        left->matched * RARE_ONE_IN >= left->rows ||
        (subject_maker(subject) && findings_find(subject_maker(subject), "rarely-matches")))
        return;
    for (guint i = subject->index; i < survey->subjects->len; i++) {
        const Subject *later = g_ptr_array_index(survey->subjects, i);
        if (later == subject || (subject_maker(later) == subject && later->join->kind == JOIN_LEFT))
            g_ptr_array_add(names, later->report->sides[SIDE_RIGHT].name);
    }

    g_autofree char *list = words_of_list(names);
    g_autofree char *share = words_of_share(left->matched, left->rows);
    join_report_add_finding(
        subject->report, "rarely-matches",
        g_strdup_printf("%s %s values to %s of the rows", list, names->len > 1 ? "give" : "gives", share));
}

static void find_unapplied_filter(const Survey *survey, const Subject *subject)
{
    const Node *term = unapplied_filter(survey, subject);

    if (!term)
        return;
    join_report_add_finding(
        subject->report, "unapplied-filter",
        g_strdup_printf("the counts are without the condition on line %u, which the server "
                        "may test before the join; a slice can stand in for it",
                        source_map_line(survey->map, term->first->start)));
}

const char *findings_find(const Subject *subject, const char *code)
{
    for (guint i = 0; i < subject->report->findings->len; i++) {
        const UnskewNote *finding = g_ptr_array_index(subject->report->findings, i);
        if (g_str_equal(finding->code, code))
            return finding->reason;
    }
    return NULL;
}

void findings_add(const Survey *survey, Subject *subject)
{
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        add_values(survey, subject, side);
        add_origins(subject, side);
    }
    subject->report->rows_out = rows_out(subject);
    find_duplicates(subject);
    find_mismatches(subject);
    find_rare_matches(survey, subject);
    find_unapplied_filter(survey, subject);
}
