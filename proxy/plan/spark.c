/*
 * Spark draws a tree of numbered operators, and another for each subquery. Details follow under the numbers.
 *
 *   * SortMergeJoin LeftOuter (7)
 *   :- Exchange (2)
 *   :  +- Scan hive spark_catalog.default.cd (1)
 *   +- ReusedExchange (5)
 *
 *   (5) ReusedExchange [Reuses operator id: 2]
 */
#include <string.h>

#include "plan/reading.h"

#define HEADING "== Physical Plan ==\n"
#define REUSE ") ReusedExchange [Reuses operator id: "

typedef struct Operator Operator;

struct Operator {
    const char *label;
    gsize indent;
    Operator *parent;
    GSList *inputs; /* the last first */
    gpointer id;
    gboolean is_read;
    Sources *sources;
    gboolean is_shuffled; /* here, or anywhere upstream */
};

typedef struct {
    Reading *reading;
    GPtrArray *operators;
    GHashTable *by_id;
    GHashTable *reuses; /* from one id to another */
} Forest;

static void operator_free(gpointer node)
{
    g_slist_free(((Operator *)node)->inputs);
    g_free(node);
}

static gpointer id_at(const char *digits)
{
    return GUINT_TO_POINTER((guint)g_ascii_strtoull(digits, NULL, 10));
}

/* `above` is the operator on the line before, if that is of the same tree. */
static Operator *add_operator(Forest *forest, char *line, Operator *above)
{
    char *number = g_strrstr(line, " (");
    Operator *node = g_new0(Operator, 1);

    if (number && g_str_has_suffix(number, ")")) {
        *number = '\0';
        node->id = id_at(number + strlen(" ("));
        g_hash_table_insert(forest->by_id, node->id, node);
    }
    node->indent = strspn(line, " :+-");
    node->label = line + node->indent + strspn(line + node->indent, "* ");
    while (above && above->indent >= node->indent)
        above = above->parent;
    node->parent = above;
    if (above)
        above->inputs = g_slist_prepend(above->inputs, node);
    g_ptr_array_add(forest->operators, node);
    return node;
}

static void read_lines(Forest *forest, char **lines)
{
    gboolean is_in_tree = TRUE;
    Operator *above = NULL;

    for (char **line = lines; *line && reading_spend(forest->reading, 1); line++) {
        const char *reuse = **line == '(' ? strstr(*line, REUSE) : NULL;
        if (is_in_tree && **line) {
            above = add_operator(forest, *line, above);
            continue;
        }
        above = NULL;
        is_in_tree = g_str_has_prefix(*line, "Subquery:");
        if (reuse)
            g_hash_table_insert(forest->reuses, id_at(*line + 1), id_at(reuse + strlen(REUSE)));
    }
}

static gboolean is_kind(const Operator *node, const char *kind)
{
    return g_str_has_prefix(node->label, kind) && !g_ascii_isalnum(node->label[strlen(kind)]);
}

/* The label ends with the table, as in "Scan parquet spark_catalog.dw.cd" or "BatchScan lake.dw.`c d`". */
static Sources *scanned(Reading *reading, const char *label)
{
    gboolean is_quoted = g_str_has_suffix(label, "`");
    const char *end = label + strlen(label) - is_quoted;
    const char *start = end;

    while (start > label && !strchr(is_quoted ? "`" : ". ", start[-1]))
        start--;

    g_autofree char *name = g_strndup(start, (gsize)(end - start));
    return sources_of(reading, name);
}

static void add_join(Reading *reading, Operator *node)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    /* With one side in buckets, the other is still hashed to as many reducers. */
    UnskewJoinMethod method = g_str_has_prefix(node->label, "Broadcast") ? UNSKEW_JOIN_MAP
                              : node->is_shuffled                        ? UNSKEW_JOIN_SHUFFLE
                                                                         : UNSKEW_JOIN_BUCKET;

    for (const GSList *input = node->inputs; input; input = input->next)
        g_ptr_array_insert(inputs, 0, ((const Operator *)input->data)->sources);
    reading_add_join(reading, method, inputs, -1);
}

static void read_operator(Forest *forest, Operator *node);

static void take_rows(Forest *forest, Operator *node, Operator *input)
{
    read_operator(forest, input);
    node->sources = sources_union(forest->reading, node->sources, input->sources);
    node->is_shuffled |= input->is_shuffled;
}

static void read_operator(Forest *forest, Operator *node)
{
    if (node->is_read || !reading_enter(forest->reading))
        return;
    node->is_read = TRUE;
    node->is_shuffled = strstr(node->label, "Exchange") != NULL;
    /* Under the scan of a cached table is the plan that filled it, which does not run again. */
    if (is_kind(node, "Scan") || is_kind(node, "BatchScan") || is_kind(node, "InMemoryTableScan")) {
        node->sources = scanned(forest->reading, node->label);
    } else if (is_kind(node, "ReusedExchange")) {
        Operator *first = g_hash_table_lookup(forest->by_id, g_hash_table_lookup(forest->reuses, node->id));
        if (first)
            take_rows(forest, node, first);
    } else {
        for (const GSList *input = node->inputs; input; input = input->next)
            take_rows(forest, node, input->data);
    }
    if (is_kind(node, "SortMergeJoin") || is_kind(node, "ShuffledHashJoin") ||
        is_kind(node, "BroadcastHashJoin") || is_kind(node, "BroadcastNestedLoopJoin"))
        add_join(forest->reading, node);
    reading_leave(forest->reading);
}

void read_spark_plan(Reading *reading, const char *text)
{
    if (!g_str_has_prefix(text, HEADING)) {
        reading->has_failed = TRUE;
        return;
    }

    g_auto(GStrv) lines = g_strsplit(text + strlen(HEADING), "\n", -1);
    g_autoptr(GPtrArray) operators = g_ptr_array_new_with_free_func(operator_free);
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) reuses = g_hash_table_new(NULL, NULL);
    Forest forest = {reading, operators, by_id, reuses};

    read_lines(&forest, lines);
    /* An error can stand in the plan's place, with a tree of its own under it. */
    reading->has_failed |= operators->len == 0 || !((Operator *)g_ptr_array_index(operators, 0))->id;
    for (guint i = 0; i < operators->len; i++) {
        Operator *node = g_ptr_array_index(operators, i);
        if (!node->parent)
            read_operator(&forest, node);
    }
}
