#include "graph/describe.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "graph/expand/frame.h"
#include "graph/lifecycle.h"
#include "graph/manifest.h"

#include <sys/param.h>

struct edges {
    json_t *all;
    const char *from;
    json_t *reached; /* the set of keys that `from` already has an edge to */
};

static json_t *describe_node(const struct slot *slot, const char *key, const char *type)
{
    const struct node *node = slot->node;
    struct position where = origin_locate(node->origin, "");
    json_t *described =
        json_pack("{s:s, s:s, s:s, s:s, s:s*}", "id", key, "apiVersion", node->api_version, "kind",
                  node->kind, "type", type, "file", where.file);
    if (where.line)
        json_object_set_new(described, "line", json_integer(where.line));
    if (slot_is_assumed(slot))
        json_object_set_new(described, "conditional", json_true());
    return described;
}

static void add_edge(struct edges *edges, const char *to, const char *cause, const char *path,
                     bool is_late)
{
    if (json_object_get(edges->reached, to))
        return;
    json_object_set_new(edges->reached, to, json_true());
    json_array_append_new(edges->all, json_pack("{s:s, s:s, s:s, s:s, s:o*}", "from", edges->from,
                                                "to", to, "cause", cause, "path", path, "late",
                                                is_late ? json_true() : NULL));
}

static void add_edges_to_slot(struct edges *edges, const struct slot *slot, const char *cause,
                              const char *path)
{
    for (size_t i = 0; i < json_array_size(slot->keys); i++)
        add_edge(edges, json_string_value(json_array_get(slot->keys, i)), cause, path, false);
}

/* What a nested stack rests on, each of its members does. */
static void add_edges_of(struct edges *edges, const struct member *member)
{
    const struct frame *frame = member->slot->frame;
    const struct node *node = member->slot->node;
    for (size_t i = 0; i < node->need_count; i++) {
        const struct need *need = &node->needs[i];
        const char *path = need->template == &node->body       ? need->field->path
                           : need->template == &node->for_each ? "forEach"
                                                               : "includeWhen";
        add_edges_to_slot(edges, &frame->slots[need->node], "expression", path);
    }
    for (size_t i = 0; i < member->link_count; i++) {
        const struct link *link = &member->links[i];
        if (link->slot)
            add_edges_to_slot(edges, link->slot, link->cause, link->path);
        else if (link->fate != LINK_DROPPED)
            add_edge(edges, link->member->key, link->cause, link->path, link->fate == LINK_LATE);
    }
    if (frame->owner)
        add_edges_of(edges, frame->owner);
}

static void describe_left_out(const struct frame *frame, json_t *nodes, json_t *order)
{
    for (size_t i = 0; i < frame->slot_count; i++) {
        const struct slot *slot = &frame->slots[i];
        if (slot->state == SLOT_DONE)
            continue;
        const char *type = slot->state == SLOT_SKIPPED ? "skipped"
                           : slot->node->is_external   ? "external"
                                                       : "object";
        json_array_append_new(nodes, describe_node(slot, slot->key, type));
        json_array_append_new(order, json_string(slot->key));
    }
}

json_t *stack_describe(const struct stack *stack)
{
    const struct expansion *survey = stack->graph->survey;
    json_t *nodes = json_array(), *all_edges = json_array(), *order = json_array();
    for (size_t i = 0; i < survey->members.count; i++) {
        const struct member *member = survey->members.items[survey->order[i]];
        const struct node *node = member->slot->node;
        if (node->nested)
            continue;
        json_t *described =
            describe_node(member->slot, member->key, node->is_external ? "external" : "object");
        json_put(described, "name",
                 placeholder_display(manifest_metadata(member->item.manifest, "name")));
        json_array_append_new(nodes, described);
        json_array_append_new(order, json_string(member->key));

        json_auto_t *reached = json_object();
        add_edges_of(&(struct edges){all_edges, member->key, reached}, member);
    }
    for (size_t i = 0; i < survey->frame_count; i++)
        describe_left_out(survey->frames[i], nodes, order);
    return json_pack("{s:s, s:o, s:o, s:o}", "name", stack->name, "nodes", nodes, "edges",
                     all_edges, "order", order);
}

