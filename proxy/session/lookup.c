#include "session/lookup.h"

char *lookup_key(const UnskewQuestion *question)
{
    return g_strdup_printf("%d %s", question->kind, question->subject);
}

gboolean lookup_is_optional(const UnskewQuestion *question)
{
    return question->kind == UNSKEW_ASK_SIZE || question->kind == UNSKEW_ASK_COLUMN ||
           question->kind == UNSKEW_ASK_PLAN;
}

gboolean lookup_answer(Transcript *transcript, const UnskewQuestion *question, UnskewFacts *facts)
{
    switch (question->kind) {
    case UNSKEW_ASK_TABLE:
    case UNSKEW_ASK_SIZE:
        return lookup_table(transcript, question->subject, facts);
    case UNSKEW_ASK_VARIABLE:
        return lookup_variable(transcript, question->subject, facts);
    case UNSKEW_ASK_SETTING:
        return lookup_setting(transcript, question->subject, facts);
    case UNSKEW_ASK_COLUMN:
        return lookup_column(transcript, question->subject, facts);
    case UNSKEW_ASK_PLAN:
        return lookup_plan(transcript, question->subject, facts);
    default:
        return FALSE;
    }
}
