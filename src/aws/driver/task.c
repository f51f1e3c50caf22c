#include "aws/driver/operations.h"
#include "base/placeholder.h"

/* The caller owns *roles, whatever the outcome. */
static bool reach_place(struct aws_driver *driver, const struct call *call, const char **region,
                        json_t **roles, struct aws_caller *caller, struct error *err)
{
    *region = json_text_at(call->place, "at.region");
    if (!aws_driver_identify(driver, json_text_at(call->place, "via.role"), region, roles, caller,
                             err))
        return false;

    /* In another account, an object would seem gone, or a namesake would be taken for it. */
    const char *account = json_text_at(call->place, "at.account");
    return text_equal(account, caller->account) ||
           error_set(err, ERROR_REFUSED,
                     "the %s is in account %s, but these credentials are for account %s",
                     call->kind->name, account ? account : "(none)", caller->account);
}

bool aws_driver_call(struct driver *driver, const struct call *call,
                     const struct aws_request *request, const char *items, json_t **ret,
                     struct error *err)
{
    struct aws_driver *own = (struct aws_driver *)driver;
    struct aws_request placed = *request;
    json_auto_t *roles = NULL;
    struct aws_caller caller;
    if (!reach_place(own, call, &placed.scope.region, &roles, &caller, err))
        return false;
    placed.scope.roles = roles;
    return items ? aws_call_paged(own->client, &placed, items, ret, err)
                 : aws_call(own->client, &placed, ret, err);
}

bool aws_driver_presign_put(struct driver *driver, const struct call *call, const char *bucket,
                            const char *key, int seconds, char **ret, struct error *err)
{
    struct aws_driver *own = (struct aws_driver *)driver;
    const char *region;
    json_auto_t *roles = NULL;
    struct aws_caller caller;
    return reach_place(own, call, &region, &roles, &caller, err) &&
           aws_presign_put(own->client, &(struct aws_scope){region, roles}, bucket, key, seconds,
                           ret, err);
}

bool aws_task_open(const struct call *call, struct aws_task *ret, struct error *err)
{
    const char *region;
    json_auto_t *roles = NULL;
    struct aws_caller caller;
    if (!reach_place(aws_driver_of(call), call, &region, &roles, &caller, err))
        return false;

    const struct aws_description *description = (const struct aws_description *)call->kind;
    *ret = (struct aws_task){
        .call = call,
        .table = description->table,
        .description = description,
        .variables = json_pack("{ss, ss, ss, sO*}", "account", caller.account, "region", region,
                               "partition", caller.partition, "roles", roles),
        .spec = json_object(),
        .observed = json_object(),
        .status = json_object(),
    };
    aws_set_variable(ret, "observed", json_incref(ret->observed));
    aws_set_variable(ret, "status", json_incref(ret->status));
    return true;
}

void aws_task_release(struct aws_task *task)
{
    json_decref(task->variables);
    json_decref(task->spec);
    json_decref(task->raw);
    json_decref(task->observed);
    json_decref(task->status);
    json_decref(task->tags);
    free(task->reason);
}

static const json_t *first_of_identity(const struct aws_task *task)
{
    const char *name = json_string_value(json_array_get(task->description->identity_names, 0));
    return json_object_get(json_at(task->variables, "identity"), name);
}

void aws_task_identify(struct aws_task *task, const json_t *identity)
{
    aws_set_variable(task, "identity", json_share(identity));
    aws_set_variable(task, "id", json_share(first_of_identity(task)));
    json_object_update(task->variables, (json_t *)identity);
}

char *aws_task_id(const struct aws_task *task, const json_t *spec)
{
    json_auto_t *id = task->table->id ? NULL : json_share(first_of_identity(task));
    for (struct words form = {.rest = task->table->id}; !id && words_next(&form);)
        id = source_value(form.word, spec, task->variables);
    return json_is_string(id) ? text_copy(json_string_value(id)) : NULL;
}

json_t *aws_identity_from(const struct aws_task *task, const char *bindings, const json_t *from)
{
    json_auto_t *identity = aws_bind(task, bindings, from);
    return json_is_blank(identity) || unknown_within(identity) ? NULL : TAKE(identity);
}

const char *aws_variable(const struct aws_task *task, const char *name)
{
    return json_text_at(task->variables, name);
}

void aws_set_variable(struct aws_task *task, const char *name, json_t *value)
{
    json_put(task->variables, name, value);
}

json_t *aws_bind(const struct aws_task *task, const char *bindings, const json_t *from)
{
    json_t *result = json_object();
    bindings_apply(bindings, from, task->variables, result);
    return result;
}

static bool is_touched(const json_t *paths, const char *root, const char *path)
{
    AUTO_FREE char *full_path = text_format("%s.%s", root, path);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *listed = json_string_value(json_array_get(paths, i));
        if (path_is_within(listed, full_path) || path_is_within(full_path, listed))
            return true;
    }
    return false;
}

bool aws_changed(const struct aws_task *task, const char *path)
{
    return is_touched(task->paths, "spec", path);
}

bool aws_is_demanded(const struct aws_task *task, const char *path)
{
    return is_touched(task->call->demanded, "status", path);
}

bool aws_is_managed(const struct aws_task *task, const char *path)
{
    const json_t *spec = json_at(task->call->managed, "spec");
    return !task->call->managed || unknown_source(spec) || json_at(spec, path);
}

bool aws_empties_first(const struct aws_task *task)
{
    return json_is_true(json_object_get(task->deletion->options, EMPTY_ON_DELETE));
}

void aws_set_state(struct aws_task *task, enum object_state state, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *reason = text_vformat(format, arguments);
    va_end(arguments);
    free(task->reason);
    task->reason = reason;
    task->state = state;
}
