/* kro's omit() and its status conditions. A condition is a map of four strings. */
#include "graph/cel/collection.h"
#include "graph/cel/lib/libraries.h"

static struct cel_value omit(const struct cel_call *call)
{
    return (struct cel_value){.kind = KIND_OMIT};
}

/* Null if it is absent, or unknown if it may yet come. */
static struct cel_value field_of(struct cel_run *run, struct cel_value object, const char *name)
{
    struct cel_value field;
    if (object.kind == KIND_MAP && cel_map_find(run, object, string_value(span_of(name)), &field))
        return field;
    if (object.kind == KIND_UNKNOWN || object.is_provisional)
        return unknown_value();
    return secret_if(object.is_secret, (struct cel_value){.kind = KIND_NULL});
}

/* Has every field, with "" for those that `source` lacks. */
static struct cel_value condition_from(struct cel_run *run, struct cel_value source)
{
    static const char *const names[] = {"type", "status", "reason", "message"};
    AUTO_MAP condition = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct cel_value field = field_of(run, source, names[i]);
        if (field.kind == KIND_UNKNOWN)
            return field;
        if (field.kind != KIND_STRING)
            field = string_value(span_of(""));
        cel_map_add(run, &condition, (struct cel_entry){string_value(span_of(names[i])), field});
    }
    return cel_map_finish(run, &condition);
}

static bool is_text(struct cel_value value, const char *text)
{
    return value.kind == KIND_STRING && span_is(value.text, text);
}

static struct cel_value new_condition(const struct cel_call *call)
{
    struct cel_run *run = call->run;
    struct cel_value fields = cel_map_open(run, call->arguments[0]);
    for (size_t i = 0; i < cel_size(fields); i++)
        if (cel_map_at(fields, i).value.kind != KIND_STRING)
            return cel_fail(run, "a condition's fields must be strings");
    if (is_text(field_of(run, fields, "type"), ""))
        return cel_fail(run, "a condition's type cannot be empty");

    struct cel_value status = field_of(run, fields, "status");
    if (!is_text(status, "True") && !is_text(status, "False") && !is_text(status, "Unknown"))
        return cel_fail(run, "a condition's status is 'True', 'False' or 'Unknown', not %s",
                        cel_quote(run, status));
    return condition_from(run, fields);
}

static struct cel_value find_condition(const struct cel_call *call)
{
    struct cel_run *run = call->run;
    struct cel_value list =
        field_of(run, field_of(run, call->arguments[0], "status"), "conditions");
    if (list.kind == KIND_UNKNOWN)
        return list;

    bool is_secret = list.is_secret;
    for (size_t i = 0; list.kind == KIND_LIST && i < cel_size(list) && cel_spend(run, 1); i++) {
        struct cel_value item = cel_list_at(run, list, i);
        struct cel_value type = field_of(run, item, "type");
        is_secret |= type.is_secret;
        if (type.kind == KIND_UNKNOWN)
            return type;
        if (type.kind == KIND_STRING && span_compare(type.text, call->arguments[1].text) == 0)
            return secret_if(is_secret, condition_from(run, item));
    }
    struct cel_value nothing = {.kind = KIND_NULL, .is_provisional = list.is_provisional};
    return secret_if(is_secret, condition_from(run, nothing));
}

const struct cel_overload cel_runtime_library[] = {
    {"omit() -> dyn", omit, .traits = TRAIT_NONE},
    {"runtime.newCondition(map(string, string)) -> map(string, string)", new_condition,
     .traits = TRAIT_NONE},
    {"runtime.condition(map(dyn, dyn), string) -> map(string, string)", find_condition,
     .traits = TRAIT_SHALLOW},
    {0},
};
