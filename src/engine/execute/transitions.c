#include "engine/execute/transitions.h"

#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/execute/dependencies.h"
#include "engine/state/conceal.h"
#include "engine/state/edit.h"
#include "graph/expand/terms.h"
#include "resource/marks.h"

#include <string.h>
#include <sys/param.h>

static struct state *state_of(const struct node_task *node)
{
    return &node->task.run->state;
}

json_t *transition_marks(const struct node_task *node, const struct record *record)
{
    return record_marks(record, node->task.run->session->name, state_holder(state_of(node)), false);
}

static int64_t next_generation(const struct node_task *node, const struct record *except)
{
    int64_t highest = 0;
    AUTO_RECORDS records = state_all_of_node(state_of(node), node->item->key);
    for (size_t i = 0; i < records.count; i++)
        if (records.items[i] != except)
            highest = MAX(highest, records.items[i]->generation);
    return highest + 1;
}

/* NULL if there are none, or the managed fields have them already. */
static json_t *labels_and_annotations(const struct node_task *node)
{
    const json_t *metadata = json_object_get(node->item->manifest, "metadata");
    json_auto_t *both = json_pack("{s:O*, s:O*}", "labels", json_at(metadata, "labels"),
                                  "annotations", json_at(metadata, "annotations"));
    bool is_needed = json_object_size(both) && !json_at(node->prepared.desired.fields, "metadata");
    return is_needed ? placeholder_display(both) : NULL;
}

static void take_metadata(const struct node_task *node, struct record *record)
{
    slot_copy_text(&record->api_version, node->prepared.call.kind->api_version);
    slot_copy_text(&record->namespace, json_text_at(node->prepared.manifest, "metadata.namespace"));
    slot_copy_text(&record->name, json_text_at(node->prepared.manifest, "metadata.name"));
    slot_take(&record->metadata, labels_and_annotations(node));
    slot_share(&record->place, node->prepared.place);
}

struct record *transition_new_record(struct node_task *node, enum record_status status)
{
    struct record *record = NEW(struct record);
    record->node = text_copy(node->item->key);
    record->driver = text_copy(node->prepared.call.driver->ops->name);
    record->kind = text_copy(node->prepared.call.kind->name);
    record->status = status;
    record->generation = next_generation(node, NULL);
    take_metadata(node, record);
    record_take_policies(record, &node->prepared.lifecycle, node->prepared.desired.delete_options);
    state_add(state_of(node), record);
    dependencies_widen(node, record);
    return record;
}

/* A record of an object that was there before, and so may hold data. */
static struct record *record_existing(struct node_task *node, enum record_status status,
                                      const struct object *object)
{
    struct record *record = transition_new_record(node, status);
    record->was_seen = record->was_ready = true;
    dependencies_assume_any(node, record);
    state_bind(state_of(node), record, object);
    return record;
}

void transition_promote(struct node_task *node, const struct observed *observed,
                        struct record *record)
{
    struct state *state = state_of(node);
    AUTO_RECORDS records = state_all_of_node(state, node->item->key);
    for (size_t i = 0; i < records.count; i++) {
        struct record *other = records.items[i];
        if (other == record ||
            (other->status != RECORD_CURRENT && other->status != RECORD_RELEASED))
            continue;
        if (other == observed->current.record && !observed->current.object &&
            !observed->current.is_going) {
            state_merge(state, other, record);
        } else if (other->status == RECORD_CURRENT) {
            other->is_replaced_now = other == observed->current.record;
            other->may_be_replaced =
                node_may_replace(node, NULL) || node->task.run->options->is_rollback;
            other->is_fallback = node->task.run->options->defers_cleanup && !other->is_tentative;
            state_set_status(state, other, RECORD_SUPERSEDED);
        }
    }
    state_set_status(state, record, RECORD_CURRENT);
}

