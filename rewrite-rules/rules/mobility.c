#include "rules/mobility.h"

#include "analysis/outputs.h"

#define MAY_READ "may read a table that would move"

void objection_refuse(Pass *pass, const Risk *risk, Objection objection)
{
    g_autofree char *text = objection.node ? pass_quote(pass, objection.node) : NULL;

    if (text)
        pass_refuse(pass, risk, objection.code, "%s on line %u %s", text, pass_line(pass, objection.node),
                    objection.why);
    else
        pass_refuse(pass, risk, objection.code, "%s", objection.why);
}

Objection mobility_in_place(Pass *pass, Source *source)
{
    const Block *block = source->block;

    if ((source->table->kind != NODE_TABLE && source->table->kind != NODE_DERIVED) || source->has_guests ||
        !source->name)
        return (Objection){"unresolved-name", source->table, "is not a plain table or subquery with a name"};
    if (block->opaque || block->using)
        return (Objection){"unresolved-name", block->opaque ? block->opaque : block->using, MAY_READ};
    if (source->correlation)
        return (Objection){"correlated", NULL, "a subquery reads a table that would move"};
    if (pass_is_hinted(pass, source))
        return (Objection){"hint", NULL, "a hint " MAY_READ};
    return (Objection){0};
}

Objection mobility_of(Pass *pass, Source *source)
{
    const Node *star = source->star ? source->star : source->block->star;
    Objection objection = mobility_in_place(pass, source);

    if (!objection.code && star && source->block->labels == LABELS_SHOWN)
        return (Objection){"labels", star, "gives labels that depend on the tables' names"};
    return objection;
}

/* `*` is spelled out as t.* for the tables that stay. */
static gboolean can_spell_out_star(const Block *block)
{
    for (guint i = 0; i < block->everyone->len; i++) {
        const Source *source = g_ptr_array_index(block->everyone, i);
        if (!source->name || source->table->kind == NODE_LATERAL_VIEW || source->host != source)
            return FALSE;
    }
    return tree_spend(block->scopes->tree, block->everyone->len / 16);
}

/* Hive labels an expression _c1 if it is the second item, and counts a star as one. */
static const Node *numbered_item_after_star(const Source *source)
{
    const Block *block = source->block;
    gboolean is_after = FALSE;

    FOR_CHILDREN (item, block->select) {
        if (item->kind != NODE_ITEM || !tree_spend(block->scopes->tree, 1))
            continue;
        if (item->child->kind == NODE_STAR)
            is_after |= !star_source(item->child) || star_source(item->child) == source;
        else if (is_after && !item_label(item))
            return item;
    }
    return NULL;
}

static Objection object_to_star(Source *source, const Node *star, gboolean is_in_place)
{
    Block *block = source->block;

    if (source_outputs(source)->has_repeats || (block->star && !can_spell_out_star(block)))
        return (Objection){"unresolved-name", star, MAY_READ};
    if (block->labels == LABELS_UNUSED)
        return (Objection){0};

    const Node *numbered = numbered_item_after_star(source);
    if (numbered)
        return (Objection){"labels", numbered, "is labelled by its place after a star; name it with AS"};
    if (is_in_place && block->labels == LABELS_SHOWN)
        return (Objection){0};

    /* Hive numbers repeated labels, but not repeated aliases. */
    const Outputs *outputs = block_outputs(block);
    for (guint i = 0; i < outputs->open->len && tree_spend(block->scopes->tree, 1); i++)
        source_ask(g_ptr_array_index(outputs->open, i));
    if (outputs->open->len > 0 || outputs->has_repeats || block->has_branches)
        return (Objection){"labels", star, "may give one label twice"};
    return (Objection){0};
}

Objection mobility_of_names(Source *source, gboolean is_in_place)
{
    const Block *block = source->block;
    const Node *star = source->star ? source->star : block->star;
    const Mention *bare = block->bare->len > 0 ? g_ptr_array_index(block->bare, 0) : NULL;

    if ((star || bare) && !source_outputs(source)->is_complete) {
        source_ask(source);
        return (Objection){"unresolved-name", star ? star : bare->node, MAY_READ};
    }
    if (source->unplaced) {
        /* In a subquery, it may turn out to be a column of that one's own tables. */
        if (enclosing_block(source->unplaced) != block)
            block_ask(enclosing_block(source->unplaced), G_MAXUINT);
        return (Objection){"unresolved-name", source->unplaced, MAY_READ};
    }
    return star ? object_to_star(source, star, is_in_place) : (Objection){0};
}
