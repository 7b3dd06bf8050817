#include "session/registry.h"

#include <string.h>

static guint handle_hash(gconstpointer handle)
{
    const guint8 *guid = ((const Handle *)handle)->guid;

    return wire_get_u32(guid) ^ wire_get_u32(guid + 12);
}

static gboolean handle_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(Handle)) == 0;
}

static void session_free(gpointer data)
{
    Session *session = data;

    while (!g_queue_is_empty(&session->operations))
        operation_close(g_queue_peek_head(&session->operations));
    settings_free(session->settings);
    settings_free(session->at_opening);
    g_free(session);
}

Registry *registry_new(const Policy *policy)
{
    Registry *registry = g_new(Registry, 1);

    registry->policy = policy;
    registry->sessions = g_hash_table_new_full(handle_hash, handle_equal, NULL, session_free);
    registry->operations = g_hash_table_new(handle_hash, handle_equal);
    registry->connections = g_hash_table_new(NULL, NULL);
    return registry;
}

void registry_free(Registry *registry)
{
    g_hash_table_unref(registry->sessions);
    g_hash_table_unref(registry->operations);
    g_hash_table_unref(registry->connections);
    g_free(registry);
}

void registry_connection_closed(Registry *registry, gconstpointer connection)
{
    g_hash_table_remove(registry->connections, connection);
}

void registry_sweep(Registry *registry, gint64 now)
{
    GHashTableIter sessions;
    Session *session = NULL;

    g_hash_table_iter_init(&sessions, registry->sessions);
    while (g_hash_table_iter_next(&sessions, NULL, (gpointer *)&session)) {
        if (g_hash_table_contains(registry->connections, session->last_connection))
            session->last_seen = now;
        else if (now - session->last_seen > (gint64)registry->policy->forget_after_seconds * G_USEC_PER_SEC)
            g_hash_table_iter_remove(&sessions);
    }
}

static void session_touch(Session *session, gconstpointer connection)
{
    session->last_connection = connection;
    session->last_seen = g_get_monotonic_time();
    g_hash_table_add(session->registry->connections, (gpointer)connection);
}

void session_open(Registry *registry, const Handle *handle, int protocol_version, Settings *settings,
                  gconstpointer connection)
{
    Session *session = g_new(Session, 1);

    *session =
        (Session){*handle, registry, protocol_version, settings, .at_opening = settings_copy(settings)};
    session_touch(session, connection);
    g_hash_table_replace(registry->sessions, &session->handle, session);
}

Session *session_find(Registry *registry, const Message *request, gconstpointer connection)
{
    Handle handle;

    if (!handle_read(request, hs2_field(request, FIELD_HANDLE, WIRE_STRUCT), &handle))
        return NULL;

    Session *session = g_hash_table_lookup(registry->sessions, &handle);
    if (session)
        session_touch(session, connection);
    return session;
}

void session_close(Session *session)
{
    g_hash_table_remove(session->registry->sessions, &session->handle);
}

gboolean session_is_starting(const Session *session)
{
    for (const GList *each = session->operations.head; each; each = each->next) {
        OperationPhase phase = ((const Operation *)each->data)->phase;
        if (phase == OPERATION_CHECKING || phase == OPERATION_SENDING)
            return TRUE;
    }
    return FALSE;
}

Operation *operation_new(OperationPhase phase)
{
    Operation *operation = g_rc_box_new0(Operation);

    operation->phase = phase;
    operation->log_lines = g_ptr_array_new_with_free_func(g_free);
    return operation;
}

Operation *operation_ref(Operation *operation)
{
    return g_rc_box_acquire(operation);
}

static void operation_clear(gpointer data)
{
    Operation *operation = data;

    g_clear_pointer(&operation->result, table_free);
    g_ptr_array_unref(operation->log_lines);
    g_clear_object(&operation->error);
}

void operation_unref(Operation *operation)
{
    g_rc_box_release_full(operation, operation_clear);
}

/* One whose handle we translate stays: the server could not find it without us. */
static void forget_oldest_operation(Session *session)
{
    for (const GList *each = session->operations.head; each; each = each->next) {
        Operation *operation = each->data;
        if (operation->phase != OPERATION_AT_SERVER ||
            handle_equal(&operation->handle, &operation->server_handle)) {
            operation_close(operation);
            return;
        }
    }
}

void operation_register(Operation *operation, Session *session, const Handle *handle)
{
    Operation *namesake = g_hash_table_lookup(session->registry->operations, handle);

    if (namesake)
        operation_close(namesake);
    if (session->operations.length >= MAX_OPERATIONS_PER_SESSION)
        forget_oldest_operation(session);
    operation->handle = *handle;
    operation->session = session;
    g_queue_push_tail(&session->operations, operation_ref(operation));
    g_hash_table_insert(session->registry->operations, &operation->handle, operation);
}

Operation *operation_find(Registry *registry, const Message *request, Value *holder)
{
    if (g_hash_table_size(registry->operations) == 0)
        return NULL;

    Value payload = message_payload(request);
    int id = 0;
    for (*holder = (Value){0}; (*holder = value_next_field(request, payload, *holder, &id)).type;) {
        Handle handle;
        Operation *operation = handle_read(request, *holder, &handle)
                                   ? g_hash_table_lookup(registry->operations, &handle)
                                   : NULL;
        if (operation)
            return operation;
    }
    return NULL;
}

void operation_close(Operation *operation)
{
    Session *session = g_steal_pointer(&operation->session);

    if (operation->phase == OPERATION_CHECKING)
        operation->phase = OPERATION_CANCELED;
    g_queue_remove(&session->operations, operation);
    g_hash_table_remove(session->registry->operations, &operation->handle);
    operation_unref(operation);
}
