/* Giving a node an object: a new one, or one that is there already. */
#include "base/slot.h"
#include "engine/execute/delete_first.h"
#include "engine/execute/dependencies.h"
#include "engine/execute/executor.h"
#include "engine/execute/gate.h"
#include "engine/execute/intent.h"
#include "engine/execute/operation.h"
#include "engine/execute/transitions.h"
#include "engine/state/edit.h"

bool execute_claim(struct node_task *node, const struct observed *observed,
                   const struct decision *decision, struct error *err)
{
    struct record *known = observed->candidate.record;
    if (known && record_is_held(known) &&
        (!operation_settle(&node->task, known, err) ||
         (known->operation.handle && !known->operation.has_ended && !operation_await(known, err))))
        return false;
    if (!operation_await(observed->intent, err) || !gate_check_node(node, observed, decision, err))
        return false;

    json_auto_t *marks = NULL;
    struct record *record = transition_begin_claim(node, observed, &marks);
    operation_clear(&record->operation, false);
    if (!operation_mark(&node->task, record, &node->prepared.call, observed->candidate.object,
                        marks, err))
        return false;
    transition_end_claim(node, observed, record, marks);
    if (!ownership_is_held(observed->candidate.ownership))
        record->since = run_now(node->task.run);
    return true;
}

static json_t *fields_left_for_later(const struct node_task *node)
{
    const struct kind *kind = node->prepared.call.kind;
    json_t *paths = json_array();
    for (size_t i = 0; i < kind->field_count; i++)
        if ((kind->fields[i].traits & FIELD_SET_LATER) &&
            json_at(node->prepared.desired.fields, kind->fields[i].path))
            json_strings_add(paths, kind->fields[i].path);
    return paths;
}

static bool can_repeat(const struct node_task *node, const struct record *intent)
{
    const struct prepared *prepared = &node->prepared;
    return intent && !intent->operation.handle &&
           !intent_has_expired(node->task.run, prepared->call.kind, intent) &&
           (prepared->call.kind->traits & KIND_CREATE_IS_REPEATABLE) &&
           text_equal(intent->kind, prepared->call.kind->name) &&
           record_is_at(intent, prepared->place) && json_same(intent->sent, prepared->concealed);
}

static void fill_intent(struct node_task *node, struct record *intent)
{
    slot_share(&intent->key, node->prepared.desired.key);
    slot_share(&intent->sent, node->prepared.concealed);
    slot_take(&intent->unconfirmed, fields_left_for_later(node));
    intent->since = run_now(node->task.run);
    if (node->prepared.call.kind->token_life_ms && !intent->first_sent_at)
        intent->first_sent_at = intent->since;
    intent->is_doubted = intent->is_untraced = false;
    intent->is_tentative = node->task.run->options->defers_cleanup;
    dependencies_widen(node, intent);
}

/* This call made nothing, but an earlier one may have, if the intent has been in doubt. */
static void withdraw_intent(struct run *run, struct record *intent, int64_t doubted_since,
                            struct error *err)
{
    intent->since = doubted_since;
    intent->is_doubted = true;
    state_set_status(&run->state, intent, doubted_since ? RECORD_CREATING : RECORD_GONE);
    if (doubted_since && err->kind == ERROR_EXISTS)
        error_format(err, ERROR_BUSY, "what an earlier attempt created is not visible yet");
}

bool execute_create(struct node_task *node, struct observed *observed,
                    const struct decision *decision, struct error *err)
{
    struct run *run = node->task.run;
    const struct prepared *prepared = &node->prepared;
    if (observed->current.record && observed->current.record->operation.has_created) {
        node->task.refused = REFUSED_AT_ONCE;
        return error_set(err, ERROR_FAILED,
                         "it was created, but cannot be read back as it was sent");
    }
    if (decision->is_old_first)
        record_list_add(&observed->obstacles, observed->current.record);
    if ((!can_repeat(node, observed->intent) && !operation_await(observed->intent, err)) ||
        !gate_check_node(node, observed, decision, err) ||
        !delete_first(node, &observed->obstacles, err))
        return false;

    transition_take_older(node, observed);
    int64_t doubted_since = observed->intent ? observed->intent->since : 0;
    struct record *intent = observed->intent ?: transition_new_record(node, RECORD_CREATING);
    fill_intent(node, intent);
    json_auto_t *marks = transition_marks(node, intent);
    AUTO_RECEIPT receipt = {0};
    bool may_send = gate_open(&node->task, err);
    bool is_accepted =
        may_send &&
        operation_sent(&node->task, intent, OPERATION_CREATE, &receipt,
                       UNLOCKED(&run->scheduler,
                                prepared->call.driver->ops->create(
                                    &prepared->call, &prepared->desired, marks, &receipt, err)),
                       err);
    if (!receipt.object) {
        if (!is_accepted && (!may_send || err->kind != ERROR_UNCERTAIN))
            withdraw_intent(run, intent, doubted_since, err);
        return is_accepted;
    }

    intent->since = run_now(run);
    state_bind(&run->state, intent, receipt.object);
    transition_promote(node, observed, intent);
    slot_copy_text(&node->task.change->id, receipt.object->id);
    if (is_accepted && receipt.object->fields && !intent->operation.handle)
        node->primed = TAKE(receipt.object);
    return is_accepted;
}
