/* kro's merging of maps. The second map wins. */
#include "graph/cel/collection.h"
#include "graph/cel/lib/libraries.h"

enum { TOP_LEVEL, EVERY_LEVEL };

static struct cel_value merge_maps(const struct cel_call *call, struct cel_value base,
                                   struct cel_value over);

static struct cel_value merge_values(const struct cel_call *call, struct cel_value base,
                                     struct cel_value over)
{
    if (call->variant == TOP_LEVEL || over.kind != KIND_MAP)
        return over;
    if (base.kind == KIND_UNKNOWN)
        return base;
    return base.kind == KIND_MAP ? merge_maps(call, base, over) : over;
}

static struct cel_value merge_maps(const struct cel_call *call, struct cel_value base,
                                   struct cel_value over)
{
    struct cel_run *run = call->run;
    base = cel_map_open(run, base);
    over = cel_map_open(run, over);

    AUTO_MAP merged = {0};
    struct cel_value other;
    for (size_t i = 0; i < cel_size(base) && cel_spend(run, 1); i++)
        if (!cel_map_find(run, over, cel_map_at(base, i).key, &other))
            cel_map_add(run, &merged, cel_map_at(base, i));
    for (size_t i = 0; i < cel_size(over) && cel_spend(run, 1); i++) {
        struct cel_entry entry = cel_map_at(over, i);
        if (cel_map_find(run, base, entry.key, &other))
            entry.value = merge_values(call, other, entry.value);
        if (entry.value.kind == KIND_ERROR)
            return entry.value;
        cel_map_add(run, &merged, entry);
    }
    struct cel_value result = cel_map_finish(run, &merged);
    result.is_provisional = base.is_provisional || over.is_provisional;
    return secret_if(base.is_secret || over.is_secret, result);
}

static struct cel_value merge(const struct cel_call *call)
{
    return merge_maps(call, call->arguments[0], call->arguments[1]);
}

const struct cel_overload cel_maps_library[] = {
    {"map(A, B).merge(map(A, B)) -> map(A, B)", merge, .traits = TRAIT_SHALLOW,
     .variant = TOP_LEVEL},
    {"map(dyn, dyn).deepMerge(map(dyn, dyn)) -> dyn", merge, .traits = TRAIT_SHALLOW,
     .variant = EVERY_LEVEL},
    {0},
};
