#include "passes.h"

#include "analysis/anti_joins.h"
#include "analysis/bucket_maps.h"
#include "analysis/caveats.h"
#include "analysis/decimal_spills.h"
#include "analysis/payoff.h"
#include "keys/hot_list.h"
#include "rules/rule.h"

static gboolean is_harmless(const Risk *risk)
{
    return risk->kind == RISK_FILTERED || risk->kind == RISK_INNER;
}

/* The server expands a variable before it parses, even in a string or a comment. */
static gboolean has_unknown_text(const Rewriting *rewriting)
{
    const UnskewFacts *facts = rewriting->inquiry.facts;

    return rewriting->variables.is_endless ||
           (rewriting->variables.unknown && !(facts && facts->plain_variables));
}

/* Refuses every risk for a reason that concerns the whole statement, if there is one. */
static gboolean refuse_statement(const Rewriting *rewriting, Pass *pass, const GArray *caveats)
{
    const Caveat *open = NULL;

    for (guint i = caveats->len; rewriting->options->strict && i > 0; i--)
        if (g_array_index(caveats, Caveat, i - 1).opens_answer)
            open = &g_array_index(caveats, Caveat, i - 1);

    for (guint i = 0; i < pass->risks->len; i++) {
        const Risk *risk = &g_array_index(pass->risks, Risk, i);
        if (is_harmless(risk))
            continue;
        if (pass->directives->is_exempt)
            pass_refuse(pass, risk, "exempt", "a comment says unskew:off");
        else if (rewriting->is_stored)
            pass_refuse(pass, risk, "stored-definition",
                        "the server stores a view's text, so it is never rewritten");
        else if (has_unknown_text(rewriting))
            pass_refuse(pass, risk, "variable", "the variable on line %u could stand for any SQL",
                        source_map_line(pass->map, rewriting->variables.first_unknown));
        else if (open)
            pass_refuse(pass, risk, "strict", "unskew.strict is set, and on line %u %s",
                        pass_line(pass, open->node), open->reason);
    }
    return pass->directives->is_exempt || rewriting->is_stored || has_unknown_text(rewriting) || open;
}

/* For the risks that no rule took up. */
static void explain_risk(Pass *pass, const Risk *risk)
{
    static const struct {
        const char *code;
        const char *reason;
    } reasons[] = {
        [RISK_FILTERED] = {"filtered",
                           "a condition drops those rows before the shuffle, so it needs no cure"},
        [RISK_INNER] = {"inner-join",
                        "an inner join drops those rows before its shuffle, so it needs no cure"},
        [RISK_UNRESOLVED] = {"unresolved-name", "write each key as table.column"},
        [RISK_ENCLOSED] = {"join-kind", "no rule edits a join in parentheses; make it a subquery"},
        [RISK_UNDER_OR] = {"under-or", "under OR, those rows can still match"},
        [RISK_DEFAULT_KEY] = {"default-key", "the key may turn those NULLs into a value that matches"},
        [RISK_NULL_SAFE] = {"null-safe",
                            "<=> matches NULL with NULL, so those rows must meet on one reducer"},
        [RISK_SHARED] = {"shared-shuffle", "the server runs both joins in one shuffle, so it needs no cure"},
        [RISK_BUCKETED] = {"bucketed", "a second key would stop the tables being joined bucket by bucket"},
        [RISK_ANTI] = {"anti-join", "Hive 4 makes this an anti join, where a second key would upset the row "
                                    "estimates for the other joins"},
        [RISK_WINDOW] = {"window", "a window that is partitioned by the key would gather those rows again"},
        [RISK_HOT_KEY] = {"rule-disabled", "unskew.rules leaves out the rule for it"},
        [RISK_NULL_KEY] = {"rule-disabled", "unskew.rules leaves out the rule for it"},
    };
    RiskKind kind = risk->kind == RISK_HOT_KEY && risk->maker ? RISK_DEFAULT_KEY : risk->kind;
    const char *reason = reasons[kind].reason;

    if (risk->kind == RISK_UNRESOLVED && risk->column->kind == NODE_STAR)
        reason = "list the columns that it stands for";
    else if (risk->kind == RISK_UNRESOLVED && risk->column->kind == NODE_UNKNOWN_CLAUSE)
        reason = "put it at the end of ON";
    pass_refuse(pass, risk, reasons[kind].code, "%s", reason);
}

static void report_skipped(Pass *pass)
{
    pass->rule = NULL;
    for (guint i = 0; i < pass->risks->len; i++) {
        const Risk *risk = &g_array_index(pass->risks, Risk, i);
        if (!g_hash_table_contains(pass->refusals, risk))
            explain_risk(pass, risk);
        g_ptr_array_add(pass->result->skipped, g_hash_table_lookup(pass->refusals, risk));
        g_hash_table_steal(pass->refusals, risk);
    }
}

static void run_rule(const Rule *rule, Pass *pass)
{
    const Risk *risks = &g_array_index(pass->risks, Risk, 0);

    pass->rule = rule->name;
    for (guint first = 0, end = 0; first < pass->risks->len; first = end) {
        gboolean is_curable = FALSE;
        for (; end < pass->risks->len && risks[end].join->block == risks[first].join->block; end++)
            is_curable |= risk_is_curable(&risks[end]);
        if (is_curable)
            rule->run(pass, risks + first, end - first);
    }
}

