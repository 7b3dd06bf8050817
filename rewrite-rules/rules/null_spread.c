/*
 * null-spread: scatter the preserved rows whose join key is NULL.
 *
 *   before  l LEFT JOIN r ON l.k = r.k
 *   after   l LEFT JOIN r ON if(l.k IS NULL, hash(salt), 0) = hash(r.k) % 1 AND l.k = r.k
 *
 * No pair that passes l.k = r.k has a NULL key, so for those pairs the new term is 0 = 0. Its right side
 * must not look constant, or an optimizer would turn the second key into a filter.
 *
 * The term goes first. Hive 2 hashes keys (x, y) to 31x + y, so a leading 0 leaves the other rows where they
 * were, while a trailing 0 sends them all to one of 31 reducers. Its CBO still moves plain columns ahead.
 *
 * Safe only if:
 *   (1) The equality is a top-level AND term of ON, with =, and is NULL when the tested value is.
 *       That is what RISK_NULL_KEY means.
 *   (2) The tested value is stable and the salt repeatable, so that a retried task sends every row where
 *       the first attempt did.
 *   (3) The statement already reads the salt, so that it needs no new privilege, or a comment names it.
 *   (4) No bucket map join can follow on one of the join's columns (bucket_maps.h), and on Hive 2 the join
 *       cannot become an inner one (inner_joins.h).
 *   (5) Each side of the term reads every column that is a key on that side. Otherwise Hive 3 may make this
 *       a bucket map join by such a column, and then bucket the small table by the first key, which is ours.
 *
 * Worthwhile only if:
 *   (6) The salt varies where the key is NULL (salt.c).
 *   (7) The join is LEFT, RIGHT or FULL: the form is unmeasured on anti joins. Others get it only for (8).
 *   (8) Joins on the same keys get the same second key, so that they can still share a shuffle.
 */
#include "analysis/bucket_maps.h"
#include "analysis/inner_joins.h"
#include "analysis/shuffles.h"
#include "analysis/values.h"
#include "rules/salt.h"

typedef struct {
    char *sql;
    char *salt; /* in words */
    guint key;  /* whose other operand makes the other side's 0 */
} SecondKey;

typedef struct {
    Pass *pass;
    Salter *salter;
    GHashTable *made;        /* of SecondKey, by keys and by the joins that make them NULL */
    GHashTable *shuffled;    /* of SecondKey, by the keys of each side of the joins in the shuffle at hand */
    const Source *forbidden; /* the leader of the last shuffle with a join that (4) held back */
    const char *why_forbidden;
} Spreading;

static void second_key_free(gpointer key)
{
    g_free(((SecondKey *)key)->sql);
    g_free(((SecondKey *)key)->salt);
    g_free(key);
}

/* Adds `a IS NULL OR b IS NULL`, and returns the first value that it tests; or NULL. */
static const NullValue *append_test(const Pass *pass, const Risk *risk, GString *sql)
{
    g_autoptr(GHashTable) tested = g_hash_table_new(NULL, NULL);
    const NullValue *first = NULL;

    for (guint i = 0; i < risk->values->len; i++) {
        const NullValue *null = &g_array_index(risk->values, NullValue, i);
        gconstpointer with = node_column(null->value) ? (gconstpointer)node_column(null->value) : null->value;
        /* The columns of a padded table are NULL together. */
        if (!pass->options->any_key && null->maker && null->maker == column_source(null->value))
            with = null->maker;
        if (!value_is_stable(null->value) || !g_hash_table_add(tested, (gpointer)with))
            continue;
        g_string_append(sql, first ? " OR " : "");
        null_value_append(pass->tree, sql, null);
        g_string_append(sql, " IS NULL");
        first = first ? first : null;
    }
    return first;
}

static SecondKey *make_second_key(const Spreading *spreading, const Risk *risk)
{
    Pass *pass = spreading->pass;
    g_autoptr(GString) sql = g_string_new("if(");
    const NullValue *tested = append_test(pass, risk, sql);

    if (!tested) {
        pass_refuse(pass, risk, "not-repeatable", "the key may differ each time it is computed");
        return NULL;
    }

    g_auto(Salt) salt = salter_choose(spreading->salter, risk);
    g_autofree char *words = salt_describe(&salt);
    if (salt_size(&salt) == 0) {
        pass_refuse(pass, risk, "no-salt", "%s", words);
        return NULL;
    }
    salt_append_hash(&salt, g_string_append(sql, ", "));
    pass_append_zero(pass, risk->join, risk->side, tested->value, g_string_append(sql, ", "));
    g_string_append_c(sql, ')');

    SecondKey *key = g_new(SecondKey, 1);
    *key = (SecondKey){g_strdup(sql->str), g_steal_pointer(&words), tested->key};
    return key;
}

/* For (4). NULL if there is none. */
static const char *hive_bug(const Source *join)
{
    if (bucket_maps_forbid_key(join))
        return "another join has one of its keys, and " BUCKET_MAPS_ADVICE;
    return inner_joins_forbid_key(join) ? "a filter may make it an inner join, and Hive 2 would then lose "
                                          "rows unless hive.cbo.enable is false"
                                        : NULL;
}

