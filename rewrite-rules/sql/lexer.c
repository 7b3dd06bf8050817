#include "sql/lexer.h"

#include <string.h>

typedef struct {
    const char *text;
    gsize length;
    gsize at;
} Cursor;

static char peek(const Cursor *cursor, gsize ahead)
{
    if (cursor->at + ahead >= cursor->length)
        return '\0';
    return cursor->text[cursor->at + ahead];
}

static gboolean take(Cursor *cursor, const char *expected)
{
    gsize length = 0;

    for (; expected[length]; length++)
        if (peek(cursor, length) != expected[length])
            return FALSE;
    cursor->at += length;
    return TRUE;
}

static TokenKind scan_line_comment(Cursor *cursor)
{
    while (cursor->at < cursor->length && peek(cursor, 0) != '\n' && peek(cursor, 0) != '\r')
        cursor->at++;
    return TOKEN_COMMENT;
}

/* Block comments nest, on Hive and on Spark. */
static TokenKind scan_block_comment(Cursor *cursor)
{
    TokenKind kind = peek(cursor, 0) == '+' ? TOKEN_HINT : TOKEN_COMMENT;
    gsize depth = 1;

    while (cursor->at < cursor->length) {
        if (take(cursor, "/*"))
            depth++;
        else if (!take(cursor, "*/"))
            cursor->at++;
        else if (--depth == 0)
            return kind;
    }
    return TOKEN_UNCLOSED;
}

static TokenKind scan_quoted(Cursor *cursor)
{
    char quote = cursor->text[cursor->at++];

    while (cursor->at < cursor->length) {
        char byte = cursor->text[cursor->at++];
        gboolean escapes = quote == '`' ? byte == '`' && peek(cursor, 0) == '`' : byte == '\\';
        if (escapes && cursor->at < cursor->length)
            cursor->at++;
        else if (byte == quote)
            return quote == '`' ? TOKEN_QUOTED_NAME : TOKEN_STRING;
    }
    return TOKEN_UNCLOSED;
}

/* A variable's name has no space, $ or } in it. */
static gboolean take_variable(Cursor *cursor)
{
    gsize length = 2;

    if (peek(cursor, 0) != '$' || peek(cursor, 1) != '{')
        return FALSE;
    while (!strchr(" $}", peek(cursor, length)))
        length++;
    if (peek(cursor, length) != '}')
        return FALSE;
    cursor->at += length + 1;
    return TRUE;
}

static TokenKind scan_word(Cursor *cursor)
{
    TokenKind kind = TOKEN_WORD;

    for (;;) {
        if (lexer_is_word_byte(peek(cursor, 0)))
            cursor->at++;
        else if (take_variable(cursor))
            kind = TOKEN_VARIABLE;
        else
            return kind;
    }
}

static void skip_digits(Cursor *cursor)
{
    while (g_ascii_isdigit(peek(cursor, 0)))
        cursor->at++;
}

/* Names may start with a digit too: 7d_sales. */
static gboolean take_number(Cursor *cursor)
{
    Cursor number = *cursor;

    skip_digits(&number);
    if (take(&number, "."))
        skip_digits(&number);
    if (g_ascii_tolower(peek(&number, 0)) == 'e') {
        gsize digit = peek(&number, 1) == '+' || peek(&number, 1) == '-' ? 2 : 1;
        if (g_ascii_isdigit(peek(&number, digit))) {
            number.at += digit;
            skip_digits(&number);
        }
    }
    if (g_ascii_tolower(peek(&number, 0)) == 'b' && g_ascii_tolower(peek(&number, 1)) == 'd')
        number.at += 2;
    else if (peek(&number, 0) && strchr("lsydf", g_ascii_tolower(peek(&number, 0))))
        number.at++;
    if (lexer_is_word_byte(peek(&number, 0)) || peek(&number, 0) == '$')
        return FALSE;
    *cursor = number;
    return TRUE;
}

static gboolean starts_number(const Cursor *cursor)
{
    if (peek(cursor, 0) != '.')
        return g_ascii_isdigit(peek(cursor, 0));
    if (!g_ascii_isdigit(peek(cursor, 1)))
        return FALSE;
    return cursor->at == 0 ||
           !(lexer_is_word_byte(cursor->text[cursor->at - 1]) || cursor->text[cursor->at - 1] == '`');
}

static TokenKind scan_symbol(Cursor *cursor)
{
    /* Longer symbols come before their prefixes. */
    static const struct {
        const char *text;
        TokenKind kind;
    } symbols[] = {
        {".", TOKEN_DOT},
        {",", TOKEN_COMMA},
        {"(", TOKEN_OPEN},
        {")", TOKEN_CLOSE},
        {"==", TOKEN_EQUAL},
        {"=", TOKEN_EQUAL},
        {"<=>", TOKEN_NULL_SAFE_EQUAL},
        {"<=", TOKEN_COMPARE},
        {">=", TOKEN_COMPARE},
        {"<>", TOKEN_COMPARE},
        {"!=", TOKEN_COMPARE},
        {"<", TOKEN_LESS},
        {">", TOKEN_GREATER},
        {"*", TOKEN_STAR},
        {"+", TOKEN_SIGN},
        {"-", TOKEN_SIGN},
        {"/", TOKEN_OPERATOR},
        {"%", TOKEN_OPERATOR},
        {"||", TOKEN_OPERATOR},
        {"|", TOKEN_OPERATOR},
        {"&", TOKEN_OPERATOR},
        {"^", TOKEN_OPERATOR},
        {"~", TOKEN_TILDE},
        {"!", TOKEN_BANG},
        {"[", TOKEN_OPEN_BRACKET},
        {"]", TOKEN_CLOSE_BRACKET},
        {":", TOKEN_COLON},
        {";", TOKEN_SEMICOLON},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(symbols); i++)
        if (take(cursor, symbols[i].text))
            return symbols[i].kind;
    /* One whole character, so that an error can name it. */
    do
        cursor->at++;
    while (((guchar)peek(cursor, 0) & 0xc0) == 0x80);
    return TOKEN_INVALID;
}

static TokenKind scan(Cursor *cursor)
{
    char first = peek(cursor, 0);

    if (cursor->at >= cursor->length)
        return TOKEN_END;
    if (starts_number(cursor) && take_number(cursor))
        return TOKEN_NUMBER;
    if (lexer_is_word_byte(first))
        return scan_word(cursor);
    if (take_variable(cursor)) {
        scan_word(cursor);
        return TOKEN_VARIABLE;
    }
    if (first == '\'' || first == '"' || first == '`')
        return scan_quoted(cursor);
    if (take(cursor, "--"))
        return scan_line_comment(cursor);
    if (take(cursor, "/*"))
        return scan_block_comment(cursor);
    return scan_symbol(cursor);
}

Token lexer_next(const char *text, gsize length, gsize offset)
{
    Cursor cursor = {text, length, offset};

    while (g_ascii_isspace(peek(&cursor, 0)))
        cursor.at++;

    Token token = {.start = cursor.at};
    token.kind = scan(&cursor);
    token.end = cursor.at;
    if (token.kind == TOKEN_WORD)
        token.keyword = keyword_find(text + token.start, token.end - token.start);
    return token;
}
