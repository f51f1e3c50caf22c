/* Moves slots and members along as what they wait for arrives. Steps go through a queue, so a long
 * chain takes no stack, and each edge is looked at a bounded number of times. */
#include "base/input_error.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "graph/expand/frame.h"
#include "graph/lifecycle.h"
#include "graph/manifest.h"

static void wake(struct expansion *expansion, struct members *waiters)
{
    for (size_t i = 0; i < waiters->count; i++)
        expansion_schedule(expansion, (struct step){.member = waiters->items[i]});
    free((void *)waiters->items);
    *waiters = (struct members){0};
}

static void finish_slot(struct slot *slot, enum slot_state state)
{
    struct frame *frame = slot->frame;
    slot->state = state;
    /* With no item of its own, what its readers get still comes from what it read. */
    if (!json_array_size(slot->keys) && state != SLOT_SKIPPED)
        json_array_extend(slot->keys, slot->dependencies);

    for (size_t i = 0; i < slot->node->reader_count; i++) {
        struct slot *reader = &frame->slots[slot->node->readers[i]];
        if (state == SLOT_SKIPPED && !reader->skipped_need)
            reader->skipped_need = slot;
        if (slot->is_doubtful)
            reader->doubtful_need = slot;
        if (!--reader->unmet_needs || reader->skipped_need == slot)
            expansion_schedule(frame->expansion, (struct step){.slot = reader});
    }
    wake(frame->expansion, &slot->waiters);
    if (!--frame->unfinished_count && frame->owner)
        expansion_schedule(frame->expansion, (struct step){.member = frame->owner});
}

static void leave_out(struct slot *slot, enum slot_state state, const struct error *why)
{
    slot->is_skipped_early = slot->skipped_need || slot->unmet_needs;
    slot_announce(slot, slot->key, state == SLOT_SKIPPED ? ITEM_SKIPPED : ITEM_DEFERRED, why);
    finish_slot(slot, state);
}

static void break_slot(struct slot *slot, const struct error *err)
{
    slot_announce_failure(slot, slot->key, err);
    slot->state = SLOT_BROKEN;
    if (slot->frame->expansion->mode == EXPANSION_LIVE)
        return;
    slot->is_doubtful = true;
    finish_slot(slot, SLOT_DEFERRED);
}

/* Appends the keys of its objects and externals, at every depth. */
static void collect_keys(const struct frame *frame, json_t *keys)
{
    for (size_t i = 0; i < frame->blueprint->node_count; i++) {
        const struct slot *slot = &frame->slots[i];
        for (size_t m = 0; slot->state == SLOT_DONE && m < slot->member_count; m++)
            if (slot->members[m].inner)
                collect_keys(slot->members[m].inner, keys);
            else if (!slot->node->nested)
                json_array_append_new(keys, json_string(slot->members[m].key));
    }
}

static void complete_slot(struct slot *slot)
{
    json_auto_t *views = json_array();
    for (size_t i = 0; i < slot->member_count; i++) {
        const struct member *member = &slot->members[i];
        json_array_append(views, member->view);
        if (!slot->node->nested)
            json_array_append_new(slot->keys, json_string(member->key));
        else if (member->inner)
            collect_keys(member->inner, slot->keys);
    }
    if (!slot->is_open_ended)
        slot->value =
            json_incref(node_is_collection(slot->node) ? views : json_array_get(views, 0));
    finish_slot(slot, SLOT_DONE);
}

void member_settle(struct member *member, const json_t *view, bool is_provisional)
{
    struct slot *slot = member->slot;
    member->state = MEMBER_SETTLED;
    member->view = view ? json_share(view) : unknown_new(member->key);
    slot->is_provisional |= is_provisional;
    wake(slot->frame->expansion, &member->waiters);
    if (!--slot->unsettled_count)
        complete_slot(slot);
}

static void break_member(struct member *member, const struct error *err)
{
    slot_announce_failure(member->slot, member->key, err);
    if (member->slot->frame->expansion->mode != EXPANSION_LIVE)
        member_settle(member, NULL, true);
}

static bool gather_dependencies(struct slot *slot, struct error *err)
{
    const struct member *owner = slot->frame->owner;
    json_auto_t *set = json_object();
    key_set_add(set, owner ? owner->item.dependencies : NULL);
    for (size_t i = 0; i < slot->node->need_count; i++)
        key_set_add(set, slot->frame->slots[slot->node->needs[i].node].keys);
    slot->dependencies = key_set_list(set);
    return expansion_spend_dependencies(slot->frame->expansion, json_object_size(set), err);
}

static const struct member *twin_of(const struct member *member)
{
    const struct slot *slot = member->slot;
    const struct slot *twin =
        slot->frame->twin ? &slot->frame->twin->slots[slot->node->index] : NULL;
    if (!twin || twin->state != SLOT_DONE)
        return NULL;
    if (twin->is_open_ended)
        return &twin->members[0];
    return twin->member_count == slot->member_count ? &twin->members[member->index] : NULL;
}

static void admit_members(struct slot *slot)
{
    struct expansion *expansion = slot->frame->expansion;
    slot->state = SLOT_EXPANDED;
    slot->unsettled_count = slot->member_count;
    for (size_t i = 0; i < slot->member_count; i++) {
        struct member *member = &slot->members[i];
        member->serial = expansion->members.count;
        member->twin = twin_of(member);
        *APPEND(expansion->members.items, expansion->members.count) = member;
        if (expansion->mode == EXPANSION_SURVEY || expansion->graph->has_open_links)
            member_register(member);
        expansion_schedule(expansion, (struct step){.member = member});
    }
    wake(expansion, &slot->waiters);
    if (!slot->member_count)
        complete_slot(slot);
}

