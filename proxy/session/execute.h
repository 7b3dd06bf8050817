/* ExecuteStatement: answers unskew's own statements, and decides the way of all others. */
#pragma once

#include "session/registry.h"
#include "wire/link.h"

void execute_request(Registry *registry, Link *link);
