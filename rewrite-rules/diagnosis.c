/* The driver of diagnose/: it surveys the statement, has each join counted in turn, and gives the verdict. */
#include <string.h>

#include "diagnose/carried.h"
#include "diagnose/comparison.h"
#include "diagnose/entries.h"
#include "diagnose/load.h"
#include "diagnose/null_causes.h"
#include "diagnose/report.h"
#include "diagnose/tally.h"
#include "diagnose/verdict.h"
#include "probe/stage.h"
#include "sql/parser.h"
#include "variables.h"

#define BASE_STEPS 20000000
#define STEPS_PER_TOKEN 200

struct UnskewDiagnosis {
    GString *original;
    guint line;
    guint column;
    UnskewOptions *options;
    UnskewProbe *probe;
    Inquiry inquiry;

    GString *text; /* with its variables expanded */
    SourceMap *map;
    Tree *tree;
    gsize steps_left;
    Survey *survey;
    gboolean is_surveyed;

    guint current;     /* the join that is being counted */
    Side typed_side;   /* of an UNSKEW_STEP_TYPES */
    gboolean is_plain; /* the server refused the probe's settings, or its rewrite */
    gboolean was_tuned;
    gboolean is_done;
    UnskewStep step;
    UnskewReport report;
};

UnskewDiagnosis *unskew_diagnosis_new(const char *sql, gsize length, guint line, guint column,
                                      const UnskewOptions *options)
{
    UnskewDiagnosis *diagnosis = g_new(UnskewDiagnosis, 1);
    GPtrArray *questions = g_ptr_array_new_with_free_func(question_free);

    *diagnosis = (UnskewDiagnosis){
        .original = g_string_new_len(sql, (gssize)length),
        .line = line,
        .column = column,
        .options = unskew_options_copy(options),
        .probe = unskew_probe_new("", NULL),
        .inquiry = {.questions = questions,
                    .allows_settings = options->allows_settings,
                    .allows_statistics = options->allows_statistics},
        .step = {.questions = questions},
        .report = {.joins = g_ptr_array_new(), .profile = unskew_profile_new()},
    };
    return diagnosis;
}

static void forget_survey(UnskewDiagnosis *diagnosis)
{
    g_clear_pointer(&diagnosis->survey, survey_free);
    g_clear_pointer(&diagnosis->tree, tree_free);
    g_clear_pointer(&diagnosis->map, source_map_free);
    if (diagnosis->text)
        g_string_free(g_steal_pointer(&diagnosis->text), TRUE);
}

static void clear_query(UnskewStep *step)
{
    g_clear_pointer(&step->sql, g_free);
    g_clear_pointer(&step->purpose, g_free);
    g_clear_pointer(&step->settings, g_hash_table_unref);
}

void unskew_diagnosis_free(UnskewDiagnosis *diagnosis)
{
    if (!diagnosis)
        return;
    forget_survey(diagnosis);
    clear_query(&diagnosis->step);
    inquiry_clear(&diagnosis->inquiry);
    g_ptr_array_unref(diagnosis->step.questions);
    g_clear_pointer(&diagnosis->report.error, note_free);
    g_ptr_array_unref(diagnosis->report.joins);
    unskew_profile_unref(diagnosis->report.profile);
    unskew_probe_free(diagnosis->probe);
    unskew_options_free(diagnosis->options);
    g_string_free(diagnosis->original, TRUE);
    g_free(diagnosis);
}

void unskew_diagnosis_add_slice(UnskewDiagnosis *diagnosis, const char *table, const char *condition)
{
    unskew_probe_add_slice(diagnosis->probe, table, condition);
}

static gboolean has_questions(const UnskewDiagnosis *diagnosis)
{
    return diagnosis->step.questions->len > 0;
}

static gboolean refuse(UnskewDiagnosis *diagnosis, gsize offset, const char *code, const char *reason)
{
    if (!has_questions(diagnosis)) {
        diagnosis->report.error =
            source_map_note(diagnosis->map, offset, code, words_made_valid(g_strdup(reason)));
        diagnosis->is_done = TRUE;
    }
    return FALSE;
}

