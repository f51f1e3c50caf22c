/* Unique values, such as a port or an address range: whatever of the stack holds one lets go before
 * a node takes it. */
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "engine/observe/candidate.h"
#include "engine/observe/observe.h"
#include "engine/observe/search.h"
#include "engine/observe/target.h"

static bool conflicts(const struct node_task *node, const json_t *held, const json_t *wanted)
{
    const struct call *call = &node->prepared.call;
    return (call->kind->traits & KIND_HAS_UNIQUE_VALUES) && held && wanted &&
           call->driver->ops->conflicts(call, held, wanted);
}

/* The record's own node, or one that has its metadata.name and so may take its object. */
static const struct node_task *keeper_of(const struct node_task *node, const struct record *record)
{
    if (!walk_lacks_node(node->walk, record->node))
        return walk_node(node->walk, record->node);
    json_auto_t *manifest = record_manifest(record);
    const struct node_task *heir = walk_node_named(node->walk, manifest);
    return heir != node && record->status != RECORD_SUPERSEDED ? heir : NULL;
}

static bool is_holder_decided(const struct runnable *runnable)
{
    const struct node_task *node = (const struct node_task *)runnable;
    const struct node_task *keeper = keeper_of(node, node->sibling);
    return keeper ? keeper == node || keeper->task.state != TASK_OPEN
                  : !walk_awaits_node(node->walk, node->sibling->node);
}

/* An object that is leaving has to go first. One that stays has let go once its node is done, or
 * else the service will say that two nodes want the same. */
static bool make_way(struct node_task *node, struct observed *observed, struct record *holder,
                     struct error *err)
{
    node->sibling = holder;
    error_format(err, ERROR_REFUSED,
                 "it needs a name, port or address that %s \"%s\" of node %s still has",
                 holder->kind, holder->id, holder->node);
    error_format_hint(err, "first give that node another, in an apply of its own");
    if (!holder->removal && !is_holder_decided(&node->task.runnable))
        return task_await(&node->task, is_holder_decided);
    const struct node_task *keeper = holder->removal ? NULL : keeper_of(node, holder);
    if (keeper && keeper != node && keeper->task.state != TASK_DONE)
        return task_give_up(&node->task, TASK_BLOCKED);

    if (holder->status == RECORD_RETAINED) {
        error_format(err, ERROR_REFUSED,
                     "it needs a name, port or address that the retained %s \"%s\" still has",
                     holder->kind, holder->id);
        return error_hint(err, "choose another, or delete that object yourself");
    }
    bool is_leaving =
        holder->status == RECORD_SUPERSEDED || walk_lacks_node(node->walk, holder->node);
    if (is_leaving && !record_list_has(&observed->obstacles, holder))
        record_list_add(&observed->obstacles, holder);
    return true;
}

static bool is_rival(const struct node_task *node, const struct observed *observed,
                     const struct record *record)
{
    return record && record != observed->current.record &&
           (record->status == RECORD_CURRENT || record->status == RECORD_SUPERSEDED ||
            record->status == RECORD_RETAINED) &&
           candidate_could_be(node, record);
}

/* The record tells, unless it is not known what came of its last update. A retained object may have
 * been changed or deleted since, so a conflict with that is checked. */
static bool fields_held(struct node_task *node, const struct record *record, json_t **ret,
                        struct error *err)
{
    bool needs_check = record->status == RECORD_RETAINED &&
                       conflicts(node, record->sent, node->prepared.desired.fields);
    if (record->sent && json_is_blank(record->pending) && !needs_check) {
        *ret = json_share(record->sent);
        return true;
    }
    AUTO_TARGET target = {0};
    CLEANUP(object_free_at) struct object *object = NULL;
    if (!target_of_record(node->task.run, record, &target, err) ||
        !target_read(node->task.run, &target.call, record, &object, err))
        return false;
    *ret = object ? json_share(object->fields) : NULL;
    return true;
}

/* `own` are the fields of the object that is being updated, or NULL. */
static bool search_values(struct node_task *node, struct observed *observed, const json_t *own,
                          struct error *err)
{
    const struct state *state = &node->task.run->state;
    bool has_any = node->prepared.call.kind->traits & KIND_HAS_UNIQUE_VALUES;
    for (size_t i = 0; has_any && i < state->stored_count; i++) {
        struct record *record = state->records.items[i];
        json_auto_t *held = NULL;
        if (is_rival(node, observed, record) && !fields_held(node, record, &held, err))
            return false;
        /* Two that exist side by side already are no conflict, whatever they look like. */
        if (conflicts(node, held, node->prepared.desired.fields) && !conflicts(node, held, own) &&
            is_rival(node, observed, record) && !make_way(node, observed, record, err))
            return false;
    }
    return true;
}

bool search_conflicts_of_new(struct node_task *node, struct observed *observed, struct error *err)
{
    const struct current *current = &observed->current;
    if (current->object && candidate_could_be(node, current->record))
        observed->is_in_the_way |=
            (current->kind->traits & KIND_IS_REPLACED_OLD_FIRST) ||
            conflicts(node, current->object->fields, node->prepared.desired.fields);
    return node->prepared.lifecycle.read_only || search_values(node, observed, NULL, err);
}

/* A part of some natural keys can change in place, as a listener's port does. */
static bool search_key(struct node_task *node, struct observed *observed, struct error *err)
{
    const struct call *call = &node->prepared.call;
    const struct query query = {.key = node->prepared.desired.key};
    AUTO_OBJECTS found = {0};
    if (!UNLOCKED(&node->task.run->scheduler, call->driver->ops->find(call, &query, &found, err)))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        struct record *record = candidate_record_of(node, found.items[i]);
        if (is_rival(node, observed, record) && !make_way(node, observed, record, err))
            return false;
    }
    return true;
}

bool search_conflicts_of_update(struct node_task *node, struct observed *observed,
                                struct error *err)
{
    const struct object *own = observed->current.object;
    bool takes_key =
        node_has_other_name(node, own->key) && !unknown_within(node->prepared.desired.key);
    return (!takes_key || search_key(node, observed, err)) &&
           search_values(node, observed, own->fields, err);
}

bool sibling_gives_up_key(const struct node_task *node, const struct record *record,
                          const struct object *object)
{
    const struct node_task *owner = walk_node(node->walk, record->node);
    return owner && owner != node && owner->task.state == TASK_DONE &&
           record->status == RECORD_CURRENT && action_writes(owner->task.change->action) &&
           node_has_other_name(owner, object->key) && !unknown_within(owner->prepared.desired.key);
}
