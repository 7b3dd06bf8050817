#include "rules/hot_test.h"

#include <string.h>

#include "analysis/key_types.h"
#include "sql/literal.h"

#define MAX_PRECISION 38
/* A double holds every integer of so many digits. */
#define DOUBLE_DIGITS 15

typedef enum {
    AS_NOTHING,
    AS_TEXT,
    /* Spark keeps the padding of a char when it casts one, and Hive drops it. */
    AS_TRIMMED_TEXT,
    AS_NUMBER,
    /* Never as text: Hive 3 prints an old date in two calendars, and only one side may be vectorised. */
    AS_DATE,
    /* Hive compares text with an integer as doubles, and Spark as integers. So the text is tested as both. */
    AS_TEXT_AND_INTEGER,
} Comparison;

/* How one key is tested. */
typedef struct {
    Comparison comparison;
    char *operands[2]; /* as SQL, each in the type of the comparison; but text against an integer as it is */
    Side text_side;
    guint digits; /* that a number may have before the point, and after it */
    guint scale;
    GString *literals; /* of the values that have this key alone */
} Tester;

static void tester_clear(gpointer data)
{
    Tester *tester = data;

    g_free(tester->operands[SIDE_LEFT]);
    g_free(tester->operands[SIDE_RIGHT]);
    if (tester->literals)
        g_string_free(tester->literals, TRUE);
}

/* `type` is NULL for no cast. */
static char *operand_as(const Tree *tree, const Node *operand, const char *type)
{
    gboolean is_bare =
        operand->kind == NODE_COLUMN || operand->kind == NODE_CALL || operand->kind == NODE_CAST;
    GString *sql = g_string_new(type ? "cast(" : is_bare ? "" : "(");

    names_append_qualified(tree, sql, operand);
    g_string_append_printf(sql, "%s%s%s", type ? " AS " : "", type ? type : "", type || !is_bare ? ")" : "");
    return g_string_free(sql, FALSE);
}

/* A timestamp's text depends on calendars and time zones. */
static gboolean prints_one_way(KeyType type)
{
    return type.family == TYPE_PRINTABLE && !g_str_has_prefix(type.name, "timestamp");
}

/* Returns the type to cast to, if any. */
static char *choose_comparison(Inquiry *inquiry, const KeyType types[2], Tester *tester)
{
    KeyType left = types[SIDE_LEFT];
    KeyType right = types[SIDE_RIGHT];

    if (types_are_same(left, right) && g_str_equal(left.name, "date")) {
        tester->comparison = AS_DATE;
        return NULL;
    }
    if ((left.family == TYPE_TEXT && right.family == TYPE_TEXT) ||
        (types_are_same(left, right) && prints_one_way(left))) {
        tester->comparison = left.name && g_str_has_prefix(left.name, "char") ? AS_TRIMMED_TEXT : AS_TEXT;
        return g_strdup("string");
    }
    if (MIN(left.family, right.family) == TYPE_INTEGER && MAX(left.family, right.family) == TYPE_TEXT) {
        tester->comparison = engine_is_lenient(inquiry) ? AS_TEXT_AND_INTEGER : AS_NOTHING;
        tester->text_side = left.family == TYPE_TEXT ? SIDE_LEFT : SIDE_RIGHT;
        tester->digits = DOUBLE_DIGITS;
        return NULL;
    }
    tester->digits = MAX(left.digits, right.digits);
    tester->scale = MAX(left.scale, right.scale);
    if (!type_is_exact(left) || !type_is_exact(right) || tester->digits + tester->scale > MAX_PRECISION)
        return NULL;
    tester->comparison = AS_NUMBER;
    if (types_are_same(left, right))
        return NULL;
    return left.family == TYPE_INTEGER && right.family == TYPE_INTEGER
               ? g_strdup("bigint")
               : g_strdup_printf("decimal(%u, %u)", tester->digits + tester->scale, tester->scale);
}

static void tester_prepare(Tester *tester, const Source *join, const Key *key)
{
    Scopes *scopes = join->block->scopes;
    KeyType types[2] = {key_type_of(key->operands[SIDE_LEFT]), key_type_of(key->operands[SIDE_RIGHT])};
    g_autofree char *common = choose_comparison(scopes->inquiry, types, tester);

    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        g_autofree char *sql = operand_as(scopes->tree, key->operands[side],
                                          g_strcmp0(common, types[side].name) ? common : NULL);
        tester->operands[side] =
            tester->comparison == AS_TRIMMED_TEXT ? g_strdup_printf("rtrim(%s)", sql) : g_steal_pointer(&sql);
    }
    tester->literals = g_string_new(NULL);
}

static gboolean is_date(const char *literal)
{
    static const char shape[] = "'0000-00-00'";

    for (gsize i = 0; i < sizeof shape; i++)
        if (shape[i] == '0' ? !g_ascii_isdigit(literal[i]) : literal[i] != shape[i])
            return FALSE;

    char *end = NULL;
    GDateYear year = (GDateYear)g_ascii_strtoull(literal + 1, &end, 10);
    GDateMonth month = (GDateMonth)g_ascii_strtoull(end + 1, &end, 10);
    return g_date_valid_dmy((GDateDay)g_ascii_strtoull(end + 1, NULL, 10), month, year);
}

static char *as_trimmed_text(const char *literal)
{
    g_autofree char *text = literal_as_text(literal);
    gsize length = strlen(text) - 1;

    while (text[length - 1] == ' ')
        length--;
    return g_strdup_printf("%.*s'", (int)length, text);
}

