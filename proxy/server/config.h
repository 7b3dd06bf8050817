/* The settings of `unskew serve`, from a file and from flags. */
#pragma once

#include "session/settings.h"
#include "wire/endpoint.h"

typedef struct {
    Endpoint listen;
    Endpoint backend;
    guint connect_timeout_seconds;
    guint max_lookups;
    guint max_advise_lookups;
    guint lookup_timeout_seconds;
    guint max_statistics_lookups;
    guint statistics_timeout_seconds;
    guint check_timeout_seconds;
    guint forget_session_seconds;
    guint max_message_mib;
    char *profile_path; /* or NULL */
    Settings *defaults;
} Config;

Config *config_new(void);
void config_free(Config *config);
/* Host names are looked up here, once, so that no worker waits for DNS. */
gboolean config_set(Config *config, const char *group, const char *key, const char *value, GError **error);
/* An error names the file and the line. */
gboolean config_load(Config *config, const char *path, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)
