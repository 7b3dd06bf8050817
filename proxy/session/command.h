/* Recognises the statements that are addressed to unskew. Looks at the first words of all others. */
#pragma once

#include "wire/message.h"

typedef enum {
    COMMAND_NONE,
    COMMAND_SHOW,     /* SET unskew.name */
    COMMAND_SET,      /* SET unskew.name=value */
    COMMAND_RESET,    /* RESET, alone or with at least one of our names */
    COMMAND_EXPLAIN,  /* EXPLAIN UNSKEW statement */
    COMMAND_DIAGNOSE, /* DIAGNOSE UNSKEW statement */
} CommandKind;

typedef struct {
    CommandKind kind;
    GPtrArray *names; /* of our settings; none for a RESET of everything */
    char *value;
    gboolean to_defaults; /* RESET -d */
    GString *server_part; /* a RESET of the keys that are not ours, if there are any */
    Text statement;
} Command;

Command command_parse(Text sql);
void command_clear(Command *command);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Command, command_clear)
