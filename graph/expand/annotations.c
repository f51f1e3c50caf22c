/* The lifecycle annotations that a stack hands down to its nodes. */
#include "base/json.h"
#include "graph/expand/frame.h"
#include "graph/lifecycle.h"
#include "graph/manifest.h"

json_t *frame_defaults(const struct frame *frame, const json_t *own)
{
    json_t *defaults = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (manifest_metadata(frame->instance, "annotations"), key, value)
        if (lifecycle_is_inherited(key) && !lifecycle_value(own, key))
            json_object_set(defaults, key, value);

    /* Of a definition's own annotations, this alone concerns its instances. */
    json_t *guard =
        manifest_annotation(frame->blueprint->definition.document, ANNOTATION_DATA_LOSS);
    if (guard && !lifecycle_value(own, ANNOTATION_DATA_LOSS) &&
        !lifecycle_value(defaults, ANNOTATION_DATA_LOSS))
        json_object_set(defaults, ANNOTATION_DATA_LOSS, guard);
    return defaults;
}

static void add_slot(const struct slot *slot, json_t *known)
{
    if (slot->node->is_external)
        return;
    json_t *written = manifest_metadata(slot->node->body.value, "annotations");
    json_t *annotations = frame_defaults(slot->frame, written);
    json_object_update(annotations, written);
    json_object_set_new(known, slot->key, annotations);
    for (size_t i = 0; i < slot->member_count; i++) {
        const struct member *member = &slot->members[i];
        if (member->key && member->item.manifest)
            json_object_set_new(known, member->key,
                                json_share(manifest_metadata(member->item.manifest, "annotations"))
                                    ?: json_object());
    }
}

json_t *stack_known_annotations(const struct stack *stack)
{
    const struct expansion *survey = stack->graph->survey;
    json_t *known = json_pack("{s:o}", "", frame_defaults(survey->frames[0], NULL));
    for (size_t f = 0; f < survey->frame_count; f++)
        for (size_t i = 0; i < survey->frames[f]->slot_count; i++)
            add_slot(&survey->frames[f]->slots[i], known);
    return known;
}

const char *stack_annotation(const struct stack *stack, const char *key)
{
    return json_string_value(manifest_annotation(stack->document, key))
               ?: json_string_value(
                      manifest_annotation(stack->graph->blueprint->definition.document, key));
}
