#include "graph/targets.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "graph/expansion.h"

/* An item whose name is not known offline stands for its whole collection. */
static size_t known_length(const char *key)
{
    const char *unknown = strstr(key, "${");
    const char *bracket = unknown ? memrchr(key, '[', (size_t)(unknown - key)) : NULL;
    return bracket ? (size_t)(bracket - key) : strlen(key);
}

static void add_needs(const struct item *item, json_t *needed)
{
    const json_t *lists[] = {item->dependencies, item->late_links};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t j = 0; j < json_array_size(lists[i]); j++)
            json_object_set(needed, json_string_value(json_array_get(lists[i], j)), json_true());
}

json_t *stack_targeted_keys(const struct stack *stack, const json_t *aws, const json_t *targets)
{
    CLEANUP(expansion_free_at) struct expansion *expansion = expansion_preview(stack, aws);
    AUTO_FREE const struct item **items = NULL;
    size_t count = 0;
    json_t *keys = json_object();
    json_auto_t *needed = json_object();
    for (const struct item *item; (item = expansion_next(expansion));) {
        *APPEND(items, count) = item;
        AUTO_FREE char *known = text_copy_part(item->key, known_length(item->key));
        for (size_t i = 0; i < json_array_size(targets); i++) {
            const char *target = json_string_value(json_array_get(targets, i));
            bool is_inside = text_equal(target, "*") || item_key_is_within(known, target);
            if (!is_inside && !(!text_equal(known, item->key) && item_key_is_within(target, known)))
                continue;
            json_object_set(keys, is_inside ? known : target, json_true());
            add_needs(item, needed);
        }
    }
    /* Items come after what they depend on, but for the late links of a cycle. */
    for (size_t former = 0; former < json_object_size(needed);) {
        former = json_object_size(needed);
        for (size_t i = count; i-- > 0;)
            if (json_object_get(needed, items[i]->key)) {
                json_object_setn(keys, items[i]->key, known_length(items[i]->key), json_true());
                add_needs(items[i], needed);
            }
    }
    return keys;
}

bool targeted_keys_touch(const json_t *keys, const char *key)
{
    const char *targeted;
    json_t *member;
    if (json_object_get(keys, key))
        return true;
    json_object_foreach ((json_t *)keys, targeted, member)
        if (item_key_is_within(key, targeted) || item_key_is_within(targeted, key))
            return true;
    return false;
}
