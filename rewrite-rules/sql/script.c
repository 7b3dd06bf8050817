/* Finds where statements begin and end in a script. */
#include <unskew/unskew.h>

#include "sql/lexer.h"

gsize unskew_statement_length(const char *script, gsize length)
{
    Token token = lexer_next(script, length, 0);

    while (token.kind != TOKEN_END && token.kind != TOKEN_SEMICOLON)
        token = lexer_next(script, length, token.end);
    return token.start;
}

gsize unskew_blank_length(const char *sql, gsize length)
{
    Token token = lexer_next(sql, length, 0);

    while (token.kind == TOKEN_COMMENT)
        token = lexer_next(sql, length, token.end);
    return token.start;
}
