#include "diagnose/entries.h"

#include <string.h>

#include "analysis/profiled.h"
#include "analysis/second_keys.h"
#include "diagnose/comparison.h"
#include "diagnose/load.h"
#include "sql/literal.h"

#define MAX_SAVED_VALUES 200
#define FIRST_LONG_NUMBER 1e15

/* A server prints a double as 1.0E7, and only a whole one is sure to be read back as itself. */
static char *literal_of_double(const char *text)
{
    char *end = NULL;
    double value = g_ascii_strtod(text, &end);

    if (*end || !(ABS(value) < FIRST_LONG_NUMBER) || value != (double)(gint64)value)
        return NULL;
    return g_strdup_printf("%" G_GINT64_FORMAT, (gint64)value);
}

static char *literal_of_part(const KeyPart *part, const char *text)
{
    switch (part_family(part)) {
    case TYPE_INTEGER:
    case TYPE_DECIMAL:
        return literal_of_number(text, strlen(text), FALSE);
    case TYPE_FLOATING:
        return literal_of_double(text);
    case TYPE_TEXT:
    case TYPE_PRINTABLE:
        return literal_of_text(text, strlen(text));
    default:
        return NULL;
    }
}

static GStrv literals_of(const Subject *subject, const Repeat *repeat)
{
    g_auto(GStrv) literals = g_new0(char *, subject->parts->len + 1);

    for (guint i = 0; i < subject->parts->len; i++)
        if (!(literals[i] = literal_of_part(subject_part(subject, i), g_ptr_array_index(repeat->parts, i))))
            return NULL;
    return g_steal_pointer(&literals);
}

static gint64 rows_of_cause(const SubjectSide *side, const char *code)
{
    gint64 rows = 0;

    for (guint i = 0; i < side->causes->len; i++)
        if (g_str_equal(g_array_index(side->causes, NullCause, i).code, code))
            rows += g_array_index(side->causes, NullCause, i).rows;
    return rows;
}

static void fill(ProfileEntry *entry, const Subject *subject, Side side, gboolean is_skewed)
{
    const UnskewJoinReport *report = subject->report;
    const SubjectSide *own = &subject->sides[side];
    gboolean knows_matches = !report->is_by_key_alone && !(report->is_sampled && side == SIDE_RIGHT);

    entry->counts[COUNT_ROWS] = report->sides[side].rows;
    entry->counts[COUNT_MATCHED] = knows_matches ? report->sides[side].matched : -1;
    entry->counts[COUNT_NULLS] =
        rows_of_cause(own, "stored") + rows_of_cause(own, "expression") + rows_of_cause(own, "unknown");
    entry->counts[COUNT_NOT_NUMBERS] = rows_of_cause(own, "cast");
    entry->counts[COUNT_MOST] = own->most_rows;
    for (guint i = 0; is_skewed && i < subject->repeats->len && entry->hot->len < MAX_SAVED_VALUES; i++) {
        const Repeat *repeat = g_ptr_array_index(subject->repeats, i);
        GStrv literals =
            repeat_is_hot(subject, repeat, side) && !repeat->is_altered ? literals_of(subject, repeat) : NULL;
        if (literals)
            g_ptr_array_add(entry->hot, literals);
    }
}

/* The rules know a join by the keys in its ON, without any that they added. */
static gboolean is_known_to_rules(const Survey *survey, const Subject *subject)
{
    for (guint i = 0; i < join_keys(subject->join)->len; i++)
        if (key_is_second(survey->tree, join_key(subject->join, i)))
            return FALSE;
    return join_keys(subject->join)->len == subject->parts->len;
}

void entries_add(const Survey *survey, const Subject *subject, UnskewProfile *profile)
{
    if (!subject_is_measured(subject) || !is_known_to_rules(survey, subject))
        return;

    gboolean is_skewed = load_is_skewed(subject, load_of(survey, subject, (Relief){0}));
    /* In a self-join both sides have one name and the later entry stays, so the more skewed side goes last.
     */
    Side last =
        subject->sides[SIDE_LEFT].most_rows >= subject->sides[SIDE_RIGHT].most_rows ? SIDE_LEFT : SIDE_RIGHT;
    for (guint i = 0; i < 2; i++) {
        Side side = i == 0 ? !last : last;
        g_autoptr(KeyName) key = side_key_name(subject->join, side);
        g_autoptr(KeyName) partner = side_key_name(subject->join, !side);
        if (!key || !partner)
            continue;

        g_autoptr(ProfileEntry) entry = profile_entry_new(g_steal_pointer(&key), g_steal_pointer(&partner));
        fill(entry, subject, side, is_skewed);
        profile_add(profile, entry);
    }
}
