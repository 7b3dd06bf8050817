/* Takes the queries out of a statement, and leaves whatever writes. */
#include "probe/stage.h"

typedef struct {
    const Tree *tree;
    GPtrArray *parts;
    gboolean is_in_change;
} Search;

static void part_free(gpointer part)
{
    g_free(((QueryPart *)part)->ctes);
    g_free(((QueryPart *)part)->body);
    g_free(part);
}

static void add_part(Search *search, const char *ctes, const char *start, const Token *first,
                     const Token *last, gboolean has_labels)
{
    QueryPart *part = g_new(QueryPart, 1);
    GString *body = g_string_new(start);

    tree_append_text(search->tree, body, first, last);
    *part = (QueryPart){g_strdup(ctes), g_string_free(body, FALSE), has_labels, search->is_in_change};
    g_ptr_array_add(search->parts, part);
}

static gboolean matches_by_name(const Node *insert)
{
    return !insert->name && node_child(insert, NODE_NAME);
}

static void add_branches(Search *search, const char *ctes, const Node *select)
{
    g_autoptr(GString) from = g_string_new(NULL);

    tree_append_text(search->tree, from, select->child->first, select->child->last);
    g_string_append_c(from, '\n');
    FOR_CHILDREN (branch, select) {
        const Node *insert = node_child(branch, NODE_INSERT);
        if (branch->kind == NODE_BRANCH)
            add_part(search, ctes, from->str, insert ? insert->last + 1 : branch->first, branch->last,
                     !insert || matches_by_name(insert));
    }
}

static void add_query(Search *search, const char *outer_ctes, const Node *query, gboolean has_labels);

/* MERGE, UPDATE and DELETE have joins only in the subqueries and CTEs that they read. */
static void add_inputs(Search *search, const char *ctes, const Node *node)
{
    if (node->kind == NODE_QUERY)
        add_query(search, ctes, node, node->parent->kind == NODE_DERIVED);
    else if (node->kind == NODE_TABLE && node != node->parent->child)
        add_part(search, ctes, "SELECT * FROM ", node->first, node->last, TRUE);
    else
        FOR_CHILDREN (child, node)
            add_inputs(search, ctes, child);
}

static void add_statement(Search *search, const char *ctes, const Node *node)
{
    search->is_in_change |= node->kind == NODE_CHANGE;
    if (node->kind == NODE_CHANGE)
        add_inputs(search, ctes, node);
    else if (node->kind == NODE_QUERY)
        add_query(search, ctes, node, TRUE);
    else
        add_query(search, ctes, node_child(node, NODE_QUERY),
                  node->kind != NODE_INSERT || matches_by_name(node));
}

static void add_query(Search *search, const char *outer_ctes, const Node *query, gboolean has_labels)
{
    g_autoptr(GString) ctes = g_string_new(outer_ctes);
    const Token *first = query->first;
    const Node *body = query->child;

    for (; body->kind == NODE_CTE; body = body->next) {
        tree_append_text(search->tree, g_string_append(ctes, ctes->len > 0 ? ",\n" : ""), body->first,
                         body->last);
        first = body->last + 1;
    }
    if (body->kind == NODE_INSERT || body->kind == NODE_CHANGE)
        add_statement(search, ctes->str, body);
    else if (body->kind == NODE_SELECT && node_child(body, NODE_BRANCH))
        add_branches(search, ctes->str, body);
    else if (body->kind == NODE_QUERY && !body->next)
        add_query(search, ctes->str, body, has_labels);
    else
        add_part(search, ctes->str, "", first, query->last, has_labels);
}

GPtrArray *query_parts(const Tree *tree)
{
    Search search = {tree, g_ptr_array_new_with_free_func(part_free), FALSE};

    if (tree->root)
        add_statement(&search, "", tree->root);
    return search.parts;
}

char *query_with(const char *ctes, const char *body)
{
    return *ctes ? g_strconcat("WITH ", ctes, "\n", body, NULL) : g_strdup(body);
}

void check_is_one_query(Stage *stage)
{
    g_autoptr(GPtrArray) parts = query_parts(stage->tree);

    FOR_SUBTREE (node, stage->tree->root)
        if (!stage->problem && (parts->len != 1 || node->kind == NODE_INSERT || node->kind == NODE_CHANGE))
            stage->problem = g_strdup("it is not a query that only reads");
}

/* beeline would remove those that start with #, which no server reads. */
void drop_comments(Stage *stage)
{
    for (guint i = 0; i < stage->tree->comments->len; i++) {
        const Token *comment = &g_array_index(stage->tree->comments, Token, i);
        if (comment->kind != TOKEN_HINT)
            stage_replace(stage, comment, comment, " ");
    }
}

/* Every engine answers LIMIT 0 from the plan alone. */
void limit_to_nothing(Stage *stage)
{
    const Node *root = stage->tree->root;
    const Node *last = root;

    while (last->last_child)
        last = last->last_child;
    if (last->kind == NODE_LIMIT && last->last == root->last)
        stage_replace(stage, last->first, last->last, "LIMIT 0");
    else
        edits_insert(stage->edits, root->last->end, "\nLIMIT 0");
}

static char *new_cte_name(const Stage *stage, const Node *cte)
{
    return g_strdup_printf("unskew_%u_%" G_GSIZE_FORMAT, stage->side, (gsize)cte->name->start);
}

static void rename_use(Stage *stage, const Source *source)
{
    const Token *used = source->table->first;
    g_autofree char *name = new_cte_name(stage, source->definition);

    if (source->table->name == used) {
        edits_insert(stage->edits, used->start, name);
        edits_insert(stage->edits, used->start, " ");
    } else {
        stage_replace(stage, used, used, name);
    }
}

void rename_ctes(Stage *stage)
{
    for (const Node *cte = stage->tree->root->child; cte->kind == NODE_CTE; cte = cte->next) {
        g_autofree char *name = new_cte_name(stage, cte);
        stage_replace(stage, cte->name, cte->name, name);
    }
    for (guint i = 0; i < stage->scopes->blocks->len; i++) {
        const Block *block = g_ptr_array_index(stage->scopes->blocks, i);
        for (guint j = 0; j < block->everyone->len; j++) {
            const Source *source = g_ptr_array_index(block->everyone, j);
            if (source->definition && source->definition->parent == stage->tree->root)
                rename_use(stage, source);
        }
    }
}
