#include "sql/reader.h"

#include <string.h>

#include "sql/literal.h"

Token reader_peek(const Reader *reader)
{
    Token next = reader->taken;

    do
        next = lexer_next(reader->text, reader->length, next.end);
    while (next.kind == TOKEN_COMMENT || next.kind == TOKEN_HINT);
    return next;
}

gboolean reader_take(Reader *reader, TokenKind kind)
{
    Token next = reader_peek(reader);

    if (next.kind != kind && !(kind == TOKEN_WORD && next.kind == TOKEN_QUOTED_NAME))
        return FALSE;
    reader->taken = next;
    return TRUE;
}

gboolean reader_take_word(Reader *reader, const char *word)
{
    Token next = reader_peek(reader);

    return next.end - next.start == strlen(word) &&
           g_ascii_strncasecmp(reader->text + next.start, word, strlen(word)) == 0 &&
           reader_take(reader, TOKEN_WORD);
}

char *reader_take_literal(Reader *reader)
{
    Reader ahead = *reader;
    gboolean is_negative = reader_take(&ahead, TOKEN_SIGN) && ahead.text[ahead.taken.start] == '-';
    Token token = reader_peek(&ahead);
    char *literal = literal_of_token(ahead.text, &token, is_negative);

    if (literal)
        reader->taken = token;
    return literal;
}

char *reader_name(const Reader *reader)
{
    const Token *token = &reader->taken;
    char *name = g_utf8_strdown(reader->text + token->start, (gssize)(token->end - token->start));
    gsize plain = strspn(name + 1, G_CSET_a_2_z G_CSET_DIGITS "_");

    if (*name == '`' && !g_ascii_isdigit(name[1]) && plain > 0 && plain + 2 == strlen(name)) {
        memmove(name, name + 1, plain);
        name[plain] = '\0';
    }
    return name;
}
