/* Hive's plan is JSON: stages, each a Tez graph or a MapReduce job, that hold trees of operators. */
#include <string.h>

#include "plan/reading.h"

/* Each operator in a row adds two or three levels. */
#define MAX_NESTING 2000
#define ESCAPE_DIGITS 4

/* From the opening quote to the closing one. NULL if there is none. */
static char *check_string(char *at)
{
    for (at++; *at && *at != '"'; at++) {
        if (*at != '\\')
            continue;
        if (*++at == '\0')
            return NULL;
        for (guint i = 1; *at == 'u' && i <= ESCAPE_DIGITS; i++)
            if (!g_ascii_isxdigit(at[i]))
                return NULL;
        if (*at == 'u' && g_ascii_tolower(at[1]) == 'd')
            at[1] = '0';
    }
    return *at ? at : NULL;
}

/*
 * JSON-GLib recurses without limit, and aborts on half a surrogate pair. This spoils such escapes, which are
 * in no name that we need, and refuses the comments and other quotes behind which nesting could hide.
 */
static gboolean make_safe(char *json)
{
    guint depth = 0;

    for (char *at = json; *at; at++) {
        if (*at == '"')
            at = check_string(at);
        else if (*at == '{' || *at == '[')
            depth++;
        else if (*at == '}' || *at == ']')
            depth--;
        else if (!g_ascii_isalnum(*at) && !strchr(" \t\r\n,:.+-", *at))
            return FALSE;
        if (!at || depth > MAX_NESTING || (depth == 0 && at[1 + strspn(at + 1, " \t\r\n")] != '\0'))
            return FALSE;
        if (depth == 0)
            return TRUE;
    }
    return FALSE;
}

static JsonNode *member(JsonObject *parent, const char *name)
{
    return parent && name ? json_object_get_member(parent, name) : NULL;
}

static JsonObject *as_object(JsonNode *node)
{
    return node && JSON_NODE_HOLDS_OBJECT(node) ? json_node_get_object(node) : NULL;
}

JsonObject *object_in(JsonObject *parent, const char *name)
{
    return as_object(member(parent, name));
}

const char *text_in(JsonObject *parent, const char *name)
{
    JsonNode *node = member(parent, name);

    return node && json_node_get_value_type(node) == G_TYPE_STRING ? json_node_get_string(node) : NULL;
}

GPtrArray *names_in(JsonObject *object)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GList) list = object ? json_object_get_members(object) : NULL;

    for (const GList *each = list; each; each = each->next)
        g_ptr_array_add(names, each->data);
    return names;
}

GPtrArray *objects_in(Reading *reading, JsonObject *parent, const char *name)
{
    JsonNode *node = member(parent, name);
    JsonArray *list = node && JSON_NODE_HOLDS_ARRAY(node) ? json_node_get_array(node) : NULL;
    GPtrArray *objects = g_ptr_array_new();

    for (guint i = 0; i < (list ? json_array_get_length(list) : 1) && reading_spend(reading, 1); i++) {
        JsonObject *object = as_object(list ? json_array_get_element(list, i) : node);
        if (object)
            g_ptr_array_add(objects, object);
    }
    return objects;
}

JsonObject *operator_body(JsonObject *wrapper, const char **kind)
{
    g_autoptr(GPtrArray) names = names_in(wrapper);

    *kind = names->len == 1 ? g_ptr_array_index(names, 0) : "";
    return object_in(wrapper, *kind);
}

void read_hive_plan(Reading *reading, const char *text)
{
    g_autofree char *json = g_strdup(text);
    g_autoptr(JsonParser) parser = json_parser_new();
    JsonObject *root = make_safe(json) && json_parser_load_from_data(parser, json, -1, NULL)
                           ? as_object(json_parser_get_root(parser))
                           : NULL;
    JsonObject *plans = object_in(root, "STAGE PLANS");
    g_autoptr(GPtrArray) stages = names_in(plans);

    reading->has_failed = plans == NULL;
    for (guint i = 0; i < stages->len; i++)
        read_tez_stage(reading, object_in(object_in(plans, g_ptr_array_index(stages, i)), "Tez"));
    read_mapreduce_stages(reading, object_in(root, "STAGE DEPENDENCIES"), plans);
}
