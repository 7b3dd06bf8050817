/* A key profile: what was measured of join keys. A wrong one may cost time, and never changes a result. */
#pragma once

#include <unskew/unskew.h>

G_BEGIN_DECLS

#define UNSKEW_MAX_PROFILE_BYTES ((gsize)16 * 1024 * 1024)

/* Reference-counted. It must not be changed once options hold it. */
typedef struct UnskewProfile UnskewProfile;

UnskewProfile *unskew_profile_new(void);
UnskewProfile *unskew_profile_ref(UnskewProfile *profile);
void unskew_profile_unref(UnskewProfile *profile);
/*
 * Adds the entries of a file's text, which has no byte order mark. On failure it adds none, and the message
 * of the UNSKEW_ERROR_BAD_PROFILE starts with "line:column: ".
 */
gboolean unskew_profile_read(UnskewProfile *profile, const char *text, gsize length, GError **error);
/* Here and above, an entry replaces any earlier one for the same join. */
void unskew_profile_merge(UnskewProfile *profile, const UnskewProfile *newer);
char *unskew_profile_write(const UnskewProfile *profile);

/* Takes a reference. NULL is no profile. */
void unskew_options_set_profile(UnskewOptions *options, UnskewProfile *profile);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(UnskewProfile, unskew_profile_unref)

G_END_DECLS