/* NULL if the rule does not apply. */
static const SecondKey *spread_side(Spreading *spreading, const Risk *risk)
{
    if (!join_preserves(risk->join, risk->side))
        return NULL;
    if (risk->join->kind == JOIN_ANTI) {
        pass_refuse(spreading->pass, risk, "join-kind", "it does not cover anti joins");
        return NULL;
    }

    const char *bug =
        spreading->forbidden == shuffle_leader(risk->join) ? spreading->why_forbidden : hive_bug(risk->join);
    if (bug) {
        spreading->forbidden = shuffle_leader(risk->join);
        spreading->why_forbidden = bug;
        pass_refuse(spreading->pass, risk, "hive-bug", "%s", bug);
        return NULL;
    }

    g_autofree char *keys = shuffle_signature(risk->join, risk->side);
    g_autofree char *identity = g_strdup_printf("%d %p %s", risk->side, (const void *)risk->maker, keys);
    SecondKey *key = g_hash_table_lookup(spreading->made, identity);
    if (!key && (key = make_second_key(spreading, risk)))
        g_hash_table_insert(spreading->made, g_steal_pointer(&identity), key);
    if (key)
        pass_record_change(spreading->pass, risk, "%s", key->salt);
    return key;
}

/* Always 0, since hash is never NULL. It takes a column, so that no function of the user's runs twice. */
static void append_zero(const Pass *pass, const Source *join, Side side, guint key, GString *sql)
{
    const Node *operand = join_key(join, key)->operands[side];
    const Node *column = operand;

    while (column->kind != NODE_COLUMN)
        column = node_walk(column, operand);

    /* Spark cannot hash a map. But unless its subscript is the first thing computed, a CASE may guard it. */
    const Node *path = names_whole_path(column);
    const Node *first = operand;
    while (first && first != path)
        first = first->child;
    names_append_qualified(pass->tree, g_string_append(sql, "hash("), first ? path : column);
    pass_list_key_columns(pass, join, side, column, sql);
    g_string_append(sql, ") % 1");
}

static void add_term(Spreading *spreading, const Source *join, const SecondKey *const keys[2])
{
    SecondKey *sides[2] = {g_new0(SecondKey, 1), g_new0(SecondKey, 1)};

    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        GString *sql = g_string_new(keys[side] ? keys[side]->sql : NULL);
        sides[side]->key = keys[keys[side] ? side : !side]->key;
        if (!keys[side])
            append_zero(spreading->pass, join, side, sides[side]->key, sql);
        sides[side]->sql = g_string_free(sql, FALSE);
    }

    g_autofree char *term = g_strconcat(sides[SIDE_LEFT]->sql, " = ", sides[SIDE_RIGHT]->sql, NULL);
    pass_prepend_term(spreading->pass, join, term);
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        g_hash_table_insert(spreading->shuffled, shuffle_signature(join, side), sides[side]);
}

/* For (8): a join that needs no second key of its own takes the one that its keys have in this shuffle. */
static const SecondKey *follow(Spreading *spreading, const Source *join, const SecondKey *own)
{
    g_autofree char *keys =
        g_hash_table_size(spreading->shuffled) > 0 ? shuffle_signature(join, SIDE_LEFT) : NULL;
    const SecondKey *earlier = keys ? g_hash_table_lookup(spreading->shuffled, keys) : NULL;

    if (earlier && hive_bug(join))
        earlier = NULL;
    if (!earlier)
        g_hash_table_remove_all(spreading->shuffled);
    else if (!own)
        pass_record_sequel(
            spreading->pass, join,
            "this join has a key of the one before it, and gets a second key too, so that they "
            "can still share a shuffle");
    return own ? own : earlier;
}

static void run(Pass *pass, const Risk *risks, guint count)
{
    const Block *block = risks->join->block;
    g_autoptr(Salter) salter = salter_new(pass, block);
    g_autoptr(GHashTable) made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, second_key_free);
    g_autoptr(GHashTable) shuffled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, second_key_free);
    Spreading spreading = {pass, salter, made, shuffled, NULL, NULL};
    const Risk *risk = risks;

    for (guint i = risks->join->index; i < block->sources->len; i++) {
        const Source *join = block_source(block, i);
        const SecondKey *keys[2] = {NULL, NULL};
        for (; risk < risks + count && risk->join == join; risk++)
            if (risk->kind == RISK_NULL_KEY)
                keys[risk->side] = spread_side(&spreading, risk);
        keys[SIDE_LEFT] = follow(&spreading, join, keys[SIDE_LEFT]);
        if (keys[SIDE_LEFT] || keys[SIDE_RIGHT])
            add_term(&spreading, join, keys);
    }
}

const Rule null_spread_rule = {"null-spread", "share the rows whose key is NULL among the reducers", run};
