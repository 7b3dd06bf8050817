#include "diagnose/verdict.h"

#include "diagnose/findings.h"
#include "diagnose/load.h"
#include "diagnose/report.h"
#include "rules/rule.h"

typedef gboolean CodeTest(const char *code);

static gboolean is_hot_rule(const char *code)
{
    return g_str_equal(code, "hot-key");
}

static gboolean is_null_rule(const char *code)
{
    return !is_hot_rule(code);
}

static gboolean drops_nulls(const char *code)
{
    return g_str_equal(code, "reorder") || g_str_equal(code, "null-filter");
}

static gboolean needs_no_cure(const char *code)
{
    return g_strv_contains((const char *const[]){"filtered", "inner-join", "shared-shuffle", NULL}, code);
}

static const UnskewNote *note_on(const Subject *subject, const GPtrArray *notes, CodeTest *test)
{
    for (guint i = 0; i < notes->len; i++) {
        const UnskewNote *note = g_ptr_array_index(notes, i);
        if (note->line == subject->report->line && note->column == subject->report->column &&
            (!test || test(note->code)))
            return note;
    }
    return NULL;
}

static const char *effect_of(const UnskewNote *change)
{
    for (const Rule *const *rule = rule_table; *rule; rule++)
        if (g_str_equal((*rule)->name, change->code))
            return (*rule)->effect;
    return change->reason;
}

static char *advice_for(const Subject *subject, const Repeat *heaviest, const UnskewResult *profiled)
{
    const UnskewNote *refusal = profiled->error ? profiled->error : note_on(subject, profiled->skipped, NULL);
    g_autofree char *value = repeat_text(subject, heaviest);
    gboolean is_cast = heaviest->has_null && findings_find(subject, "casts-to-null");

    return g_strdup_printf(
        "no rule applies%s%s%s; %s%s%s", refusal ? " (" : "", refusal ? refusal->reason : "",
        refusal ? ")" : "", is_cast ? "compare the keys as text, if that is what is meant" : "",
        is_cast ? "" : "filter out, or join apart, the rows whose key is ", is_cast ? "" : value);
}

static void find_cure(const Survey *survey, const Subject *subject, Load before, const UnskewResult *plain,
                      const UnskewResult *profiled)
{
    UnskewJoinReport *report = subject->report;
    CodeTest *fits = before.heaviest->has_null ? is_null_rule : is_hot_rule;
    const UnskewNote *change = note_on(subject, profiled->changes, fits);
    const Subject *maker = before.heaviest->has_null ? subject_maker(subject) : NULL;
    const char *rarity = maker ? findings_find(maker, "rarely-matches") : NULL;
    g_autofree char *cure =
        change ? g_strdup(effect_of(change)) : advice_for(subject, before.heaviest, profiled);

    g_free(report->cure);
    report->cure = words_made_valid(g_strconcat(cure, rarity ? "; " : NULL, rarity, NULL));
    if (!change)
        return;

    Relief relief = {note_on(subject, profiled->changes, drops_nulls) != NULL,
                     note_on(subject, profiled->changes, is_null_rule) != NULL,
                     note_on(subject, profiled->changes, is_hot_rule) != NULL};
    report->rule = change->code;
    report->needs_profile = !note_on(subject, plain->changes, fits);
    report->busiest_after = load_of(survey, subject, relief).busiest;
}

static void weigh(const Survey *survey, Subject *subject, const UnskewResult *plain,
                  const UnskewResult *profiled)
{
    UnskewJoinReport *report = subject->report;
    Relief own = {.drops_left_nulls =
                      subject_maker(subject) && note_on(subject, plain->skipped, needs_no_cure)};
    Load load = load_of(survey, subject, own);

    report->busiest_before = report->busiest_after = load.busiest;
    report->is_skewed = load_is_skewed(subject, load);
    subject->excess_rows = load.rows * (load.busiest - 1.0 / report->reducers);
    if (report->is_skewed)
        find_cure(survey, subject, load, plain, profiled);
}

static int standing(const Subject *subject)
{
    return subject->report->is_skewed + subject_is_measured(subject) +
           (subject_is_measured(subject) && !plan_has_no_shuffle(subject->plan));
}

/* The sort is stable, so of two joins that are alike, the one at which the job sticks first leads. */
static int compare_guilt(gconstpointer a, gconstpointer b)
{
    const Subject *one = *(Subject *const *)a;
    const Subject *other = *(Subject *const *)b;
    gint64 gap = (gint64)(other->excess_rows - one->excess_rows);

    return standing(one) != standing(other) ? standing(other) - standing(one) : (gap > 0) - (gap < 0);
}

void verdict_give(const Survey *survey, const UnskewResult *plain, const UnskewResult *profiled)
{
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();

    for (guint i = 0; i < survey->subjects->len; i++) {
        Subject *subject = g_ptr_array_index(survey->subjects, i);
        if (subject_is_measured(subject)) {
            findings_add(survey, subject);
            weigh(survey, subject, plain, profiled);
        }
        g_ptr_array_add(ranked, subject);
    }
    g_ptr_array_sort(ranked, compare_guilt);
    for (guint i = 0; i < ranked->len; i++)
        ((Subject *)g_ptr_array_index(ranked, i))->report->rank = i + 1;
}
