/* The words that the grammar knows, and where each may still serve as a name. */
#pragma once

#include <glib.h>

typedef enum {
    WORD_FREE,     /* a name anywhere */
    WORD_NO_ALIAS, /* a name, but an alias only after AS */
    WORD_RESERVED, /* a name only after a dot or in backticks */
} WordUse;

/* In alphabetical order, for a binary search. */
#define KEYWORDS(X)                 \
    X(ALL, WORD_RESERVED)           \
    X(AND, WORD_RESERVED)           \
    X(ANTI, WORD_NO_ALIAS)          \
    X(AS, WORD_RESERVED)            \
    X(ASC, WORD_FREE)               \
    X(BETWEEN, WORD_RESERVED)       \
    X(BY, WORD_RESERVED)            \
    X(CASE, WORD_RESERVED)          \
    X(CAST, WORD_FREE)              \
    X(CLUSTER, WORD_NO_ALIAS)       \
    X(CREATE, WORD_FREE)            \
    X(CROSS, WORD_RESERVED)         \
    X(CUBE, WORD_FREE)              \
    X(CURRENT, WORD_FREE)           \
    X(CURRENT_DATE, WORD_FREE)      \
    X(CURRENT_TIMESTAMP, WORD_FREE) \
    X(CURRENT_USER, WORD_FREE)      \
    X(DATE, WORD_FREE)              \
    X(DESC, WORD_FREE)              \
    X(DIRECTORY, WORD_FREE)         \
    X(DISTINCT, WORD_RESERVED)      \
    X(DISTRIBUTE, WORD_NO_ALIAS)    \
    X(DIV, WORD_NO_ALIAS)           \
    X(ELSE, WORD_RESERVED)          \
    X(END, WORD_RESERVED)           \
    X(EXCEPT, WORD_RESERVED)        \
    X(EXISTS, WORD_RESERVED)        \
    X(EXPLAIN, WORD_FREE)           \
    X(EXTERNAL, WORD_FREE)          \
    X(EXTRACT, WORD_FREE)           \
    X(FALSE, WORD_RESERVED)         \
    X(FIRST, WORD_FREE)             \
    X(FOLLOWING, WORD_FREE)         \
    X(FROM, WORD_RESERVED)          \
    X(FULL, WORD_RESERVED)          \
    X(GROUP, WORD_RESERVED)         \
    X(GROUPING, WORD_FREE)          \
    X(HAVING, WORD_RESERVED)        \
    X(IF, WORD_FREE)                \
    X(IGNORE, WORD_FREE)            \
    X(ILIKE, WORD_NO_ALIAS)         \
    X(IN, WORD_RESERVED)            \
    X(INNER, WORD_RESERVED)         \
    X(INSERT, WORD_RESERVED)        \
    X(INTERSECT, WORD_RESERVED)     \
    X(INTERVAL, WORD_FREE)          \
    X(INTO, WORD_RESERVED)          \
    X(IS, WORD_RESERVED)            \
    X(JOIN, WORD_RESERVED)          \
    X(LAST, WORD_FREE)              \
    X(LATERAL, WORD_RESERVED)       \
    X(LEFT, WORD_RESERVED)          \
    X(LIKE, WORD_RESERVED)          \
    X(LIMIT, WORD_NO_ALIAS)         \
    X(LOCAL, WORD_FREE)             \
    X(MANAGED, WORD_FREE)           \
    X(MERGE, WORD_FREE)             \
    X(MINUS, WORD_NO_ALIAS)         \
    X(NATURAL, WORD_NO_ALIAS)       \
    X(NOT, WORD_RESERVED)           \
    X(NULL, WORD_RESERVED)          \
    X(NULLS, WORD_FREE)             \
    X(OFFSET, WORD_NO_ALIAS)        \
    X(ON, WORD_RESERVED)            \
    X(OR, WORD_RESERVED)            \
    X(ORDER, WORD_RESERVED)         \
    X(OUTER, WORD_RESERVED)         \
    X(OVER, WORD_NO_ALIAS)          \
    X(OVERWRITE, WORD_FREE)         \
    X(PARTITION, WORD_FREE)         \
    X(PRECEDING, WORD_FREE)         \
    X(QUALIFY, WORD_NO_ALIAS)       \
    X(RANGE, WORD_FREE)             \
    X(REGEXP, WORD_NO_ALIAS)        \
    X(RESPECT, WORD_FREE)           \
    X(RIGHT, WORD_RESERVED)         \
    X(RLIKE, WORD_NO_ALIAS)         \
    X(ROLLUP, WORD_FREE)            \
    X(ROW, WORD_FREE)               \
    X(ROWS, WORD_FREE)              \
    X(SELECT, WORD_RESERVED)        \
    X(SEMI, WORD_NO_ALIAS)          \
    X(SETS, WORD_FREE)              \
    X(SORT, WORD_NO_ALIAS)          \
    X(STORED, WORD_FREE)            \
    X(STRING, WORD_FREE)            \
    X(TABLE, WORD_FREE)             \
    X(TABLESAMPLE, WORD_NO_ALIAS)   \
    X(TEMPORARY, WORD_FREE)         \
    X(THEN, WORD_RESERVED)          \
    X(TIMESTAMP, WORD_FREE)         \
    X(TO, WORD_FREE)                \
    X(TRANSACTIONAL, WORD_FREE)     \
    X(TRANSFORM, WORD_FREE)         \
    X(TRUE, WORD_RESERVED)          \
    X(UNBOUNDED, WORD_FREE)         \
    X(UNION, WORD_RESERVED)         \
    X(UNKNOWN, WORD_FREE)           \
    X(USING, WORD_RESERVED)         \
    X(VALUES, WORD_FREE)            \
    X(VIEW, WORD_FREE)              \
    X(WHEN, WORD_RESERVED)          \
    X(WHERE, WORD_RESERVED)         \
    X(WINDOW, WORD_NO_ALIAS)        \
    X(WITH, WORD_RESERVED)

#define KEYWORD_ENUM(word, use) KW_##word,
typedef enum {
    KW_NONE,
    KEYWORDS(KEYWORD_ENUM)
} Keyword;
#undef KEYWORD_ENUM

Keyword keyword_find(const char *word, gsize length);
WordUse keyword_use(Keyword keyword);
const char *keyword_text(Keyword keyword);
