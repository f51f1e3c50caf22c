#include "engine/execute/cleanup.h"

#include "base/slot.h"

#include <limits.h>
#include <sys/param.h>

/* In a report, what leaves comes after every node of the stack. */
#define FIRST_RANK (LONG_MAX / 2)

static struct record *support_of(const struct run *run, const struct record *record, size_t index)
{
    size_t early = json_array_size(record->dependencies);
    const json_t *token = index < early ? json_array_get(record->dependencies, index)
                                        : json_array_get(record->late_dependencies, index - early);
    return state_by_token(&run->state, json_string_value(token));
}

static size_t support_count(const struct record *record)
{
    return json_array_size(record->dependencies) + json_array_size(record->late_dependencies);
}

static bool depends_on_any_leaving(const struct run *run, const struct record *record)
{
    for (size_t i = 0; i < support_count(record); i++) {
        const struct record *support = support_of(run, record, i);
        if (support && support->removal && record_is_held(support))
            return true;
    }
    return false;
}

/* An object that was retained earlier keeps its supports only for as long as it exists. */
static void add_keepers(struct run *run, struct record_list *leaving)
{
    for (size_t i = 0; i < run->state.records.count; i++) {
        struct record *record = run->state.records.items[i];
        if (record->status == RECORD_RETAINED && !record->removal &&
            depends_on_any_leaving(run, record)) {
            removal_new(run, record);
            record_list_add(leaving, record);
        }
    }
}

static bool are_all_done(const struct record_list *records)
{
    for (size_t i = 0; i < records->count; i++)
        if (records->items[i]->removal->task.state != TASK_DONE)
            return false;
    return true;
}

/* The other holder may be using what this stack still has, and would not be told of its loss. */
static void retain_after_handover(const struct record_list *leaving)
{
    for (size_t i = 0; i < leaving->count; i++) {
        struct removal *removal = leaving->items[i]->removal;
        if (removal->action == REMOVAL_DELETE && !removal->record->is_deleting &&
            (removal->target.call.kind->traits & (KIND_HOLDS_DATA | KIND_UNMARKABLE)))
            removal_retain(removal, "released", "another holder has part of this stack");
    }
}

static void retain_dependencies(struct run *run)
{
    AUTO_RECORDS keepers = {0};
    for (size_t i = 0; i < run->state.records.count; i++) {
        struct record *record = run->state.records.items[i];
        if (record->status != RECORD_GONE && record_is_kept(record))
            record_list_add(&keepers, record);
    }

    for (size_t next = 0; next < keepers.count; next++) {
        const struct record *keeper = keepers.items[next];
        for (size_t i = 0; i < support_count(keeper); i++) {
            struct record *support = support_of(run, keeper, i);
            if (!support || !support->removal || support->removal->action != REMOVAL_DELETE ||
                support->removal->task.state != TASK_DONE)
                continue;
            AUTO_FREE char *why = text_format("needed by %s", keeper->node);
            removal_retain(support->removal, "needed", why);
            record_list_add(&keepers, support);
        }
    }
}

static bool check_unprotected(const struct record *record, struct error *err)
{
    if (!record->protect || record->removal->action != REMOVAL_DELETE)
        return true;
    error_format(err, ERROR_REFUSED, "%s \"%s\" is protected, so nothing is deleted", record->kind,
                 record->id ? record->id : record->node);
    return error_hint(err,
                      "apply the node once without " ANNOTATION_PREFIX "protect, or retain it");
}

/* The longest chain of dependents above it, so that a plan lists them in the order of going. */
static long rank_of(struct removal *removal)
{
    struct task *task = &removal->task;
    if (task->rank)
        return task->rank;
    task->rank = FIRST_RANK;
    for (size_t i = 0; i < removal->dependents.count; i++) {
        struct removal *dependent = removal->dependents.items[i]->removal;
        long above = dependent ? rank_of(dependent) + 1 : 0;
        task->rank = MAX(task->rank, above);
    }
    return task->rank;
}

static bool judge(struct run *run, const struct record_list *leaving)
{
    bool is_allowed = true;
    for (size_t i = 0; i < leaving->count; i++) {
        struct removal *removal = leaving->items[i]->removal;
        bool writes = removal->action == REMOVAL_DELETE || removal->action == REMOVAL_RETAIN;
        struct error err;
        rank_of(removal);
        if (!check_unprotected(removal->record, &err) ||
            (run->is_plan && writes && !removal_review(removal, &err))) {
            task_end(&removal->task, TASK_FAILED, &err);
            is_allowed = false;
        }
    }
    return is_allowed;
}

bool cleanup_assess(struct run *run, struct record_list *leaving)
{
    for (size_t i = 0; i < leaving->count; i++)
        removal_new(run, leaving->items[i]);
    add_keepers(run, leaving);
    for (size_t i = 0; i < leaving->count; i++) {
        leaving->items[i]->removal->task.is_preliminary = !run->is_plan;
        task_start(&leaving->items[i]->removal->task);
    }
    scheduler_run(&run->scheduler);
    if (!are_all_done(leaving))
        return false;

    if (run->has_released)
        retain_after_handover(leaving);
    retain_dependencies(run);
    removals_link(run, leaving, true);
    return judge(run, leaving);
}

static void start_removal(struct run *run, struct removal *removal)
{
    struct record *record = removal->record;
    removal->task.is_preliminary = false;
    if (removal->action == REMOVAL_DELETE &&
        !session_approves(run->session, record, APPROVAL_DELETE)) {
        struct error err;
        error_format(&err, ERROR_REFUSED, "it has to be deleted, which the plan did not show");
        task_end(&removal->task, TASK_REPLAN, &err);
        return;
    }
    /* Stored before the first write, so that a run which is cut short cannot lose the wish. */
    if (text_equal(json_text_at(removal->task.change, "reason"), "asked")) {
        record->retain = true;
        state_touch(&run->state, record);
    }
    if (removal->action == REMOVAL_RELEASE)
        state_set_status(&run->state, record, RECORD_RELEASED);
    task_start(&removal->task);
}

void cleanup_finish(struct run *run, const struct record_list *leaving)
{
    for (size_t i = 0; i < leaving->count; i++) {
        struct record *record = leaving->items[i];
        enum removal_action action = record->removal->action;
        if (!run->is_plan) {
            start_removal(run, record->removal);
            continue;
        }
        if (action == REMOVAL_DELETE)
            session_approve(run->session, record, APPROVAL_DELETE);

        if (action != REMOVAL_STAY)
            state_set_status(&run->state, record, RECORD_GONE);
    }
    scheduler_run(&run->scheduler);
}
