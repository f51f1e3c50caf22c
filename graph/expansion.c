/* The consumer's side of an expansion. graph/expand/ has its workings. */
#include "graph/expand/frame.h"

#include <string.h>

struct expansion *expansion_new(const struct stack *stack, const json_t *aws)
{
    return expansion_start(stack->graph, EXPANSION_LIVE, aws);
}

struct expansion *expansion_preview(const struct stack *stack, const json_t *aws)
{
    return expansion_start(stack->graph, EXPANSION_PREVIEW, aws);
}

struct item *expansion_next(struct expansion *expansion)
{
    expansion_run(expansion);
    if (expansion->items_taken == expansion->item_count)
        return NULL;
    return expansion->items[expansion->items_taken++];
}

static bool is_member(const struct item *item)
{
    return item->type == ITEM_OBJECT || item->type == ITEM_EXTERNAL;
}

void expansion_settle(struct expansion *expansion, struct item *item, const json_t *view,
                      bool is_provisional)
{
    struct member *member = (struct member *)item;
    if (!is_member(item) || member->state == MEMBER_SETTLED)
        return;
    json_auto_t *guarded = view_guarded(member, view);
    member_settle(member, guarded, is_provisional);
}

struct position expansion_locate(const struct expansion *expansion, const struct item *item,
                                 const char *path)
{
    if (!is_member(item) || !path || !*path)
        return item->where;
    return origin_locate(((const struct member *)item)->slot->node->body.origin, path);
}

json_t *expansion_unreached(const struct expansion *expansion)
{
    json_t *keys = json_array();
    for (size_t f = 0; f < expansion->frame_count; f++) {
        const struct frame *frame = expansion->frames[f];
        for (const struct slot *slot = frame->slots; slot < frame->slots + frame->slot_count;
             slot++) {
            if (slot->state == SLOT_WAITING)
                json_array_append_new(keys, json_string(slot->key));
            for (size_t i = 0; slot->state == SLOT_EXPANDED && i < slot->member_count; i++)
                if (slot->members[i].state == MEMBER_HELD)
                    json_array_append_new(keys, json_string(slot->members[i].key));
        }
    }
    for (size_t i = expansion->items_taken; i < expansion->item_count; i++)
        json_array_append_new(keys, json_string(expansion->items[i]->key));
    return keys;
}

bool item_key_is_within(const char *key, const char *outer)
{
    return text_starts_with(key, outer) && strchr("/[", key[strlen(outer)]);
}

size_t item_key_next_outer(const char *key, size_t length)
{
    return key[length] ? length + 1 + strcspn(key + length + 1, "/[") : 0;
}
