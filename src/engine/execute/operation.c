#include "engine/execute/operation.h"

#include "base/slot.h"
#include "engine/decide/consent.h"
#include "engine/execute/gate.h"
#include "engine/execute/intent.h"
#include "engine/execute/transitions.h"
#include "engine/observe/target.h"
#include "engine/state/edit.h"

static void note_success(struct task *task)
{
    task->change->has_written = task->run->report->has_written = true;
    task->retries.since = task->waiting_since = 0;
}

/* The next plan then shows a replacement. */
static void note_refusal_in_place(struct task *task, struct record *record, struct error *err)
{
    if (!text_equal(err->code, UPDATE_NEEDS_REPLACEMENT))
        return;
    record->was_refused_in_place = true;
    state_touch(&task->run->state, record);
    error_format_hint(
        err, "undo the change, or replace the object with %s",
        consent_advice(CONSENT_REPLACE, task->run->options->consent_means, record->node).text);
}

bool operation_sent(struct task *task, struct record *record, enum operation_type type,
                    struct receipt *receipt, bool is_accepted, struct error *err)
{
    struct operation *operation = &record->operation;
    if (!is_accepted && err->kind != ERROR_BUSY)
        task->refused = REFUSED_AT_ONCE;
    if (!is_accepted)
        note_refusal_in_place(task, record, err);
    if (!is_accepted && !receipt->handle)
        return false;

    if (type == OPERATION_DELETE)
        operation_clear(operation, false);
    *(type ? &operation->sent_at : &operation->marked_at) = run_now(task->run);
    operation->type = type
                          ?: operation->type == OPERATION_DELETE ? OPERATION_NONE
                                                                 : operation->type;
    operation->has_created |= type == OPERATION_CREATE;
    operation->is_ours = true;
    slot_copy_text(&operation->input, task_input(task));
    if (receipt->handle) {
        slot_take(&operation->handle, TAKE(receipt->handle));
        slot_copy_text(&operation->waiting_for, "its request is in progress");
        operation->has_ended = false;
        operation->is_for_marks = type == OPERATION_NONE;
    } else {
        note_success(task);
    }
    state_touch(&task->run->state, record);
    return is_accepted;
}

bool operation_mark(struct task *task, struct record *record, const struct call *call,
                    const struct object *object, const json_t *marks, struct error *err)
{
    AUTO_RECEIPT receipt = {0};
    return gate_open(task, err) &&
           operation_sent(task, record, OPERATION_NONE, &receipt,
                          (call->kind->traits & KIND_UNMARKABLE) ||
                              UNLOCKED(&task->run->scheduler,
                                       call->driver->ops->mark(call, object, marks, &receipt, err)),
                          err);
}

/* Only the next pass at the same input carries on. Any other run has patience of its own. */
static void resume(struct task *task, struct record *record)
{
    struct operation *operation = &record->operation;
    operation->is_ours |= operation->input && text_equal(operation->input, task_input(task));
    if (!operation->is_ours)
        operation_clear(operation, true);
}

/* A failure that this run did not wait for is no reason not to try again. */
static bool report_failure(struct task *task, struct record *record, const struct error *failure,
                           struct error *err)
{
    const struct run *run = task->run;
    bool is_ours = record->operation.is_ours;
    record->is_deleting &= record->operation.type != OPERATION_DELETE;
    operation_clear(&record->operation, false);
    if (!is_ours && !run->options->never_waits)
        run_warn(task->run, record->node, "an earlier run's request failed: %s", failure->message);
    if (!is_ours || run->is_dry)
        return true;
    *err = *failure;
    task->refused = REFUSED_LATE;
    return false;
}

/* What a request has written is taken as the service shows it. What one that failed was to write
 * is sent again, whatever it shows. */
static void note_outcome(struct record *record, bool has_succeeded)
{
    if (record->operation.type != OPERATION_CREATE && record->operation.type != OPERATION_UPDATE)
        return;
    json_t *paths =
        record->operation.type == OPERATION_CREATE ? json_keys_sorted(record->sent) : json_array();
    json_array_extend(paths, record->pending);
    json_array_extend(paths, record->operation.paths);
    slot_take(has_succeeded ? &record->read_back : &record->unconfirmed, paths);
}

static bool ask_driver(struct run *run, struct record *record, struct receipt *receipt,
                       struct error *outcome, struct error *err)
{
    AUTO_TARGET target = {0};
    json_auto_t *identity = json_share(record->identity);
    receipt->handle = json_share(record->operation.handle);
    if (!target_of_record(run, record, &target, err) ||
        !UNLOCKED(&run->scheduler,
                  target.call.driver->ops->poll(&target.call, identity, receipt, outcome, err)))
        return false;
    slot_copy_text(&record->operation.waiting_for,
                   outcome->kind == ERROR_BUSY ? outcome->message : NULL);
    record->operation.has_ended = outcome->kind != ERROR_BUSY;
    if (record->operation.has_ended && !record->operation.is_for_marks &&
        (target.call.kind->traits & KIND_REWRITES_VALUES))
        note_outcome(record, !outcome->kind);
    return true;
}

