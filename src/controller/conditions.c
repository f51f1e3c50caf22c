#include "controller/conditions.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"

enum { ERRORS_SHOWN = 5 };

const json_t *condition_find(const json_t *conditions, const char *type)
{
    size_t index;
    json_t *condition;
    json_array_foreach (conditions, index, condition)
        if (text_equal(json_text_at(condition, "type"), type))
            return condition;
    return NULL;
}

bool condition_is_true(const json_t *conditions, const char *type)
{
    return text_equal(json_text_at(condition_find(conditions, type), "status"), "True");
}

void condition_add(json_t *conditions, const json_t *object, struct condition condition)
{
    const json_t *before = condition_find(json_at(object, "status.conditions"), condition.type);
    json_t *since = text_equal(json_text_at(before, "status"), condition.status)
                        ? json_share(json_object_get(before, "lastTransitionTime"))
                        : NULL;
    json_array_append_new(conditions,
                          json_pack("{s:s, s:s, s:s*, s:s*, s:o, s:O*}", "type", condition.type,
                                    "status", condition.status, "reason", condition.reason,
                                    "message", condition.message, "lastTransitionTime",
                                    since ?: clock_to_json(clock_wall_ms()), "observedGeneration",
                                    json_at(object, "metadata.generation")));
}

void condition_add_ready(json_t *conditions, const json_t *object)
{
    struct condition ready = {CONDITION_READY, "True", "Ready", ""};
    for (size_t i = json_array_size(conditions); i-- > 0;) {
        const json_t *part = json_array_get(conditions, i);
        if (!text_equal(json_text_at(part, "status"), "True"))
            ready = (struct condition){CONDITION_READY, "False", json_text_at(part, "reason"),
                                       json_text_at(part, "message")};
    }
    condition_add(conditions, object, ready);
}

void describe_errors(struct buffer *out, const json_t *errors)
{
    size_t count = json_array_size(errors);
    for (size_t i = 0; i < count && i < ERRORS_SHOWN; i++) {
        const json_t *error = json_array_get(errors, i);
        const char *message = json_text_at(error, "message") ?: "";
        const char *place = json_text_at(error, "node") ?: json_text_at(error, "path");
        const char *hint = json_text_at(error, "hint");
        if (i)
            buffer_add_text(out, "; ");
        if (place && !path_is_within(message, place))
            buffer_printf(out, "%s: ", place);
        buffer_add_text(out, message);
        if (hint)
            buffer_printf(out, " (%s)", hint);
    }
    if (count > ERRORS_SHOWN)
        buffer_printf(out, "; and %zu more", count - ERRORS_SHOWN);
}
