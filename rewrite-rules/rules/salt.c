#include "rules/salt.h"

#include "analysis/lineage.h"

#define MAX_SALT_COLUMNS 4

static gboolean is_same_column(gconstpointer a, gconstpointer b)
{
    return column_source(a) == column_source(b) && column_name(a) == column_name(b);
}

static gboolean is_full(const Salt *salt)
{
    return salt->keys->len + salt->others->len >= MAX_SALT_COLUMNS;
}

static void offer(const Pass *pass, const Risk *risk, Salt *salt, GPtrArray *list, const Node *column)
{
    if (!is_full(salt) && !is_same_column(column, risk->column) &&
        !g_ptr_array_find_with_equal_func(salt->keys, column, is_same_column, NULL) &&
        !g_ptr_array_find_with_equal_func(salt->others, column, is_same_column, NULL) &&
        lineage_is_repeatable(pass->tree, column))
        g_ptr_array_add(list, (gpointer)column);
}

/* The columns by which the unmatched rows looked for a partner in `maker`. */
static void add_sought_columns(const Source *maker, const Node *padded, GPtrArray *columns)
{
    g_autoptr(GArray) keys = join_keys(maker);
    Side side = column_source(padded) == maker ? SIDE_LEFT : SIDE_RIGHT;

    for (guint i = 0; i < keys->len; i++)
        FOR_SUBTREE (node, g_array_index(keys, Key, i).operands[side])
            if (node->kind == NODE_COLUMN)
                g_ptr_array_add(columns, node);
}

/*
 * If those keys did not vary, the earlier join would be the one that hangs. In a chain they may be NULL
 * in turn, so go up it, and prefer the keys at its top.
 */
static void choose_keys(const Pass *pass, const Risk *risk, Salt *salt)
{
    g_autoptr(GPtrArray) trail = g_ptr_array_new();
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);

    g_ptr_array_add(trail, (gpointer)risk->column);
    for (guint i = 0; i < trail->len; i++) {
        const Node *column = g_ptr_array_index(trail, i);
        const Source *maker = lineage_null_maker(pass->tree, column, risk->join);
        if (maker && maker->block == risk->join->block && g_hash_table_add(visited, (gpointer)maker) &&
            tree_spend(pass->tree, node_token_count(maker->on)))
            add_sought_columns(maker, column, trail);
    }
    for (guint i = trail->len - 1; i > 0; i--) {
        const Node *column = g_ptr_array_index(trail, i);
        if (column_source(column) != column_source(risk->column))
            offer(pass, risk, salt, column->parent->kind == NODE_ELEMENT ? salt->others : salt->keys, column);
    }
}

static void choose_others(const Pass *pass, const Risk *risk, Salt *salt)
{
    guint first = risk->side == SIDE_LEFT ? 0 : risk->join->index;
    guint end = risk->side == SIDE_LEFT ? risk->join->index : risk->join->index + 1;

    for (guint i = first; i < end && !is_full(salt); i++) {
        const Source *source = block_source(risk->join->block, i);
        if (!tree_spend(pass->tree, source->columns->len + 1))
            return;
        if (source->kind == JOIN_SEMI || source->kind == JOIN_ANTI)
            continue;
        for (guint j = 0; j < source->columns->len && !is_full(salt); j++) {
            const Node *column = g_ptr_array_index(source->columns, j);
            if (!risk->maker || !lineage_null_maker(pass->tree, column, risk->join))
                offer(pass, risk, salt, salt->others, column);
        }
    }
}

Salt salt_choose(const Pass *pass, const Risk *risk)
{
    Salt salt = {g_ptr_array_new(), g_ptr_array_new()};

    choose_keys(pass, risk, &salt);
    if (salt.keys->len == 0 || pass->any_key)
        choose_others(pass, risk, &salt);
    return salt;
}

void salt_clear(Salt *salt)
{
    g_ptr_array_unref(salt->keys);
    g_ptr_array_unref(salt->others);
}

static void append_columns(const Pass *pass, const GPtrArray *columns, const char *separator, GString *sql)
{
    for (guint i = 0; i < columns->len; i++) {
        const Node *column = g_ptr_array_index(columns, i);
        g_string_append(sql, i > 0 ? separator : "");
        tree_append_text(pass->tree, sql, column->first, column->last);
    }
}

/*
 * Hive's hash alone does not mix: on MapReduce, ids in steps of 1,000 stay together, and two columns that
 * rise together cancel out. crc32 does, and takes text. Hive cannot cast a complex type to text, so
 * columns of unknown type are hashed first.
 */
void salt_append_hash(const Pass *pass, const Salt *salt, GString *sql)
{
    gboolean several = salt->keys->len + MIN(salt->others->len, 1) > 1;

    g_string_append(sql, several ? "hash(crc32(concat_ws(',', cast(" : "hash(crc32(cast(");
    append_columns(pass, salt->keys, " AS string), cast(", sql);
    if (salt->others->len > 0) {
        g_string_append(sql, salt->keys->len > 0 ? " AS string), cast(hash(" : "hash(");
        append_columns(pass, salt->others, ", ", sql);
        g_string_append_c(sql, ')');
    }
    g_string_append(sql, several ? " AS string))))" : " AS string)))");
}

char *salt_describe(const Pass *pass, const Salt *salt)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < salt->keys->len + salt->others->len; i++) {
        g_autofree char *column =
            pass_quote(pass, i < salt->keys->len ? g_ptr_array_index(salt->keys, i)
                                                 : g_ptr_array_index(salt->others, i - salt->keys->len));
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", column);
    }
    if (salt->keys->len == 0)
        g_string_append(text, salt->others->len > 1 ? ", as far as those vary" : ", as far as that varies");
    return g_string_free(text, FALSE);
}