/* A variable that the server expands could make a write of a probe. */
static gboolean expand(UnskewDiagnosis *diagnosis)
{
    const GString *sql = diagnosis->original;
    Variables variables = {0};

    diagnosis->map = source_map_new(sql->str, sql->len, diagnosis->line, diagnosis->column);
    if (sql->len <= UNSKEW_MAX_STATEMENT_BYTES)
        diagnosis->text = variables_expand(&variables, sql, &diagnosis->inquiry, diagnosis->map);
    if (!diagnosis->text)
        diagnosis->text = g_string_new_len(sql->str, (gssize)sql->len);
    for (guint i = 0; variables.unknown && i < variables.unknown->len; i++)
        inquiry_ask(&diagnosis->inquiry, UNSKEW_ASK_VARIABLE, g_ptr_array_index(variables.unknown, i));

    gboolean is_known = !variables.unknown && !variables.is_endless;
    gsize offset = variables.first_unknown;
    variables_clear(&variables);
    return is_known || refuse(diagnosis, offset, "variable", "the value of this variable is not known");
}

static gboolean parse(UnskewDiagnosis *diagnosis)
{
    const GString *text = diagnosis->text;
    Tree *tree = diagnosis->tree = parse_statement(text->str, text->len);

    if (tree->error)
        return refuse(diagnosis, tree->error_offset, "unparsed", tree->error);
    if (strlen(text->str) < text->len)
        return refuse(diagnosis, strlen(text->str), "unparsed", "the statement holds a NUL");
    tree->root = tree->root ? tree->root : tree->stored_query;
    diagnosis->is_done = !tree->root;
    diagnosis->steps_left = BASE_STEPS + STEPS_PER_TOKEN * (gsize)tree->tokens->len;
    tree->steps_left = &diagnosis->steps_left;
    return tree->root != NULL;
}

static void ask_for_plan(UnskewDiagnosis *diagnosis)
{
    gsize explain = diagnosis->tree->explain_length;
    gsize start = explain > 0 ? source_map_offset(diagnosis->map, explain) : 0;

    inquiry_ask_statistics(&diagnosis->inquiry, UNSKEW_ASK_PLAN, diagnosis->original->str + start);
}

/* From the start each time, since an answer can change what the names mean. */
static void survey_statement(UnskewDiagnosis *diagnosis)
{
    forget_survey(diagnosis);
    if (!expand(diagnosis) || !parse(diagnosis))
        return;

    Survey *survey = diagnosis->survey =
        survey_new(diagnosis->tree, &diagnosis->inquiry, diagnosis->map, diagnosis->options);
    if (survey->subjects->len > UNSKEW_MAX_DIAGNOSED_JOINS || diagnosis->steps_left == 0) {
        g_ptr_array_set_size(diagnosis->step.questions, 0);
        refuse(
            diagnosis, 0, "too-many-joins",
            "the statement has over " G_STRINGIFY(UNSKEW_MAX_DIAGNOSED_JOINS) " joins, or is too intricate");
        return;
    }
    for (guint i = 0; i < survey->subjects->len; i++) {
        Subject *subject = g_ptr_array_index(survey->subjects, i);
        if (!subject->report->problem)
            load_find_reducers(survey, subject);
    }
    if (diagnosis->inquiry.wants_plan)
        ask_for_plan(diagnosis);
    diagnosis->is_surveyed = !has_questions(diagnosis);
    diagnosis->step.join_count = survey->subjects->len;
}

static UnskewResult *rewrite(UnskewDiagnosis *diagnosis, const char *sql, const UnskewOptions *options)
{
    UnskewResult *result = unskew_rewrite_with(sql, strlen(sql), diagnosis->line, diagnosis->column, options,
                                               diagnosis->inquiry.facts);

    for (guint i = 0; i < result->questions->len; i++) {
        const UnskewQuestion *question = g_ptr_array_index(result->questions, i);
        inquiry_ask(&diagnosis->inquiry, question->kind, question->subject);
    }
    return result;
}

static void add_setting(gpointer name, gpointer value, gpointer data)
{
    UnskewStep *step = data;

    if (!step->settings)
        step->settings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_insert(step->settings, g_strdup(name), g_strdup(value));
}

