/* The jobs as which some services carry out a write. A job's id is the handle. */
#include "aws/driver/operations.h"

void aws_job_begin(const struct aws_task *task, const json_t *reply)
{
    const char *id = task->table->job ? json_text_at(reply, task->table->job->id) : NULL;
    if (id && task->receipt)
        task->receipt->handle = json_pack("{ss}", "job", id);
}

bool aws_poll(const struct call *call, const json_t *identity, struct receipt *receipt,
              struct error *outcome, struct error *err)
{
    AUTO_TASK task = {0};
    if (!aws_task_open(call, &task, err))
        return false;
    const struct aws_job *job = task.table->job;
    aws_task_identify(&task, identity);
    aws_set_variable(&task, "job", json_share(json_object_get(receipt->handle, "job")));
    if (!job || !aws_variable(&task, "job"))
        return error_set(err, ERROR_STATE, "the state is damaged: its handle names no job");

    /* A caller who may not ask is left with the object's state, and with reading back. */
    json_auto_t *found = NULL;
    if (!aws_step_run(&task, &job->get, &found, err))
        return err->kind == ERROR_DENIED;
    const char *state = json_text_at(found, job->states.path);
    if (text_is_one_of(state, job->states.failed))
        error_format(outcome, ERROR_FAILED, "its update %s ended as %s: %s",
                     aws_variable(&task, "job"), state,
                     json_text_at(found, job->states.reason) ?: "AWS gives no reason");
    else if (state && !text_is_one_of(state, job->states.ready))
        error_format(outcome, ERROR_BUSY, "%s", job->waiting);
    return true;
}
