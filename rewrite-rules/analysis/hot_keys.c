#include "analysis/hot_keys.h"

#include "analysis/functions.h"
#include "analysis/lineage.h"
#include "analysis/outputs.h"
#include "analysis/profiled.h"
#include "analysis/second_keys.h"
#include "keys/hot_list.h"
#include "sql/literal.h"

#define NO_KEY G_MAXUINT

typedef struct {
    Scopes *scopes;
    Risk risk;
    GPtrArray *sources; /* in words */
} Search;

static const Node *operand_at(const Search *search, guint key)
{
    return join_key(search->risk.join, key)->operands[search->risk.side];
}

/* With a NULL for each key. */
static const char **new_value(const Search *search)
{
    tree_spend(search->scopes->tree, join_keys(search->risk.join)->len);
    return g_new0(const char *, join_keys(search->risk.join)->len);
}

/* Takes over the value. */
static void add_value(Search *search, const char **value, guint key, const char *source)
{
    Risk *risk = &search->risk;

    if (!risk->hot) {
        risk->kind = RISK_HOT_KEY;
        risk->column = operand_at(search, key);
        risk->hot = scopes_own(search->scopes, g_ptr_array_new_with_free_func(g_free),
                               (GDestroyNotify)g_ptr_array_unref);
    }
    g_ptr_array_add(risk->hot, value);
    if (source && !g_ptr_array_find(search->sources, source, NULL))
        g_ptr_array_add(search->sources, (gpointer)source);
}

static char *literal_of(const Tree *tree, const Node *node)
{
    node = node_without_parens(node);

    Reader reader = {tree->text, node->last->end, {.end = node->first->start}};
    char *literal = reader_take_literal(&reader);
    if (literal && reader.taken.end != node->last->end)
        g_clear_pointer(&literal, g_free);
    return literal;
}

static char *default_in(Scopes *scopes, const Node *expression);

static char *default_in_subquery(Scopes *scopes, Column *column)
{
    Column *bottom = column_at_bottom(column);
    g_autoptr(GArray) origins = bottom->source->definition ? column_origins(bottom) : NULL;
    char *literal = NULL;

    for (guint i = 0; origins && i < origins->len && !literal; i++)
        if (g_array_index(origins, Origin, i).expression)
            literal = default_in(scopes, g_array_index(origins, Origin, i).expression);
    return literal;
}

/* In `if` or CASE: the result of a test for NULL, or else the last. */
static const Node *choice_for_null(const Node *choice)
{
    for (const Node *part = choice->child; part && part->next; part = part->next)
        if (node_without_parens(part)->kind == NODE_IS_NULL)
            return part->next;
    return choice->last_child;
}

/* The likely value of an expression whose columns are NULL. A wrong guess only costs time. */
static char *default_in(Scopes *scopes, const Node *expression)
{
    const Tree *tree = scopes->tree;
    char *literal = literal_of(tree, expression);

    if (literal || !scopes_descend(scopes))
        return literal;
    expression = node_without_parens(expression);
    if (node_column(expression))
        literal = default_in_subquery(scopes, node_column(expression));
    else if (expression->kind == NODE_CAST || is_call_of(tree, expression, "trim"))
        literal = expression->child ? default_in(scopes, expression->child) : NULL;
    else if (expression->child && (expression->kind == NODE_CASE || is_call_of(tree, expression, "if")))
        literal = default_in(scopes, choice_for_null(expression));
    else if (is_call_of(tree, expression, "coalesce") || is_call_of(tree, expression, "nvl") ||
             is_call_of(tree, expression, "ifnull"))
        for (const Node *argument = expression->child; argument && !literal; argument = argument->next)
            literal = default_in(scopes, argument);
    scopes_ascend(scopes);
    return literal;
}

static Default made_default(const Search *search, const Node *operand)
{
    Padding padding = lineage_of(operand, search->risk.join->index);

    if (padding.made_default.maker || padding.maker)
        return padding.made_default;
    return lineage_of_default(search->scopes->tree, operand, search->risk.join->index);
}

/* The keys that one join makes NULL take their defaults together. */
static void search_defaults(Search *search)
{
    Risk *risk = &search->risk;
    const char **value = NULL;

    for (guint i = 0; i < join_keys(risk->join)->len; i++) {
        Default found = made_default(search, operand_at(search, i));
        char *literal = found.maker && (!value || found.maker == risk->maker)
                            ? default_in(search->scopes, operand_at(search, i))
                            : NULL;
        if (!literal)
            continue;
        if (!value) {
            add_value(search, value = new_value(search), i, NULL);
            /* The salt is sought beside this column, so it must be one that the join can read. */
            if (enclosing_block(found.column) == risk->join->block)
                risk->column = found.column;
            risk->maker = found.maker;
        }
        value[i] = scopes_own(search->scopes, literal, g_free);
    }
}

