#include "analysis/inquiry.h"

void inquiry_clear(Inquiry *inquiry)
{
    g_clear_pointer(&inquiry->asked, g_hash_table_unref);
}

void question_free(gpointer question)
{
    g_free(((UnskewQuestion *)question)->subject);
    g_free(question);
}

void inquiry_ask(Inquiry *inquiry, UnskewQuestionKind kind, const char *subject)
{
    if (!inquiry->asked)
        inquiry->asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!g_hash_table_add(inquiry->asked, g_strdup_printf("%d %s", kind, subject)))
        return;

    UnskewQuestion *question = g_new(UnskewQuestion, 1);
    *question = (UnskewQuestion){kind, g_strdup(subject)};
    g_ptr_array_add(inquiry->questions, question);
}

void inquiry_ask_statistics(Inquiry *inquiry, UnskewQuestionKind kind, const char *subject)
{
    if (inquiry->allows_statistics)
        inquiry_ask(inquiry, kind, subject);
}

gboolean inquiry_variable(const Inquiry *inquiry, const char *name, const char **value)
{
    *value = NULL;
    return inquiry->facts &&
           g_hash_table_lookup_extended(inquiry->facts->variables, name, NULL, (gpointer *)value);
}

gboolean inquiry_setting(const Inquiry *inquiry, const char *name, const char **value)
{
    *value = NULL;
    return inquiry->facts &&
           g_hash_table_lookup_extended(inquiry->facts->settings, name, NULL, (gpointer *)value);
}

gboolean inquiry_need_setting(Inquiry *inquiry, const char *name, const char **value)
{
    if (inquiry_setting(inquiry, name, value))
        return TRUE;
    inquiry_ask(inquiry, UNSKEW_ASK_SETTING, name);
    return FALSE;
}

gboolean inquiry_need_number(Inquiry *inquiry, const char *name, gint64 *number)
{
    const char *value = NULL;

    return inquiry_need_setting(inquiry, name, &value) && value &&
           g_ascii_string_to_signed(value, 10, G_MININT64, G_MAXINT64, number, NULL);
}
