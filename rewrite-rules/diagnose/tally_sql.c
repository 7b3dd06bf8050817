/*
 * The two sides are never joined. Their keys go into one GROUP BY, whose mappers add up a hot key before the
 * shuffle, so the probe has no skew of its own.
 */
#include "diagnose/tally.h"

#include "diagnose/comparison.h"
#include "diagnose/inputs.h"
#include "diagnose/tally_format.h"
#include "probe/stage.h"
#include "sql/literal.h"

#define MAX_ROWS 500
#define ALL_ROWS 100
/* Each integer of fewer bits has a value of its own in that type. */
#define DOUBLE_BITS 53
#define FLOAT_BITS 24

char *tally_types_sql(const Survey *survey, const Subject *subject, Side side)
{
    g_autofree char *ctes = inputs_ctes(survey, subject);
    g_autoptr(GString) sql = g_string_new(NULL);

    for (guint i = 0; i < subject->parts->len; i++)
        g_string_append_printf(sql, "%s %s AS k%u", i > 0 ? "," : "SELECT",
                               subject_part(subject, i)->operands[side], i);
    inputs_append_side(sql, survey, subject, side);
    return query_with(ctes, g_string_append(sql, "\nLIMIT 0")->str);
}

static void append_key_list(GString *sql, const Subject *subject)
{
    for (guint i = 0; i < subject->parts->len; i++)
        g_string_append_printf(sql, "%sk%u", i > 0 ? ", " : "", i);
}

/* 1 if the key has a NULL, and this is the first cause whose test it passes. */
static void append_has_cause(GString *sql, const Subject *subject, Side side, guint cause)
{
    const GArray *causes = subject->sides[side].causes;

    for (guint i = 0; i < subject->parts->len; i++) {
        part_append_compared(g_string_append(sql, i > 0 ? " OR " : "if(("), subject_part(subject, i), side);
        g_string_append(sql, " IS NULL");
    }
    g_string_append_c(sql, ')');
    for (guint i = 0; i <= cause; i++)
        g_string_append_printf(sql, " AND %s(%s)", i < cause ? "NOT " : "",
                               g_array_index(causes, NullCause, i).test);
    g_string_append(sql, ", 1, 0)");
}

/* What a row of one side adds to the counts of `counted`. */
static void append_ones(GString *sql, const Survey *survey, const Subject *subject, Side side, Side counted)
{
    const SubjectSide *own = &subject->sides[counted];

    g_string_append_printf(sql, ", %d AS n%d", side == counted, counted);
    if (own->conditions->len > 0 && side == counted) {
        inputs_append_terms(g_string_append(sql, ", if("), survey->tree, own->conditions);
        g_string_append_printf(sql, ", 1, 0) AS e%d", counted);
    } else if (own->conditions->len > 0) {
        g_string_append_printf(sql, ", 0 AS e%d", counted);
    }
    for (guint i = 0; i + 1 < own->causes->len; i++) {
        g_string_append(sql, side == counted ? ", " : ", 0");
        if (side == counted)
            append_has_cause(sql, subject, side, i);
        g_string_append_printf(sql, " AS c%d_%u", counted, i);
    }
}

static void append_rows(GString *sql, const Survey *survey, const Subject *subject, Side side)
{
    for (guint i = 0; i < subject->parts->len; i++) {
        part_append_compared(g_string_append(sql, i > 0 ? ", " : "SELECT "), subject_part(subject, i), side);
        g_string_append_printf(sql, " AS k%u", i);
    }
    append_ones(sql, survey, subject, side, SIDE_LEFT);
    append_ones(sql, survey, subject, side, SIDE_RIGHT);
    inputs_append_side(sql, survey, subject, side);
}

/* 1 for a key that has no NULL; with `to_match`, none in a part that is compared with =. */
static void append_is_whole(GString *sql, const Subject *subject, gboolean to_match)
{
    g_string_append(sql, "if(1 = 1");
    for (guint i = 0; i < subject->parts->len; i++)
        if (!to_match || !subject_part(subject, i)->is_null_safe)
            g_string_append_printf(sql, " AND k%u IS NOT NULL", i);
    g_string_append(sql, ", 1L, 0L)");
}

