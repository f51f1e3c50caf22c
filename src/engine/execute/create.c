/* An apply's steps: each stores its intent, then calls the driver. */
#include "base/slot.h"
#include "engine/execute/delete_first.h"
#include "engine/execute/dependencies.h"
#include "engine/execute/transitions.h"
#include "engine/job.h"
#include "engine/observe/target.h"

static bool check_is_planned(struct job *job, const struct decision *decision, struct error *err)
{
    const struct record *old = job->current.record;
    if (decision->action != ACTION_REPLACE ||
        session_approves(job->task.run->session, old, APPROVAL_REPLACE))
        return true;
    error_format(err, ERROR_REFUSED, "%s \"%s\" has to be replaced, which the plan did not show",
                 old->kind, old->id);
    return task_give_up(&job->task, TASK_REPLAN);
}

static bool await_intent(const struct job *job, struct error *err)
{
    return !job->intent ||
           error_set(err, ERROR_BUSY, "making sure that an earlier attempt created nothing");
}

static bool claim(struct job *job, struct error *err)
{
    struct run *run = job->task.run;
    if (!await_intent(job, err) || !job_review(job, err))
        return false;

    json_auto_t *marks = NULL;
    struct record *record = transition_begin_claim(job, &marks);
    const struct object *object = job->candidate.object;
    if (!task_before_write(&job->task, err) || !target_mark(run, &job->call, object, marks, err))
        return false;
    job->has_written = true;
    job->marked_at = run_now(run);
    transition_end_claim(job, record, marks);
    return true;
}

static json_t *fields_left_for_later(const struct job *job)
{
    const struct kind *kind = job->call.kind;
    json_t *paths = json_array();
    for (size_t i = 0; i < kind->field_count; i++)
        if ((kind->fields[i].traits & FIELD_SET_LATER) &&
            json_at(job->desired.fields, kind->fields[i].path))
            json_strings_add(paths, kind->fields[i].path);
    return paths;
}

static bool can_repeat_intent(const struct job *job)
{
    const struct record *intent = job->intent;
    return intent && (job->call.kind->traits & KIND_CREATE_IS_REPEATABLE) &&
           text_equal(intent->kind, job->call.kind->name) && record_is_at(intent, job->place) &&
           json_same(intent->sent, job->concealed);
}

static struct record *state_intent(struct job *job)
{
    struct record *intent = job->intent ? job->intent : transition_new_record(job, RECORD_CREATING);
    slot_share(&intent->key, job->desired.key);
    slot_share(&intent->sent, job->concealed);
    slot_take(&intent->unconfirmed, fields_left_for_later(job));
    intent->since = run_now(job->task.run);
    intent->is_doubted = false;
    dependencies_widen(job, intent);
    return intent;
}

/* This call made nothing, but the one before it may have. */
static void withdraw_intent(struct job *job, struct record *intent, int64_t doubted_since,
                            struct error *err)
{
    if (!job->intent) {
        state_set_status(&job->task.run->state, intent, RECORD_GONE);
        return;
    }
    intent->since = doubted_since;
    intent->is_doubted = true;
    state_touch(&job->task.run->state, intent);
    if (err->kind == ERROR_EXISTS)
        error_format(err, ERROR_BUSY, "what an earlier attempt created is not visible yet");
}

static bool create(struct job *job, const struct decision *decision, struct error *err)
{
    struct run *run = job->task.run;
    if (job->has_created)
        return error_set(err, ERROR_FAILED,
                         "it was created, but cannot be read back as it was sent");
    if ((!can_repeat_intent(job) && !await_intent(job, err)) || !job_review(job, err) ||
        !delete_first_clear_way(job, decision->is_old_first, err))
        return false;

    transition_take_older(job);
    int64_t doubted_since = job->intent ? job->intent->since : 0;
    struct record *intent = state_intent(job);
    json_auto_t *marks = transition_marks(job, intent);
    CLEANUP(object_free_at) struct object *object = NULL;
    bool may_send = task_before_write(&job->task, err);
    if (!may_send ||
        !UNLOCKED(&run->scheduler,
                  job->call.driver->ops->create(&job->call, &job->desired, marks, &object, err))) {
        if (!may_send || err->kind != ERROR_UNCERTAIN)
            withdraw_intent(job, intent, doubted_since, err);
        return false;
    }

    job->has_created = job->has_written = true;
    job->marked_at = 0;
    json_array_clear(job->written);
    intent->since = run_now(run);
    state_bind(&run->state, intent, object);
    transition_promote(job, intent);
    task_note(&job->task, "id", object->id);
    if (object->fields)
        job->primed = TAKE(object);
    return true;
}

static bool mark(struct job *job, struct error *err)
{
    struct run *run = job->task.run;
    if (job->marked_at) {
        bool may_lag = (job->call.kind->traits & KIND_READS_LAG) &&
                       run_now(run) < job->marked_at + run_visibility_ms(run);
        return may_lag
                   ? error_set(err, ERROR_BUSY, "its marks are not visible yet")
                   : error_set(err, ERROR_FAILED, "its marks did not read back as they were set");
    }

    json_auto_t *marks = transition_marks(job, job->current.record);
    if (!job_review(job, err) || !task_before_write(&job->task, err) ||
        !target_mark(run, &job->call, job->current.object, marks, err))
        return false;
    job->has_written = true;
    job->marked_at = run_now(run);
    return true;
}

/* No update can put right a fixed field that the service took otherwise than it was sent. */
static bool check_created_as_sent(const struct job *job, struct error *err)
{
    const struct current *current = &job->current;
    for (size_t i = 0;
         !current->record->was_ready && i < json_array_size(current->comparison.notes); i++) {
        const json_t *note = json_array_get(current->comparison.notes, i);
        if (text_equal(json_text_at(note, "note"), "fixed") &&
            current->object->state == OBJECT_READY)
            return job_refuse_read_back(job, json_text_at(note, "path"), err);
    }
    return true;
}

bool job_perform(struct job *job, const struct decision *decision, bool *is_over, struct error *err)
{
    if (!check_is_planned(job, decision, err))
        return false;

    *is_over = !step_writes(decision->step);
    switch (decision->step) {
    case STEP_KEEP:
        transition_confirm(job);
        return check_created_as_sent(job, err) &&
               job_conclude(job, job->current.object, false, err);
    case STEP_READ:
        return job_conclude(job, transition_read(job), false, err);
    case STEP_FOLLOW:
        return job_conclude(job, transition_release(job), false, err);
    case STEP_CLAIM:
        return claim(job, err);
    case STEP_CREATE:
        return create(job, decision, err);
    case STEP_MARK:
        return mark(job, err);
    default:
        return job_update(job, err);
    }
}
