/* Reads DESCRIBE FORMATTED of one column, for its statistics. */
#include <string.h>

#include "session/description.h"
#include "session/lookup.h"

#define HIVE_2_HEADING "# col_name"

/* Hive 2 has a row of labels, and further down one of values. The others have a label and a value in each. */
static const char *statistic(const SideResult *reply, const char *label)
{
    if (!cell_is(reply_cell(reply, 0, 0), HIVE_2_HEADING))
        return description_detail(reply, 0, label);
    for (guint column = 0; column < reply_width(reply); column++)
        if (cell_is(reply_cell(reply, 0, column), label))
            for (guint row = 1; row < reply->rows->len; row++)
                if (!cell_is(reply_cell(reply, row, 0), ""))
                    return reply_cell(reply, row, column);
    return NULL;
}

/* Spark drops counts that have gone stale. Hive keeps them, and lists the columns whose counts have not. */
static gboolean are_current(const SideResult *reply, const char *subject)
{
    gboolean is_spark = !statistic(reply, "num_trues");
    /* Hive's names hold no backticks of their own. */
    const char *quoted = g_strrstr(subject, "` `");
    g_autofree char *column = g_strdelimit(g_ascii_strdown(quoted ? quoted : "", -1), "`", ' ');

    return is_spark || cell_vouches_for(description_detail(reply, 0, ACCURACY_PROPERTY), g_strstrip(column));
}

static gboolean read_integer(const SideResult *reply, const char *label, gint64 *value)
{
    g_autofree char *text = g_strdup(statistic(reply, label));

    return text && g_ascii_string_to_signed(g_strstrip(text), 10, G_MININT64, G_MAXINT64, value, NULL);
}

static void set_statistics(const SideResult *reply, const char *subject, UnskewFacts *facts)
{
    gint64 least = 0;
    gint64 greatest = 0;

    unskew_facts_set_column(facts, subject, cell_count(statistic(reply, "num_nulls")),
                            cell_count(statistic(reply, "distinct_count")));
    if (read_integer(reply, "min", &least) && read_integer(reply, "max", &greatest))
        unskew_facts_set_column_range(facts, subject, least, greatest);
}

gboolean lookup_column(Transcript *transcript, const char *subject, UnskewFacts *facts)
{
    /* The server would expand it, and its value could close the backticks. */
    if (strstr(subject, "${"))
        return FALSE;

    const SideResult *reply = transcript_reply(transcript, "DESCRIBE FORMATTED ", subject);
    if (reply_width(reply) < 2)
        return FALSE;

    if (are_current(reply, subject))
        set_statistics(reply, subject, facts);
    else
        unskew_facts_set_column(facts, subject, -1, -1);
    return TRUE;
}
