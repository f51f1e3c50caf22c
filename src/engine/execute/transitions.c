#include "engine/execute/transitions.h"

#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/execute/dependencies.h"
#include "graph/expand/terms.h"
#include "resource/marks.h"

#include <string.h>
#include <sys/param.h>

static struct state *state_of(const struct job *job)
{
    return &job->task.run->state;
}

json_t *transition_marks(const struct job *job, const struct record *record)
{
    return record_marks(record, job->task.run->session->name, state_holder(state_of(job)), false);
}

static int64_t next_generation(const struct job *job, const struct record *except)
{
    int64_t highest = 0;
    AUTO_RECORDS records = state_all_of_node(state_of(job), job->item->key);
    for (size_t i = 0; i < records.count; i++)
        if (records.items[i] != except)
            highest = MAX(highest, records.items[i]->generation);
    return highest + 1;
}

/* NULL if there are none, or the managed fields have them already. */
static json_t *labels_and_annotations(const struct job *job)
{
    const json_t *metadata = json_object_get(job->item->manifest, "metadata");
    json_auto_t *both = json_pack("{s:O*, s:O*}", "labels", json_at(metadata, "labels"),
                                  "annotations", json_at(metadata, "annotations"));
    bool is_needed = json_object_size(both) && !json_at(job->desired.fields, "metadata");
    return is_needed ? placeholder_display(both) : NULL;
}

static void take_header(const struct job *job, struct record *record)
{
    slot_copy_text(&record->api_version, job->call.kind->api_version);
    slot_copy_text(&record->namespace, json_text_at(job->manifest, "metadata.namespace"));
    slot_copy_text(&record->name, json_text_at(job->manifest, "metadata.name"));
    slot_take(&record->metadata, labels_and_annotations(job));
    slot_share(&record->place, job->place);
}

struct record *transition_new_record(struct job *job, enum record_status status)
{
    struct record *record = NEW(struct record);
    record->node = text_copy(job->item->key);
    record->driver = text_copy(job->call.driver->ops->name);
    record->kind = text_copy(job->call.kind->name);
    record->status = status;
    record->generation = next_generation(job, NULL);
    take_header(job, record);
    record_take_policies(record, &job->lifecycle, job->desired.delete_options);
    state_add(state_of(job), record);
    dependencies_widen(job, record);
    return record;
}

/* A record of an object that was there before, and so may hold data. */
static struct record *record_existing(struct job *job, enum record_status status,
                                      const struct object *object)
{
    struct record *record = transition_new_record(job, status);
    record->was_seen = record->was_ready = true;
    dependencies_assume_any(job, record);
    state_bind(state_of(job), record, object);
    return record;
}

void transition_promote(struct job *job, struct record *record)
{
    struct state *state = state_of(job);
    AUTO_RECORDS records = state_all_of_node(state, job->item->key);
    for (size_t i = 0; i < records.count; i++) {
        struct record *other = records.items[i];
        if (other == record ||
            (other->status != RECORD_CURRENT && other->status != RECORD_RELEASED))
            continue;
        if (other == job->current.record && !job->current.object && !job->current.is_going) {
            state_merge(state, other, record);
        } else if (other->status == RECORD_CURRENT) {
            other->is_replaced_now = other == job->current.record;
            state_set_status(state, other, RECORD_SUPERSEDED);
        }
    }
    state_set_status(state, record, RECORD_CURRENT);
}

void transition_take_older(struct job *job)
{
    for (size_t i = 0; i < job->older.count; i++) {
        const struct object *object = job->older.items[i];
        struct record *record = record_existing(job, RECORD_SUPERSEDED, object);
        record->generation = object_generation(object);
        /* Whatever consent there was to losing its data was lost with the state. */
        record->retain |= (job->call.kind->traits & KIND_HOLDS_DATA) && !job_may_replace(job);
        slot_copy_text(&record->former_holder, object_mark(object, MARK_HOLDER));
        slot_copy_text(&job->abandoned_by, record->former_holder);
    }
}

struct record *transition_begin_claim(struct job *job, json_t **marks)
{
    const struct candidate *candidate = &job->candidate;
    transition_take_older(job);
    struct record *record = candidate->record
                                ? candidate->record
                                : record_existing(job, RECORD_ADOPTING, candidate->object);

    /* The record itself changes only once the marks have, so that a crash leaves it as it was. */
    struct record claimed = *record;
    claimed.node = (char *)job->item->key;
    claimed.generation = MAX(object_generation(candidate->object), next_generation(job, record));
    if (!candidate->record)
        record->generation = claimed.generation;
    *marks = transition_marks(job, &claimed);
    return record;
}

static void move_leftovers(struct job *job, const struct record *moved)
{
    if (!walk_lacks_node(job->walk, moved->node))
        return;
    AUTO_RECORDS records = state_all_of_node(state_of(job), moved->node);
    for (size_t i = 0; i < records.count; i++)
        if (records.items[i] != moved && records.items[i]->status == RECORD_SUPERSEDED &&
            !records.items[i]->removal)
            state_move(state_of(job), records.items[i], job->item->key);
}

