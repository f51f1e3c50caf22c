/* Evaluates the macros that bind variables. */
#include "graph/cel/collection.h"
#include "graph/cel/compare.h"
#include "graph/cel/evaluate.h"
#include "graph/cel/lib/libraries.h"

struct loop {
    struct cel_run *run;
    const struct cel_node *macro;
    struct cel_value target; /* a list, or an opened map */
    size_t next;
    struct cel_local first;
    struct cel_local second;

    /* What the conditions and keys so far have made of the result as a whole. */
    bool is_secret;
    struct cel_value doubt; /* null, unknown or an error */
};

/* Binds the variables to the next element; false if there is none or nothing is left to learn. */
static bool advance(struct loop *loop)
{
    if (loop->next == cel_size(loop->target) || loop->doubt.kind == KIND_ERROR ||
        loop->run->exceeded)
        return false;

    size_t index = loop->next++;
    if (loop->target.kind == KIND_MAP) {
        struct cel_entry entry = cel_map_at(loop->target, index);
        loop->first.value = entry.key;
        loop->second.value = entry.value;
    } else {
        loop->second.value = cel_list_at(loop->run, loop->target, index);
        loop->first.value = loop->second.name ? int_value((int64_t)index) : loop->second.value;
    }
    return true;
}

static struct cel_value evaluate_part(struct loop *loop, const struct cel_node *part)
{
    return cel_evaluate_node(loop->run, part, &loop->second);
}

/* Notes a value on which the whole result hangs, and returns whether it can be used. */
static bool rely_on(struct loop *loop, struct cel_value value)
{
    loop->is_secret |= value.is_secret;
    if (is_unsettled(value))
        loop->doubt = value;
    return !is_unsettled(value);
}

/* NULL always holds. */
static bool holds(struct loop *loop, const struct cel_node *condition)
{
    if (!condition)
        return true;
    struct cel_value value = cel_as_condition(loop->run, evaluate_part(loop, condition));
    return rely_on(loop, value) && value.truth;
}

/* False if the filter leaves the element out or the body fails. The result may be unknown. */
static bool transform(struct loop *loop, struct cel_value *ret)
{
    if (!holds(loop, macro_filter(loop->macro)))
        return false;
    *ret = evaluate_part(loop, macro_body(loop->macro));
    return ret->kind != KIND_ERROR || rely_on(loop, *ret);
}

static struct cel_value quantify(struct loop *loop)
{
    struct cel_verdict verdict = {.decisive = loop->macro->kind == NODE_EXISTS};
    while (advance(loop))
        if (!cel_verdict_add(loop->run, &verdict, evaluate_part(loop, macro_body(loop->macro))))
            break;
    return cel_verdict_value(&verdict);
}

static struct cel_value count_one(struct loop *loop)
{
    size_t count = 0;
    while (advance(loop))
        count += holds(loop, macro_body(loop->macro));
    return bool_value(count == 1);
}

static struct cel_value filter(struct loop *loop)
{
    AUTO_LIST list = {0};
    while (advance(loop))
        if (holds(loop, macro_body(loop->macro)))
            cel_list_add(loop->run, &list, loop->first.value);
    return cel_list_finish(loop->run, &list);
}

static struct cel_value transform_list(struct loop *loop)
{
    AUTO_LIST list = {0};
    struct cel_value item;
    while (advance(loop))
        if (transform(loop, &item))
            cel_list_add(loop->run, &list, item);
    return cel_list_finish(loop->run, &list);
}

static struct cel_value transform_map(struct loop *loop)
{
    AUTO_MAP map = {0};
    struct cel_value value;
    while (advance(loop))
        if (transform(loop, &value))
            cel_map_add(loop->run, &map, (struct cel_entry){loop->first.value, value});
    return cel_map_finish(loop->run, &map);
}

static struct cel_value transform_entries(struct loop *loop)
{
    AUTO_MAP map = {0};
    struct cel_value entries;
    while (advance(loop)) {
        if (!transform(loop, &entries) || !rely_on(loop, entries))
            continue;
        if (entries.kind != KIND_MAP)
            return cel_fail(loop->run, "transformMapEntry() needs a map for each element, not %s",
                            cel_kind_name(entries.kind));
        entries = cel_map_open(loop->run, entries);
        for (size_t i = 0; i < cel_size(entries); i++)
            cel_map_add(loop->run, &map, cel_map_at(entries, i));
    }
    return cel_map_finish(loop->run, &map);
}

static struct cel_value sort_by(struct loop *loop)
{
    if (loop->target.kind != KIND_LIST)
        return cel_fail(loop->run, "sortBy() needs a list, not a map");

    struct cel_value keys = transform_list(loop);
    if (!rely_on(loop, keys))
        return keys;
    for (size_t i = 0; i < cel_size(keys) && loop->doubt.kind == KIND_NULL; i++)
        rely_on(loop, cel_list_at(loop->run, keys, i));
    return loop->doubt.kind == KIND_NULL ? cel_sort_by_keys(loop->run, loop->target, keys) : keys;
}

static struct cel_value iterate(struct loop *loop)
{
    switch (loop->macro->kind) {
    case NODE_EXISTS_ONE:
        return count_one(loop);
    case NODE_FILTER:
        return filter(loop);
    case NODE_TRANSFORM_LIST:
        return transform_list(loop);
    case NODE_TRANSFORM_MAP:
        return transform_map(loop);
    case NODE_TRANSFORM_ENTRIES:
        return transform_entries(loop);
    case NODE_SORT_BY:
        return sort_by(loop);
    default:
        return quantify(loop);
    }
}

static struct cel_value map_optional(struct loop *loop)
{
    struct cel_value optional = cel_as_optional(loop->run, loop->target);
    if (is_unsettled(optional) || !optional.content)
        return optional;
    loop->first.value = content_of(optional);
    struct cel_value result = evaluate_part(loop, macro_body(loop->macro));
    return loop->macro->kind == NODE_OPTIONAL_MAP ? cel_optional_of(loop->run, result)
                                                  : cel_as_optional(loop->run, result);
}

struct cel_value cel_evaluate_macro(struct cel_run *run, const struct cel_node *node,
                                    const struct cel_local *locals)
{
    struct cel_value target = cel_evaluate_node(run, node->children[0], locals);
    struct loop loop = {
        .run = run,
        .macro = node,
        .target = target,
        .first = {.outer = locals, .name = node->variables[0], .value = target},
        .second = {.outer = &loop.first, .name = node->variables[1]},
        .is_secret = target.is_secret,
    };
    if (node->kind == NODE_BIND)
        return evaluate_part(&loop, macro_body(node));
    if (is_unsettled(target))
        return target;
    if (node->kind == NODE_OPTIONAL_MAP || node->kind == NODE_OPTIONAL_FLAT_MAP)
        return secret_if(target.is_secret, map_optional(&loop));

    if (target.kind == KIND_MAP)
        loop.target = cel_map_open(run, target);
    else if (target.kind != KIND_LIST)
        return cel_fail(run, "%s() needs a list or a map, not %s", node->name,
                        cel_kind_name(target.kind));
    struct cel_value result = iterate(&loop);
    return secret_if(loop.is_secret, loop.doubt.kind == KIND_NULL ? result : loop.doubt);
}
