#include "deploy/deployment.h"

#include "base/json.h"
#include "base/slot.h"
#include "base/table.h"
#include "base/text.h"
#include "deploy/revisions.h"
#include "engine/plan/moves.h"
#include "engine/plan/peers.h"

#define APPROVAL_KEY "extra/approval"

/* Each round learns the values that the last one lacked, so real stacks need two or three. One that
 * writes nothing has only met a change that was made since its plan. */
enum { MOST_ROUNDS = 50, MOST_IDLE_ROUNDS = 3 };
/* Plans that do not agree by then are put right by the apply, which asks again. */
enum { MOST_PEER_ROUNDS = 8 };

void deployment_release(struct deployment *deployment)
{
    for (size_t i = 0; i < deployment->plan.count; i++) {
        session_close(deployment->stacks[i].session);
        json_decref(deployment->stacks[i].annotations);
        json_decref(deployment->stacks[i].snapshot);
        json_decref(deployment->stacks[i].facts);
        approval_release(&deployment->stacks[i].approval);
        report_free(deployment->stacks[i].result);
        report_free(deployment->plan.stacks[i]);
    }
    free(deployment->stacks);
    free(deployment->plan.stacks);
    json_decref(deployment->moves);
    json_decref(deployment->peers);
}

void deployment_add(struct deployment *deployment, const struct stack *stack,
                    struct session *session)
{
    size_t count = deployment->plan.count;
    *APPEND(deployment->stacks, count) =
        (struct deployed_stack){.stack = stack, .session = session};
    *APPEND(deployment->plan.stacks, deployment->plan.count) = NULL;
}

static struct run_options options_for(const struct deployment *deployment, size_t index)
{
    struct run_options options = deployment->options;
    const struct deployed_stack *deployed = &deployment->stacks[index];
    options.annotations = deployed->annotations;
    options.moves = deployment->moves;
    options.peers = deployment->peers;
    options.is_rollback = deployed->is_rollback;
    options.defers_cleanup = deployed->is_revertible && !deployed->is_rollback;
    /* What was given for the failed revision does not hold for the way back. */
    if (deployed->snapshot) {
        options.adopt = false;
        options.replace = options.take_over = options.allow_replace = options.moves = NULL;
    }
    return options;
}

static bool plan_stack(struct deployment *deployment, size_t index, bool is_again)
{
    const struct front_end *front_end = deployment->front_end;
    const struct deployed_stack *deployed = &deployment->stacks[index];
    struct run_options options = options_for(deployment, index);
    /* By a later round the earlier stacks have been applied, and the store tells of them. */
    const struct plan earlier = {deployment->plan.stacks, is_again ? 0 : index};
    options.earlier = &earlier;
    options.wants_digest |= deployment->needs_digest;

    if (front_end->on_planning)
        front_end->on_planning(deployment->context);
    report_free(deployment->plan.stacks[index]);
    deployment->plan.stacks[index] = engine_plan(deployed->session, deployed->stack, &options);
    struct error err;
    if (deployed->stack && !revisions_check(deployed->session, &err)) {
        json_array_append_new(deployment->plan.stacks[index]->errors, error_to_json(&err));
        deployment->plan.stacks[index]->state = RUN_FAILED;
    }
    return report_is_ok(deployment->plan.stacks[index]);
}

static void announce_plan(const struct deployment *deployment, size_t index, bool is_again)
{
    if (deployment->front_end->on_planned && deployment->plan.stacks[index])
        deployment->front_end->on_planned(deployment->context, index, is_again);
}

static bool reads_any(const struct stack *stack, const json_t *names)
{
    for (size_t i = 0; stack && i < json_array_size(names); i++)
        if (json_strings_have(stack->reads_stacks, json_string_value(json_array_get(names, i))))
            return true;
    return false;
}

static bool plan_each(struct deployment *deployment)
{
    json_auto_t *failed = json_array();
    for (size_t i = 0; i < deployment->plan.count; i++) {
        report_free(TAKE(deployment->plan.stacks[i]));
        /* Its plan would only say that the outputs of the other are missing. */
        if (reads_any(deployment->stacks[i].stack, failed))
            json_strings_add(failed, deployment->stacks[i].stack->name);
        else if (!plan_stack(deployment, i, false))
            json_strings_add(failed, deployment->plan.stacks[i]->name);
    }
    return json_is_blank(failed);
}