/* Returns whether the slot goes on to be rendered. One that still waits can only be skipped. */
static bool judge_inclusion(struct slot *slot)
{
    const struct template *conditions = &slot->node->include_when;
    const struct template_field *culprit = NULL;
    struct error err;
    if (slot->skipped_need) {
        error_format(&err, ERROR_NONE, "it reads %s, which is skipped", slot->skipped_need->key);
        leave_out(slot, SLOT_SKIPPED, &err);
        return false;
    }
    enum verdict verdict =
        scope_judge(&(struct scope){.frame = slot->frame}, conditions, &culprit, &err);
    if (verdict == VERDICT_FALSE) {
        error_format(&err, ERROR_NONE, "includeWhen %s is false",
                     json_string_value(culprit->source));
        leave_out(slot, SLOT_SKIPPED, &err);
        return false;
    }
    if (slot->unmet_needs)
        return false;

    slot->is_doubtful = verdict == VERDICT_UNKNOWN || slot->doubtful_need;
    if (slot->is_doubtful && slot->frame->expansion->mode == EXPANSION_LIVE) {
        if (slot->doubtful_need)
            error_format(&err, ERROR_NONE, "it reads %s, which may be skipped",
                         slot->doubtful_need->key);
        else
            error_format(&err, ERROR_NONE, "includeWhen %s is not known yet",
                         json_string_value(culprit->source));
        leave_out(slot, SLOT_DEFERRED, &err);
        return false;
    }
    if (verdict == VERDICT_MISSING || verdict == VERDICT_ERROR) {
        field_place_error(conditions, culprit, 0, &err);
        error_format_context(&err, "includeWhen");
        break_slot(slot, &err);
        return false;
    }
    return true;
}

static void advance_slot(struct slot *slot)
{
    struct error err;
    if (slot->state != SLOT_WAITING || !judge_inclusion(slot))
        return;
    enum rendering outcome =
        gather_dependencies(slot, &err) ? slot_render(slot, &err) : RENDER_FAILED;
    if (outcome == RENDERED && slot_claim_identities(slot, &err))
        admit_members(slot);
    else if (outcome == RENDER_DEFERRED)
        leave_out(slot, SLOT_DEFERRED, &err);
    else
        break_slot(slot, &err);
}

static void open_nested(struct member *member)
{
    struct expansion *expansion = member->slot->frame->expansion;
    const struct blueprint *blueprint = member->slot->node->nested;
    struct error err;
    if (!expansion_spend_items(expansion, blueprint->node_count, &err)) {
        break_member(member, &err);
        return;
    }
    AUTO_FREE char *name = text_format("%s#%s", expansion->graph->name, member->key);
    json_auto_t *uid = derived_uid(name);
    json_t *instance = manifest_editable(member->item.manifest);
    json_put(instance, "metadata.uid", json_incref(uid));
    json_object_set_new(expansion->derived_uids, json_string_value(uid), json_true());

    member->inner = frame_open(expansion, blueprint, member, instance);
    member->inner->former_keys =
        lifecycle_split(json_string_value(manifest_annotation(instance, ANNOTATION_MOVED_FROM)));
    wake(expansion, &member->waiters);
    if (!blueprint->node_count)
        expansion_schedule(expansion, (struct step){.member = member});
}

static void close_nested(struct member *member)
{
    struct expansion *expansion = member->slot->frame->expansion;
    json_auto_t *failures = json_array();
    json_auto_t *view = frame_view((struct scope){.frame = member->inner}, failures);
    struct error err;
    if (json_array_size(failures)) {
        input_error_from_json(json_array_get(failures, 0), &err);
        break_member(member, &err);
    } else if (!expansion_spend_bytes(expansion, view, &err) ||
               (expansion->mode == EXPANSION_LIVE && !member_is_ready(member, view, &err))) {
        break_member(member, &err);
    } else {
        member_settle(member, view, false);
    }
}

static void release(struct member *member)
{
    struct slot *slot = member->slot;
    struct expansion *expansion = slot->frame->expansion;
    struct error err;

    member->state = MEMBER_RELEASED;
    if (member->linked_keys)
        key_set_add(member->linked_keys, slot->dependencies);
    member->item.dependencies =
        member->linked_keys ? key_set_list(member->linked_keys) : json_incref(slot->dependencies);
    json_decref(TAKE(member->linked_keys));

    if (!expansion_spend_dependencies(expansion, json_array_size(member->item.dependencies),
                                      &err)) {
        break_member(member, &err);
    } else if (slot->node->nested) {
        open_nested(member);
    } else {
        *APPEND(expansion->items, expansion->item_count) = &member->item;
        /* Nothing is known of an external but what it was asked by. */
        if (expansion->mode != EXPANSION_LIVE)
            member_settle(member, slot->node->has_selector ? NULL : member->item.manifest, true);
    }
}

static void advance_member(struct member *member)
{
    const struct expansion *expansion = member->slot->frame->expansion;
    bool is_survey = expansion->mode == EXPANSION_SURVEY;
    if (member->state == MEMBER_RELEASED && member->inner) {
        close_nested(member);
        return;
    }
    if (!member->item.late_links) {
        member->item.late_links = json_array();
        if (!is_survey && expansion->graph->has_open_links)
            member_find_links(member);
    }
    if (is_survey || member_pass_links(member))
        release(member);
}

void expansion_run(struct expansion *expansion)
{
    while (expansion->steps_taken < expansion->step_count) {
        struct step step = expansion->steps[expansion->steps_taken++];
        if (step.slot)
            advance_slot(step.slot);
        else
            advance_member(step.member);
    }
    free(TAKE(expansion->steps));
    expansion->step_count = expansion->steps_taken = 0;
}
