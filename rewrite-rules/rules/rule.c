#include "rules/rule.h"

#include <string.h>

#define MAX_QUOTED_CHARACTERS 60

static void read_hint(Pass *pass, Scopes *scopes, const Token *hint)
{
    static const char *const by_columns[] = {"rebalance", "repartition", "repartition_by_range", NULL};
    Token token = {.end = hint->start + strlen("/*+"), .kind = hint->kind};
    gboolean takes_columns = FALSE;

    while (token.kind != TOKEN_END) {
        token = lexer_next(pass->tree->text, hint->end, token.end);
        takes_columns &= token.kind != TOKEN_CLOSE;
        if (token.kind != TOKEN_WORD && token.kind != TOKEN_QUOTED_NAME)
            continue;

        const char *name = scopes_name(scopes, &token);
        g_hash_table_add(pass->hinted, (gpointer)name);
        pass->hints_column |= takes_columns;
        takes_columns |= g_strv_contains(by_columns, name);
    }
}

static void read_hints(Pass *pass, Scopes *scopes)
{
    const GArray *comments = pass->tree->comments;

    pass->hinted = scopes_own(scopes, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < comments->len; i++)
        if (g_array_index(comments, Token, i).kind == TOKEN_HINT)
            read_hint(pass, scopes, &g_array_index(comments, Token, i));
}

gboolean pass_is_hinted(Pass *pass, const Source *source)
{
    Scopes *scopes = source->block->scopes;
    const Node *table = node_child(source->table, NODE_NAME);

    if (!pass->hinted)
        read_hints(pass, scopes);
    if (pass->hints_column)
        return TRUE;
    return g_hash_table_size(pass->hinted) > 0 &&
           ((source->name && g_hash_table_contains(pass->hinted, scopes_name(scopes, source->name))) ||
            (table && g_hash_table_contains(pass->hinted, scopes_name(scopes, table->last))));
}

guint pass_line(const Pass *pass, const Node *node)
{
    return source_map_line(pass->map, node->first->start);
}

char *pass_quote(const Pass *pass, const Node *node)
{
    GString *text = g_string_new(NULL);

    for (const Token *token = node->first; token <= MIN(node->last, node->first + MAX_QUOTED_CHARACTERS);
         token++) {
        if (token > node->first && token[-1].end < token->start)
            g_string_append_c(text, ' ');
        if (token->kind == TOKEN_STRING)
            g_string_append(text, "'...'");
        else
            tree_append_text(pass->tree, text, token, token);
    }
    if (g_utf8_strlen(text->str, -1) > MAX_QUOTED_CHARACTERS) {
        g_string_truncate(text,
                          (gsize)(g_utf8_offset_to_pointer(text->str, MAX_QUOTED_CHARACTERS) - text->str));
        g_string_append(text, "...");
    }
    for (gsize i = 0; i < text->len; i++)
        if (g_ascii_iscntrl(text->str[i]))
            text->str[i] = ' ';
    return g_string_free(text, FALSE);
}

void pass_prepend_term(Pass *pass, const Source *join, const char *term)
{
    const Token *first = join->on->first;
    g_autofree char *text = g_strconcat(first[-1].end == first->start ? " " : "", term, " AND ", NULL);

    edits_insert(pass->edits, first->start, text);
}

void pass_append_term(Pass *pass, const Source *join, const char *term)
{
    g_autofree char *text = g_strconcat(" AND ", term, NULL);

    edits_insert(pass->edits, join->on->last->end, text);
}

void pass_list_key_columns(const Pass *pass, const Source *join, Side side, const Node *read, GString *list)
{
    for (guint i = 0; i < join_keys(join)->len; i++) {
        const Node *operand = join_key(join, i)->operands[side];
        if (node_column(operand) && !(read && node_column(operand) == node_column(read)) &&
            !mention_is_field(node_mention(operand)))
            names_append_qualified(pass->tree, g_string_append(list, list->len > 0 ? ", " : ""), operand);
    }
}

void pass_append_zero(const Pass *pass, const Source *join, Side side, const Node *read, GString *sql)
{
    g_autoptr(GString) others = g_string_new(NULL);

    pass_list_key_columns(pass, join, side, read, others);
    g_string_append_printf(sql, others->len > 0 ? "hash(%s) %% 1" : "0%s", others->str);
}

void null_value_append(const Tree *tree, GString *sql, const NullValue *null)
{
    names_append_qualified(tree, g_string_append(sql, null->is_cast ? "coalesce(cast(" : ""), null->value);
    if (null->is_cast) {
        names_append_qualified(tree, g_string_append(sql, " AS double), cast("), null->value);
        g_string_append(sql, " AS bigint))");
    }
}

gboolean pass_allows(const Pass *pass, const Rule *rule)
{
    guint place = 0;

    while (rule_table[place] != rule)
        place++;
    return (pass->options->rules & 1U << place) != 0;
}

static char *describe(const Pass *pass, const Risk *risk)
{
    g_autofree char *column = pass_quote(pass, risk->column);

    if (risk->kind == RISK_UNRESOLVED)
        return g_strdup_printf("%s may hide a NULL key", column);
    if (risk->cause)
        return g_strdup_printf("%s %s", column, risk->cause);
    if (!risk->maker)
        return g_strdup_printf("%s may often be NULL", column);
    return g_strdup_printf("%s %s where the join on line %u finds no match", column,
                           risk->hot && risk->maker->block != risk->join->block ? "has one value" : "is NULL",
                           pass_line(pass, risk->maker->join));
}

static UnskewNote *note_on(const Pass *pass, const Risk *risk, const char *code, const char *text)
{
    g_autofree char *what = describe(pass, risk);

    return source_map_note(pass->map, risk->join->join->first->start, code,
                           g_strconcat(what, "; ", text, NULL));
}

void pass_record_change(Pass *pass, const Risk *risk, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    /* It ends with why the rules before this one held back. */
    const UnskewNote *refusal = g_hash_table_lookup(pass->refusals, risk);
    g_autofree char *what = refusal ? describe(pass, risk) : NULL;
    g_autofree char *whole = g_strconcat(text, refusal ? refusal->reason + strlen(what) : NULL, NULL);
    g_ptr_array_add(pass->result->changes, note_on(pass, risk, pass->rule, whole));
    if (risk->may_share)
        pass_record_caveat(pass, risk->join, "more-shuffles",
                           "where hive.merge.nway.joins is true, as it is up to Hive 3, "
                           "this join was not skewed, and may now take a shuffle more");
}

void pass_record_caveat(Pass *pass, const Source *join, const char *code, const char *reason)
{
    g_ptr_array_add(pass->result->caveats,
                    source_map_note(pass->map, join->join->first->start, code, g_strdup(reason)));
}

void pass_record_sequel(Pass *pass, const Source *join, const char *reason)
{
    g_ptr_array_add(pass->result->changes,
                    source_map_note(pass->map, join->join->first->start, pass->rule, g_strdup(reason)));
}

void pass_refuse(Pass *pass, const Risk *risk, const char *code, const char *format, ...)
{
    UnskewNote *note = g_hash_table_lookup(pass->refusals, risk);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *why = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *text = pass->rule ? g_strconcat("no ", pass->rule, ": ", why, NULL) : g_strdup(why);
    if (note) {
        g_autofree char *earlier = note->reason;
        note->reason = g_strconcat(earlier, "; ", text, NULL);
        note->code = code;
    } else {
        g_hash_table_insert(pass->refusals, (gpointer)risk, note_on(pass, risk, code, text));
    }
}
