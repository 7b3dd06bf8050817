/* Makes and frees the structs of a report, and words its parts. */
#pragma once

#include <unskew/diagnose.h>

UnskewJoinReport *join_report_new(void);
void join_report_free(gpointer data);
/* Takes over the text. */
void join_report_add_finding(UnskewJoinReport *report, const char *code, char *text);

/* Each returns new text, which is UTF-8 and on one line. */
char *words_of_value(const GPtrArray *parts, const gboolean *is_text);
/* 1,234,567 */
char *words_of_count(gint64 count);
/* 97%, 0.7% */
char *words_of_share(gint64 count, gint64 rows);
/* a, b and c */
char *words_of_list(const GPtrArray *names);
/* Takes over the text. */
char *words_made_valid(char *text);
