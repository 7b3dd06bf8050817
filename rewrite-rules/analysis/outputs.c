#include "analysis/outputs.h"

#include <string.h>

static void outputs_free(gpointer data)
{
    Outputs *outputs = data;

    g_array_unref(outputs->list);
    g_hash_table_unref(outputs->positions);
    g_ptr_array_unref(outputs->open);
    g_free(outputs);
}

static Outputs *outputs_new(Scopes *scopes, gboolean is_complete)
{
    Outputs *outputs = g_new(Outputs, 1);

    *outputs = (Outputs){
        .list = g_array_new(FALSE, FALSE, sizeof(Output)),
        .positions = g_hash_table_new(NULL, NULL),
        .open = g_ptr_array_new(),
        .is_complete = is_complete,
    };
    return scopes_own(scopes, outputs, outputs_free);
}

static void add_output(Outputs *outputs, Output output, gboolean is_placed)
{
    if (output.name && strstr(output.name, "${"))
        outputs->is_complete = FALSE;
    g_array_append_val(outputs->list, output);
    if (is_placed)
        outputs->placed = outputs->list->len;
    outputs->is_complete &= output.name != NULL;
    outputs->has_unnamed |= !output.name;
    if (!output.name)
        return;
    if (g_hash_table_contains(outputs->positions, output.name))
        outputs->has_repeats = TRUE;
    else
        g_hash_table_insert(outputs->positions, (gpointer)output.name, GUINT_TO_POINTER(outputs->list->len));
}

const Output *outputs_find(const Outputs *outputs, const char *name)
{
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(outputs->positions, name));

    return position ? &g_array_index(outputs->list, Output, position - 1) : NULL;
}

void output_append_name(const Tree *tree, GString *sql, const Output *output)
{
    if (output->token) {
        tree_append_text(tree, sql, output->token, output->token);
        return;
    }

    g_autoptr(GString) name = g_string_new(output->stored->name);
    g_string_replace(name, "`", "``", 0);
    g_string_append_printf(sql, "`%s`", name->str);
}

/* These three return whether the positions of further columns can still be told. */
static gboolean add_starred(Outputs *outputs, Source *source, gboolean is_placed)
{
    const Outputs *inner = source_outputs(source);
    gboolean affordable = tree_spend(source->block->scopes->tree, inner->list->len + 1);

    for (guint i = 0; affordable && i < inner->list->len; i++) {
        Output output = g_array_index(inner->list, Output, i);
        output.expression = NULL;
        output.starred = source;
        add_output(outputs, output, is_placed && i < inner->placed);
    }
    if (!inner->is_complete) {
        outputs->is_complete = FALSE;
        g_ptr_array_add(outputs->open, source);
    }
    return is_placed && inner->is_complete;
}

static gboolean add_star(Outputs *outputs, const Block *block, const Node *star, gboolean is_placed)
{
    if (star_source(star))
        return add_starred(outputs, star_source(star), is_placed);
    /* USING puts its columns first, and once. */
    is_placed &= !block->using;
    for (guint i = 0; i < block->everyone->len; i++) {
        Source *source = g_ptr_array_index(block->everyone, i);
        if (!source_is_hidden(source))
            is_placed = add_starred(outputs, source, is_placed);
    }
    return is_placed;
}

static gboolean add_item(Outputs *outputs, const Block *block, const Node *item, gboolean is_placed)
{
    const Node *value = item->child;

    if (value->kind == NODE_STAR && value->last->kind == TOKEN_STAR && !value->next &&
        (value->first == value->last || star_source(value)))
        return add_star(outputs, block, value, is_placed);
    if (value->kind == NODE_STAR || value->kind == NODE_TRANSFORM || value->next ||
        (value->kind == NODE_VARIABLE && !item->name)) {
        add_output(outputs, (Output){0}, FALSE);
        return FALSE;
    }

    Output output = {
        .name = item_label(item), .token = item->name ? item->name : value->last, .expression = value};
    add_output(outputs, output, is_placed);
    return is_placed;
}

const Outputs *block_outputs(Block *block)
{
    if (block->outputs)
        return block->outputs;

    Outputs *outputs = outputs_new(block->scopes, TRUE);
    gboolean is_placed = TRUE;
    FOR_CHILDREN (item, block->select)
        if (item->kind == NODE_ITEM)
            is_placed = add_item(outputs, block, item, is_placed);
    outputs->is_complete &= is_placed && outputs->list->len > 0;
    block->outputs = outputs;
    return outputs;
}

static gboolean is_body(const Node *node)
{
    return node->kind == NODE_QUERY || node->kind == NODE_SET_OPERATION || node->kind == NODE_SELECT ||
           node->kind == NODE_VALUES;
}

static void add_branches(const Node *body, GPtrArray *branches)
{
    if (body->kind == NODE_SELECT || body->kind == NODE_VALUES) {
        g_ptr_array_add(branches, (gpointer)body);
        return;
    }
    FOR_CHILDREN (child, body)
        if (is_body(child))
            add_branches(child, branches);
}

GPtrArray *source_branches(const Source *source)
{
    GPtrArray *branches = g_ptr_array_new();

    add_branches(source->definition, branches);
    tree_spend(source->block->scopes->tree, branches->len);
    return branches;
}

static const Node *column_list(const Source *source)
{
    const Node *list = node_child(source->table, NODE_NAME_LIST);

    return list || !source->definition ? list : node_child(source->definition, NODE_NAME_LIST);
}

static const Outputs *listed_outputs(Scopes *scopes, const Source *source)
{
    /* Hive lets the list of a CTE leave out its last columns. */
    Outputs *outputs = outputs_new(scopes, !source->definition || source->definition->kind != NODE_CTE);

    FOR_CHILDREN (name, column_list(source))
        add_output(outputs, (Output){.name = scopes_name(scopes, name->first), .token = name->first}, TRUE);
    return outputs;
}

