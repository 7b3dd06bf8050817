/* Every call but OpenSession, CloseSession and ExecuteStatement: ours if it names an operation of ours. */
#pragma once

#include "session/registry.h"
#include "wire/link.h"

void operation_calls_handle(Registry *registry, Link *link);
