/* A plan's steps: each has its effect on the run's own copy of the records, and on nothing else. */
#include "base/slot.h"
#include "engine/execute/dependencies.h"
#include "engine/execute/transitions.h"
#include "engine/job.h"

static bool rehearse_read(struct job *job, struct error *err)
{
    const struct object *object = custody_read(job);
    return job_conclude(job, object, !object, err);
}

static void rehearse_claim(struct job *job)
{
    json_auto_t *marks = NULL;
    struct record *record = custody_begin_claim(job, &marks);
    job->walk->has_met_namesake |= job->candidate.standing == STANDING_HELD_BY_NAMESAKE;
    job->is_renewed |= job->holding.record && job->holding.record != record;
    custody_end_claim(job, record, marks);
    job->primed = TAKE(job->candidate.object);
    slot_share(&job->primed->marks, marks);
}

static void rehearse_create(struct job *job, const struct decision *decision)
{
    struct walk *walk = job->walk;
    if (decision->is_old_first)
        record_list_add(&walk->victims, job->holding.record);
    for (size_t i = 0; i < job->obstacles.count; i++)
        record_list_add(&walk->victims, job->obstacles.items[i]);

    /* What comes back under its old name often has its old id too. */
    const struct holding *holding = &job->holding;
    job->is_renewed = !holding->record || holding->object || !job->desired.key ||
                      !json_same(holding->record->key, job->desired.key);
    custody_take_older(job);
    custody_promote(job, job->intent ? job->intent : custody_new_record(job, RECORD_CREATING));
}

static bool rehearse_in_place(struct job *job, enum step step, struct error *err)
{
    const struct holding *holding = &job->holding;
    if (step == STEP_KEEP)
        custody_confirm(job);
    else
        supports_set(job, holding->record);
    if (job->awaits_peers)
        job->primed = object_copy(holding->object);
    return job_conclude(job, holding->object, holding->comparison.count > 0, err);
}

bool job_rehearse(struct job *job, const struct decision *decision, bool *is_over,
                  struct error *err)
{
    if (step_writes(decision->step) && !job_review(job, err))
        return false;

    if (decision->action == ACTION_REPLACE)
        session_approve(job->effort.run->session, job->holding.record, APPROVAL_REPLACE);

    *is_over = decision->step != STEP_CLAIM;
    switch (decision->step) {
    case STEP_READ:
        return rehearse_read(job, err);
    case STEP_FOLLOW:
        return job_conclude(job, custody_release(job), false, err);
    case STEP_CLAIM:
        rehearse_claim(job);
        return true;
    case STEP_CREATE:
        rehearse_create(job, decision);
        return job_conclude(job, NULL, true, err);
    default:
        return rehearse_in_place(job, decision->step, err);
    }
}
