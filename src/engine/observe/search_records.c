/* Looking among the objects that the stack has records of. */
#include "base/json.h"
#include "base/text.h"
#include "engine/observe/search.h"
#include "engine/observe/target.h"

static bool consider_record(struct job *job, struct record *record, enum fit fit, struct error *err)
{
    if (job->candidate.object || !record->identity || !candidate_could_be(job, record))
        return true;
    struct object *object = NULL;
    if (!target_read(job->task.run, &job->call, record, &object, err))
        return false;
    if (object && object->state == OBJECT_DELETING)
        object_free(TAKE(object));
    return !object || candidate_consider(job, object, fit, err);
}

/* Its superseded objects first, so that a reverted edit takes back the object that it left. */
static bool search_own_records(struct job *job, struct error *err)
{
    AUTO_RECORDS records = state_all_of_node(&job->task.run->state, job->item->key);
    static const enum record_status order[] = {RECORD_SUPERSEDED, RECORD_RETAINED};
    for (size_t pass = 0; pass < COUNT_OF(order); pass++)
        for (size_t i = records.count; i-- > 0;) {
            struct record *record = records.items[i];
            /* One that has a key is found by it, and only then are its users looked at. */
            bool is_left_to_key =
                record->status == RECORD_RETAINED && job->desired.key && !job->has_generated_name;
            if (record->status == order[pass] && !is_left_to_key && !record->is_replaced_now &&
                !consider_record(job, record, FIT_NEEDED, err))
                return false;
        }
    return true;
}

static bool consider_moves(struct job *job, const struct record_list *records, bool must_share_name,
                           struct error *err)
{
    const char *namespace = json_text_at(job->manifest, "metadata.namespace");
    for (size_t i = 0; i < records->count; i++) {
        struct record *record = records->items[i];
        bool is_other = !text_equal(record->node, job->item->key);
        bool is_movable = !record_is_intent(record) && record->status != RECORD_SUPERSEDED;
        enum fit fit = record->status == RECORD_RETAINED ? FIT_NEEDED : FIT_NOT_NEEDED;
        const struct job *owner = walk_job(job->walk, record->node);
        /* A shared metadata.name is only a hint, so a node that is still there keeps its own. */
        if (must_share_name && (!text_equal(record->namespace, namespace) ||
                                (owner && owner->item->type == ITEM_OBJECT)))
            continue;
        if (is_other && is_movable && !consider_record(job, record, fit, err))
            return false;
    }
    return true;
}

/* A moved node may have been cut short in a create, and that object must not be made twice. */
static bool resolve_moved_intents(struct job *job, const struct record_list *records,
                                  struct error *err)
{
    struct run *run = job->task.run;
    for (size_t i = 0; i < records->count; i++) {
        struct record *record = records->items[i];
        if (!record_is_intent(record) || record->removal ||
            !walk_lacks_node(job->walk, record->node))
            continue;
        state_move(&run->state, record, job->item->key);
        error_format(err, ERROR_BUSY, "looking for what an earlier run may have made");
        return task_await(&job->task, runnable_is_always_free);
    }
    return true;
}

/* Or whichever came first would take the object, and two at once would share it. */
static bool check_is_only_heir(struct job *job, const char *former, struct error *err)
{
    const char *heir = json_string_value(json_object_get(job->walk->heirs, former));
    if (heir && !text_equal(heir, job->item->key)) {
        error_format(err, ERROR_INVALID, "node %s has moved from %s too", heir, former);
        return error_hint(err,
                          "keep " ANNOTATION_MOVED_FROM " on the one that is to have its object");
    }
    if (state_of_node(&job->task.run->state, former, RECORD_CURRENT))
        json_object_set_new(job->walk->heirs, former, json_string(job->item->key));
    return true;
}

static bool search_moves(struct job *job, struct error *err)
{
    const struct state *state = &job->task.run->state;
    for (size_t i = 0; i < json_array_size(job->lifecycle.moved_from); i++) {
        const char *node = json_string_value(json_array_get(job->lifecycle.moved_from, i));
        AUTO_RECORDS named = state_all_of_node(state, node);
        if (!check_is_only_heir(job, node, err) || !resolve_moved_intents(job, &named, err) ||
            !consider_moves(job, &named, false, err))
            return false;
    }
    const char *name = json_text_at(job->manifest, "metadata.name");
    AUTO_RECORDS namesakes = state_stored_as(state, job->call.kind, name);
    return resolve_moved_intents(job, &namesakes, err) &&
           consider_moves(job, &namesakes, true, err);
}

bool search_records(struct job *job, struct error *err)
{
    /* A record may be of an object with another name, which this node could not replace. */
    if (job->lifecycle.read_only && job->desired.key && !job->has_generated_name)
        return true;
    return search_own_records(job, err) &&
           (job->candidate.object || job->current.record || search_moves(job, err));
}
