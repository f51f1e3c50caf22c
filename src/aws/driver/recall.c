/* Remembers, briefly, answers that many nodes need and that hardly ever change. */
#include "aws/driver/operations.h"
#include "base/clock.h"
#include "base/lock.h"

enum { MEMORY_MS = 30000 };

bool aws_list_shared(struct aws_task *task, const char *operation, const char *sends,
                     const char *at, json_t **ret, struct error *err)
{
    struct aws_driver *driver = aws_driver_of(task->call);
    json_auto_t *request = aws_bind(task, sends, task->spec);
    json_auto_t *question = json_pack("[O, s, O]", task->call->place, operation, request);
    AUTO_FREE char *key = json_canonical(question);

    /* Held through the request, so that nodes which start together ask once. */
    WITH_LOCK(&driver->answers_mutex);
    json_t *known = json_object_get(driver->answers, key);
    if (!known || json_integer_value(json_at(known, "until")) < clock_steady_ms()) {
        json_t *items = NULL;
        if (!aws_list(task, operation, sends, at, &items, err))
            return false;
        known = json_pack("{so, sI}", "items", items, "until",
                          (json_int_t)clock_steady_ms() + MEMORY_MS);
        json_object_set_new(driver->answers, key, known);
    }
    *ret = json_deep_copy(json_at(known, "items"));
    return true;
}
