#include "engine/execute/delete_first.h"

#include "engine/decide/removal_order.h"
#include "engine/execute/gate.h"
#include "engine/execute/operation.h"
#include "engine/state/edit.h"

static struct step step_for(const struct record *record, const char *label)
{
    return (struct step){ACTION_DELETE, record->node, NULL, record->token, label, true};
}

static void add_planned_dependents(const struct run *run, struct record_list *going)
{
    for (size_t next = 0; next < going->count; next++)
        for (size_t i = 0; i < run->state.records.count; i++) {
            struct record *user = run->state.records.items[i];
            if (user->removal || !record_is_held(user) ||
                !record_depended_on(user, going->items[next]) || record_list_has(going, user))
                continue;
            AUTO_FREE char *label = record_label(user);
            const struct step step = step_for(user, label);
            if (approval_covers(run->approval, &step))
                record_list_add(going, user);
        }
}

/* What an interrupted create has made may use an old object, though the plan could not see it. */
static bool check_no_hidden_user(struct task *task, const struct record_list *going,
                                 struct error *err)
{
    const struct state *state = &task->run->state;
    for (size_t i = 0; going->count && i < state->stored_count; i++) {
        struct record *user = state->records.items[i];
        bool is_user = false;
        for (size_t j = 0; user->status == RECORD_CREATING && j < going->count; j++)
            is_user |= record_depended_on(user, going->items[j]);
        if (!is_user || record_list_has(going, user))
            continue;
        if (!operation_settle(task, user, err))
            return false;
        if (record_is_intent(user))
            return operation_await(user, err);
        if (user->status != RECORD_GONE) {
            error_format(err, ERROR_REFUSED, "%s \"%s\" has appeared since the plan", user->kind,
                         user->id);
            return task_give_up(task, TASK_REPLAN);
        }
    }
    return true;
}

/* All become superseded in one commit, so that a later run knows that consent was given. */
static void start_deletes(struct walk *walk, struct record_list *going)
{
    struct run *run = walk->run;
    for (size_t i = 0; i < going->count; i++) {
        struct record *old = going->items[i];
        if (old->status == RECORD_CURRENT) {
            old->is_replaced_now = !walk_lacks_node(walk, old->node);
            state_set_status(&run->state, old, RECORD_SUPERSEDED);
        }
        removal_task_new(run, old);
        old->removal->action = REMOVAL_DELETE;
        old->removal->goes_first = true;
    }
    removals_link(&run->state, going, false);
    for (size_t i = 0; i < going->count; i++)
        task_start(&removal_task_of(going->items[i])->task);
    walk->has_deleted_first = true;
}

static bool are_deletes_over(const struct runnable *runnable)
{
    const struct record_list *awaited = &((const struct node_task *)runnable)->going_first;
    for (size_t i = 0; i < awaited->count; i++)
        if (removal_task_of(awaited->items[i])->task.state == TASK_OPEN)
            return false;
    return true;
}

bool delete_first(struct node_task *node, const struct record_list *obstacles, struct error *err)
{
    AUTO_RECORDS going = {0};
    for (size_t i = 0; i < obstacles->count; i++) {
        struct record *obstacle = obstacles->items[i];
        AUTO_FREE char *label = record_label(obstacle);
        const struct step step = step_for(obstacle, label);
        if (!gate_check_step(&node->task, &step, err))
            return false;
        if (!obstacle->removal && !record_list_has(&going, obstacle))
            record_list_add(&going, obstacle);
        if (!record_list_has(&node->going_first, obstacle))
            record_list_add(&node->going_first, obstacle);
    }
    add_planned_dependents(node->task.run, &going);
    if (!check_no_hidden_user(&node->task, &going, err))
        return false;
    if (going.count)
        start_deletes(node->walk, &going);

    for (size_t i = 0; i < node->going_first.count; i++) {
        const struct record *old = node->going_first.items[i];
        if (old->status == RECORD_GONE)
            continue;
        error_format(err, ERROR_BUSY, "waiting for the old %s to be deleted", old->id);
        return are_deletes_over(&node->task.runnable) ? task_give_up(&node->task, TASK_BLOCKED)
                                                      : task_await(&node->task, are_deletes_over);
    }
    return true;
}
