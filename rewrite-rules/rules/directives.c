#include "rules/directives.h"

#include <string.h>

#include "keys/hot_list.h"

#define PREFIX "unskew:"

static gboolean take_name(Reader *reader, SaltName *name)
{
    if (!reader_take(reader, TOKEN_WORD))
        return FALSE;
    name->table = reader->taken;
    if (!reader_take(reader, TOKEN_DOT) || !reader_take(reader, TOKEN_WORD))
        return FALSE;
    name->column = reader->taken;
    return TRUE;
}

static void read_salt(Reader *reader, Directives *directives)
{
    for (TokenKind before = TOKEN_EQUAL;
         directives->salt_count < MAX_SALT_NAMES && reader_take(reader, before) &&
         take_name(reader, &directives->salt[directives->salt_count]);
         before = TOKEN_COMMA)
        directives->salt_count++;
}

static void read_hot(Reader *reader, const Token *comment, Directives *directives)
{
    g_autoptr(GPtrArray) list = hot_list_new();
    gboolean is_read = reader_take(reader, TOKEN_EQUAL) && hot_list_read(reader, list);

    if (!directives->hot)
        directives->hot = hot_list_new();
    is_read &= directives->hot->len + list->len <= MAX_HOT_VALUES;
    if (!directives->hot_comment || (!is_read && !directives->has_bad_hot))
        directives->hot_comment = comment;
    directives->has_bad_hot |= !is_read;
    if (is_read)
        g_ptr_array_extend_and_steal(directives->hot, g_steal_pointer(&list));
}

static void read_comment(const Tree *tree, const Token *comment, Directives *directives)
{
    g_autofree char *text =
        g_ascii_strdown(tree->text + comment->start, (gssize)(comment->end - comment->start));

    for (const char *word = strstr(text, PREFIX); word; word = strstr(word, PREFIX)) {
        word += strlen(PREFIX);
        word += strspn(word, " \t");
        directives->is_exempt |= g_str_has_prefix(word, "off");

        Reader reader = {tree->text, comment->end, {.end = comment->start + (gsize)(word - text)}};
        if (reader_take_word(&reader, "salt")) {
            directives->salt_comment = directives->salt_comment ? directives->salt_comment : comment;
            read_salt(&reader, directives);
        } else if (!g_str_has_prefix(word, "hot-key") && reader_take_word(&reader, "hot")) {
            read_hot(&reader, comment, directives);
        }
    }
}

void directives_read(const Tree *tree, Directives *directives)
{
    directives->is_exempt = directives->has_bad_hot = FALSE;
    directives->salt_comment = directives->hot_comment = NULL;
    directives->salt_count = 0;
    directives->hot = NULL;
    for (guint i = 0; i < tree->comments->len; i++) {
        const Token *comment = &g_array_index(tree->comments, Token, i);
        if (memchr(tree->text + comment->start, ':', comment->end - comment->start))
            read_comment(tree, comment, directives);
    }
}

void directives_clear(Directives *directives)
{
    g_clear_pointer(&directives->hot, g_ptr_array_unref);
}
