/*
 * A text, as a statement to diagnose and as a key profile.
 *
 * Properties: a diagnosis ends; its probes only read; and a profile, read or measured, is written so that it
 * reads back as itself.
 */
#include <string.h>
#include <unskew/diagnose.h>

#include "fuzz.h"

#define MAX_STEPS 5000

static void assert_reads_back(const UnskewProfile *profile)
{
    g_autofree char *text = unskew_profile_write(profile);
    g_autoptr(UnskewProfile) again = unskew_profile_new();
    g_autoptr(GError) error = NULL;

    unskew_profile_read(again, text, strlen(text), &error);
    g_assert_no_error(error);

    g_autofree char *second = unskew_profile_write(again);
    g_assert_cmpstr(second, ==, text);
}

static guint count_of(const char *sql, const char *text)
{
    g_auto(GStrv) pieces = g_strsplit(sql, text, -1);

    return g_strv_length(pieces) - 1;
}

/* A statement that holds these texts itself gets a wrong number of types or counts, as from a bad server. */
static void answer_types(UnskewDiagnosis *diagnosis, const char *sql)
{
    static const char *const names[] = {"bigint", "string", "string", "decimal(9,2)", "date", "map<int,int>"};
    g_autoptr(GPtrArray) types = g_ptr_array_new_null_terminated(1, NULL, TRUE);

    for (guint i = count_of(sql, " AS k"); i > 0; i--)
        g_ptr_array_add(types, (gpointer)names[(strlen(sql) + i) % G_N_ELEMENTS(names)]);
    unskew_diagnosis_answer_types(diagnosis, (const char *const *)types->pdata);
}

/* Nearly all of the left rows have one key: NULL, 7 or '${. */
static void answer_rows(UnskewDiagnosis *diagnosis, const char *sql)
{
    static const char *const values[] = {"/n", "/x37", "/x27247B"};
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GString) row = g_string_new("1000");

    for (guint i = count_of(sql, "\ncast(coalesce(") + 2; i > 0; i--)
        g_string_append(row, " 1000");
    g_ptr_array_add(rows, g_strsplit(row->str, "\n", 1));
    g_string_append(row, " 900/1/1/900");
    for (guint i = count_of(sql, "concat('x', hex("); i > 0; i--)
        g_string_append(row, values[strlen(sql) % G_N_ELEMENTS(values)]);
    g_ptr_array_add(rows, g_strsplit(row->str, "\n", 1));
    unskew_diagnosis_answer_rows(diagnosis, rows);
}

static void check_diagnosis(const char *sql, gsize length)
{
    g_autoptr(UnskewOptions) options = unskew_options_new();
    g_autoptr(UnskewFacts) facts = unskew_facts_new();

    g_assert_true(unskew_options_set(options, "sample", length % 2 ? "10" : "100", NULL));

    g_autoptr(UnskewDiagnosis) diagnosis = unskew_diagnosis_new(sql, length, 1, 1, options);
    const UnskewStep *step = NULL;
    for (guint i = 0; (step = unskew_diagnosis_next(diagnosis, facts))->kind != UNSKEW_STEP_DONE; i++) {
        g_assert_cmpuint(i, <, MAX_STEPS);
        if (!step->sql)
            continue;

        g_autoptr(UnskewResult) probe = unskew_rewrite(step->sql, strlen(step->sql), options);
        g_assert_true(probe->returns_rows);
        (step->kind == UNSKEW_STEP_TYPES ? answer_types : answer_rows)(diagnosis, step->sql);
    }
    assert_reads_back(unskew_diagnosis_report(diagnosis)->profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autoptr(UnskewProfile) profile = unskew_profile_new();

    if (unskew_profile_read(profile, (const char *)bytes, length, NULL))
        assert_reads_back(profile);
    check_diagnosis((const char *)bytes, unskew_statement_length((const char *)bytes, length));
    return 0;
}
