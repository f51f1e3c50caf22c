/* Sends a task's requests, in ACK's spelling. */
#include "aws/action.h"
#include "aws/driver/openapi.h"
#include "aws/driver/operations.h"

/* An operation, ready for the client. It owns `input`. */
struct exchange {
    struct spelling spelling;
    const struct aws_operation *operation;
    struct aws_request request;
    json_t **cursor; /* if set, a list gives one page, as in aws_call_page() */
};

static void exchange_release(struct exchange *exchange)
{
    json_decref((json_t *)exchange->request.input);
}

static bool exchange_open(const struct aws_task *task, const char *operation, const json_t *input,
                          struct exchange *ret, struct error *err)
{
    ret->spelling = task->description->spelling;
    const char *colon = strchr(operation, ':');
    if (colon) {
        AUTO_FREE char *other = text_copy_part(operation, (size_t)(colon - operation));
        ret->spelling.service = aws_service_find(other);
    }
    const struct aws_service *service = ret->spelling.service;
    const char *name = colon ? colon + 1 : operation;
    ret->operation = service ? aws_operation_find(service, name) : NULL;
    if (!ret->operation)
        return error_set(err, ERROR_FAILED, "the AWS model has no operation %s", operation);

    const struct aws_shape *shape = aws_shape_of(service, ret->operation->input);
    ret->request = (struct aws_request){
        .scope = {aws_variable(task, "region"), json_at(task->variables, "roles")},
        .service = service->name,
        .operation = name,
        .input = input ? spelling_to_api(&ret->spelling, shape, input) : NULL,
    };
    return true;
}

static const struct aws_shape *output_of(const struct exchange *exchange)
{
    return aws_shape_of(exchange->spelling.service, exchange->operation->output);
}

static struct aws_client *client_of(const struct aws_task *task)
{
    return aws_driver_of(task->call)->client;
}

/* Always false. */
static bool correct_error(const struct aws_task *task, struct error *err)
{
    if (err->kind == ERROR_UNCERTAIN)
        return false;
    FOR_ROWS (row, task->table->errors, code) {
        if (!aws_failed_with(err, row->code) ||
            (row->containing && !strcasestr(err->message, row->containing)))
            continue;
        err->kind = row->kind;
        err->is_lag = row->kind == ERROR_ABSENT && !row->stands_for;
        if (row->stands_for)
            text_copy_into(err->code, sizeof err->code, row->stands_for);
        return row->hint && error_hint(err, "%s", row->hint);
    }
    return false;
}

/* Whether the engine reads the object again, and goes on, after this error. */
static bool may_pass(const struct error *err)
{
    return err->kind == ERROR_BUSY || err->kind == ERROR_CONFLICT || err->kind == ERROR_ABSENT ||
           err->kind == ERROR_IN_USE;
}

static bool exchange_send(struct aws_task *task, const struct exchange *exchange, json_t **ret,
                          struct error *err)
{
    json_auto_t *reply = NULL;
    bool may_have_acted = false;
    struct aws_request request = exchange->request;
    request.may_have_acted = &may_have_acted;
    if (!aws_call(client_of(task), &request, &reply, err)) {
        correct_error(task, err);
        /* A write that was sent again after a lost reply may be refused for having been done. */
        if (may_have_acted && !aws_operation_only_reads(request.operation) && !may_pass(err))
            err->kind = ERROR_UNCERTAIN;
        return false;
    }
    if (ret)
        *ret = spelling_to_ack(&exchange->spelling, output_of(exchange), "", reply);
    return true;
}

/* Gives what the reply has `at`, from all its pages if that is a list. */
static bool exchange_select(struct aws_task *task, const struct exchange *exchange, const char *at,
                            json_t **ret, struct error *err)
{
    AUTO_FREE char *head = text_copy_part(at, strcspn(at, "["));
    AUTO_BUFFER api_path = {0};
    const struct aws_shape *shape =
        spelling_follow(&exchange->spelling, output_of(exchange), head, &api_path);

    json_auto_t *reply = NULL;
    if (!shape || shape->type != AWS_LIST || exchange->request.is_unrepeatable) {
        if (!exchange_send(task, exchange, &reply, err))
            return false;
        aws_set_variable(task, "reply", json_incref(reply));
        *ret = source_value(at, reply, NULL);
        return true;
    }
    const char *path = buffer_text(&api_path);
    if (exchange->cursor ? !aws_call_page(client_of(task), &exchange->request, path,
                                          exchange->cursor, &reply, err)
                         : !aws_call_paged(client_of(task), &exchange->request, path, &reply, err))
        return correct_error(task, err);
    const char *dot = strrchr(head, '.');
    json_auto_t *items = spelling_to_ack(&exchange->spelling, shape, dot ? dot + 1 : head, reply);
    *ret = source_value(at + strlen(head), items, NULL);
    return true;
}

