#include "sql/literal.h"

#include <string.h>

#define MAX_DIGITS 38
#define LAST_OF_FOUR_DIGITS 0xffff

/* No quote or backslash is written as one, so the string ends where it should however escapes are read. */
static gboolean needs_escape(gunichar character, char before)
{
    if (character > LAST_OF_FOUR_DIGITS)
        return FALSE;
    return !g_unichar_isprint(character) || (g_unichar_isspace(character) && character != ' ') ||
           (character < 0x80 && strchr("'\"`\\$;*?", (int)character)) || (character == '-' && before == '-');
}

char *literal_of_text(const char *text, gsize length)
{
    if (length > MAX_LITERAL_BYTES || !g_utf8_validate_len(text, length, NULL))
        return NULL;

    GString *sql = g_string_new("'");
    for (const char *at = text; at < text + length; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (needs_escape(character, sql->str[sql->len - 1]))
            g_string_append_printf(sql, "\\u%04X", character);
        else
            g_string_append_unichar(sql, character);
    }
    return g_string_free(g_string_append_c(sql, '\''), FALSE);
}

char *literal_of_number(const char *text, gsize length, gboolean is_negative)
{
    g_autofree char *copy = g_strndup(text, length);
    const char *whole = copy + (*copy == '-');
    gsize digits = strspn(whole, G_CSET_DIGITS);
    const char *fraction = whole + digits + (whole[digits] == '.');
    gsize places = strspn(fraction, G_CSET_DIGITS);

    if (digits == 0 || fraction[places] || digits + places > MAX_DIGITS)
        return NULL;
    is_negative ^= *copy == '-';
    for (; digits > 1 && *whole == '0'; digits--)
        whole++;
    while (places > 0 && fraction[places - 1] == '0')
        places--;
    return g_strdup_printf("%s%.*s%s%.*s", is_negative && (*whole != '0' || places > 0) ? "-" : "",
                           (int)digits, whole, places > 0 ? "." : "", (int)places, fraction);
}

static gboolean has_digits(const char *at, const char *end, gsize count, const char *digits)
{
    for (gsize i = 0; i < count; i++)
        if (at + i >= end || !at[i] || !strchr(digits, at[i]))
            return FALSE;
    return TRUE;
}

/* `at` is past the backslash. Returns where the escape ends. */
static const char *append_escape(GString *value, const char *at, const char *end)
{
    static const char letters[] = "0bnrtZ";
    static const char meanings[] = "\0\b\n\r\t\032";
    gboolean is_unicode = *at == 'u' && has_digits(at + 1, end, 4, G_CSET_DIGITS "abcdefABCDEF");
    gsize count = is_unicode ? 4 : has_digits(at, end, 3, "01234567") ? 3 : 0;
    const char *letter = *at ? strchr(letters, *at) : NULL;

    if (count > 0) {
        g_autofree char *digits = g_strndup(at + is_unicode, count);
        g_string_append_unichar(value, (gunichar)g_ascii_strtoull(digits, NULL, is_unicode ? 16 : 8));
        return at + is_unicode + count;
    }
    /* The servers keep the backslash of these two, for LIKE. */
    if (*at == '%' || *at == '_')
        g_string_append_c(value, '\\');
    g_string_append_len(value, letter ? &meanings[letter - letters] : at, 1);
    return at + 1;
}

char *literal_of_token(const char *text, const Token *token, gboolean is_negative)
{
    const char *at = text + token->start;
    const char *end = text + token->end;

    if (token->kind == TOKEN_NUMBER) {
        while (g_ascii_isalpha(end[-1]))
            end--;
        return literal_of_number(at, (gsize)(end - at), is_negative);
    }
    if (token->kind != TOKEN_STRING || is_negative)
        return NULL;

    g_autoptr(GString) value = g_string_new(NULL);
    for (at++, end--; at < end && value->len <= MAX_LITERAL_BYTES;) {
        if (*at == '\\')
            at = append_escape(value, at + 1, end);
        else
            g_string_append_c(value, *at++);
    }
    return literal_of_text(value->str, value->len);
}

char *literal_as_text(const char *literal)
{
    return literal_is_text(literal) ? g_strdup(literal) : literal_of_text(literal, strlen(literal));
}

char *literal_as_number(const char *literal)
{
    return literal_is_text(literal) ? literal_of_number(literal + 1, strlen(literal) - 2, FALSE)
                                    : g_strdup(literal);
}