/* Whether the plans have to be made again, now that each can know what the others would do. */
static bool learn_from_plans(struct deployment *deployment, unsigned round)
{
    bool has_moves = moves_find(deployment->moves, &deployment->plan);
    json_auto_t *former = TAKE(deployment->peers);
    deployment->peers = peers_of_plan(&deployment->plan);
    return has_moves || (round < MOST_PEER_ROUNDS && !json_same(former, deployment->peers) &&
                         peers_matter(&deployment->plan));
}

bool deployment_plan(struct deployment *deployment)
{
    /* A node that is refused its object hides its dependents, whose objects may move too. */
    deployment->moves = json_object();
    bool ok = plan_each(deployment);
    for (unsigned round = 0; deployment->plan.count > 1 && learn_from_plans(deployment, round);
         round++)
        ok = plan_each(deployment);
    for (size_t i = 0; i < deployment->plan.count; i++)
        announce_plan(deployment, i, false);
    return ok;
}

/* Whoever asked for a revertible apply has agreed to its way back. */
static bool is_turning_back(const struct deployed_stack *deployed)
{
    return deployed->snapshot && deployed->is_rollback;
}

static bool approve_stack(struct deployment *deployment, size_t index)
{
    struct deployed_stack *deployed = &deployment->stacks[index];
    const struct report *plan = deployment->plan.stacks[index];
    const json_t *subject = deployment->approval_subject;
    if (is_turning_back(deployed)) {
        approval_of_plan(&deployed->approval, plan, true);
        return true;
    }
    if (subject) {
        const json_t *kept = session_extra(deployed->session, APPROVAL_KEY);
        approval_restore(&deployed->approval, json_equal(json_object_get(kept, "subject"), subject)
                                                  ? json_object_get(kept, "writes")
                                                  : NULL);
        if (approval_covers_plan(&deployed->approval, plan))
            return true;
    }
    if (deployment->needs_digest && !text_equal(deployed->digest, plan->digest))
        return false;

    approval_of_plan(&deployed->approval, plan, deployment->covers_unknown);
    if (subject) {
        json_auto_t *kept =
            json_pack("{s:O, s:O}", "subject", subject, "writes", deployed->approval.steps);
        session_set_extra(deployed->session, APPROVAL_KEY, kept);
    }
    return true;
}

static bool confirm(const struct deployment *deployment, const struct plan *plan)
{
    return !deployment->front_end->confirm ||
           deployment->front_end->confirm(deployment->context, plan);
}

bool deployment_approve(struct deployment *deployment, const struct report **unapproved)
{
    *unapproved = NULL;
    for (size_t i = 0; i < deployment->plan.count && !*unapproved; i++)
        if (!approve_stack(deployment, i))
            *unapproved = deployment->plan.stacks[i];
    return !*unapproved && confirm(deployment, &deployment->plan);
}

/* A later round finds unchanged what an earlier one did, but the result should tell of it. */
static void carry_over_done(struct report *report, struct report *earlier)
{
    CLEANUP(table_release) struct table unchanged = {0};
    for (size_t i = 0; earlier && i < report->change_count; i++)
        if (report->changes[i]->action == ACTION_NONE && report->changes[i]->state == CHANGE_DONE)
            table_put(&unchanged, report->changes[i]->node, report->changes[i]);

    for (size_t i = 0; earlier && i < earlier->change_count; i++) {
        struct change *done = earlier->changes[i];
        if (!done || done->is_hidden || !action_writes(done->action) || done->state != CHANGE_DONE)
            continue;
        struct change *same = table_get(&unchanged, done->node);
        done->has_written = false;
        if (same && done->action <= ACTION_REPLACE) {
            table_remove(&unchanged, done->node);
            struct change swapped = *same;
            *same = *done;
            *done = swapped;
        } else {
            *APPEND(report->changes, report->change_count) = TAKE(earlier->changes[i]);
        }
    }
}

struct round {
    const struct front_end *front_end;
    struct deployed_stack *deployed;
};

static void record_ending(void *context, struct report *report)
{
    const struct round *round = context;
    struct deployed_stack *deployed = round->deployed;
    carry_over_done(report, deployed->result);
    if (report_is_ok(report))
        session_set_extra(deployed->session, APPROVAL_KEY, NULL);
    if (deployed->stack && round->front_end->snapshot) {
        AUTO_FREE char *summary =
            round->front_end->summarise ? round->front_end->summarise(report) : NULL;
        revision_end(deployed->session, run_state_name(report->state), summary);
    }
}

static void record_acceptance(void *context)
{
    struct deployed_stack *deployed = ((const struct round *)context)->deployed;
    deployed->is_accepted = true;
    if (deployed->is_revertible && !deployed->is_rollback && revision_newest(deployed->session))
        revision_accept(deployed->session);
}

