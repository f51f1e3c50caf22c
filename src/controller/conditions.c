#include "controller/conditions.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"

enum { ERRORS_SHOWN = 5 };

static size_t index_of(const json_t *conditions, const char *member, const char *value)
{
    size_t index = 0;
    while (index < json_array_size(conditions) &&
           !text_equal(json_text_at(json_array_get(conditions, index), member), value))
        index++;
    return index;
}

const json_t *condition_find(const json_t *conditions, const char *type)
{
    return json_array_get(conditions, index_of(conditions, "type", type));
}

const json_t *condition_first(const json_t *conditions, const char *status)
{
    return json_array_get(conditions, index_of(conditions, "status", status));
}

void condition_remove(json_t *conditions, const char *type)
{
    json_array_remove(conditions, index_of(conditions, "type", type));
}

bool conditions_are_current(const json_t *object)
{
    return json_equal(json_at(object, "status.conditions[0].observedGeneration"),
                      json_at(object, "metadata.generation"));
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
    const json_t *part =
        condition_first(conditions, "False") ?: condition_first(conditions, "Unknown");
    if (part)
        ready = (struct condition){CONDITION_READY, json_text_at(part, "status"),
                                   json_text_at(part, "reason"), json_text_at(part, "message")};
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
