#include "analysis/merged_keys.h"

#include "analysis/outputs.h"
#include "analysis/second_keys.h"
#include "analysis/shuffles.h"
#include "analysis/values.h"

/* A term that the server may make a key of. Unlike a Key, it may be in WHERE, or have unplaced names. */
typedef struct {
    const Node *term;
    guint join; /* the index of the last table that it is known to read */
    gboolean has_unplaced;
} Equality;

static gboolean reads_columns(const Node *operand)
{
    FOR_SUBTREE (node, operand)
        if (node->kind == NODE_COLUMN)
            return TRUE;
    return FALSE;
}

static const Source *host_in(const Block *block, const Node *node)
{
    const Source *source = column_source(node);

    return source && source->block == block ? source->host : NULL;
}

static void add_equalities(const Block *block, const Node *condition, GArray *equalities)
{
    g_autoptr(GPtrArray) terms = condition_terms(condition);

    for (guint i = 0; i < terms->len; i++) {
        const Node *term = g_ptr_array_index(terms, i);
        if ((term->kind != NODE_EQUAL && term->kind != NODE_NULL_SAFE_EQUAL) ||
            !tree_spend(block->scopes->tree, node_token_count(term)) || !reads_columns(term->child) ||
            !reads_columns(term->last_child))
            continue;

        Equality equality = {term, 0, FALSE};
        guint first = G_MAXUINT;
        FOR_SUBTREE (node, term) {
            const Source *host = host_in(block, node);
            equality.has_unplaced |= node->kind == NODE_COLUMN && !column_source(node);
            first = host ? MIN(first, host->index) : first;
            equality.join = host ? MAX(equality.join, host->index) : equality.join;
        }
        if (equality.has_unplaced || first < equality.join)
            g_array_append_val(equalities, equality);
    }
}

static int by_join(gconstpointer a, gconstpointer b)
{
    return (int)((const Equality *)a)->join - (int)((const Equality *)b)->join;
}

static GArray *block_equalities(const Block *block)
{
    GArray *equalities = g_array_new(FALSE, FALSE, sizeof(Equality));

    for (guint i = 1; i < block->sources->len; i++)
        add_equalities(block, block_source(block, i)->on, equalities);
    FOR_CHILDREN (clause, block->select) {
        const Node *where = clause->kind == NODE_BRANCH ? node_child(clause, NODE_WHERE) : clause;
        if (where && where->kind == NODE_WHERE)
            add_equalities(block, where->child, equalities);
    }
    g_array_sort(equalities, by_join);
    return equalities;
}

const Node *merged_keys_find_null_safe(const Block *block)
{
    g_autoptr(GArray) equalities = block_equalities(block);

    for (guint i = 0; i < equalities->len; i++)
        if (g_array_index(equalities, Equality, i).term->kind == NODE_NULL_SAFE_EQUAL)
            return g_array_index(equalities, Equality, i).term;
    return NULL;
}

/*
 * Only LEFT JOINs move, and Hive already merges across those if all the joins are LEFT. Keys count as the
 * same if they share a column, however they are spelled.
 */
static gboolean may_merge_anew(const Block *block, const GArray *equalities)
{
    g_autoptr(GHashTable) first_readers = g_hash_table_new(NULL, NULL);
    gboolean has_unplaced = FALSE;
    guint last_other_kind = 0;
    guint next = 0;

    for (guint i = 0; i < block->sources->len; i++) {
        last_other_kind = block_source(block, i)->kind == JOIN_LEFT ? last_other_kind : i;
        for (; next < equalities->len && g_array_index(equalities, Equality, next).join == i; next++) {
            Equality *equality = &g_array_index(equalities, Equality, next);
            has_unplaced |= equality->has_unplaced;
            FOR_SUBTREE (node, equality->term) {
                const Equality *first = g_hash_table_lookup(first_readers, node_column(node));
                if (first && first->join < last_other_kind && first->join + 1 < i)
                    return TRUE;
                if (!first && node_column(node))
                    g_hash_table_insert(first_readers, node_column(node), equality);
            }
        }
    }
    return has_unplaced && last_other_kind > 0;
}

static gboolean is_mixed(const Tree *tree, const Node *term)
{
    ValueKind kind = value_kind(tree, term->child);

    return kind < VALUE_TEXT || kind != value_kind(tree, term->last_child);
}

static const Node *find_mixed(const Tree *tree, const GArray *equalities)
{
    for (guint i = 0; i < equalities->len; i++)
        if (is_mixed(tree, g_array_index(equalities, Equality, i).term))
            return g_array_index(equalities, Equality, i).term;
    return NULL;
}

static gboolean is_read_by_another_join(const Equality *equality, const GArray *equalities)
{
    const Tree *tree = enclosing_block(equality->term)->scopes->tree;

    for (guint i = 0; i < equalities->len; i++) {
        const Equality *other = &g_array_index(equalities, Equality, i);
        if (other != equality && (other->has_unplaced || equality->has_unplaced))
            return TRUE;
        for (const Node *own = other->join == equality->join ? NULL : equality->term; own;
             own = node_walk(own, equality->term))
            for (const Node *node = node_column(own) ? other->term : NULL; node && tree_spend(tree, 1);
                 node = node_walk(node, other->term))
                if (node_column(node) == node_column(own))
                    return TRUE;
    }
    return FALSE;
}

const Node *merged_keys_find_misread(const Block *block)
{
    g_autoptr(GArray) equalities = block_equalities(block);

    for (guint i = 0; block->sources->len > 2 && i < equalities->len; i++) {
        const Equality *equality = &g_array_index(equalities, Equality, i);
        const Node *term = equality->term;
        if (!second_key_is_term(block->scopes->tree, term) &&
            (term->kind == NODE_NULL_SAFE_EQUAL || is_mixed(block->scopes->tree, term)) &&
            is_read_by_another_join(equality, equalities))
            return term;
    }
    return NULL;
}

const Node *merged_keys_find_mixed(const Block *block)
{
    g_autoptr(GArray) equalities = block_equalities(block);
    const Node *key = may_merge_anew(block, equalities) ? find_mixed(block->scopes->tree, equalities) : NULL;
    const char *merges = NULL;

    /* It has no value on Spark. */
    if (!key || (inquiry_need_setting(block->scopes->inquiry, MERGES_JOINS, &merges) &&
                 (!merges || g_ascii_strcasecmp(merges, "false") == 0)))
        return NULL;
    for (guint i = 0; i < block->sources->len; i++)
        source_ask(block_source(block, i));
    return key;
}
