/* The consumer's side of an expansion. graph/expand/ has its workings. */
#include "graph/base/json.h"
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

static void item_release(struct item *item)
{
    json_decref(item->manifest);
    json_decref(item->dependencies);
    json_decref(item->late_links);
}

static void member_release(struct member *member)
{
    item_release(&member->item);
    for (size_t i = 0; i < member->link_count; i++)
        free(member->links[i].path);
    free(member->links);
    free((void *)member->waiters.items);
    json_decref(member->linked_keys);
    json_decref(member->view);
    free(member->key);
}

static void slot_release(struct slot *slot)
{
    for (size_t i = 0; i < slot->member_count; i++)
        member_release(&slot->members[i]);
    free(slot->members);
    free((void *)slot->waiters.items);
    json_decref(slot->dependencies);
    json_decref(slot->keys);
    json_decref(slot->value);
    free(slot->key);
}

static void frame_free(struct frame *frame)
{
    for (size_t i = 0; i < frame->slot_count; i++)
        slot_release(&frame->slots[i]);
    free(frame->slots);
    json_decref(frame->instance);
    json_decref(frame->namespace);
    json_decref(frame->former_keys);
    free(frame->prefix);
    free(frame);
}

void expansion_free(struct expansion *expansion)
{
    if (!expansion)
        return;
    for (size_t i = 0; i < expansion->frame_count; i++)
        frame_free(expansion->frames[i]);
    for (size_t i = 0; i < expansion->notice_count; i++) {
        item_release(expansion->notices[i]);
        free(expansion->notices[i]);
    }
    free((void *)expansion->frames);
    free((void *)expansion->notices);
    free((void *)expansion->members.items);
    free((void *)expansion->items);
    free(expansion->steps);
    free(expansion->order);
    json_decref(expansion->aws);
    json_decref(expansion->aliases);
    json_decref(expansion->identities);
    json_decref(expansion->derived_uids);
    free(expansion);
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
