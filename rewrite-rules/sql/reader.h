/* Reads what is written in SQL's tokens but is no SQL: a comment's directive, a setting, a key profile. */
#pragma once

#include "sql/lexer.h"

typedef struct {
    const char *text;
    gsize length;
    Token taken; /* the last one; only its end need be set at the start */
} Reader;

/* Comments are skipped. */
Token reader_peek(const Reader *reader);
/* TOKEN_WORD takes a name in backticks too. */
gboolean reader_take(Reader *reader, TokenKind kind);
/* In any letter case. */
gboolean reader_take_word(Reader *reader, const char *word);
/* As literal.h has it; NULL, with nothing taken, if none comes next. */
char *reader_take_literal(Reader *reader);
/* The name just taken: in lower case, and in backticks only if it needs them. */
char *reader_name(const Reader *reader);
