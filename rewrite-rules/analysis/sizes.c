#include "analysis/sizes.h"

#include "analysis/hive_version.h"
#include "analysis/outputs.h"
#include "analysis/profiled.h"
#include "analysis/second_keys.h"

/* Fewer NULLs than this hold up no reducer, so their table's size is not asked for. */
#define FEW_NULLS 1000
/* Servers count distinct values with a sketch, by which a unique key can seem to have so many rows. */
#define SKETCH_ERROR 1.15
#define HIVE_2_SKETCH_ERROR 2.0

static const ColumnStatistics no_statistics = {.nulls = -1, .distinct = -1};

static double stored_rows(const Source *source)
{
    const UnskewTable *table = source_table(source);

    if (!table) {
        g_autofree char *subject = source_subject(source);
        inquiry_ask_statistics(source->block->scopes->inquiry, UNSKEW_ASK_SIZE, subject);
    }
    return table && table->rows > 0 ? (double)table->rows : UNKNOWN_SIZE;
}

/* NULL unless the value is a stored column, passed on as it is. */
static const Column *stored_column(const Node *value)
{
    const Column *column = node_column(value) && !mention_is_field(node_mention(value))
                               ? column_at_bottom(node_column(value))
                               : NULL;

    return column && source_is_stored(column->source) ? column : NULL;
}

static ColumnStatistics statistics_of(const Column *column)
{
    Inquiry *inquiry = column->source->block->scopes->inquiry;
    g_autofree char *table = source_subject(column->source);
    g_autoptr(GString) name = g_string_new(column->name);

    g_string_replace(name, "`", "``", 0);

    g_autofree char *subject = g_strdup_printf("%s `%s`", table, name->str);
    const ColumnStatistics *known =
        inquiry->facts ? g_hash_table_lookup(inquiry->facts->columns, subject) : NULL;
    if (!known)
        inquiry_ask_statistics(inquiry, UNSKEW_ASK_COLUMN, subject);
    return known ? *known : no_statistics;
}

gboolean statistics_show_nulls(const Node *value)
{
    const Column *column =
        node_column(value) && column_source(value)->block->scopes->inquiry->allows_statistics
            ? stored_column(value)
            : NULL;
    gint64 nulls = column ? statistics_of(column).nulls : -1;

    return nulls >= FEW_NULLS && share_is_heavy(nulls, (gint64)stored_rows(column->source));
}

/* On average, for the part of the key that has the most values. Or UNKNOWN_SIZE. */
static double rows_for_each_key(const Source *join, Side side)
{
    double least = UNKNOWN_SIZE;

    for (guint i = 0; i < join_keys(join)->len; i++) {
        const Column *column = stored_column(join_key(join, i)->operands[side]);
        double rows = column ? stored_rows(column->source) : UNKNOWN_SIZE;
        ColumnStatistics statistics = rows > 0 ? statistics_of(column) : no_statistics;
        if (statistics.distinct <= 0)
            continue;

        double each = MAX(1, (rows - (double)MAX(statistics.nulls, 0)) / (double)statistics.distinct);
        least = least < 0 ? each : MIN(least, each);
    }
    return least;
}

static gboolean is_hive_2(Inquiry *inquiry)
{
    const char *engine = NULL;

    return !hive_is_3_or_later(inquiry) && inquiry_need_setting(inquiry, "hive.execution.engine", &engine) &&
           engine;
}

gboolean side_repeats_keys(const Source *join, Side side)
{
    const ProfileEntry *entry = side_profile(join, side, TRUE);

    /* The profile has only the rows that reached the join, and so can prove no more than that there are. */
    if (entry && entry->counts[COUNT_MOST] >= 0 && (side == SIDE_RIGHT || entry->counts[COUNT_MOST] > 1))
        return entry->counts[COUNT_MOST] > 1;

    double each = join_keys(join)->len == 1 ? rows_for_each_key(join, side) : UNKNOWN_SIZE;
    return each > HIVE_2_SKETCH_ERROR || (each > SKETCH_ERROR && !is_hive_2(join->block->scopes->inquiry));
}

