/* A plan's steps: each has its effect on the run's own copy of the records, and on nothing else. */
#include "base/slot.h"
#include "engine/execute/dependencies.h"
#include "engine/execute/transitions.h"
#include "engine/job.h"

static bool dry_read(struct job *job, struct error *err)
{
    const struct object *object = transition_read(job);
    return job_conclude(job, object, !object, err);
}

static void dry_claim(struct job *job)
{
    json_auto_t *marks = NULL;
    struct record *record = transition_begin_claim(job, &marks);
    job->walk->has_met_namesake |= job->candidate.ownership == OWNERSHIP_HELD_BY_NAMESAKE;
    job->is_renewed |= job->current.record && job->current.record != record;
    transition_end_claim(job, record, marks);
    job->primed = TAKE(job->candidate.object);
    slot_share(&job->primed->marks, marks);
}

static void dry_create(struct job *job, const struct decision *decision)
{
    struct walk *walk = job->walk;
    if (decision->is_old_first)
        record_list_add(&walk->victims, job->current.record);
    for (size_t i = 0; i < job->obstacles.count; i++)
        record_list_add(&walk->victims, job->obstacles.items[i]);

    /* What comes back under its old name often has its old id too. */
    const struct current *current = &job->current;
    job->is_renewed = !current->record || current->object || !job->desired.key ||
                      !json_same(current->record->key, job->desired.key);
    transition_take_older(job);
    transition_promote(job,
                       job->intent ? job->intent : transition_new_record(job, RECORD_CREATING));
}

static bool dry_in_place(struct job *job, enum step step, struct error *err)
{
    const struct current *current = &job->current;
    if (step == STEP_KEEP)
        transition_confirm(job);
    else
        dependencies_set(job, current->record);
    if (job->awaits_peers)
        job->primed = object_copy(current->object);
    return job_conclude(job, current->object, current->comparison.count > 0, err);
}

bool job_dry_run(struct job *job, const struct decision *decision, bool *is_over, struct error *err)
{
    if (step_writes(decision->step) && !job_review(job, err))
        return false;

    if (decision->action == ACTION_REPLACE)
        session_approve(job->task.run->session, job->current.record, APPROVAL_REPLACE);

    *is_over = decision->step != STEP_CLAIM;
    switch (decision->step) {
    case STEP_READ:
        return dry_read(job, err);
    case STEP_FOLLOW:
        return job_conclude(job, transition_release(job), false, err);
    case STEP_CLAIM:
        dry_claim(job);
        return true;
    case STEP_CREATE:
        dry_create(job, decision);
        return job_conclude(job, NULL, true, err);
    default:
        return dry_in_place(job, decision->step, err);
    }
}
