#include "keys/key_name.h"

#include <string.h>

static void add_text(KeyName *name, GString *part, const char *text)
{
    g_string_append(name->text, text);
    g_string_append(part, text);
}

/* The first word has been taken. */
static void read_word(Reader *reader, KeyName *name, GString *part)
{
    g_autofree char *word = reader_name(reader);
    Reader ahead = *reader;
    gboolean is_database = reader_take(&ahead, TOKEN_DOT) && reader_take(&ahead, TOKEN_WORD) &&
                           reader_take(&ahead, TOKEN_DOT) && !g_str_has_suffix(part->str, ".");

    if (!is_database) {
        add_text(name, part, word);
        return;
    }
    reader_take(reader, TOKEN_DOT);
    g_string_append_printf(name->text, "%s.", word);
    if (!name->database)
        name->database = g_steal_pointer(&word);
}

static gboolean has_space_between(TokenKind before, TokenKind next)
{
    return before != TOKEN_OPEN && before != TOKEN_DOT && before != TOKEN_OPEN_BRACKET &&
           next != TOKEN_OPEN && next != TOKEN_CLOSE && next != TOKEN_DOT && next != TOKEN_COMMA &&
           next != TOKEN_OPEN_BRACKET && next != TOKEN_CLOSE_BRACKET;
}

/* Up to the comma or parenthesis that ends it. */
static gboolean read_part(Reader *reader, KeyName *name)
{
    g_autoptr(GString) part = g_string_new(NULL);
    gsize depth = 0;

    for (Token next = reader_peek(reader);
         depth > 0 || (next.kind != TOKEN_COMMA && next.kind != TOKEN_CLOSE); next = reader_peek(reader)) {
        if (next.kind == TOKEN_END || next.kind == TOKEN_SEMICOLON || next.kind == TOKEN_UNCLOSED ||
            next.kind == TOKEN_INVALID)
            return FALSE;
        if (part->len > 0 && has_space_between(reader->taken.kind, next.kind))
            add_text(name, part, " ");
        depth = depth + (next.kind == TOKEN_OPEN) - (next.kind == TOKEN_CLOSE);
        if (reader_take(reader, TOKEN_WORD)) {
            read_word(reader, name, part);
            continue;
        }

        g_autofree char *text = g_strndup(reader->text + next.start, next.end - next.start);
        add_text(name, part, text);
        reader->taken = next;
    }
    g_ptr_array_add(name->parts, g_strdup(part->str));
    return part->len > 0;
}

static int compare_texts(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *signature_of(const GPtrArray *parts)
{
    g_autofree char **sorted = g_new0(char *, parts->len + 1);

    memcpy(sorted, parts->pdata, parts->len * sizeof *sorted);
    qsort(sorted, parts->len, sizeof *sorted, compare_texts);
    return g_strjoinv(", ", sorted);
}

KeyName *key_name_read(Reader *reader)
{
    g_autoptr(KeyName) name = g_new(KeyName, 1);

    *name = (KeyName){g_string_new(NULL), g_ptr_array_new_with_free_func(g_free), NULL, NULL};
    for (TokenKind before = TOKEN_OPEN; reader_take(reader, before); before = TOKEN_COMMA) {
        g_string_append(name->text, before == TOKEN_OPEN ? "(" : ", ");
        if (!read_part(reader, name))
            return NULL;
    }
    if (name->parts->len == 0 || !reader_take(reader, TOKEN_CLOSE))
        return NULL;
    g_string_append_c(name->text, ')');
    name->signature = signature_of(name->parts);
    return g_steal_pointer(&name);
}

KeyName *key_name_parse(const char *text)
{
    return key_name_read(&(Reader){text, strlen(text), {0}});
}

void key_name_free(KeyName *name)
{
    g_string_free(name->text, TRUE);
    g_ptr_array_unref(name->parts);
    g_free(name->signature);
    g_free(name->database);
    g_free(name);
}

gboolean key_name_matches(const KeyName *one, const KeyName *other)
{
    return g_str_equal(one->signature, other->signature) &&
           (!one->database || !other->database || g_str_equal(one->database, other->database));
}
