#include "graph/cel/compare.h"

#include "graph/cel/collection.h"
#include "graph/cel/keyed.h"
#include "graph/cel/limits.h"
#include "graph/cel/number.h"

#include <math.h>

#define ORDER_OF(left, right) ((enum cel_order)(((left) > (right)) - ((left) < (right))))

static enum cel_order compare_numbers(struct cel_value left, struct cel_value right)
{
    if (left.kind == KIND_DOUBLE || right.kind == KIND_DOUBLE) {
        double first = cel_number_to_double(left);
        double second = cel_number_to_double(right);
        return isunordered(first, second) ? ORDER_NONE : ORDER_OF(first, second);
    }
    bool is_left_negative = left.kind == KIND_INT && left.integer < 0;
    bool is_right_negative = right.kind == KIND_INT && right.integer < 0;
    if (is_left_negative != is_right_negative)
        return is_left_negative ? ORDER_LESS : ORDER_GREATER;
    /* Numbers of one sign are in the order of their bits. */
    return ORDER_OF(left.natural, right.natural);
}

enum cel_order cel_compare(struct cel_run *run, struct cel_value left, struct cel_value right)
{
    if (kind_is_number(left.kind) && kind_is_number(right.kind))
        return compare_numbers(left, right);
    if (left.kind != right.kind)
        return ORDER_NONE;

    switch (left.kind) {
    case KIND_BOOL:
        return ORDER_OF(left.truth, right.truth);
    case KIND_STRING:
    case KIND_BYTES: {
        size_t shorter =
            left.text.length < right.text.length ? left.text.length : right.text.length;
        /* Calling them the same lets a sort that is over its budget end quickly. */
        if (!cel_spend(run, shorter / CEL_BYTES_PER_STEP))
            return ORDER_SAME;
        int order = span_compare(left.text, right.text);
        return ORDER_OF(order, 0);
    }
    case KIND_DURATION:
        return ORDER_OF(left.integer, right.integer);
    case KIND_TIMESTAMP:
        if (left.time.seconds != right.time.seconds)
            return ORDER_OF(left.time.seconds, right.time.seconds);
        return ORDER_OF(left.time.nanoseconds, right.time.nanoseconds);
    default:
        return ORDER_NONE;
    }
}

static struct cel_value lists_equal(struct cel_run *run, struct cel_value left,
                                    struct cel_value right)
{
    if (cel_size(left) != cel_size(right))
        return bool_value(false);
    if (cel_list_is_keyed(left))
        return cel_keyed_equal(run, left, right);

    struct cel_verdict all = {.decisive = false};
    for (size_t i = 0; i < cel_size(left); i++) {
        struct cel_value same =
            cel_equal(run, cel_list_at(run, left, i), cel_list_at(run, right, i));
        if (!cel_verdict_add(run, &all, same))
            break;
    }
    return cel_verdict_value(&all);
}

static struct cel_value maps_equal(struct cel_run *run, struct cel_value left,
                                   struct cel_value right)
{
    if (cel_size(left) != cel_size(right))
        return bool_value(false);

    struct cel_value opened = cel_map_open(run, left);
    struct cel_verdict all = {.decisive = false};
    for (size_t i = 0; i < cel_size(opened); i++) {
        struct cel_entry entry = cel_map_at(opened, i);
        struct cel_value other;
        struct cel_value same = cel_map_find(run, right, entry.key, &other)
                                    ? cel_equal(run, entry.value, other)
                                    : bool_value(false);
        if (!cel_verdict_add(run, &all, same))
            break;
    }
    return cel_verdict_value(&all);
}

static struct cel_value known_values_equal(struct cel_run *run, struct cel_value left,
                                           struct cel_value right)
{
    if (left.kind != right.kind || kind_is_ordered(left.kind))
        return bool_value(cel_compare(run, left, right) == ORDER_SAME);
    if (kind_is_opaque(left.kind))
        return bool_value(left.opaque.compare(run, left.opaque.data, right.opaque.data) == 0);

    switch (left.kind) {
    case KIND_LIST:
        return lists_equal(run, left, right);
    case KIND_MAP:
        return maps_equal(run, left, right);
    case KIND_TYPE:
        return bool_value(left.type == right.type);
    case KIND_OPTIONAL:
        if (left.content && right.content)
            return cel_equal(run, *left.content, *right.content);
        return bool_value(left.content == right.content);
    default:
        return bool_value(true);
    }
}

struct cel_value cel_equal(struct cel_run *run, struct cel_value left, struct cel_value right)
{
    if (!cel_spend(run, 1))
        return cel_stopped(run);
    if (left.kind == KIND_UNKNOWN || right.kind == KIND_UNKNOWN)
        return unknown_value();
    if (left.kind == KIND_OMIT)
        return cel_fail(run, "omit() cannot be compared");
    return secret_if(left.is_secret || right.is_secret, known_values_equal(run, left, right));
}

bool cel_are_equal(struct cel_run *run, struct cel_value left, struct cel_value right)
{
    struct cel_value same = cel_equal(run, left, right);
    return same.kind == KIND_BOOL && same.truth;
}

bool cel_verdict_add(struct cel_run *run, struct cel_verdict *verdict, struct cel_value operand)
{
    verdict->is_secret |= operand.is_secret;
    operand = cel_as_condition(run, operand);
    if (operand.kind == KIND_BOOL)
        verdict->is_decided |= operand.truth == verdict->decisive;
    else if (operand.kind == KIND_UNKNOWN || verdict->doubt.kind == KIND_NULL)
        verdict->doubt = operand;
    return !verdict->is_decided && !run->exceeded;
}

struct cel_value cel_verdict_value(const struct cel_verdict *verdict)
{
    if (!verdict->is_decided && verdict->doubt.kind != KIND_NULL)
        return secret_if(verdict->is_secret, verdict->doubt);
    return secret_if(verdict->is_secret, bool_value(verdict->is_decided == verdict->decisive));
}

struct cel_value cel_as_condition(struct cel_run *run, struct cel_value value)
{
    if (value.kind == KIND_BOOL || is_unsettled(value))
        return value;
    return cel_fail(run, "a condition must be a bool, not %s", cel_kind_name(value.kind));
}
