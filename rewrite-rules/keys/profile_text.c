/*
 * A profile as a file:
 *
 *   VERSION 1;
 *   KEY (dw.orders.customer) MEETS (dw.customers.id) ROWS 900 MATCHED 400 HOT (0), (-1);
 */
#include <string.h>

#include "keys/hot_list.h"
#include "keys/profile.h"
#include "sql/literal.h"

#define VERSION 1

static const char *const count_words[COUNT_KINDS] = {
    [COUNT_ROWS] = "ROWS",   [COUNT_MATCHED] = "MATCHED",
    [COUNT_NULLS] = "NULLS", [COUNT_NOT_NUMBERS] = "NOT_NUMBERS",
    [COUNT_MOST] = "MOST",
};

static gboolean fail_at(const char *text, gsize offset, const char *message, GError **error)
{
    guint line = 1;
    guint column = 1;

    for (gsize i = 0; i < offset; i++) {
        gboolean ends_line = text[i] == '\n' || (text[i] == '\r' && (i + 1 == offset || text[i + 1] != '\n'));
        line += ends_line;
        column = ends_line ? 1 : column + ((text[i] & 0xc0) != 0x80);
    }
    g_set_error(error, UNSKEW_ERROR, UNSKEW_ERROR_BAD_PROFILE, "%u:%u: %s", line, column, message);
    return FALSE;
}

/* It quotes only a stray character, since any other token may be a value. */
static gboolean fail_expected(const Reader *reader, const char *expected, GError **error)
{
    Token next = reader_peek(reader);
    g_autofree char *found =
        next.kind == TOKEN_INVALID
            ? g_strdup_printf(", not the character U+%04X", g_utf8_get_char(reader->text + next.start))
            : g_strdup(next.kind == TOKEN_END        ? " before the end of the file"
                       : next.kind == TOKEN_UNCLOSED ? ", not a quote or comment that never ends"
                                                     : "");
    g_autofree char *message = g_strconcat("expected ", expected, found, NULL);

    return fail_at(reader->text, next.start, message, error);
}

static gboolean read_count(Reader *reader, gint64 *count)
{
    Token next = reader_peek(reader);
    g_autofree char *digits = g_strndup(reader->text + next.start, next.end - next.start);

    return g_ascii_string_to_signed(digits, 10, 0, G_MAXINT64, count, NULL) &&
           reader_take(reader, TOKEN_NUMBER);
}

static gboolean read_hot_value(Reader *reader, ProfileEntry *entry, GError **error)
{
    guint count = entry->key->parts->len;
    char **literals = g_new0(char *, count + 1);

    g_ptr_array_add(entry->hot, literals);
    if (entry->hot->len > MAX_HOT_VALUES)
        return fail_expected(reader, "no more than " G_STRINGIFY(MAX_HOT_VALUES) " hot values", error);
    for (guint i = 0; i < count; i++) {
        if (!reader_take(reader, i == 0 ? TOKEN_OPEN : TOKEN_COMMA))
            return fail_expected(reader, i == 0 ? "( before a hot value" : "a value for each part of the key",
                                 error);
        literals[i] = reader_take_literal(reader);
        if (!literals[i])
            return fail_expected(
                reader, "a number, or a string of up to " G_STRINGIFY(MAX_LITERAL_BYTES) " bytes", error);
    }
    return reader_take(reader, TOKEN_CLOSE) ||
           fail_expected(reader, ") after the value. Several are written HOT (1), (2)", error);
}

static gboolean read_clause(Reader *reader, ProfileEntry *entry, GError **error)
{
    for (CountKind kind = 0; kind < COUNT_KINDS; kind++)
        if (entry->counts[kind] < 0 && reader_take_word(reader, count_words[kind]))
            return read_count(reader, &entry->counts[kind]) || fail_expected(reader, "a whole number", error);
    if (!reader_take_word(reader, "hot"))
        return fail_expected(
            reader, "a semicolon, HOT, or once each ROWS, MATCHED, NULLS, NOT_NUMBERS or MOST", error);
    do {
        if (!read_hot_value(reader, entry, error))
            return FALSE;
    } while (reader_take(reader, TOKEN_COMMA));
    return TRUE;
}