void transition_take_older(struct node_task *node, const struct observed *observed)
{
    for (size_t i = 0; i < observed->older.count; i++) {
        const struct object *object = observed->older.items[i];
        struct record *record = record_existing(node, RECORD_SUPERSEDED, object);
        record->generation = object_generation(object);
        /* Whatever consent there was to losing its data was lost with the state. */
        record->retain |= (node->prepared.call.kind->traits & KIND_HOLDS_DATA) &&
                          !node_may_replace(node, observed->intent);
        slot_copy_text(&record->former_holder, object_mark(object, MARK_HOLDER));
        slot_copy_text(&node->result.abandoned_by, record->former_holder);
    }
}

struct record *transition_begin_claim(struct node_task *node, const struct observed *observed,
                                      json_t **marks)
{
    const struct candidate *candidate = &observed->candidate;
    transition_take_older(node, observed);
    struct record *record = candidate->record
                                ? candidate->record
                                : record_existing(node, RECORD_ADOPTING, candidate->object);

    const char *former_stack = object_mark(candidate->object, MARK_STACK);
    if (former_stack && !mark_is_of(former_stack, node->task.run->session->name)) {
        record->was_anothers = true;
        state_touch(state_of(node), record);
    }

    /* Otherwise the record itself changes only once the marks have, so that a crash leaves it as it
     * was. */
    struct record claimed = *record;
    claimed.node = (char *)node->item->key;
    claimed.generation = MAX(object_generation(candidate->object), next_generation(node, record));
    if (!candidate->record)
        record->generation = claimed.generation;
    *marks = transition_marks(node, &claimed);
    return record;
}

static void move_leftovers(struct node_task *node, const struct record *moved)
{
    if (!walk_lacks_node(node->walk, moved->node))
        return;
    AUTO_RECORDS records = state_all_of_node(state_of(node), moved->node);
    for (size_t i = 0; i < records.count; i++)
        if (records.items[i] != moved && records.items[i]->status == RECORD_SUPERSEDED &&
            !records.items[i]->removal)
            state_move(state_of(node), records.items[i], node->item->key);
}

void transition_use_up_take_over(struct node_task *node)
{
    if (!node->prepared.lifecycle.take_over)
        return;
    json_t *header = state_of(node)->header;
    json_auto_t *used = json_pack("{s:s}", node->item->key, node->prepared.lifecycle.take_over);
    json_put(header, "takeOvers", json_overlay(json_object_get(header, "takeOvers"), used));
}

void transition_end_claim(struct node_task *node, const struct observed *observed,
                          struct record *record, const json_t *marks)
{
    const struct object *object = observed->candidate.object;
    struct state *state = state_of(node);
    record->is_adopted_now |= !ownership_is_held(observed->candidate.ownership);
    node->has_taken_over = node_takes_over(node);
    transition_use_up_take_over(node);
    /* It was there before this revision, if it has to be adopted. */
    record->is_tentative &= !record->is_adopted_now;
    if (node->task.run->options->defers_cleanup && !record->former_node &&
        !text_equal(record->node, node->item->key))
        record->former_node = text_copy(record->node);
    move_leftovers(node, record);
    state_move(state, record, node->item->key);
    state_bind(state, record, object);
    record->generation = strtoll(json_text_at(marks, MARK_GENERATION), NULL, 10);
    record->is_replaced_now = record->is_deleting = record->is_moving = false;
    record->blocks = NULL;
    slot_copy_text(&record->why, NULL);
    slot_copy_text(&record->former_holder, NULL);
    slot_copy_text(&record->claimed_from, object_mark(object, MARK_HOLDER));
    dependencies_widen(node, record);
    transition_promote(node, observed, record);
}