static gboolean setting_is(UnskewDiagnosis *diagnosis, const char *name, const char *wanted)
{
    const char *value = NULL;

    return inquiry_need_setting(&diagnosis->inquiry, name, &value) && value &&
           g_ascii_strcasecmp(value, wanted) == 0;
}

static void replace_setting(UnskewDiagnosis *diagnosis, const char *name, const char *bad, char *good)
{
    if (setting_is(diagnosis, name, bad))
        add_setting((gpointer)name, good, &diagnosis->step);
}

/* The earlier joins in a probe are cured by what was measured of them, and its narrow rows get few tasks. */
static void tune_probe(UnskewDiagnosis *diagnosis)
{
    g_autoptr(UnskewOptions) options = unskew_options_new();
    UnskewStep *step = &diagnosis->step;
    gint64 reducers = 0;

    options->allows_settings = diagnosis->options->allows_settings;
    unskew_options_set_profile(options, diagnosis->report.profile);

    g_autoptr(UnskewResult) result = rewrite(diagnosis, step->sql, options);
    g_free(step->sql);
    step->sql = g_strdup(result->sql->str);
    if (result->settings)
        g_hash_table_foreach(result->settings, add_setting, step);
    if (options->allows_settings && !diagnosis->survey->is_spark) {
        if (inquiry_need_number(&diagnosis->inquiry, REDUCERS_SETTING, &reducers) && reducers > 0)
            add_setting(REDUCERS_SETTING, "-1", step);
        replace_setting(diagnosis, "hive.map.aggr", "false", "true");
    }
    diagnosis->was_tuned = step->settings || result->status == UNSKEW_REWRITTEN;
}

/* With their defaults, Hive 3 can give one vectorised expression another's value. No probe goes without. */
static void avoid_wrong_counts(UnskewDiagnosis *diagnosis)
{
    if (!diagnosis->options->allows_settings || !diagnosis->survey->is_hive_3 ||
        !setting_is(diagnosis, "hive.vectorized.execution.enabled", "true"))
        return;
    replace_setting(diagnosis, "hive.vectorized.if.expr.mode", "better", "good");
    replace_setting(diagnosis, "hive.vectorized.reuse.scratch.columns", "true", "false");
}

static Subject *current_subject(const UnskewDiagnosis *diagnosis)
{
    return g_ptr_array_index(diagnosis->survey->subjects, diagnosis->current);
}

static void write_query(UnskewDiagnosis *diagnosis, Subject *subject)
{
    UnskewStep *step = &diagnosis->step;

    diagnosis->typed_side = comparison_has_types(subject, SIDE_LEFT) ? SIDE_RIGHT : SIDE_LEFT;
    if (!comparison_has_types(subject, diagnosis->typed_side)) {
        step->kind = UNSKEW_STEP_TYPES;
        step->sql = tally_types_sql(diagnosis->survey, subject, diagnosis->typed_side);
        return;
    }
    if (!subject->report->sides[SIDE_LEFT].types) {
        comparison_choose(diagnosis->survey, subject);
        carried_find(diagnosis->survey, subject);
        null_causes_list(diagnosis->survey, subject);
    }
    step->kind = UNSKEW_STEP_ROWS;
    step->sql = tally_sql(diagnosis->survey, subject);
    step->purpose = subject_title(subject);
}

static void prepare_probe(UnskewDiagnosis *diagnosis, Subject *subject)
{
    g_autoptr(GPtrArray) slices = g_ptr_array_new_with_free_func(g_free);
    UnskewQuery query = {.slices = slices};
    Stage stage = {diagnosis->probe, &diagnosis->inquiry, &query, .problem = NULL};
    UnskewStep *step = &diagnosis->step;

    write_query(diagnosis, subject);
    diagnosis->was_tuned = FALSE;
    stage_run(&stage, drop_comments, &step->sql);
    if (!stage.problem && step->kind == UNSKEW_STEP_ROWS && !diagnosis->is_plain)
        tune_probe(diagnosis);
    if (step->kind == UNSKEW_STEP_ROWS)
        avoid_wrong_counts(diagnosis);
    stage_run(&stage, slice_tables, &step->sql);
    stage_run(&stage, check_is_one_query, &step->sql);
    if (stage.problem && !has_questions(diagnosis))
        subject->report->problem =
            words_made_valid(g_strconcat("its probe was not run: ", stage.problem, NULL));
    if (stage.problem || has_questions(diagnosis))
        clear_query(step);
    g_free(stage.problem);
}

