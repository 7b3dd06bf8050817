#include "server/config.h"

#include <string.h>

#include "byte_order_mark.h"

#define CONFIG_ERROR G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_INVALID_VALUE
#define MAX_FILE_BYTES ((gsize)1024 * 1024)
#define DAY_SECONDS 86400
#define REPLACEMENT_CHARACTER 0xFFFD

/* The keys of [proxy]. Those of [session] are the session settings. */
static const struct {
    const char *name;
    glong offset;
    guint min;
    guint max; /* of a number; 0 for an address */
} proxy_keys[] = {
    {"listen", G_STRUCT_OFFSET(Config, listen), 0, 0},
    {"backend", G_STRUCT_OFFSET(Config, backend), 0, 0},
    {"connect-timeout-seconds", G_STRUCT_OFFSET(Config, connect_timeout_seconds), 1, 3600},
    {"max-lookups", G_STRUCT_OFFSET(Config, max_lookups), 0, 10000},
    {"max-advise-lookups", G_STRUCT_OFFSET(Config, max_advise_lookups), 0, 10000},
    {"lookup-timeout-seconds", G_STRUCT_OFFSET(Config, lookup_timeout_seconds), 1, 3600},
    {"max-statistics-lookups", G_STRUCT_OFFSET(Config, max_statistics_lookups), 0, 10000},
    {"statistics-timeout-seconds", G_STRUCT_OFFSET(Config, statistics_timeout_seconds), 0, 3600},
    {"check-timeout-seconds", G_STRUCT_OFFSET(Config, check_timeout_seconds), 1, 3600},
    {"forget-session-seconds", G_STRUCT_OFFSET(Config, forget_session_seconds), 1, 30 * DAY_SECONDS},
    {"max-message-mib", G_STRUCT_OFFSET(Config, max_message_mib), 1, 1024},
};

Config *config_new(void)
{
    Config *config = g_new(Config, 1);

    *config = (Config){
        .connect_timeout_seconds = 10,
        .max_lookups = 100,
        .lookup_timeout_seconds = 30,
        .max_statistics_lookups = 100,
        .statistics_timeout_seconds = 30,
        .check_timeout_seconds = 60,
        .forget_session_seconds = DAY_SECONDS,
        .max_message_mib = 128,
        .defaults = settings_new(),
    };
    return config;
}

void config_free(Config *config)
{
    endpoint_clear(&config->listen);
    endpoint_clear(&config->backend);
    g_free(config->profile_path);
    settings_free(config->defaults);
    g_free(config);
}

static gboolean set_number(guint *number, guint min, guint max, const char *key, const char *value,
                           GError **error)
{
    guint64 parsed = 0;

    if (!g_ascii_string_to_unsigned(value, 10, min, max, &parsed, NULL)) {
        g_set_error(error, CONFIG_ERROR, "%s cannot be \"%s\"; allowed: a whole number from %u to %u", key,
                    value, min, max);
        return FALSE;
    }
    *number = (guint)parsed;
    return TRUE;
}

static gboolean set_profile(Config *config, const char *path, GError **error)
{
    if (!*path) {
        g_set_error(error, CONFIG_ERROR, "profile cannot be empty; allowed: the path of a file");
        return FALSE;
    }
    g_free(config->profile_path);
    config->profile_path = g_strdup(path);
    return TRUE;
}

gboolean config_set(Config *config, const char *group, const char *key, const char *value, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    if (g_str_equal(group, "session"))
        return settings_set(config->defaults, key, value, error);

    if (g_str_equal(key, "profile"))
        return set_profile(config, value, error);

    for (gsize i = 0; i < G_N_ELEMENTS(proxy_keys); i++) {
        gpointer field = G_STRUCT_MEMBER_P(config, proxy_keys[i].offset);
        if (g_str_equal(key, proxy_keys[i].name))
            return proxy_keys[i].max
                       ? set_number(field, proxy_keys[i].min, proxy_keys[i].max, key, value, error)
                       : endpoint_set(field, key, value, error);
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", proxy_keys[i].name);
    }
    g_set_error(error, CONFIG_ERROR, "[proxy] has no setting \"%s\"; allowed: %s, profile", key, names->str);
    return FALSE;
}

typedef struct {
    Config *config;
    char *group;
    GHashTable *seen;
} Loading;

static gboolean load_group(Loading *loading, const char *name, GError **error)
{
    g_free(loading->group);
    loading->group = g_strstrip(g_ascii_strdown(name, -1));
    if (g_str_equal(loading->group, "proxy") || g_str_equal(loading->group, "session"))
        return TRUE;
    g_set_error(error, CONFIG_ERROR, "there is no group [%s]; allowed: [proxy], [session]", name);
    return FALSE;
}