static void try_rules(Rewriting *rewriting, Pass *pass, guint32 rules)
{
    for (guint i = 0; rule_table[i] && edits_is_empty(pass->edits); i++) {
        if (rules & 1U << i)
            run_rule(rule_table[i], pass);
        if (!edits_is_empty(pass->edits))
            rewriting->rules_used |= 1U << i;
    }
}

static void drop_unpaid(Pass *pass, GArray *risks)
{
    pass->rule = NULL;
    for (guint i = 0; i < risks->len; i++) {
        Risk *risk = &g_array_index(risks, Risk, i);
        Waste waste = risk_is_curable(risk) ? payoff_of_any_cure(risk) : (Waste){0};
        if (waste.code) {
            pass_refuse(pass, risk, waste.code, "%s", waste.reason);
            risk->kind = RISK_UNPAID;
        }
    }
}

static void run_rules(Rewriting *rewriting, Pass *pass, GArray *risks)
{
    const UnskewOptions *options = rewriting->options;

    pass->is_forced = TRUE;
    try_rules(rewriting, pass, options->rules & options->forced);
    pass->is_forced = FALSE;
    if (!edits_is_empty(pass->edits) || !options_weigh(options))
        return;
    drop_unpaid(pass, risks);
    try_rules(rewriting, pass, options->rules & ~options->forced);
}

static void report_comment(Rewriting *rewriting, const Directives *directives, const Suspicion *suspicion)
{
    const char *reason = directives->has_bad_hot
                             ? "this comment's hot values cannot be read; write up to " G_STRINGIFY(
                                   MAX_HOT_VALUES) " as in unskew:hot=" HOT_LIST_EXAMPLE
                             : "this comment names no key of a join's ON";

    if (directives->hot_comment && (directives->has_bad_hot || !suspicion->comments_name_a_key))
        g_ptr_array_add(
            rewriting->result->skipped,
            source_map_note(rewriting->map, directives->hot_comment->start, "bad-comment", g_strdup(reason)));
}

static void add_caveats(Rewriting *rewriting, const GArray *caveats)
{
    for (guint i = 0; i < caveats->len; i++) {
        const Caveat *caveat = &g_array_index(caveats, Caveat, i);
        g_ptr_array_add(rewriting->result->caveats,
                        source_map_note(rewriting->map, caveat->node->first->start, caveat->code,
                                        g_strdup(caveat->reason)));
    }
}

typedef struct {
    const char *name;
    const char *value;
    const char *harm;
} Workaround;

static const Workaround no_short_decimals = {SHORT_DECIMALS, "none", "fail"};
static const Workaround no_bucket_maps = {BUCKET_MAPS, "false", "lose rows"};
static const Workaround no_anti_joins = {ANTI_JOINS, "false", "lose rows"};

/* `join` is NULL if there is no need. */
static void run_with(Rewriting *rewriting, const Workaround *setting, const Source *join)
{
    UnskewResult *result = rewriting->result;

    if (!join)
        return;
    if (!result->settings)
        result->settings = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(result->settings, (gpointer)setting->name, (gpointer)setting->value);
    g_ptr_array_add(result->caveats,
                    source_map_note(rewriting->map, join->join->first->start, "setting",
                                    g_strdup_printf("the rewrite runs with %s=%s, since Hive could %s here",
                                                    setting->name, setting->value, setting->harm)));
}

static GString *cure_risks(Rewriting *rewriting, Scopes *scopes, const Directives *directives)
{
    const Tree *tree = scopes->tree;
    Suspicion suspicion = {rewriting->options->any_key, directives->hot, rewriting->options->hot, FALSE};
    g_autoptr(GArray) risks = risks_find(scopes, &suspicion);

    rewriting->is_exempt |= directives->is_exempt;
    if (!rewriting->rules_used)
        report_comment(rewriting, directives, &suspicion);
    if (risks->len == 0)
        return NULL;
    for (guint i = 0; i < risks->len; i++)
        rewriting->found_risk |= !is_harmless(&g_array_index(risks, Risk, i));

    g_autoptr(Edits) edits = edits_new();
    g_autoptr(GHashTable) refusals = g_hash_table_new_full(NULL, NULL, NULL, note_free);
    gboolean is_first = rewriting->found_risk && !rewriting->rules_used;
    g_autoptr(GArray) caveats = is_first ? caveats_find(scopes, rewriting->options->strict) : NULL;
    Pass pass = {.tree = tree,
                 .risks = risks,
                 .options = rewriting->options,
                 .directives = directives,
                 .map = rewriting->map,
                 .edits = edits,
                 .result = rewriting->result,
                 .refusals = refusals};

    if (!caveats || !refuse_statement(rewriting, &pass, caveats))
        run_rules(rewriting, &pass, risks);
    if (edits_is_empty(edits)) {
        report_skipped(&pass);
        return NULL;
    }

    if (caveats)
        add_caveats(rewriting, caveats);
    GString *edited = edits_apply(edits, tree->text, tree->length);
    source_map_add(rewriting->map, g_steal_pointer(&edits));
    return edited;
}

GString *run_pass(Rewriting *rewriting, const Tree *tree, const Directives *directives)
{
    g_autoptr(Scopes) scopes = scopes_new(tree, &rewriting->inquiry);
    GString *edited = cure_risks(rewriting, scopes, directives);

    if (!edited && rewriting->rules_used) {
        run_with(rewriting, &no_short_decimals, decimal_spills_need_setting(scopes));
        run_with(rewriting, &no_bucket_maps, bucket_maps_need_setting(scopes));
        run_with(rewriting, &no_anti_joins, anti_joins_need_setting(scopes));
    }
    return edited;
}
