#include "analysis/key_types.h"

#include <string.h>

#include "analysis/functions.h"
#include "analysis/outputs.h"

#define BIGINT_DIGITS 19
#define DEFAULT_PRECISION 10

static KeyType decimal_named(const char *name)
{
    const char *open = strchr(name, '(');
    const char *comma = strchr(name, ',');
    guint precision = open ? (guint)g_ascii_strtoull(open + 1, NULL, 10) : DEFAULT_PRECISION;
    guint scale = comma ? (guint)g_ascii_strtoull(comma + 1, NULL, 10) : 0;

    return precision > 0 && scale <= precision ? (KeyType){TYPE_DECIMAL, name, precision - scale, scale}
                                               : (KeyType){0};
}

KeyType key_type_named(const char *name)
{
    static const struct {
        const char *word;
        TypeFamily family;
        guint digits;
    } types[] = {
        {"tinyint", TYPE_INTEGER, 3},     {"smallint", TYPE_INTEGER, 5},  {"int", TYPE_INTEGER, 10},
        {"integer", TYPE_INTEGER, 10},    {"bigint", TYPE_INTEGER, 19},   {"long", TYPE_INTEGER, 19},
        {"decimal", TYPE_DECIMAL, 0},     {"numeric", TYPE_DECIMAL, 0},   {"float", TYPE_FLOATING, 0},
        {"double", TYPE_FLOATING, 0},     {"string", TYPE_TEXT, 0},       {"varchar", TYPE_TEXT, 0},
        {"char", TYPE_PRINTABLE, 0},      {"boolean", TYPE_PRINTABLE, 0}, {"date", TYPE_PRINTABLE, 0},
        {"timestamp", TYPE_PRINTABLE, 0},
    };
    gsize length = name ? strspn(name, G_CSET_a_2_z) : 0;

    /* Any more words, as in `string collate utf8_lcase`, may change what is equal. */
    if (length == 0 || name[length + strspn(name + length, G_CSET_DIGITS "(), ")])
        return (KeyType){0};
    for (gsize i = 0; i < G_N_ELEMENTS(types); i++)
        if (strlen(types[i].word) == length && strncmp(name, types[i].word, length) == 0)
            return types[i].family == TYPE_DECIMAL ? decimal_named(name)
                                                   : (KeyType){types[i].family, name, types[i].digits, 0};
    return (KeyType){0};
}

gboolean engine_is_lenient(Inquiry *inquiry)
{
    const char *value = NULL;

    if (inquiry_setting(inquiry, "hive.execution.engine", &value) && value)
        return TRUE;
    return inquiry_need_setting(inquiry, ANSI_SETTING, &value) &&
           (!value || g_ascii_strcasecmp(value, "false") == 0);
}

/* Of a value that is the one or the other. */
static KeyType either(KeyType one, KeyType other)
{
    if (one.family == TYPE_NULL || other.family == TYPE_NULL)
        return one.family == TYPE_NULL ? other : one;
    if (types_are_same(one, other))
        return one;
    if (one.family == TYPE_TEXT && other.family == TYPE_TEXT)
        return (KeyType){.family = TYPE_TEXT};
    if (!type_is_exact(one) || !type_is_exact(other))
        return (KeyType){0};
    if (one.family == other.family && one.digits >= other.digits && one.scale >= other.scale)
        return one;
    return (KeyType){MAX(one.family, other.family), NULL, MAX(one.digits, other.digits),
                     MAX(one.scale, other.scale)};
}

static KeyType either_argument(Inquiry *inquiry, KeyType one, KeyType other)
{
    if (MIN(one.family, other.family) == TYPE_INTEGER && MAX(one.family, other.family) == TYPE_TEXT)
        return (KeyType){.family = engine_is_lenient(inquiry) ? TYPE_TEXT : TYPE_UNKNOWN};
    return either(one, other);
}

static KeyType type_of_literal(const Tree *tree, const Node *literal)
{
    const Token *token = literal->first;
    const char *text = tree->text + token->start;
    gsize digits = 0;

    if (token != literal->last)
        return (KeyType){0};
    if (token->kind == TOKEN_STRING)
        return key_type_named("string");
    if (token->kind != TOKEN_NUMBER)
        return (KeyType){.family = token->keyword == KW_NULL ? TYPE_NULL : TYPE_UNKNOWN};
    while (token->start + digits < token->end && g_ascii_isdigit(text[digits]))
        digits++;
    if (token->start + digits < token->end || digits >= BIGINT_DIGITS)
        return (KeyType){0};
    return key_type_named(digits < DEFAULT_PRECISION ? "int" : "bigint");
}

