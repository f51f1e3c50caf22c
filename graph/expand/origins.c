/* Which nodes a value that is not known yet comes from. Its source is an expression, whose names
 * mean little outside its own nested stack. */
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "graph/expand/frame.h"

void item_add_origins_of(const struct item *item, const json_t *value, json_t *keys)
{
    json_auto_t *sources = json_array();
    unknown_sources_collect(value, sources);
    for (size_t i = 0; i < json_array_size(sources); i++) {
        const json_t *own =
            json_object_get(item->origins, json_string_value(json_array_get(sources, i)));
        for (size_t j = 0; j < json_array_size(own); j++)
            json_strings_add(keys, json_string_value(json_array_get(own, j)));
    }
}

static void add_origins(const struct slot *reader, const struct template_field *field, json_t *keys)
{
    const struct frame *frame = reader->frame;
    struct reference_cursor cursor = {.field = field};
    for (const struct cel_reference *reference; (reference = reference_next(&cursor));) {
        const struct node *node = blueprint_node(frame->blueprint, reference->name);
        const struct slot *slot = node ? &frame->slots[node->index] : NULL;
        const json_t *value = json_at(slot ? slot->value : frame->instance, reference->path);
        if (slot &&
            (!value || unknown_within(value) || (slot->is_provisional && !*reference->path)))
            json_strings_add(keys, slot->key);
        else if (frame->owner && text_equal(reference->name, "schema"))
            item_add_origins_of(&frame->owner->item, value ?: frame->instance, keys);
    }
}

void member_note_origins(struct member *member, const struct template_field *field,
                         const json_t *value)
{
    const struct slot *slot = member->slot;
    if (slot->frame->expansion->mode != EXPANSION_LIVE || !unknown_within(value))
        return;
    json_auto_t *keys = json_array(), *sources = json_array();
    add_origins(slot, field, keys);
    const struct template *for_each = &slot->node->for_each;
    for (size_t i = 0; i < for_each->field_count; i++)
        if (field_reads(field, node_iterator(slot->node, i)))
            add_origins(slot, &for_each->fields[i], keys);
    unknown_sources_collect(value, sources);
    member->item.origins = member->item.origins ?: json_object();
    for (size_t i = 0; i < json_array_size(sources); i++)
        json_object_set(member->item.origins, json_string_value(json_array_get(sources, i)), keys);
}

void member_inherit_origins(struct member *member, const json_t *written, const json_t *made)
{
    if (made == written)
        return;
    if (unknown_source(made)) {
        json_t *keys = json_array();
        item_add_origins_of(&member->item, written, keys);
        json_object_set_new(member->item.origins, unknown_source(made), keys);
        return;
    }
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)made, name, value)
        member_inherit_origins(member, json_object_get(written, name), value);
}
