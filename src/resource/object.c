#include "resource/object.h"

#include "base/json.h"
#include "base/text.h"

struct object *object_copy(const struct object *object)
{
    struct object *copy = NEW(struct object);
    *copy = (struct object){
        .identity = json_share(object->identity),
        .id = object->id ? text_copy(object->id) : NULL,
        .key = json_share(object->key),
        .fields = json_share(object->fields),
        .view = json_share(object->view),
        .marks = json_share(object->marks),
        .memo = json_share(object->memo),
        .is_inherited = object->is_inherited,
        .goes_unmarked = object->goes_unmarked,
        .created_at = object->created_at,
        .state = object->state,
        .reason = object->reason ? text_copy(object->reason) : NULL,
    };
    return copy;
}

void object_free(struct object *object)
{
    if (!object)
        return;
    json_decref(object->identity);
    free(object->id);
    json_decref(object->key);
    json_decref(object->fields);
    json_decref(object->view);
    json_decref(object->marks);
    json_decref(object->memo);
    free(object->reason);
    free(object);
}

void object_list_release(struct object_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        object_free(list->items[i]);
    free(list->items);
    *list = (struct object_list){0};
}
