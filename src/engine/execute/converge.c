#include "engine/execute/converge.h"

#include "base/slot.h"
#include "engine/execute/dependencies.h"
#include "engine/execute/describe.h"
#include "engine/execute/executor.h"
#include "engine/execute/gate.h"
#include "engine/execute/operation.h"
#include "engine/execute/safeguards.h"
#include "engine/execute/transitions.h"
#include "engine/execute/walk.h"
#include "engine/observe/candidate.h"
#include "engine/observe/explain.h"
#include "engine/observe/readers.h"
#include "resource/marks.h"

#include <sys/param.h>

/* Every round but the last writes something, so a node that needs more is going in circles. */
enum { MOST_ROUNDS = 24 };

static bool observe(struct node_task *node, struct observed *observed, struct error *err)
{
    if (!operations_settle(node, &observed->intent, err))
        return false;
    transition_take_policies(node);
    if (!observe_current(node, observed, err) ||
        !transition_observed(node, &observed->current, err) ||
        !observe_candidate(node, observed, err))
        return false;
    const struct object *found = observed->candidate.object;
    return !found || !target_may_hide_marks(node->prepared.call.kind, found) ||
           operation_await(observed->intent, err);
}

static char *describe_sought(const struct node_task *node)
{
    const json_t *fields = node->prepared.lifecycle.adoption_fields;
    if (fields || (node->prepared.desired.key && !node->prepared.desired.id))
        return json_canonical(fields ? fields : node->prepared.desired.key);
    return node->prepared.desired.id ? text_format("\"%s\"", node->prepared.desired.id)
                                     : text_copy("with this node's ownership tags");
}

static bool decide_node(const struct node_task *node, const struct observed *observed,
                        struct decision *ret, struct error *err)
{
    const struct run *run = node->task.run;
    AUTO_FREE char *sought = observed->current.object ? NULL : describe_sought(node);
    const struct facts facts = {
        .node = node->item->key,
        .sought = sought ?: "under its new name",
        .kind = node->prepared.call.kind,
        .lifecycle = &node->prepared.lifecycle,
        .current = &observed->current,
        .candidate = &observed->candidate,
        .origin = candidate_origin(node, &observed->candidate),
        .is_in_the_way = observed->is_in_the_way,
        .is_key_unknown = observed->is_key_unknown,
        .is_untraceable = node_is_untraceable(node),
        .consent_means = run->options->consent_means,
        .may_adopt = run->options->adopt,
        .may_replace =
            node_may_replace(node, observed->intent) ||
            (observed->current.object ? run->options->is_rollback : run->options->remakes_vanished),
        .is_rollback = run->options->is_rollback,
        .takes_over = node_takes_over(node),
        .has_released = run->has_released && !node_takes_over(node),
    };
    return decide(&facts, ret, err);
}

/* A plan looks past a replacement that only lacks consent, so that it can name all that do. */
static bool decide_with_consent(struct node_task *node, const struct observed *observed,
                                struct decision *ret, const struct error *refusal)
{
    if (!node->task.run->is_dry || node->lacking_consent)
        return false;
    node->lacking_consent = NEW(struct error);
    *node->lacking_consent = *refusal;
    if (decide_node(node, observed, ret, &(struct error){0}) && ret->action == ACTION_REPLACE)
        return true;
    free(TAKE(node->lacking_consent));
    return false;
}

/* No annotation of the stack's own can give it this right. */
static bool check_may_take(struct node_task *node, const struct candidate *candidate,
                           struct error *err)
{
    struct run *run = node->task.run;
    const char *owner = object_mark(candidate->object, MARK_STACK);
    return !run->engine->check_may_take || !owner ||
           UNLOCKED(&run->scheduler,
                    run->engine->check_may_take(run->engine->context, owner, err)) ||
           error_wrap(err, "%s \"%s\"", node->prepared.call.kind->name, candidate->object->id);
}