static gboolean load_key(Loading *loading, const char *written_key, char *value, GError **error)
{
    g_autofree char *own_name = settings_name_in_key((Text){written_key, strlen(written_key)});
    g_autofree char *key = own_name ? g_steal_pointer(&own_name) : g_ascii_strdown(written_key, -1);

    if (!loading->group) {
        g_set_error(error, CONFIG_ERROR, "%s must come after [proxy] or [session]", key);
        return FALSE;
    }
    if (!g_hash_table_add(loading->seen, g_strconcat(loading->group, " ", key, NULL))) {
        g_set_error(error, CONFIG_ERROR, "%s is set twice", key);
        return FALSE;
    }
    if (*g_strstrip(value) == '"' || *value == '\'') {
        g_set_error(error, CONFIG_ERROR, "write the value of %s without quotes", key);
        return FALSE;
    }
    return config_set(loading->config, loading->group, key, value, error);
}

/* No name or plain value has any other character, and the intruder may well be invisible. */
static gboolean check_ascii(const char *line, GError **error)
{
    for (const char *at = line; *at && *at != '#'; at++) {
        if (g_utf8_get_char(at) == REPLACEMENT_CHARACTER) {
            g_set_error(error, CONFIG_ERROR, "column %d is not UTF-8 text", (int)(at - line) + 1);
            return FALSE;
        }
        if (*at & 0x80) {
            g_set_error(error, CONFIG_ERROR, "the character U+%04X in column %d is allowed only in a comment",
                        g_utf8_get_char(at), (int)(at - line) + 1);
            return FALSE;
        }
    }
    return TRUE;
}

/* GKeyFile keeps no line numbers, so it is given one line at a time. */
static gboolean load_plain_line(Loading *loading, const char *written, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autofree char *valid = g_utf8_make_valid(written, -1);
    /* Makes plain ones of no-break spaces, and of full-width letters and punctuation. */
    g_autofree char *line = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKC);
    g_autofree char *text = g_strconcat("[-]\n", line, "\n", NULL);

    if (!check_ascii(line, error))
        return FALSE;
    if (!g_key_file_load_from_data(file, text, strlen(text), G_KEY_FILE_KEEP_TRANSLATIONS, NULL)) {
        g_set_error(error, CONFIG_ERROR, "expected [group], key = value, or a comment that starts with #");
        return FALSE;
    }

    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    g_auto(GStrv) keys = g_key_file_get_keys(file, "-", NULL, NULL);
    if (groups[1])
        return load_group(loading, groups[1], error);
    if (!keys[0])
        return TRUE;

    g_autofree char *value = g_key_file_get_value(file, "-", keys[0], NULL);
    if (strchr(value, '#')) {
        g_set_error(error, CONFIG_ERROR, "a comment needs a line of its own");
        return FALSE;
    }
    return load_key(loading, keys[0], value, error);
}

/* A path and the literals in `hot` may hold any character, so they are taken as written. */
static gboolean load_line(Loading *loading, const char *written, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(written, "=", 2);

    if (parts[0] && parts[1] &&
        g_regex_match_simple("^\\s*(profile|(unskew\\.)?hot)\\s*$", parts[0], G_REGEX_CASELESS | G_REGEX_RAW,
                             0))
        return load_key(loading, g_strstrip(parts[0]), parts[1], error);
    return load_plain_line(loading, written, error);
}

/* The proxy's working folder is nothing that the file's author can count on. */
static void resolve_profile(Config *config, const char *config_path)
{
    g_autofree char *folder = g_path_get_dirname(config_path);
    g_autofree char *written = config->profile_path;

    config->profile_path =
        g_path_is_absolute(written) ? g_strdup(written) : g_build_filename(folder, written, NULL);
}

gboolean config_load(Config *config, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    gsize length = 0;

    if (!g_file_get_contents(path, &text, &length, error))
        return FALSE;
    if (length > MAX_FILE_BYTES || strlen(text) < length) {
        g_set_error(error, CONFIG_ERROR, "%s: expected UTF-8 text of at most 1 MiB", path);
        return FALSE;
    }

    g_auto(GStrv) lines =
        g_regex_split_simple("\r\n|\r|\n", text + byte_order_mark_length(text), G_REGEX_RAW, 0);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Loading loading = {config, NULL, seen};
    guint line = 0;
    while (lines[line] && load_line(&loading, lines[line], error))
        line++;
    g_free(loading.group);
    if (config->profile_path)
        resolve_profile(config, path);
    if (lines[line])
        g_prefix_error(error, "%s:%u: ", path, line + 1);
    return lines[line] == NULL;
}
