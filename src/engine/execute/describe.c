#include "engine/execute/describe.h"

#include "base/json.h"
#include "base/slot.h"
#include "base/text.h"
#include "engine/execute/transitions.h"
#include "engine/observe/explain.h"

/* `record` may be NULL. */
static void set_fields(struct node_task *node, const struct comparison *comparison,
                       const struct record *record, const struct object *object)
{
    task_set_fields(&node->task, comparison, node->prepared.secret_paths, node->prepared.concealed,
                    record ? record->sent : NULL);
    node_explain_update(node, comparison, record, object);
}

void node_describe(struct node_task *node, const struct observed *observed,
                   const struct decision *decision)
{
    struct task *task = &node->task;
    struct change *change = task->change;
    const struct record *old = observed->current.record;
    if (decision->comparison && decision->action != ACTION_REPLACE)
        slot_share(&change->notes, decision->comparison->notes);
    /* A later round may find more to write, as in the fields that name peers in a cycle. */
    if (decision->step == STEP_UPDATE && decision->comparison && action_writes(change->action) &&
        change->action < ACTION_CREATE &&
        decision->comparison->count > json_array_size(change->fields))
        set_fields(node, decision->comparison, old, observed->current.object);
    if (decision->action <= change->action)
        return;

    /* An earlier node may have had this node's old object deleted, to make way for its own. */
    if (decision->action == ACTION_CREATE && transition_has_gone_first(node)) {
        task_describe(task, ACTION_REPLACE, REASON_EDIT, "old deleted first, then new");
        change->order = ORDER_OLD_FIRST;
        change->loses_data = node->prepared.call.kind->traits & KIND_HOLDS_DATA;
        node_explain_creation(node, NULL);
        return;
    }
    task_describe(task, decision->action, decision->reason, decision->detail);
    if (decision->comparison == &observed->candidate.comparison)
        set_fields(node, decision->comparison, observed->candidate.record,
                   observed->candidate.object);
    else if (decision->comparison)
        set_fields(node, decision->comparison, old, observed->current.object);
    if (decision->step == STEP_CREATE)
        node_explain_creation(node, &observed->current);
    if (observed->candidate.ownership == OWNERSHIP_MOVED && decision->action == ACTION_MOVE)
        slot_copy_text(&change->moved_from, observed->candidate.record->node);
    if (decision->action == ACTION_REPLACE && old) {
        task_set_object(task, old);
        slot_copy_text(&change->old_id, old->id);
        change->goes_first = decision->is_old_first;
        change->order = decision->is_old_first ? ORDER_OLD_FIRST : ORDER_NEW_FIRST;
    }
    const struct object *object = observed->candidate.object ?: observed->current.object;
    slot_copy_text(&change->id, decision->step == STEP_CREATE || !object ? node->prepared.desired.id
                                                                         : object->id);
}

void node_warn_of_kept_fields(const struct node_task *node, const struct decision *decision)
{
    const json_t *notes = decision->comparison && decision->action != ACTION_REPLACE
                              ? decision->comparison->notes
                              : NULL;
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (text_equal(json_text_at(json_array_get(notes, i), "note"), "kept"))
            run_warn(node->task.run, node->item->key,
                     "%s is no longer set, but cannot change in place, so it keeps its value",
                     json_text_at(json_array_get(notes, i), "path"));
}
