/* What a node could have instead of making something new, and what stands in the way of that. */
#include "engine/observe/search.h"

#include "base/placeholder.h"
#include "base/text.h"

static bool conflicts_with(struct job *job, const struct object *object)
{
    const struct driver_ops *ops = job->call.driver->ops;
    return ops->conflicts && object->fields &&
           ops->conflicts(&job->call, object, job->desired.fields);
}

static void search_conflicts(struct job *job)
{
    const struct current *current = &job->current;
    if (current->object && candidate_could_be(job, current->record))
        job->is_in_the_way |= conflicts_with(job, current->object);
    if (!job->call.driver->ops->conflicts)
        return;

    const struct state *state = &job->task.run->state;
    for (size_t i = 0; i < state->stored_count; i++) {
        struct record *record = state->records.items[i];
        bool is_there = record->status == RECORD_CURRENT || record->status == RECORD_SUPERSEDED;
        if (!is_there || record == current->record || !candidate_could_be(job, record))
            continue;
        const struct object as_recorded = {.identity = record->identity,
                                           .id = record->id,
                                           .key = record->key,
                                           .fields = record->sent};
        bool is_leftover =
            text_equal(record->node, job->item->key) || walk_lacks_node(job->walk, record->node);
        if (is_leftover && conflicts_with(job, &as_recorded))
            record_list_add(&job->obstacles, record);
    }
}

static bool search_by_key_or_marks(struct job *job, struct error *err)
{
    const struct lifecycle *lifecycle = &job->lifecycle;
    const json_t *key = job->desired.key;
    if (lifecycle->adoption_fields && lifecycle->adoption == ADOPTION_ADOPT && !job->current.record)
        return true;

    job->is_key_unknown = unknown_within(key);
    if (key && !job->is_key_unknown && !search_exactly(job, (struct query){.key = key}, err))
        return false;

    /* A generated name changes with the node's id and fixed fields, so it may not lead back. */
    bool may_adopt = job->task.run->options->adopt || lifecycle->adoption != ADOPTION_UNSET;
    bool goes_by_marks =
        !key || (job->has_generated_name && (may_adopt || job->current.is_foreign));
    return !goes_by_marks || job->candidate.object || job->current.object ||
           search_by_marks(job, err);
}

bool job_search(struct job *job, struct error *err)
{
    const struct query as_told = {.adoption_fields = job->lifecycle.adoption_fields};
    if (as_told.adoption_fields && !job->current.object && !search_exactly(job, as_told, err))
        return false;
    if (!job->candidate.object && !search_records(job, err))
        return false;
    if (!job->candidate.object && !search_by_key_or_marks(job, err))
        return false;
    if (!job->candidate.object)
        search_conflicts(job);
    return job->lifecycle.read_only || search_older(job, err);
}
