#include <string.h>

#include "diagnose/inputs.h"
#include "diagnose/tally.h"
#include "diagnose/tally_format.h"

#define ALL_ROWS 100
/* Far above any table, and low enough to be scaled and added. */
#define MAX_COUNT (G_MAXINT64 / 1024)

typedef struct {
    Subject *subject;
    GPtrArray *repeats;
    GHashTable *seen; /* records */
    double scales[2];
    gboolean is_bad;
} Reading;

static gint64 read_count(Reading *reading, const char *text, double scale)
{
    gint64 count = 0;

    reading->is_bad |= !g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &count, NULL);
    return scale == 1 ? MIN(count, MAX_COUNT) : (gint64)MIN((double)count * scale + 0.5, (double)MAX_COUNT);
}

/* Text that is no UTF-8 is shown as well as it can be, and is then no longer the value. */
static char *read_part(Reading *reading, const char *field, Repeat *repeat)
{
    g_autoptr(GString) bytes = g_string_new(NULL);

    repeat->has_null |= *field == 'n';
    if (*field == 'n')
        return NULL;
    for (field += *field == 'x'; g_ascii_isxdigit(field[0]) && g_ascii_isxdigit(field[1]); field += 2)
        g_string_append_c(bytes,
                          (char)(g_ascii_xdigit_value(field[0]) * 16 + g_ascii_xdigit_value(field[1])));
    reading->is_bad |= *field != '\0';
    repeat->is_altered |= !g_utf8_validate_len(bytes->str, bytes->len, NULL);
    return g_utf8_make_valid(bytes->str, (gssize)bytes->len);
}

static void repeat_free(gpointer repeat)
{
    g_ptr_array_unref(((Repeat *)repeat)->parts);
    g_free(repeat);
}

static void read_record(Reading *reading, const char *record)
{
    if (g_str_equal(record, NO_RECORD) || !g_hash_table_add(reading->seen, g_strdup(record)))
        return;

    g_auto(GStrv) fields = g_strsplit(record, "/", -1);
    reading->is_bad |= g_strv_length(fields) != RECORD_COUNTS + reading->subject->parts->len;
    if (reading->is_bad)
        return;

    Repeat *repeat = g_new0(Repeat, 1);
    for (gsize side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        repeat->rows[side] = read_count(reading, fields[2 * side], reading->scales[side]);
        repeat->partners[side] = read_count(reading, fields[2 * side + 1], reading->scales[!side]);
    }
    repeat->parts = g_ptr_array_new_with_free_func(g_free);
    for (char **field = fields + RECORD_COUNTS; *field; field++)
        g_ptr_array_add(repeat->parts, read_part(reading, *field, repeat));
    g_ptr_array_add(reading->repeats, repeat);
}

static guint side_field_count(const Subject *subject, Side side)
{
    return SIDE_FIELDS + subject->sides[side].causes->len - 1;
}

static void read_side(Reading *reading, Side side, char **fields)
{
    UnskewSideReport *report = &reading->subject->report->sides[side];
    SubjectSide *own = &reading->subject->sides[side];
    double scale = reading->scales[side];
    g_auto(GStrv) top = g_strsplit(fields[FIELD_TOP], "/", 2);

    report->rows = read_count(reading, fields[FIELD_ROWS], scale);
    report->matched = read_count(reading, fields[FIELD_MATCHED], scale);
    report->nulls = read_count(reading, fields[FIELD_NULLS], scale);
    report->distinct_keys = read_count(reading, fields[FIELD_DISTINCT], 1);
    report->most_partners = read_count(reading, fields[FIELD_MOST_PARTNERS], 1);
    own->most_rows = MIN(report->distinct_keys, 1);
    if (top[0] && top[1]) {
        own->most_rows = read_count(reading, top[0], scale);
        read_record(reading, top[1]);
    }

    gint64 left_over = read_count(reading, fields[FIELD_NULLS], 1);
    for (guint i = 0; i + 1 < own->causes->len; i++) {
        g_array_index(own->causes, NullCause, i).rows = read_count(reading, fields[SIDE_FIELDS + i], scale);
        left_over -= read_count(reading, fields[SIDE_FIELDS + i], 1);
    }
    g_array_index(own->causes, NullCause, own->causes->len - 1).rows =
        (gint64)MIN((double)MAX(left_over, 0) * scale, (double)MAX_COUNT);
}

static void read_totals(Reading *reading, char **fields)
{
    Subject *subject = reading->subject;

    subject->pairs = read_count(reading, fields[FIELD_PAIRS], reading->scales[SIDE_LEFT]);
    subject->inexact_rows = read_count(reading, fields[FIELD_INEXACT], 1);
    read_side(reading, SIDE_LEFT, fields + JOIN_FIELDS);
    read_side(reading, SIDE_RIGHT, fields + JOIN_FIELDS + side_field_count(subject, SIDE_LEFT));
}

gboolean tally_read(const Survey *survey, Subject *subject, const GPtrArray *rows)
{
    g_autoptr(GPtrArray) repeats = g_ptr_array_new_with_free_func(repeat_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gboolean is_sampled = inputs_are_sampled(survey, subject);
    Reading reading = {
        subject, repeats, seen, {is_sampled ? ALL_ROWS / survey->options->sample : 1, 1}, FALSE};
    guint totals = JOIN_FIELDS + side_field_count(subject, SIDE_LEFT) + side_field_count(subject, SIDE_RIGHT);
    /* Some engines give no total for no rows. */
    gboolean has_totals = rows->len == 0;

    for (guint i = 0; i < rows->len && !reading.is_bad; i++) {
        GStrv row = g_ptr_array_index(rows, i);
        g_auto(GStrv) fields = g_strsplit(row[0] ? row[0] : "", " ", -1);
        guint count = g_strv_length(fields);
        has_totals |= count == totals;
        if (count == totals)
            read_totals(&reading, fields);
        else if (count == totals + 1)
            read_record(&reading, fields[totals]);
        else
            return FALSE;
    }
    if (reading.is_bad || !has_totals)
        return FALSE;
    subject->report->is_sampled = is_sampled;
    subject->repeats = g_steal_pointer(&repeats);
    return TRUE;
}
