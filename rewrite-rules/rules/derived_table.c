#include "rules/derived_table.h"

#include "analysis/functions.h"
#include "analysis/outputs.h"

#define STEPS_PER_NAME 10

typedef struct {
    Pass *pass;
    const Block *block;
    GHashTable *moved_joins;
    GHashTable *bare_names;
    GHashTable *spelled_out; /* from each member that a star reads to its columns as select items */

    const Source *namesake; /* of the table at hand */
    GHashTable *taken_names;
    GString *select_list;
} Emission;

/* The select item that takes its label from this mention, or NULL. */
static const Node *labelled_item(const Mention *mention)
{
    const Node *item = mention->clause;

    return item->kind == NODE_ITEM && !item->name && mention->block->labels != LABELS_UNUSED ? item : NULL;
}

/* Spark names the fields of struct(t.a, t.b), and of (t.a, t.b), after the columns. */
static gboolean names_a_field(const Mention *mention)
{
    const Node *user = mention->node->parent;

    while (user->kind == NODE_PARENS)
        user = user->parent;
    if (user->kind == NODE_OTHER && user->first->kind == TOKEN_OPEN)
        return user->parent->kind != NODE_IN && mention->clause->kind != NODE_GROUP_BY;
    return (function_traits(mention->block->scopes->tree, user) & F_NAMES_FIELDS) != 0;
}

static gboolean needs_its_name(const Mention *mention)
{
    const Block *block = mention->block;
    const Node *item = labelled_item(mention);

    if (names_a_field(mention))
        return TRUE;
    if (mention_is_bare(mention) || block->labels == LABELS_UNUSED)
        return FALSE;
    /* Hive numbers repeated labels, but not repeated aliases. */
    if (item)
        return item->child != mention->node || block->labels != LABELS_BARE ||
               block_repeats_label(block, item_label(item));
    /* Hive 2 cannot sort by a column that the select list has given an alias. */
    if (mention->clause->kind == NODE_ORDERING) {
        item = g_hash_table_lookup(block->items_by_label, mention->name);
        return item && !item->name;
    }
    /* Spark spells out a named window in the label of an item that uses it. */
    return mention->clause->kind == NODE_WINDOW;
}

static gboolean must_keep_names(const Source *source)
{
    for (const Column *column = source->columns; column; column = column->next)
        for (const Mention *mention = column->mentions; mention; mention = mention->next)
            if (needs_its_name(mention) || !tree_spend(source->block->scopes->tree, 1))
                return TRUE;
    return FALSE;
}

DerivedTable *derived_table_new(Source *head)
{
    DerivedTable *table = g_new(DerivedTable, 1);

    *table = (DerivedTable){.members = g_ptr_array_new()};
    derived_table_add(table, head);
    return table;
}

void derived_table_free(DerivedTable *table)
{
    g_ptr_array_unref(table->members);
    g_free(table->added_item);
    g_free(table->added_view);
    g_free(table);
}

gboolean derived_table_keeps_labels(const DerivedTable *table, const Source *head, const Source *member)
{
    return !must_keep_names(member) || (table ? !table->namesake : !must_keep_names(head));
}

void derived_table_add(DerivedTable *table, Source *member)
{
    if (must_keep_names(member))
        table->namesake = member;
    g_ptr_array_add(table->members, member);
}

char *derived_table_member_name(const Pass *pass, const Source *member)
{
    return pass_quote(pass, &(Node){.first = member->name, .last = member->name});
}

static gboolean stays_outside(const Emission *emission, const Mention *mention)
{
    return !g_hash_table_contains(emission->moved_joins, mention->clause);
}

/* Failing a need, the member with the most mentions, for the fewest edits. */
static const Source *choose_namesake(const Emission *emission, const DerivedTable *table)
{
    const Source *best = table->namesake;
    guint most = 0;

    for (guint i = 0; !table->namesake && i < table->members->len; i++) {
        const Source *member = g_ptr_array_index(table->members, i);
        guint mentions = 0;
        for (const Column *column = member->columns; column; column = column->next)
            for (const Mention *mention = column->mentions; mention; mention = mention->next)
                mentions += stays_outside(emission, mention);
        if (mentions >= most) {
            best = member;
            most = mentions;
        }
    }
    return best;
}

static gboolean keeps_its_name(const Emission *emission, const Column *column)
{
    for (const Mention *mention = column->mentions; mention; mention = mention->next)
        if (mention_is_bare(mention) && mention->clause->kind != NODE_JOIN)
            return TRUE;
    return column->source == emission->namesake;
}

