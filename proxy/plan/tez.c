/*
 * A Tez stage is a graph of vertices. Rows enter one by a scan, by the edges that feed its reducers, or by
 * those that a map join names. Other edges carry only filters, and are never followed.
 */
#include <string.h>

#include "plan/reading.h"

/* What a vertex sends to another. */
typedef struct {
    Sources *sources;
    gint64 bytes; /* as estimated, or -1 */
} Flow;

typedef struct {
    Reading *reading;
    JsonObject *edges;
    JsonObject *vertices;
    GHashTable *outputs; /* by vertex, once it is being read: its Flow to each other vertex, by name */
} Graph;

typedef struct {
    Graph *graph;
    const char *name;
    JsonObject *body;
    GHashTable *outputs;
    GPtrArray *shuffled; /* of Sources: the inputs of a reducer. NULL in a map vertex */
    gint64 shuffled_bytes;
} Vertex;

/* Hive before 3 does not say where a Reduce Output Operator sends its rows. */
#define ANY_VERTEX ""

static GHashTable *read_vertex(Graph *graph, const char *name);

static gint64 add_bytes(gint64 a, gint64 b)
{
    return a < 0 || b < 0 ? -1 : a + MIN(b, G_MAXINT64 - a);
}

/* NULL if there is no such edge. */
static const char *edge_type(Graph *graph, const char *vertex, const char *parent)
{
    g_autoptr(GPtrArray) edges = objects_in(graph->reading, graph->edges, vertex);

    for (guint i = 0; parent && i < edges->len; i++)
        if (g_strcmp0(text_in(g_ptr_array_index(edges, i), "parent"), parent) == 0)
            return text_in(g_ptr_array_index(edges, i), "type");
    return NULL;
}

static Flow flow_between(Graph *graph, const char *from, const char *to);

/* A union has no operators. Its members name it as their parent, and send their rows past it. */
static Flow flow_of_union(Graph *graph, const char *name, const char *to)
{
    g_autoptr(GPtrArray) vertices = names_in(graph->edges);
    Flow all = {0};

    for (guint i = 0; i < vertices->len && reading_spend(graph->reading, 1); i++) {
        const char *member = g_ptr_array_index(vertices, i);
        if (g_strcmp0(edge_type(graph, member, name), "CONTAINS") != 0)
            continue;

        Flow flow = flow_between(graph, member, to);
        all = (Flow){sources_union(graph->reading, all.sources, flow.sources),
                     add_bytes(all.bytes, flow.bytes)};
    }
    return all;
}

static Flow flow_between(Graph *graph, const char *from, const char *to)
{
    Flow flow = {NULL, -1};

    if (!from || !reading_enter(graph->reading))
        return flow;
    if (g_str_has_prefix(from, "Union ")) {
        flow = flow_of_union(graph, from, to);
    } else {
        GHashTable *outputs = read_vertex(graph, from);
        const Flow *found =
            g_hash_table_lookup(outputs, g_hash_table_contains(outputs, to) ? to : ANY_VERTEX);
        flow = found ? *found : flow;
    }
    reading_leave(graph->reading);
    return flow;
}

/* From "Num rows: 2000 Data size: 16000 Basic stats: ...". */
static gint64 data_size(JsonObject *body)
{
    static const char label[] = "Data size: ";
    const char *statistics = text_in(body, "Statistics:");
    const char *at = statistics ? strstr(statistics, label) : NULL;
    gint64 bytes = at ? g_ascii_strtoll(at + strlen(label), NULL, 10) : 0;

    /* Hive 3 says 0 of a table that an earlier stage has yet to write. */
    return bytes > 0 ? bytes : -1;
}

static void add_output(Vertex *vertex, JsonObject *body, Sources *sources)
{
    const char *named = text_in(body, "outputname:");
    const char *to = named ? named : ANY_VERTEX;
    const Flow *earlier = g_hash_table_lookup(vertex->outputs, to);
    Flow flow = {sources, data_size(body)};

    if (earlier)
        flow = (Flow){sources_union(vertex->graph->reading, earlier->sources, sources),
                      earlier->bytes == flow.bytes ? flow.bytes : -1};
    g_hash_table_insert(vertex->outputs, (gpointer)to, g_memdup2(&flow, sizeof flow));
}

/* The edges tell the method. Over any but these two kinds, both sides are hashed to reducers. */
static Sources *add_map_join(Vertex *vertex, JsonObject *body, Sources *streamed)
{
    Graph *graph = vertex->graph;
    JsonObject *others = object_in(body, "input vertices:");
    g_autoptr(GPtrArray) positions = names_in(others);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    UnskewJoinMethod method = UNSKEW_JOIN_MAP;

    g_ptr_array_add(inputs, streamed);
    for (guint i = 0; i < positions->len; i++) {
        const char *from = text_in(others, g_ptr_array_index(positions, i));
        const char *type = edge_type(graph, vertex->name, from);
        if (g_strcmp0(type, "CUSTOM_EDGE") == 0 && !vertex->shuffled && method != UNSKEW_JOIN_SHUFFLE)
            method = UNSKEW_JOIN_BUCKET;
        else if (g_strcmp0(type, "BROADCAST_EDGE") != 0)
            method = UNSKEW_JOIN_SHUFFLE;
        g_ptr_array_add(inputs, flow_between(graph, from, vertex->name).sources);
    }
    return reading_add_join(graph->reading, method, inputs, -1);
}

