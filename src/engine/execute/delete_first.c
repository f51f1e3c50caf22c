#include "engine/execute/delete_first.h"

#include "base/slot.h"
#include "engine/execute/removal.h"

static bool list_has(const struct record_list *list, const struct record *record)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == record)
            return true;
    return false;
}

/* By the dependencies that the run found, as a plan has already moved those of survivors. */
static bool depended_on(const struct record *user, const struct record *used)
{
    return user != used && user->status != RECORD_GONE &&
           (json_strings_have(user->stored_dependencies, used->token) ||
            json_strings_have(user->dependencies, used->token) ||
            json_strings_have(user->late_dependencies, used->token));
}

static bool suggest_rename(struct error *err)
{
    return error_hint(err, "give the new one another name, so that it can be made first");
}

static bool check_may_go(const struct record *victim, struct error *err)
{
    if (victim->removal && !removal_keeps(victim->removal))
        return true;
    const char *why = victim->removal ? json_text_at(victim->removal->task.change, "detail") : NULL;
    error_format(err, ERROR_REFUSED,
                 "%s \"%s\" would have to be deleted first, but it is to stay (%s)", victim->kind,
                 victim->id, why ? why : "it may still be needed");
    return suggest_rename(err);
}

/* A dependent that would have been replaced new-first now has a time with no object at all. */
static bool check_consent(struct walk *walk, const struct record *dependent,
                          const struct record *victim, struct error *err)
{
    if (dependent->is_adopted_now) {
        error_format(err, ERROR_REFUSED,
                     "%s \"%s\" would have to be deleted before %s is replaced, and is not this "
                     "stack's yet",
                     dependent->kind, dependent->id, victim->node);
        return error_hint(err, "adopt it first, in an apply without that replacement");
    }
    struct job *job = walk_job(walk, dependent->node);
    if (!job || !dependent->is_replaced_now)
        return true;

    AUTO_FREE char *detail = text_format("rests on %s; old deleted first, then new", victim->node);
    task_note(&job->task, "order", "old-first");
    task_note(&job->task, "detail", detail);
    if (job_may_replace(job))
        return true;
    error_format(err, ERROR_REFUSED,
                 "%s \"%s\" rests on %s, so it too would be deleted before its new one is made",
                 dependent->kind, dependent->id, victim->node);
    return error_hint(err, "allow that with --allow-replace %s", dependent->node);
}

static bool check_survivor(const struct record *survivor, const struct record *victim,
                           struct error *err)
{
    if (victim->removal->action == REMOVAL_FORGET ||
        !(victim->removal->target.call.kind->traits & KIND_BLOCKS_DELETE))
        return true;
    error_format(err, ERROR_REFUSED,
                 "%s \"%s\" would have to be deleted first, but %s still uses it", victim->kind,
                 victim->id, survivor->node);
    return suggest_rename(err);
}

static void refuse(struct walk *walk, const struct record *record, const struct error *err)
{
    struct job *job = walk_job(walk, record->node);
    if (job)
        task_end(&job->task, TASK_FAILED, err);
    else
        task_end(&record->removal->task, TASK_FAILED, err);
}

static void spread(struct walk *walk, const struct record *victim)
{
    const struct state *state = &walk->run->state;
    struct error err;
    for (size_t i = 0; i < state->records.count; i++) {
        struct record *user = state->records.items[i];
        if (!depended_on(user, victim) || (!user->removal && !user->identity))
            continue;
        if (!user->removal) {
            if (!check_survivor(user, victim, &err))
                refuse(walk, victim, &err);
            continue;
        }
        if (!list_has(&walk->victims, user))
            record_list_add(&walk->victims, user);
        if (!check_consent(walk, user, victim, &err))
            refuse(walk, user, &err);
    }
}

void delete_first_plan(struct walk *walk)
{
    for (size_t i = 0; i < walk->victims.count; i++) {
        const struct record *victim = walk->victims.items[i];
        struct error err;
        if (victim->status == RECORD_GONE)
            continue;
        if (!victim->removal) {
            check_may_go(victim, &err);
            run_halt(walk->run, &err);
        } else if (!check_may_go(victim, &err)) {
            refuse(walk, victim, &err);
        } else {
            session_approve(walk->run->session, victim, APPROVAL_DELETE_FIRST);
            spread(walk, victim);
        }
    }
}

static bool is_approved(const struct run *run, const struct record *record)
{
    return session_approves(run->session, record, APPROVAL_DELETE_FIRST);
}

static void add_planned_dependents(const struct run *run, struct record_list *victims)
{
    for (size_t next = 0; next < victims->count; next++)
        for (size_t i = 0; i < run->state.records.count; i++) {
            struct record *user = run->state.records.items[i];
            const struct record *victim = victims->items[next];
            if (!user->removal && record_is_held(user) && is_approved(run, user) &&
                depended_on(user, victim) && !list_has(victims, user))
                record_list_add(victims, user);
        }
}

/* All become superseded in one commit, so that a later run knows that consent was given. */
static void start_evicting(struct job *job, struct record_list *victims)
{
    struct run *run = job->task.run;
    add_planned_dependents(run, victims);
    for (size_t i = 0; i < victims->count; i++) {
        struct record *victim = victims->items[i];
        if (victim->status == RECORD_CURRENT) {
            victim->is_replaced_now = !walk_lacks_node(job->walk, victim->node);
            state_set_status(&run->state, victim, RECORD_SUPERSEDED);
        }
        removal_new(run, victim)->action = REMOVAL_DELETE;
    }
    removals_link(run, victims, false);
    for (size_t i = 0; i < victims->count; i++)
        task_start(&victims->items[i]->removal->task);
    job->walk->has_evicted = true;
}

static bool is_way_decided(const struct runnable *runnable)
{
    const struct job *job = (const struct job *)runnable;
    for (size_t i = 0; i < job->evicting.count; i++)
        if (job->evicting.items[i]->removal->task.state == TASK_OPEN)
            return false;
    return true;
}

bool delete_first_clear_way(struct job *job, bool evicts_held, struct error *err)
{
    if (evicts_held)
        record_list_add(&job->obstacles, job->current.record);

    AUTO_RECORDS victims = {0};
    for (size_t i = 0; i < job->obstacles.count; i++) {
        struct record *obstacle = job->obstacles.items[i];
        if (!is_approved(job->task.run, obstacle)) {
            error_format(err, ERROR_REFUSED,
                         "%s \"%s\" has to be deleted first, which the plan did not show",
                         obstacle->kind, obstacle->id);
            return task_give_up(&job->task, TASK_REPLAN);
        }
        if (!obstacle->removal && !list_has(&victims, obstacle))
            record_list_add(&victims, obstacle);
        if (!list_has(&job->evicting, obstacle))
            record_list_add(&job->evicting, obstacle);
    }
    if (victims.count)
        start_evicting(job, &victims);

    for (size_t i = 0; i < job->evicting.count; i++) {
        const struct record *victim = job->evicting.items[i];
        if (victim->status == RECORD_GONE)
            continue;
        error_format(err, ERROR_BUSY, "waiting for the old %s to be deleted", victim->id);
        return is_way_decided(&job->task.runnable) ? task_give_up(&job->task, TASK_BLOCKED)
                                                   : task_await(&job->task, is_way_decided);
    }
    return true;
}