/* Of the nodes that may come next, always the first that was written, as in kro. */
static size_t *written_order(const struct blueprint *blueprint)
{
    AUTO_FREE size_t *unmet = NULL;
    size_t *order = NULL;
    for (size_t count = 0, i = 0; i < blueprint->node_count; i++)
        *APPEND(unmet, count) = blueprint->nodes[i].need_count;
    for (size_t count = 0, next = 0; next < blueprint->node_count;) {
        const struct node *node = &blueprint->nodes[next++];
        if (unmet[node->index])
            continue;
        unmet[node->index] = SIZE_MAX;
        *APPEND(order, count) = node->index;
        for (size_t r = 0; r < node->reader_count; r++)
            if (--unmet[node->readers[r]] == 0)
                next = MIN(next, node->readers[r]);
    }
    return order;
}

json_t *definition_describe(const struct definition *definition)
{
    const struct blueprint *blueprint = definition->blueprint;
    AUTO_FREE size_t *order = written_order(blueprint);
    json_t *nodes = json_array();
    for (size_t i = 0; i < blueprint->node_count; i++) {
        const struct node *node = &blueprint->nodes[order[i]];
        json_t *dependencies = json_array();
        for (size_t n = 0; n < node->need_count; n++)
            json_array_append_new(dependencies,
                                  json_string(blueprint->nodes[node->needs[n].node].id));
        json_array_append_new(
            nodes, json_pack("{s:s, s:o}", "id", node->id, "dependencies", dependencies));
    }
    return nodes;
}

json_t *definition_waves(const struct definition *definition)
{
    const struct blueprint *blueprint = definition->blueprint;
    AUTO_FREE json_int_t *heights = NULL;
    for (size_t count = 0; count < blueprint->node_count;)
        *APPEND(heights, count) = 0;
    json_int_t highest = 0;
    for (size_t i = blueprint->node_count; i-- > 0;) {
        const struct node *node = &blueprint->nodes[blueprint->order[i]];
        for (size_t r = 0; r < node->reader_count; r++)
            heights[node->index] = MAX(heights[node->index], heights[node->readers[r]] + 1);
        highest = MAX(highest, heights[node->index]);
    }
    json_t *waves = json_object();
    for (size_t i = 0; i < blueprint->node_count; i++)
        json_object_set_new(waves, blueprint->nodes[i].id, json_integer(highest + 1 - heights[i]));
    return waves;
}

static json_t *annotations_under(const json_t *outer, const json_t *manifest)
{
    json_t *own = manifest_metadata(manifest, "annotations");
    json_t *annotations = json_object();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)outer, key, value)
        if (lifecycle_is_inherited(key) && !lifecycle_value(own, key))
            json_object_set(annotations, key, value);
    json_object_update(annotations, own);
    return annotations;
}

static void add_templates(const struct blueprint *blueprint, const json_t *outer, json_t *templates)
{
    for (size_t i = 0; i < blueprint->node_count; i++) {
        const struct node *node = &blueprint->nodes[i];
        json_auto_t *annotations = annotations_under(outer, node->body.value);
        if (node->nested) {
            add_templates(node->nested, annotations, templates);
            continue;
        }
        json_auto_t *inherited = json_pack("{s:{s:O}}", "metadata", "annotations", annotations);
        json_array_append_new(templates, json_pack("{s:o, s:b}", "template",
                                                   json_overlay(node->body.value, inherited),
                                                   "isExternal", node->is_external));
    }
}

json_t *stack_templates(const struct stack *stack)
{
    json_t *templates = json_array();
    add_templates(stack->graph->blueprint, manifest_metadata(stack->document, "annotations"),
                  templates);
    return templates;
}
