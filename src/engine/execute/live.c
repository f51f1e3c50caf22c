#include "engine/execute/executor.h"
#include "engine/execute/removal.h"
#include "engine/state/edit.h"

static bool write_node(struct node_task *node, struct observed *observed,
                       const struct decision *decision, bool *is_over, struct error *err)
{
    switch (decision->step) {
    case STEP_CLAIM:
        return execute_claim(node, observed, decision, err);
    case STEP_CREATE:
        return execute_create(node, observed, decision, err);
    case STEP_MARK:
        return execute_mark(node, observed, decision, err);
    default:
        return execute_update(node, observed, decision, err);
    }
}

static void remove_all(struct walk *walk, const struct record_list *leaving)
{
    struct run *run = walk->run;
    for (size_t i = 0; i < leaving->count; i++) {
        struct record *record = leaving->items[i];
        /* Stored before the first write, so that a run which is cut short cannot lose the wish. */
        record->retain |= record->removal->reason == REASON_ASKED;
        state_set_status(&run->state, record,
                         record->removal->action == REMOVAL_RELEASE ? RECORD_RELEASED
                                                                    : record->status);
        removal_task_of(record)->task.is_preliminary = false;
        task_start(&removal_task_of(record)->task);
    }
    scheduler_run(&run->scheduler);
}

const struct executor live_executor = {write_node, remove_all};
