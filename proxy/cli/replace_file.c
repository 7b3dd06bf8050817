#include "cli/replace_file.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"

typedef struct {
    char *path;
    gboolean exists;
    struct stat old;
} Target;

static gboolean refuse(const char *path, const Target *target, const char *reason)
{
    cli_report("%s: error: %s: %s", path, target->exists ? "left as it was" : "not written", reason);
    return FALSE;
}

/* Returns what is wrong, or NULL. */
static const char *find_target(const char *path, Target *target)
{
    target->exists = lstat(path, &target->old) == 0;
    if (!target->exists && (errno != ENOENT || !*path))
        return g_strerror(errno);
    if (target->exists && (stat(path, &target->old) != 0 || access(path, W_OK) != 0))
        return g_strerror(errno);
    if (target->exists && !S_ISREG(target->old.st_mode))
        return "it is not a regular file";

    /* Replacing a symbolic link would leave the file that it names unchanged. */
    target->path = target->exists ? realpath(path, NULL) : g_strdup(path);
    if (!target->path)
        return g_strerror(errno);

    g_autofree char *folder = g_path_get_dirname(target->path);
    return access(folder, W_OK | X_OK) == 0 ? NULL : g_strerror(errno);
}

static void target_clear(Target *target)
{
    g_free(target->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_clear)

gboolean replace_file_check(const char *path)
{
    g_auto(Target) target = {0};
    const char *problem = find_target(path, &target);

    return !problem || refuse(path, &target, problem);
}

gboolean replace_file(const char *path, const char *text, gsize length)
{
    g_autoptr(GError) error = NULL;
    g_auto(Target) target = {0};
    const char *problem = find_target(path, &target);
    const struct stat *old = &target.old;

    if (problem || !target.path)
        return refuse(path, &target, problem);
    if (!g_file_set_contents_full(target.path, text, (gssize)length,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  target.exists ? (int)(old->st_mode & S_IRWXU) : DEFFILEMODE, &error))
        return refuse(path, &target, error->message);
    if (!target.exists)
        return TRUE;

    /* Only root can give a file away, but a member of its group can keep that. */
    if (chown(target.path, old->st_uid, old->st_gid) != 0 && chown(target.path, (uid_t)-1, old->st_gid) != 0)
        cli_report("%s: warning: its group has changed: %s", path, g_strerror(errno));
    if (chmod(target.path, old->st_mode & ALLPERMS) != 0)
        cli_report("%s: warning: its permissions have changed: %s", path, g_strerror(errno));
    return TRUE;
}
