/*
 * Values that unskew writes into SQL. A literal is kept as its SQL: plain digits with any sign and point, or
 * a string in which nothing is special to a server, to beeline or to a comment round it.
 */
#pragma once

#include "sql/lexer.h"

/* A longer value is never taken for a hot one. */
#define MAX_LITERAL_BYTES 1000

/* Each returns a new literal, or NULL if the value cannot be one. */
char *literal_of_text(const char *text, gsize length);
char *literal_of_number(const char *text, gsize length, gboolean is_negative);
char *literal_of_token(const char *text, const Token *token, gboolean is_negative);
char *literal_as_text(const char *literal);
char *literal_as_number(const char *literal);

static inline gboolean literal_is_text(const char *literal)
{
    return *literal == '\'';
}