/* A merge join in a map vertex reads sorted buckets. The vertex lists the other sides' scans apart. */
static Sources *add_sorted_join(Vertex *vertex, Sources *streamed)
{
    Reading *reading = vertex->graph->reading;
    g_autoptr(GPtrArray) others = objects_in(reading, vertex->body, "Join:");
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();

    g_ptr_array_add(inputs, streamed);
    for (guint i = 0; i < others->len; i++) {
        g_autoptr(GPtrArray) scans = objects_in(reading, g_ptr_array_index(others, i), "Map Operator Tree:");
        JsonObject *scan = scans->len == 1 ? object_in(g_ptr_array_index(scans, 0), "TableScan") : NULL;
        g_ptr_array_add(inputs, sources_of(reading, text_in(scan, "alias:")));
    }
    return reading_add_join(reading, UNSKEW_JOIN_BUCKET, inputs, -1);
}

static void read_operators(Vertex *vertex, JsonObject *parent, const char *list, Sources *sources);

static void read_operator(Vertex *vertex, JsonObject *wrapper, Sources *sources, gboolean is_first)
{
    Reading *reading = vertex->graph->reading;
    const char *kind = NULL;
    JsonObject *body = operator_body(wrapper, &kind);
    gboolean merges = g_str_equal(kind, "Merge Join Operator");
    gboolean hashes = g_str_equal(kind, "Map Join Operator");

    if (g_str_equal(kind, "TableScan"))
        sources = sources_of(reading, text_in(body, "alias:"));
    else if (g_str_equal(kind, "Reduce Output Operator"))
        add_output(vertex, body, sources);
    else if (vertex->shuffled && (merges || (hashes && is_first)))
        reading_add_join(reading, UNSKEW_JOIN_SHUFFLE, vertex->shuffled,
                         is_first ? vertex->shuffled_bytes : -1);
    else if (hashes)
        sources = add_map_join(vertex, body, sources);
    else if (merges)
        sources = add_sorted_join(vertex, sources);
    read_operators(vertex, body, "children", sources);
}

static void read_operators(Vertex *vertex, JsonObject *parent, const char *list, Sources *sources)
{
    Reading *reading = vertex->graph->reading;
    g_autoptr(GPtrArray) operators = objects_in(reading, parent, list);

    if (!reading_enter(reading))
        return;
    for (guint i = 0; i < operators->len; i++)
        read_operator(vertex, g_ptr_array_index(operators, i), sources, parent == vertex->body);
    reading_leave(reading);
}

static void read_reducer(Vertex *vertex)
{
    Graph *graph = vertex->graph;
    g_autoptr(GPtrArray) edges = objects_in(graph->reading, graph->edges, vertex->name);
    g_autoptr(GPtrArray) shuffled = g_ptr_array_new();
    Sources *all = NULL;

    for (guint i = 0; i < edges->len; i++) {
        JsonObject *edge = g_ptr_array_index(edges, i);
        const char *type = text_in(edge, "type");
        if (!type || g_str_equal(type, "BROADCAST_EDGE") || g_str_equal(type, "CONTAINS"))
            continue;

        Flow flow = flow_between(graph, text_in(edge, "parent"), vertex->name);
        g_ptr_array_add(shuffled, flow.sources);
        all = sources_union(graph->reading, all, flow.sources);
        /* Over other edges, the number of reducers does not follow from the size. */
        vertex->shuffled_bytes =
            add_bytes(vertex->shuffled_bytes, g_str_has_suffix(type, "SIMPLE_EDGE") ? flow.bytes : -1);
    }
    vertex->shuffled = shuffled;
    read_operators(vertex, vertex->body, "Reduce Operator Tree:", all);
}

/* Once for each vertex. Returns its outputs. */
static GHashTable *read_vertex(Graph *graph, const char *name)
{
    Vertex vertex = {graph, name, object_in(graph->vertices, name),
                     .outputs = g_hash_table_lookup(graph->outputs, name)};

    if (vertex.outputs)
        return vertex.outputs;
    vertex.outputs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_hash_table_insert(graph->outputs, (gpointer)name, vertex.outputs);
    if (object_in(vertex.body, "Reduce Operator Tree:"))
        read_reducer(&vertex);
    else
        read_operators(&vertex, vertex.body, "Map Operator Tree:", NULL);
    return vertex.outputs;
}

void read_tez_stage(Reading *reading, JsonObject *tez)
{
    g_autoptr(GHashTable) outputs =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
    Graph graph = {reading, object_in(tez, "Edges:"), object_in(tez, "Vertices:"), outputs};
    g_autoptr(GPtrArray) names = names_in(graph.vertices);

    for (guint i = 0; i < names->len; i++)
        read_vertex(&graph, g_ptr_array_index(names, i));
}
