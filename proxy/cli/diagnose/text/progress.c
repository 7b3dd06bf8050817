#include "cli/diagnose/text/progress.h"

#include "cli/cli.h"

#define BAR_COLUMNS 10
#define LOGGED_SECONDS 15

Progress progress_start(const char *place)
{
    return (Progress){.terminal = terminal_open(stderr), .place = place};
}

void progress_clear(Progress *progress)
{
    if (progress->terminal.is_live && progress->doing)
        terminal_redraw(&progress->terminal);
    terminal_clear(&progress->terminal);
    g_free(progress->doing);
}

/* A line that reached the last column would wrap, and could not be redrawn. */
static void draw(Progress *progress, guint seconds)
{
    Terminal *terminal = &progress->terminal;
    g_autofree char *text = g_strdup_printf("] %u/%u, %u s: %s (%s)", progress->done, progress->total,
                                            seconds, progress->doing, progress->place);

    terminal_add(terminal, STYLE_PLAIN, "[");
    terminal_add_bar(terminal, STYLE_GOOD, (double)progress->done / MAX(progress->total, 1), BAR_COLUMNS);
    terminal_move(terminal, 1 + BAR_COLUMNS);
    terminal_add_cut(terminal, STYLE_PLAIN, text, terminal->width - 1);
    terminal_redraw(terminal);
}

void progress_step(Progress *progress, const char *doing, guint done, guint total)
{
    gboolean is_new = g_strcmp0(progress->doing, doing) != 0;

    g_free(progress->doing);
    progress->doing = g_strdup(doing);
    progress->done = done;
    progress->total = total;
    if (progress->terminal.is_live)
        draw(progress, 0);
    else if (is_new && total > 0)
        cli_report("%s: %s (%u of %u done)", progress->place, doing, done, total);
    else if (is_new)
        cli_report("%s: %s", progress->place, doing);
}

void progress_tell(guint seconds, gpointer data)
{
    Progress *progress = data;

    if (progress->terminal.is_live)
        draw(progress, seconds);
    else
        cli_report("%s: still %s after %u s", progress->place, progress->doing, seconds);
}

guint progress_seconds_between_tellings(const Progress *progress)
{
    return progress->terminal.is_live ? 1 : LOGGED_SECONDS;
}
