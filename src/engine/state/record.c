#include "engine/state/record.h"

#include "base/slot.h"
#include "graph/manifest.h"
#include "resource/kind.h"
#include "resource/marks.h"

#include <inttypes.h>
#include <stddef.h>

enum member_type {
    MEMBER_TEXT,
    MEMBER_OBJECT,
    MEMBER_ARRAY,
    MEMBER_NUMBER,
    MEMBER_FLAG,
    MEMBER_OPERATION
};

/* These names are a stored format: add to them, and never change one. */
static const struct member {
    const char *name;
    size_t offset;
    enum member_type type;
    bool is_required;
} members[] = {
#define MEMBER(name, field, type, ...)                                                             \
    {                                                                                              \
        name, offsetof(struct record, field), type, __VA_ARGS__                                    \
    }
    MEMBER("token", token, MEMBER_TEXT, true),
    MEMBER("node", node, MEMBER_TEXT, true),
    MEMBER("driver", driver, MEMBER_TEXT, true),
    MEMBER("apiVersion", api_version, MEMBER_TEXT, true),
    MEMBER("kind", kind, MEMBER_TEXT, true),
    MEMBER("namespace", namespace, MEMBER_TEXT, false),
    MEMBER("name", name, MEMBER_TEXT, false),
    MEMBER("metadata", metadata, MEMBER_OBJECT, false),
    MEMBER("generation", generation, MEMBER_NUMBER, false),
    MEMBER("place", place, MEMBER_OBJECT, true),
    MEMBER("identity", identity, MEMBER_OBJECT, false),
    MEMBER("id", id, MEMBER_TEXT, false),
    MEMBER("key", key, MEMBER_OBJECT, false),
    MEMBER("sent", sent, MEMBER_OBJECT, false),
    MEMBER("unconfirmed", unconfirmed, MEMBER_ARRAY, false),
    MEMBER("pending", pending, MEMBER_ARRAY, false),
    MEMBER("unverified", unverified, MEMBER_OBJECT, false),
    MEMBER("readBack", read_back, MEMBER_ARRAY, false),
    MEMBER("refusedInPlace", was_refused_in_place, MEMBER_FLAG, false),
    MEMBER("dependencies", dependencies, MEMBER_ARRAY, false),
    MEMBER("lateDependencies", late_dependencies, MEMBER_ARRAY, false),
    MEMBER("retain", retain, MEMBER_FLAG, false),
    MEMBER("retainsAlone", retains_alone, MEMBER_FLAG, false),
    MEMBER("protect", protect, MEMBER_FLAG, false),
    MEMBER("neverReplace", never_replace, MEMBER_FLAG, false),
    MEMBER("keepsData", keeps_data, MEMBER_FLAG, false),
    MEMBER("readOnly", read_only, MEMBER_FLAG, false),
    MEMBER("ignoreDrift", ignore_drift, MEMBER_ARRAY, false),
    MEMBER("readyWhen", ready_when, MEMBER_OBJECT, false),
    MEMBER("formerHolder", former_holder, MEMBER_TEXT, false),
    MEMBER("since", since, MEMBER_NUMBER, false),
    MEMBER("firstSentAt", first_sent_at, MEMBER_NUMBER, false),
    MEMBER("doubted", is_doubted, MEMBER_FLAG, false),
    MEMBER("seen", was_seen, MEMBER_FLAG, false),
    MEMBER("wasReady", was_ready, MEMBER_FLAG, false),
    MEMBER("deleting", is_deleting, MEMBER_FLAG, false),
    MEMBER("moving", is_moving, MEMBER_FLAG, false),
    MEMBER("wasAnothers", was_anothers, MEMBER_FLAG, false),
    MEMBER("tentative", is_tentative, MEMBER_FLAG, false),
    MEMBER("fallback", is_fallback, MEMBER_FLAG, false),
    MEMBER("formerNode", former_node, MEMBER_TEXT, false),
    MEMBER("why", why, MEMBER_TEXT, false),
    MEMBER("operation", operation.type, MEMBER_OPERATION, false),
    MEMBER("handle", operation.handle, MEMBER_OBJECT, false),
    MEMBER("marking", operation.is_for_marks, MEMBER_FLAG, false),
    MEMBER("writtenAt", operation.sent_at, MEMBER_NUMBER, false),
    MEMBER("markedAt", operation.marked_at, MEMBER_NUMBER, false),
    MEMBER("written", operation.paths, MEMBER_ARRAY, false),
    MEMBER("blankReads", operation.blank_reads, MEMBER_NUMBER, false),
    MEMBER("incompleteSince", operation.incomplete_since, MEMBER_NUMBER, false),
    MEMBER("created", operation.has_created, MEMBER_FLAG, false),
    MEMBER("wasOurs", operation.was_ours, MEMBER_FLAG, false),
    MEMBER("input", operation.input, MEMBER_TEXT, false),
#undef MEMBER
};

