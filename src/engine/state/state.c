#include "engine/state/state.h"

#include "base/digest.h"
#include "base/slot.h"

#include <string.h>

enum { ID_BYTES = 16, HASH_KEY_BYTES = 32 };

static void index_add(struct ledger *ledger, const char *aspect, const char *value, size_t position)
{
    if (!value)
        return;
    AUTO_FREE char *label = text_format("%s:%s", aspect, value);
    json_t *positions = json_object_get(ledger->index, label);
    if (!positions) {
        positions = json_array();
        json_object_set_new(ledger->index, label, positions);
    }
    for (size_t i = 0; i < json_array_size(positions); i++)
        if ((size_t)json_integer_value(json_array_get(positions, i)) == position)
            return;
    json_array_append_new(positions, json_integer((json_int_t)position));
}

static const json_t *index_get(const struct ledger *ledger, const char *aspect, const char *value)
{
    AUTO_FREE char *label = text_format("%s:%s", aspect, value ? value : "");
    return json_object_get(ledger->index, label);
}

static void add_indexed(const struct ledger *ledger, const char *aspect, const char *value,
                        struct record_list *list)
{
    const json_t *positions = index_get(ledger, aspect, value);
    for (size_t i = 0; i < json_array_size(positions); i++) {
        struct record *record =
            ledger->records.items[json_integer_value(json_array_get(positions, i))];
        if (record->status != RECORD_GONE)
            record_list_add(list, record);
    }
}

static size_t position_of(const struct ledger *ledger, const char *token)
{
    return (size_t)json_integer_value(json_array_get(index_get(ledger, "token", token), 0));
}

static size_t append_record(struct ledger *ledger, struct record *record)
{
    size_t position = ledger->records.count;
    record_list_add(&ledger->records, record);
    index_add(ledger, "token", record->token, position);
    index_add(ledger, "node", record->node, position);
    index_add(ledger, "id", record->id, position);
    return position;
}

json_t *heading_new(void)
{
    AUTO_FREE char *holder = random_hex(ID_BYTES);
    AUTO_FREE char *hash_key = random_hex(HASH_KEY_BYTES);
    return json_pack("{s:i, s:s, s:s}", "format", STATE_FORMAT, "holder", holder, "hashKey",
                     hash_key);
}

static bool check_heading(const json_t *heading, struct error *err)
{
    json_int_t format = json_integer_value(json_object_get(heading, "format"));
    if (format > STATE_FORMAT) {
        error_format(err, ERROR_STATE, "the state has format %lld, and this stackctl knows only %d",
                     (long long)format, STATE_FORMAT);
        return error_hint(err, "use a newer stackctl");
    }
    if (format < 1 || !json_text_at(heading, "holder") || !json_text_at(heading, "hashKey"))
        return error_set(err, ERROR_STATE, "the state is damaged: its heading is malformed");
    return true;
}

bool ledger_load(struct ledger *ledger, const json_t *entries, struct error *err)
{
    *ledger = (struct ledger){
        .heading = json_copy(json_object_get(entries, HEADING_ENTRY)),
        .index = json_object(),
    };
    if (!check_heading(ledger->heading, err))
        return false;

    const char *name;
    json_t *entry;
    json_object_foreach ((json_t *)entries, name, entry) {
        if (!text_starts_with(name, RECORD_ENTRY_PREFIX))
            continue;
        struct record *record;
        if (!record_from_json(entry, &record, err))
            return error_wrap(err, "the state is damaged: record %s", name);

        size_t position = append_record(ledger, record);
        if (!text_equal(name + strlen(RECORD_ENTRY_PREFIX), record->token))
            return error_set(err, ERROR_STATE, "the state is damaged: record %s has another token",
                             name);
        index_add(ledger, "name", record->name, position);
    }
    ledger->stored_count = ledger->records.count;
    return true;
}

void ledger_release(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->records.count; i++)
        record_free(ledger->records.items[i]);
    record_list_release(&ledger->records);
    record_list_release(&ledger->dirty);
    json_decref(ledger->heading);
    json_decref(ledger->index);
    json_decref(ledger->dependents);
    *ledger = (struct ledger){0};
}

const char *ledger_holder(const struct ledger *ledger)
{
    return json_text_at(ledger->heading, "holder");
}

void ledger_add(struct ledger *ledger, struct record *record)
{
    record->token = random_hex(ID_BYTES);
    append_record(ledger, record);
    ledger_touch(ledger, record);
}

static void index_dependencies(struct ledger *ledger, const struct record *record)
{
    for (size_t i = 0; i < json_array_size(record->dependencies); i++) {
        const char *token = json_string_value(json_array_get(record->dependencies, i));
        if (!json_object_get(ledger->dependents, token))
            json_object_set_new(ledger->dependents, token, json_object());
        json_object_set_new(json_object_get(ledger->dependents, token), record->token, json_true());
    }
}

