#include "graph/compile/blueprint.h"

#include "graph/manifest.h"

#include <string.h>

struct blueprint *blueprint_new(const struct project *project, const struct document *document)
{
    struct blueprint *blueprint = NEW(struct blueprint);
    blueprint->project = project;
    blueprint->node_indexes = json_object();
    if (document) {
        blueprint->document = *document;
        json_incref(document->value);
    }
    return blueprint;
}

static void node_release(struct node *node)
{
    template_release(&node->body);
    template_release(&node->include_when);
    template_release(&node->ready_when);
    template_release(&node->for_each);
    json_decref(node->schema);
    free(node->needs);
    free(node->readers);
    free(node->demands);
    free(node->id);
}

void blueprint_free(struct blueprint *blueprint)
{
    stack_free(blueprint->sketch);
    for (size_t i = 0; i < blueprint->node_count; i++)
        node_release(&blueprint->nodes[i]);
    free(blueprint->nodes);
    free(blueprint->order);
    template_release(&blueprint->outputs);
    template_release(&blueprint->conditions);
    programs_release(&blueprint->programs);
    json_decref(blueprint->node_indexes);
    json_decref(blueprint->output_values);
    json_decref(blueprint->instance_schema);
    json_decref(blueprint->params_schema);
    json_decref(blueprint->object_schema);
    json_decref(blueprint->secret_defaults);
    json_decref(blueprint->published_spec);
    json_decref(blueprint->published_status);
    json_decref(blueprint->output_types);
    json_decref(blueprint->document.value);
    free(blueprint);
}

const struct node *blueprint_node(const struct blueprint *blueprint, const char *id)
{
    const json_t *index = json_object_get(blueprint->node_indexes, id);
    return index ? &blueprint->nodes[json_integer_value(index)] : NULL;
}

void blueprint_suggest(const struct blueprint *blueprint, struct suggestion *suggestion)
{
    const char *id;
    json_t *index;
    json_object_foreach (blueprint->node_indexes, id, index)
        suggestion_offer(suggestion, id);
}

bool blueprint_affords_suggestions(const struct blueprint *blueprint,
                                   const struct diagnostics *diagnostics)
{
    enum { MOST_COMPARISONS = 200000 };
    return diagnostics->count * blueprint->node_count <= MOST_COMPARISONS;
}

bool blueprint_resolve(const struct blueprint *blueprint, const char *id, const struct node **ret,
                       struct error *err)
{
    AUTO_FREE char *outer_id = text_copy_part(id, strcspn(id, "/["));
    const struct node *node = blueprint_node(blueprint, id);
    const struct node *outer = blueprint_node(blueprint, outer_id);
    const char *rest = id + strlen(outer_id);

    if (!node && outer && outer->nested && *rest == '/' &&
        !blueprint_resolve(outer->nested, rest + 1, &node, err))
        return error_wrap(err, "in %s", outer_id);
    if (node || (outer && *rest == '[' && node_is_collection(outer))) {
        *ret = outer ? outer : node;
        return true;
    }
    struct suggestion suggestion = {.word = id};
    blueprint_suggest(blueprint, &suggestion);
    error_format(err, ERROR_INVALID, "unknown node \"%s\"", id);
    return suggestion.best ? error_hint(err, "did you mean \"%s\"?", suggestion.best) : false;
}

void blueprint_conclude(struct blueprint *blueprint, const struct diagnostics *diagnostics,
                        size_t known_errors)
{
    bool is_sound = diagnostics->count == known_errors && !blueprint->rests_on_faulty;
    blueprint->state = is_sound ? BLUEPRINT_SOUND : BLUEPRINT_FAULTY;
}

const char *node_iterator(const struct node *node, size_t dimension)
{
    return json_object_iter_key(json_object_iter(json_array_get(node->for_each.value, dimension)));
}

bool node_is_collection(const struct node *node)
{
    return json_array_size(node->for_each.value) > 0;
}

bool node_is_known_namespaced(const struct node *node)
{
    return !node->is_cluster_scoped &&
           (node->nested || api_is_aws(node->api_version) || !strchr(node->api_version, '.') ||
            api_is_in_group(node->api_version, STACKCTL_GROUP));
}
