/* What was there before this template: a live CloudFormation stack, or an earlier apply. */
#include "graph/cloudformation/internal.h"

#include <ctype.h>
#include <string.h>

static json_t *stored_graph(const struct conversion *conversion)
{
    const struct project *project = conversion->project;
    AUTO_FREE char *name = stack_name(project->scope, project->namespace, NULL, conversion->name);
    json_t *graph = NULL;
    return conversion->account &&
                   conversion->account->stored_graph(conversion->account->context, name, &graph,
                                                     &(struct error){0})
               ? graph
               : NULL;
}

/* Of several stacks, the one with its name takes it over. */
void take_over_begin(struct conversion *conversion)
{
    const char *name = conversion->project->taken_over;
    const struct template_account *account = conversion->account;
    if (!name || !account || (conversion->peer_count > 1 && !text_equal(name, conversion->name)))
        return;
    struct error err;
    if (account->resources(account->context, json_text_at(conversion->aws, "region"), name,
                           &conversion->live, &err))
        return;
    /* A run that was cut short may have retired it already. */
    json_auto_t *stored = err.kind == ERROR_ABSENT ? stored_graph(conversion) : NULL;
    if (!stored)
        json_decref(refuse_for(conversion->root, (struct written){0}, &err));
}

void take_over_resource(struct template_stack *stack, const char *id, bool has_own_id,
                        json_t *annotations)
{
    AUTO_FREE char *full = text_format("%s%s", stack->prefix, id);
    const json_t *live = json_object_get(stack->conversion->live, full);
    if (!live)
        return;
    json_object_set_new(annotations, ANNOTATION_PREFIX "adoption-policy",
                        json_string(has_own_id ? "adopt" : "adopt-or-create"));
    json_auto_t *fields = json_pack("{sO}", "ref", json_at(live, "id"));
    AUTO_FREE char *text = json_canonical(fields);
    json_auto_t *value = json_string(text);
    if (has_own_id)
        json_object_set_new(annotations, ANNOTATION_PREFIX "adoption-fields",
                            value_to_template(value, NULL));
}

static const char *type_in_template(const struct conversion *conversion, const char *id)
{
    for (size_t i = 0; i < conversion->stack_count; i++) {
        struct template_stack *stack = conversion->stacks[i];
        struct written resource =
            text_starts_with(id, stack->prefix)
                ? written_entry(stack, "Resources", id + strlen(stack->prefix))
                : (struct written){0};
        if (resource.value && is_included(stack, resource))
            return json_text_at(resource.value, "Type");
    }
    return NULL;
}

/* The old stack is retired with everything retained, so what no node adopts would be an orphan. */
void take_over_check(struct conversion *conversion)
{
    const char *id;
    json_t *live;
    json_object_foreach (conversion->live, id, live) {
        const char *type = json_text_at(live, "type");
        if (class_of(type) != RESOURCE_IGNORED &&
            !text_equal(type_in_template(conversion, id), type))
            complain(
                conversion->root, written_section(conversion->root, "Resources"),
                "take it over with the template and the parameters that it was last deployed with",
                "the CloudFormation stack has the %s %s, which this template lacks", type, id);
    }
}

static bool is_word_part(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* A node's kind and spec, with the nodes in `renamed` under their new names. */
static char *fingerprint(const json_t *node, const json_t *renamed)
{
    json_auto_t *essence =
        json_pack("[O?O?O?]", json_at(node, "template.apiVersion"), json_at(node, "template.kind"),
                  json_at(node, "template.spec"));
    AUTO_FREE char *text = json_canonical(essence);
    AUTO_BUFFER out = {0};
    for (const char *at = text; *at;) {
        size_t length = 1;
        while (is_word_part(*at) && is_word_part(at[length]))
            length++;
        const char *other = text_starts_with(at + length, ".status.")
                                ? json_string_value(json_object_getn(renamed, at, length))
                                : NULL;
        buffer_add(&out, other ?: at, other ? strlen(other) : length);
        at += length;
    }
    return buffer_take(&out);
}

/* {fingerprint: the node, or false if several have it}, of the nodes that `others` lacks. */
static json_t *unmatched(const json_t *nodes, const json_t *others, const json_t *renamed)
{
    json_t *found = json_object();
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        json_t *node = json_array_get(nodes, i);
        if (json_object_get(others, json_text_at(node, "id") ?: "") || !json_at(node, "template"))
            continue;
        AUTO_FREE char *key = fingerprint(node, renamed);
        json_object_set(found, key, json_object_get(found, key) ? json_false() : node);
    }
    return found;
}

static json_t *ids_of(const json_t *nodes)
{
    json_t *ids = json_object();
    for (size_t i = 0; i < json_array_size(nodes); i++)
        json_object_set_new(ids, json_text_at(json_array_get(nodes, i), "id") ?: "", json_true());
    return ids;
}

void note_moves(struct conversion *conversion)
{
    json_auto_t *stored = stored_graph(conversion);
    const json_t *former = json_at(stored, "spec.resources");
    json_auto_t *former_ids = ids_of(former);
    json_auto_t *ids = ids_of(conversion->nodes);
    json_auto_t *renamed = json_object();
    /* One move may show another, of a node that names the first. */
    for (size_t known = SIZE_MAX; former && known != json_object_size(renamed);) {
        known = json_object_size(renamed);
        json_auto_t *gone = unmatched(former, ids, renamed);
        json_auto_t *come = unmatched(conversion->nodes, former_ids, NULL);
        const char *key;
        json_t *node;
        json_object_foreach (come, key, node) {
            const char *old_id = json_text_at(json_object_get(gone, key), "id");
            if (!old_id || !json_is_object(node))
                continue;
            AUTO_FREE char *old_variable = template_variable(old_id);
            AUTO_FREE char *variable = template_variable(json_text_at(node, "id"));
            json_object_set_new(renamed, old_variable, json_string(variable));
            json_object_set_new(json_at(node, "template.metadata.annotations"),
                                ANNOTATION_MOVED_FROM, json_string(old_id));
        }
    }
}
