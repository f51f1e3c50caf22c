#include "graph/expand/frame.h"

#include "base/json.h"
#include "graph/lifecycle.h"
#include "graph/manifest.h"

#include "base/placeholder.h"
#include <stdio.h>

/* The run's own region and account, unless the stack's annotations send its objects elsewhere. */
static json_t *aws_variables(const json_t *aws, const json_t *instance)
{
    const json_t *annotations = manifest_metadata(instance, "annotations");
    const json_t *region = lifecycle_value(annotations, ANNOTATION_REGION);
    const json_t *role = lifecycle_value(annotations, ANNOTATION_ROLE_ARN);
    if (!aws || (!region && !role))
        return json_share(aws);

    json_t *variables = json_copy((json_t *)aws);
    char account[sizeof "123456789012"];
    if (region)
        json_object_set(variables, "region", (json_t *)region);
    if (unknown_source(role))
        json_object_set_new(variables, "accountID", unknown_new("${aws.accountID}"));
    else if (sscanf(json_string_value(role) ?: "", "arn:%*[^:]:iam::%12[0-9]", account) == 1)
        json_object_set_new(variables, "accountID", json_string(account));
    return variables;
}

struct frame *frame_open(struct expansion *expansion, const struct blueprint *blueprint,
                         struct member *owner, json_t *instance)
{
    const struct expansion *survey = expansion->graph->survey;
    const json_t *namespace = manifest_metadata(instance, "namespace");
    struct frame *frame = NEW(struct frame);
    *frame = (struct frame){
        .expansion = expansion,
        .blueprint = blueprint,
        .owner = owner,
        .twin = owner    ? (owner->twin ? owner->twin->inner : NULL)
                : survey ? survey->frames[0]
                         : NULL,
        .prefix = owner ? text_format("%s/", owner->key) : text_copy(""),
        .instance = instance,
        .namespace = namespace ? json_share(namespace) : json_string(expansion->graph->namespace),
        .aws = aws_variables(expansion->aws, instance),
        .slots = memory_allocate(blueprint->node_count + 1, sizeof *frame->slots),
        .slot_count = blueprint->node_count,
        .unfinished_count = blueprint->node_count,
    };
    *APPEND(expansion->frames, expansion->frame_count) = frame;

    for (size_t i = 0; i < blueprint->node_count; i++) {
        const struct node *node = &blueprint->nodes[i];
        frame->slots[i] = (struct slot){
            .frame = frame,
            .node = node,
            .key = text_format("%s%s", frame->prefix, node->id),
            .serial = expansion->slot_count++,
            .unmet_needs = node->need_count,
            .keys = json_array(),
        };
        /* A condition may already be false, and then nothing need be waited for. */
        if (!node->need_count || node->include_when.field_count)
            expansion_schedule(expansion, (struct step){.slot = &frame->slots[i]});
    }
    return frame;
}

struct expansion *expansion_start(const struct graph *graph, enum expansion_mode mode,
                                  const json_t *aws)
{
    struct expansion *expansion = NEW(struct expansion);
    *expansion = (struct expansion){
        .graph = graph,
        .mode = mode,
        .aws = json_share(aws),
        .aliases = json_object(),
        .identities = json_object(),
        .derived_uids = json_object(),
        .spent_items = graph->blueprint->node_count,
    };
    if (graph->has_derived_uid)
        json_object_set_new(expansion->derived_uids, json_text_at(graph->document, "metadata.uid"),
                            json_true());

    struct frame *frame =
        frame_open(expansion, graph->blueprint, NULL, json_share(graph->document));
    const char *cluster =
        json_string_value(manifest_annotation(graph->document, ANNOTATION_CLUSTER));
    const struct node *node;
    struct error err;
    if (cluster && blueprint_resolve(graph->blueprint, cluster, &node, &err))
        frame->cluster = &frame->slots[node->index];
    if (mode != EXPANSION_LIVE)
        expansion_run(expansion);
    return expansion;
}

static void item_release(struct item *item)
{
    json_decref(item->manifest);
    json_decref(item->dependencies);
    json_decref(item->late_links);
    json_decref(item->origins);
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
    json_decref(frame->aws);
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

bool member_is_inside(const struct member *member, const struct slot *slot)
{
    for (; member; member = member->slot->frame->owner)
        if (member->slot == slot)
            return true;
    return false;
}

bool slot_is_assumed(const struct slot *slot)
{
    const struct member *owner = slot->frame->owner;
    return slot->is_doubtful || slot->is_open_ended || (owner && slot_is_assumed(owner->slot));
}
