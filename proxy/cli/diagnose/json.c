#include "cli/diagnose/json.h"

#include "cli/diagnose/gates.h"
#include "cli/diagnose/words.h"
#include "cli/json_lines.h"

static JsonNode *index_node(gint index)
{
    return index < 0 ? json_node_new(JSON_NODE_NULL) : json_node_init_int(json_node_alloc(), index);
}

static void set_share(JsonObject *object, const char *name, gint64 part, gint64 rows)
{
    if (rows > 0)
        json_object_set_double_member(object, name, share_of(part, rows));
    else
        json_object_set_null_member(object, name);
}

static JsonArray *origins_array(const UnskewSideReport *side)
{
    JsonArray *array = json_array_new();

    for (guint i = 0; i < side->origins->len; i++) {
        const UnskewNullOrigin *origin = g_ptr_array_index(side->origins, i);
        JsonObject *object = json_object_new();
        json_object_set_string_member(object, "code", origin->code);
        json_object_set_member(object, "join", index_node(origin->join));
        json_object_set_int_member(object, "rows", origin->rows);
        set_share(object, "share", origin->rows, side->rows);
        json_object_set_string_member(object, "text", origin->text);
        json_array_add_object_element(array, object);
    }
    return array;
}

static JsonArray *values_array(const UnskewSideReport *side)
{
    JsonArray *array = json_array_new();

    for (guint i = 0; i < side->values->len; i++) {
        const UnskewKeyValue *value = g_ptr_array_index(side->values, i);
        JsonObject *object = json_object_new();
        JsonArray *parts = json_array_new();
        for (guint j = 0; j < value->parts->len; j++)
            json_array_add_string_element(parts, g_ptr_array_index(value->parts, j));
        json_object_set_array_member(object, "parts", parts);
        json_object_set_string_member(object, "text", value->text);
        json_object_set_int_member(object, "rows", value->rows);
        set_share(object, "share", value->rows, side->rows);
        json_object_set_int_member(object, "partners", value->partners);
        json_array_add_object_element(array, object);
    }
    return array;
}

/* Counts that were not measured are left out, so that no reader takes them for zeros. */
static JsonObject *side_object(const UnskewSideReport *side, gboolean is_measured)
{
    JsonObject *object = json_object_new();

    json_object_set_string_member(object, "name", side->name);
    if (!is_measured)
        return object;
    json_object_set_string_member(object, "key", side->key);
    json_object_set_string_member(object, "types", side->types);
    json_object_set_boolean_member(object, "is_preserved", side->is_preserved);
    json_object_set_int_member(object, "rows", side->rows);
    json_object_set_int_member(object, "matched", side->matched);
    set_share(object, "match_rate", side->matched, side->rows);
    json_object_set_int_member(object, "nulls", side->nulls);
    set_share(object, "null_share", side->nulls, side->rows);
    json_object_set_int_member(object, "distinct_keys", side->distinct_keys);
    json_object_set_int_member(object, "most_partners", side->most_partners);
    json_object_set_array_member(object, "origins", origins_array(side));
    json_object_set_array_member(object, "values", values_array(side));
    return object;
}

static void set_measures(JsonObject *object, const UnskewJoinReport *join)
{
    json_object_set_int_member(object, "rows_out", join->rows_out);
    json_object_set_boolean_member(object, "is_by_key_alone", join->is_by_key_alone);
    json_object_set_boolean_member(object, "is_sampled", join->is_sampled);
    json_object_set_string_member(object, "method", join->method);
    json_object_set_int_member(object, "reducers", join->reducers);
    json_object_set_double_member(object, "busiest_before", join->busiest_before);
    json_object_set_double_member(object, "busiest_after", join->busiest_after);
    json_object_set_boolean_member(object, "is_skewed", join->is_skewed);
    json_object_set_string_member(object, "hot_side", hot_side(join) < 0 ? NULL : side_name(hot_side(join)));
    json_object_set_string_member(object, "rule", join->rule);
    json_object_set_boolean_member(object, "needs_profile", join->needs_profile);
    json_object_set_string_member(object, "cure", join->cure);
}

static JsonObject *join_object(const UnskewJoinReport *join)
{
    JsonObject *object = json_object_new();
    JsonArray *inputs = json_array_new();

    json_object_set_int_member(object, "line", join->line);
    json_object_set_int_member(object, "column", join->column);
    json_object_set_int_member(object, "rank", join->rank);
    json_object_set_string_member(object, "kind", join->kind);
    json_object_set_array_member(object, "inputs", inputs);
    json_object_set_string_member(object, "problem", join->problem);
    json_object_set_boolean_member(object, "failed", join->failed);
    for (int side = LEFT; side <= RIGHT; side++) {
        json_array_add_element(inputs, index_node(join->inputs[side]));
        json_object_set_object_member(object, side_name(side),
                                      side_object(&join->sides[side], !join->problem));
    }
    if (!join->problem)
        set_measures(object, join);
    json_object_set_array_member(object, "findings", json_lines_notes(join->findings, "code"));
    return object;
}

static JsonArray *gates_array(const GPtrArray *notes, gboolean are_crossed)
{
    JsonArray *array = json_array_new();

    for (guint i = 0; i < notes->len; i++) {
        const GateNote *note = g_ptr_array_index(notes, i);
        if (note->is_crossed != are_crossed)
            continue;

        JsonObject *object = json_object_new();
        json_object_set_string_member(object, "gate", gate_name(note->gate));
        json_object_set_double_member(object, "limit", note->limit);
        json_object_set_member(object, "join", index_node(note->join));
        json_object_set_int_member(object, "line", note->line);
        if (are_crossed) {
            json_object_set_string_member(object, "side", side_name(note->side));
            json_object_set_double_member(object, "share", note->share);
        }
        json_object_set_string_member(object, "reason", note->text);
        json_array_add_object_element(array, object);
    }
    return array;
}

char *diagnose_json(const Diagnosed *statement)
{
    const UnskewReport *report = statement->report;
    g_autoptr(JsonObject) object = json_lines_start(statement->script->path, statement->line);
    JsonArray *joins = json_array_new();

    for (guint i = 0; i < report->joins->len; i++)
        json_array_add_object_element(joins, join_object(g_ptr_array_index(report->joins, i)));
    json_object_set_array_member(object, "joins", joins);
    json_object_set_array_member(object, "gates_crossed", gates_array(statement->gate_notes, TRUE));
    json_object_set_array_member(object, "gates_unchecked", gates_array(statement->gate_notes, FALSE));
    if (report->error)
        json_object_set_object_member(object, "error", json_lines_error(report->error));
    return json_lines_text(object);
}
