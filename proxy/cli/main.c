#include <locale.h>
#include <stdio.h>

#include "cli/cli.h"

static const char usage[] =
    "Usage:\n"
    "  unskew serve     run the proxy in front of HiveServer2\n"
    "  unskew rewrite   print SQL scripts with their skewed joins rewritten\n"
    "  unskew diagnose  measure a script's joins on your server, and name the skewed ones\n"
    "  unskew verify    check on your server that the rewrites give the same rows\n"
    "  unskew --version\n"
    "\n"
    "Add --help to a command to see its options.\n";

int main(int argc, char **argv)
{
    const char *command = argc > 1 ? argv[1] : "";

    (void)setlocale(LC_CTYPE, "");
    if (g_str_equal(command, "serve")) {
        g_set_prgname("unskew serve");
        return cli_serve(argc - 1, argv + 1);
    }
    if (g_str_equal(command, "rewrite")) {
        g_set_prgname("unskew rewrite");
        return cli_rewrite(argc - 1, argv + 1);
    }
    if (g_str_equal(command, "diagnose")) {
        g_set_prgname("unskew diagnose");
        return cli_diagnose(argc - 1, argv + 1);
    }
    if (g_str_equal(command, "verify")) {
        g_set_prgname("unskew verify");
        return cli_verify(argc - 1, argv + 1);
    }
    if (g_str_equal(command, "--version")) {
        puts("unskew " UNSKEW_VERSION);
        return EXIT_FINE;
    }
    if (g_str_equal(command, "--help") || g_str_equal(command, "-h")) {
        (void)fputs(usage, stdout);
        return EXIT_FINE;
    }
    if (*command)
        (void)fprintf(stderr, "unskew: there is no command \"%s\"\n\n", command);
    (void)fputs(usage, stderr);
    return EXIT_ERROR;
}
