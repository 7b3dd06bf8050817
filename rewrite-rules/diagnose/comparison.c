#include "diagnose/comparison.h"

#include "diagnose/report.h"

#define MAX_PRECISION 38

void comparison_find_types(Subject *subject)
{
    for (guint i = 0; i < subject->parts->len; i++) {
        KeyPart *part = subject_part(subject, i);
        for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
            part->types[side] = part->nodes[side] ? g_strdup(key_type_of(part->nodes[side]).name) : NULL;
    }
}

gboolean comparison_has_types(const Subject *subject, Side side)
{
    for (guint i = 0; i < subject->parts->len; i++)
        if (!subject_part(subject, i)->types[side])
            return FALSE;
    return TRUE;
}

gboolean comparison_set_types(Subject *subject, Side side, const char *const *types)
{
    if (g_strv_length((GStrv)types) != subject->parts->len)
        return FALSE;
    for (guint i = 0; types[i]; i++) {
        KeyPart *part = subject_part(subject, i);
        g_free(part->types[side]);
        part->types[side] = words_made_valid(g_ascii_strdown(types[i], -1));
    }
    return TRUE;
}

static gboolean is_text(KeyType type)
{
    return type.family == TYPE_TEXT || (type.family == TYPE_PRINTABLE && g_str_has_prefix(type.name, "char"));
}

static gboolean is_number(KeyType type)
{
    return type_is_exact(type) || type.family == TYPE_FLOATING;
}

static gboolean is_time(KeyType type)
{
    return g_strcmp0(type.name, "date") == 0 || g_strcmp0(type.name, "timestamp") == 0;
}

static char *common_exact_type(KeyType one, KeyType other)
{
    guint digits = MAX(one.digits, other.digits);
    guint scale = MIN(MAX(one.scale, other.scale), MAX_PRECISION - MIN(digits, MAX_PRECISION));

    if (one.family == TYPE_INTEGER && other.family == TYPE_INTEGER)
        return g_strdup("bigint");
    return g_strdup_printf("decimal(%u,%u)", digits + scale, scale);
}

/* The name goes into SQL, so it is never one that key_type_named did not know. */
static char *common_type(const Survey *survey, KeyType one, KeyType other)
{
    if ((is_text(other) && !is_text(one)) || (type_is_exact(other) && one.family == TYPE_FLOATING))
        return common_type(survey, other, one);
    if (type_is_exact(one) && type_is_exact(other))
        return common_exact_type(one, other);
    if (is_text(one) && other.family == TYPE_INTEGER && survey->is_spark)
        return g_strdup(other.name);
    if (g_strcmp0(other.name, "float") == 0 &&
        (one.family == TYPE_INTEGER || (one.family == TYPE_DECIMAL && !survey->is_spark)))
        return g_strdup("float");
    if ((is_text(one) || is_number(one)) && is_number(other))
        return g_strdup("double");
    if (is_text(one) && is_time(other))
        return g_strdup(survey->is_hive_2 ? "string" : other.name);
    if (is_time(one) && is_time(other))
        return g_strdup("timestamp");
    return is_text(one) && is_text(other) ? g_strdup("string") : NULL;
}

void comparison_choose(const Survey *survey, Subject *subject)
{
    for (guint i = 0; i < subject->parts->len; i++) {
        KeyPart *part = subject_part(subject, i);
        if (!g_str_equal(part->types[SIDE_LEFT], part->types[SIDE_RIGHT]))
            part->compared_as = common_type(survey, key_type_named(part->types[SIDE_LEFT]),
                                            key_type_named(part->types[SIDE_RIGHT]));
    }
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        GString *types = g_string_new(NULL);
        for (guint i = 0; i < subject->parts->len; i++)
            g_string_append_printf(types, "%s%s", i > 0 ? ", " : "", subject_part(subject, i)->types[side]);
        subject->report->sides[side].types = g_string_free(types, FALSE);
    }
}

void part_append_compared(GString *sql, const KeyPart *part, Side side)
{
    if (part->compared_as)
        g_string_append_printf(sql, "cast(%s AS %s)", part->operands[side], part->compared_as);
    else
        g_string_append_printf(sql, "(%s)", part->operands[side]);
}

TypeFamily part_family(const KeyPart *part)
{
    return key_type_named(part->compared_as ? part->compared_as : part->types[SIDE_LEFT]).family;
}

gboolean part_casts_text(const KeyPart *part, Side side)
{
    return part->compared_as && part_family(part) != TYPE_TEXT && is_text(key_type_named(part->types[side]));
}

gboolean part_is_mismatched(const KeyPart *part)
{
    return part_casts_text(part, SIDE_LEFT) || part_casts_text(part, SIDE_RIGHT) ||
           (part->compared_as && part_family(part) == TYPE_FLOATING);
}
