#include "rules/salt.h"

#include <string.h>

#include "analysis/lineage.h"
#include "analysis/outputs.h"
#include "analysis/uses.h"
#include "analysis/values.h"
#include "rules/salt_columns.h"

#define MAX_SOUGHT_KEYS 4
#define MAX_FULL_JOINS 16
#define MAX_COLUMNS 4
#define MIN_OTHERS 2
#define HOW_TO_NAME "name one with /* unskew:salt=table.column */"

struct Salter {
    const Pass *pass;
    const Block *block;
    GPtrArray *sought; /* for each join so far: the COLUMN nodes that vary on its unmatched rows */
    guint first;       /* the source after the last comma so far */
};

Salter *salter_new(const Pass *pass, const Block *block)
{
    Salter *salter = g_new(Salter, 1);

    *salter = (Salter){pass, block, g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref), 0};
    return salter;
}

void salter_free(Salter *salter)
{
    g_ptr_array_unref(salter->sought);
    g_free(salter);
}

static gboolean is_same_column(gconstpointer a, gconstpointer b)
{
    return node_column(a) == node_column(b);
}

static void add_once(GPtrArray *columns, const Node *column)
{
    if (columns->len < MAX_SOUGHT_KEYS &&
        !g_ptr_array_find_with_equal_func(columns, column, is_same_column, NULL))
        g_ptr_array_add(columns, (gpointer)column);
}

/*
 * The keys by which rows look for a partner vary, or that join would be the one that hangs. In a chain they
 * may be NULL in turn, so those at its top take their place.
 */
static GPtrArray *key_columns(const Salter *salter, const Source *join, Side side)
{
    GPtrArray *columns = g_ptr_array_new();

    for (guint i = 0; i < join_keys(join)->len; i++) {
        const Node *operand = join_key(join, i)->operands[side];
        FOR_SUBTREE (node, operand) {
            if (node->kind != NODE_COLUMN || column_is_pinned(node_column(node)))
                continue;

            Padding padding = lineage_of(node, join->index);
            if (!padding_is_live(&padding) || padding.maker->kind != JOIN_LEFT) {
                add_once(columns, node);
            } else if (padding.maker->block == salter->block) {
                const GPtrArray *above = g_ptr_array_index(salter->sought, padding.maker->index);
                for (guint j = 0; j < above->len; j++)
                    add_once(columns, g_ptr_array_index(above, j));
            }
        }
    }
    return columns;
}

static void catch_up(Salter *salter, guint index)
{
    while (salter->sought->len < index) {
        const Source *join = block_source(salter->block, salter->sought->len);
        if (join->kind == JOIN_COMMA && join->table->kind != NODE_LATERAL_VIEW)
            salter->first = join->index;
        g_ptr_array_add(salter->sought, key_columns(salter, join, SIDE_LEFT));
    }
}

static void add_text(Salt *salt, GPtrArray *list, char *sql)
{
    if (g_ptr_array_find_with_equal_func(salt->keys, sql, g_str_equal, NULL) ||
        g_ptr_array_find_with_equal_func(salt->others, sql, g_str_equal, NULL))
        g_free(sql);
    else
        g_ptr_array_add(list, sql);
}

static void add_keys(const Salter *salter, const GPtrArray *columns, GHashTable *used, Salt *salt)
{
    for (guint i = 0; i < columns->len; i++) {
        const Node *column = g_ptr_array_index(columns, i);
        const Node *path = names_whole_path(column);
        const Node *user = path->parent;
        while (user->kind == NODE_PARENS || user->kind == NODE_CAST || user->kind == NODE_ARITHMETIC)
            user = user->parent;

        gboolean is_compared = user->kind == NODE_EQUAL || user->kind == NODE_NULL_SAFE_EQUAL;
        gboolean is_complex = value_kind(salter->pass->tree, path) == VALUE_COMPLEX ||
                              value_is_used_as_complex(salter->pass->tree, path);
        if (is_complex || (!is_compared && (path != column || user->kind == NODE_ELEMENT)) ||
            !column_source(column)->name || !value_is_stable(column) ||
            !g_hash_table_add(used, node_column(column)))
            continue;

        GString *sql = g_string_new(NULL);
        names_append_qualified(salter->pass->tree, sql, path);
        add_text(salt, is_compared ? salt->keys : salt->others, g_string_free(sql, FALSE));
    }
}

/* The rows that a RIGHT or FULL join brings in have only its own keys. */
static void choose_keys(const Salter *salter, const Risk *risk, GHashTable *used, Salt *salt)
{
    const Source *right = block_source(salter->block, risk->join->index - 1)->last_right;
    Padding padding = lineage_of(risk->column, risk->join->index);
    const Source *padded =
        padding_is_live(&padding) && padding.maker->block == salter->block ? padding.padded : NULL;

    if (padded && (padded->kind == JOIN_LEFT || padded->kind == JOIN_FULL))
        add_keys(salter, g_ptr_array_index(salter->sought, padded->index), used, salt);
    for (guint i = 0; padded && right && right->index > salter->first && i < MAX_FULL_JOINS; i++) {
        g_autoptr(GPtrArray) columns = key_columns(salter, right, SIDE_RIGHT);
        if (right != padded)
            add_keys(salter, columns, used, salt);
        right = block_source(salter->block, right->index - 1)->last_right;
    }
}

static gboolean is_on_side(const Salter *salter, const Source *source, const Risk *risk)
{
    if (risk->side == SIDE_RIGHT)
        return source->host == risk->join;
    return source->index >= salter->first && source->index < risk->join->index && !source_is_hidden(source);
}

