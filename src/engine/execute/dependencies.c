#include "engine/execute/dependencies.h"

#include "base/slot.h"
#include "engine/state/edit.h"

static void add_all(json_t *set, const json_t *texts)
{
    for (size_t i = 0; i < json_array_size(texts); i++)
        json_object_set_new(set, json_string_value(json_array_get(texts, i)), json_true());
}

enum reach { REACH_CURRENT, REACH_SUPERSEDED_TOO };

static void add_tokens(const struct node_task *node, const json_t *keys, enum reach reach,
                       json_t *set)
{
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const char *key = json_string_value(json_array_get(keys, i));
        const struct node_task *other = walk_node(node->walk, key);
        if (other && other != node)
            add_all(set, other->result.tokens);

        AUTO_RECORDS records = {0};
        if (reach == REACH_SUPERSEDED_TOO)
            records = state_all_of_node(&node->task.run->state, key);
        for (size_t j = 0; j < records.count; j++)
            if (records.items[j]->status == RECORD_SUPERSEDED)
                json_object_set_new(set, records.items[j]->token, json_true());
    }
}

/* Sorted, so that a record does not change with the order in which nodes happened to run. */
static json_t *early_tokens(const struct node_task *node, enum reach reach, const json_t *others)
{
    json_auto_t *set = json_object();
    add_tokens(node, node->item->dependencies, reach, set);
    add_tokens(node, node->prepared.referenced, reach, set);
    add_all(set, others);
    return json_keys_sorted(set);
}

static json_t *late_tokens(const struct node_task *node, const json_t *others)
{
    json_auto_t *set = json_object();
    add_tokens(node, node->item->late_links, REACH_CURRENT, set);
    add_all(set, others);
    return json_keys_sorted(set);
}

void dependencies_widen(struct node_task *node, struct record *record)
{
    slot_take(&record->dependencies, early_tokens(node, REACH_CURRENT, record->dependencies));
    slot_take(&record->late_dependencies, late_tokens(node, record->late_dependencies));
    state_touch(&node->task.run->state, record);
}

void dependencies_set(struct node_task *node, struct record *record)
{
    if (node->prepared.awaits_peers) {
        dependencies_widen(node, record);
        return;
    }
    slot_take(&record->dependencies, early_tokens(node, REACH_CURRENT, NULL));
    slot_take(&record->late_dependencies, late_tokens(node, NULL));
    state_touch(&node->task.run->state, record);
}

void dependencies_assume_any(struct node_task *node, struct record *record)
{
    slot_take(&record->dependencies, early_tokens(node, REACH_SUPERSEDED_TOO, NULL));
    state_touch(&node->task.run->state, record);
}

void dependencies_publish(struct node_task *node)
{
    const struct state *state = &node->task.run->state;
    const struct record *record = state_object_of(state, node->item->key);
    bool is_own = record && node->item->type == ITEM_OBJECT;
    slot_take(&node->result.tokens,
              is_own ? json_pack("[s]", record->token) : early_tokens(node, REACH_CURRENT, NULL));
}
