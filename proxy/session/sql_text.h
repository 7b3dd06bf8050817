/* Just enough of SQL's lexical rules to find a statement's first words. The library does the parsing. */
#pragma once

#include "wire/message.h"

void text_skip(Text *text, gsize length);
/* White space and comments. */
void text_skip_blank(Text *text);
/* Skips what is blank, and then the keyword if it is next. */
gboolean text_take_keyword(Text *text, const char *keyword);
/* The bytes of the string or backticked name that starts the text, or 0. An unclosed one takes the rest. */
gsize text_quoted_length(Text text);