/* Only ASCII letters, digits and underscores, so that it needs no quotes. */
static const char *new_column_name(Emission *emission, const Column *column)
{
    g_autofree char *table = tree_name(emission->pass->tree, column->source->name);
    g_autofree char *stem = g_strconcat(g_ascii_isalpha(*table) ? "" : "t", table, "__", column->name, NULL);

    g_strcanon(stem, G_CSET_a_2_z G_CSET_DIGITS, '_');
    char *name = g_strdup(stem);
    for (guint number = 2; (g_hash_table_contains(emission->taken_names, name) ||
                            g_hash_table_contains(emission->bare_names, name)) &&
                           tree_spend(emission->pass->tree, STEPS_PER_NAME);
         number++) {
        g_free(name);
        name = g_strdup_printf("%s_%u", stem, number);
    }
    g_hash_table_add(emission->taken_names, name);
    return name;
}

/* Adds member.spelling to the select list, and returns its new name; NULL if it keeps its own. */
static const char *export(Emission *emission, const Column *column, const char *spelling, gboolean keeps)
{
    const char *name = keeps ? NULL : new_column_name(emission, column);

    g_string_append(emission->select_list, emission->select_list->len > 0 ? ", " : "");
    tree_append_text(emission->pass->tree, emission->select_list, column->source->name, column->source->name);
    g_string_append_printf(emission->select_list, ".%s%s%s", spelling, name ? " AS " : "", name ? name : "");
    return name;
}

static char *token_text(const Tree *tree, const Token *token)
{
    return g_strndup(tree->text + token->start, token->end - token->start);
}

static void repoint(const Emission *emission, const Mention *mention, const char *new_name)
{
    Edits *edits = emission->pass->edits;
    const Token *first = mention->node->first;
    g_autofree char *table = token_text(emission->pass->tree, emission->namesake->name);
    g_autofree char *old_name = token_text(emission->pass->tree, mention->token);
    g_autofree char *text = NULL;

    if (mention_is_bare(mention) && mention->clause->kind == NODE_JOIN)
        text = g_strconcat(table, ".", new_name ? new_name : old_name, NULL);
    else if (new_name)
        text = g_strconcat(new_name, labelled_item(mention) ? " AS " : NULL, old_name, NULL);
    if (!mention_is_bare(mention) && mention->column->source != emission->namesake)
        edits_replace(edits, first->start, first->end, table);
    if (text)
        edits_replace(edits, mention->token->start, mention->token->end, text);
}

/* Returns the column's name as `export` does, and sets `is_exported`. */
static const char *export_mentions(Emission *emission, const Column *column, gboolean *is_exported)
{
    const Tree *tree = emission->pass->tree;
    g_autofree char *exported = NULL;
    const char *name = NULL;

    for (const Mention *mention = column->mentions; mention; mention = mention->next) {
        if (!stays_outside(emission, mention))
            continue;
        if (!exported) {
            g_autofree char *text = token_text(tree, mention->token);
            name = export(emission, column, text, keeps_its_name(emission, column));
            exported = tree_spelling(tree, mention->token);
        }

        /* Spark can be set to tell Kind from kind. It must then refuse the rewrite, not read the other. */
        g_autofree char *spelling = tree_spelling(tree, mention->token);
        g_autofree char *upper = name && !g_str_equal(spelling, exported) ? g_ascii_strup(name, -1) : NULL;
        repoint(emission, mention, upper ? upper : name);
    }
    *is_exported = exported != NULL;
    return name;
}

/* The columns of a member that a star reads, in its order. */
static void export_all(Emission *emission, Source *member)
{
    const Tree *tree = emission->pass->tree;
    const GArray *outputs = source_outputs(member)->list;
    GString *items = g_string_new(NULL);

    for (guint i = 0; i < outputs->len; i++) {
        const Output *output = &g_array_index(outputs, Output, i);
        const Column *column = source_column(member, output->name);
        g_autoptr(GString) spelling = g_string_new(NULL);
        gboolean is_exported = FALSE;
        const char *name = export_mentions(emission, column, &is_exported);

        output_append_name(tree, spelling, output);
        if (!is_exported)
            name = export(emission, column, spelling->str, member == emission->namesake);
        tree_append_text(tree, g_string_append(items, i > 0 ? ", " : ""), emission->namesake->name,
                         emission->namesake->name);
        g_string_append_printf(items, ".%s", name ? name : spelling->str);
        if (name && emission->block->labels != LABELS_UNUSED)
            g_string_append_printf(items, " AS %s", spelling->str);
    }
    g_hash_table_insert(emission->spelled_out, member, g_string_free(items, FALSE));
}

static void export_columns(Emission *emission, Source *member)
{
    const Outputs *starred = member->star || emission->block->star ? source_outputs(member) : NULL;

    if (starred)
        export_all(emission, member);
    for (const Column *column = member->columns; column; column = column->next)
        if (!starred || !outputs_find(starred, column->name))
            export_mentions(emission, column, &(gboolean){FALSE});
}