static const char *const status_names[] = {
    [RECORD_CREATING] = "creating", [RECORD_ADOPTING] = "adopting",
    [RECORD_CURRENT] = "current",   [RECORD_SUPERSEDED] = "superseded",
    [RECORD_RETAINED] = "retained", [RECORD_RELEASED] = "released",
};

static const char *const operation_names[] = {NULL, "create", "update", "delete"};

/* Gives `count` if the name is not among them. */
static size_t index_of(const char *name, const char *const *names, size_t count)
{
    size_t index = 0;
    while (index < count && !text_equal(name, names[index]))
        index++;
    return index;
}

static void *address_of(const struct record *record, const struct member *member)
{
    return (char *)record + member->offset;
}

void record_list_add(struct record_list *list, struct record *record)
{
    *APPEND(list->items, list->count) = record;
}

bool record_list_has(const struct record_list *list, const struct record *record)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == record)
            return true;
    return false;
}

void record_list_release(struct record_list *list)
{
    free(list->items);
    *list = (struct record_list){0};
}

void operation_clear(struct operation *operation, bool keeps_handle)
{
    struct operation kept = {0};
    if (keeps_handle && operation->handle)
        kept = (struct operation){operation->type, TAKE(operation->handle), operation->is_for_marks,
                                  .waiting_for = TAKE(operation->waiting_for)};
    json_decref(operation->handle);
    json_decref(operation->paths);
    free(operation->input);
    free(operation->waiting_for);
    *operation = kept;
}

void record_free(struct record *record)
{
    if (!record)
        return;
    for (const struct member *member = members; member < members + COUNT_OF(members); member++) {
        if (member->type == MEMBER_TEXT)
            free(*(char **)address_of(record, member));
        else if (member->type == MEMBER_OBJECT || member->type == MEMBER_ARRAY)
            json_decref(*(json_t **)address_of(record, member));
    }
    json_decref(record->delete_options);
    json_decref(record->stored_dependencies);
    free(record->claimed_from);
    free(record->operation.waiting_for);
    free(record);
}

static bool are_all_texts(const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!json_is_string(json_array_get(array, i)))
            return false;
    return json_is_array(array);
}

static bool load_member(void *address, enum member_type type, const json_t *value)
{
    switch (type) {
    case MEMBER_TEXT:
        slot_copy_text(address, json_string_value(value));
        return json_is_string(value);
    case MEMBER_OBJECT:
        slot_share(address, value);
        return json_is_object(value);
    case MEMBER_ARRAY:
        slot_share(address, value);
        return are_all_texts(value);
    case MEMBER_NUMBER:
        *(int64_t *)address = json_integer_value(value);
        return json_is_integer(value);
    case MEMBER_FLAG:
        *(bool *)address = json_is_true(value);
        return json_is_boolean(value);
    case MEMBER_OPERATION:
        *(enum operation_type *)address =
            index_of(json_string_value(value), operation_names, COUNT_OF(operation_names));
        return *(enum operation_type *)address < COUNT_OF(operation_names);
    }
    return false;
}

/* NULL for a member that has its zero value. */
static json_t *member_to_json(const void *address, enum member_type type)
{
    switch (type) {
    case MEMBER_TEXT:
        return json_string(*(char *const *)address);
    case MEMBER_OBJECT:
        return json_share(*(json_t *const *)address);
    case MEMBER_ARRAY:
        return json_is_blank(*(json_t *const *)address) ? NULL
                                                        : json_share(*(json_t *const *)address);
    case MEMBER_NUMBER:
        return *(const int64_t *)address ? json_integer(*(const int64_t *)address) : NULL;
    case MEMBER_FLAG:
        return *(const bool *)address ? json_true() : NULL;
    case MEMBER_OPERATION:
        return json_string(operation_names[*(const enum operation_type *)address]);
    }
    return NULL;
}

