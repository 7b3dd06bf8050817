/* Tells on standard error what is running: in one line that changes on a terminal, or else line by line. */
#pragma once

#include "cli/diagnose/text/terminal.h"

typedef struct {
    Terminal terminal;
    const char *place;
    char *doing;
    guint done;
    guint total;
} Progress;

Progress progress_start(const char *place);
/* Takes the line off a terminal. */
void progress_clear(Progress *progress);
/* `done` of `total` parts of the work are behind it. */
void progress_step(Progress *progress, const char *doing, guint done, guint total);
/* The step has run this long. The data is the Progress, for a RunSetup. */
void progress_tell(guint seconds, gpointer data);
guint progress_seconds_between_tellings(const Progress *progress);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Progress, progress_clear)
