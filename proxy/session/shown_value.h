/* What `SET name` shows of a setting or a variable. */
#pragma once

#include "session/transcript.h"

typedef enum {
    SHOWN_UNSURE, /* hidden, garbled, refused, or not yet known */
    SHOWN_VALUE,
    SHOWN_UNDEFINED,
    SHOWN_BY_SPARK, /* which keeps no setting of Hive's */
} ShownKind;

typedef struct {
    ShownKind kind;
    char *value;
} Shown;

/* Whether SET takes the name for one key, and so for no assignment, comment or second statement. */
gboolean shown_name_is_safe(const char *name);
/* `key` is as SET takes it, such as hivevar:day. */
Shown shown_in_session(Transcript *transcript, const char *key);
/* A setting that Hive defines, as the statement will see it: with its confOverlay. */
Shown shown_setting(Transcript *transcript, const char *name);
/* One of Spark's. It is undefined on Hive, which keeps any name that it is given. */
Shown shown_spark_setting(Transcript *transcript, const char *name);
/* Read as Hadoop reads a boolean. */
gboolean shown_is(const Shown *shown, const char *word);
void shown_clear(Shown *shown);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shown, shown_clear)