bool transition_observed(struct node_task *node, struct current *current, struct error *err)
{
    struct state *state = state_of(node);
    struct record *record = current->record;
    if (!record)
        return true;
    if (current->is_foreign && record->operation.has_created && !record->operation.was_ours) {
        /* Some create calls succeed on an object that exists: it was never ours. */
        bool was_sent_by_this_task = node->task.change->has_written;
        node->task.change->has_written = false;
        state_set_status(state, record, RECORD_GONE);
        if (was_sent_by_this_task)
            return error_set(err, ERROR_EXISTS, "%s \"%s\" was made by another at the same time",
                             record->kind, record->id);
    }
    /* It could only be taken in order to be deleted, so it stays with its holder. */
    bool is_left = current->is_foreign && current->object && node_takes_over(node) &&
                   !node_shares_kind_and_place(node, record);
    if (is_left && record->status != RECORD_GONE)
        state_set_status(state, record, RECORD_RELEASED);
    if (is_left || record->status == RECORD_GONE) {
        object_free(current->object);
        *current = (struct current){0};
    }
    if (!current->object || current->is_foreign)
        return true;

    if (!record->was_seen)
        state_bind(state, record, current->object);
    record->was_seen = true;
    record->described = current->kind;
    if (text_equal(object_mark(current->object, MARK_HOLDER), state_holder(state))) {
        record->operation.was_ours = record->operation.has_created;
        if (!node->task.run->is_dry)
            slot_copy_text(&record->claimed_from, NULL);
    }
    state_set_status(state, record, RECORD_CURRENT);
    return true;
}

/* What was passed over stays in the record as it was, and a generated name as it really is. */
static json_t *fields_to_record(const struct node_task *node, const struct observed *observed)
{
    const struct current *current = &observed->current;
    if (!json_array_size(node->prepared.passed_over))
        return json_share(node->prepared.concealed);

    json_t *sent = json_deep_copy(node->prepared.concealed);
    for (size_t i = 0; i < json_array_size(node->prepared.passed_over); i++) {
        const char *path = json_string_value(json_array_get(node->prepared.passed_over, i));
        bool is_name = text_equal(path, node->prepared.call.kind->name_path);
        json_put(
            sent, path,
            json_share(json_at(is_name ? current->object->fields : current->record->sent, path)));
    }
    return sent;
}

void transition_accept_read_back(struct node_task *node, const struct current *current)
{
    struct record *record = current->record;
    if (!(current->kind->traits & KIND_REWRITES_VALUES))
        return;
    const json_t *notes = current->comparison.notes;
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (text_equal(json_text_at(json_array_get(notes, i), "note"), "rewritten"))
            run_warn(
                node->task.run, node->item->key,
                "the service accepted %s, but shows another value; drift is judged against that",
                json_text_at(json_array_get(notes, i), "path"));
    slot_share(&record->unverified, current->comparison.accepted);
    slot_take(&record->read_back, NULL);
    record->first_sent_at = 0;
    record->was_refused_in_place = false;
}

static json_t *still_unverified(const struct current *current)
{
    json_t *kept = NULL;
    for (size_t i = 0; i < json_array_size(current->comparison.notes); i++) {
        const char *path = json_text_at(json_array_get(current->comparison.notes, i), "path");
        json_t *value = json_object_get(current->record->unverified, path);
        if (!value)
            continue;
        kept = kept ? kept : json_object();
        json_object_set(kept, path, value);
    }
    return kept;
}

void transition_confirm(struct node_task *node, const struct observed *observed)
{
    struct record *record = observed->current.record;
    const struct object *object = observed->current.object;
    take_metadata(node, record);
    slot_take(&record->sent, fields_to_record(node, observed));
    slot_take(&record->unverified, still_unverified(&observed->current));
    transition_accept_read_back(node, &observed->current);
    slot_take(&record->operation.paths, NULL);
    if (object->state != OBJECT_PENDING)
        slot_take(&record->pending, NULL);
    record->operation.marked_at = 0;
    slot_share(&record->key, object->key);
    record->is_deleting = false;
    record_set_safeguards(record, lifecycle_safeguards(&node->prepared.lifecycle));
    slot_take(&record->ready_when, terms_of_item(node->item));
    if (!node->prepared.awaits_peers)
        slot_take(&record->unconfirmed, NULL);

    if (object->state == OBJECT_PENDING)
        dependencies_widen(node, record);
    else
        dependencies_set(node, record);
}