static void conclude(UnskewDiagnosis *diagnosis)
{
    g_autoptr(UnskewOptions) informed = unskew_options_copy(diagnosis->options);
    g_autoptr(UnskewProfile) profile = unskew_profile_new();

    if (informed->profile)
        unskew_profile_merge(profile, informed->profile);
    unskew_profile_merge(profile, diagnosis->report.profile);
    unskew_options_set_profile(informed, profile);

    g_autoptr(UnskewResult) plain = rewrite(diagnosis, diagnosis->original->str, diagnosis->options);
    g_autoptr(UnskewResult) profiled = rewrite(diagnosis, diagnosis->original->str, informed);
    if (has_questions(diagnosis))
        return;
    verdict_give(diagnosis->survey, plain, profiled);
    g_ptr_array_extend(diagnosis->report.joins, diagnosis->survey->reports, NULL, NULL);
    diagnosis->is_done = TRUE;
}

static void advance(UnskewDiagnosis *diagnosis)
{
    if (!diagnosis->is_surveyed)
        survey_statement(diagnosis);
    else if (diagnosis->current == diagnosis->survey->subjects->len)
        conclude(diagnosis);
    else if (current_subject(diagnosis)->report->problem || subject_is_measured(current_subject(diagnosis)))
        diagnosis->current++;
    else
        prepare_probe(diagnosis, current_subject(diagnosis));
}

const UnskewStep *unskew_diagnosis_next(UnskewDiagnosis *diagnosis, const UnskewFacts *facts)
{
    UnskewStep *step = &diagnosis->step;

    clear_query(step);
    g_ptr_array_set_size(step->questions, 0);
    diagnosis->inquiry.facts = facts;
    while (!diagnosis->is_done && !has_questions(diagnosis) && !step->sql)
        advance(diagnosis);
    if (!step->sql)
        step->kind = diagnosis->is_done ? UNSKEW_STEP_DONE : UNSKEW_STEP_ASK;
    step->joins_done = diagnosis->current;
    return step;
}

void unskew_diagnosis_fail(UnskewDiagnosis *diagnosis, const char *message)
{
    g_return_if_fail(diagnosis->step.sql);

    UnskewJoinReport *report = current_subject(diagnosis)->report;
    clear_query(&diagnosis->step);
    if (diagnosis->was_tuned && (strstr(message, "Cannot modify") || strstr(message, "while compiling"))) {
        diagnosis->is_plain = TRUE;
        return;
    }
    report->problem = words_made_valid(g_strconcat("its probe failed: ", message, NULL));
    report->failed = TRUE;
}

void unskew_diagnosis_answer_types(UnskewDiagnosis *diagnosis, const char *const *types)
{
    g_return_if_fail(diagnosis->step.sql && diagnosis->step.kind == UNSKEW_STEP_TYPES);

    if (!comparison_set_types(current_subject(diagnosis), diagnosis->typed_side, types))
        unskew_diagnosis_fail(diagnosis, "the server did not give one type for each part of the key");
    clear_query(&diagnosis->step);
}

void unskew_diagnosis_answer_rows(UnskewDiagnosis *diagnosis, const GPtrArray *rows)
{
    g_return_if_fail(diagnosis->step.sql && diagnosis->step.kind == UNSKEW_STEP_ROWS);

    if (tally_read(diagnosis->survey, current_subject(diagnosis), rows))
        entries_add(diagnosis->survey, current_subject(diagnosis), diagnosis->report.profile);
    else
        unskew_diagnosis_fail(diagnosis, "the server's rows are not the counts that the probe asks for");
    clear_query(&diagnosis->step);
}

const UnskewReport *unskew_diagnosis_report(const UnskewDiagnosis *diagnosis)
{
    return &diagnosis->report;
}