static void reserve_kept_names(Emission *emission)
{
    const Source *namesake = emission->namesake;
    const GArray *starred = namesake->star || emission->block->star ? namesake->outputs->list : NULL;

    g_hash_table_remove_all(emission->taken_names);
    for (const Column *column = namesake->columns; column; column = column->next)
        g_hash_table_add(emission->taken_names, g_strdup(column->name));
    for (guint i = 0; starred && i < starred->len; i++)
        g_hash_table_add(emission->taken_names, g_strdup(g_array_index(starred, Output, i).name));
}

static void emit_table(Emission *emission, const DerivedTable *table)
{
    Edits *edits = emission->pass->edits;
    const Node *head = ((const Source *)g_ptr_array_index(table->members, 0))->table;
    GString *text = g_string_truncate(emission->select_list, 0);

    emission->namesake = choose_namesake(emission, table);
    reserve_kept_names(emission);
    for (guint i = 0; i < table->members->len; i++)
        export_columns(emission, g_ptr_array_index(table->members, i));

    if (table->added_item)
        g_string_append_printf(text, ", %s", table->added_item);
    g_string_append(g_string_prepend(text, "(SELECT "), " FROM ");
    edits_insert(edits, head->first->start, text->str);
    for (guint i = 1; i < table->members->len; i++) {
        /* With the layout and comments before it, so that a line comment keeps its line end. */
        const Node *join = ((const Source *)g_ptr_array_index(table->members, i))->join;
        edits_move(edits, join->first[-1].end, join->last->end, head->last->end);
    }
    /* A table may be called `order` on Spark, which is an alias only after AS. */
    const Token *alias = emission->namesake->name;
    g_string_assign(text, table->added_view ? table->added_view : "");
    g_string_append(text, alias->keyword == KW_NONE ? ") " : ") AS ");
    tree_append_text(emission->pass->tree, text, alias, alias);
    edits_insert(edits, head->last->end, text->str);
}

static void spell_out_star(const Emission *emission, const Node *star)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (g_hash_table_contains(emission->spelled_out, star_source(star)))
        g_string_append(text, g_hash_table_lookup(emission->spelled_out, star_source(star)));
    for (guint i = 0; !star_source(star) && i < emission->block->sources->len; i++) {
        const Source *source = block_source(emission->block, i);
        const char *items = g_hash_table_lookup(emission->spelled_out, source);
        if (source_is_hidden(source))
            continue;
        g_string_append(text, text->len > 0 ? ", " : "");
        if (!items)
            tree_append_text(emission->pass->tree, text, source->name, source->name);
        g_string_append(text, items ? items : ".*");
    }
    if (text->len > 0 && tree_spend(emission->pass->tree, text->len))
        edits_replace(emission->pass->edits, star->first->start, star->last->end, text->str);
}

/* An ON now sees the columns of tables that were joined after it, so its bare names may have become two. */
static void qualify_conditions(const Emission *emission, GHashTable *members)
{
    for (guint i = 0; i < emission->block->bare->len; i++) {
        const Mention *mention = g_ptr_array_index(emission->block->bare, i);
        if (mention->block != emission->block || mention->clause->kind != NODE_JOIN || !mention->column ||
            !mention->has_namesakes || !mention->column->source->name ||
            g_hash_table_contains(members, mention->column->source))
            continue;

        g_autofree char *table = token_text(emission->pass->tree, mention->column->source->name);
        g_autofree char *prefix = g_strconcat(table, ".", NULL);
        edits_insert(emission->pass->edits, mention->token->start, prefix);
    }
}

/* Labels count, for ORDER BY may use one as a bare name. */
static GHashTable *collect_bare_names(const Block *block)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter labels;
    gpointer label = NULL;

    for (guint i = 0; i < block->bare->len; i++)
        g_hash_table_add(names, (gpointer)((const Mention *)g_ptr_array_index(block->bare, i))->name);
    g_hash_table_iter_init(&labels, block->items_by_label);
    while (g_hash_table_iter_next(&labels, &label, NULL))
        g_hash_table_add(names, label);
    return names;
}

void derived_tables_emit(const GPtrArray *tables, const Block *block, Pass *pass)
{
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) moved_joins = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) bare_names = collect_bare_names(block);
    g_autoptr(GHashTable) spelled_out = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) taken_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    Emission emission = {pass, block, moved_joins, bare_names, spelled_out, NULL, taken_names, text};

    for (guint i = 0; i < tables->len; i++) {
        const DerivedTable *table = g_ptr_array_index(tables, i);
        for (guint j = 0; j < table->members->len; j++) {
            Source *member = g_ptr_array_index(table->members, j);
            g_hash_table_add(members, member);
            if (j > 0)
                g_hash_table_add(moved_joins, (gpointer)member->join);
        }
        emit_table(&emission, table);
    }
    for (guint i = 0; i < block->stars->len; i++)
        spell_out_star(&emission, g_ptr_array_index(block->stars, i));
    qualify_conditions(&emission, members);
}
