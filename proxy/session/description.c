#include "session/description.h"

#include <string.h>

/* So that no count overflows. */
#define MAX_DIGITS 18

gboolean cell_is(const char *cell, const char *text)
{
    return g_str_has_prefix(cell, text) && cell[strlen(text) + strspn(cell + strlen(text), " ")] == '\0';
}

gint64 cell_count(const char *cell)
{
    gsize digits = cell ? strspn(cell, G_CSET_DIGITS) : 0;

    if (digits == 0 || digits > MAX_DIGITS || (cell[digits] != '\0' && cell[digits] != ' '))
        return -1;
    return g_ascii_strtoll(cell, NULL, 10);
}

/* JSON with its quotes escaped: {\"BASIC_STATS\":\"true\"}. A table last written by Hive 1 has just "true".
 */
gboolean cell_vouches_for(const char *cell, const char *name)
{
    g_autoptr(GString) json = g_string_new(cell);
    g_autofree char *entry = g_strdup_printf("\"%s\":\"true\"", name);

    g_string_replace(json, "\\", "", 0);
    return cell_is(json->str, "true") || strstr(json->str, entry);
}

const char *description_detail(const SideResult *reply, guint first_row, const char *label)
{
    for (guint row = first_row; row < reply->rows->len; row++)
        if (cell_is(reply_cell(reply, row, 0), label))
            return reply_cell(reply, row, 1);
    return NULL;
}

const char *description_property(const SideResult *reply, guint first_row, const char *name)
{
    for (guint row = first_row; row < reply->rows->len; row++)
        if (cell_is(reply_cell(reply, row, 0), "") && cell_is(reply_cell(reply, row, 1), name))
            return reply_cell(reply, row, 2);
    return NULL;
}
