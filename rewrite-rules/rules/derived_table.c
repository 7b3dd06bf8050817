#include "rules/derived_table.h"

#define STEPS_PER_NAME 10

typedef struct {
    const DerivedTable *table;
    Pass *pass;
    const Source *namesake;
    GHashTable *moved_joins;
    GHashTable *taken_names;
    GString *select_list;
} Emission;

/* The select item that takes its label from this mention, or NULL. */
static const Node *labelled_item(const Node *column)
{
    const Node *item = column;

    while (item->parent->kind != NODE_SELECT)
        item = item->parent;
    if (item->kind != NODE_ITEM || item->name || column_source(column)->block->labels == LABELS_UNUSED)
        return NULL;
    return item;
}

/* Hive numbers repeated labels, but not repeated aliases. */
static gboolean alias_keeps_label(const Node *item, const Node *column)
{
    const Block *block = column_source(column)->block;

    return item->child == column && block->labels == LABELS_BARE &&
           !g_hash_table_contains(block->repeated_labels, item_label(item));
}

/* Spark spells out a named window in the label of an item that uses it. */
static gboolean labels_through_window(const Node *column)
{
    const Node *window = node_ancestor(column, NODE_WINDOW);
    const Block *block = column_source(column)->block;

    return window && window->parent == block->select && block->labels != LABELS_UNUSED;
}

static gboolean must_keep_names(const Source *source)
{
    for (guint i = 0; i < source->columns->len; i++) {
        const Node *column = g_ptr_array_index(source->columns, i);
        const Node *item = labelled_item(column);
        if (item ? !alias_keeps_label(item, column) : labels_through_window(column))
            return TRUE;
    }
    return FALSE;
}

DerivedTable *derived_table_new(const Source *head)
{
    DerivedTable *table = g_new(DerivedTable, 1);

    *table = (DerivedTable){g_ptr_array_new(), NULL};
    derived_table_add(table, head);
    return table;
}

void derived_table_free(DerivedTable *table)
{
    g_ptr_array_unref(table->members);
    g_free(table);
}

gboolean derived_table_add(DerivedTable *table, const Source *member)
{
    if (must_keep_names(member)) {
        if (table->namesake)
            return FALSE;
        table->namesake = member;
    }
    g_ptr_array_add(table->members, (gpointer)member);
    return TRUE;
}

char *derived_table_member_name(const Pass *pass, const Source *member)
{
    return pass_quote(pass, &(Node){.first = member->table->name, .last = member->table->name});
}

static gboolean stays_outside(const Emission *emission, const Node *column)
{
    const Node *join = node_ancestor(column, NODE_JOIN);

    return !join || !g_hash_table_contains(emission->moved_joins, join);
}

/* Failing a need, the member with the most mentions, for the fewest edits. */
static const Source *choose_namesake(const Emission *emission)
{
    const Source *best = emission->table->namesake;
    guint most = 0;

    for (guint i = 0; !emission->table->namesake && i < emission->table->members->len; i++) {
        const Source *member = g_ptr_array_index(emission->table->members, i);
        guint mentions = 0;
        for (guint j = 0; j < member->columns->len; j++)
            mentions += stays_outside(emission, g_ptr_array_index(member->columns, j));
        if (mentions >= most) {
            best = member;
            most = mentions;
        }
    }
    return best;
}

/* Only ASCII letters, digits and underscores, so that it needs no quotes. */
static char *new_column_name(Emission *emission, const Node *column)
{
    g_autofree char *table = tree_name(emission->pass->tree, column->first);
    g_autofree char *stem =
        g_strconcat(g_ascii_isalpha(*table) ? "" : "t", table, "__", column_name(column), NULL);

    g_strcanon(stem, G_CSET_a_2_z G_CSET_DIGITS, '_');
    char *name = g_strdup(stem);
    for (guint number = 2; g_hash_table_contains(emission->taken_names, name) &&
                           tree_spend(emission->pass->tree, STEPS_PER_NAME);
         number++) {
        g_free(name);
        name = g_strdup_printf("%s_%u", stem, number);
    }
    g_hash_table_add(emission->taken_names, name);
    return name;
}

static void repoint(Emission *emission, const Node *column, const char *new_name)
{
    const Tree *tree = emission->pass->tree;
    const Token *qualifier = emission->namesake->table->name;
    g_autoptr(GString) text = g_string_new(NULL);

    tree_append_text(tree, text, qualifier, qualifier);
    edits_replace(emission->pass->edits, column->first->start, column->first->end, text->str);

    g_string_assign(text, new_name);
    if (labelled_item(column)) {
        g_string_append(text, " AS ");
        tree_append_text(tree, text, column->last, column->last);
    }
    edits_replace(emission->pass->edits, column->last->start, column->last->end, text->str);
}

/* Spark can be set to tell Kind from kind, so each spelling gets a new name of its own. */
static char *export_key(const Emission *emission, const Node *column)
{
    const Token *name = column->last;

    if (column_source(column) == emission->namesake)
        return g_strdup(column_name(column));
    return g_strndup(emission->pass->tree->text + name->start, name->end - name->start);
}

static void export_columns(Emission *emission, const Source *member)
{
    g_autoptr(GHashTable) exported = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < member->columns->len; i++) {
        const Node *column = g_ptr_array_index(member->columns, i);
        if (!stays_outside(emission, column))
            continue;

        g_autofree char *key = export_key(emission, column);
        const char *name = g_hash_table_lookup(exported, key);
        if (!name) {
            g_string_append(emission->select_list, emission->select_list->len > 0 ? ", " : "");
            tree_append_text(emission->pass->tree, emission->select_list, column->first, column->last);
            name = member == emission->namesake ? column_name(column) : new_column_name(emission, column);
            if (member != emission->namesake)
                g_string_append_printf(emission->select_list, " AS %s", name);
            g_hash_table_insert(exported, g_steal_pointer(&key), (gpointer)name);
        }
        if (member != emission->namesake)
            repoint(emission, column, name);
    }
}

void derived_table_emit(const DerivedTable *table, Pass *pass)
{
    g_autoptr(GHashTable) moved_joins = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) taken_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    Emission emission = {table, pass, NULL, moved_joins, taken_names, text};
    const Node *head = ((const Source *)g_ptr_array_index(table->members, 0))->table;

    for (guint i = 1; i < table->members->len; i++)
        g_hash_table_add(moved_joins, (gpointer)((const Source *)g_ptr_array_index(table->members, i))->join);
    emission.namesake = choose_namesake(&emission);
    for (guint i = 0; i < emission.namesake->columns->len; i++)
        g_hash_table_add(taken_names,
                         g_strdup(column_name(g_ptr_array_index(emission.namesake->columns, i))));
    for (guint i = 0; i < table->members->len; i++)
        export_columns(&emission, g_ptr_array_index(table->members, i));

    g_string_append(g_string_prepend(text, "(SELECT "), " FROM ");
    edits_insert(pass->edits, head->first->start, text->str);
    for (guint i = 1; i < table->members->len; i++) {
        /* With the layout and comments before it, so that a line comment keeps its line end. */
        const Node *join = ((const Source *)g_ptr_array_index(table->members, i))->join;
        edits_move(pass->edits, join->first[-1].end, join->last->end, head->last->end);
    }
    tree_append_text(pass->tree, g_string_assign(text, ") "), emission.namesake->table->name,
                     emission.namesake->table->name);
    edits_insert(pass->edits, head->last->end, text->str);
}
