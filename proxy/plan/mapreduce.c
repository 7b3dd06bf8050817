/*
 * On MapReduce each stage is a job, and the plan leaves two things unsaid: which earlier stage's rows a scan
 * without an alias reads, and which map join a small table is for. So the map joins of a job are given as one
 * join of all their tables, and where even that would be a guess, not at all. Nor is a sorted bucket join,
 * whose other side the plan does not name.
 */
#include "plan/reading.h"

typedef struct {
    Reading *reading;
    JsonObject *dependencies;
    JsonObject *plans;
    GHashTable *conditions; /* from a stage that may not run to the one that decides */
    GHashTable *outputs;    /* of Sources, by stage, once it is being read */
} Stages;

/* What becomes of one scan's rows. The branches of a union share the operators after it. */
typedef struct {
    Sources *sources;
    const char *map_join; /* the id of its first Map Join Operator, or NULL */
    const char *sink;     /* likewise, of its Reduce Output Operator */
} Branch;

typedef struct {
    Stages *stages;
    GPtrArray *earlier; /* of Sources: the outputs of the stages before it, each once */
    GArray *branches;
    GPtrArray *small; /* of Sources: the tables that it loads for map joins */
    guint unnamed;    /* scans, among both */
} Job;

static Sources *read_stage(Stages *stages, const char *name);

static GStrv listed(Stages *stages, const char *stage, const char *list)
{
    const char *text = text_in(object_in(stages->dependencies, stage), list);
    GStrv names = g_strsplit(text ? text : "", ", ", -1);

    reading_spend(stages->reading, g_strv_length(names));
    return names;
}

static JsonObject *local_work(Stages *stages, const char *stage)
{
    return object_in(object_in(stages->plans, stage), "Map Reduce Local Work");
}

static void add_earlier(Job *job, Sources *sources)
{
    for (guint i = 0; i < job->earlier->len; i++)
        if (sources_equal(job->stages->reading, g_ptr_array_index(job->earlier, i), sources))
            return;
    if (sources)
        g_ptr_array_add(job->earlier, sources);
}

static Sources *scanned(Job *job, JsonObject *scan)
{
    const char *alias = text_in(scan, "alias:");

    job->unnamed += alias == NULL;
    return sources_of(job->stages->reading, alias);
}

static void add_small_tables(Job *job, JsonObject *work)
{
    JsonObject *trees = object_in(work, "Alias -> Map Local Operator Tree:");
    g_autoptr(GPtrArray) names = names_in(trees);

    for (guint i = 0; i < names->len && reading_spend(job->stages->reading, 1); i++)
        g_ptr_array_add(job->small,
                        scanned(job, object_in(object_in(trees, g_ptr_array_index(names, i)), "TableScan")));
}

/* Looks through the stages that run no job. Returns whether a condition decides if this one runs. */
static gboolean add_parents(Job *job, const char *stage)
{
    Stages *stages = job->stages;
    const char *condition = g_hash_table_lookup(stages->conditions, stage);
    g_auto(GStrv) parents = listed(stages, stage, "DEPENDENT STAGES");
    gboolean is_conditional = condition != NULL;

    if (!reading_enter(stages->reading))
        return TRUE;
    if (condition)
        add_parents(job, condition);
    for (char **parent = parents; *parent; parent++) {
        if (local_work(stages, *parent)) {
            add_small_tables(job, local_work(stages, *parent));
            is_conditional |= add_parents(job, *parent);
        } else {
            add_earlier(job, read_stage(stages, *parent));
        }
    }
    reading_leave(stages->reading);
    return is_conditional;
}

static void follow(Reading *reading, JsonObject *body, Branch *branch)
{
    g_autoptr(GPtrArray) children = objects_in(reading, body, "children");

    if (!reading_enter(reading))
        return;
    for (guint i = 0; i < children->len; i++) {
        const char *kind = NULL;
        JsonObject *child = operator_body(g_ptr_array_index(children, i), &kind);
        if (g_str_equal(kind, "Map Join Operator") && !branch->map_join)
            branch->map_join = text_in(child, "OperatorId:");
        if (g_str_equal(kind, "Reduce Output Operator"))
            branch->sink = text_in(child, "OperatorId:");
        follow(reading, child, branch);
    }
    reading_leave(reading);
}

static void add_branches(Job *job, JsonObject *work)
{
    Reading *reading = job->stages->reading;
    g_autoptr(GPtrArray) scans = objects_in(reading, work, "Map Operator Tree:");

    for (guint i = 0; i < scans->len; i++) {
        JsonObject *scan = object_in(g_ptr_array_index(scans, i), "TableScan");
        Branch branch = {.sources = scanned(job, scan)};
        follow(reading, scan, &branch);
        g_array_append_val(job->branches, branch);
    }
}

