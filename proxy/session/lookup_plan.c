/* Asks for a statement's plan, in a way that cannot run it. */
#include <string.h>

#include "plan/plan.h"
#include "session/lookup.h"
#include "session/sql_text.h"

static gboolean starts_with_any(Text text, const char *const *keywords)
{
    for (; *keywords; keywords++)
        if (text_take_keyword(&text, *keywords))
            return TRUE;
    return FALSE;
}

static gboolean is_query(Text text)
{
    static const char *const keywords[] = {"select", "with", "from", NULL};

    text_skip_blank(&text);
    return starts_with_any(text, keywords) || (text.length > 0 && *text.bytes == '(');
}

/* Spark plans the query of CREATE TABLE AS only when it runs it. Empty if there is none. */
static Text query_of_create(Text text)
{
    int depth = 0;

    for (text_skip_blank(&text); text.length > 0; text_skip_blank(&text)) {
        gsize word = strspn(text.bytes, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
        if (depth == 0 && text_take_keyword(&text, "as")) {
            if (is_query(text))
                break;
            continue;
        }
        depth += (*text.bytes == '(') - (*text.bytes == ')');
        text_skip(&text, MAX(MAX(word, text_quoted_length(text)), 1));
    }
    text_skip_blank(&text);
    return text;
}

/*
 * What follows EXPLAIN FORMATTED must be no further option, since ANALYZE runs the statement. A variable
 * could be one, even in a comment, so the text starts at a word that begins a statement. NULL if it has none.
 */
static const char *explainable(const char *statement)
{
    static const char *const writes[] = {"insert", "merge", "update", "delete", NULL};
    Text text = {statement, strlen(statement)};

    if (text_take_keyword(&text, "create"))
        text = query_of_create(text);
    return is_query(text) || starts_with_any(text, writes) ? text.bytes : NULL;
}

gboolean lookup_plan(Transcript *transcript, const char *statement, UnskewFacts *facts)
{
    const char *sql = explainable(statement);

    if (!sql)
        return FALSE;

    const SideResult *reply = transcript_reply(transcript, "EXPLAIN FORMATTED ", sql);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint row = 0; row < reply->rows->len; row++)
        g_string_append_c(g_string_append(text, reply_cell(reply, row, 0)), '\n');
    return plan_read(text->str, facts);
}
