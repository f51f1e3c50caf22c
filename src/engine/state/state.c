#include "engine/state/edit.h"

#include "base/digest.h"
#include "base/slot.h"

#include <string.h>

enum { ID_BYTES = 16, HASH_KEY_BYTES = 32 };

static void index_add(struct state *state, const char *aspect, const char *value, size_t position)
{
    if (!value)
        return;
    json_t *by_value = json_object_get(state->index, aspect);
    json_t *positions = json_object_get(by_value, value);
    if (!positions) {
        positions = json_array();
        json_object_set_new(by_value, value, positions);
    }
    for (size_t i = 0; i < json_array_size(positions); i++)
        if ((size_t)json_integer_value(json_array_get(positions, i)) == position)
            return;
    json_array_append_new(positions, json_integer((json_int_t)position));
}

static const json_t *index_get(const struct state *state, const char *aspect, const char *value)
{
    return json_object_get(json_object_get(state->index, aspect), value ?: "");
}

static void add_indexed(const struct state *state, const char *aspect, const char *value,
                        struct record_list *list)
{
    const json_t *positions = index_get(state, aspect, value);
    for (size_t i = 0; i < json_array_size(positions); i++) {
        struct record *record =
            state->records.items[json_integer_value(json_array_get(positions, i))];
        if (record->status != RECORD_GONE)
            record_list_add(list, record);
    }
}

static size_t position_of(const struct state *state, const char *token)
{
    return (size_t)json_integer_value(json_array_get(index_get(state, "token", token), 0));
}

static size_t append_record(struct state *state, struct record *record)
{
    size_t position = state->records.count;
    record_list_add(&state->records, record);
    index_add(state, "token", record->token, position);
    index_add(state, "node", record->node, position);
    index_add(state, "id", record->id, position);
    return position;
}

json_t *header_new(void)
{
    AUTO_FREE char *holder = random_hex(ID_BYTES);
    AUTO_FREE char *hash_key = random_hex(HASH_KEY_BYTES);
    return json_pack("{s:i, s:s, s:s}", "format", STATE_FORMAT, "holder", holder, "hashKey",
                     hash_key);
}

static bool check_header(const json_t *header, struct error *err)
{
    json_int_t format = json_integer_value(json_object_get(header, "format"));
    if (format > STATE_FORMAT) {
        error_format(err, ERROR_STATE, "the state has format %lld, and this stackctl knows only %d",
                     (long long)format, STATE_FORMAT);
        return error_hint(err, "use a newer stackctl");
    }
    if (format < 1 || !json_text_at(header, "holder") || !json_text_at(header, "hashKey"))
        return error_set(err, ERROR_STATE, "the state is damaged: its header is malformed");
    return true;
}

bool state_load(struct state *state, const json_t *entries, struct error *err)
{
    *state = (struct state){
        .header = json_copy(json_object_get(entries, HEADER_ENTRY)),
        .index = json_pack("{s{}, s{}, s{}, s{}}", "token", "node", "id", "name"),
    };
    if (!check_header(state->header, err))
        return false;

    const char *name;
    json_t *entry;
    json_object_foreach ((json_t *)entries, name, entry) {
        if (!text_starts_with(name, RECORD_ENTRY_PREFIX))
            continue;
        struct record *record;
        if (!record_from_json(entry, &record, err))
            return error_wrap(err, "the state is damaged: record %s", name);

        size_t position = append_record(state, record);
        if (!text_equal(name + strlen(RECORD_ENTRY_PREFIX), record->token))
            return error_set(err, ERROR_STATE, "the state is damaged: record %s has another token",
                             name);
        index_add(state, "name", record->name, position);
    }
    state->stored_count = state->records.count;
    return true;
}

void state_release(struct state *state)
{
    for (size_t i = 0; i < state->records.count; i++)
        record_free(state->records.items[i]);
    record_list_release(&state->records);
    record_list_release(&state->dirty);
    json_decref(state->header);
    json_decref(state->index);
    json_decref(state->dependents);
    *state = (struct state){0};
}

const char *state_holder(const struct state *state)
{
    return json_text_at(state->header, "holder");
}

void state_add(struct state *state, struct record *record)
{
    record->token = record->token ?: random_hex(ID_BYTES);
    append_record(state, record);
    state_touch(state, record);
}

static void index_dependencies(struct state *state, const struct record *record)
{
    for (size_t i = 0; i < record_dependency_count(record); i++) {
        const char *token = record_dependency(record, i);
        if (!json_object_get(state->dependents, token))
            json_object_set_new(state->dependents, token, json_object());
        json_object_set_new(json_object_get(state->dependents, token), record->token, json_true());
    }
}

/* Most runs merge nothing, and one that finds every object gone merges every record. */
static struct record_list dependents_of(struct state *state, const struct record *record)
{
    if (!state->dependents) {
        state->dependents = json_object();
        for (size_t i = 0; i < state->records.count; i++)
            index_dependencies(state, state->records.items[i]);
    }
    struct record_list list = {0};
    const char *token;
    json_t *member;
    json_object_foreach (json_object_get(state->dependents, record->token), token, member)
        record_list_add(&list, state->records.items[position_of(state, token)]);
    return list;
}

void state_touch(struct state *state, struct record *record)
{
    if (state->dependents)
        index_dependencies(state, record);
    if (!record->is_dirty)
        record_list_add(&state->dirty, record);
    record->is_dirty = true;
}