static gboolean is_named(Scopes *scopes, const Token *token, const char *name)
{
    g_autofree char *own = token ? reader_name(&(Reader){scopes->tree->text, token->end, *token}) : NULL;

    return g_strcmp0(own, name) == 0;
}

static gboolean names_column(const HotPart *part, const Mention *mention)
{
    Scopes *scopes = mention->block->scopes;
    g_autofree char *quoted = g_strconcat("`", part->column, "`", NULL);

    for (Column *column = mention->column; column && tree_spend(scopes->tree, 1);
         column = column_passed_on(column)) {
        const Source *source = column->source;
        g_autofree char *own = g_strconcat("`", column->name, "`", NULL);
        if ((g_str_equal(own, quoted) || g_str_equal(own, part->column)) &&
            (is_named(scopes, source->name, part->table) ||
             (source->table->kind == NODE_TABLE &&
              is_named(scopes, source->table->child->last, part->table))))
            return TRUE;
    }
    return FALSE;
}

/* The value is then one of the whole key, whatever that makes of the column. */
static guint key_that_reads(const Search *search, const HotPart *part)
{
    for (guint i = 0; i < join_keys(search->risk.join)->len; i++) {
        if (key_is_second(search->scopes->tree, join_key(search->risk.join, i)))
            continue;
        FOR_SUBTREE (node, operand_at(search, i))
            if (node_column(node) && names_column(part, node_mention(node)))
                return i;
    }
    return NO_KEY;
}

static void search_list(Search *search, const GPtrArray *list, const char *source)
{
    for (guint i = 0; list && i < list->len; i++) {
        const GArray *parts = g_ptr_array_index(list, i);
        g_autofree const char **value = new_value(search);
        guint key = 0;
        for (guint j = 0; j < parts->len && key != NO_KEY; j++)
            if ((key = key_that_reads(search, &g_array_index(parts, HotPart, j))) != NO_KEY)
                value[key] = g_array_index(parts, HotPart, j).literal;
        if (key != NO_KEY)
            add_value(search, g_steal_pointer(&value), key, source);
    }
}

/*
 * Hot values are data. They go only to a user who can describe their tables, and an alias that is spelled
 * like a table is not that table.
 */
static gboolean may_see_values(const Search *search, const ProfileEntry *entry, const KeyName *own)
{
    gboolean may_see = TRUE;
    gboolean has_table = FALSE;

    for (guint i = 0; i < join_keys(search->risk.join)->len; i++) {
        if (key_is_second(search->scopes->tree, join_key(search->risk.join, i)))
            continue;
        FOR_SUBTREE (node, operand_at(search, i)) {
            Source *source = node_column(node) ? column_at_bottom(node_column(node))->source : NULL;
            if (!source || !source_is_stored(source))
                continue;
            source_ask(source);
            has_table = TRUE;
            may_see &= source_table(source) != NULL;
        }
    }
    /* A schema file may leave the database out. A server does so only for a temporary view. */
    return may_see && (!entry->key->database ||
                       (has_table && (own->database || !search->scopes->inquiry->allows_settings)));
}

static void search_profile(Search *search)
{
    const Source *join = search->risk.join;
    const ProfileEntry *entry = side_profile(join, search->risk.side, TRUE);

    if (!entry || entry->hot->len == 0)
        return;

    g_autoptr(KeyName) own = side_key_name(join, search->risk.side);
    if (!may_see_values(search, entry, own))
        return;
    for (guint i = 0; i < entry->hot->len; i++) {
        char **literals = g_ptr_array_index(entry->hot, i);
        const char **value = new_value(search);
        guint last = 0;
        for (guint key = 0, part = 0, at = 0; key < join_keys(join)->len; key++)
            if (!key_is_second(search->scopes->tree, join_key(join, key)) &&
                g_ptr_array_find_with_equal_func(entry->key->parts, own->parts->pdata[part++], g_str_equal,
                                                 &at))
                value[last = key] = literals[at];
        add_value(search, value, last, "the profile");
    }
}

Risk hot_keys_search(const Source *join, Side side, gboolean has_default, Suspicion *suspicion)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    Search search = {join->block->scopes, {.join = join, .side = side}, sources};

    if (has_default)
        search_defaults(&search);
    search_list(&search, suspicion->hot_in_comments, "a comment");
    suspicion->comments_name_a_key |= sources->len > 0;
    search_list(&search, suspicion->hot_in_setting, "unskew.hot");
    search_profile(&search);
    if (sources->len > 0 && !search.risk.maker) {
        g_ptr_array_add(sources, NULL);

        g_autofree char *list = g_strjoinv(" and ", (char **)sources->pdata);
        search.risk.cause = scopes_own(search.scopes, g_strconcat("has hot values, by ", list, NULL), g_free);
    }
    return search.risk;
}
