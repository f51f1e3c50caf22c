/* The runs that change a stack, and their plans. */
#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/execute/cleanup.h"
#include "engine/execute/delete_first.h"
#include "engine/observe/other_stacks.h"
#include "engine/observe/strays.h"
#include "engine/run/report.h"
#include "engine/state/conceal.h"
#include "engine/walk.h"

static void set_or_remove(json_t *header, const char *key, json_t *value)
{
    if (json_is_blank(value)) {
        json_decref(value);
        value = NULL;
    }
    json_put(header, key, value);
}

static void record_outputs(struct run *run, const json_t *outputs, bool is_complete)
{
    json_t *header = run->state.header;
    json_auto_t *shown = placeholder_display(outputs);
    json_t *former_paths = json_object_get(header, "secretOutputs");
    json_t *paths = !is_complete && former_paths ? json_copy(former_paths) : json_array();
    secret_paths_collect(outputs, paths);
    set_or_remove(header, "secretOutputs", paths);
    /* Other stacks go on reading the last good values while this one is halfway. */
    if (is_complete)
        json_put(header, "outputs", json_share(shown));
    else if (json_object_size(shown))
        json_put(header, "outputs", json_overlay(json_object_get(header, "outputs"), shown));
}

/* Only a complete walk can tell that a stack is no longer read. */
static void drop_former_reads(struct walk *walk)
{
    json_t *header = walk->run->state.header;
    const json_t *stored = json_object_get(header, "reads");
    json_t *reads = json_array();
    for (size_t i = 0; i < json_array_size(stored); i++)
        if (json_strings_have(walk->reads, json_string_value(json_array_get(stored, i))))
            json_array_append(reads, json_array_get(stored, i));
    set_or_remove(header, "reads", reads);
}

/* Stores how the run ended, and gives its state, which a failure to do so changes. */
static const char *record_ending(struct run *run, const char *state)
{
    json_put(run->state.header, "state", json_string(state));
    set_or_remove(run->state.header, "obstacles", report_obstacles(run));
    run->is_ending = true;
    struct error err;
    return run_commit(run, &err) ? state : "failed";
}

static void converge(struct walk *walk)
{
    struct run *run = walk->run;
    walk_stack(walk);
    if (run->is_plan && !run_is_cut_short(run))
        strays_report(walk);

    AUTO_RECORDS leftovers = walk_leftovers(walk);
    if (run_is_cut_short(run)) {
        run->has_skipped_work = leftovers.count > 0 || !walk->job_count;
        return;
    }
    if (!cleanup_assess(run, &leftovers))
        return;
    if (run->is_plan && !report_has_failures(run))
        delete_first_plan(walk);
    cleanup_finish(run, &leftovers);
}

static json_t *report_walk(struct walk *walk, const char *state)
{
    const struct engine *engine = walk->run->engine;
    json_t *report = report_new(walk->run, state, walk->run->session->outputs);
    if (engine->examine)
        engine->examine(engine->context, walk->expansion, report);
    return report;
}

static json_t *wishes_of(const struct walk *walk)
{
    json_t *wishes = json_object();
    for (size_t i = 0; i < walk->job_count; i++) {
        const struct job *job = walk->jobs[i];
        if (job->item->manifest)
            json_object_set_new(wishes, job->item->key,
                                json_pack("[o, o?]", placeholder_display(job->item->manifest),
                                          placeholder_display(json_at(job->place, "at"))));
    }
    return wishes;
}

static bool leaves_work(struct walk *walk, const json_t *outputs)
{
    struct run *run = walk->run;
    for (size_t i = 0; i < walk->job_count; i++)
        if (walk->jobs[i]->is_provisional || walk->jobs[i]->task.action >= ACTION_UPDATE)
            return true;

    json_put(run->state.header, "exists", json_true());
    json_put(run->state.header, "state", json_string("converged"));
    record_outputs(run, outputs, true);
    drop_former_reads(walk);
    json_auto_t *changes = state_take_changes(&run->state, run->session->entries);
    return json_object_size(changes) || json_object_size(walk->undecided);
}