/* NULL if no value of the key's type can equal it. */
static char *fit(const Tester *tester, const char *literal)
{
    if (tester->comparison == AS_NOTHING)
        return NULL;
    if (tester->comparison == AS_TEXT)
        return literal_as_text(literal);
    if (tester->comparison == AS_TRIMMED_TEXT)
        return as_trimmed_text(literal);
    /* Hive 2 takes no DATE literal in ON without its optimizer. */
    if (tester->comparison == AS_DATE)
        return is_date(literal) ? g_strdup_printf("cast(%s AS date)", literal) : NULL;

    g_autofree char *number = literal_as_number(literal);
    const char *whole = number ? number + (*number == '-') : NULL;
    gsize digits = number ? strcspn(whole, ".") : 0;
    if (!number || digits > MAX(tester->digits, 1) ||
        (whole[digits] && strlen(whole + digits + 1) > tester->scale))
        return NULL;
    /* Hive reads any other number that is not a bigint as a double, on some versions. */
    gboolean is_bigint = g_ascii_string_to_signed(number, 10, -G_MAXINT64, G_MAXINT64, NULL, NULL);
    return g_strconcat(number, is_bigint ? "" : "BD", NULL);
}

static void append_in(const Risk *risk, const Tester *tester, const char *literals, const char *joiner,
                      GString *const sql[2])
{
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        const char *operand = tester->operands[side];
        g_string_append(sql[side], joiner);
        if (tester->comparison == AS_TEXT_AND_INTEGER && side == tester->text_side)
            g_string_append_printf(sql[side], "(cast(%s AS double) IN (%s) %s cast(%s AS bigint) IN (%s))",
                                   operand, literals, side == risk->side ? "AND" : "OR", operand, literals);
        else
            g_string_append_printf(sql[side], "%s IN (%s)", operand, literals);
    }
}

typedef struct {
    const Risk *risk;
    GArray *testers; /* by key */
    GHashTable *seen;
    HotTest *test;
    const Node *untyped;
} Making;

/* The value's literals as they will be written, with NULL for the other keys. NULL if one does not fit. */
static GPtrArray *fit_value(Making *making, const char *const *value)
{
    g_autoptr(GPtrArray) literals = g_ptr_array_new_with_free_func(g_free);
    const Source *join = making->risk->join;

    for (guint i = 0; i < making->testers->len; i++) {
        Tester *tester = &g_array_index(making->testers, Tester, i);
        if (value[i] && !tester->literals)
            tester_prepare(tester, join, join_key(join, i));
        if (value[i] && tester->comparison == AS_NOTHING)
            making->untyped = join_key(join, i)->term;
        g_ptr_array_add(literals, value[i] ? fit(tester, value[i]) : NULL);
        if (value[i] && !g_ptr_array_index(literals, i))
            return NULL;
    }
    return g_steal_pointer(&literals);
}

static void add_value(Making *making, const GPtrArray *literals)
{
    GString *identity = g_string_new(NULL);
    guint parts = 0;

    for (guint i = 0; i < literals->len; i++) {
        parts += literals->pdata[i] != NULL;
        g_string_append_printf(identity, "%s\n", literals->pdata[i] ? (char *)literals->pdata[i] : "");
    }
    if (!g_hash_table_add(making->seen, g_string_free(identity, FALSE)))
        return;
    making->test->count++;

    const char *joiner = making->test->sql[SIDE_LEFT]->len > 0 ? " OR " : "";
    for (guint i = 0; i < literals->len; i++) {
        Tester *tester = &g_array_index(making->testers, Tester, i);
        if (literals->pdata[i] && parts == 1) {
            g_string_append(tester->literals, tester->literals->len > 0 ? ", " : "");
            g_string_append(tester->literals, literals->pdata[i]);
        } else if (literals->pdata[i]) {
            append_in(making->risk, tester, literals->pdata[i], joiner, making->test->sql);
            joiner = " AND ";
        }
    }
}

Objection hot_test_make(const Risk *risk, HotTest *test)
{
    g_autoptr(GArray) testers = g_array_new(FALSE, TRUE, sizeof(Tester));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Making making = {risk, testers, seen, test, NULL};

    *test = (HotTest){{g_string_new(NULL), g_string_new(NULL)}, 0};
    g_array_set_clear_func(testers, tester_clear);
    g_array_set_size(testers, join_keys(risk->join)->len);
    for (guint i = 0; i < risk->hot->len && test->count < MAX_TESTED_VALUES; i++) {
        g_autoptr(GPtrArray) literals = fit_value(&making, g_ptr_array_index(risk->hot, i));
        if (literals)
            add_value(&making, literals);
    }
    for (guint i = 0; i < testers->len; i++) {
        const Tester *tester = &g_array_index(testers, Tester, i);
        if (tester->literals && tester->literals->len > 0)
            append_in(risk, tester, tester->literals->str, test->sql[SIDE_LEFT]->len > 0 ? " OR " : "",
                      test->sql);
    }
    if (test->count > 0)
        return (Objection){0};

    const char *code = risk->maker ? "default-key" : "key-type";
    if (making.untyped)
        return (Objection){
            code, making.untyped,
            "is not known to compare two texts, dates or exact numbers, or text with an integer"};
    return (Objection){code, NULL, "no hot value fits the type in which the keys are compared"};
}

void hot_test_clear(HotTest *test)
{
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (test->sql[side])
            g_string_free(test->sql[side], TRUE);
}