static bool poll(struct task *task, struct record *record, struct error *err)
{
    static const enum action actions[] = {ACTION_UPDATE, ACTION_CREATE, ACTION_UPDATE,
                                          ACTION_DELETE};
    struct run *run = task->run;
    struct operation *operation = &record->operation;
    AUTO_RECEIPT receipt = {0};
    struct error outcome = {0};
    if (!ask_driver(run, record, &receipt, &outcome, err))
        return false;

    state_touch(&run->state, record);
    if (!operation->has_ended) {
        /* Having waited for what it wants itself, a task shares its end. */
        operation->is_ours |= (operation->type == OPERATION_DELETE) == (record->removal != NULL);
        slot_copy_text(&operation->input, operation->is_ours ? task_input(task) : NULL);
        return true;
    }
    slot_take(&operation->handle, NULL);
    operation->sent_at = run_now(run);
    if (operation->type == OPERATION_CREATE)
        record->since = run_now(run);
    if (record_is_intent(record) && receipt.object)
        intent_bind(run, record, receipt.object);
    else if (record->status == RECORD_CREATING && outcome.kind && outcome.kind != ERROR_UNCERTAIN)
        record->status = RECORD_GONE;

    /* A pass tells of the request as it ends, since only then is it known what it did. */
    if (!run->is_dry && operation->is_ours && task->change->action < ACTION_UPDATE)
        task_describe(task, actions[operation->type], REASON_UNFINISHED, NULL);
    note_refusal_in_place(task, record, &outcome);
    if (outcome.kind)
        return report_failure(task, record, &outcome, err);
    note_success(task);
    return true;
}

static bool settle(struct task *task, struct record *record, bool may_give_up, struct error *err)
{
    /* How a delete ends is news for the task that carries the removal out. Others only ask. */
    bool is_anothers = record->removal ? record->removal->action == REMOVAL_UNDECIDED
                                       : record->status != RECORD_CURRENT;
    if (record->operation.type == OPERATION_DELETE && is_anothers) {
        AUTO_RECEIPT receipt = {0};
        return !record->operation.handle ||
               ask_driver(task->run, record, &receipt, &(struct error){0}, err);
    }
    resume(task, record);
    if (record->operation.handle && !poll(task, record, err))
        return false;
    return !record_is_intent(record) || record->operation.handle ||
           intent_resolve(task, record, may_give_up, err);
}

bool operation_settle(struct task *task, struct record *record, struct error *err)
{
    const struct run_options *options = task->run->options;
    return settle(task, record,
                  options->retain_all || nodes_include(options->retain, record->node) ||
                      nodes_include(options->allow_replace, record->node),
                  err);
}

static void take_intents(struct node_task *node, struct record_list records)
{
    for (size_t i = 0; i < records.count; i++) {
        struct record *record = records.items[i];
        if (record_is_intent(record) && !record->removal &&
            walk_lacks_node(node->walk, record->node))
            state_move(&node->task.run->state, record, node->item->key);
    }
    record_list_release(&records);
}

/* A moved node may have been cut short in a create, and that object must not be made twice. */
static void take_moved_intents(struct node_task *node)
{
    const struct state *state = &node->task.run->state;
    const struct prepared *prepared = &node->prepared;
    if (prepared->lifecycle.read_only || state_object_of(state, node->item->key))
        return;
    for (size_t i = 0; i < json_array_size(prepared->lifecycle.moved_from); i++)
        take_intents(node, state_all_of_node(state, json_string_value(json_array_get(
                                                        prepared->lifecycle.moved_from, i))));
    take_intents(node, state_stored_as(state, prepared->call.kind,
                                       json_text_at(prepared->manifest, "metadata.name")));
}

bool operations_settle(struct node_task *node, struct record **intent, struct error *err)
{
    take_moved_intents(node);
    AUTO_RECORDS records = state_all_of_node(&node->task.run->state, node->item->key);
    for (size_t i = 0; i < records.count; i++) {
        struct record *record = records.items[i];
        bool was_intent = record_is_intent(record);
        if (record->removal || !record_is_held(record))
            continue;
        bool is_settled =
            settle(&node->task, record,
                   node->prepared.lifecycle.adoption_fields || node_may_replace(node, NULL), err);
        if (was_intent && record->status == RECORD_SUPERSEDED)
            transition_promote(node, &(struct observed){0}, record);
        if (!is_settled)
            return false;
        if (record_is_intent(record))
            *intent = record;
    }
    return true;
}

bool operation_await(const struct record *record, struct error *err)
{
    if (record && record->is_untraced)
        return intent_refuse_untraced(record, err);
    return !record || error_set(err, ERROR_BUSY, "%s",
                                record->operation.waiting_for
                                    ?: "making sure that an earlier attempt created nothing");
}

void operation_finish(struct task *task, struct record *record)
{
    operation_clear(&record->operation, true);
    state_touch(&task->run->state, record);
}