bool aws_send(struct aws_task *task, const char *operation, const json_t *request, json_t **ret,
              struct error *err)
{
    CLEANUP(exchange_release) struct exchange exchange = {0};
    return exchange_open(task, operation, request, &exchange, err) &&
           exchange_send(task, &exchange, ret, err);
}

bool aws_send_once(struct aws_task *task, const char *operation, const json_t *request,
                   json_t **ret, struct error *err)
{
    CLEANUP(exchange_release) struct exchange exchange = {0};
    if (!exchange_open(task, operation, request, &exchange, err))
        return false;
    exchange.request.is_unrepeatable = true;
    return exchange_send(task, &exchange, ret, err);
}

json_t *aws_request_for(const struct aws_task *task, const char *operation, const json_t *request)
{
    json_auto_t *schema =
        aws_request_schema(&task->description->spelling, &(struct aws_step)CALL(operation));
    return openapi_prune(schema, request);
}

bool aws_do(struct aws_task *task, const char *operation, const char *sends, json_t **ret,
            struct error *err)
{
    json_auto_t *request = aws_bind(task, sends, task->spec);
    return aws_send(task, operation, request, ret, err);
}

bool aws_list(struct aws_task *task, const char *operation, const char *sends, const char *at,
              json_t **ret, struct error *err)
{
    const struct aws_step step = CALL(operation, sends, at);
    return aws_step_run(task, &step, ret, err);
}

bool aws_failed_with(const struct error *err, const char *codes)
{
    return text_is_one_of(err->code, codes);
}

static bool perform(struct aws_task *task, const struct aws_step *step, json_t *request,
                    json_t **ret, struct error *err)
{
    const char *at = step->at ? step->at : "";
    json_t *selected = NULL;
    if (step->run) {
        json_auto_t *reply = NULL;
        if (!step->run(task, request, &reply, err))
            return false;
        if (!reply)
            return true;
        selected = source_value(at, reply, NULL);
        aws_set_variable(task, "reply", json_incref(reply));
    } else {
        CLEANUP(exchange_release) struct exchange exchange = {0};
        if (!exchange_open(task, step->operation, request, &exchange, err))
            return false;
        exchange.request.is_unrepeatable = step == &task->table->create;
        if (!exchange_select(task, &exchange, at, &selected, err))
            return false;
    }
    *ret = selected ? selected : json_null();
    return true;
}

static void keep_matching(const struct aws_task *task, const char *matching, json_t *list)
{
    json_auto_t *wanted = aws_bind(task, matching, task->spec);
    for (size_t i = json_array_size(list); i-- > 0;)
        if (!aws_meets(wanted, json_array_get(list, i)))
            json_array_remove(list, i);
}

bool aws_step_send(struct aws_task *task, const struct aws_step *step, json_t *request,
                   json_t **ret, struct error *err)
{
    json_auto_t *result = NULL;
    if (step->adjust && !step->adjust(task, request, err))
        return false;
    if (!perform(task, step, request, &result, err) && !aws_failed_with(err, step->absent))
        return false;
    if (step->matching)
        keep_matching(task, step->matching, result);
    if (ret)
        *ret = TAKE(result);
    return true;
}

bool aws_step_run(struct aws_task *task, const struct aws_step *step, json_t **ret,
                  struct error *err)
{
    json_auto_t *request = aws_bind(task, step->sends, task->spec);
    return aws_step_send(task, step, request, ret, err);
}

bool aws_step_page(struct aws_task *task, const struct aws_step *step, const json_t *request,
                   json_t **cursor, json_t **ret, struct error *err)
{
    CLEANUP(exchange_release) struct exchange exchange = {.cursor = cursor};
    return exchange_open(task, step->operation, request, &exchange, err) &&
           (exchange_select(task, &exchange, step->at, ret, err) ||
            aws_failed_with(err, step->absent));
}