char *source_subject(const Source *source)
{
    return facts_table_subject(source->block->scopes->tree, node_child(source->table, NODE_NAME));
}

const UnskewTable *source_table(const Source *source)
{
    const UnskewFacts *facts = source->block->scopes->inquiry->facts;
    g_autofree char *subject = facts && source_is_stored(source) ? source_subject(source) : NULL;

    return subject ? facts_table(facts, subject) : NULL;
}

static const Outputs *stored_outputs(Scopes *scopes, const Source *source)
{
    const UnskewTable *table = source_table(source);

    if (!table || table->columns->len == 0)
        return NULL;

    Outputs *outputs = outputs_new(scopes, TRUE);
    outputs->is_view = table->is_view;
    outputs->bucketing_version = table->bucketing_version;
    for (guint i = 0; i < table->columns->len; i++) {
        const TableColumn *column = &g_array_index(table->columns, TableColumn, i);
        g_autofree char *name = g_utf8_strdown(column->name, -1);
        add_output(outputs,
                   (Output){.name = g_string_chunk_insert_const(scopes->names, name), .stored = column},
                   TRUE);
    }
    return outputs;
}

static Block *first_block(const Source *source)
{
    g_autoptr(GPtrArray) branches = source_branches(source);
    const Node *first = branches->len > 0 ? g_ptr_array_index(branches, 0) : NULL;

    return first && first->kind == NODE_SELECT ? first->binding : NULL;
}

const Outputs *source_outputs(Source *source)
{
    Scopes *scopes = source->block->scopes;

    if (source->outputs)
        return source->outputs;

    Block *block = source->definition ? first_block(source) : NULL;
    if (column_list(source)) {
        source->outputs = listed_outputs(scopes, source);
    } else if (source_is_stored(source)) {
        source->outputs = stored_outputs(scopes, source);
    } else if (block && !source->names_later_cte && scopes_descend(scopes)) {
        source->outputs = block_outputs(block);
        scopes_ascend(scopes);
    }
    /* Parentheses have no columns but those of their guests. */
    if (!source->outputs)
        source->outputs = outputs_new(scopes, source->table->kind == NODE_FROM && !source->table->name);
    return source->outputs;
}

gboolean source_may_have(Source *source, const char *name)
{
    const Outputs *outputs = source_outputs(source);

    return !outputs->is_complete || outputs_find(outputs, name);
}

void source_ask(Source *source)
{
    Scopes *scopes = source->block->scopes;
    const Outputs *outputs = source_outputs(source);

    if (source->was_asked || outputs->is_complete || !scopes_descend(scopes))
        return;
    source->was_asked = TRUE;
    if (source_is_stored(source)) {
        g_autofree char *subject = source_subject(source);
        if (!strstr(subject, "${"))
            inquiry_ask(scopes->inquiry, UNSKEW_ASK_TABLE, subject);
    }
    for (guint i = 0; i < outputs->open->len; i++)
        source_ask(g_ptr_array_index(outputs->open, i));
    scopes_ascend(scopes);
}

void block_ask(Block *block, guint end)
{
    for (; block->asked < block->everyone->len; block->asked++) {
        Source *source = g_ptr_array_index(block->everyone, block->asked);
        if (source->index >= end)
            return;
        source_ask(source);
    }
}

/* For a name that is not among the known outputs: the star that it must come through, or NULL. */
static Source *open_star_with(const Outputs *outputs, const char *name)
{
    if (outputs->has_unnamed)
        return NULL;
    for (guint i = 0; i < outputs->open->len; i++) {
        Source *source = g_ptr_array_index(outputs->open, i);
        if (outputs->open->len == 1 ||
            (tree_spend(source->block->scopes->tree, 1) && source_column(source, name)->mentions))
            return source;
    }
    return NULL;
}

static gboolean add_origin(GArray *origins, Block *block, const Output *output)
{
    Origin origin = {block, output->expression, NULL};

    if (output->starred && output->name)
        origin.column = source_column(output->starred, output->name);
    g_array_append_val(origins, origin);
    return origin.expression || origin.column;
}

GArray *column_origins(const Column *column)
{
    const Outputs *named = source_outputs(column->source);
    const Output *output = outputs_find(named, column->name);
    guint position = output ? (guint)(output - &g_array_index(named->list, Output, 0)) : G_MAXUINT;
    g_autoptr(GPtrArray) branches = source_branches(column->source);
    g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(Origin));

    for (guint i = 0; i < branches->len; i++) {
        const Node *branch = g_ptr_array_index(branches, i);
        if (branch->kind != NODE_SELECT || column->source->names_later_cte)
            return NULL;

        const Outputs *own = block_outputs(branch->binding);
        Output found = {.name = column->name};
        if (own == named && output)
            found = *output;
        else if (own == named)
            found.starred = open_star_with(own, column->name);
        else if (position < named->placed && position < own->placed)
            found = g_array_index(own->list, Output, position);
        if (!add_origin(origins, branch->binding, &found))
            return NULL;
    }
    return origins->len > 0 ? g_steal_pointer(&origins) : NULL;
}

Column *column_passed_on(Column *column)
{
    if (!column->knows_inner && column->source->definition) {
        g_autoptr(GArray) origins = column_origins(column);
        const Origin *origin = origins && origins->len == 1 ? &g_array_index(origins, Origin, 0) : NULL;
        if (origin && origin->column)
            column->inner = origin->column;
        else if (origin && node_column(origin->expression) &&
                 !mention_is_field(node_mention(origin->expression)))
            column->inner = node_column(origin->expression);
    }
    column->knows_inner = TRUE;
    return column->inner;
}
