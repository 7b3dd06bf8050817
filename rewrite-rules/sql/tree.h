/*
 * The syntax tree. Every node has the same shape and keeps its span of tokens, so that a walk needs
 * no knowledge of the kinds it passes, and a rule can edit the source text in place.
 */
#pragma once

#include "sql/lexer.h"

/* The comments give each kind's children. */
typedef enum {
    NODE_CREATE_TABLE, /* QUERY */
    NODE_INSERT,       /* PARTITION?, QUERY; has a name unless it writes to a directory */
    NODE_PARTITION,    /* one DYNAMIC_PARTITION or expression per column */
    NODE_DYNAMIC_PARTITION,
    NODE_QUERY, /* CTE*, a body (SELECT, SET_OPERATION, VALUES, QUERY, INSERT), trailing clauses */
    NODE_CTE,   /* NAME_LIST?, QUERY; has a name */
    NODE_NAME_LIST,
    NODE_SET_OPERATION, /* two or more bodies */
    NODE_VALUES,        /* expressions */
    NODE_SELECT,        /* DISTINCT?, ITEM+, FROM?, clauses */
    NODE_DISTINCT,
    NODE_ITEM,    /* an expression or STAR, NAME_LIST?; its name is its alias */
    NODE_FROM,    /* JOIN+ and LATERAL_VIEW*, in the order written */
    NODE_JOIN,    /* TABLE or DERIVED, LATERAL_VIEW*, ON or USING if any */
    NODE_TABLE,   /* SAMPLE?; its name is its alias, or else the table's own */
    NODE_DERIVED, /* QUERY, NAME_LIST?; its name is its alias */
    NODE_SAMPLE,
    NODE_LATERAL_VIEW, /* CALL */
    NODE_ON,           /* an expression */
    NODE_USING,
    NODE_WHERE,    /* an expression */
    NODE_GROUP_BY, /* expressions */
    NODE_HAVING,   /* an expression; QUALIFY too */
    NODE_ORDERING, /* expressions: ORDER, SORT, DISTRIBUTE or CLUSTER BY */
    NODE_WINDOW,   /* expressions, ROWS_FRAME? */
    NODE_ROWS_FRAME,
    NODE_LIMIT,

    NODE_COLUMN, /* `name` or `qualifier.name` */
    NODE_STAR,   /* `*`, `t.*`, or a column pattern in backticks */
    NODE_LITERAL,
    NODE_VARIABLE,
    NODE_PARENS, /* an expression */
    NODE_AND,    /* two or more terms */
    NODE_OR,     /* two or more terms */
    NODE_NOT,    /* an expression */
    NODE_EQUAL,  /* two operands */
    NODE_NULL_SAFE_EQUAL,
    NODE_COMPARE,     /* two operands */
    NODE_MATCH,       /* LIKE, RLIKE: the value, the pattern */
    NODE_IN,          /* the value, then the list or a SUBQUERY */
    NODE_BETWEEN,     /* the value, the bounds */
    NODE_IS_NULL,     /* the value */
    NODE_IS_NOT_NULL, /* the value */
    NODE_ARITHMETIC,  /* the operands of a run of operators, each of which gives NULL for a NULL */
    NODE_CAST,        /* the value; its name is the first word of the type */
    NODE_ELEMENT,     /* a struct, array or map, then the subscript if any */
    NODE_CASE,        /* expressions */
    NODE_CALL,        /* arguments, WINDOW?; has a name unless the function is in a database */
    NODE_SUBQUERY,    /* QUERY */
    NODE_OTHER,       /* expressions; nothing is known of what it does with them */
} NodeKind;

typedef enum {
    JOIN_FIRST, /* the table that FROM starts with */
    JOIN_COMMA,
    JOIN_INNER, /* CROSS too */
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SEMI,
    JOIN_ANTI,
} JoinKind;

typedef struct Node Node;
struct Node {
    NodeKind kind;
    JoinKind join;
    guint height;
    const Token *first;
    const Token *last;
    const Token *name;
    Node *parent;
    Node *child;
    Node *last_child;
    Node *next;
    gpointer binding; /* for the analysis */
};

typedef struct {
    const char *text; /* borrowed */
    gsize length;
    GArray *tokens;       /* without comments; the last is TOKEN_END */
    GArray *comments;     /* of Token, hints included */
    Node *root;           /* NULL if there is an error, or no query that may be rewritten */
    gsize explain_length; /* up to the end of a leading EXPLAIN's options */
    char *error;
    gsize error_offset;
    GPtrArray *node_blocks;
    gsize nodes_left;
    gsize *steps_left; /* borrowed; see tree_spend */
} Tree;

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is a name that the macro declares. */
#define FOR_CHILDREN(each, node) for (Node *each = (node)->child; each; each = each->next)
/* The node and all below it, parents first, without recursion. */
#define FOR_SUBTREE(each, node) for (Node *each = (Node *)(node); each; each = node_walk(each, node))
/* NOLINTEND(bugprone-macro-parentheses) */

Tree *tree_new(const char *text, gsize length);
void tree_free(Tree *tree);
Node *tree_new_node(Tree *tree, NodeKind kind, const Token *first);
/* A name as the server compares it: without backticks, in lower case. */
char *tree_name(const Tree *tree, const Token *token);
void tree_append_text(const Tree *tree, GString *out, const Token *first, const Token *last);

/*
 * Pays for work that can grow faster than the text. Once this is FALSE, the caller may answer anything,
 * since the statement will be left alone.
 */
gboolean tree_spend(const Tree *tree, gsize steps);

void node_append(Node *parent, Node *child);
Node *node_walk(const Node *node, const Node *root);
Node *node_child(const Node *node, NodeKind kind);
Node *node_ancestor(const Node *node, NodeKind kind);
const Node *node_without_parens(const Node *node);
gsize node_token_count(const Node *node);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)
