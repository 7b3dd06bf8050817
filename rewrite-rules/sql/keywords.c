#include "sql/keywords.h"

#define KEYWORD_ROW(word, use) {#word, use},
static const struct {
    const char *text;
    WordUse use;
} keywords[] = {{"", WORD_FREE}, KEYWORDS(KEYWORD_ROW)};

Keyword keyword_find(const char *word, gsize length)
{
    gsize low = 1;
    gsize high = G_N_ELEMENTS(keywords);

    while (low < high) {
        gsize middle = (low + high) / 2;
        int order = g_ascii_strncasecmp(word, keywords[middle].text, length);
        if (order == 0 && keywords[middle].text[length] == '\0')
            return (Keyword)middle;
        if (order <= 0)
            high = middle;
        else
            low = middle + 1;
    }
    return KW_NONE;
}

WordUse keyword_use(Keyword keyword)
{
    return keywords[keyword].use;
}

const char *keyword_text(Keyword keyword)
{
    return keywords[keyword].text;
}
