#include "sql/edits.h"

#include <string.h>

#include "sql/lexer.h"

typedef struct Edit Edit;
struct Edit {
    gsize start;
    gsize end;
    char *text;  /* what replaces the span, if anything */
    Edit *cut;   /* or: the edit that removed the span to be put here */
    guint index; /* in the list, once sorted */
};

typedef struct {
    gsize result_offset;
    gsize source_offset;
    gboolean copied;
} Piece;

struct Edits {
    GPtrArray *list;
    GArray *pieces;
};

static void edit_free(gpointer edit)
{
    g_free(((Edit *)edit)->text);
    g_free(edit);
}

Edits *edits_new(void)
{
    Edits *edits = g_new(Edits, 1);

    edits->list = g_ptr_array_new_with_free_func(edit_free);
    edits->pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    return edits;
}

void edits_free(Edits *edits)
{
    g_ptr_array_unref(edits->list);
    g_array_unref(edits->pieces);
    g_free(edits);
}

gboolean edits_is_empty(const Edits *edits)
{
    return edits->list->len == 0;
}

static Edit *add(Edits *edits, gsize start, gsize end, const char *text)
{
    Edit *edit = g_new(Edit, 1);

    *edit = (Edit){.start = start, .end = end, .text = g_strdup(text)};
    g_ptr_array_add(edits->list, edit);
    return edit;
}

void edits_insert(Edits *edits, gsize offset, const char *text)
{
    add(edits, offset, offset, text);
}

void edits_replace(Edits *edits, gsize start, gsize end, const char *text)
{
    add(edits, start, end, text);
}

void edits_move(Edits *edits, gsize start, gsize end, gsize destination)
{
    g_assert(destination <= start && start < end);

    Edit *paste = add(edits, destination, destination, NULL);
    paste->cut = add(edits, start, end, NULL);
}

/* At one offset, insertions come before the edit that removes what follows. */
static int compare_edits(gconstpointer a, gconstpointer b)
{
    const Edit *left = *(Edit *const *)a;
    const Edit *right = *(Edit *const *)b;

    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->end > left->start) - (right->end > right->start);
}

static gboolean could_fuse(char byte)
{
    return lexer_is_word_byte(byte) || byte == '`';
}

static void emit(Edits *edits, GString *out, const char *text, gsize length, Piece piece)
{
    if (length == 0)
        return;
    /* `on(a=b)where` needed no space, but `on(a=b) AND x` does before the `where`. */
    if (out->len > 0 && could_fuse(out->str[out->len - 1]) && could_fuse(text[0]))
        g_string_append_c(out, ' ');
    piece.result_offset = out->len;
    g_array_append_val(edits->pieces, piece);
    g_string_append_len(out, text, (gssize)length);
}

/* Writes source[at, end) with the edits from `index` on that start before `limit`. */
static void render(Edits *edits, GString *out, const char *source, gsize at, gsize end, gsize limit,
                   guint index)
{
    for (; index < edits->list->len; index++) {
        const Edit *edit = g_ptr_array_index(edits->list, index);
        if (edit->start >= limit)
            break;
        if (edit->start < at) /* inside a span that has moved */
            continue;
        emit(edits, out, source + at, edit->start - at, (Piece){.source_offset = at, .copied = TRUE});
        if (edit->text)
            emit(edits, out, edit->text, strlen(edit->text), (Piece){.source_offset = edit->start});
        if (edit->cut)
            render(edits, out, source, edit->cut->start, edit->cut->end, edit->cut->end,
                   edit->cut->index + 1);
        at = edit->end;
    }
    emit(edits, out, source + at, end - at, (Piece){.source_offset = at, .copied = TRUE});
}

GString *edits_apply(Edits *edits, const char *source, gsize length)
{
    GString *out = g_string_sized_new(length);

    g_ptr_array_sort(edits->list, compare_edits); /* stable */
    for (guint i = 0; i < edits->list->len; i++)
        ((Edit *)g_ptr_array_index(edits->list, i))->index = i;
    render(edits, out, source, 0, length, length + 1, 0);
    return out;
}

gsize edits_source_offset(const Edits *edits, gsize offset)
{
    guint low = 0;
    guint high = edits->pieces->len;

    while (high - low > 1) {
        guint middle = (low + high) / 2;
        if (g_array_index(edits->pieces, Piece, middle).result_offset <= offset)
            low = middle;
        else
            high = middle;
    }

    const Piece *piece = &g_array_index(edits->pieces, Piece, low);
    return piece->source_offset + (piece->copied ? offset - piece->result_offset : 0);
}
