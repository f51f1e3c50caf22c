/* Holds a member back until what its links lead to has been settled. */
#include "base/json.h"
#include "graph/expand/frame.h"

void key_set_add(json_t *set, const json_t *keys)
{
    for (size_t i = 0; i < json_array_size(keys); i++)
        json_object_set_nocheck(set, json_string_value(json_array_get(keys, i)),
                                json_array_get(keys, i));
}

json_t *key_set_list(const json_t *set)
{
    json_t *keys = json_array();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)set, key, value)
        json_array_append(keys, value);
    return keys;
}

/* Where a member of the survey has got to in this expansion. At most one is set; none, if it will
 * never come. */
struct whereabouts {
    struct member *member;
    struct slot *slot;       /* it stands for all of this slot */
    struct members *not_yet; /* what has to happen before more can be said wakes these */
};

/* The frame around `seeker` that the survey's frame stands for; or NULL. */
static struct frame *enclosing_frame(const struct member *seeker, const struct frame *twin)
{
    for (; seeker; seeker = seeker->slot->frame->owner)
        if (seeker->slot->frame->twin == twin)
            return seeker->slot->frame;
    return NULL;
}

static struct whereabouts find_counterpart(const struct member *seeker,
                                           const struct member *surveyed)
{
    const struct slot *twin = surveyed->slot;
    struct frame *frame = enclosing_frame(seeker, twin->frame);
    if (!frame) {
        struct whereabouts outer = find_counterpart(seeker, twin->frame->owner);
        if (!outer.member)
            return outer;
        if (!outer.member->inner)
            return (struct whereabouts){
                .not_yet = outer.member->state == MEMBER_SETTLED ? NULL : &outer.member->waiters};
        frame = outer.member->inner;
    }
    struct slot *slot = &frame->slots[twin->node->index];
    if (slot->state == SLOT_WAITING || slot->state == SLOT_BROKEN)
        return (struct whereabouts){.not_yet = &slot->waiters};
    if (slot->state == SLOT_SKIPPED || slot->state == SLOT_DEFERRED)
        return (struct whereabouts){0};
    if (twin->is_open_ended)
        return (struct whereabouts){.slot = slot};
    bool is_alike = slot->member_count == twin->member_count;
    return (struct whereabouts){.member = is_alike ? &slot->members[surveyed->index] : NULL};
}

/* Returns whom to wait with, or NULL once the link holds the member back no longer. */
static struct members *pass_link(struct member *member, const struct link *link, bool is_surveyed)
{
    struct whereabouts target = {link->member, link->slot, NULL};
    if (is_surveyed && (!link->member || link->fate == LINK_DROPPED))
        return NULL;
    if (is_surveyed)
        target = find_counterpart(member, link->member);
    if (link->fate == LINK_LATE) {
        if (target.member || target.not_yet)
            json_strings_add(member->item.late_links,
                             (target.member ? target.member : link->member)->key);
        return NULL;
    }
    if (target.not_yet)
        return target.not_yet;
    if (target.member && target.member->state != MEMBER_SETTLED)
        return &target.member->waiters;
    if (is_surveyed && member_is_inside(member, target.slot))
        return NULL;
    if (target.slot && !slot_is_finished(target.slot))
        return &target.slot->waiters;

    json_auto_t *keys = target.member ? json_pack("[s]", target.member->key) : NULL;
    if (!member->linked_keys)
        member->linked_keys = json_object();
    key_set_add(member->linked_keys, target.slot ? target.slot->keys : keys);
    return NULL;
}

/* Whether the survey made this link late, or dropped it. */
static bool was_loosened(const struct member *member, const struct link *link)
{
    for (size_t i = 0; member->twin && i < member->twin->link_count; i++)
        if (member->twin->links[i].member == link->member->twin &&
            member->twin->links[i].fate != LINK_KEPT)
            return true;
    return false;
}

bool member_pass_links(struct member *member)
{
    size_t surveyed = member->twin ? member->twin->link_count : 0;
    for (; member->links_passed < surveyed + member->link_count; member->links_passed++) {
        bool is_surveyed = member->links_passed < surveyed;
        const struct link *link = is_surveyed ? &member->twin->links[member->links_passed]
                                              : &member->links[member->links_passed - surveyed];
        if (!is_surveyed && link->member && was_loosened(member, link))
            continue;
        struct members *waiters = pass_link(member, link, is_surveyed);
        if (waiters) {
            *APPEND(waiters->items, waiters->count) = member;
            return false;
        }
    }
    return true;
}
