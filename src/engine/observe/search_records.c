/* Looking among the objects that the stack has records of. */
#include "base/json.h"
#include "base/text.h"
#include "engine/observe/search.h"
#include "engine/observe/target.h"

static bool consider_record(struct node_task *node, struct observed *observed,
                            struct record *record, enum fit fit, struct error *err)
{
    if (observed->candidate.object || !record->identity || !candidate_could_be(node, record))
        return true;
    struct object *object = NULL;
    if (!target_read(node->task.run, &node->prepared.call, record, &object, err))
        return false;
    if (object && object->state == OBJECT_DELETING)
        object_free(TAKE(object));
    return !object || candidate_consider(node, observed, object, fit, err);
}

/* Its superseded objects first, so that a reverted edit takes back the object that it left. */
static bool search_own_records(struct node_task *node, struct observed *observed, struct error *err)
{
    AUTO_RECORDS records = state_all_of_node(&node->task.run->state, node->item->key);
    static const enum record_status order[] = {RECORD_SUPERSEDED, RECORD_RETAINED};
    for (size_t pass = 0; pass < COUNT_OF(order); pass++)
        for (size_t i = records.count; i-- > 0;) {
            struct record *record = records.items[i];
            /* One that has a key is found by it, and only then are its users looked at. */
            bool is_left_to_key = record->status == RECORD_RETAINED && node->prepared.desired.key &&
                                  !node->prepared.has_generated_name;
            if (record->status == order[pass] && !is_left_to_key && !record->is_replaced_now &&
                !consider_record(node, observed, record, FIT_NEEDED, err))
                return false;
        }
    return true;
}

static bool consider_moves(struct node_task *node, struct observed *observed,
                           const struct record_list *records, bool must_share_name,
                           struct error *err)
{
    const char *namespace = json_text_at(node->prepared.manifest, "metadata.namespace");
    for (size_t i = 0; i < records->count; i++) {
        struct record *record = records->items[i];
        bool is_other = !text_equal(record->node, node->item->key);
        bool is_movable = !record_is_intent(record) && record->status != RECORD_SUPERSEDED;
        enum fit fit = record->status == RECORD_RETAINED ? FIT_NEEDED : FIT_NOT_NEEDED;
        const struct node_task *owner = walk_node(node->walk, record->node);
        /* A shared metadata.name is only a hint, so a node that is still there keeps its own. */
        if (must_share_name && (!text_equal(record->namespace, namespace) ||
                                (owner && owner->item->type == ITEM_OBJECT)))
            continue;
        if (is_other && is_movable && !consider_record(node, observed, record, fit, err))
            return false;
    }
    return true;
}

/* Or whichever came first would take the object, and two at once would share it. */
static bool check_is_only_heir(struct node_task *node, const char *former, struct error *err)
{
    const char *heir = json_string_value(json_object_get(node->walk->heirs, former));
    if (heir && !text_equal(heir, node->item->key)) {
        error_format(err, ERROR_INVALID, "node %s has moved from %s too", heir, former);
        return error_hint(err,
                          "keep " ANNOTATION_MOVED_FROM " on the one that is to have its object");
    }
    if (state_of_node(&node->task.run->state, former, RECORD_CURRENT))
        json_object_set_new(node->walk->heirs, former, json_string(node->item->key));
    return true;
}

static bool search_moves(struct node_task *node, struct observed *observed, struct error *err)
{
    const struct state *state = &node->task.run->state;
    for (size_t i = 0; i < json_array_size(node->prepared.lifecycle.moved_from); i++) {
        const char *former =
            json_string_value(json_array_get(node->prepared.lifecycle.moved_from, i));
        AUTO_RECORDS named = state_all_of_node(state, former);
        if (!check_is_only_heir(node, former, err) ||
            !consider_moves(node, observed, &named, false, err))
            return false;
    }
    AUTO_RECORDS moved_away = {0};
    for (size_t i = 0; node->task.run->options->is_rollback && i < state->stored_count; i++)
        if (text_equal(state->records.items[i]->former_node, node->item->key) &&
            state->records.items[i]->status == RECORD_CURRENT)
            record_list_add(&moved_away, state->records.items[i]);
    if (!consider_moves(node, observed, &moved_away, false, err))
        return false;
    const char *name = json_text_at(node->prepared.manifest, "metadata.name");
    AUTO_RECORDS namesakes = state_stored_as(state, node->prepared.call.kind, name);
    return consider_moves(node, observed, &namesakes, true, err);
}

bool search_records(struct node_task *node, struct observed *observed, struct error *err)
{
    /* Whoever asks for a replacement wants a new object, not one from before. */
    if (observed->current.comparison.is_forced && !node->task.run->options->is_rollback)
        return true;
    /* A record may be of an object with another name, which this node could not replace. */
    if (node->prepared.lifecycle.read_only && node->prepared.desired.key &&
        !node->prepared.has_generated_name)
        return true;
    return search_own_records(node, observed, err) &&
           (observed->candidate.object || observed->current.record ||
            search_moves(node, observed, err));
}
