/*
 * The driver. It expands the variables, and then parses the text and runs a pass until one makes no edit.
 * So the final text has been parsed, and rewrites to itself.
 */
#include <string.h>

#include "passes.h"
#include "sql/parser.h"

/* For the work of one pass that can grow faster than the text. */
#define BASE_STEPS 2000000
#define STEPS_PER_TOKEN 50
/* Twice what the deepest chain needs, and one for each table that hot-key may copy. */
#define MAX_PASSES 48

static void set_sql(UnskewResult *result, GString *sql)
{
    g_string_free(result->sql, TRUE);
    result->sql = sql;
}

static gboolean returns_rows(const Tree *tree)
{
    const Node *root = tree->root;
    const Node *select = node_child(root, NODE_SELECT);
    const Node *branch = select ? node_child(select, NODE_BRANCH) : NULL;

    return tree->explain_length > 0 ||
           (root->kind == NODE_QUERY && !node_child(root, NODE_INSERT) && !node_child(root, NODE_CHANGE) &&
            !(branch && node_child(branch, NODE_INSERT)));
}

/* Most statements end here. By the text alone, it takes one join to make the NULLs and another to meet them.
 */
static gboolean has_joins_to_analyse(const Rewriting *rewriting, const Tree *tree,
                                     const Directives *directives)
{
    const UnskewOptions *options = rewriting->options;
    gboolean knows_values = options->hot || options->profile || directives->hot;
    guint joins = knows_values || options->any_key || rewriting->inquiry.allows_statistics ? 1 : 0;

    for (const Node *node = tree->has_outer_join || knows_values ? tree->root : NULL; node && joins < 2;
         node = node_walk(node, tree->root))
        joins += node->kind == NODE_JOIN && node->join != JOIN_FIRST && node->join != JOIN_COMMA;
    return joins == 2;
}

/* Whether the value of a variable could bring a risk to light: a key, a join or a whole subquery. */
static gboolean variables_may_hide_risks(const Tree *tree, gboolean has_joins)
{
    FOR_SUBTREE (node, tree->root) {
        gboolean is_variable = node->last->kind == TOKEN_VARIABLE;
        if (node->kind == NODE_UNKNOWN_CLAUSE || (node->kind == NODE_JOIN && node->join == JOIN_OTHER) ||
            (has_joins && is_variable && (node->kind == NODE_VARIABLE || node->kind == NODE_COLUMN)) ||
            (is_variable && node->kind == NODE_NAME && node->first == node->last &&
             node->parent->kind == NODE_TABLE && tree->text[node->first->start] == '$'))
            return TRUE;
    }
    return FALSE;
}

static void ask_for_variables(Rewriting *rewriting)
{
    const GPtrArray *names = rewriting->variables.unknown;

    for (guint i = 0; names && i < names->len; i++)
        inquiry_ask(&rewriting->inquiry, UNSKEW_ASK_VARIABLE, g_ptr_array_index(names, i));
}

static gboolean fail(Rewriting *rewriting, gsize offset, const char *reason)
{
    rewriting->result->error =
        source_map_note(rewriting->map, offset, "unparsed",
                        g_strconcat(rewriting->rules_used ? "once rewritten, " : "", reason, NULL));
    return FALSE;
}

