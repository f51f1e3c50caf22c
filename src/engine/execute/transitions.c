#include "engine/execute/transitions.h"

#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/execute/dependencies.h"
#include "graph/expand/terms.h"
#include "resource/marks.h"

#include <string.h>
#include <sys/param.h>

static struct ledger *ledger_of(const struct job *job)
{
    return &job->effort.run->ledger;
}

json_t *custody_marks(const struct job *job, const struct record *record)
{
    return record_marks(record, job->effort.run->session->name, ledger_holder(ledger_of(job)),
                        false);
}

static int64_t next_generation(const struct job *job, const struct record *except)
{
    int64_t highest = 0;
    AUTO_RECORDS records = ledger_all_of_node(ledger_of(job), job->item->key);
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

static void take_heading(const struct job *job, struct record *record)
{
    slot_copy_text(&record->api_version, job->call.kind->api_version);
    slot_copy_text(&record->namespace, json_text_at(job->manifest, "metadata.namespace"));
    slot_copy_text(&record->name, json_text_at(job->manifest, "metadata.name"));
    slot_take(&record->metadata, labels_and_annotations(job));
    slot_share(&record->place, job->place);
}

struct record *custody_new_record(struct job *job, enum record_status status)
{
    struct record *record = NEW(struct record);
    record->node = text_copy(job->item->key);
    record->driver = text_copy(job->call.driver->ops->name);
    record->kind = text_copy(job->call.kind->name);
    record->status = status;
    record->generation = next_generation(job, NULL);
    take_heading(job, record);
    record_take_policies(record, &job->lifecycle);
    ledger_add(ledger_of(job), record);
    supports_widen(job, record);
    return record;
}

/* A record of an object that was there before, and so may hold data. */
static struct record *record_existing(struct job *job, enum record_status status,
                                      const struct object *object)
{
    struct record *record = custody_new_record(job, status);
    record->was_seen = record->was_ready = true;
    supports_assume_any(job, record);
    ledger_bind(ledger_of(job), record, object);
    return record;
}

void custody_promote(struct job *job, struct record *record)
{
    struct ledger *ledger = ledger_of(job);
    AUTO_RECORDS records = ledger_all_of_node(ledger, job->item->key);
    for (size_t i = 0; i < records.count; i++) {
        struct record *other = records.items[i];
        if (other == record ||
            (other->status != RECORD_CURRENT && other->status != RECORD_RELEASED))
            continue;
        if (other == job->holding.record && !job->holding.object && !job->holding.is_going) {
            ledger_merge(ledger, other, record);
        } else if (other->status == RECORD_CURRENT) {
            other->is_replaced_now = other == job->holding.record;
            ledger_set_status(ledger, other, RECORD_SUPERSEDED);
        }
    }
    ledger_set_status(ledger, record, RECORD_CURRENT);
}

void custody_take_older(struct job *job)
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

struct record *custody_begin_claim(struct job *job, json_t **marks)
{
    const struct candidate *candidate = &job->candidate;
    custody_take_older(job);
    struct record *record = candidate->record
                                ? candidate->record
                                : record_existing(job, RECORD_ADOPTING, candidate->object);

    /* The record itself changes only once the marks have, so that a crash leaves it as it was. */
    struct record claimed = *record;
    claimed.node = (char *)job->item->key;
    claimed.generation = MAX(object_generation(candidate->object), next_generation(job, record));
    if (!candidate->record)
        record->generation = claimed.generation;
    *marks = custody_marks(job, &claimed);
    return record;
}

static void move_leftovers(struct job *job, const struct record *moved)
{
    if (!walk_lacks_node(job->walk, moved->node))
        return;
    AUTO_RECORDS records = ledger_all_of_node(ledger_of(job), moved->node);
    for (size_t i = 0; i < records.count; i++)
        if (records.items[i] != moved && records.items[i]->status == RECORD_SUPERSEDED &&
            !records.items[i]->disposal)
            ledger_move(ledger_of(job), records.items[i], job->item->key);
}

void custody_use_up_take_over(struct job *job)
{
    if (!job->lifecycle.take_over)
        return;
    json_t *heading = ledger_of(job)->heading;
    json_auto_t *used = json_pack("{s:s}", job->item->key, job->lifecycle.take_over);
    json_put(heading, "takeOvers", json_overlay(json_object_get(heading, "takeOvers"), used));
}

void custody_end_claim(struct job *job, struct record *record, const json_t *marks)
{
    const struct object *object = job->candidate.object;
    struct ledger *ledger = ledger_of(job);
    record->is_adopted_now |= !standing_is_held(job->candidate.standing);
    job->has_taken_over = job_takes_over(job);
    custody_use_up_take_over(job);
    move_leftovers(job, record);
    ledger_move(ledger, record, job->item->key);
    ledger_bind(ledger, record, object);
    record->generation = strtoll(json_text_at(marks, MARK_GENERATION), NULL, 10);
    record->is_replaced_now = record->is_deleting = false;
    slot_copy_text(&record->why, NULL);
    slot_copy_text(&record->former_holder, NULL);
    slot_copy_text(&record->claimed_from, object_mark(object, MARK_HOLDER));
    supports_widen(job, record);
    custody_promote(job, record);
}

/* What was passed over stays in the record as it was, and a generated name as it really is. */
static json_t *fields_to_record(const struct job *job)
{
    const struct holding *holding = &job->holding;
    if (!json_array_size(job->passed_over))
        return json_share(job->concealed);

    json_t *sent = json_deep_copy(job->concealed);
    for (size_t i = 0; i < json_array_size(job->passed_over); i++) {
        const char *path = json_string_value(json_array_get(job->passed_over, i));
        bool is_name = text_equal(path, job->call.kind->name_path);
        json_put(
            sent, path,
            json_share(json_at(is_name ? holding->object->fields : holding->record->sent, path)));
    }
    return sent;
}

static json_t *still_unverified(const struct holding *holding)
{
    json_t *kept = NULL;
    for (size_t i = 0; i < json_array_size(holding->comparison.notes); i++) {
        const char *path = json_text_at(json_array_get(holding->comparison.notes, i), "path");
        json_t *value = json_object_get(holding->record->unverified, path);
        if (!value)
            continue;
        kept = kept ? kept : json_object();
        json_object_set(kept, path, value);
    }
    return kept;
}

void custody_confirm(struct job *job)
{
    struct record *record = job->holding.record;
    const struct object *object = job->holding.object;
    take_heading(job, record);
    slot_take(&record->sent, fields_to_record(job));
    slot_take(&record->unverified, still_unverified(&job->holding));
    slot_take(&record->written, NULL);
    slot_share(&record->key, object->key);
    record->written_at = 0;
    record->is_deleting = false;
    record->retain = job->lifecycle.retain;
    slot_take(&record->ready_when, terms_of_item(job->item));
    if (!job->awaits_peers)
        slot_take(&record->unconfirmed, NULL);

    if (object->state == OBJECT_PENDING)
        supports_widen(job, record);
    else
        supports_set(job, record);
}

const struct object *custody_read(struct job *job)
{
    const struct candidate *candidate = &job->candidate;
    if (!candidate->object)
        return job->holding.object;

    if (candidate->record)
        candidate->record->read_by = job->item->key;
    struct record *former = ledger_of_node(ledger_of(job), job->item->key, RECORD_CURRENT);
    if (former && former != candidate->record)
        ledger_set_status(ledger_of(job), former, RECORD_SUPERSEDED);
    return candidate->object;
}

/* The record of the object that the other holder has put in place of the node's. */
static struct record *follow_candidate(struct job *job)
{
    const struct holding *holding = &job->holding;
    struct record *record = job->candidate.record;
    if (!record)
        record = record_existing(job, RECORD_RELEASED, job->candidate.object);
    take_heading(job, record);
    if (!holding->record || holding->record == record || holding->record->status == RECORD_GONE)
        return record;

    record->generation = next_generation(job, record);
    /* For as long as the former one exists, it keeps what it rests on. */
    if (holding->object)
        ledger_set_status(ledger_of(job), holding->record, RECORD_RELEASED);
    else
        ledger_merge(ledger_of(job), holding->record, record);
    return record;
}

const struct object *custody_release(struct job *job)
{
    const struct candidate *candidate = &job->candidate;
    const struct object *object = candidate->object ? candidate->object : job->holding.object;
    struct record *record = candidate->object ? follow_candidate(job) : job->holding.record;
    record->status = RECORD_RELEASED;
    slot_copy_text(&record->former_holder, NULL);
    ledger_move(ledger_of(job), record, job->item->key);
    ledger_bind(ledger_of(job), record, object);
    supports_widen(job, record);
    job->effort.run->has_released = true;
    return object;
}

void custody_take_policies(struct job *job)
{
    AUTO_RECORDS records = ledger_all_of_node(ledger_of(job), job->item->key);
    for (size_t i = 0; i < records.count; i++) {
        struct record *record = records.items[i];
        if (!record_is_held(record) || record->disposal)
            continue;
        record_take_policies(record, &job->lifecycle);
        ledger_touch(ledger_of(job), record);
    }
}

bool custody_was_evicted(const struct job *job)
{
    const struct ledger *ledger = ledger_of(job);
    for (size_t i = 0; job->walk->has_evicted && i < ledger->stored_count; i++)
        if (ledger->records.items[i]->is_replaced_now &&
            text_equal(ledger->records.items[i]->node, job->item->key))
            return true;
    return false;
}