static json_t *plan_once(struct session *session, const struct stack *stack,
                         const struct run_options *options, bool *finds_release)
{
    AUTO_RUN run;
    run_init(&run, session, options, true);
    bool knew_of_release = run.has_released;
    AUTO_WALK walk;
    walk_init(&walk, &run, stack);
    converge(&walk);
    slot_take(&session->outputs, expansion_outputs(walk.expansion, run.errors));

    json_t *plan = report_walk(&walk, report_conclude(&run, "planned"));
    json_auto_t *wishes = wishes_of(&walk);
    report_seal(&run, plan, wishes);
    json_put(plan, "writes", json_boolean(leaves_work(&walk, session->outputs)));
    *finds_release = run.has_released && !knew_of_release;
    return plan;
}

json_t *session_plan(struct session *session, const struct stack *stack,
                     const struct run_options *options)
{
    session_forget_plan(session);
    session->has_released = false;
    bool finds_release;
    json_t *plan = plan_once(session, stack, options, &finds_release);
    if (!finds_release)
        return plan;

    /* A release changes the rules for every node, those that were planned before it included. */
    json_decref(plan);
    session_forget_plan(session);
    session->has_released = true;
    return plan_once(session, stack, options, &finds_release);
}

static void check_plan(struct run *run, const json_t *plan)
{
    struct error err;
    error_format(&err, ERROR_REFUSED, "the plan did not succeed, so it cannot be carried out");
    if (!json_is_true(json_object_get(plan, "ok")))
        run_halt(run, &err);
}

json_t *session_apply(struct session *session, const struct stack *stack, const json_t *plan,
                      const struct run_options *options)
{
    AUTO_RUN run;
    run_init(&run, session, options, false);
    check_plan(&run, plan);
    if (run.scheduler.is_halted)
        return report_new(&run, "failed", NULL);

    json_put(run.state.header, "exists", json_true());
    run.state_while_writing = "applying";
    AUTO_WALK walk;
    walk_init(&walk, &run, stack);
    converge(&walk);
    slot_take(&session->outputs, expansion_outputs(walk.expansion, run.errors));

    const char *state = report_conclude(&run, "converged");
    record_outputs(&run, session->outputs, text_equal(state, "converged"));
    if (text_equal(state, "converged"))
        drop_former_reads(&walk);
    state = record_ending(&run, state);
    session_forget_plan(session);
    return report_walk(&walk, state);
}

static void demolish(struct run *run)
{
    struct error err;
    if (run_is_cut_short(run) || (!other_stacks_check_unread(run, &err) && !run_halt(run, &err))) {
        run->has_skipped_work = true;
        return;
    }

    AUTO_RECORDS leaving = {0};
    for (size_t i = 0; i < run->state.records.count; i++)
        if (run->state.records.items[i]->status != RECORD_RETAINED)
            record_list_add(&leaving, run->state.records.items[i]);
    if (!cleanup_assess(run, &leaving))
        return;

    for (size_t i = 0; i < leaving.count; i++) {
        struct removal *removal = leaving.items[i]->removal;
        if (removal->action == REMOVAL_STAY && removal->record->status == RECORD_RELEASED)
            removal_release(removal);
    }
    cleanup_finish(run, &leaving);
}

json_t *session_plan_delete(struct session *session, const struct run_options *options)
{
    session_forget_plan(session);
    session->has_released = false;
    AUTO_RUN run;
    run_init(&run, session, options, true);
    demolish(&run);
    session->has_released = run.has_released;

    json_t *plan = report_new(&run, report_conclude(&run, "planned"), NULL);
    report_seal(&run, plan, NULL);
    json_put(plan, "writes",
             json_boolean(run.state.dirty.count || json_object_get(run.state.header, "exists")));
    return plan;
}

json_t *session_delete(struct session *session, const json_t *plan,
                       const struct run_options *options)
{
    AUTO_RUN run;
    run_init(&run, session, options, false);
    check_plan(&run, plan);
    if (run.scheduler.is_halted)
        return report_new(&run, "failed", NULL);

    run.state_while_writing = "deleting";
    demolish(&run);
    const char *state = report_conclude(&run, "deleted");
    static const char *const of_living_stack[] = {"exists", "outputs", "secretOutputs", "reads"};
    for (size_t i = 0; text_equal(state, "deleted") && i < COUNT_OF(of_living_stack); i++)
        json_object_del(run.state.header, of_living_stack[i]);
    state = record_ending(&run, state);
    session_forget_plan(session);
    return report_new(&run, state, NULL);
}
