/* Follows the jobs that this process started. Those of others show only in the object's state. */
#include "aws/driver/operations.h"
#include "base/lock.h"

static char *key_of_object(const struct aws_task *task)
{
    AUTO_FREE char *id = aws_task_id(task, NULL);
    json_auto_t *key =
        json_pack("[O?, s, s?]", json_at(task->call->place, "at"), task->table->kind, id);
    return json_canonical(key);
}

/* NULL forgets it. */
static void set_job(const struct aws_task *task, json_t *id)
{
    struct aws_driver *driver = aws_driver_of(task->call);
    AUTO_FREE char *key = key_of_object(task);
    WITH_LOCK(&driver->jobs_mutex);
    if (id)
        json_object_set_new(driver->jobs, key, json_copy(id));
    else
        json_object_del(driver->jobs, key);
}

static json_t *copy_job(const struct aws_task *task)
{
    struct aws_driver *driver = aws_driver_of(task->call);
    AUTO_FREE char *key = key_of_object(task);
    WITH_LOCK(&driver->jobs_mutex);
    return json_copy(json_object_get(driver->jobs, key));
}

void aws_job_begin(const struct aws_task *task, const json_t *reply)
{
    if (task->table->job)
        set_job(task, json_at(reply, task->table->job->id));
}

bool aws_job_follow(struct aws_task *task, bool *is_running, struct error *err)
{
    const struct aws_job *job = task->table->job;
    *is_running = false;
    /* A mere look-up must not use up the news of a failure. */
    json_t *id = job && task->call->managed ? copy_job(task) : NULL;
    if (!id)
        return true;
    aws_set_variable(task, "job", id);

    /* A caller who may not ask is left with the object's state, and with reading back. */
    json_auto_t *found = NULL;
    if (!aws_step_run(task, &job->get, &found, err) && err->kind != ERROR_DENIED)
        return false;
    const char *state = json_text_at(found, job->states.path);
    bool has_failed = text_is_one_of(state, job->states.failed);
    *is_running = state && !has_failed && !text_is_one_of(state, job->states.ready);
    if (!*is_running)
        set_job(task, NULL);
    if (!has_failed)
        return true;
    const char *reason = json_text_at(found, job->states.reason);
    return error_set(err, ERROR_FAILED, "its update %s ended as %s: %s", aws_variable(task, "job"),
                     state, reason ? reason : "AWS gives no reason");
}
