/*
 * Reads DESCRIBE FORMATTED, whose rows are a name, a type and a comment: the columns, then sections under
 * headings. Hive makes those rows by splitting text at tabs and line ends, so a row among the columns that is
 * not plainly one spoils the list.
 */
#include <string.h>

#include "session/description.h"
#include "session/lookup.h"
#include "session/shown_value.h"

#define DESCRIBE_COLUMNS 3
#define PARTITIONS_HEADING "# Partition Information"

enum {
    NAME,
    TYPE,
};

typedef struct {
    GPtrArray *names; /* these point into the reply */
    GPtrArray *types;
    gboolean has_partitions;
    guint end; /* the first row after the columns */
} Columns;

static void columns_clear(Columns *columns)
{
    g_clear_pointer(&columns->names, g_ptr_array_unref);
    g_clear_pointer(&columns->types, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Columns, columns_clear)

static gboolean is_type(const char *text)
{
    static const char *const words[] = {
        "array",         "bigint",  "binary",    "boolean", "char",     "date",   "decimal", "double",
        "float",         "int",     "interval",  "map",     "smallint", "string", "struct",  "timestamp",
        "timestamp_ntz", "tinyint", "uniontype", "varchar", "variant",  "void",   NULL};
    g_autofree char *word = g_ascii_strdown(text, (gssize)strcspn(text, "(< "));

    return g_strv_contains(words, word) && !g_str_has_suffix(text, " ");
}

static gboolean ends_columns(const char *heading)
{
    static const char *const headings[] = {"# Detailed Table Information",
                                           "# Partition Transform Information",
                                           "# Partitioning",
                                           "# Clustering Information",
                                           "# Metadata Columns",
                                           NULL};

    return g_strv_contains(headings, heading);
}

/* From version 3, Hive escapes names, so one with a backslash may not be the real one. */
static gboolean add_column(Columns *columns, GHashTable *seen, const char *name, const char *type)
{
    if (!*name || strchr(name, '\\') || reply_text_is_garbled(name) || !is_type(type))
        return FALSE;
    /* Spark, and Hive's plain DESCRIBE, give a partition column twice. */
    if (!g_hash_table_add(seen, (gpointer)name))
        return columns->has_partitions;
    g_ptr_array_add(columns->names, (gpointer)name);
    /* Spark cuts a long struct short. */
    g_ptr_array_add(columns->types, strstr(type, "...") || strchr(type, '\\') ? NULL : (gpointer)type);
    return TRUE;
}

static gboolean read_columns(const SideResult *reply, Columns *columns)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    columns_clear(columns);
    *columns = (Columns){.names = g_ptr_array_new(), .types = g_ptr_array_new()};
    if (reply_width(reply) != DESCRIBE_COLUMNS)
        return FALSE;
    for (; columns->end < reply->rows->len; columns->end++) {
        const char *name = reply_cell(reply, columns->end, NAME);
        const char *type = reply_cell(reply, columns->end, TYPE);
        if ((cell_is(name, "") && cell_is(type, "")) ||
            (cell_is(name, "# col_name") && cell_is(type, "data_type")))
            continue;
        if (!*type && ends_columns(name))
            break;
        if (!*type && g_str_equal(name, PARTITIONS_HEADING))
            columns->has_partitions = TRUE;
        else if (!add_column(columns, seen, name, type))
            return FALSE;
    }
    return columns->names->len > 0;
}

static guint bucketing_version(const SideResult *reply, guint first_row)
{
    return cell_count(description_property(reply, first_row, "bucketing_version")) == 2 ? 2 : 1;
}

/* -1 if they are not known. Spark writes "21877 bytes, 2000 rows", and drops a count that has gone stale. */
static gint64 row_count(const SideResult *reply, guint first_row)
{
    const char *sizes = description_detail(reply, first_row, "Statistics");
    const char *comma = sizes ? strstr(sizes, ", ") : NULL;

    if (comma)
        return cell_count(comma + strlen(", "));
    if (!cell_vouches_for(description_property(reply, first_row, ACCURACY_PROPERTY), "BASIC_STATS"))
        return -1;

    gint64 rows = cell_count(description_property(reply, first_row, "numRows"));
    /* What Hive says of a table that it made empty, and that something else has filled since. */
    return rows == 0 ? -1 : rows;
}

static void add_details(UnskewTable *table, const SideResult *reply, guint first_row)
{
    const char *padded = description_detail(reply, first_row, "Database:");
    g_autofree char *database = g_strdup(padded ? padded : description_detail(reply, first_row, "Database"));
    gint64 rows = row_count(reply, first_row);

    if (database && *g_strstrip(database))
        unskew_table_set_database(table, database);
    if (rows >= 0)
        unskew_table_set_rows(table, rows);
}

/* Hive writes [a, b], and Spark [`a`, `b`]. */
static GStrv bucket_keys(const char *list)
{
    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
    const char *end = list ? strrchr(list, ']') : NULL;
    g_autofree char *inside = end && *list == '[' ? g_ascii_strdown(list + 1, end - list - 1) : g_strdup("");
    g_auto(GStrv) items = g_strsplit(inside, ", ", -1);

    for (char **item = items; *item; item++) {
        g_autoptr(GString) key = g_string_new(*item);
        if (key->len > 2 && key->str[0] == '`')
            g_string_replace(g_string_erase(g_string_truncate(key, key->len - 1), 0, 1), "``", "`", 0);
        g_strv_builder_add(keys, key->str);
    }
    return g_strv_builder_end(keys);
}

/* With this setting off, Hive's DESCRIBE FORMATTED leaves the partition columns out. */
static gboolean may_omit_partitions(Transcript *transcript)
{
    g_auto(Shown) separately = shown_setting(transcript, "hive.display.partition.cols.separately");

    return !shown_is(&separately, "true");
}

gboolean lookup_table(Transcript *transcript, const char *subject, UnskewFacts *facts)
{
    /* The server would expand it, and its value could close the backticks. */
    if (strstr(subject, "${"))
        return FALSE;

    const SideResult *reply = transcript_reply(transcript, "DESCRIBE FORMATTED ", subject);
    g_auto(Columns) columns = {0};
    if (!read_columns(reply, &columns))
        return FALSE;

    const char *hive_type = description_detail(reply, columns.end, "Table Type:");
    const char *type = hive_type ? hive_type : description_detail(reply, columns.end, "Type");
    g_auto(GStrv) keys =
        bucket_keys(description_detail(reply, columns.end, hive_type ? "Bucket Columns:" : "Bucket Columns"));
    guint details = columns.end;
    if (hive_type && !columns.has_partitions && may_omit_partitions(transcript) &&
        !read_columns(transcript_reply(transcript, "DESCRIBE ", subject), &columns))
        return FALSE;

    /* Spark gives no details of a temporary view. */
    UnskewTable *table = unskew_facts_add_table(
        facts, subject, !type || cell_is(type, "VIEW") || cell_is(type, "VIRTUAL_VIEW"));
    if (type && !cell_is(type, "VIRTUAL_VIEW"))
        unskew_table_set_bucketing_version(table, bucketing_version(reply, details));
    add_details(table, reply, details);
    for (guint i = 0; i < columns.names->len; i++) {
        const char *name = g_ptr_array_index(columns.names, i);
        g_autofree char *folded = g_ascii_strdown(name, -1);
        unskew_table_add_column(table, name, g_ptr_array_index(columns.types, i),
                                g_strv_contains((const char *const *)keys, folded));
    }
    return TRUE;
}
