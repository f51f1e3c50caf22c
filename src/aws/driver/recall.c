/* Remembers, briefly, answers that many nodes need and that hardly ever change. */
#include "aws/driver/operations.h"
#include "base/clock.h"
#include "base/lock.h"

enum { MEMORY_MS = 30000 };

struct question {
    struct aws_task *task;
    const char *operation;
    const char *sends;
    const char *at;
};

static bool is_remembered(struct aws_driver *driver, const char *key)
{
    WITH_LOCK(&driver->answers_mutex);
    const json_t *known = json_object_get(driver->answers, key);
    return known && json_integer_value(json_at(known, "until")) >= clock_steady_ms();
}

static bool ask_unless_remembered(void *context, const char *key, struct error *err)
{
    const struct question *question = context;
    struct aws_driver *driver = aws_driver_of(question->task->call);
    if (is_remembered(driver, key))
        return true;
    json_t *items = NULL;
    if (!aws_list(question->task, question->operation, question->sends, question->at, &items, err))
        return false;
    WITH_LOCK(&driver->answers_mutex);
    json_object_set_new(
        driver->answers, key,
        json_pack("{so, sI}", "items", items, "until", (json_int_t)clock_steady_ms() + MEMORY_MS));
    return true;
}

bool aws_list_shared(struct aws_task *task, const char *operation, const char *sends,
                     const char *at, json_t **ret, struct error *err)
{
    struct aws_driver *driver = aws_driver_of(task->call);
    json_auto_t *request = aws_bind(task, sends, task->spec);
    json_auto_t *identity = json_pack("[O, s, O]", task->call->place, operation, request);
    AUTO_FREE char *key = json_canonical(identity);

    struct question question = {task, operation, sends, at};
    if (!single_flight_do(&driver->questions, key, ask_unless_remembered, &question, NULL, err))
        return false;
    WITH_LOCK(&driver->answers_mutex);
    *ret = json_deep_copy(json_at(json_object_get(driver->answers, key), "items"));
    return true;
}
