#include "engine/run/session_parts.h"

#include "base/clock.h"
#include "base/slot.h"
#include "engine/state/state.h"

/* Long enough for `apply --yes`, and too short for a person who went away from the prompt. */
enum { CACHED_READ_LIFE_MS = 30 * 1000 };

/* A restored backup must not act as the original, which may still be running. */
static void disown_copy(struct session *session)
{
    const char *name;
    json_t *entry;
    json_object_foreach (session->entries, name, entry)
        if (text_starts_with(name, RECORD_ENTRY_PREFIX))
            json_object_set_new(session->staged, name, json_null());
    json_object_foreach (session->staged, name, entry)
        json_object_del(session->entries, name);
    json_object_set_new(session->entries, HEADER_ENTRY, header_new());
}

static bool load_entries(struct session *session, struct error *err)
{
    struct store *store = session->engine->store;
    json_auto_t *loaded = NULL;
    if (!store->ops->load(store, session->name, &loaded, err))
        return false;
    session->entries = json_copy(loaded);
    if (!json_object_size(session->entries))
        json_object_set_new(session->entries, HEADER_ENTRY, header_new());

    CLEANUP(state_release) struct state state = {0};
    if (!state_load(&state, session->entries, err))
        return error_wrap(err, "stack %s", session->name);

    const char *location = json_text_at(state.header, "location");
    if (location && !text_equal(location, store->location))
        disown_copy(session);
    return true;
}

bool session_open(const struct engine *engine, const char *stack, const char *who,
                  struct session **ret, struct error *err)
{
    CLEANUP(session_close_at) struct session *session = NEW(struct session);
    session->engine = engine;
    session->name = text_copy(stack);
    session->staged = json_object();
    session->refusals = json_object();

    struct store *store = engine->store;
    if (who && !store->ops->lock(store, stack, who, &session->lock, err))
        return false;
    if (!load_entries(session, err))
        return false;
    *ret = TAKE(session);
    return true;
}

void session_close(struct session *session)
{
    if (!session)
        return;
    if (session->lock)
        session->engine->store->ops->unlock(session->lock);
    session_forget_plan(session);
    json_decref(session->entries);
    json_decref(session->staged);
    json_decref(session->refusals);
    json_decref(session->to_replace);
    free(session->name);
    free(session);
}

void session_stamp(const struct session *session, json_t *changes)
{
    json_t *stored = json_object_get(session->entries, HEADER_ENTRY);
    if (!json_object_get(changes, HEADER_ENTRY))
        json_object_set_new(changes, HEADER_ENTRY, json_copy(stored));

    json_t *header = json_object_get(changes, HEADER_ENTRY);
    json_int_t serial = json_integer_value(json_object_get(stored, "serial"));
    json_put(header, "serial", json_integer(serial + 1));
    json_put(header, "updated", clock_to_json(clock_wall_ms()));
    json_put(header, "location", json_string(session->engine->store->location));
    json_object_update_missing(changes, session->staged);
}

void session_absorb(struct session *session, const json_t *changes)
{
    const char *name;
    json_t *entry;
    json_object_foreach ((json_t *)changes, name, entry) {
        if (json_is_null(entry))
            json_object_del(session->entries, name);
        else
            json_object_set(session->entries, name, entry);
    }
    json_object_clear(session->staged);
}

bool session_check_lock(const struct session *session, struct error *err)
{
    return session->lock ||
           error_set(err, ERROR_STATE, "stack %s was opened for reading only", session->name);
}

bool session_commit(struct session *session, json_t *changes, struct error *err)
{
    if (!session_check_lock(session, err))
        return false;
    session_stamp(session, changes);
    if (!session->engine->store->ops->commit(session->lock, changes, err))
        return false;
    session_absorb(session, changes);
    return true;
}

void session_forget_plan(struct session *session)
{
    for (size_t i = 0; i < session->cached_read_count; i++)
        object_free(session->cached_reads[i].object);
    free(TAKE(session->cached_reads));
    session->cached_read_count = 0;
    slot_take(&session->cached_read_index, NULL);
}

void session_cache_read(struct session *session, const char *label, const struct object *object,
                        int64_t now)
{
    if (!session->lock) /* no apply can follow */
        return;
    if (!session->cached_read_index)
        session->cached_read_index = json_object();
    json_object_set_new(session->cached_read_index, label,
                        json_integer((json_int_t)session->cached_read_count));
    *APPEND(session->cached_reads, session->cached_read_count) =
        (struct cached_read){object ? object_copy(object) : NULL, now};
}

