/* Building and searching lists: CEL's extension, Kubernetes' searches and kro's edits by index. */
#include "graph/cel/collection.h"
#include "graph/cel/compare.h"
#include "graph/cel/keyed.h"
#include "graph/cel/lib/libraries.h"

enum { FORWARD, BACKWARD };
enum { REMOVES = 1, INSERTS = 2 };

static struct cel_value concatenate(const struct cel_call *call)
{
    if (cel_list_is_keyed(call->arguments[0]))
        return cel_keyed_merge(call->run, call->arguments[0], call->arguments[1]);

    AUTO_LIST both = {0};
    for (size_t i = 0; i < call->count; i++)
        cel_list_add_range(call->run, &both, call->arguments[i], 0, cel_size(call->arguments[i]));
    return cel_list_finish(call->run, &both);
}

static struct cel_value slice(const struct cel_call *call)
{
    struct cel_value start = call->arguments[1];
    struct cel_value end = call->arguments[2];
    if (end.natural > cel_size(call->arguments[0]))
        return out_of_range(call, end);
    if (start.natural > end.natural)
        return out_of_range(call, start);

    AUTO_LIST part = {0};
    cel_list_add_range(call->run, &part, call->arguments[0], start.natural, end.natural);
    return cel_list_finish(call->run, &part);
}

static struct cel_value edit_at_index(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];
    uint64_t index = call->arguments[1].natural;
    size_t removed = call->variant & REMOVES ? 1 : 0;
    if (index > cel_size(list) || index + removed > cel_size(list))
        return out_of_range(call, call->arguments[1]);

    AUTO_LIST edited = {0};
    cel_list_add_range(call->run, &edited, list, 0, index);
    if (call->variant & INSERTS)
        cel_list_add(call->run, &edited, call->arguments[2]);
    cel_list_add_range(call->run, &edited, list, index + removed, cel_size(list));
    return cel_list_finish(call->run, &edited);
}

static struct cel_value range(const struct cel_call *call)
{
    int64_t count = call->arguments[0].integer;
    if (count < 0)
        return cel_fail(call->run, "lists.range() needs a size that is not negative");

    AUTO_LIST numbers = {0};
    for (int64_t i = 0; i < count; i++)
        if (!cel_list_add(call->run, &numbers, int_value(i)))
            break;
    return cel_list_finish(call->run, &numbers);
}

static struct cel_value reverse(const struct cel_call *call)
{
    AUTO_LIST reversed = {0};
    for (size_t i = cel_size(call->arguments[0]); i > 0; i--)
        cel_list_add_range(call->run, &reversed, call->arguments[0], i - 1, i);
    return cel_list_finish(call->run, &reversed);
}

/* `shape` notes the placeholders that decide how many items there are. */
static void flatten_into(struct cel_run *run, struct cel_list_builder *flat, struct cel_value list,
                         int64_t depth, struct cel_survey *shape)
{
    shape->has_secret |= list.is_secret;
    for (size_t i = 0; i < cel_size(list) && cel_spend(run, 1); i++) {
        struct cel_value item = cel_list_at(run, list, i);
        shape->has_unknown |= depth > 0 && item.kind == KIND_UNKNOWN;
        if (depth > 0 && item.kind == KIND_LIST)
            flatten_into(run, flat, item, depth - 1, shape);
        else
            cel_list_add(run, flat, item);
    }
}

static struct cel_value flatten(const struct cel_call *call)
{
    int64_t depth = call->count > 1 ? call->arguments[1].integer : 1;
    if (depth < 0)
        return cel_fail(call->run, "flatten() needs a depth that is not negative");

    AUTO_LIST flat = {0};
    struct cel_survey shape = {0};
    flatten_into(call->run, &flat, call->arguments[0], depth, &shape);
    return shape.has_unknown ? unknown_value()
                             : secret_if(shape.has_secret, cel_list_finish(call->run, &flat));
}

static struct cel_value distinct(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];
    AUTO_LIST kept = {0};
    for (size_t i = 0; i < cel_size(list) && !call->run->exceeded; i++) {
        struct cel_value item = cel_list_at(call->run, list, i);
        bool is_seen = false;
        for (size_t j = 0; j < kept.count && !is_seen; j++)
            is_seen = cel_are_equal(call->run, item, kept.items[j]);
        if (!is_seen)
            cel_list_add(call->run, &kept, item);
    }
    return cel_list_finish(call->run, &kept);
}

static struct cel_value index_of(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];
    for (size_t i = 0; i < cel_size(list); i++) {
        size_t index = call->variant == FORWARD ? i : cel_size(list) - 1 - i;
        if (cel_are_equal(call->run, cel_list_at(call->run, list, index), call->arguments[1]))
            return int_value((int64_t)index);
    }
    return int_value(-1);
}

static struct cel_value sum(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];
    const struct cel_function *plus = cel_function_named("+");
    struct cel_value total = int_value(0);
    for (size_t i = 0; i < cel_size(list) && total.kind != KIND_ERROR; i++) {
        struct cel_value item = cel_list_at(call->run, list, i);
        if (!kind_is_number(item.kind) && item.kind != KIND_DURATION)
            return cel_fail(call->run, "sum() cannot add %s", cel_kind_name(item.kind));
        struct cel_call addition = {.run = call->run, .arguments = {total, item}, .count = 2};
        total = i == 0 ? item : cel_dispatch(plus, false, &addition);
    }
    return total;
}

const struct cel_overload cel_lists_library[] = {
    {"+(list(A), list(A)) -> list(A)", concatenate, .traits = TRAIT_SHALLOW},
    {"list(A).slice(int, int) -> list(A)", slice, .traits = TRAIT_SHALLOW},
    {"list(A).reverse() -> list(A)", reverse, .traits = TRAIT_SHALLOW},
    {"list(list(A)).flatten() -> list(A)", flatten, .traits = TRAIT_SHALLOW},
    {"list(dyn).flatten(int) -> list(dyn)", flatten, .traits = TRAIT_SHALLOW},
    {"list(A).distinct() -> list(A)", distinct, .traits = TRAIT_NONE},
    {"list(A).indexOf(A) -> int", index_of, .variant = FORWARD},
    {"list(A).lastIndexOf(A) -> int", index_of, .variant = BACKWARD},
    {"list(N).sum() -> N", sum, .traits = TRAIT_NONE},
    {"lists.range(int) -> list(int)", range, .traits = TRAIT_NONE},
    {"lists.setAtIndex(list(A), int, A) -> list(A)", edit_at_index, .traits = TRAIT_SHALLOW,
     .variant = REMOVES | INSERTS},
    {"lists.insertAtIndex(list(A), int, A) -> list(A)", edit_at_index, .traits = TRAIT_SHALLOW,
     .variant = INSERTS},
    {"lists.removeAtIndex(list(A), int) -> list(A)", edit_at_index, .traits = TRAIT_SHALLOW,
     .variant = REMOVES},
    {0},
};