/* The delete options are whatever else the entry has. */
static json_t *other_members(const json_t *stored)
{
    json_t *others = json_copy((json_t *)stored);
    json_object_del(others, "status");
    for (const struct member *member = members; member < members + COUNT_OF(members); member++)
        json_object_del(others, member->name);
    return others;
}

bool record_from_json(const json_t *stored, struct record **ret, struct error *err)
{
    CLEANUP(record_free_at) struct record *record = NEW(struct record);
    size_t known = 1; /* the status */
    for (const struct member *member = members; member < members + COUNT_OF(members); member++) {
        const json_t *value = json_object_get(stored, member->name);
        if ((value || member->is_required) &&
            !load_member(address_of(record, member), member->type, value))
            return error_set(err, ERROR_STATE, "its %s is missing or malformed", member->name);
        known += value != NULL;
    }
    if (json_object_size(stored) > known)
        record->delete_options = other_members(stored);

    record->status = index_of(json_text_at(stored, "status"), status_names, RECORD_GONE);
    if (record->status == RECORD_GONE)
        return error_set(err, ERROR_STATE, "its status is missing or not known");
    if (record->status != RECORD_CREATING && !(record->identity && record->id))
        return error_set(err, ERROR_STATE, "it does not identify its object");

    /* The first release kept this one only among the annotations. */
    const json_t *metadata = record->metadata ?: json_object_get(record->sent, "metadata");
    record->never_replace |=
        record->status == RECORD_CURRENT &&
        (lifecycle_known_safeguards(json_object_get(metadata, "annotations"), NULL) &
         SAFEGUARD_NEVER_REPLACE);
    record->stored_safeguards = record_safeguards(record);

    record->stored_dependencies = json_array();
    json_array_extend(record->stored_dependencies, record->dependencies);
    json_array_extend(record->stored_dependencies, record->late_dependencies);
    *ret = TAKE(record);
    return true;
}

json_t *record_to_json(const struct record *record)
{
    json_t *stored = json_pack("{s:s}", "status", status_names[record->status]);
    for (const struct member *member = members; member < members + COUNT_OF(members); member++) {
        json_t *value = member_to_json(address_of(record, member), member->type);
        if (value)
            json_object_set_new(stored, member->name, value);
    }
    json_object_update_missing(stored, record->delete_options);
    return stored;
}

size_t record_dependency_count(const struct record *record)
{
    return json_array_size(record->dependencies) + json_array_size(record->late_dependencies);
}

const char *record_dependency(const struct record *record, size_t index)
{
    size_t early = json_array_size(record->dependencies);
    return json_string_value(index < early
                                 ? json_array_get(record->dependencies, index)
                                 : json_array_get(record->late_dependencies, index - early));
}

bool record_is_intent(const struct record *record)
{
    return record->status == RECORD_CREATING || record->status == RECORD_ADOPTING;
}

bool record_is_held(const struct record *record)
{
    return record->status <= RECORD_SUPERSEDED;
}

bool record_is_of_kind(const struct record *record, const char *api_version, const char *kind)
{
    return text_equal(record->kind, kind) && api_groups_are_same(record->api_version, api_version);
}

bool record_is_at(const struct record *record, const json_t *place)
{
    return json_same(json_object_get(record->place, "at"), json_object_get(place, "at"));
}

bool record_is_foreign(const struct record *record, const char *holder, unsigned kind_traits,
                       const struct object *object)
{
    const char *marked =
        object && !(kind_traits & KIND_UNMARKABLE) ? object_mark(object, MARK_HOLDER) : NULL;
    if (!marked)
        return record->status == RECORD_RELEASED;
    bool is_as_left = text_equal(marked, record->former_holder) &&
                      object_generation(object) == record->generation &&
                      !object_mark(object, MARK_RETAINED);
    return !is_as_left && !text_equal(marked, holder) && !text_equal(marked, record->claimed_from);
}

