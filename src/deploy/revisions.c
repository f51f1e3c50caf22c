#include "deploy/revisions.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"

enum { FORMAT_VERSION = 1 };

/* The keys are a fixed set, so adding a revision and dropping one is a single write. */
static char *slot_key(size_t slot)
{
    return text_format("extra/revision/%zu", slot);
}

static const json_t *slot_content(const struct session *session, size_t slot)
{
    AUTO_FREE char *key = slot_key(slot);
    return session_extra(session, key);
}

static void slot_write(struct session *session, size_t slot, const json_t *revision)
{
    AUTO_FREE char *key = slot_key(slot);
    session_set_extra(session, key, revision);
}

json_int_t revision_number(const json_t *revision)
{
    return json_integer_value(json_object_get(revision, "revision"));
}

static bool revision_has_converged(const json_t *revision)
{
    return text_equal(json_text_at(revision, "result"), "converged");
}

/* Its nodes all converged, though the old objects may not all have gone. */
static bool revision_is_good(const json_t *revision)
{
    return revision_has_converged(revision) || json_is_true(json_object_get(revision, "accepted"));
}

static bool check_format(const json_t *revision, struct error *err)
{
    json_int_t version = json_integer_value(json_object_get(revision, "version"));
    if (version == FORMAT_VERSION)
        return true;
    error_format(err, ERROR_STATE, "a revision has format %lld, and this stackctl reads %d",
                 version, FORMAT_VERSION);
    return error_hint(err, "use the newer stackctl that wrote it");
}

bool revisions_list(const struct session *session, json_t **ret, struct error *err)
{
    json_auto_t *revisions = json_array();
    for (size_t slot = 0; slot < REVISIONS_KEPT; slot++) {
        const json_t *revision = slot_content(session, slot);
        if (!revision)
            continue;
        if (!check_format(revision, err))
            return false;
        size_t place = json_array_size(revisions);
        while (place > 0 &&
               revision_number(json_array_get(revisions, place - 1)) > revision_number(revision))
            place--;
        json_array_insert_new(revisions, place, json_share(revision));
    }
    *ret = TAKE(revisions);
    return true;
}

/* It is stored as text, which every other command can load without parsing it. */
json_t *revision_snapshot(const json_t *revision)
{
    return json_loads(json_text_at(revision, "snapshot") ?: "", JSON_ALLOW_NUL, NULL);
}

static bool read_snapshot(const json_t *revision, json_t **ret, struct error *err)
{
    json_auto_t *snapshot = revision_snapshot(revision);
    if (!snapshot)
        return error_set(err, ERROR_STATE, "revision %lld is damaged", revision_number(revision));
    const char *definition = json_text_at(snapshot, "definition.name");
    if (definition) {
        error_format(
            err, ERROR_REFUSED,
            "revision %lld was applied by the controller, from the definition %s in the cluster",
            revision_number(revision), definition);
        return error_hint(err, "edit the instance or the definition there");
    }
    *ret = TAKE(snapshot);
    return true;
}

bool revision_choose(const struct session *session, const char *stack, const char *wanted,
                     json_t **ret, json_t **snapshot, struct error *err)
{
    json_auto_t *revisions = NULL;
    if (!revisions_list(session, &revisions, err))
        return false;
    size_t count = json_array_size(revisions);
    for (size_t i = count; i-- > 0;) {
        const json_t *revision = json_array_get(revisions, i);
        AUTO_FREE char *number = text_format("%lld", revision_number(revision));
        if (wanted ? text_equal(number, wanted) : i + 1 < count && revision_is_good(revision)) {
            *ret = json_share(revision);
            return read_snapshot(revision, snapshot, err);
        }
    }
    if (wanted)
        error_format(err, ERROR_ABSENT, "%s has no revision %s", stack, wanted);
    else
        error_format(err, ERROR_ABSENT, "%s has no earlier revision that converged", stack);
    return error_hint(err, "stackctl history lists the revisions that are kept");
}

static size_t newest_slot(const struct session *session, bool must_be_good)
{
    size_t newest = 0;
    json_int_t highest = 0;
    for (size_t slot = 0; slot < REVISIONS_KEPT; slot++) {
        const json_t *revision = slot_content(session, slot);
        if (revision_number(revision) > highest && (!must_be_good || revision_is_good(revision))) {
            newest = slot;
            highest = revision_number(revision);
        }
    }
    return newest;
}

/* An empty one or the oldest, but never the last that worked: failures must not push it out. */
static size_t slot_to_reuse(const struct session *session)
{
    size_t last_good = newest_slot(session, true);
    if (!revision_is_good(slot_content(session, last_good)))
        last_good = REVISIONS_KEPT;

    size_t oldest = last_good == 0 ? 1 : 0;
    for (size_t slot = 0; slot < REVISIONS_KEPT; slot++)
        if (slot != last_good && revision_number(slot_content(session, slot)) <
                                     revision_number(slot_content(session, oldest)))
            oldest = slot;
    return oldest;
}

bool revisions_check(const struct session *session, struct error *err)
{
    const json_t *newest = slot_content(session, newest_slot(session, false));
    return !newest || check_format(newest, err);
}

const json_t *revision_newest(const struct session *session)
{
    return slot_content(session, newest_slot(session, false));
}

bool revision_is_of(const json_t *revision, const json_t *snapshot)
{
    AUTO_FREE char *text = json_dumps(snapshot, JSON_COMPACT);
    return text_equal(json_text_at(revision, "snapshot"), text);
}

const json_t *revision_last_good(const struct session *session)
{
    const json_t *good = slot_content(session, newest_slot(session, true));
    for (size_t slot = 0; slot < REVISIONS_KEPT; slot++) {
        const json_t *revision = slot_content(session, slot);
        if (revision_number(revision) > revision_number(good) && json_at(revision, "first"))
            return NULL;
    }
    return session_exists(session) && revision_is_good(good) ? good : NULL;
}

bool revisions_await_rollback(const struct session *session)
{
    const json_t *newest = revision_newest(session);
    return json_is_true(json_at(newest, "revertible")) && !revision_has_converged(newest) &&
           (json_at(newest, "rollbackOf") || !revision_is_good(newest));
}

static void amend_newest(struct session *session, const json_t *members)
{
    size_t slot = newest_slot(session, false);
    json_auto_t *revision = json_overlay(slot_content(session, slot), members);
    if (!revision_has_converged(slot_content(session, slot)))
        slot_write(session, slot, revision);
}

void revision_begin(struct session *session, const json_t *snapshot, const json_t *facts)
{
    const json_t *newest = revision_newest(session);
    if (revision_is_of(newest, snapshot)) {
        json_auto_t *manner = json_pack("{sO*}", "revertible", json_at(facts, "revertible"));
        amend_newest(session, manner);
        return;
    }
    AUTO_FREE char *text = json_dumps(snapshot, JSON_COMPACT);
    json_auto_t *revision = json_pack(
        "{si, sI, so, ss, so*, ss}", "version", FORMAT_VERSION, "revision",
        revision_number(newest) + 1, "time", clock_to_json(clock_wall_ms()), "result", "started",
        "first", newest && !session_exists(session) ? json_true() : NULL, "snapshot", text);
    json_object_update(revision, (json_t *)facts);
    slot_write(session, slot_to_reuse(session), revision);
}

void revision_accept(struct session *session)
{
    json_auto_t *members = json_pack("{sb}", "accepted", true);
    amend_newest(session, members);
}

void revision_end(struct session *session, const char *result, const char *changes)
{
    json_auto_t *members = json_pack("{ss, ss*}", "result", result, "changes", changes);
    amend_newest(session, members);
}
