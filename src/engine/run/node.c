#include "engine/run/node.h"

#include "base/json.h"
#include "base/text.h"
#include "graph/manifest.h"

#include <string.h>

char *manifest_alias(const json_t *manifest)
{
    const char *api_version = json_text_at(manifest, "apiVersion");
    const char *kind = json_text_at(manifest, "kind");
    const char *namespace = json_text_at(manifest, "metadata.namespace");
    const char *name = json_text_at(manifest, "metadata.name");
    if (!api_version || !kind || !name)
        return NULL;
    AUTO_FREE char *group = api_group(api_version);
    return catalog_alias(group, kind, namespace ? namespace : "", name);
}

struct node_task *walk_node(const struct walk *walk, const char *key)
{
    return key ? table_get(&walk->by_key, key) : NULL;
}

struct node_task *walk_listed_node(const struct walk *walk, const json_t *keys, size_t index)
{
    return walk_node(walk, json_string_value(json_array_get(keys, index)));
}

struct node_task *walk_node_named(const struct walk *walk, const json_t *manifest)
{
    AUTO_FREE char *alias = manifest_alias(manifest);
    return alias ? table_get(&walk->by_alias, alias) : NULL;
}

static bool has_key_or_outer(const json_t *keys, const char *key)
{
    for (size_t length = 0; (length = item_key_next_outer(key, length));) {
        if (json_object_getn(keys, key, length))
            return true;
    }
    return false;
}

const json_t *walk_unreached(struct walk *walk)
{
    if (!walk->unreached) {
        json_auto_t *keys = expansion_unreached(walk->expansion);
        walk->unreached = json_object();
        for (size_t i = 0; i < json_array_size(keys); i++)
            json_object_set_new(walk->unreached, json_string_value(json_array_get(keys, i)),
                                json_true());
    }
    return walk->unreached;
}

bool walk_lacks_node(struct walk *walk, const char *key)
{
    const struct node_task *node = walk_node(walk, key);
    if (node)
        return node->item->type == ITEM_SKIPPED || node->item->type == ITEM_EXTERNAL || node->twin;
    return !has_key_or_outer(walk->undecided, key) && !walk_awaits_node(walk, key);
}

bool walk_awaits_node(struct walk *walk, const char *key)
{
    return !walk_node(walk, key) && has_key_or_outer(walk_unreached(walk), key);
}

static bool any_listed(const struct node_task *node, const json_t *keys,
                       bool (*test)(const struct node_task *))
{
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const struct node_task *other = walk_listed_node(node->walk, keys, i);
        if (other && test(other))
            return true;
    }
    return false;
}

static bool depends_on(const struct node_task *node, bool (*test)(const struct node_task *))
{
    return any_listed(node, node->item->dependencies, test) ||
           any_listed(node, node->prepared.referenced, test);
}

static bool is_pending(const struct node_task *node)
{
    return node->result.is_provisional || node->task.has_sent;
}

static bool is_renewed(const struct node_task *node)
{
    return node->result.is_renewed;
}

bool node_depends_on_renewed(const struct node_task *node)
{
    return depends_on(node, is_renewed);
}

bool node_depends_on_pending(const struct node_task *node)
{
    return depends_on(node, is_pending);
}

bool node_takes_over(const struct node_task *node)
{
    const struct run *run = node->task.run;
    const json_t *used = json_object_get(run->state.header, "takeOvers");
    const char *asked = node->prepared.lifecycle.take_over;
    return node->has_taken_over || nodes_include(run->options->take_over, node->item->key) ||
           (asked && !text_equal(asked, json_string_value(json_object_get(used, node->item->key))));
}

bool node_may_replace(const struct node_task *node, const struct record *intent)
{
    bool has_begun = intent && json_same(intent->sent, node->prepared.concealed);
    bool is_asked_for = nodes_include(node->task.run->options->replace, node->item->key) &&
                        !(node->prepared.call.kind->traits & KIND_HOLDS_DATA);
    return has_begun || is_asked_for || node->lacking_consent ||
           node->prepared.lifecycle.replace == REPLACE_ALLOW ||
           nodes_include(node->task.run->options->allow_replace, node->item->key);
}

bool node_shares_kind_and_place(const struct node_task *node, const struct record *record)
{
    return record_is_of_kind(record, node->prepared.call.kind->api_version,
                             node->prepared.call.kind->name) &&
           record_is_at(record, node->prepared.place);
}

void node_release(struct task *task)
{
    struct node_task *node = (struct node_task *)task;
    struct prepared *prepared = &node->prepared;
    lifecycle_release(&prepared->lifecycle);
    desired_release(&prepared->desired);
    json_t *owned[] = {prepared->annotated,    prepared->place,        prepared->managed,
                       prepared->demanded,     prepared->manifest,     prepared->concealed,
                       prepared->secret_paths, prepared->secret_texts, prepared->passed_over,
                       prepared->referenced,   node->result.view,      node->result.tokens};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        json_decref(owned[i]);
    free(node->result.abandoned_by);
    free(node->lacking_consent);
    free(node->likeness);
    object_free(node->primed);
    record_list_release(&node->going_first);
}

bool node_is_untraceable(const struct node_task *node)
{
    const struct prepared *prepared = &node->prepared;
    return prepared->is_done && !prepared->is_blind && !prepared->desired.key &&
           !prepared->lifecycle.adoption_fields &&
           (prepared->call.kind->traits & KIND_HAS_NO_SEARCH_BY_MARKS);
}