void state_set_status(struct state *state, struct record *record, enum record_status status)
{
    /* What was sent to an object says nothing of it once another holder can write to it. */
    if (status == RECORD_RELEASED)
        operation_clear(&record->operation, false);
    record->status = status;
    state_touch(state, record);
}

void state_merge(struct state *state, struct record *from, const struct record *to)
{
    state_set_status(state, from, RECORD_GONE);
    AUTO_RECORDS dependents = dependents_of(state, from);
    for (size_t i = 0; i < dependents.count; i++) {
        struct record *dependent = dependents.items[i];
        json_t **lists[] = {&dependent->dependencies, &dependent->late_dependencies};
        for (size_t j = 0; dependent != to && j < COUNT_OF(lists); j++) {
            if (!json_strings_have(*lists[j], from->token))
                continue;
            slot_take(lists[j], json_copy(*lists[j]));
            json_strings_add(*lists[j], to->token);
            state_touch(state, dependent);
        }
    }
}

static bool is_of_object(const struct record *record, const char *api_version, const char *kind,
                         const json_t *place, const char *id)
{
    return text_equal(record->id, id) && record_is_of_kind(record, api_version, kind) &&
           record_is_at(record, place);
}

void state_bind(struct state *state, struct record *record, const struct object *object)
{
    slot_share(&record->identity, object->identity);
    slot_copy_text(&record->id, object->id);
    if (object->key)
        slot_share(&record->key, object->key);
    index_add(state, "id", record->id, position_of(state, record->token));
    state_touch(state, record);

    AUTO_RECORDS namesakes = {0};
    add_indexed(state, "id", record->id, &namesakes);
    for (size_t i = 0; i < namesakes.count; i++) {
        struct record *other = namesakes.items[i];
        if (other != record &&
            is_of_object(other, record->api_version, record->kind, record->place, record->id))
            state_merge(state, other, record);
    }
}

void state_move(struct state *state, struct record *record, const char *node)
{
    slot_copy_text(&record->node, node);
    index_add(state, "node", record->node, position_of(state, record->token));
    state_touch(state, record);
}

struct record *state_by_token(const struct state *state, const char *token)
{
    AUTO_RECORDS matches = {0};
    add_indexed(state, "token", token, &matches);
    return matches.count ? matches.items[0] : NULL;
}

struct record *state_by_id(const struct state *state, const struct kind *kind, const json_t *place,
                           const char *id)
{
    AUTO_RECORDS namesakes = {0};
    add_indexed(state, "id", id, &namesakes);
    for (size_t i = 0; i < namesakes.count; i++)
        if (is_of_object(namesakes.items[i], kind->api_version, kind->name, place, id))
            return namesakes.items[i];
    return NULL;
}

struct record_list state_all_of_node(const struct state *state, const char *node)
{
    AUTO_RECORDS indexed = {0};
    add_indexed(state, "node", node, &indexed);

    struct record_list list = {0};
    for (size_t i = 0; i < indexed.count; i++)
        if (text_equal(indexed.items[i]->node, node))
            record_list_add(&list, indexed.items[i]);
    return list;
}

struct record *state_of_node(const struct state *state, const char *node, enum record_status status)
{
    AUTO_RECORDS all = state_all_of_node(state, node);
    struct record *newest = NULL;
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i]->status == status &&
            (!newest || all.items[i]->generation > newest->generation))
            newest = all.items[i];
    return newest;
}

struct record *state_object_of(const struct state *state, const char *node)
{
    return state_of_node(state, node, RECORD_CURRENT)
               ?: state_of_node(state, node, RECORD_RELEASED);
}

struct record_list state_stored_as(const struct state *state, const struct kind *kind,
                                   const char *name)
{
    AUTO_RECORDS indexed = {0};
    add_indexed(state, "name", name, &indexed);

    struct record_list list = {0};
    for (size_t i = 0; i < indexed.count; i++)
        if (record_is_of_kind(indexed.items[i], kind->api_version, kind->name))
            record_list_add(&list, indexed.items[i]);
    return list;
}

json_t *state_take_changes(struct state *state, const json_t *entries)
{
    json_t *changes = json_object();
    for (size_t i = 0; i < state->dirty.count; i++) {
        struct record *record = state->dirty.items[i];
        AUTO_FREE char *name = text_format(RECORD_ENTRY_PREFIX "%s", record->token);
        json_auto_t *entry =
            record->status == RECORD_GONE || record->is_transient ? NULL : record_to_json(record);
        if (!json_same(entry, json_object_get(entries, name)))
            json_object_set(changes, name, entry ? entry : json_null());
        record->is_dirty = false;
    }
    record_list_release(&state->dirty);

    if (!json_same(state->header, json_object_get(entries, HEADER_ENTRY)))
        json_object_set_new(changes, HEADER_ENTRY, json_copy(state->header));
    return changes;
}

json_t *header_reads_of(const json_t *header, const char *other)
{
    if (!other || !json_strings_have(json_object_get(header, "reads"), other))
        return NULL;
    const json_t *labels = json_object_get(json_object_get(header, "readsObjects"), other);
    return labels ? json_strings_sorted(labels) : json_pack("[s]", READS_WHOLE_STACK);
}