static KeyType type_of_column(Column *column)
{
    Scopes *scopes = column->source->block->scopes;

    if (!column->source->definition) {
        source_ask(column->source);

        const Output *output = outputs_find(source_outputs(column->source), column->name);
        return key_type_named(output && output->stored ? output->stored->type : NULL);
    }
    if (!scopes_descend(scopes))
        return (KeyType){0};

    g_autoptr(GArray) origins = column_origins(column);
    KeyType type = {.family = origins ? TYPE_NULL : TYPE_UNKNOWN};
    if (!origins)
        source_ask(column->source);
    for (guint i = 0; origins && i < origins->len; i++) {
        const Origin *origin = &g_array_index(origins, Origin, i);
        type =
            either(type, origin->column ? type_of_column(origin->column) : key_type_of(origin->expression));
    }
    scopes_ascend(scopes);
    return type;
}

static gboolean is_one_of(const char *name, const char *names)
{
    g_autofree char *spaced = g_strconcat(" ", name, " ", NULL);

    return !strchr(name, ' ') && strstr(names, spaced);
}

static KeyType type_of_call(Scopes *scopes, const Node *call)
{
    g_autofree char *name = call->name ? tree_name(scopes->tree, call->name) : g_strdup("");
    gboolean keeps_text = is_one_of(name, " concat lcase lower ltrim rtrim trim ucase upper ");
    KeyType type = {.family = TYPE_NULL};

    if (!call->child || !(function_traits(scopes->tree, call) & F_BUILT_IN))
        return (KeyType){0};
    if (is_one_of(name, " concat_ws get_json_object md5 regexp_extract regexp_replace replace sha1 string "))
        return (KeyType){.family = TYPE_TEXT};
    if (is_one_of(name, " max min nullif "))
        return key_type_of(call->child);
    if (is_one_of(name, " substr substring "))
        return (KeyType){.family = key_type_of(call->child).family == TYPE_TEXT ? TYPE_TEXT : TYPE_UNKNOWN};
    if (!keeps_text && !is_one_of(name, " coalesce if ifnull nvl "))
        return (KeyType){0};
    FOR_CHILDREN (argument, call)
        if (argument != call->child || !g_str_equal(name, "if"))
            type = either_argument(scopes->inquiry, type, key_type_of(argument));
    return !keeps_text ? type : (KeyType){.family = type.family == TYPE_TEXT ? TYPE_TEXT : TYPE_UNKNOWN};
}

static KeyType type_of_case(Scopes *scopes, const Node *choice)
{
    KeyType type = {.family = TYPE_NULL};

    FOR_CHILDREN (part, choice)
        if (part->first[-1].keyword == KW_THEN || part->first[-1].keyword == KW_ELSE)
            type = either_argument(scopes->inquiry, type, key_type_of(part));
    return type;
}

static KeyType type_of_cast(Scopes *scopes, const Node *cast)
{
    g_autofree char *name = g_ascii_strdown(scopes->tree->text + cast->name->start,
                                            (gssize)(cast->last[-1].end - cast->name->start));

    return key_type_named(g_string_chunk_insert_const(scopes->names, name));
}

static KeyType work_out(Scopes *scopes, const Node *expression)
{
    switch (expression->kind) {
    case NODE_COLUMN:
        return node_column(expression) && !mention_is_field(node_mention(expression))
                   ? type_of_column(node_column(expression))
                   : (KeyType){0};
    case NODE_LITERAL:
        return type_of_literal(scopes->tree, expression);
    case NODE_ARITHMETIC:
        return !expression->child->next && expression->child->first->kind == TOKEN_NUMBER
                   ? work_out(scopes, expression->child)
                   : (KeyType){0};
    case NODE_CAST:
        return expression->name < expression->last ? type_of_cast(scopes, expression) : (KeyType){0};
    case NODE_CASE:
        return type_of_case(scopes, expression);
    case NODE_CALL:
        return type_of_call(scopes, expression);
    default:
        return (KeyType){0};
    }
}

KeyType key_type_of(const Node *expression)
{
    Block *block = enclosing_block(expression);

    if (!block || !scopes_descend(block->scopes))
        return (KeyType){0};
    if (expression->kind == NODE_COLUMN && !node_column(expression))
        block_ask(block, G_MAXUINT);

    KeyType type = work_out(block->scopes, node_without_parens(expression));
    scopes_ascend(block->scopes);
    return type;
}
