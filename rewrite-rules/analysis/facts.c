#include "analysis/facts.h"

#include <string.h>

/* As hive.variable.substitute.depth has it. */
#define MAX_SUBSTITUTIONS 40
#define MAX_GROWTH ((gsize)256 * 1024)

static void column_clear(gpointer column)
{
    g_free(((TableColumn *)column)->name);
    g_free(((TableColumn *)column)->type);
}

static void table_clear(gpointer table)
{
    g_array_unref(((UnskewTable *)table)->columns);
    g_free(((UnskewTable *)table)->database);
}

static void planned_join_clear(gpointer join)
{
    g_ptr_array_unref(((PlannedJoin *)join)->inputs);
}

UnskewTable *facts_table_new(gboolean is_view)
{
    UnskewTable *table = g_atomic_rc_box_new(UnskewTable);

    *table = (UnskewTable){.columns = g_array_new(FALSE, FALSE, sizeof(TableColumn)), .is_view = is_view};
    g_array_set_clear_func(table->columns, column_clear);
    return table;
}

void facts_table_unref(UnskewTable *table)
{
    g_atomic_rc_box_release_full(table, table_clear);
}

UnskewFacts *unskew_facts_new(void)
{
    UnskewFacts *facts = g_new(UnskewFacts, 1);

    *facts = (UnskewFacts){
        .tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)facts_table_unref),
        .variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .settings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .columns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .plan = g_array_new(FALSE, FALSE, sizeof(PlannedJoin)),
        .catalog = catalog_new(),
    };
    g_array_set_clear_func(facts->plan, planned_join_clear);
    return facts;
}

static void copy_text(gpointer name, gpointer value, gpointer texts)
{
    g_hash_table_insert(texts, g_strdup(name), g_strdup(value));
}

static void share_table(gpointer subject, gpointer table, gpointer tables)
{
    g_hash_table_insert(tables, g_strdup(subject), g_atomic_rc_box_acquire(table));
}

static void copy_statistics(gpointer subject, gpointer statistics, gpointer columns)
{
    g_hash_table_insert(columns, g_strdup(subject), g_memdup2(statistics, sizeof(ColumnStatistics)));
}

UnskewFacts *unskew_facts_copy(const UnskewFacts *facts)
{
    UnskewFacts *copy = unskew_facts_new();

    g_hash_table_foreach(facts->tables, share_table, copy->tables);
    g_hash_table_foreach(facts->variables, copy_text, copy->variables);
    g_hash_table_foreach(facts->settings, copy_text, copy->settings);
    g_hash_table_foreach(facts->columns, copy_statistics, copy->columns);
    g_array_append_vals(copy->plan, facts->plan->data, facts->plan->len);
    for (guint i = 0; i < copy->plan->len; i++)
        g_ptr_array_ref(g_array_index(copy->plan, PlannedJoin, i).inputs);
    copy->plain_variables = facts->plain_variables;
    catalog_free(copy->catalog);
    copy->catalog = catalog_copy(facts->catalog);
    return copy;
}

void unskew_facts_free(UnskewFacts *facts)
{
    g_hash_table_unref(facts->tables);
    g_hash_table_unref(facts->variables);
    g_hash_table_unref(facts->settings);
    g_hash_table_unref(facts->columns);
    g_array_unref(facts->plan);
    catalog_free(facts->catalog);
    g_free(facts);
}

UnskewTable *unskew_facts_add_table(UnskewFacts *facts, const char *subject, gboolean is_view)
{
    g_return_val_if_fail(facts && subject, NULL);

    UnskewTable *table = facts_table_new(is_view);
    g_hash_table_insert(facts->tables, g_strdup(subject), table);
    return table;
}

void unskew_table_set_bucketing_version(UnskewTable *table, guint version)
{
    table->bucketing_version = version;
}

void unskew_table_set_rows(UnskewTable *table, gint64 rows)
{
    table->rows = MAX(rows, 0);
}

void unskew_table_set_database(UnskewTable *table, const char *database)
{
    g_return_if_fail(table && database);

    g_free(table->database);
    table->database = g_ascii_strdown(database, -1);
}

void unskew_facts_set_column(UnskewFacts *facts, const char *subject, gint64 nulls, gint64 distinct)
{
    g_return_if_fail(facts && subject);

    copy_statistics((gpointer)subject, &(ColumnStatistics){.nulls = nulls, .distinct = distinct},
                    facts->columns);
}

