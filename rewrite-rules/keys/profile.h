/* The inside of UnskewProfile. */
#pragma once

#include <unskew/profile.h>

#include "keys/key_name.h"

/* A file with more is refused. A merge drops the oldest. */
#define MAX_JOINS_OF_A_KEY 1000

typedef enum {
    COUNT_ROWS,        /* that come into the join on this side */
    COUNT_MATCHED,     /* of those, that find a partner */
    COUNT_NULLS,       /* whose key is NULL, and not because an earlier join found no match */
    COUNT_NOT_NUMBERS, /* whose key is text that becomes NULL when the join casts it */
    COUNT_MOST,        /* that share the most frequent value other than NULL */
    COUNT_KINDS,
} CountKind;

/* One side of one join. Reference-counted, and not changed once a profile has it. */
typedef struct {
    KeyName *key;
    KeyName *partner;           /* may be NULL */
    gint64 counts[COUNT_KINDS]; /* -1 if not known */
    GPtrArray *hot;             /* of GStrv: a literal for each part of the key */
} ProfileEntry;

struct UnskewProfile {
    GHashTable *entries; /* from a key's signature to an array of ProfileEntry, the newest last */
};

/* Takes over the names. */
ProfileEntry *profile_entry_new(KeyName *key, KeyName *partner);
void profile_entry_unref(ProfileEntry *entry);
/* Takes a reference. */
void profile_add(UnskewProfile *profile, ProfileEntry *entry);
/* The entry for this very join; failing that, with `any_partner`, the newest for the key. Or NULL. */
const ProfileEntry *profile_find(const UnskewProfile *profile, const KeyName *key, const KeyName *partner,
                                 gboolean any_partner);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProfileEntry, profile_entry_unref)