static void begin_revision(const struct deployment *deployment, size_t index)
{
    const struct deployed_stack *deployed = &deployment->stacks[index];
    json_auto_t *snapshot = json_share(deployed->snapshot)
                                ?: deployment->front_end->snapshot(deployment->context, index);
    AUTO_FREE char *file =
        deployed->stack->where.file ? text_mend_utf8(deployed->stack->where.file) : NULL;
    json_auto_t *facts =
        json_pack("{ss, ss*, so*}", "by", deployment->actor, "file", file, "revertible",
                  deployed->is_revertible || deployed->is_rollback ? json_true() : NULL);
    json_object_update(facts, deployed->facts);
    revision_begin(deployed->session, snapshot, facts);
}

static bool apply_round(struct deployment *deployment, size_t index)
{
    const struct front_end *front_end = deployment->front_end;
    struct deployed_stack *deployed = &deployment->stacks[index];
    if (front_end->on_applying && !front_end->on_applying(deployment->context, index))
        return false;
    if (!deployed->result && deployed->stack && front_end->snapshot)
        begin_revision(deployment, index);

    const struct apply_hook hook = {record_ending, &(struct round){front_end, deployed},
                                    record_acceptance};
    const struct run_options options = options_for(deployment, index);
    struct report *result =
        engine_apply(deployed->session, deployed->stack, &deployed->approval, &options, &hook);
    report_free(deployed->result);
    deployed->result = result;
    if (front_end->on_applied)
        front_end->on_applied(deployment->context, index);
    return true;
}

enum deployment_end deployment_apply(struct deployment *deployment, size_t index)
{
    struct deployed_stack *deployed = &deployment->stacks[index];
    /* From here on it is the store that tells of this stack. */
    json_object_del(deployment->peers, deployment->plan.stacks[index]->name);
    if (deployment->skips_idle && deployed->stack && !deployment->plan.stacks[index]->writes) {
        session_set_extra(deployed->session, APPROVAL_KEY, NULL);
        return DEPLOYMENT_IDLE;
    }
    unsigned idle_rounds = 0;
    for (unsigned round = 1; apply_round(deployment, index); round++) {
        idle_rounds = deployed->result->has_written ? 0 : idle_rounds + 1;
        /* A failure stops only its own branch, so it does not keep the others from a new plan. */
        if (!deployed->result->needs_plan)
            return DEPLOYMENT_APPLIED;
        if (deployment->needs_digest && !deployment->approval_subject && !is_turning_back(deployed))
            return DEPLOYMENT_UNAPPROVED;
        if (round == MOST_ROUNDS || idle_rounds == MOST_IDLE_ROUNDS)
            return DEPLOYMENT_UNSETTLED;
        bool is_ok = plan_stack(deployment, index, true);
        announce_plan(deployment, index, true);
        if (!is_ok)
            break;
        if (!approve_stack(deployment, index))
            return DEPLOYMENT_UNAPPROVED;
        if (!is_turning_back(deployed) &&
            !confirm(deployment, &(struct plan){&deployment->plan.stacks[index], 1}))
            break;
    }
    return DEPLOYMENT_STOPPED;
}

bool deployment_needs_rollback(const struct deployment *deployment, size_t index,
                               enum deployment_end end)
{
    const struct deployed_stack *deployed = &deployment->stacks[index];
    if (!deployed->is_revertible || deployed->is_accepted || deployed->is_rollback ||
        !deployed->result || deployed->result->state == RUN_INTERRUPTED)
        return false;
    /* A person who has declined a later plan has chosen to stop there. */
    return deployed->result->state == RUN_FAILED || end == DEPLOYMENT_UNSETTLED ||
           (end == DEPLOYMENT_UNAPPROVED && !deployment->approval_subject) ||
           deployment->plan.stacks[index]->state == RUN_FAILED;
}

void deployment_turn_back(struct deployment *deployment, size_t index, const struct stack *stack,
                          const json_t *snapshot, const json_t *facts)
{
    struct deployed_stack *deployed = &deployment->stacks[index];
    deployed->stack = stack;
    deployed->is_rollback = true;
    slot_share(&deployed->snapshot, snapshot);
    slot_share(&deployed->facts, facts);
    report_free(TAKE(deployed->result));
    session_start_over(deployed->session);
}

enum deployment_end deployment_roll_back(struct deployment *deployment, size_t index)
{
    bool is_ok = plan_stack(deployment, index, true);
    announce_plan(deployment, index, true);
    return is_ok && approve_stack(deployment, index) ? deployment_apply(deployment, index)
                                                     : DEPLOYMENT_STOPPED;
}
