#include "keys/hot_list.h"

#define MAX_PARTS 16

static void part_clear(gpointer data)
{
    HotPart *part = data;

    g_free(part->table);
    g_free(part->column);
    g_free(part->literal);
}

GPtrArray *hot_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

static void add_part(GArray *value, const HotPart *part)
{
    HotPart copy = {g_strdup(part->table), g_strdup(part->column), g_strdup(part->literal)};

    g_array_append_val(value, copy);
}

/* `value` may be NULL. */
static GArray *with_part(const GArray *value, const HotPart *part)
{
    GArray *longer = g_array_new(FALSE, FALSE, sizeof(HotPart));

    g_array_set_clear_func(longer, part_clear);
    for (guint i = 0; value && i < value->len; i++)
        add_part(longer, &g_array_index(value, HotPart, i));
    add_part(longer, part);
    return longer;
}

static gboolean read_column(Reader *reader, HotPart *part)
{
    do {
        if (!reader_take(reader, TOKEN_WORD))
            return FALSE;
        g_free(part->table);
        part->table = part->column;
        part->column = reader_name(reader);
    } while (reader_take(reader, TOKEN_DOT));
    return part->table != NULL;
}

/* Each value so far, with each literal of one more column. */
static gboolean read_literals(Reader *reader, HotPart *part, const GPtrArray *so_far, GPtrArray *values)
{
    gboolean is_list = reader_take_word(reader, "in");

    if (!reader_take(reader, is_list ? TOKEN_OPEN : TOKEN_EQUAL))
        return FALSE;
    do {
        g_free(part->literal);
        part->literal = reader_take_literal(reader);
        if (!part->literal || values->len >= MAX_HOT_VALUES)
            return FALSE;
        for (guint i = 0; i < MAX(so_far->len, 1); i++)
            g_ptr_array_add(values, with_part(so_far->len ? g_ptr_array_index(so_far, i) : NULL, part));
    } while (is_list && reader_take(reader, TOKEN_COMMA));
    return !is_list || reader_take(reader, TOKEN_CLOSE);
}

static gboolean read_alternative(Reader *reader, GPtrArray *list)
{
    g_autoptr(GPtrArray) values = hot_list_new();
    guint parts = 0;

    do {
        g_autoptr(GPtrArray) so_far = values;
        HotPart part = {0};
        values = hot_list_new();

        gboolean is_read =
            parts++ < MAX_PARTS && read_column(reader, &part) && read_literals(reader, &part, so_far, values);
        part_clear(&part);
        if (!is_read)
            return FALSE;
    } while (reader_take_word(reader, "and"));
    g_ptr_array_extend_and_steal(list, g_steal_pointer(&values));
    return list->len <= MAX_HOT_VALUES;
}

gboolean hot_list_read(Reader *reader, GPtrArray *list)
{
    do {
        if (!read_alternative(reader, list))
            return FALSE;
    } while (reader_take_word(reader, "or") || reader_take(reader, TOKEN_COMMA));
    return TRUE;
}
