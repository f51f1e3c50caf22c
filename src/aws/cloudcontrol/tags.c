#include "aws/cloudcontrol/model.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "graph/lifecycle.h"

#include <string.h>

json_t *cc_tags_to_map(const json_t *tags)
{
    if (!json_is_array(tags))
        return tags ? json_copy((json_t *)tags) : NULL;
    json_auto_t *map = json_object();
    for (size_t i = 0; i < json_array_size(tags); i++) {
        json_t *tag = json_array_get(tags, i);
        const char *key = json_text_at(tag, "Key");
        if (!key && unknown_within(tag))
            return unknown_new("its tags");
        json_auto_t *rest = json_copy(tag);
        json_object_del(rest, "Key");
        bool is_plain = json_object_size(rest) <= (json_object_get(rest, "Value") != NULL);
        if (key)
            json_object_set_new(map, key,
                                is_plain ? json_share(json_at(rest, "Value")) ?: json_string("")
                                         : TAKE(rest));
    }
    return TAKE(map);
}

json_t *cc_tags_from_map(const struct cc_type *type, const json_t *map, const json_t *marks)
{
    json_auto_t *all = json_object();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)map, key, value)
        if (!json_is_null(value))
            json_object_set(all, key, value);
    json_object_foreach ((json_t *)marks, key, value) {
        AUTO_FREE char *name = text_format(ANNOTATION_PREFIX "%s", key);
        json_object_set(all, name, value);
    }
    if (type->tags_are_map)
        return TAKE(all);

    json_t *list = json_array();
    json_object_foreach (all, key, value) {
        json_t *tag = json_pack("{ss, so*}", "Key", key, "PropagateAtLaunch",
                                type->tags_say_whether_to_propagate ? json_false() : NULL);
        if (json_is_object(value))
            json_object_update(tag, value);
        else
            json_object_set(tag, "Value", value);
        json_array_append_new(list, tag);
    }
    return list;
}

json_t *cc_take_marks(json_t *map)
{
    json_auto_t *marks = json_object();
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe (map, next, key, value) {
        bool is_mark = text_starts_with(key, ANNOTATION_PREFIX);
        if (is_mark)
            json_object_set(marks, key + strlen(ANNOTATION_PREFIX),
                            json_object_get(value, "Value") ?: value);
        if (is_mark || text_starts_with(key, "aws:"))
            json_object_del(map, key);
    }
    return json_is_blank(marks) ? NULL : TAKE(marks);
}
