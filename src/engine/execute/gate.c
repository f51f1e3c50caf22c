#include "engine/execute/gate.h"

#include "base/slot.h"
#include "engine/execute/needs.h"
#include "engine/execute/operation.h"
#include "engine/execute/safeguards.h"
#include "engine/observe/explain.h"
#include "engine/observe/secrecy.h"
#include "engine/state/conceal.h"
#include "engine/state/edit.h"

static bool review(struct task *task, const json_t *object, const json_t *old_object,
                   const json_t *secret_paths, const json_t *access, struct error *err)
{
    const struct run *run = task->run;
    json_auto_t *change = change_to_json(task->change);
    json_auto_t *wanted = conceal_by_wrapping(object, secret_paths);
    json_auto_t *seen = conceal_by_wrapping(old_object, secret_paths);
    json_auto_t *findings = json_array();
    json_put(change, "stack", json_string(run->session->name));
    json_put(change, "access", json_share(access) ?: json_array());
    json_put(change, "losesData", json_boolean(task->change->loses_data));
    run->engine->reviewer->review(run->engine->reviewer, change, wanted, seen, findings);
    slot_share(&task->change->policy, json_array_size(findings) ? findings : NULL);
    task->change->is_hidden &= !json_array_size(findings);

    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *result = json_text_at(finding, "result");
        /* Just before a write there is no later moment at which a pending rule could be judged. */
        if (text_equal(result, "deny") || (text_equal(result, "pending") && !run->is_dry))
            return error_set(err, ERROR_REFUSED, "policy %s denies this %s: %s",
                             json_text_at(finding, "policy"), action_name(task->change->action),
                             json_text_at(finding, "message"));
    }
    return true;
}

bool gate_check_step(struct task *task, const struct step *step, struct error *err)
{
    const struct run *run = task->run;
    if (run->is_dry)
        return true;
    if (!approval_covers(run->approval, step)) {
        error_format(err, ERROR_REFUSED, "it has to %s %s%s, which the plan did not show",
                     action_name(step->action), step->node,
                     step->goes_first ? ", the old object first" : "");
        return task_give_up(task, TASK_REPLAN);
    }
    if (run_now(run) >= task->retries.not_before)
        return true;
    *err = *task->retries.refusal;
    return task_give_up(task, TASK_FAILED);
}

bool gate_check_node(struct node_task *node, const struct observed *observed,
                     const struct decision *decision, struct error *err)
{
    const struct prepared *prepared = &node->prepared;
    const struct record *old = decision->action == ACTION_REPLACE ? observed->current.record : NULL;
    AUTO_FREE char *label = old ? record_label(old) : NULL;
    json_auto_t *paths = comparison_paths(decision->comparison);
    const struct step step = {decision->action,        node->item->key, paths,
                              old ? old->token : NULL, label,           decision->is_old_first};
    if (!gate_check_step(&node->task, &step, err))
        return false;
    if (!run_has_rules(node->task.run))
        return true;

    const struct object *object = observed->current.object ?: observed->candidate.object;
    bool is_new = observed->current.record && observed->current.record->operation.has_created;
    json_auto_t *resolved = json_overlay(prepared->desired.fields, prepared->manifest);
    json_auto_t *secret_paths = secrecy_paths(node, resolved);
    json_auto_t *header = json_pack("{s:O, s:O, s:O?}", "apiVersion",
                                    json_object_get(prepared->manifest, "apiVersion"), "kind",
                                    json_object_get(prepared->manifest, "kind"), "metadata",
                                    json_object_get(prepared->manifest, "metadata"));
    json_auto_t *seen = object && !is_new ? json_overlay(header, object->view) : NULL;
    json_auto_t *access = node_access_for_rules(node, is_new ? NULL : object);
    return review(&node->task, resolved, seen, secret_paths, access, err);
}

static bool review_record(struct task *task, const struct record *record, const json_t *view,
                          struct error *err)
{
    if (!run_has_rules(task->run))
        return true;
    json_auto_t *manifest = record_manifest(record);
    json_auto_t *secret_paths = json_array();
    concealed_paths_collect(manifest, secret_paths);
    json_auto_t *seen = json_overlay(manifest, view);
    return review(task, record->sent ? manifest : seen, seen, secret_paths, task->change->access,
                  err);
}

bool gate_check_removal(struct removal_task *removal, struct error *err)
{
    const struct record *record = removal->decided.record;
    AUTO_FREE char *label = record_label(record);
    const struct step step = {removal->decided.action == REMOVAL_DELETE ? ACTION_DELETE
                                                                        : ACTION_RETAIN,
                              record->node,
                              NULL,
                              record->token,
                              label,
                              removal->decided.goes_first};
    if (!removal_check(&removal->decided, err) || !safeguards_check_data_loss(removal, err) ||
        !gate_check_step(&removal->task, &step, err))
        return false;
    if (removal->decided.action == REMOVAL_DELETE)
        task_explain_deletion(&removal->task, record);
    return review_record(&removal->task, record, removal->view, err);
}

bool gate_check_record(struct task *task, const struct record *record, struct error *err)
{
    return review_record(task, record, NULL, err);
}

bool gate_open(struct task *task, struct error *err)
{
    if (!run_before_write(task->run, err))
        return false;
    task->has_sent = true;
    if (task->change->state != CHANGE_WORKING) {
        task_set_state(task, CHANGE_WORKING, NULL);
        task_announce(task);
    }
    return true;
}

bool gate_delete(struct removal_task *removal, const struct object *object, struct error *err)
{
    struct run *run = removal->task.run;
    struct record *record = removal->decided.record;
    const struct call *call = &removal->target.call;
    if (!gate_check_removal(removal, err) || !check_is_emptied(removal, object, err))
        return false;

    if (record_is_marked_retained(record, object)) {
        error_format(err, ERROR_REFUSED, "%s has been tagged as retained since the plan",
                     record->id);
        return task_give_up(&removal->task, TASK_REPLAN);
    }

    bool was_sent = record->operation.type == OPERATION_DELETE;
    json_auto_t *options = json_share(record->delete_options);
    const struct deletion deletion = {options, record->token};
    record->is_deleting = true;
    state_touch(&run->state, record);
    AUTO_RECEIPT receipt = {0};
    if (gate_open(&removal->task, err) &&
        operation_sent(&removal->task, record, OPERATION_DELETE, &receipt,
                       UNLOCKED(&run->scheduler,
                                call->driver->ops->destroy(call, object, &deletion, &receipt, err)),
                       err))
        return true;
    record->is_deleting = was_sent || err->kind == ERROR_UNCERTAIN || err->kind == ERROR_BUSY ||
                          err->kind == ERROR_ABSENT;
    state_touch(&run->state, record);
    return false;
}