void unskew_facts_set_column_range(UnskewFacts *facts, const char *subject, gint64 least, gint64 greatest)
{
    g_return_if_fail(facts && subject && g_hash_table_contains(facts->columns, subject));

    ColumnStatistics *statistics = g_hash_table_lookup(facts->columns, subject);
    statistics->has_range = least <= greatest;
    statistics->least = least;
    statistics->greatest = greatest;
}

void unskew_facts_add_planned_join(UnskewFacts *facts, UnskewJoinMethod method, const GPtrArray *inputs,
                                   gint64 bytes)
{
    g_return_if_fail(facts && inputs);

    PlannedJoin join = {method, g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref), bytes};
    for (guint i = 0; i < inputs->len; i++) {
        GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (char **name = g_ptr_array_index(inputs, i); *name; name++)
            g_hash_table_add(names, g_ascii_strdown(*name, -1));
        g_ptr_array_add(join.inputs, names);
    }
    g_array_append_val(facts->plan, join);
}

void unskew_table_add_column(UnskewTable *table, const char *name, const char *type, gboolean is_bucket_key)
{
    g_return_if_fail(table && name && g_utf8_validate(name, -1, NULL));

    TableColumn column = {g_strdup(name), type ? g_ascii_strdown(type, -1) : NULL, is_bucket_key};
    g_array_append_val(table->columns, column);
}

void unskew_facts_set_variable(UnskewFacts *facts, const char *name, const char *value)
{
    g_return_if_fail(facts && name);

    copy_text((gpointer)name, (gpointer)value, facts->variables);
}

void unskew_facts_set_setting(UnskewFacts *facts, const char *name, const char *value)
{
    g_return_if_fail(facts && name);

    copy_text((gpointer)name, (gpointer)value, facts->settings);
}

void unskew_facts_assume_plain_variables(UnskewFacts *facts)
{
    facts->plain_variables = TRUE;
}

char *facts_table_subject(const Tree *tree, const Node *name)
{
    GString *subject = g_string_new(NULL);

    for (const Token *token = name->first; token <= name->last; token += 2) {
        g_autofree char *part = tree_name(tree, token);
        g_autoptr(GString) quoted = g_string_new(part);
        g_string_replace(quoted, "`", "``", 0);
        g_string_append_printf(subject, "%s`%s`", token > name->first ? "." : "", quoted->str);
    }
    return g_string_free(subject, FALSE);
}

const UnskewTable *facts_table(const UnskewFacts *facts, const char *subject)
{
    const UnskewTable *table = g_hash_table_lookup(facts->tables, subject);

    return table ? table : catalog_find(facts->catalog, ORIGIN_SCRIPT, subject);
}

void facts_drop_database(UnskewFacts *facts, const char *database)
{
    g_hash_table_remove_all(facts->tables);
    catalog_drop_database(facts->catalog, database);
}

/* NULL if there was nothing to replace. It stops early once the text is too long. */
static GString *substitute_once(const UnskewFacts *facts, const GString *text, gsize limit)
{
    GString *out = NULL;
    const char *copied = text->str;

    for (const char *start = copied; *start; start++) {
        if (start[0] != '$' || start[1] != '{')
            continue;
        const char *end = start + 2;
        while (!strchr(" $}", *end))
            end++;
        g_autofree char *name = g_strndup(start + 2, (gsize)(end - start - 2));
        const char *value = *end == '}' ? g_hash_table_lookup(facts->variables, name) : NULL;
        if (!value)
            continue;
        out = out ? out : g_string_new(NULL);
        g_string_append(g_string_append_len(out, copied, start - copied), value);
        copied = end + 1;
        if (out->len > limit)
            break;
    }
    return out ? g_string_append_len(out, copied, text->str + text->len - copied) : NULL;
}

GString *facts_substitute(const UnskewFacts *facts, const char *text, gsize length)
{
    g_autoptr(GString) current = g_string_new_len(text, (gssize)length);

    for (guint round = 0; round < MAX_SUBSTITUTIONS; round++) {
        GString *next = substitute_once(facts, current, length + MAX_GROWTH);
        if (!next)
            return g_steal_pointer(&current);
        g_string_free(current, TRUE);
        current = next;
        if (current->len > length + MAX_GROWTH)
            break;
    }
    return NULL;
}
