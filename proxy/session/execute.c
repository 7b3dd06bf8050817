#include "session/execute.h"

#include "session/command.h"
#include "session/diagnosis.h"
#include "session/dispatch.h"
#include "session/statement.h"

typedef struct {
    Registry *registry;
    Command command;
} Reset;

/* Takes over the result, which is NULL for a statement that has none. */
static void answer_locally(Link *link, Session *session, Table *result)
{
    g_autoptr(Operation) operation = operation_new(OPERATION_LOCAL);
    Handle handle = handle_random();

    operation_set_result(operation, result);
    operation_register(operation, session, &handle);
    dispatch_answer(link, hs2_execute_reply(link_request(link), &handle, result != NULL));
}

static void show_setting(Link *link, Session *session, const char *name)
{
    static const char *const headings[] = {"set", NULL};
    g_autoptr(GError) error = NULL;
    g_autofree char *value = settings_get(session->settings, name, &error);

    if (!value) {
        dispatch_refuse(link, SQL_STATE_BAD_STATEMENT, error->message);
        return;
    }

    Table *result = table_new(headings);
    g_ptr_array_add(result->cells, g_strconcat(SETTINGS_PREFIX, name, "=", value, NULL));
    answer_locally(link, session, result);
}

static void change_setting(Link *link, Session *session, const char *name, const char *value)
{
    g_autoptr(GError) error = NULL;

    if (settings_set(session->settings, name, value, &error))
        answer_locally(link, session, NULL);
    else
        dispatch_refuse(link, SQL_STATE_BAD_STATEMENT, error->message);
}

static gboolean apply_reset(const Session *session, Settings *settings, const Command *command,
                            GError **error)
{
    const Settings *source = command->to_defaults ? session->registry->policy->defaults : session->at_opening;

    return settings_reset(settings, source, command->names, error);
}

static void on_server_reset(Link *link, const Message *reply, gpointer data)
{
    g_autofree Reset *reset = data;
    g_auto(Command) command = reset->command;
    g_autoptr(Hs2Response) response = codec_decode(reply, HS2_TYPE_RESPONSE);

    if (!reply)
        return;

    Session *session = session_find(reset->registry, link_request(link), link);
    if (session && response && hs2_succeeded(response->status))
        apply_reset(session, session->settings, &command, NULL);
    link_answer(link, reply);
}

static void reset_settings(Link *link, Session *session, Command *command)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) trial = settings_copy(session->settings);

    if (!apply_reset(session, trial, command, &error)) {
        dispatch_refuse(link, SQL_STATE_BAD_STATEMENT, error->message);
    } else if (command->names->len > 0 && !command->server_part) {
        apply_reset(session, session->settings, command, NULL);
        answer_locally(link, session, NULL);
    } else {
        if (command->server_part)
            hs2_set_sql(link_request(link), (Text){command->server_part->str, command->server_part->len});
        Reset *reset = g_new(Reset, 1);
        *reset = (Reset){session->registry, *command};
        *command = (Command){0};
        link_call(link, link_request(link), on_server_reset, reset);
    }
}

static void examine(Link *link, Session *session, const Settings *settings, const Command *command)
{
    Text sql = command->statement;
    gboolean explains = command->kind == COMMAND_EXPLAIN;

    if (unskew_blank_length(sql.bytes, sql.length) == sql.length)
        dispatch_refuse(link, SQL_STATE_BAD_STATEMENT,
                        explains ? "EXPLAIN UNSKEW needs a statement after it"
                                 : "DIAGNOSE UNSKEW needs a statement after it");
    else if (explains)
        statement_explain(link, session, settings, sql);
    else
        diagnosis_start(link, session, settings, sql);
}

static void run_statement(Link *link, Session *session, const Settings *settings, Text sql)
{
    if (settings->mode == MODE_OFF)
        link_relay(link);
    else
        statement_run(link, session, settings, sql);
}

static void run_command(Link *link, Session *session, const Settings *settings, Command *command)
{
    if (command->kind == COMMAND_SHOW)
        show_setting(link, session, g_ptr_array_index(command->names, 0));
    else if (command->kind == COMMAND_SET)
        change_setting(link, session, g_ptr_array_index(command->names, 0), command->value);
    else if (command->kind == COMMAND_RESET)
        reset_settings(link, session, command);
    else
        examine(link, session, settings, command);
}

void execute_request(Registry *registry, Link *link)
{
    Message *request = link_request(link);
    Session *session = session_find(registry, request, link);

    /* A USE or a SET must not overtake the statement before it. */
    if (session && session_is_starting(session)) {
        dispatch_again_soon(registry, link);
        return;
    }

    g_autoptr(Settings) settings = settings_copy(session ? session->settings : registry->policy->defaults);
    g_autoptr(GError) error = NULL;
    if (!settings_take_from_map(settings, request, hs2_field(request, FIELD_EXECUTE_SETTINGS, WIRE_MAP),
                                &error)) {
        dispatch_refuse(link, SQL_STATE_BAD_STATEMENT, error->message);
        return;
    }

    unskew_options_set_profile(settings->options, registry->profile);

    Text sql = value_text(request, hs2_field(request, FIELD_EXECUTE_SQL, WIRE_STRING));
    g_auto(Command) command = command_parse(sql);
    if (session && command.kind == COMMAND_NONE)
        run_statement(link, session, settings, sql);
    else if (session)
        run_command(link, session, settings, &command);
    else if (command.kind == COMMAND_NONE || (command.kind == COMMAND_RESET && command.names->len == 0))
        link_relay(link);
    else
        dispatch_refuse(link, SQL_STATE_GENERAL, "this unskew does not know the session; open a new one");
}