void transition_use_up_take_over(struct job *job)
{
    if (!job->lifecycle.take_over)
        return;
    json_t *header = state_of(job)->header;
    json_auto_t *used = json_pack("{s:s}", job->item->key, job->lifecycle.take_over);
    json_put(header, "takeOvers", json_overlay(json_object_get(header, "takeOvers"), used));
}

void transition_end_claim(struct job *job, struct record *record, const json_t *marks)
{
    const struct object *object = job->candidate.object;
    struct state *state = state_of(job);
    record->is_adopted_now |= !ownership_is_held(job->candidate.ownership);
    job->has_taken_over = job_takes_over(job);
    transition_use_up_take_over(job);
    move_leftovers(job, record);
    state_move(state, record, job->item->key);
    state_bind(state, record, object);
    record->generation = strtoll(json_text_at(marks, MARK_GENERATION), NULL, 10);
    record->is_replaced_now = record->is_deleting = false;
    slot_copy_text(&record->why, NULL);
    slot_copy_text(&record->former_holder, NULL);
    slot_copy_text(&record->claimed_from, object_mark(object, MARK_HOLDER));
    dependencies_widen(job, record);
    transition_promote(job, record);
}

/* What was passed over stays in the record as it was, and a generated name as it really is. */
static json_t *fields_to_record(const struct job *job)
{
    const struct current *current = &job->current;
    if (!json_array_size(job->passed_over))
        return json_share(job->concealed);

    json_t *sent = json_deep_copy(job->concealed);
    for (size_t i = 0; i < json_array_size(job->passed_over); i++) {
        const char *path = json_string_value(json_array_get(job->passed_over, i));
        bool is_name = text_equal(path, job->call.kind->name_path);
        json_put(
            sent, path,
            json_share(json_at(is_name ? current->object->fields : current->record->sent, path)));
    }
    return sent;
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

void transition_confirm(struct job *job)
{
    struct record *record = job->current.record;
    const struct object *object = job->current.object;
    take_header(job, record);
    slot_take(&record->sent, fields_to_record(job));
    slot_take(&record->unverified, still_unverified(&job->current));
    slot_take(&record->written, NULL);
    slot_share(&record->key, object->key);
    record->written_at = 0;
    record->is_deleting = false;
    record->retain = job->lifecycle.retain;
    slot_take(&record->ready_when, terms_of_item(job->item));
    if (!job->awaits_peers)
        slot_take(&record->unconfirmed, NULL);

    if (object->state == OBJECT_PENDING)
        dependencies_widen(job, record);
    else
        dependencies_set(job, record);
}

const struct object *transition_read(struct job *job)
{
    const struct candidate *candidate = &job->candidate;
    if (!candidate->object)
        return job->current.object;

    if (candidate->record)
        candidate->record->read_by = job->item->key;
    struct record *former = state_of_node(state_of(job), job->item->key, RECORD_CURRENT);
    if (former && former != candidate->record)
        state_set_status(state_of(job), former, RECORD_SUPERSEDED);
    return candidate->object;
}

/* The record of the object that the other holder has put in place of the node's. */
static struct record *follow_candidate(struct job *job)
{
    const struct current *current = &job->current;
    struct record *record = job->candidate.record;
    if (!record)
        record = record_existing(job, RECORD_RELEASED, job->candidate.object);
    take_header(job, record);
    if (!current->record || current->record == record || current->record->status == RECORD_GONE)
        return record;

    record->generation = next_generation(job, record);
    /* For as long as the former one exists, it keeps what it depends on. */
    if (current->object)
        state_set_status(state_of(job), current->record, RECORD_RELEASED);
    else
        state_merge(state_of(job), current->record, record);
    return record;
}

const struct object *transition_release(struct job *job)
{
    const struct candidate *candidate = &job->candidate;
    const struct object *object = candidate->object ? candidate->object : job->current.object;
    struct record *record = candidate->object ? follow_candidate(job) : job->current.record;
    record->status = RECORD_RELEASED;
    slot_copy_text(&record->former_holder, NULL);
    state_move(state_of(job), record, job->item->key);
    state_bind(state_of(job), record, object);
    dependencies_widen(job, record);
    job->task.run->has_released = true;
    return object;
}

void transition_take_policies(struct job *job)
{
    AUTO_RECORDS records = state_all_of_node(state_of(job), job->item->key);
    for (size_t i = 0; i < records.count; i++) {
        struct record *record = records.items[i];
        if (!record_is_held(record) || record->removal)
            continue;
        record_take_policies(record, &job->lifecycle, job->desired.delete_options);
        state_touch(state_of(job), record);
    }
}

bool transition_was_evicted(const struct job *job)
{
    const struct state *state = state_of(job);
    for (size_t i = 0; job->walk->has_evicted && i < state->stored_count; i++)
        if (state->records.items[i]->is_replaced_now &&
            text_equal(state->records.items[i]->node, job->item->key))
            return true;
    return false;
}
