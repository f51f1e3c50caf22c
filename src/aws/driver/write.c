/* Creates, marks and deletes. */
#include "aws/driver/operations.h"

static void restore(struct aws_task *task, const struct object *object)
{
    json_auto_t *observed = json_deep_copy(json_at(object->fields, "spec"));
    json_auto_t *status = json_deep_copy(json_at(object->view, "status"));
    json_object_update(task->observed, observed);
    json_object_update(task->status, status);
    task->raw = json_deep_copy(json_at(object->memo, "raw"));
    task->tags = json_deep_copy(json_at(object->memo, "tags"));
    task->state = object->state;
    aws_task_identify(task, object->identity);
    aws_set_variable(task, "raw", json_incref(task->raw));
    aws_set_variable(task, "arn", json_share(json_at(status, "ackResourceMetadata.arn")));
}

bool aws_task_resume(const struct call *call, const struct object *object, struct aws_task *ret,
                     struct error *err)
{
    CLEANUP(object_free_at) struct object *fresh = NULL;
    if (!aws_task_open(call, ret, err) ||
        (!object->memo && !aws_read(call, object->identity, &fresh, err)))
        return false;
    if (!object->memo && !fresh)
        return error_set(err, ERROR_ABSENT, "%s %s is not there", call->kind->name, object->id);
    restore(ret, fresh ? fresh : object);
    return true;
}

static json_t *created_identity(struct aws_task *task, const json_t *key, const json_t *reply)
{
    const struct aws_table *table = task->table;
    const char *bindings = table->create.gives ? table->create.gives : table->identity;
    json_auto_t *given = aws_identity_from(task, bindings, reply);
    json_auto_t *located = aws_locate(task, key);
    return json_overlay(located, given);
}

bool aws_create(const struct call *call, const struct desired *desired, const json_t *marks,
                struct receipt *receipt, struct error *err)
{
    AUTO_TASK task = {0};
    if (!aws_task_open(call, &task, err))
        return false;
    json_auto_t *spec = json_deep_copy(json_at(desired->fields, "spec"));
    json_object_update(task.spec, spec);
    aws_set_variable(&task, "token", json_share(json_at(marks, MARK_TOKEN)));
    if (task.description->tags_path) {
        json_t *tags = aws_tags_for(marks, aws_forbids_slash(&task));
        json_object_update(tags, json_at(task.spec, task.description->tags_path));
        aws_set_variable(&task, "tags", tags);
    }

    json_auto_t *reply = NULL;
    if (!aws_step_run(&task, &task.table->create, &reply, err))
        return false;
    json_t *identity = created_identity(&task, desired->key, reply);
    if (!identity)
        return error_set(err, ERROR_UNCERTAIN, "AWS did not say which %s it made",
                         call->kind->name);

    aws_task_identify(&task, identity);
    task.receipt = receipt;
    aws_job_begin(&task, reply);
    char *id = aws_task_id(&task, task.spec);
    receipt->object = NEW(struct object);
    *receipt->object =
        (struct object){identity, id ?: json_canonical(identity), .state = OBJECT_PENDING};
    return true;
}

bool aws_mark(const struct call *call, const struct object *object, const json_t *marks,
              struct receipt *receipt, struct error *err)
{
    if (call->kind->traits & KIND_UNMARKABLE)
        return true;
    AUTO_TASK task = {0};
    if (!aws_task_resume(call, object, &task, err))
        return false;
    json_auto_t *user_tags = aws_user_tags(task.tags);
    return aws_write_tags(&task, user_tags, marks, err);
}

/* The task's spec is empty, so writing a setting's items removes them all. */
static bool detach_items(struct aws_task *task, struct error *err)
{
    for (size_t i = json_array_size(task->description->setting_fields); i-- > 0;) {
        const struct aws_setting *setting = &task->table->settings[i];
        if (setting->is_detached_first &&
            (!aws_read_setting(task, setting, err) || !aws_write_items(task, setting, err)))
            return false;
    }
    return true;
}

bool aws_destroy(const struct call *call, const struct object *object,
                 const struct deletion *deletion, struct receipt *receipt, struct error *err)
{
    if (object->state == OBJECT_DELETING)
        return true;
    AUTO_TASK task = {0};
    if (!aws_task_resume(call, object, &task, err))
        return false;
    const struct aws_table *table = task.table;
    task.deletion = deletion;
    aws_set_variable(&task, "token", deletion->token ? json_string(deletion->token) : NULL);

    if (table->seems_bare && table->seems_bare(object)) {
        if (aws_step_run(&task, &table->destroy, NULL, err) ||
            aws_failed_with(err, table->read.absent))
            return true;
        if (err->kind != ERROR_IN_USE)
            return false;
    }
    if (table->before_destroy && !table->before_destroy(&task, err))
        return false;
    if (!detach_items(&task, err))
        return false;
    return aws_step_run(&task, &table->destroy, NULL, err) ||
           aws_failed_with(err, table->read.absent);
}
