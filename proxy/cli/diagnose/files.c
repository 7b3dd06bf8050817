#include "cli/diagnose/files.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/diagnose/diagnosed.h"
#include "cli/replace_file.h"
#include "session/profile_file.h"

/* NULL is standard input. */
static gboolean is_same_inode(const char *path, const char *other)
{
    struct stat first;
    struct stat second;

    return stat(path, &first) == 0 && (other ? stat(other, &second) : fstat(STDIN_FILENO, &second)) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* Neither need exist yet. */
static gboolean is_same_file(const char *path, const char *other)
{
    if (!other)
        return FALSE;

    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *other_folder = g_path_get_dirname(other);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *other_name = g_path_get_basename(other);
    return is_same_inode(path, other) ||
           (g_str_equal(name, other_name) && is_same_inode(folder, other_folder));
}

static gboolean refuse(const char *flag, const char *path, const char *what)
{
    cli_report("unskew: %s %s would overwrite %s", flag, path, what);
    return FALSE;
}

static gboolean check_target(const char *flag, const char *path, const ServerFlags *inputs)
{
    if (g_str_equal(path, "-")) {
        cli_report("unskew: %s takes a file, and cannot write to standard output", flag);
        return FALSE;
    }
    if (is_same_inode(path, g_str_equal(inputs->path, "-") ? NULL : inputs->path))
        return refuse(flag, path, "the script");
    if (is_same_file(path, inputs->login.password_file))
        return refuse(flag, path, "the password file");
    return replace_file_check(path);
}

/* An empty file, as mktemp leaves, has nothing to lose. */
static UnskewProfile *read_saved(const char *path)
{
    struct stat status;
    g_autoptr(GError) error = NULL;

    if (stat(path, &status) != 0 || status.st_size == 0)
        return unskew_profile_new();

    UnskewProfile *profile = profile_file_read(path, &error);
    if (!profile)
        cli_report("unskew: --save adds to a profile, and leaves any other file as it is: %s",
                   error->message);
    return profile;
}

gboolean diagnose_files_check(const char *page_path, const char *profile_path, const ServerFlags *inputs)
{
    if (page_path &&
        (is_same_file(page_path, profile_path) || is_same_file(page_path, inputs->rules.profile)))
        return refuse("--html", page_path, "the profile");
    if ((page_path && !check_target("--html", page_path, inputs)) ||
        (profile_path && !check_target("--save", profile_path, inputs)))
        return FALSE;

    g_autoptr(UnskewProfile) saved = profile_path ? read_saved(profile_path) : NULL;
    return !profile_path || saved;
}

/* It is read again, since another run may have added to it meanwhile. */
gboolean diagnose_files_save(const char *path, const GPtrArray *statements)
{
    g_autoptr(UnskewProfile) profile = read_saved(path);

    if (!profile)
        return FALSE;
    for (guint i = 0; i < statements->len; i++)
        unskew_profile_merge(profile, ((const Diagnosed *)statements->pdata[i])->report->profile);

    g_autofree char *text = unskew_profile_write(profile);
    if (strlen(text) <= UNSKEW_MAX_PROFILE_BYTES)
        return replace_file(path, text, strlen(text));
    cli_report("%s: error: not written: it would be too large to be read again; save to another file", path);
    return FALSE;
}
