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
    return ledger_by_token(&run->ledger, json_string_value(token));
}

static size_t support_count(const struct record *record)
{
    return json_array_size(record->dependencies) + json_array_size(record->late_dependencies);
}

static bool rests_on_any_leaving(const struct run *run, const struct record *record)
{
    for (size_t i = 0; i < support_count(record); i++) {
        const struct record *support = support_of(run, record, i);
        if (support && support->disposal && record_is_held(support))
            return true;
    }
    return false;
}

/* An object that was retained earlier keeps its supports only for as long as it exists. */
static void add_keepers(struct run *run, struct record_list *leaving)
{
    for (size_t i = 0; i < run->ledger.records.count; i++) {
        struct record *record = run->ledger.records.items[i];
        if (record->status == RECORD_RETAINED && !record->disposal &&
            rests_on_any_leaving(run, record)) {
            disposal_new(run, record);
            record_list_add(leaving, record);
        }
    }
}

static bool are_all_done(const struct record_list *records)
{
    for (size_t i = 0; i < records->count; i++)
        if (records->items[i]->disposal->effort.outcome != OUTCOME_DONE)
            return false;
    return true;
}

/* The other holder may be using what this stack still has, and would not be told of its loss. */
static void retain_after_handover(const struct record_list *leaving)
{
    for (size_t i = 0; i < leaving->count; i++) {
        struct disposal *disposal = leaving->items[i]->disposal;
        if (disposal->fate == FATE_DELETE && !disposal->record->is_deleting &&
            (disposal->target.call.kind->traits & (KIND_HOLDS_DATA | KIND_UNMARKABLE)))
            disposal_retain(disposal, "released", "another holder has part of this stack");
    }
}

static void retain_supports(struct run *run)
{
    AUTO_RECORDS keepers = {0};
    for (size_t i = 0; i < run->ledger.records.count; i++) {
        struct record *record = run->ledger.records.items[i];
        if (record->status != RECORD_GONE && record_is_kept(record))
            record_list_add(&keepers, record);
    }

    for (size_t next = 0; next < keepers.count; next++) {
        const struct record *keeper = keepers.items[next];
        for (size_t i = 0; i < support_count(keeper); i++) {
            struct record *support = support_of(run, keeper, i);
            if (!support || !support->disposal || support->disposal->fate != FATE_DELETE ||
                support->disposal->effort.outcome != OUTCOME_DONE)
                continue;
            AUTO_FREE char *why = text_format("needed by %s", keeper->node);
            disposal_retain(support->disposal, "needed", why);
            record_list_add(&keepers, support);
        }
    }
}

static bool check_unprotected(const struct record *record, struct error *err)
{
    if (!record->protect || record->disposal->fate != FATE_DELETE)
        return true;
    error_format(err, ERROR_REFUSED, "%s \"%s\" is protected, so nothing is deleted", record->kind,
                 record->id ? record->id : record->node);
    return error_hint(err,
                      "apply the node once without " ANNOTATION_PREFIX "protect, or retain it");
}

/* The longest chain of dependents above it, so that a plan lists them in the order of going. */
static long rank_of(struct disposal *disposal)
{
    struct effort *effort = &disposal->effort;
    if (effort->rank)
        return effort->rank;
    effort->rank = FIRST_RANK;
    for (size_t i = 0; i < disposal->dependents.count; i++) {
        struct disposal *dependent = disposal->dependents.items[i]->disposal;
        long above = dependent ? rank_of(dependent) + 1 : 0;
        effort->rank = MAX(effort->rank, above);
    }
    return effort->rank;
}

static bool judge(struct run *run, const struct record_list *leaving)
{
    bool is_allowed = true;
    for (size_t i = 0; i < leaving->count; i++) {
        struct disposal *disposal = leaving->items[i]->disposal;
        bool writes = disposal->fate == FATE_DELETE || disposal->fate == FATE_RETAIN;
        struct error err;
        rank_of(disposal);
        if (!check_unprotected(disposal->record, &err) ||
            (run->is_plan && writes && !disposal_review(disposal, &err))) {
            effort_end(&disposal->effort, OUTCOME_FAILED, &err);
            is_allowed = false;
        }
    }
    return is_allowed;
}

bool cleanup_assess(struct run *run, struct record_list *leaving)
{
    for (size_t i = 0; i < leaving->count; i++)
        disposal_new(run, leaving->items[i]);
    add_keepers(run, leaving);
    for (size_t i = 0; i < leaving->count; i++) {
        leaving->items[i]->disposal->effort.is_preliminary = !run->is_plan;
        effort_start(&leaving->items[i]->disposal->effort);
    }
    walker_run(&run->walker);
    if (!are_all_done(leaving))
        return false;

    if (run->has_released)
        retain_after_handover(leaving);
    retain_supports(run);
    disposals_link(run, leaving, true);
    return judge(run, leaving);
}

static void start_disposal(struct run *run, struct disposal *disposal)
{
    struct record *record = disposal->record;
    disposal->effort.is_preliminary = false;
    if (disposal->fate == FATE_DELETE && !session_approves(run->session, record, APPROVAL_DELETE)) {
        struct error err;
        error_format(&err, ERROR_REFUSED, "it has to be deleted, which the plan did not show");
        effort_end(&disposal->effort, OUTCOME_REPLAN, &err);
        return;
    }
    /* Stored before the first write, so that a run which is cut short cannot lose the wish. */
    if (text_equal(json_text_at(disposal->effort.change, "reason"), "asked")) {
        record->retain = true;
        ledger_touch(&run->ledger, record);
    }
    if (disposal->fate == FATE_RELEASE)
        ledger_set_status(&run->ledger, record, RECORD_RELEASED);
    effort_start(&disposal->effort);
}

void cleanup_finish(struct run *run, const struct record_list *leaving)
{
    for (size_t i = 0; i < leaving->count; i++) {
        struct record *record = leaving->items[i];
        enum fate fate = record->disposal->fate;
        if (!run->is_plan) {
            start_disposal(run, record->disposal);
            continue;
        }
        if (fate == FATE_DELETE)
            session_approve(run->session, record, APPROVAL_DELETE);

        if (fate != FATE_STAY)
            ledger_set_status(&run->ledger, record, RECORD_GONE);
    }
    walker_run(&run->walker);
}
