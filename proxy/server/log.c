#include "server/log.h"

#include <event2/event.h>
#include <glib.h>
#include <stdio.h>

static void write_line(G_GNUC_UNUSED const char *domain, GLogLevelFlags level, const char *message,
                       G_GNUC_UNUSED gpointer data)
{
    if (level & (G_LOG_LEVEL_INFO | G_LOG_LEVEL_DEBUG))
        return;

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%TZ");
    g_autofree char *one_line = g_strescape(message, "\"");
    const char *severity = level & G_LOG_LEVEL_MESSAGE   ? "info"
                           : level & G_LOG_LEVEL_WARNING ? "warning"
                                                         : "error";
    (void)fprintf(stderr, "%s %s %s\n", time, severity, one_line);
}

static void on_libevent_message(int severity, const char *message)
{
    g_log(G_LOG_DOMAIN, severity >= EVENT_LOG_WARN ? G_LOG_LEVEL_WARNING : G_LOG_LEVEL_DEBUG, "libevent: %s",
          message);
}

void log_start(void)
{
    g_log_set_default_handler(write_line, NULL);
    event_set_log_callback(on_libevent_message);
}