/* FALSE if the user's text did not parse, or it or ours passed a limit. */
static gboolean run_passes(Rewriting *rewriting)
{
    UnskewResult *result = rewriting->result;

    for (guint passes = 1;; passes++) {
        g_autoptr(Tree) tree = parse_statement(result->sql->str, result->sql->len);
        if (tree->error)
            return fail(rewriting, tree->error_offset, tree->error);
        if (g_array_index(tree->tokens, Token, 0).kind == TOKEN_VARIABLE)
            ask_for_variables(rewriting);
        if (tree->root) {
            result->explain_length = tree->explain_length;
            result->returns_rows = returns_rows(tree);
        } else if (tree->stored_query) {
            tree->root = tree->stored_query;
            rewriting->is_stored = TRUE;
        } else {
            return TRUE;
        }

        g_auto(Directives) directives;
        directives_read(tree, &directives);

        gboolean has_joins = has_joins_to_analyse(rewriting, tree, &directives);
        if (passes == 1 && rewriting->variables.unknown && variables_may_hide_risks(tree, has_joins))
            ask_for_variables(rewriting);
        if (!has_joins)
            return TRUE;

        gsize steps_left = BASE_STEPS + STEPS_PER_TOKEN * (gsize)tree->tokens->len;
        tree->steps_left = &steps_left;
        g_autoptr(GString) edited = run_pass(rewriting, tree, &directives);
        if (steps_left == 0 || passes == MAX_PASSES) {
            rewriting->rules_used = 0;
            return fail(rewriting, 0, "the statement has too many joins and conditions to analyse");
        }
        if (!edited)
            return TRUE;
        set_sql(result, g_steal_pointer(&edited));
    }
}

static void append_marker(GString *sql, guint32 rules)
{
    g_autofree char *names = options_rule_names(rules, ", ");

    if (!g_str_has_suffix(sql->str, "\n"))
        g_string_append(sql, strstr(sql->str, "\r\n") ? "\r\n" : "\n");
    g_string_append_printf(sql, "-- unskew: %s", names);
}

static int compare_notes(gconstpointer a, gconstpointer b)
{
    const UnskewNote *left = *(UnskewNote *const *)a;
    const UnskewNote *right = *(UnskewNote *const *)b;

    if (left->line != right->line)
        return left->line < right->line ? -1 : 1;
    return (left->column > right->column) - (left->column < right->column);
}

/* The last join of a chain moves once for each link, and is one change to its author. */
static void sort_without_repeats(GPtrArray *notes)
{
    guint kept = MIN(notes->len, 1);

    if (notes->len > 1)
        g_ptr_array_sort(notes, compare_notes);
    for (guint i = 1; i < notes->len; i++) {
        const UnskewNote *earlier = g_ptr_array_index(notes, kept - 1);
        UnskewNote *later = g_ptr_array_index(notes, i);
        if (compare_notes(&earlier, &later) != 0 || !g_str_equal(earlier->reason, later->reason)) {
            notes->pdata[i] = notes->pdata[kept];
            notes->pdata[kept++] = later;
        }
    }
    g_ptr_array_set_size(notes, (gint)kept);
}

/* A script is kept, and may run with other values. The rewrite holds for those if it needs none. */
static void note_needed_values(Rewriting *rewriting, const char *original, gsize length)
{
    g_autoptr(GHashTable) none = g_hash_table_new(NULL, NULL);
    UnskewFacts facts = *rewriting->inquiry.facts;

    facts.variables = none;

    g_autoptr(UnskewResult) without = unskew_rewrite_with(original, length, 1, 1, rewriting->options, &facts);
    if (!g_string_equal(without->sql, rewriting->result->sql))
        g_ptr_array_add(
            rewriting->result->caveats,
            source_map_note(rewriting->map, 0, "variable-value",
                            g_strdup("the rewrite rests on the values that its variables have here; "
                                     "for others, rewrite the original again")));
}

static void finish_rewritten(Rewriting *rewriting, const char *original, gsize length)
{
    UnskewResult *result = rewriting->result;

    if (rewriting->variables.expansions)
        set_sql(result, variables_restore(&rewriting->variables, original, result->sql,
                                          result->explain_length, rewriting->map));
    result->status = UNSKEW_REWRITTEN;
    append_marker(result->sql, rewriting->rules_used);
    if (rewriting->variables.expansions && rewriting->inquiry.facts->plain_variables)
        note_needed_values(rewriting, original, length);
}

static void ask_for_plan(Rewriting *rewriting, const char *sql, gsize length)
{
    gsize explain = rewriting->result->explain_length;
    gsize start = explain > 0 ? source_map_offset(rewriting->map, explain) : 0;
    g_autofree char *subject = g_strndup(sql + start, length - start);

    inquiry_ask_statistics(&rewriting->inquiry, UNSKEW_ASK_PLAN, subject);
}

