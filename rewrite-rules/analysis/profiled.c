#include "analysis/profiled.h"

#include "analysis/outputs.h"
#include "analysis/second_keys.h"

#define MANY_REDUCERS 1000

Column *column_at_bottom(Column *column)
{
    while (column_passed_on(column) && tree_spend(column->source->block->scopes->tree, 1))
        column = column_passed_on(column);
    return column;
}

static void append_quoted(GString *text, const char *name, const char *after)
{
    g_autoptr(GString) quoted = g_string_new(name);

    g_string_replace(quoted, "`", "``", 0);
    g_string_append_printf(text, "`%s`%s", quoted->str, after);
}

static void append_table(GString *text, const Source *source)
{
    Scopes *scopes = source->block->scopes;
    const Node *name = source_is_stored(source) ? node_child(source->table, NODE_NAME) : NULL;
    const UnskewTable *table = source_table(source);

    if (name && name->first != name->last)
        append_quoted(text, scopes_name(scopes, name->last - 2), ".");
    else if (table && table->database)
        append_quoted(text, table->database, ".");
    append_quoted(text,
                  name           ? scopes_name(scopes, name->last)
                  : source->name ? scopes_name(scopes, source->name)
                                 : "subquery",
                  ".");
}

/* In parentheses before a field, which would otherwise look like a column after its database and table. */
static void append_column(GString *text, const Node *node)
{
    const Mention *mention = node_mention(node);
    const Column *column = column_at_bottom(mention->column);
    gboolean has_field = mention->token[1].kind == TOKEN_DOT;

    g_string_append(text, has_field ? "(" : "");
    append_table(text, column->source);
    append_quoted(text, column->name, has_field ? ") " : " ");
}

static void append_operand(GString *text, const Node *operand)
{
    const Tree *tree = enclosing_block(operand)->scopes->tree;
    const Token *next = operand->first;

    tree_spend(tree, node_token_count(operand));
    FOR_SUBTREE (node, operand) {
        if (!node_column(node))
            continue;
        for (; next < node->first; next++)
            tree_append_text(tree, g_string_append_c(text, ' '), next, next);
        append_column(g_string_append_c(text, ' '), node);
        next = node_mention(node)->token + 1;
    }
    for (; next <= operand->last; next++)
        tree_append_text(tree, g_string_append_c(text, ' '), next, next);
}

KeyName *key_name_of(const GPtrArray *operands)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < operands->len; i++)
        append_operand(g_string_append(text, i > 0 ? "," : "("), g_ptr_array_index(operands, i));
    return key_name_parse(g_string_append_c(text, ')')->str);
}

KeyName *side_key_name(const Source *join, Side side)
{
    g_autoptr(GPtrArray) operands = g_ptr_array_new();

    for (guint i = 0; i < join_keys(join)->len; i++)
        if (!key_is_second(join->block->scopes->tree, join_key(join, i)))
            g_ptr_array_add(operands, (gpointer)join_key(join, i)->operands[side]);
    return key_name_of(operands);
}

const ProfileEntry *side_profile(const Source *join, Side side, gboolean any_partner)
{
    const UnskewProfile *profile = join->block->scopes->inquiry->profile;
    g_autoptr(KeyName) key = profile ? side_key_name(join, side) : NULL;

    if (!key || !g_hash_table_contains(profile->entries, key->signature))
        return NULL;

    g_autoptr(KeyName) partner = side_key_name(join, !side);
    return partner ? profile_find(profile, key, partner, any_partner) : NULL;
}

gboolean share_is_heavy(gint64 count, gint64 rows)
{
    return count > 0 && count >= rows / MANY_REDUCERS;
}

gboolean entry_is_heavy(const ProfileEntry *entry, CountKind kind)
{
    return entry && share_is_heavy(entry->counts[kind], entry->counts[COUNT_ROWS]);
}
