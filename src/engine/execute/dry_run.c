/* A plan's steps: each has its effect on the run's own copy of the records, and on nothing else. */
#include "base/slot.h"
#include "engine/decide/removal_order.h"
#include "engine/execute/converge.h"
#include "engine/execute/dependencies.h"
#include "engine/execute/executor.h"
#include "engine/execute/gate.h"
#include "engine/execute/safeguards.h"
#include "engine/execute/transitions.h"
#include "engine/run/conclude.h"
#include "engine/state/edit.h"

static void claim(struct node_task *node, struct observed *observed)
{
    json_auto_t *marks = NULL;
    struct record *record = transition_begin_claim(node, observed, &marks);
    node->walk->has_met_namesake |= observed->candidate.ownership == OWNERSHIP_HELD_BY_NAMESAKE;
    node->result.is_renewed |= observed->current.record && observed->current.record != record;
    transition_end_claim(node, observed, record, marks);
    node->primed = TAKE(observed->candidate.object);
    slot_share(&node->primed->marks, marks);
}

static void note_obstacles(const struct node_task *node, const struct observed *observed)
{
    for (size_t i = 0; i < observed->obstacles.count; i++)
        observed->obstacles.items[i]->blocks = node->item->key;
}

static void create(struct node_task *node, const struct observed *observed,
                   const struct decision *decision)
{
    const struct current *current = &observed->current;
    if (decision->is_old_first)
        current->record->blocks = node->item->key;
    note_obstacles(node, observed);

    /* What comes back under its old name often has its old id too. */
    const json_t *key = node->prepared.desired.key;
    node->result.is_renewed =
        !current->record || current->object || !key || !json_same(current->record->key, key);
    transition_take_older(node, observed);
    transition_promote(node, observed,
                       observed->intent ?: transition_new_record(node, RECORD_CREATING));
}

static bool write_node(struct node_task *node, struct observed *observed,
                       const struct decision *decision, bool *is_over, struct error *err)
{
    const struct current *current = &observed->current;
    if (!gate_check_node(node, observed, decision, err))
        return false;
    *is_over = decision->step != STEP_CLAIM;
    switch (decision->step) {
    case STEP_CLAIM:
        claim(node, observed);
        return true;
    case STEP_CREATE:
        create(node, observed, decision);
        return node_conclude(node, NULL, true, err);
    default:
        if (!check_update(node, current, err))
            return false;
        note_obstacles(node, observed);
        dependencies_set(node, current->record);
        return node_conclude(node, current->object, current->comparison.count > 0, err);
    }
}

static void show_going_first(struct walk *walk, const struct removal *removal)
{
    struct change *own = removal_task_of(removal->record)->task.change;
    own->goes_first = removal->goes_first;
    if (removal->goes_first && removal->record->blocks && !own->detail)
        own->detail = text_format("deleted first, to make way for %s", removal->record->blocks);
    struct node_task *node = walk_node(walk, removal->record->node);
    if (!node || !removal->goes_before || !removal->record->is_replaced_now)
        return;
    struct change *change = node->task.change;
    change->order = ORDER_OLD_FIRST;
    change->goes_first = true;
    free(change->detail);
    change->detail =
        text_format("depends on %s; old deleted first, then new", removal->goes_before);
}

static void order_removals(struct walk *walk, const struct record_list *leaving)
{
    AUTO_FREE struct refusal *refusals = NULL;
    size_t count =
        decide_delete_first(&walk->run->state, walk->run->options->consent_means, &refusals);
    for (size_t i = 0; i < leaving->count; i++)
        show_going_first(walk, leaving->items[i]->removal);
    for (size_t i = 0; i < count; i++) {
        const struct record *record = refusals[i].record;
        struct node_task *node = walk_node(walk, record->node);
        if (record->removal)
            task_end(node ? &node->task : &removal_task_of(record)->task, TASK_FAILED,
                     &refusals[i].error);
        else
            run_halt(walk->run, &refusals[i].error);
    }
}

static void remove_all(struct walk *walk, const struct record_list *leaving)
{
    struct run *run = walk->run;
    bool is_walk_whole = !run_has_failures(run);
    for (size_t i = 0; i < leaving->count; i++) {
        struct removal_task *removal = removal_task_of(leaving->items[i]);
        bool writes =
            removal->decided.action == REMOVAL_DELETE || removal->decided.action == REMOVAL_RETAIN;
        struct error err;
        bool may_be_renamed = removal->decided.action == REMOVAL_DELETE &&
                              leaving->items[i]->status == RECORD_CURRENT;
        if ((may_be_renamed && !safeguards_check_rename(walk, leaving->items[i], &err)) ||
            (writes && !gate_check_removal(removal, &err)))
            task_end(&removal->task, TASK_FAILED, &err);
    }
    if (is_walk_whole)
        order_removals(walk, leaving);

    for (size_t i = 0; i < leaving->count; i++)
        if (leaving->items[i]->removal->action != REMOVAL_STAY)
            state_set_status(&run->state, leaving->items[i], RECORD_GONE);
}

const struct executor dry_run_executor = {write_node, remove_all};