/* For each key and side: n rows, of which e can match, and c for each cause. */
static void append_keys(GString *sql, const Survey *survey, const Subject *subject)
{
    append_key_list(g_string_append(sql, "SELECT "), subject);
    append_is_whole(g_string_append(sql, ", "), subject, FALSE);
    g_string_append(sql, " AS whole");
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        const SubjectSide *own = &subject->sides[side];
        g_string_append_printf(sql, ",\nsum(n%d) AS n%d, sum(%c%d) * ", side, side,
                               own->conditions->len > 0 ? 'e' : 'n', side);
        append_is_whole(sql, subject, TRUE);
        g_string_append_printf(sql, " AS e%d", side);
        for (guint i = 0; i + 1 < own->causes->len; i++)
            g_string_append_printf(sql, ", sum(c%d_%u) AS c%d_%u", side, i, side, i);
    }
    append_rows(g_string_append(sql, "\nFROM (\n"), survey, subject, SIDE_LEFT);
    append_rows(g_string_append(sql, "\nUNION ALL\n"), survey, subject, SIDE_RIGHT);
    append_key_list(g_string_append(sql, "\n) unskew_rows GROUP BY "), subject);
}

/*
 * The keys that do not repeat share one record, and so one group. Without CBO, Hive rolls up no column that
 * an aggregate reads, so the record has two names.
 */
static void append_records(GString *sql, const Survey *survey, const Subject *subject)
{
    g_string_append(sql, "SELECT unskew_records.*, record AS grouped FROM (\n"
                         "SELECT unskew_keys.*, if(n0 > 1 OR n1 > 1, concat_ws('/', cast(n0 AS string), "
                         "cast(e1 AS string), cast(n1 AS string), cast(e0 AS string)");
    for (guint i = 0; i < subject->parts->len; i++)
        g_string_append_printf(sql, ", coalesce(concat('x', hex(substr(cast(k%u AS string), 1, %d))), 'n')",
                               i, MAX_LITERAL_BYTES + 1);
    append_keys(g_string_append(sql, "), '" NO_RECORD "') AS record\nFROM (\n"), survey, subject);
    g_string_append(sql, "\n) unskew_keys\n) unskew_records");
}

static void append_count(GString *sql, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void append_count(GString *sql, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_string_append_vprintf(g_string_append(sql, ",\ncast(coalesce("), format, arguments);
    g_string_append(sql, ", 0) AS string)");
    va_end(arguments);
}

static void append_side_totals(GString *sql, const Subject *subject, int side)
{
    append_count(sql, "sum(n%d)", side);
    append_count(sql, "sum(e%d * if(e%d > 0, 1L, 0L))", side, !side);
    append_count(sql, "sum(n%d * (1 - whole))", side);
    append_count(sql, "sum(whole * if(n%d > 0, 1L, 0L))", side);
    append_count(sql, "max(e%d * if(e%d > 0, 1L, 0L))", !side, side);
    g_string_append_printf(sql,
                           ",\ncoalesce(max(if(n%d > 1 AND whole = 1, concat(lpad(cast(n%d AS string), 20, "
                           "'0'), '/', record), '" NO_RECORD "')), '" NO_RECORD "')",
                           side, side);
    for (guint i = 0; i + 1 < subject->sides[side].causes->len; i++)
        append_count(sql, "sum(c%d_%u)", side, i);
}

static void append_inexact(GString *sql, const Subject *subject)
{
    g_autoptr(GString) test = g_string_new("1 = 0");

    /* Hive's strict checks refuse to compare a double with a bigint literal. */
    for (guint i = 0; i < subject->parts->len; i++) {
        const KeyPart *part = subject_part(subject, i);
        if (part->compared_as && part_family(part) == TYPE_FLOATING)
            g_string_append_printf(test, " OR abs(k%u) >= pow(2, %d)", i,
                                   g_str_equal(part->compared_as, "float") ? FLOAT_BITS : DOUBLE_BITS);
    }
    append_count(sql, "sum((n0 + n1) * if(%s, 1L, 0L))", test->str);
}

char *tally_sql(const Survey *survey, const Subject *subject)
{
    g_autofree char *ctes = inputs_ctes(survey, subject);
    g_autoptr(GString) sql = g_string_new(NULL);
    int scale = inputs_are_sampled(survey, subject) ? (int)(ALL_ROWS / survey->options->sample) : 1;

    g_string_printf(
        sql, "SELECT concat_ws(' ', lpad(cast(coalesce(sum(n0 * %d + n1), 0) AS string), 20, '0')", scale);
    append_count(sql, "sum(e0 * e1)");
    append_inexact(sql, subject);
    append_side_totals(sql, subject, SIDE_LEFT);
    append_side_totals(sql, subject, SIDE_RIGHT);
    append_records(g_string_append(sql, ",\ngrouped) AS tally\nFROM (\n"), survey, subject);
    g_string_append_printf(
        sql, "\n) unskew_groups GROUP BY grouped WITH ROLLUP\nORDER BY tally DESC LIMIT %d", MAX_ROWS);
    return query_with(ctes, sql->str);
}