static void rewrite(Rewriting *rewriting, const char *sql, gsize length)
{
    UnskewResult *result = rewriting->result;
    GString *expanded =
        length <= UNSKEW_MAX_STATEMENT_BYTES && memchr(sql, '$', length)
            ? variables_expand(&rewriting->variables, result->sql, &rewriting->inquiry, rewriting->map)
            : NULL;

    if (expanded)
        set_sql(result, expanded);
    if (!run_passes(rewriting)) {
        result->status = UNSKEW_UNPARSED;
        g_ptr_array_set_size(result->changes, 0);
        g_ptr_array_set_size(result->skipped, 0);
        g_ptr_array_set_size(result->caveats, 0);
        g_clear_pointer(&result->settings, g_hash_table_unref);
    }
    if (result->error || rewriting->found_risk)
        ask_for_variables(rewriting);
    if (rewriting->inquiry.wants_plan && !result->error)
        ask_for_plan(rewriting, sql, length);
    if (rewriting->is_exempt || rewriting->is_stored)
        g_ptr_array_set_size(result->questions, 0);

    if (rewriting->rules_used && !result->error) {
        finish_rewritten(rewriting, sql, length);
    } else if (expanded || result->error) {
        set_sql(result, g_string_new_len(sql, (gssize)length));
        result->explain_length =
            result->explain_length ? source_map_offset(rewriting->map, result->explain_length) : 0;
    }
}

UnskewResult *unskew_rewrite_with(const char *sql, gsize length, guint line, guint column,
                                  const UnskewOptions *options, const UnskewFacts *facts)
{
    g_return_val_if_fail(sql && options, NULL);

    g_autoptr(SourceMap) map = source_map_new(sql, length, line, column);
    UnskewResult *result = g_new(UnskewResult, 1);
    *result = (UnskewResult){
        .status = UNSKEW_UNCHANGED,
        .sql = g_string_new_len(sql, (gssize)length),
        .changes = g_ptr_array_new_with_free_func(note_free),
        .skipped = g_ptr_array_new_with_free_func(note_free),
        .caveats = g_ptr_array_new_with_free_func(note_free),
        .questions = g_ptr_array_new_with_free_func(question_free),
    };

    Rewriting rewriting = {
        .options = options,
        .result = result,
        .inquiry = {.facts = facts,
                    .questions = result->questions,
                    .allows_settings = options->allows_settings,
                    .allows_statistics = options->allows_statistics && options_weigh(options),
                    .profile = options->profile},
        .map = map};
    rewrite(&rewriting, sql, length);
    variables_clear(&rewriting.variables);
    inquiry_clear(&rewriting.inquiry);
    sort_without_repeats(result->changes);
    sort_without_repeats(result->skipped);
    sort_without_repeats(result->caveats);
    return result;
}

UnskewResult *unskew_rewrite_at(const char *sql, gsize length, guint line, guint column,
                                const UnskewOptions *options)
{
    return unskew_rewrite_with(sql, length, line, column, options, NULL);
}

UnskewResult *unskew_rewrite(const char *sql, gsize length, const UnskewOptions *options)
{
    return unskew_rewrite_at(sql, length, 1, 1, options);
}

void unskew_result_free(UnskewResult *result)
{
    g_string_free(result->sql, TRUE);
    g_ptr_array_unref(result->changes);
    g_ptr_array_unref(result->skipped);
    g_ptr_array_unref(result->caveats);
    g_ptr_array_unref(result->questions);
    g_clear_pointer(&result->settings, g_hash_table_unref);
    g_clear_pointer(&result->error, note_free);
    g_free(result);
}

const char *unskew_status_name(UnskewStatus status)
{
    static const char *const names[] = {
        [UNSKEW_UNCHANGED] = "unchanged",
        [UNSKEW_REWRITTEN] = "rewritten",
        [UNSKEW_UNPARSED] = "unparsed",
    };

    g_return_val_if_fail(status < G_N_ELEMENTS(names), NULL);
    return names[status];
}
