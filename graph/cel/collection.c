#include "graph/cel/collection.h"

#include "graph/cel/compare.h"
#include "graph/cel/limits.h"
#include "graph/cel/view.h"

size_t cel_size(struct cel_value collection)
{
    if (collection.kind == KIND_LIST)
        return collection.is_view ? json_array_size(collection.view.json) : collection.list.count;
    return collection.is_view ? cel_view_count_members(collection) : collection.map.count;
}

struct cel_value cel_list_at(struct cel_run *run, struct cel_value list, size_t index)
{
    if (list.is_view)
        return cel_view_item(run, list, index);
    return secret_if(list.is_secret, list.list.items[index]);
}

/* Numbers of any type sort together, as they are the same key if they are equal. */
static int compare_keys(const void *left_entry, const void *right_entry, void *run)
{
    struct cel_value left = ((const struct cel_entry *)left_entry)->key;
    struct cel_value right = ((const struct cel_entry *)right_entry)->key;
    enum cel_order order = cel_compare(run, left, right);
    return order == ORDER_NONE ? (int)left.kind - (int)right.kind : order;
}

bool cel_map_find(struct cel_run *run, struct cel_value map, struct cel_value key,
                  struct cel_value *ret)
{
    if (map.is_view)
        return key.kind == KIND_STRING && cel_view_member(run, map, key.text, ret);

    size_t low = 0;
    size_t high = map.map.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = compare_keys(&(struct cel_entry){.key = key}, &map.map.entries[middle], run);
        if (order == 0) {
            *ret = cel_map_at(map, middle).value;
            return true;
        }
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

struct cel_value cel_map_has(struct cel_run *run, struct cel_value map, struct cel_value key)
{
    struct cel_value member;
    bool is_there = cel_map_find(run, map, key, &member);
    /* An unknown field of a document may turn out to be omitted. */
    if (is_there ? map.is_view && member.kind == KIND_UNKNOWN : map.is_provisional)
        return unknown_value();
    return secret_if(map.is_secret, bool_value(is_there));
}

struct cel_value cel_map_open(struct cel_run *run, struct cel_value map)
{
    if (!map.is_view)
        return map;

    AUTO_MAP builder = {0};
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)map.view.json, key, member) {
        struct cel_entry entry = {.key = string_value(span_of(key))};
        if (cel_view_member(run, map, entry.key.text, &entry.value) &&
            !cel_map_add(run, &builder, entry))
            break;
    }
    struct cel_value opened = cel_map_finish(run, &builder);
    if (opened.kind != KIND_MAP)
        return (struct cel_value){.kind = KIND_MAP, .map = {NULL, 0}};
    opened.is_provisional = map.is_provisional;
    return secret_if(map.is_secret, opened);
}

struct cel_entry cel_map_at(struct cel_value opened, size_t index)
{
    struct cel_entry entry = opened.map.entries[index];
    entry.key.is_key |= !entry.key.is_secret;
    return (struct cel_entry){secret_if(opened.is_secret, entry.key),
                              secret_if(opened.is_secret, entry.value)};
}

bool cel_list_add(struct cel_run *run, struct cel_list_builder *builder, struct cel_value item)
{
    if (!cel_spend(run, 1) || !cel_reserve(run, sizeof item))
        return false;
    *APPEND(builder->items, builder->count) = item;
    return true;
}

void cel_list_add_range(struct cel_run *run, struct cel_list_builder *builder,
                        struct cel_value list, size_t start, size_t end)
{
    for (size_t i = start; i < end; i++)
        if (!cel_list_add(run, builder, cel_list_at(run, list, i)))
            return;
}

struct cel_value cel_list_finish(struct cel_run *run, struct cel_list_builder *builder)
{
    struct cel_value list = {.kind = KIND_LIST, .list = {builder->items, builder->count}};
    cel_pool_adopt(&run->pool, builder->items, 0, free);
    *builder = (struct cel_list_builder){0};

    unsigned depth = 0;
    for (size_t i = 0; i < list.list.count; i++)
        if (list.list.items[i].depth > depth)
            depth = list.list.items[i].depth;
    return run->exceeded ? cel_stopped(run) : cel_nest(run, list, depth);
}

void cel_list_discard(struct cel_list_builder *builder)
{
    free(builder->items);
}

bool cel_map_add(struct cel_run *run, struct cel_map_builder *builder, struct cel_entry entry)
{
    if (!cel_spend(run, 1) || !cel_reserve(run, sizeof entry))
        return false;
    *APPEND(builder->entries, builder->count) = entry;
    return true;
}

struct cel_value cel_map_finish(struct cel_run *run, struct cel_map_builder *builder)
{
    struct cel_entry *entries = cel_pool_adopt(&run->pool, builder->entries, 0, free);
    struct cel_value map = {.kind = KIND_MAP, .map = {entries, builder->count}};
    *builder = (struct cel_map_builder){0};

    unsigned depth = 0;
    for (size_t i = 0; i < map.map.count; i++) {
        if (!kind_is_key(entries[i].key.kind))
            return cel_fail(run, "%s cannot be a map's key", cel_kind_name(entries[i].key.kind));
        map.is_secret |= entries[i].key.is_secret;
        if (entries[i].value.depth > depth)
            depth = entries[i].value.depth;
    }
    if (map.map.count > 1)
        qsort_r(entries, map.map.count, sizeof *entries, compare_keys, run);
    for (size_t i = 1; i < map.map.count; i++)
        if (compare_keys(&entries[i - 1], &entries[i], run) == 0)
            return cel_fail(run, "the key %s is repeated", cel_quote(run, entries[i].key));
    return run->exceeded ? cel_stopped(run) : cel_nest(run, map, depth);
}

void cel_map_discard(struct cel_map_builder *builder)
{
    free(builder->entries);
}

void cel_survey(struct cel_run *run, struct cel_value value, struct cel_survey *survey)
{
    survey->has_secret |= value.is_secret;
    survey->has_unknown |= value.kind == KIND_UNKNOWN;
    if (value.kind == KIND_STRING || value.kind == KIND_BYTES) {
        cel_spend(run, value.text.length / CEL_BYTES_PER_STEP);
    } else if (value.kind == KIND_OPTIONAL && value.content) {
        cel_survey(run, *value.content, survey);
    } else if (value.kind == KIND_LIST) {
        for (size_t i = 0; i < cel_size(value) && cel_spend(run, 1); i++)
            cel_survey(run, cel_list_at(run, value, i), survey);
    } else if (value.kind == KIND_MAP) {
        struct cel_value opened = cel_map_open(run, value);
        for (size_t i = 0; i < cel_size(opened) && cel_spend(run, 1); i++)
            cel_survey(run, cel_map_at(opened, i).value, survey);
    }
}
