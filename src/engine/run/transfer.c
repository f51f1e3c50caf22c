/* Taking a stack's state from one store to another. */
#include "base/json.h"
#include "base/text.h"
#include "engine/run/session_parts.h"
#include "engine/state/state.h"

enum { EXPORT_FORMAT = 1 };

json_t *session_export(const struct session *session)
{
    return json_pack("{s:i, s:s, s:o}", "format", EXPORT_FORMAT, "name", session->name, "entries",
                     json_copy(session->entries));
}

static const json_t *header_of(const struct session *session)
{
    return json_object_get(session->entries, HEADER_ENTRY);
}

/* A disabled source is only a signpost, so a stack may move back over it. */
static bool check_vacant(const struct session *session, struct error *err)
{
    if (json_text_at(header_of(session), "movedTo"))
        return true;
    const char *name;
    json_t *entry;
    json_object_foreach (session->entries, name, entry)
        if (text_starts_with(name, RECORD_ENTRY_PREFIX))
            return error_set(err, ERROR_REFUSED,
                             "stack %s already has records in that store, which would be lost",
                             session->name);
    return true;
}

/* Makes `entries` all that the session has. */
static bool overwrite(struct session *session, const json_t *entries, struct error *err)
{
    json_auto_t *changes = json_copy((json_t *)entries);
    const char *name;
    json_t *entry;
    json_object_foreach (session->entries, name, entry)
        if (!json_object_get(changes, name))
            json_object_set_new(changes, name, json_null());

    json_t *header = json_copy(json_object_get(entries, HEADER_ENTRY));
    json_object_del(header, "movedTo");
    json_object_set_new(changes, HEADER_ENTRY, header);
    return session_commit(session, changes, err);
}

static bool check_export(const struct session *session, const json_t *exported, struct error *err)
{
    json_int_t format = json_integer_value(json_object_get(exported, "format"));
    const char *name = json_text_at(exported, "name");
    if (format < 1 || !name)
        return error_set(err, ERROR_INVALID, "this is not the output of `stackctl state export`");
    if (format > EXPORT_FORMAT)
        return error_set(err, ERROR_STATE,
                         "the export has format %lld, which needs a newer stackctl",
                         (long long)format);
    if (!text_equal(name, session->name))
        return error_set(err, ERROR_INVALID, "the export is of stack %s, not %s", name,
                         session->name);

    CLEANUP(state_release) struct state state = {0};
    if (!state_load(&state, json_object_get(exported, "entries"), err))
        return false;
    const char *destination = json_text_at(state.header, "movedTo");
    return !destination ||
           error_set(err, ERROR_REFUSED, "the export was made after the stack had moved to %s",
                     destination);
}

bool session_import(struct session *session, const json_t *exported, struct error *err)
{
    if (!check_export(session, exported, err) || !check_vacant(session, err))
        return false;

    const json_t *entries = json_object_get(exported, "entries");
    const char *origin = json_text_at(entries, HEADER_ENTRY ".location");
    if (!origin || text_equal(origin, session->engine->store->location))
        return overwrite(session, entries, err);

    json_auto_t *copy = json_pack("{s:o}", HEADER_ENTRY, header_new());
    const char *name;
    json_t *entry;
    json_object_foreach ((json_t *)entries, name, entry)
        if (text_starts_with(name, EXTRA_ENTRY_PREFIX))
            json_object_set(copy, name, entry);
    return overwrite(session, copy, err);
}

/* The source is disabled before the destination is filled, so that the two are never both live, and
 * keeps its records until then, so that nothing is lost in between. */
bool session_migrate(struct session *from, struct session *to, const char *destination,
                     struct error *err)
{
    const char *moved_to = json_text_at(header_of(from), "movedTo");
    if (moved_to && !text_equal(moved_to, destination))
        return error_set(err, ERROR_REFUSED, "stack %s has already moved to %s", from->name,
                         moved_to);

    bool has_arrived = moved_to && !json_text_at(header_of(to), "movedTo") &&
                       json_same(json_object_get(header_of(from), "holder"),
                                 json_object_get(header_of(to), "holder"));
    if (moved_to && !has_arrived && json_object_size(from->entries) == 1)
        return error_set(err, ERROR_REFUSED, "stack %s left this store earlier, for %s", from->name,
                         moved_to);
    if (!has_arrived && !check_vacant(to, err))
        return false;

    json_auto_t *signpost = json_copy((json_t *)header_of(from));
    json_put(signpost, "movedTo", json_string(destination));
    json_auto_t *disabling = json_pack("{s:O}", HEADER_ENTRY, signpost);
    if (!moved_to && !session_commit(from, disabling, err))
        return false;
    if (!has_arrived && !overwrite(to, from->entries, err))
        return false;

    json_auto_t *clearing = json_object();
    const char *name;
    json_t *entry;
    json_object_foreach (from->entries, name, entry)
        if (!text_equal(name, HEADER_ENTRY))
            json_object_set_new(clearing, name, json_null());
    return session_commit(from, clearing, err);
}
