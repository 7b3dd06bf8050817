#include "diagnose/survey.h"

#include "analysis/hive_version.h"
#include "analysis/outputs.h"
#include "diagnose/comparison.h"
#include "diagnose/report.h"
#include "diagnose/terms.h"
#include "rules/rule.h"

static void part_clear(gpointer data)
{
    KeyPart *part = data;

    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        g_free(part->operands[side]);
        g_free(part->types[side]);
    }
    g_free(part->compared_as);
}

static void cause_clear(gpointer cause)
{
    g_free(((NullCause *)cause)->test);
    g_free(((NullCause *)cause)->text);
}

static void subject_free(gpointer data)
{
    Subject *subject = data;

    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        g_ptr_array_unref(subject->sides[side].filters);
        g_ptr_array_unref(subject->sides[side].conditions);
        g_array_unref(subject->sides[side].carried);
        g_array_unref(subject->sides[side].causes);
    }
    g_array_unref(subject->parts);
    g_clear_pointer(&subject->repeats, g_ptr_array_unref);
    g_free(subject);
}

Subject *survey_find(const Survey *survey, const Source *join)
{
    for (guint i = 0; i < survey->subjects->len; i++) {
        Subject *subject = g_ptr_array_index(survey->subjects, i);
        if (subject->join == join)
            return subject;
    }
    return NULL;
}

char *subject_title(const Subject *subject)
{
    return g_strdup_printf("the join with %s on line %u", subject->report->sides[SIDE_RIGHT].name,
                           subject->report->line);
}

gboolean later_join_pads(const Block *block, guint index)
{
    const Source *last_right = block_source(block, block->sources->len - 1)->last_right;

    return last_right && last_right->index >= index;
}

static char *name_of(const Survey *survey, const Source *source)
{
    const Token *name = source->table->name;

    return name ? words_made_valid(tree_spelling(survey->tree, name)) : g_strdup("a subquery");
}

static char *key_text(const Survey *survey, const Subject *subject, Side side)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < subject->parts->len; i++) {
        const KeyPart *part = subject_part(subject, i);
        g_autofree char *quoted = part->nodes[side]
                                      ? pass_quote(&(Pass){.tree = survey->tree}, part->nodes[side])
                                      : g_strdup(part->operands[side]);
        g_string_append(g_string_append(text, i > 0 ? ", " : ""), quoted);
    }
    return words_made_valid(g_string_free(text, FALSE));
}

/* The last join before that index of a block, or else the last in the subquery that it starts with. */
static gint join_behind(const Survey *survey, const Block *block, guint end);

static gint join_inside(const Survey *survey, const Source *source)
{
    g_autoptr(GPtrArray) branches = source->definition ? source_branches(source) : NULL;
    gint last = -1;

    if (!branches || !scopes_descend(survey->scopes))
        return -1;
    for (guint i = 0; i < branches->len; i++) {
        const Node *branch = g_ptr_array_index(branches, i);
        const Block *block = branch->kind == NODE_SELECT ? branch->binding : NULL;
        gint found = block && block->sources->len > 0 ? join_behind(survey, block, block->sources->len) : -1;
        last = MAX(last, found);
    }
    scopes_ascend(survey->scopes);
    return last;
}

static gint join_behind(const Survey *survey, const Block *block, guint end)
{
    while (--end > 0) {
        const Subject *subject = survey_find(survey, block_source(block, end));
        if (subject)
            return (gint)subject->index;
    }
    return join_inside(survey, block_source(block, 0));
}

/* The server would change the order of such joins, and a probe in the written order might never end. */
static gboolean follows_cross_product(const Survey *survey, const Source *join)
{
    g_autoptr(GPtrArray) terms = condition_terms(join->block->where);

    for (guint i = 1; i < join->index; i++) {
        const Subject *earlier = survey_find(survey, block_source(join->block, i));
        if (!earlier || earlier->parts->len > 0 || earlier->join->on || earlier->join->kind > JOIN_INNER)
            continue;
        for (guint j = 0; j < terms->len; j++) {
            const Node *term = g_ptr_array_index(terms, j);
            if (term->kind == NODE_EQUAL && term_reads(term, earlier->join) && term_reads(term, join))
                return TRUE;
        }
    }
    return FALSE;
}

static const char *obstacle_of(const Survey *survey, const Subject *subject)
{
    const Source *join = subject->join;
    const Node *using = node_child(join->join, NODE_USING);

    if (join->host != join)
        return "it is inside parentheses; as a subquery it can be measured";
    if (join->kind == JOIN_OTHER || (using && !using->child))
        return "its key is not spelled out with ON or USING";
    if (subject->parts->len == 0)
        return "it has no equality between its two sides, and so no key to share its rows out by";
    if (follows_cross_product(survey, join))
        return "in the written order it follows a cross product; with JOIN ... ON it can be measured";
    return NULL;
}

