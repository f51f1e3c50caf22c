/* Logic, comparison, membership and size. */
#include "graph/cel/collection.h"
#include "graph/cel/compare.h"
#include "graph/cel/lib/libraries.h"

enum { IF_LESS = 1, IF_SAME = 2, IF_GREATER = 4 };

static struct cel_value negate(const struct cel_call *call)
{
    return bool_value(!call->arguments[0].truth);
}

static struct cel_value equal(const struct cel_call *call)
{
    return cel_equal(call->run, call->arguments[0], call->arguments[1]);
}

static struct cel_value unequal(const struct cel_call *call)
{
    struct cel_value same = equal(call);
    if (same.kind == KIND_BOOL)
        same.truth = !same.truth;
    return same;
}

static struct cel_value compare(const struct cel_call *call)
{
    struct cel_value left = call->arguments[0];
    struct cel_value right = call->arguments[1];
    switch (cel_compare(call->run, left, right)) {
    case ORDER_LESS:
        return bool_value(call->variant & IF_LESS);
    case ORDER_SAME:
        return bool_value(call->variant & IF_SAME);
    case ORDER_GREATER:
        return bool_value(call->variant & IF_GREATER);
    default:
        if (kind_is_number(left.kind) && kind_is_number(right.kind))
            return bool_value(false); /* one is NaN */
        return unordered(call->run, left, right);
    }
}

struct cel_value cel_compare_opaque(const struct cel_call *call)
{
    struct cel_value left = call->arguments[0];
    int order = left.opaque.compare(call->run, left.opaque.data, call->arguments[1].opaque.data);
    int sign = (order > 0) - (order < 0);
    return call->variant ? bool_value(sign == call->variant) : int_value(sign);
}

static struct cel_value in_list(const struct cel_call *call)
{
    struct cel_value list = call->arguments[1];
    struct cel_verdict any = {.decisive = true};
    for (size_t i = 0; i < cel_size(list); i++) {
        struct cel_value item = cel_list_at(call->run, list, i);
        if (!cel_verdict_add(call->run, &any, cel_equal(call->run, call->arguments[0], item)))
            break;
    }
    return cel_verdict_value(&any);
}

static struct cel_value in_map(const struct cel_call *call)
{
    return cel_map_has(call->run, call->arguments[1], call->arguments[0]);
}

static struct cel_value collection_size(const struct cel_call *call)
{
    return int_value((int64_t)cel_size(call->arguments[0]));
}

static struct cel_value text_size(const struct cel_call *call)
{
    struct cel_value value = call->arguments[0];
    return int_value((int64_t)(value.kind == KIND_BYTES ? value.text.length
                                                        : span_count_characters(value.text)));
}

const struct cel_overload cel_operators_library[] = {
    {.signature = "&&(bool, bool) -> bool"},
    {.signature = "||(bool, bool) -> bool"},
    {.signature = "?:(bool, A, A) -> A"},
    {"!(bool) -> bool", negate, .traits = TRAIT_NONE},
    {"==(A, A) -> bool", equal, .traits = TRAIT_SHALLOW},
    {"!=(A, A) -> bool", unequal, .traits = TRAIT_SHALLOW},
    {"<(O, O) -> bool", compare, .traits = TRAIT_SHALLOW, .variant = IF_LESS},
    {"<=(O, O) -> bool", compare, .traits = TRAIT_SHALLOW, .variant = IF_LESS | IF_SAME},
    {">(O, O) -> bool", compare, .traits = TRAIT_SHALLOW, .variant = IF_GREATER},
    {">=(O, O) -> bool", compare, .traits = TRAIT_SHALLOW, .variant = IF_GREATER | IF_SAME},
    {"in(A, list(A)) -> bool", in_list, .traits = TRAIT_SHALLOW},
    {"in(A, map(A, B)) -> bool", in_map, .traits = TRAIT_SHALLOW},
    {"size(list(A)) -> int", collection_size, .traits = TRAIT_SHALLOW},
    {"size(map(A, B)) -> int", collection_size, .traits = TRAIT_SHALLOW},
    {"size(string) -> int", text_size, .traits = TRAIT_NONE},
    {"size(bytes) -> int", text_size, .traits = TRAIT_NONE},
    {"list(A).size() -> int", collection_size, .traits = TRAIT_SHALLOW},
    {"map(A, B).size() -> int", collection_size, .traits = TRAIT_SHALLOW},
    {"string.size() -> int", text_size, .traits = TRAIT_NONE},
    {"bytes.size() -> int", text_size, .traits = TRAIT_NONE},
    {0},
};