/* Most runs merge nothing, and one that finds every object gone merges every record. */
static struct record_list dependents_of(struct ledger *ledger, const struct record *record)
{
    if (!ledger->dependents) {
        ledger->dependents = json_object();
        for (size_t i = 0; i < ledger->records.count; i++)
            index_dependencies(ledger, ledger->records.items[i]);
    }
    struct record_list list = {0};
    const char *token;
    json_t *member;
    json_object_foreach (json_object_get(ledger->dependents, record->token), token, member) {
        struct record *dependent = ledger->records.items[position_of(ledger, token)];
        if (json_strings_have(dependent->dependencies, record->token))
            record_list_add(&list, dependent);
    }
    return list;
}

void ledger_touch(struct ledger *ledger, struct record *record)
{
    if (ledger->dependents)
        index_dependencies(ledger, record);
    if (!record->is_dirty)
        record_list_add(&ledger->dirty, record);
    record->is_dirty = true;
}

void ledger_set_status(struct ledger *ledger, struct record *record, enum record_status status)
{
    record->status = status;
    ledger_touch(ledger, record);
}

void ledger_merge(struct ledger *ledger, struct record *from, const struct record *to)
{
    ledger_set_status(ledger, from, RECORD_GONE);
    AUTO_RECORDS dependents = dependents_of(ledger, from);
    for (size_t i = 0; i < dependents.count; i++) {
        struct record *dependent = dependents.items[i];
        if (dependent == to)
            continue;
        slot_take(&dependent->dependencies, json_copy(dependent->dependencies));
        json_strings_add(dependent->dependencies, to->token);
        ledger_touch(ledger, dependent);
    }
}

static bool is_of_object(const struct record *record, const char *api_version, const char *kind,
                         const json_t *place, const char *id)
{
    return text_equal(record->id, id) && record_is_of_kind(record, api_version, kind) &&
           record_is_at(record, place);
}

void ledger_bind(struct ledger *ledger, struct record *record, const struct object *object)
{
    slot_share(&record->identity, object->identity);
    slot_copy_text(&record->id, object->id);
    if (object->key)
        slot_share(&record->key, object->key);
    index_add(ledger, "id", record->id, position_of(ledger, record->token));
    ledger_touch(ledger, record);

    AUTO_RECORDS namesakes = {0};
    add_indexed(ledger, "id", record->id, &namesakes);
    for (size_t i = 0; i < namesakes.count; i++) {
        struct record *other = namesakes.items[i];
        if (other != record &&
            is_of_object(other, record->api_version, record->kind, record->place, record->id))
            ledger_merge(ledger, other, record);
    }
}

void ledger_move(struct ledger *ledger, struct record *record, const char *node)
{
    slot_copy_text(&record->node, node);
    index_add(ledger, "node", record->node, position_of(ledger, record->token));
    ledger_touch(ledger, record);
}

struct record *ledger_by_token(const struct ledger *ledger, const char *token)
{
    AUTO_RECORDS matches = {0};
    add_indexed(ledger, "token", token, &matches);
    return matches.count ? matches.items[0] : NULL;
}

struct record *ledger_by_id(const struct ledger *ledger, const struct kind *kind,
                            const json_t *place, const char *id)
{
    AUTO_RECORDS namesakes = {0};
    add_indexed(ledger, "id", id, &namesakes);
    for (size_t i = 0; i < namesakes.count; i++)
        if (is_of_object(namesakes.items[i], kind->api_version, kind->name, place, id))
            return namesakes.items[i];
    return NULL;
}

struct record_list ledger_all_of_node(const struct ledger *ledger, const char *node)
{
    AUTO_RECORDS indexed = {0};
    add_indexed(ledger, "node", node, &indexed);

    struct record_list list = {0};
    for (size_t i = 0; i < indexed.count; i++)
        if (text_equal(indexed.items[i]->node, node))
            record_list_add(&list, indexed.items[i]);
    return list;
}

struct record *ledger_of_node(const struct ledger *ledger, const char *node,
                              enum record_status status)
{
    AUTO_RECORDS all = ledger_all_of_node(ledger, node);
    struct record *newest = NULL;
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i]->status == status &&
            (!newest || all.items[i]->generation > newest->generation))
            newest = all.items[i];
    return newest;
}

struct record_list ledger_stored_as(const struct ledger *ledger, const struct kind *kind,
                                    const char *name)
{
    AUTO_RECORDS indexed = {0};
    add_indexed(ledger, "name", name, &indexed);

    struct record_list list = {0};
    for (size_t i = 0; i < indexed.count; i++)
        if (record_is_of_kind(indexed.items[i], kind->api_version, kind->name))
            record_list_add(&list, indexed.items[i]);
    return list;
}

json_t *ledger_take_changes(struct ledger *ledger, const json_t *entries)
{
    json_t *changes = json_object();
    for (size_t i = 0; i < ledger->dirty.count; i++) {
        struct record *record = ledger->dirty.items[i];
        AUTO_FREE char *name = text_format(RECORD_ENTRY_PREFIX "%s", record->token);
        json_auto_t *entry = record->status == RECORD_GONE ? NULL : record_to_json(record);
        if (!json_same(entry, json_object_get(entries, name)))
            json_object_set(changes, name, entry ? entry : json_null());
        record->is_dirty = false;
    }
    record_list_release(&ledger->dirty);

    if (!json_same(ledger->heading, json_object_get(entries, HEADING_ENTRY)))
        json_object_set_new(changes, HEADING_ENTRY, json_copy(ledger->heading));
    return changes;
}