static bool has_tags_as_sent(const struct record *record, const struct kind *kind,
                             const struct object *object)
{
    json_t *sent = kind->tags_path ? json_at(record->sent, kind->tags_path) : NULL;
    const char *key;
    json_t *value;
    json_object_foreach (sent, key, value)
        if (!json_same(value, json_object_get(json_at(object->fields, kind->tags_path), key)))
            return false;
    return json_object_size(sent) > 0;
}

bool record_has_lost_name(const struct record *record, const char *stack, const struct kind *kind,
                          const struct object *object)
{
    if (!(kind->traits & KIND_NAME_IS_IDENTITY))
        return false;
    /* Another stack's marks mean a handover, unless ours was being deleted. */
    const char *marked = object_mark(object, MARK_STACK);
    if (marked)
        return record->is_deleting && !mark_is_of(marked, stack);

    /* With every mark gone, it is ours only on other evidence. */
    bool was_made_marked = (kind->traits & KIND_CREATE_MARKS) && !record->operation.has_created;
    bool was_marked = (record->was_ready || was_made_marked) && !record->read_only &&
                      !record->is_adopted_now && !record_is_intent(record) &&
                      !record->operation.marked_at;
    if (!was_marked || !json_is_blank(object->marks))
        return false;
    return object->created_at ? object->created_at > record->since
                              : !has_tags_as_sent(record, kind, object);
}

char *object_label(const json_t *place, const char *kind, const char *id)
{
    AUTO_FREE char *at = json_canonical(json_object_get(place, "at"));
    return text_format("%s/%s/%s", at, kind, id);
}

char *record_label(const struct record *record)
{
    return object_label(record->place, record->kind, record->id ?: record->token);
}

unsigned record_safeguards(const struct record *record)
{
    return (record->retain ? SAFEGUARD_RETAIN : 0) | (record->protect ? SAFEGUARD_PROTECT : 0) |
           (record->never_replace ? SAFEGUARD_NEVER_REPLACE : 0) |
           (record->keeps_data ? SAFEGUARD_KEEP_DATA : 0);
}

void record_set_safeguards(struct record *record, unsigned safeguards)
{
    record->retain = safeguards & SAFEGUARD_RETAIN;
    record->protect = safeguards & SAFEGUARD_PROTECT;
    record->never_replace = safeguards & SAFEGUARD_NEVER_REPLACE;
    record->keeps_data = safeguards & SAFEGUARD_KEEP_DATA;
}

void record_take_policies(struct record *record, const struct lifecycle *lifecycle,
                          const json_t *delete_options)
{
    /* No apply keeps a superseded object, so nothing else could lift what refuses its delete. */
    unsigned kept = record_safeguards(record);
    if (record->status != RECORD_CURRENT)
        kept &= ~(unsigned)(SAFEGUARD_PROTECT | SAFEGUARD_NEVER_REPLACE);
    record_set_safeguards(record, kept | lifecycle_safeguards(lifecycle));
    record->read_only = lifecycle->read_only;
    record->retains_alone = lifecycle->retains_alone && lifecycle->retain;
    slot_share(&record->delete_options, delete_options);
    slot_share(&record->ignore_drift, lifecycle->ignore_drift);
}

json_t *record_manifest(const struct record *record)
{
    json_auto_t *header =
        json_pack("{s:s, s:s, s:{s:s*, s:s*}}", "apiVersion", record->api_version, "kind",
                  record->kind, "metadata", "name", record->name, "namespace", record->namespace);
    json_object_update(json_object_get(header, "metadata"), record->metadata);
    return json_overlay(header, record->sent);
}

json_t *record_marks(const struct record *record, const char *stack, const char *holder,
                     bool is_retained)
{
    AUTO_FREE char *stack_mark = mark_value(stack);
    AUTO_FREE char *node_mark = mark_value(record->node);
    AUTO_FREE char *generation = text_format("%" PRId64, record->generation);
    return json_pack("{s:s, s:s, s:s, s:s, s:s, s:s*}", MARK_STACK, stack_mark, MARK_NODE,
                     node_mark, MARK_HOLDER, holder, MARK_TOKEN, record->token, MARK_GENERATION,
                     generation, MARK_RETAINED, is_retained ? "true" : NULL);
}
