/* The items that say that something is skipped, deferred or broken. */
#include "graph/expand/frame.h"

void slot_announce(const struct slot *slot, const char *key, enum item_type type,
                   const struct error *why)
{
    struct expansion *expansion = slot->frame->expansion;
    struct notice *notice = NEW(struct notice);
    struct position where = origin_locate(slot->node->origin, "");
    notice->problem = *why;
    error_place(&notice->problem, where);
    notice->item = (struct item){
        .type = type,
        .key = key,
        .dependencies = slot->dependencies ? json_incref(slot->dependencies) : json_array(),
        .late_links = json_array(),
        .where = where,
        .problem = type == ITEM_BROKEN ? &notice->problem : NULL,
        .reason = type == ITEM_BROKEN ? NULL : notice->problem.message,
    };
    *APPEND(expansion->notices, expansion->notice_count) = &notice->item;
    *APPEND(expansion->items, expansion->item_count) = &notice->item;
}

/* A preview blames a node only for what it is sure of, and for the first limit that it meets. */
void slot_announce_failure(const struct slot *slot, const char *key, const struct error *err)
{
    struct expansion *expansion = slot->frame->expansion;
    bool is_limit = err->kind == ERROR_LIMIT;
    bool is_blamed = expansion->mode == EXPANSION_LIVE ||
                     (is_limit ? !expansion->has_met_limit : !slot_is_assumed(slot));
    expansion->has_met_limit |= is_limit;
    slot_announce(slot, key, is_blamed ? ITEM_BROKEN : ITEM_DEFERRED, err);
}