const struct object *transition_read(struct node_task *node, const struct observed *observed)
{
    const struct candidate *candidate = &observed->candidate;
    if (!candidate->object)
        return observed->current.object;

    if (candidate->record)
        candidate->record->read_by = node->item->key;
    struct record *former = state_of_node(state_of(node), node->item->key, RECORD_CURRENT);
    if (former && former != candidate->record)
        state_set_status(state_of(node), former, RECORD_SUPERSEDED);
    return candidate->object;
}

/* The record of the object that the other holder has put in place of the node's. */
static struct record *follow_candidate(struct node_task *node, const struct observed *observed)
{
    const struct current *current = &observed->current;
    struct record *record = observed->candidate.record;
    if (!record)
        record = record_existing(node, RECORD_RELEASED, observed->candidate.object);
    take_metadata(node, record);
    if (!current->record || current->record == record || current->record->status == RECORD_GONE)
        return record;

    record->generation = next_generation(node, record);
    /* For as long as the former one exists, it keeps what it depends on. */
    if (current->object)
        state_set_status(state_of(node), current->record, RECORD_RELEASED);
    else
        state_merge(state_of(node), current->record, record);
    return record;
}

const struct object *transition_release(struct node_task *node, const struct observed *observed)
{
    const struct candidate *candidate = &observed->candidate;
    const struct object *object = candidate->object ? candidate->object : observed->current.object;
    struct record *record =
        candidate->object ? follow_candidate(node, observed) : observed->current.record;
    state_set_status(state_of(node), record, RECORD_RELEASED);
    slot_copy_text(&record->former_holder, NULL);
    state_move(state_of(node), record, node->item->key);
    state_bind(state_of(node), record, object);
    dependencies_widen(node, record);
    node->task.run->has_released = true;
    return object;
}

/* The first release kept one hash for a whole list. If it still matches, the list is no edit. */
static void split_list_hashes(struct node_task *node, struct record *record)
{
    json_auto_t *paths = json_array();
    concealed_paths_collect(record->sent, paths);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        const json_t *finer = json_at(node->prepared.concealed, path);
        if (!json_is_array(finer) || !is_concealed(json_at(record->sent, path)))
            continue;
        json_auto_t *hash = conceal_hash(json_at(node->prepared.desired.fields, path),
                                         json_text_at(state_of(node)->header, "hashKey"));
        if (!json_equal(hash, json_at(record->sent, path)))
            continue;
        slot_take(&record->sent, json_deep_copy(record->sent));
        json_put(record->sent, path, json_share(finer));
    }
}

void transition_take_policies(struct node_task *node)
{
    AUTO_RECORDS records = state_all_of_node(state_of(node), node->item->key);
    for (size_t i = 0; i < records.count; i++) {
        struct record *record = records.items[i];
        if (!record_is_held(record) || record->removal)
            continue;
        record_take_policies(record, &node->prepared.lifecycle,
                             node->prepared.desired.delete_options);
        split_list_hashes(node, record);
        state_touch(state_of(node), record);
    }
}

bool transition_has_gone_first(const struct node_task *node)
{
    const struct state *state = state_of(node);
    for (size_t i = 0; node->walk->has_deleted_first && i < state->stored_count; i++)
        if (state->records.items[i]->is_replaced_now &&
            text_equal(state->records.items[i]->node, node->item->key))
            return true;
    return false;
}

void transition_accept(struct state *state)
{
    for (size_t i = 0; i < state->records.count; i++) {
        struct record *record = state->records.items[i];
        if (!record->is_tentative && !record->is_fallback && !record->former_node)
            continue;
        record->is_tentative = record->is_fallback = false;
        slot_copy_text(&record->former_node, NULL);
        state_touch(state, record);
    }
}
