/* The end of a node's attempt: what its dependents see, and when they may start. */
#include "base/slot.h"
#include "engine/execute/converge.h"
#include "engine/execute/dependencies.h"
#include "engine/execute/transitions.h"
#include "engine/execute/walk.h"
#include "engine/observe/secrecy.h"
#include "engine/state/conceal.h"
#include "engine/state/edit.h"

/* What expressions see of `object`, which may be NULL. */
static json_t *view_of(const struct node_task *node, const struct object *object,
                       bool is_about_to_change)
{
    const json_t *observed = object ? object->view : NULL;
    const struct kind *kind = node->prepared.call.kind;
    bool is_whole = kind && (kind->traits & KIND_VIEW_IS_WHOLE);
    json_auto_t *manifest = json_share(node->prepared.manifest);
    if (kind && node->prepared.has_generated_name && object) {
        json_auto_t *name = json_object();
        json_put(name, kind->name_path, json_share(json_at(object->fields, kind->name_path)));
        slot_take(&manifest, json_overlay(manifest, name));
    }
    json_auto_t *view = is_whole && !is_about_to_change ? json_overlay(manifest, observed)
                                                        : json_overlay(observed, manifest);
    json_auto_t *paths = secrecy_paths(node, view);
    return conceal_by_wrapping(view, paths);
}

static bool check_readiness(struct node_task *node, struct record *record,
                            const struct object *object, struct error *err)
{
    const char *reason = object->reason ? object->reason : "it is not ready";
    if (object->state == OBJECT_FAILED) {
        error_format(err, ERROR_FAILED, "%s \"%s\" has failed: %s", node->prepared.call.kind->name,
                     object->id, reason);
        return error_hint(
            err, "fix the cause, or make it anew with %s",
            consent_advice(CONSENT_REPLACE, node->task.run->options->consent_means, node->item->key)
                .text);
    }
    if (object->state != OBJECT_READY)
        return error_set(err, ERROR_BUSY, "%s", reason);

    if ((node->prepared.call.kind->traits & KIND_TAKES_EFFECT_LATE) && record &&
        !record->was_ready && run_is_recent(node->task.run, record->since, 1))
        return error_set(err, ERROR_BUSY, "it takes some seconds to have its effect");
    struct expansion *expansion = node->walk->expansion;
    if (!expansion_is_ready(expansion, node->item, node->result.view, err))
        return false;
    const char *missing = expansion_missing_field(expansion, node->item, node->result.view);
    if (!missing)
        return true;

    /* A controller may fill in a status at any time; a service that says "ready" has done so. */
    const struct run *run = node->task.run;
    struct operation *operation = record ? &record->operation : NULL;
    bool may_come = node->prepared.call.kind->traits & KIND_VIEW_IS_WHOLE;
    if (!may_come && operation && operation->is_ours) {
        operation->incomplete_since = operation->incomplete_since ?: run_now(run);
        may_come = run_is_recent(run, operation->incomplete_since, 1);
    }
    return !may_come || error_set(err, ERROR_BUSY, "%s is not there yet", missing);
}

static bool have_peers_come(const struct node_task *node, bool must_be_visible)
{
    const json_t *keys = node->item->late_links;
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const struct node_task *peer = walk_listed_node(node->walk, keys, i);
        if (!peer || (must_be_visible && !peer->result.view && peer->task.state == TASK_OPEN))
            return false;
    }
    return true;
}

static bool are_peers_visible(const struct runnable *runnable)
{
    return have_peers_come((const struct node_task *)runnable, true);
}

/* The object exists, without the fields that name its peers in a cycle. */
static bool await_peers(struct node_task *node, struct error *err)
{
    if (!have_peers_come(node, false))
        walk_settle(node->walk, node); /* a peer that has not come depends on this node */
    scheduler_stir(&node->task.run->scheduler);
    node->prepared.is_done = false;
    AUTO_FREE char *peers = json_strings_join(node->item->late_links, ", ");
    error_format(err, ERROR_BUSY, "waiting for %s to exist", peers);
    return task_await(&node->task, are_peers_visible);
}

bool node_conclude(struct node_task *node, const struct object *object, bool is_provisional,
                   struct error *err)
{
    struct run *run = node->task.run;
    struct record *record = state_of_node(&run->state, node->item->key, RECORD_CURRENT);
    slot_take(&node->result.view, view_of(node, object, is_provisional));
    node->result.is_provisional = is_provisional;
    dependencies_publish(node);
    if (object)
        slot_copy_text(&node->task.change->id, object->id);

    if (object && node->prepared.awaits_peers) {
        if (run->is_dry && record)
            node->primed = object_copy(object);
        return await_peers(node, err);
    }
    if (object && !is_provisional && !check_readiness(node, record, object, err)) {
        if (!run->is_dry || (err->kind != ERROR_BUSY && object->state != OBJECT_FAILED))
            return false;
        node->result.is_provisional = true;
        task_set_state(&node->task, node->task.change->state, err->message);
    }

    if (record && !node->result.is_provisional && !record->was_ready) {
        record->was_ready = true;
        state_touch(&run->state, record);
    }
    transition_use_up_take_over(node);
    walk_settle(node->walk, node);
    return true;
}

static bool is_twin_over(const struct runnable *runnable)
{
    return ((const struct node_task *)runnable)->twin->task.state != TASK_OPEN;
}

bool node_follow_twin(struct node_task *node, struct error *err)
{
    const struct node_task *twin = node->twin;
    AUTO_FREE char *detail = text_format("the same object as %s", twin->item->key);
    task_describe(&node->task, ACTION_READ, REASON_EXISTS, detail);
    if (twin->task.state != TASK_DONE) {
        /* The twin may be waiting to take the object that this item had. */
        scheduler_stir(&node->task.run->scheduler);
        error_format(err, ERROR_BUSY, "waiting for %s", twin->item->key);
        return is_twin_over(&node->task.runnable) ? task_give_up(&node->task, TASK_BLOCKED)
                                                  : task_await(&node->task, is_twin_over);
    }
    slot_copy_text(&node->task.change->id, twin->task.change->id);
    slot_share(&node->result.view, twin->result.view);
    slot_share(&node->result.tokens, twin->result.tokens);
    node->result.is_provisional = twin->result.is_provisional;
    node->result.is_renewed = twin->result.is_renewed;
    walk_settle(node->walk, node);
    return true;
}
