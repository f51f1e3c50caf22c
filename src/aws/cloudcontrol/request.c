/* Requests to Cloud Control, and the answers that are worth sharing. */
#include "aws/cloudcontrol/operations.h"
#include "aws/driver/common.h"
#include "base/clock.h"
#include "base/lock.h"

/* The client guesses from the code, and misses these. */
static void correct_error(const struct call *call, struct error *err)
{
    if (text_equal(err->code, "ConcurrentOperationException"))
        err->kind = ERROR_BUSY;
    else if (text_equal(err->code, "ResourceConflictException"))
        err->kind = ERROR_CONFLICT;
    else if (text_equal(err->code, "NotUpdatableException"))
        text_copy_into(err->code, sizeof err->code, UPDATE_NEEDS_REPLACEMENT);
    else if (text_equal(err->code, "TypeNotFoundException")) {
        err->kind = ERROR_INVALID;
        error_format_hint(err, "%s may not be offered in this region", cc_type_of(call)->name);
    }
}

bool cc_send(const struct call *call, const char *operation, json_t *input, const char *items,
             json_t **ret, struct error *err)
{
    json_auto_t *taken = input;
    const struct aws_request request = {
        .service = "cloudcontrol", .operation = operation, .input = taken};
    if (aws_driver_call(cc_driver_of(call)->direct, call, &request, items, ret, err))
        return true;
    correct_error(call, err);
    return false;
}

static char *full_label(const struct call *call, const char *label)
{
    AUTO_FREE char *place = json_canonical(call->place);
    return text_format("%s %s", place, label);
}

json_t *cc_recall(const struct call *call, const char *label, int64_t age_ms)
{
    struct cc_driver *driver = cc_driver_of(call);
    AUTO_FREE char *key = full_label(call, label);
    WITH_LOCK(&driver->mutex);
    const json_t *known = json_object_get(driver->memory, key);
    return known && json_integer_value(json_object_get(known, "at")) >= clock_steady_ms() - age_ms
               ? json_share(json_object_get(known, "value"))
               : NULL;
}

void cc_remember(const struct call *call, const char *label, const json_t *value, int64_t asked_at)
{
    struct cc_driver *driver = cc_driver_of(call);
    AUTO_FREE char *key = full_label(call, label);
    WITH_LOCK(&driver->mutex);
    json_object_set_new(driver->memory, key,
                        json_pack("{sO, sI}", "value", value, "at", (json_int_t)asked_at));
}

struct question {
    const struct call *call;
    const char *operation;
    const json_t *input;
    const char *items;
    const char *label;
};

static bool ask(void *context, const char *key, struct error *err)
{
    const struct question *question = context;
    int64_t asked_at = clock_steady_ms();
    json_auto_t *answer = NULL;
    if (!cc_send(question->call, question->operation, json_share(question->input), question->items,
                 &answer, err))
        return false;
    cc_remember(question->call, question->label, answer, asked_at);
    return true;
}

bool cc_list_shared(const struct call *call, const char *operation, json_t *input,
                    const char *items, int64_t age_ms, json_t **ret, struct error *err)
{
    json_auto_t *taken = input;
    AUTO_FREE char *label = json_canonical(taken);
    AUTO_FREE char *key = full_label(call, label);
    struct question question = {call, operation, taken, items, label};
    /* A request that was under way already may be too old, and is then followed by another. */
    int64_t oldest = clock_steady_ms() - age_ms;
    while (!(*ret = cc_recall(call, label, clock_steady_ms() - oldest)))
        if (!single_flight_do(&cc_driver_of(call)->flights, key, ask, &question, NULL, err))
            return false;
    return true;
}
