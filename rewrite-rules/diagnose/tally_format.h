/*
 * What tally_sql.c writes and tally_read.c reads. A row is one text, with spaces between its fields.
 *
 * A repeated key:  weight, the totals of that key alone, record
 * The whole join:  weight, totals
 *
 * The totals are JoinField, then for each side SideField and its causes of NULLs but the last. A record is
 * the rows and the partners on the left, the same on the right, and each part of the key, with / between
 * them. A part is n for NULL, or x and its text in hexadecimal, which no server or driver alters.
 */
#pragma once

typedef enum {
    FIELD_WEIGHT,
    FIELD_PAIRS,
    FIELD_INEXACT,
    JOIN_FIELDS,
} JoinField;

typedef enum {
    FIELD_ROWS,
    FIELD_MATCHED,
    FIELD_NULLS,
    FIELD_DISTINCT,
    FIELD_MOST_PARTNERS,
    FIELD_TOP, /* the rows of the most frequent value, a / and its record; or NO_RECORD */
    SIDE_FIELDS,
} SideField;

#define RECORD_COUNTS 4
#define NO_RECORD "-"
