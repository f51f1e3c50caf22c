/* What rests on the order of a list's items. */
#include "graph/cel/collection.h"
#include "graph/cel/compare.h"
#include "graph/cel/lib/libraries.h"

struct ranked {
    struct cel_value key;
    size_t index;
};

static int compare_ranked(const void *left_ranked, const void *right_ranked, void *run)
{
    const struct ranked *left = left_ranked;
    const struct ranked *right = right_ranked;
    enum cel_order order = cel_spend(run, 1) ? cel_compare(run, left->key, right->key) : ORDER_SAME;
    if (order != ORDER_SAME)
        return order;
    return left->index < right->index ? -1 : 1;
}

struct cel_value cel_sort_by_keys(struct cel_run *run, struct cel_value list, struct cel_value keys)
{
    size_t count = cel_size(list);
    if (!cel_fits(run, count * sizeof(struct ranked)))
        return cel_stopped(run);

    AUTO_FREE struct ranked *ranks = memory_allocate(count, sizeof *ranks);
    for (size_t i = 0; i < count; i++) {
        ranks[i] = (struct ranked){cel_list_at(run, keys, i), i};
        if (ranks[i].key.kind != ranks[0].key.kind ||
            cel_compare(run, ranks[0].key, ranks[i].key) == ORDER_NONE)
            return unordered(run, ranks[0].key, ranks[i].key);
    }
    qsort_r(ranks, count, sizeof *ranks, compare_ranked, run);

    AUTO_LIST sorted = {0};
    for (size_t i = 0; i < count; i++)
        cel_list_add(run, &sorted, cel_list_at(run, list, ranks[i].index));
    return cel_list_finish(run, &sorted);
}

static struct cel_value sort(const struct cel_call *call)
{
    return cel_sort_by_keys(call->run, call->arguments[0], call->arguments[0]);
}

static struct cel_value is_sorted(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];
    for (size_t i = 1; i < cel_size(list); i++) {
        struct cel_value previous = cel_list_at(call->run, list, i - 1);
        struct cel_value item = cel_list_at(call->run, list, i);
        enum cel_order order = cel_compare(call->run, previous, item);
        if (order == ORDER_NONE)
            return unordered(call->run, previous, item);
        if (order == ORDER_GREATER)
            return bool_value(false);
    }
    return bool_value(true);
}

static struct cel_value extreme(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];
    if (cel_size(list) == 0)
        return cel_fail(call->run, "an empty list has no minimum or maximum");

    struct cel_value best = cel_list_at(call->run, list, 0);
    for (size_t i = 0; i < cel_size(list); i++) {
        struct cel_value item = cel_list_at(call->run, list, i);
        enum cel_order order = cel_compare(call->run, item, best);
        if (order == ORDER_NONE)
            return unordered(call->run, best, item);
        if (order == call->variant)
            best = item;
    }
    return best;
}

const struct cel_overload cel_sorting_library[] = {
    {"list(O).sort() -> list(O)", sort, .traits = TRAIT_NONE},
    {"list(O).isSorted() -> bool", is_sorted, .traits = TRAIT_NONE},
    {"list(O).min() -> O", extreme, .variant = ORDER_LESS},
    {"list(O).max() -> O", extreme, .variant = ORDER_GREATER},
    {0},
};