/* Scripts use `a` and `t1` in block after block, and the comment may speak of another. */
static gboolean may_mean_namesake(const Token *written, Source *source, const char *column)
{
    const Block *block = source->block;
    const GPtrArray *blocks = block->scopes->blocks;
    const char *alias = scopes_name(block->scopes, written);

    if (source_outputs(source)->is_complete || source_column(source, column)->mentions ||
        (written->start > block->select->first->start && written->start < block->select->last->end))
        return FALSE;
    for (guint i = 0; i < blocks->len && tree_spend(block->scopes->tree, 1); i++) {
        Source *other =
            g_hash_table_lookup(((const Block *)g_ptr_array_index(blocks, i))->sources_by_name, alias);
        if (other && other != source && source_may_have(other, column))
            return TRUE;
    }
    return FALSE;
}

static void choose_named(const Salter *salter, const Risk *risk, Salt *salt)
{
    const Directives *directives = salter->pass->directives;
    Scopes *scopes = salter->block->scopes;

    for (guint i = 0; i < directives->salt_count; i++) {
        const SaltName *name = &directives->salt[i];
        Source *source =
            g_hash_table_lookup(salter->block->sources_by_name, scopes_name(scopes, &name->table));
        if (!source || !is_on_side(salter, source, risk))
            continue;

        Column *column = source_column(source, scopes_name(scopes, &name->column));
        if (!source_may_have(source, column->name) || column_kind(column) == VALUE_COMPLEX ||
            (!source_is_stored(source) && !column_is_repeatable(column)))
            continue;
        if (may_mean_namesake(&name->table, source, column->name))
            source_ask(source);
        else
            add_text(salt, salt->keys, salt_column_sql(column, &name->column));
    }
    salt->is_named = salt->keys->len > 0;
    if (directives->salt_comment && !salt->is_named)
        salt->unused_comment = source_map_line(salter->pass->map, directives->salt_comment->start);
}

/* What is part of the shuffle's key already adds nothing to it. */
static GHashTable *own_key_columns(const Risk *risk)
{
    GHashTable *columns = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < join_keys(risk->join)->len; i++)
        FOR_SUBTREE (node, join_key(risk->join, i)->operands[risk->side])
            if (node_column(node) && (node->parent->kind == NODE_EQUAL || node == risk->column))
                g_hash_table_add(columns, node_column(node));
    return columns;
}

Salt salter_choose(Salter *salter, const Risk *risk)
{
    Salt salt = {g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free), FALSE, FALSE,
                 0};
    g_autoptr(GHashTable) used = own_key_columns(risk);

    catch_up(salter, risk->join->index);
    choose_named(salter, risk, &salt);
    if (salt.is_named)
        return salt;
    if (risk->side == SIDE_LEFT)
        choose_keys(salter, risk, used, &salt);

    SaltSearch search = {
        .risk = risk,
        .first = risk->side == SIDE_LEFT ? salter->first : risk->join->index,
        .used = used,
        .wanted = MAX(MAX_COLUMNS, salt_size(&salt) + MIN_OTHERS) - salt_size(&salt),
        .takes_any_type = salt_size(&salt) == 0 || salter->pass->options->any_key,
    };
    salt.has_only_keys = salt_columns_choose(&search, salt.others) == 0;
    return salt;
}

void salt_clear(Salt *salt)
{
    g_ptr_array_unref(salt->keys);
    g_ptr_array_unref(salt->others);
}

static void append_all(const GPtrArray *texts, const char *separator, GString *sql)
{
    for (guint i = 0; i < texts->len; i++)
        g_string_append(g_string_append(sql, i > 0 ? separator : ""), g_ptr_array_index(texts, i));
}

/*
 * Hive's hash alone does not mix: on MapReduce, ids in steps of 1,000 stay together, and two columns that
 * rise together cancel out. crc32 does, and takes text. Hive cannot cast a complex type to text, so
 * columns of unknown type are hashed first.
 */
void salt_append_hash(const Salt *salt, GString *sql)
{
    gboolean several = salt->keys->len + MIN(salt->others->len, 1) > 1;

    g_string_append(sql, several ? "hash(crc32(concat_ws(',', cast(" : "hash(crc32(cast(");
    append_all(salt->keys, " AS string), cast(", sql);
    if (salt->others->len > 0) {
        g_string_append(sql, salt->keys->len > 0 ? " AS string), cast(hash(" : "hash(");
        append_all(salt->others, ", ", sql);
        g_string_append_c(sql, ')');
    }
    g_string_append(sql, several ? " AS string))))" : " AS string)))");
}

char *salt_describe(const Salt *salt)
{
    GString *text = g_string_new(salt_size(salt) > 0 ? "those rows are spread by " : NULL);

    for (guint i = 0; i < salt_size(salt); i++) {
        const char *sql = i < salt->keys->len ? g_ptr_array_index(salt->keys, i)
                                              : g_ptr_array_index(salt->others, i - salt->keys->len);
        g_autofree char *path = g_strndup(sql, strcspn(sql, "[\r\n"));
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", path);
    }
    if (salt_size(salt) == 0)
        g_string_append(text, "the statement reads no repeatable column that varies on those rows, so a cure "
                              "would be unproven; " HOW_TO_NAME);
    else if (salt->has_only_keys)
        g_string_append(text, "; that is unproven, since the key with which they found no match may be NULL "
                              "too. If another column varies, " HOW_TO_NAME);
    else if (salt->keys->len == 0)
        g_string_append(text, salt->others->len > 1 ? ", as far as those vary" : ", as far as that varies");
    if (salt->unused_comment)
        g_string_append_printf(text, "; the comment on line %u names no table.column that can serve here",
                               salt->unused_comment);
    return g_string_free(text, FALSE);
}