gboolean statistics_show_no_nulls(const Node *value)
{
    const Column *column = stored_column(value);
    gint64 nulls = column ? statistics_of(column).nulls : -1;

    return nulls >= 0 && nulls < FEW_NULLS;
}

/* As ids that were counted up have: as many rows as the range has integers, and no repeats. */
static gboolean fills_its_range(const Source *join, const Column *column, ColumnStatistics statistics)
{
    return statistics.distinct > 0 &&
           stored_rows(column->source) == (double)statistics.greatest - (double)statistics.least + 1 &&
           !side_repeats_keys(join, SIDE_RIGHT);
}

static gboolean finds_every_key(const Source *join)
{
    const Key *key = join_keys(join)->len == 1 ? join_key(join, 0) : NULL;
    g_autoptr(GPtrArray) terms = condition_terms(join->on);

    if (!key || terms->len != 1 || join->kind != JOIN_LEFT || join->last_right)
        return FALSE;

    /* A subquery could drop partners, or make NULLs. */
    const Column *own = node_column(key->operands[SIDE_LEFT]);
    const Column *partner = node_column(key->operands[SIDE_RIGHT]);
    if (!own || !partner || stored_column(key->operands[SIDE_LEFT]) != own ||
        stored_column(key->operands[SIDE_RIGHT]) != partner)
        return FALSE;

    ColumnStatistics keys = statistics_of(own);
    ColumnStatistics ids = statistics_of(partner);
    return keys.has_range && ids.has_range && ids.least <= keys.least && keys.greatest <= ids.greatest &&
           statistics_show_no_nulls(key->operands[SIDE_LEFT]) && fills_its_range(join, partner, ids);
}

gboolean statistics_show_all_match(const Source *join)
{
    do {
        if (!tree_spend(join->block->scopes->tree, 1) || !finds_every_key(join))
            return FALSE;
        join = column_source(join_key(join, 0)->operands[SIDE_LEFT])->host;
    } while (join->kind == JOIN_LEFT);
    return TRUE;
}

static double size_after(Source *join, double left)
{
    if (join->kind == JOIN_SEMI || join->kind == JOIN_ANTI)
        return left;

    double right = size_of_source(join);
    if (right < 0)
        return UNKNOWN_SIZE;

    double each = rows_for_each_key(join, SIDE_RIGHT);
    double joined = left * (each < 0 ? right : MIN(each, right));
    return join_preserves(join, SIDE_RIGHT) ? joined + right : joined;
}

static double size_before(const Block *block, guint end)
{
    Scopes *scopes = block->scopes;

    if (block->sources->len == 0)
        return 1;
    if (!tree_spend(scopes->tree, end) || !scopes_descend(scopes))
        return UNKNOWN_SIZE;

    double rows = size_of_source(block_source(block, 0));
    for (guint i = 1; i < end && rows > 0; i++) {
        Source *join = block_source(block, i);
        if (join->size_after == 0)
            join->size_after = size_after(join, rows);
        rows = join->size_after;
    }
    scopes_ascend(scopes);
    return rows;
}

/* A call that is a whole select item may be explode or the like. */
static gboolean may_add_rows(const Block *block)
{
    const Node *item = node_child(block->select, NODE_ITEM);

    return !item || item->child->kind == NODE_TRANSFORM ||
           (item->child->kind == NODE_CALL && (!item->next || item->next->kind != NODE_ITEM));
}

double size_of_source(Source *source)
{
    if (source->has_guests || (!source->definition && !source_is_stored(source)))
        return UNKNOWN_SIZE;
    if (!source->definition)
        return stored_rows(source);

    g_autoptr(GPtrArray) branches = source_branches(source);
    double rows = 0;
    for (guint i = 0; i < branches->len; i++) {
        const Node *branch = g_ptr_array_index(branches, i);
        const Block *block = branch->kind == NODE_SELECT ? branch->binding : NULL;
        double own = !block                ? (double)node_token_count(branch)
                     : may_add_rows(block) ? UNKNOWN_SIZE
                                           : size_before(block, block->sources->len);
        if (own < 0)
            return UNKNOWN_SIZE;
        rows += own;
    }
    return rows > 0 ? rows : UNKNOWN_SIZE;
}

double size_of_left_side(const Source *join)
{
    return size_before(join->block, join->index);
}