static UnskewJoinReport *report_on(Survey *survey, const Source *join)
{
    static const char *const kinds[] = {
        [JOIN_COMMA] = "inner", [JOIN_INNER] = "inner", [JOIN_LEFT] = "left", [JOIN_RIGHT] = "right",
        [JOIN_FULL] = "full",   [JOIN_SEMI] = "semi",   [JOIN_ANTI] = "anti", [JOIN_OTHER] = "other",
    };
    UnskewJoinReport *report = join_report_new();
    UnskewNote *place = source_map_note(survey->map, join->join->first->start, NULL, g_strdup(""));
    const Source *first = join->join->parent->child->binding;

    report->line = place->line;
    report->column = place->column;
    report->kind = kinds[join->kind];
    report->sides[SIDE_LEFT].name = name_of(survey, first);
    report->sides[SIDE_RIGHT].name = name_of(survey, join);
    report->inputs[SIDE_LEFT] = join->host == join ? join_behind(survey, join->block, join->index) : -1;
    report->inputs[SIDE_RIGHT] = join_inside(survey, join);
    note_free(place);
    g_ptr_array_add(survey->reports, report);
    return report;
}

static void add_subject(Survey *survey, Source *join)
{
    Subject *subject = g_new(Subject, 1);

    *subject = (Subject){.join = join,
                         .index = survey->subjects->len,
                         .report = report_on(survey, join),
                         .parts = g_array_new(FALSE, FALSE, sizeof(KeyPart))};
    g_array_set_clear_func(subject->parts, part_clear);
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        subject->sides[side] = (SubjectSide){.filters = g_ptr_array_new(),
                                             .conditions = g_ptr_array_new(),
                                             .carried = g_array_new(FALSE, FALSE, sizeof(Carried)),
                                             .causes = g_array_new(FALSE, FALSE, sizeof(NullCause))};
        g_array_set_clear_func(subject->sides[side].causes, cause_clear);
    }
    g_ptr_array_add(survey->subjects, subject);
    if (join->host == join)
        terms_sort(subject);
    subject->report->problem = g_strdup(obstacle_of(survey, subject));
    if (subject->report->problem)
        return;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        subject->report->sides[side].key = key_text(survey, subject, side);
    comparison_find_types(subject);
    subject->plan = plan_of(join);
}

static gboolean is_join(const Source *source)
{
    return source->join->kind == NODE_JOIN && source->kind != JOIN_FIRST;
}

static int compare_ends(gconstpointer a, gconstpointer b)
{
    const Token *one = (*(Block *const *)a)->select->last;
    const Token *other = (*(Block *const *)b)->select->last;

    return (one > other) - (one < other);
}

static void learn_engine(Survey *survey, Inquiry *inquiry)
{
    const char *engine = NULL;

    survey->is_spark = inquiry_need_setting(inquiry, "hive.execution.engine", &engine) && !engine;
    survey->is_hive_2 = engine && !hive_is_3_or_later(inquiry);
    survey->filters_nulls = survey->is_spark || hive_is_4_or_later(inquiry);
    survey->is_hive_3 = engine && !survey->is_hive_2 && !survey->filters_nulls;
}

Survey *survey_new(const Tree *tree, Inquiry *inquiry, SourceMap *map, const UnskewOptions *options)
{
    Survey *survey = g_new(Survey, 1);

    *survey = (Survey){.tree = tree,
                       .scopes = scopes_new(tree, inquiry),
                       .map = map,
                       .options = options,
                       .subjects = g_ptr_array_new_with_free_func(subject_free),
                       .reports = g_ptr_array_new_with_free_func(join_report_free)};

    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    g_ptr_array_extend(blocks, survey->scopes->blocks, NULL, NULL);
    g_ptr_array_sort(blocks, compare_ends);
    for (guint i = 0; i < blocks->len; i++) {
        Block *block = g_ptr_array_index(blocks, i);
        if (block->everyone->len > 1)
            block_ask(block, G_MAXUINT);
        for (guint j = 0; j < block->everyone->len; j++)
            if (is_join(g_ptr_array_index(block->everyone, j)) &&
                survey->subjects->len <= UNSKEW_MAX_DIAGNOSED_JOINS)
                add_subject(survey, g_ptr_array_index(block->everyone, j));
    }
    if (survey->subjects->len > 0)
        learn_engine(survey, inquiry);
    return survey;
}

void survey_free(Survey *survey)
{
    g_ptr_array_unref(survey->subjects);
    g_ptr_array_unref(survey->reports);
    scopes_free(survey->scopes);
    g_free(survey);
}
