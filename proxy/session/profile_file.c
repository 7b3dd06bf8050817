#include "session/profile_file.h"

#include <errno.h>
#include <stdio.h>

#include "byte_order_mark.h"

/* Stops just past the limit: a pipe has no size, and may have no end. Returns an errno, or 0. */
static int read_text(const char *path, GString *text)
{
    FILE *stream = fopen(path, "rbe");
    char block[BUFSIZ];

    if (!stream)
        return errno;
    while (text->len <= UNSKEW_MAX_PROFILE_BYTES && !feof(stream) && !ferror(stream))
        g_string_append_len(text, block, (gssize)fread(block, 1, sizeof block, stream));

    int failure = ferror(stream) ? errno : 0;
    (void)fclose(stream);
    return failure;
}

UnskewProfile *profile_file_read(const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(UnskewProfile) profile = unskew_profile_new();
    int failure = read_text(path, text);
    gsize mark = byte_order_mark_length(text->str);

    if (failure) {
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(failure), "%s: %s", path,
                    g_strerror(failure));
        return NULL;
    }
    if (text->len > UNSKEW_MAX_PROFILE_BYTES) {
        g_set_error(error, UNSKEW_ERROR, UNSKEW_ERROR_BAD_PROFILE, "%s: a profile may have at most %u MiB",
                    path, (guint)(UNSKEW_MAX_PROFILE_BYTES >> 20));
        return NULL;
    }
    if (!unskew_profile_read(profile, text->str + mark, text->len - mark, error)) {
        g_prefix_error(error, "%s:", path);
        return NULL;
    }
    return g_steal_pointer(&profile);
}