static bool take_step(struct node_task *node, struct observed *observed,
                      const struct decision *decision, bool *is_over, struct error *err)
{
    *is_over = decision->step < STEP_CLAIM;
    switch (decision->step) {
    case STEP_KEEP:
        transition_confirm(node, observed);
        return (node->task.run->is_dry || check_created_as_sent(node, &observed->current, err)) &&
               node_conclude(node, observed->current.object, false, err);
    case STEP_READ: {
        const struct object *object = transition_read(node, observed);
        return (!object || readers_note(node->task.run, &node->prepared.call, object, err)) &&
               node_conclude(node, object, !object, err);
    }
    case STEP_FOLLOW:
        return node_conclude(node, transition_release(node, observed), false, err);
    default:
        return node->walk->executor->write(node, observed, decision, is_over, err);
    }
}

static bool plan_blindly(struct node_task *node, struct error *err)
{
    const struct record *record =
        state_of_node(&node->task.run->state, node->item->key, RECORD_CURRENT);
    const struct decision decision = {.action = record ? ACTION_UPDATE : ACTION_CREATE};
    task_describe(&node->task, decision.action, record ? REASON_UNKNOWN : REASON_NEW,
                  record ? "what changes hangs on values that are not known yet" : NULL);
    node->task.change->is_partial = true;
    if (record)
        slot_copy_text(&node->task.change->id, record->id);
    else
        node_explain_creation(node, NULL);
    return gate_check_node(node, &(struct observed){0}, &decision, err) &&
           node_conclude(node, NULL, true, err);
}

static bool converge(struct node_task *node, struct error *err)
{
    if (!node->prepared.is_done && !prepare_node(node, err))
        return false;
    if (node->prepared.is_blind)
        return plan_blindly(node, err);
    if (node->twin)
        return node_follow_twin(node, err);

    bool is_over = false;
    for (int round = 0; round < MOST_ROUNDS && !is_over; round++) {
        AUTO_OBSERVED observed = {0};
        struct decision decision;
        if (!observe(node, &observed, err))
            return false;
        candidate_report(node, &observed.candidate);
        if (!decide_node(node, &observed, &decision, err) &&
            !decide_with_consent(node, &observed, &decision, err))
            return false;
        bool is_adoption =
            decision.step == STEP_CLAIM && !ownership_is_held(observed.candidate.ownership);
        if (is_adoption && !check_may_take(node, &observed.candidate, err))
            return false;
        if (observed.is_cached && decision.step != STEP_KEEP)
            continue; /* a write needs a fresh look at the holder */
        node_describe(node, &observed, &decision);
        if (decision.step == STEP_KEEP || decision.step >= STEP_MARK)
            safeguards_describe(node, observed.current.record);
        if (!take_step(node, &observed, &decision, &is_over, err))
            return false;
        if (is_over)
            node_warn_of_kept_fields(node, &decision);
    }
    return is_over ||
           error_set(err, ERROR_FAILED, "it keeps changing; something else may be writing to it");
}

static bool attempt(struct task *task, struct error *err)
{
    struct node_task *node = (struct node_task *)task;
    if (node->item->type != ITEM_EXTERNAL)
        return converge(node, err);
    if (!observe_external(node, err))
        return false;
    dependencies_publish(node);
    walk_settle(node->walk, node);
    return true;
}

static void finish(struct task *task)
{
    AUTO_RECORDS records = state_all_of_node(&task->run->state, task->change->node);
    for (size_t i = 0; i < records.count; i++)
        if (!records.items[i]->removal && records.items[i]->status == RECORD_CURRENT)
            operation_finish(task, records.items[i]);
}

struct node_task *node_task_new(struct walk *walk, struct item *item)
{
    static const struct task_ops ops = {attempt, finish, node_release};
    struct node_task *node = NEW(struct node_task);
    node->walk = walk;
    node->item = item;
    task_init(&node->task, walk->run, &ops, item->key, json_text_at(item->manifest, "apiVersion"),
              json_text_at(item->manifest, "kind"));
    task_resume(&node->task, item->key, item->manifest);
    node->task.where = item->where;

    struct change *change = node->task.change;
    change->alias = manifest_alias(item->manifest);
    change->depends_on = json_share(item->dependencies);
    for (size_t i = 0; i < json_array_size(item->dependencies); i++) {
        const struct node_task *other = walk_listed_node(walk, item->dependencies, i);
        if (other)
            change->rank = MAX(change->rank, other->task.change->rank + 1);
    }
    return node;
}