bool session_take_cached_read(struct session *session, const char *label, int64_t now,
                              struct object **ret)
{
    const json_t *position = json_object_get(session->cached_read_index, label);
    if (!position)
        return false;
    struct cached_read *cached_read = &session->cached_reads[json_integer_value(position)];
    json_object_del(session->cached_read_index, label);
    if (now - cached_read->seen_at > CACHED_READ_LIFE_MS)
        return false;
    *ret = TAKE(cached_read->object);
    return true;
}

static json_t *describe_retained(const struct record *record)
{
    return json_pack("{s:s, s:s, s:s, s:O?, s:o?, s:s*}", "node", record->node, "kind",
                     record->kind, "id", record->id, "place", json_object_get(record->place, "at"),
                     "since", clock_to_json(record->since), "why", record->why);
}

/* Gives their count. */
static size_t load_records(const struct session *session, struct state *state)
{
    struct error checked_on_opening;
    return state_load(state, session->entries, &checked_on_opening) ? state->records.count : 0;
}

json_t *session_summary(const struct session *session)
{
    CLEANUP(state_release) struct state state = {0};
    size_t count = load_records(session, &state);

    json_t *retained = json_array();
    json_int_t held = 0;
    for (size_t i = 0; i < count; i++) {
        const struct record *record = state.records.items[i];
        held += record_is_held(record);
        if (record->status == RECORD_RETAINED)
            json_array_append_new(retained, describe_retained(record));
    }

    const json_t *header = state.header;
    json_t *outputs = json_object_get(header, "outputs");
    return json_pack("{s:s, s:b, s:s*, s:s*, s:I, s:o, s:o, s:s*}", "name", session->name, "exists",
                     json_is_true(json_object_get(header, "exists")), "state",
                     json_text_at(header, "state"), "updated", json_text_at(header, "updated"),
                     "objects", held, "outputs", outputs ? json_share(outputs) : json_object(),
                     "retained", retained, "movedTo", json_text_at(header, "movedTo"));
}

json_t *session_objects(const struct session *session)
{
    CLEANUP(state_release) struct state state = {0};
    size_t count = load_records(session, &state);
    json_t *objects = json_array();
    for (size_t i = 0; i < count; i++) {
        const struct record *record = state.records.items[i];
        bool is_retained = record->status == RECORD_RETAINED;
        if ((record_is_held(record) || is_retained) && !record->read_only)
            json_array_append_new(
                objects, json_pack("{ss, ss, ss, ss, ss, ss*, sO*, sO*}", "stack", session->name,
                                   "node", record->node, "token", record->token, "apiVersion",
                                   record->api_version, "kind", record->kind, "id", record->id,
                                   "place", json_object_get(record->place, "at"), "isRetained",
                                   is_retained ? json_true() : NULL));
    }
    return objects;
}

json_t *session_nodes_at_home(const struct session *session, const struct driver *driver)
{
    CLEANUP(state_release) struct state state = {0};
    size_t count = load_records(session, &state);
    json_auto_t *nodes = json_array();
    for (size_t i = 0; i < count; i++) {
        const struct record *record = state.records.items[i];
        if (record->status != RECORD_RETAINED && text_equal(record->driver, driver->ops->name) &&
            !json_object_get(record->place, "via"))
            json_strings_add(nodes, record->node);
    }
    return json_strings_sorted(nodes);
}

const json_t *session_extra(const struct session *session, const char *key)
{
    const json_t *value =
        json_object_get(session->staged, key) ?: json_object_get(session->entries, key);
    return json_is_null(value) ? NULL : value;
}

void session_set_extra(struct session *session, const char *key, const json_t *value)
{
    if (!json_same(value, session_extra(session, key)))
        json_object_set_new(session->staged, key, json_share(value) ?: json_null());
}

bool session_flush(struct session *session, struct error *err)
{
    json_auto_t *changes = json_object();
    return !json_object_size(session->staged) || session_commit(session, changes, err);
}

bool session_is_stored(const struct session *session)
{
    return json_integer_value(json_at(session->entries, HEADER_ENTRY ".serial")) > 0;
}

void session_start_over(struct session *session)
{
    json_object_clear(session->refusals);
    slot_take(&session->to_replace, NULL);
}

bool session_exists(const struct session *session)
{
    return json_is_true(json_at(session->entries, HEADER_ENTRY ".exists"));
}

json_t *session_nodes(const struct session *session)
{
    json_t *nodes = json_array();
    const char *name;
    json_t *entry;
    json_object_foreach (session->entries, name, entry)
        if (text_starts_with(name, RECORD_ENTRY_PREFIX))
            json_array_append(nodes, json_object_get(entry, "node"));
    return nodes;
}
