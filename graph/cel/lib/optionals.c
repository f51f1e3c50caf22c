/* Optional values. */
#include "graph/cel/collection.h"
#include "graph/cel/evaluate.h"
#include "graph/cel/lib/libraries.h"

enum { FIRST, LAST };

static struct cel_value none(const struct cel_call *call)
{
    return none_value();
}

static struct cel_value of(const struct cel_call *call)
{
    return cel_optional_of(call->run, call->arguments[0]);
}

static bool is_zero(struct cel_value value)
{
    switch (value.kind) {
    case KIND_BOOL:
        return !value.truth;
    case KIND_INT:
    case KIND_UINT:
    case KIND_DURATION:
        return value.integer == 0;
    case KIND_DOUBLE:
        return value.real == 0;
    case KIND_STRING:
    case KIND_BYTES:
        return value.text.length == 0;
    case KIND_LIST:
    case KIND_MAP:
        return cel_size(value) == 0;
    default:
        return value.kind == KIND_NULL;
    }
}

static struct cel_value of_non_zero(const struct cel_call *call)
{
    return is_zero(call->arguments[0]) ? none_value() : of(call);
}

static struct cel_value has_value(const struct cel_call *call)
{
    return bool_value(call->arguments[0].content != NULL);
}

static struct cel_value value_of(const struct cel_call *call)
{
    struct cel_value optional = call->arguments[0];
    return optional.content ? content_of(optional)
                            : cel_fail(call->run, "the optional has no value");
}

static struct cel_value end_of(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];
    if (cel_size(list) == 0)
        return none_value();
    size_t index = call->variant == FIRST ? 0 : cel_size(list) - 1;
    return cel_optional_of(call->run, cel_list_at(call->run, list, index));
}

static struct cel_value unwrap(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];
    AUTO_LIST contents = {0};
    for (size_t i = 0; i < cel_size(list); i++) {
        struct cel_value item = cel_as_optional(call->run, cel_list_at(call->run, list, i));
        if (is_unsettled(item))
            return item;
        if (item.content)
            cel_list_add(call->run, &contents, content_of(item));
    }
    return cel_list_finish(call->run, &contents);
}

const struct cel_overload cel_optionals_library[] = {
    {"optional.none() -> optional(A)", none, .traits = TRAIT_NONE},
    {"optional.of(A) -> optional(A)", of, .traits = TRAIT_SHALLOW},
    {"optional.ofNonZeroValue(A) -> optional(A)", of_non_zero, .traits = TRAIT_SHALLOW},
    {"optional(A).hasValue() -> bool", has_value, .traits = TRAIT_SHALLOW},
    {"optional(A).value() -> A", value_of, .traits = TRAIT_SHALLOW},
    {.signature = "optional(A).or(optional(A)) -> optional(A)"},
    {.signature = "optional(A).orValue(A) -> A"},
    {"list(A).first() -> optional(A)", end_of, .traits = TRAIT_SHALLOW, .variant = FIRST},
    {"list(A).last() -> optional(A)", end_of, .traits = TRAIT_SHALLOW, .variant = LAST},
    {"optional.unwrap(list(optional(A))) -> list(A)", unwrap, .traits = TRAIT_NONE},
    {"list(optional(A)).unwrapOpt() -> list(A)", unwrap, .traits = TRAIT_NONE},
    {0},
};