static gboolean read_entry(Reader *reader, UnskewProfile *profile, GError **error)
{
    static const char names[] = "columns in parentheses, such as (dw.orders.customer)";

    if (!reader_take_word(reader, "key"))
        return fail_expected(reader, "KEY", error);

    KeyName *key = key_name_read(reader);
    if (!key)
        return fail_expected(reader, names, error);

    g_autoptr(ProfileEntry) entry = profile_entry_new(key, NULL);
    if (!strchr(key->signature, '.'))
        return fail_at(reader->text, reader->taken.start, "a key's column needs its table before it", error);
    if (reader_take_word(reader, "meets") && !(entry->partner = key_name_read(reader)))
        return fail_expected(reader, names, error);
    /* The last semicolon shows that the file was not cut short. */
    while (!reader_take(reader, TOKEN_SEMICOLON))
        if (!read_clause(reader, entry, error))
            return FALSE;

    const GPtrArray *others = g_hash_table_lookup(profile->entries, key->signature);
    if (others && others->len == MAX_JOINS_OF_A_KEY)
        return fail_at(reader->text, reader->taken.start,
                       "one key has more than " G_STRINGIFY(MAX_JOINS_OF_A_KEY) " entries", error);
    profile_add(profile, entry);
    return TRUE;
}

static gboolean read_version(Reader *reader, GError **error)
{
    gint64 version = 0;

    if (!reader_take_word(reader, "version") || !read_count(reader, &version))
        return fail_expected(reader, "VERSION 1, with which a key profile starts", error);
    if (version != VERSION)
        return fail_at(reader->text, reader->taken.start,
                       "this unskew reads only version " G_STRINGIFY(VERSION) " of key profiles", error);
    return reader_take(reader, TOKEN_SEMICOLON) || fail_expected(reader, "a semicolon", error);
}

gboolean unskew_profile_read(UnskewProfile *profile, const char *text, gsize length, GError **error)
{
    g_return_val_if_fail(profile && text, FALSE);

    g_autoptr(UnskewProfile) added = unskew_profile_new();
    Reader reader = {text, length, {0}};
    const char *bad = NULL;

    if (length > UNSKEW_MAX_PROFILE_BYTES)
        return fail_at(text, 0, "a key profile may have up to 16 MiB", error);
    if (!g_utf8_validate_len(text, length, &bad))
        return fail_at(text, (gsize)(bad - text), "the file is not UTF-8 text", error);
    if (!read_version(&reader, error))
        return FALSE;
    while (!reader_take(&reader, TOKEN_END))
        if (!read_entry(&reader, added, error))
            return FALSE;
    unskew_profile_merge(profile, added);
    return TRUE;
}

static void write_entry(gpointer data, gpointer text)
{
    const ProfileEntry *entry = data;
    const char *gap = "\n    ";

    g_string_append_printf(text, "\nKEY %s", entry->key->text->str);
    if (entry->partner)
        g_string_append_printf(text, " MEETS %s", entry->partner->text->str);
    for (CountKind kind = 0; kind < COUNT_KINDS; kind++) {
        if (entry->counts[kind] < 0)
            continue;
        g_string_append_printf(text, "%s%s %" G_GINT64_FORMAT, gap, count_words[kind], entry->counts[kind]);
        gap = "  ";
    }
    for (guint i = 0; i < entry->hot->len; i++) {
        g_autofree char *literals = g_strjoinv(", ", g_ptr_array_index(entry->hot, i));
        g_string_append_printf(text, i == 0 ? "\n    HOT (%s)" : ",\n        (%s)", literals);
    }
    g_string_append(text, ";\n");
}

char *unskew_profile_write(const UnskewProfile *profile)
{
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(profile->entries), (GCompareFunc)strcmp);
    GString *text = g_string_new("-- A key profile of unskew's. A wrong one may cost time, and never a row.\n"
                                 "VERSION " G_STRINGIFY(VERSION) ";\n");

    for (const GList *key = keys; key; key = key->next)
        g_ptr_array_foreach(g_hash_table_lookup(profile->entries, key->data), write_entry, text);
    return g_string_free(text, FALSE);
}