/* Which scan gets which stage's rows does not matter if all are inputs of one join. */
static void name_unnamed(Job *job)
{
    gboolean is_one_join = job->small->len == 0 || job->branches->len == 1;
    guint next = 0;

    if (job->unnamed != job->earlier->len || (job->unnamed > 1 && !is_one_join))
        return;
    for (guint i = 0; i < job->branches->len + job->small->len && next < job->unnamed; i++) {
        Sources **sources = i < job->branches->len
                                ? &g_array_index(job->branches, Branch, i).sources
                                : (Sources **)&g_ptr_array_index(job->small, i - job->branches->len);
        if (!*sources)
            *sources = g_ptr_array_index(job->earlier, next++);
    }
}

static void add_map_joins(Job *job, gboolean is_conditional)
{
    Reading *reading = job->stages->reading;
    const char *join = NULL;
    Sources *streamed = NULL;

    for (guint i = 0; i < job->branches->len; i++) {
        const Branch *branch = &g_array_index(job->branches, Branch, i);
        if (!branch->map_join)
            continue;
        if (join && !g_str_equal(join, branch->map_join))
            return;
        join = branch->map_join;
        streamed = sources_union(reading, streamed, branch->sources);
    }
    /* One that is only tried may fall back on a shuffle, which the plan has too. */
    if (!join || is_conditional)
        return;

    g_autoptr(GPtrArray) inputs = g_ptr_array_copy(job->small, NULL, NULL);
    g_ptr_array_insert(inputs, 0, streamed);

    Sources *joined = reading_add_join(reading, UNSKEW_JOIN_MAP, inputs, -1);
    for (guint i = 0; i < job->branches->len; i++)
        if (g_array_index(job->branches, Branch, i).map_join)
            g_array_index(job->branches, Branch, i).sources = joined;
}

static void add_shuffle_join(Job *job)
{
    Reading *reading = job->stages->reading;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_autoptr(GPtrArray) sinks = g_ptr_array_new();

    for (guint i = 0; i < job->branches->len && reading_spend(reading, sinks->len); i++) {
        const Branch *branch = &g_array_index(job->branches, Branch, i);
        guint input = 0;
        if (branch->sink && g_ptr_array_find_with_equal_func(sinks, branch->sink, g_str_equal, &input)) {
            inputs->pdata[input] = sources_union(reading, inputs->pdata[input], branch->sources);
        } else {
            g_ptr_array_add(sinks, (gpointer)(branch->sink ? branch->sink : ""));
            g_ptr_array_add(inputs, branch->sources);
        }
    }
    reading_add_join(reading, UNSKEW_JOIN_SHUFFLE, inputs, -1);
}

static Sources *all_sources(const Job *job)
{
    Reading *reading = job->stages->reading;
    Sources *all = NULL;

    for (guint i = 0; i < job->earlier->len; i++)
        all = sources_union(reading, all, g_ptr_array_index(job->earlier, i));
    for (guint i = 0; i < job->small->len; i++)
        all = sources_union(reading, all, g_ptr_array_index(job->small, i));
    for (guint i = 0; i < job->branches->len; i++)
        all = sources_union(reading, all, g_array_index(job->branches, Branch, i).sources);
    return all;
}

/* Once for each stage. Returns the sources of the rows that it writes. */
static Sources *read_stage(Stages *stages, const char *name)
{
    gpointer known = NULL;

    if (g_hash_table_lookup_extended(stages->outputs, name, NULL, &known))
        return known;
    g_hash_table_insert(stages->outputs, g_strdup(name), NULL);

    JsonObject *work = object_in(object_in(stages->plans, name), "Map Reduce");
    g_autoptr(GPtrArray) earlier = g_ptr_array_new();
    g_autoptr(GPtrArray) small = g_ptr_array_new();
    g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(Branch));
    Job job = {stages, earlier, branches, small, 0};
    gboolean is_conditional = add_parents(&job, name);

    add_branches(&job, work);
    name_unnamed(&job);
    add_map_joins(&job, is_conditional);
    if (object_in(object_in(work, "Reduce Operator Tree:"), "Join Operator"))
        add_shuffle_join(&job);

    Sources *all = all_sources(&job);
    g_hash_table_insert(stages->outputs, g_strdup(name), all);
    return all;
}

void read_mapreduce_stages(Reading *reading, JsonObject *dependencies, JsonObject *plans)
{
    g_autoptr(GHashTable) conditions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) outputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) names = names_in(plans);
    Stages stages = {reading, dependencies, plans, conditions, outputs};

    for (guint i = 0; i < names->len; i++) {
        g_auto(GStrv) children = listed(&stages, g_ptr_array_index(names, i), "CONDITIONAL CHILD TASKS");
        for (char **child = children; *child; child++)
            g_hash_table_insert(conditions, g_strdup(*child), g_ptr_array_index(names, i));
    }
    for (guint i = 0; i < names->len; i++)
        if (object_in(object_in(plans, g_ptr_array_index(names, i)), "Map Reduce"))
            read_stage(&stages, g_ptr_array_index(names, i));
}
