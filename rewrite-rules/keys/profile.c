#include "keys/profile.h"

ProfileEntry *profile_entry_new(KeyName *key, KeyName *partner)
{
    ProfileEntry *entry = g_atomic_rc_box_new(ProfileEntry);

    *entry = (ProfileEntry){key, partner, .hot = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
    for (CountKind kind = 0; kind < COUNT_KINDS; kind++)
        entry->counts[kind] = -1;
    return entry;
}

static void entry_clear(gpointer data)
{
    ProfileEntry *entry = data;

    key_name_free(entry->key);
    g_clear_pointer(&entry->partner, key_name_free);
    g_ptr_array_unref(entry->hot);
}

void profile_entry_unref(ProfileEntry *entry)
{
    g_atomic_rc_box_release_full(entry, entry_clear);
}

UnskewProfile *unskew_profile_new(void)
{
    UnskewProfile *profile = g_atomic_rc_box_new(UnskewProfile);

    profile->entries =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return profile;
}

UnskewProfile *unskew_profile_ref(UnskewProfile *profile)
{
    return g_atomic_rc_box_acquire(profile);
}

static void profile_clear(gpointer profile)
{
    g_hash_table_unref(((UnskewProfile *)profile)->entries);
}

void unskew_profile_unref(UnskewProfile *profile)
{
    g_atomic_rc_box_release_full(profile, profile_clear);
}

static gboolean is_same_name(const KeyName *one, const KeyName *other)
{
    return one && other ? key_name_matches(one, other) && !one->database == !other->database : one == other;
}

void profile_add(UnskewProfile *profile, ProfileEntry *entry)
{
    GPtrArray *entries = g_hash_table_lookup(profile->entries, entry->key->signature);

    if (!entries) {
        entries = g_ptr_array_new_with_free_func((GDestroyNotify)profile_entry_unref);
        g_hash_table_insert(profile->entries, g_strdup(entry->key->signature), entries);
    }
    g_ptr_array_add(entries, g_atomic_rc_box_acquire(entry));
    for (guint i = entries->len - 1; i-- > 0;) {
        const ProfileEntry *earlier = g_ptr_array_index(entries, i);
        if (is_same_name(earlier->key, entry->key) && is_same_name(earlier->partner, entry->partner))
            g_ptr_array_remove_index(entries, i);
    }
    if (entries->len > MAX_JOINS_OF_A_KEY)
        g_ptr_array_remove_index(entries, 0);
}

void unskew_profile_merge(UnskewProfile *profile, const UnskewProfile *newer)
{
    GHashTableIter keys;
    GPtrArray *entries = NULL;

    g_return_if_fail(profile && newer && profile != newer);
    for (g_hash_table_iter_init(&keys, newer->entries);
         g_hash_table_iter_next(&keys, NULL, (gpointer *)&entries);)
        for (guint i = 0; i < entries->len; i++)
            profile_add(profile, g_ptr_array_index(entries, i));
}

const ProfileEntry *profile_find(const UnskewProfile *profile, const KeyName *key, const KeyName *partner,
                                 gboolean any_partner)
{
    const GPtrArray *entries = g_hash_table_lookup(profile->entries, key->signature);
    const ProfileEntry *newest = NULL;

    for (guint i = entries ? entries->len : 0; i-- > 0;) {
        const ProfileEntry *entry = g_ptr_array_index(entries, i);
        if (!key_name_matches(entry->key, key))
            continue;
        if (entry->partner && key_name_matches(entry->partner, partner))
            return entry;
        newest = newest ? newest : entry;
    }
    return any_partner ? newest : NULL;
}
