/* Whether a table can be moved into a derived table, with every mention of it following. */
#pragma once

#include "rules/rule.h"

/* A reason to refuse: `node` "on line N" `why`. With no code, there is none. */
typedef struct {
    const char *code;
    const Node *node; /* may be NULL */
    const char *why;
} Objection;

void objection_refuse(Pass *pass, const Risk *risk, Objection objection);

Objection mobility_of(Pass *pass, Source *source);
/* The same for a derived table of its own, under its own name. */
Objection mobility_in_place(Pass *pass, Source *source);
/* What more a schema would tell. Call it only when nothing else stands in the way. */
Objection mobility_of_names(Source *source, gboolean is_in_place);
