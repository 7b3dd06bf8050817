/* What the readers of each kind of plan share. */
#pragma once

#include <json-glib/json-glib.h>
#include <unskew/unskew.h>

/* The aliases or tables behind some rows. Never changed once made; NULL is none. The reading owns it. */
typedef GHashTable Sources;

typedef struct {
    GStringChunk *names;
    GPtrArray *sources;
    GArray *joins;
    guint work;
    guint depth;
    gboolean has_failed;
} Reading;

Sources *sources_of(Reading *reading, const char *name);
Sources *sources_union(Reading *reading, Sources *a, Sources *b);
gboolean sources_equal(Reading *reading, Sources *a, Sources *b);
/* `inputs` holds Sources. Returns their union. A join with an input of unknown sources is left out. */
Sources *reading_add_join(Reading *reading, UnskewJoinMethod method, const GPtrArray *inputs, gint64 bytes);
/* FALSE once the reading has failed, as it does when it has cost too much. */
gboolean reading_spend(Reading *reading, guint work);
/* Around each level of recursion. FALSE, with no need to leave, once the reading has failed. */
gboolean reading_enter(Reading *reading);
void reading_leave(Reading *reading);

void read_spark_plan(Reading *reading, const char *text);
void read_hive_plan(Reading *reading, const char *text);
/* It calls these. */
void read_tez_stage(Reading *reading, JsonObject *tez);
void read_mapreduce_stages(Reading *reading, JsonObject *dependencies, JsonObject *plans);

/* In Hive's JSON. Each takes a NULL parent, and gives NULL or nothing for a member of another type. */

JsonObject *object_in(JsonObject *parent, const char *name);
const char *text_in(JsonObject *parent, const char *name);
/* The members' names, which the object owns. */
GPtrArray *names_in(JsonObject *object);
/* Of JsonObject. Hive writes a list of one without its brackets. */
GPtrArray *objects_in(Reading *reading, JsonObject *parent, const char *name);
/* An operator is an object of one member, named after its kind. Returns that member. */
JsonObject *operator_body(JsonObject *wrapper, const char **kind);
