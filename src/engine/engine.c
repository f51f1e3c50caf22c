#include "engine/engine.h"

#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/execute/removal.h"
#include "engine/execute/safeguards.h"
#include "engine/execute/shrinking.h"
#include "engine/execute/transitions.h"
#include "engine/execute/walk.h"
#include "engine/observe/readers.h"
#include "engine/observe/strays.h"
#include "engine/run/conclude.h"
#include "engine/state/conceal.h"
#include "engine/state/edit.h"
#include "graph/manifest.h"

static bool has_outputs(struct walk *walk)
{
    json_auto_t *errors = json_array();
    json_decref(expansion_outputs(walk->expansion, errors));
    return json_is_blank(errors);
}

/* Returns whether the old objects may go. From then on there is no way back. */
static bool accept(struct walk *walk, const struct apply_hook *hook)
{
    struct run *run = walk->run;
    if (!walk_has_converged(walk) || (run->options->defers_cleanup && !has_outputs(walk)))
        return run->is_dry || !run->options->defers_cleanup;
    if (!run->options->is_rollback)
        transition_accept(&run->state);
    if (hook && hook->on_accepted)
        hook->on_accepted(hook->context);
    return true;
}

static void converge(struct walk *walk, const struct apply_hook *hook)
{
    struct run *run = walk->run;
    json_put(run->state.header, "exists", json_true());
    json_put(run->state.header, "parent", json_string(run->options->parent));
    const json_t *consent = manifest_annotation(walk->stack->document, ANNOTATION_ALLOW_DATA_LOSS);
    run->may_lose_data = lifecycle_split(json_string_value(consent));
    json_array_extend(run->may_lose_data, (json_t *)run->options->allow_data_loss);
    walk_stack(walk);
    if (run->is_dry && !run_is_cut_short(run)) {
        strays_report(walk);
        strays_refuse_untraceable(walk);
    }

    AUTO_RECORDS leftovers = walk_leftovers(walk);
    if (run_is_cut_short(run))
        run->has_skipped_work = leftovers.count > 0 || !walk->node_count;
    else if (accept(walk, hook))
        remove_records(walk, &leftovers, false);
    if (run->options->is_rollback && walk_has_converged(walk))
        transition_accept(&run->state);
    if (run->is_dry)
        walk_demand_consents(walk);
    else
        shrinking_finish(walk);
    run->report->outputs = expansion_outputs(walk->expansion, run->errors);
}

static bool is_recorded(const struct state *state, const struct record *record)
{
    for (size_t i = 0; i < state->records.count; i++)
        if (json_equal(state->records.items[i]->identity, record->identity))
            return true;
    return false;
}

/* Nothing says what they use, so they go before everything else. */
static bool add_unrecorded(struct run *run, struct error *err)
{
    json_auto_t *recorded = json_array();
    for (size_t i = 0; run->options->unrecorded && i < run->state.records.count; i++)
        if (run->state.records.items[i]->status == RECORD_CURRENT)
            json_array_append_new(recorded, json_string(run->state.records.items[i]->token));
    for (size_t i = 0; i < json_array_size(run->options->unrecorded); i++) {
        CLEANUP(record_free_at) struct record *record = NULL;
        if (!record_from_json(json_array_get(run->options->unrecorded, i), &record, err))
            return false;
        if (is_recorded(&run->state, record))
            continue;
        record->is_transient = true;
        json_t *dependencies = json_copy(recorded);
        json_array_extend(dependencies, record->dependencies);
        slot_take(&record->dependencies, dependencies);
        state_add(&run->state, TAKE(record));
    }
    return true;
}

static void demolish(struct walk *walk)
{
    struct run *run = walk->run;
    /* The guard is against edits. Whoever deletes a stack has asked for this. */
    run->may_lose_data = json_pack("[s]", "*");
    struct error err;
    if (!run_is_cut_short(run) &&
        !(readers_find(run, &err) && readers_check_none(run, &err) && add_unrecorded(run, &err)))
        run_halt(run, &err);
    run->has_skipped_work = run_is_cut_short(run);

    AUTO_RECORDS leaving = {0};
    for (size_t i = 0; i < run->state.records.count; i++)
        if (run->state.records.items[i]->status != RECORD_RETAINED)
            record_list_add(&leaving, run->state.records.items[i]);
    if (!run->has_skipped_work)
        remove_records(walk, &leaving, true);
}

static void run_walk(struct walk *walk, enum run_state success, const struct apply_hook *hook)
{
    json_auto_t *known = walk->stack ? stack_known_annotations(walk->stack)
                                     : json_share(walk->run->options->annotations);
    if (known && !run_is_cut_short(walk->run))
        safeguards_tighten(walk->run, known);
    if (walk->stack)
        converge(walk, hook);
    else
        demolish(walk);
    run_conclude(walk->run, success);
}

static struct report *take_report(struct walk *walk)
{
    const struct engine *engine = walk->run->engine;
    if (engine->examine && walk->stack)
        engine->examine(engine->context, walk->expansion, walk->run->report);
    return TAKE(walk->run->report);
}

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

static void record_ending(struct run *run, enum run_state state)
{
    json_t *header = run->state.header;
    json_put(header, "state", json_string(run_state_name(state)));
    set_or_remove(header, "obstacles", run_obstacles(run));
    set_or_remove(header, "retries", retries_to_json(run));
    if (run->report->outputs)
        record_outputs(run, run->report->outputs, state == RUN_CONVERGED);
    run_record_reads(run, state == RUN_CONVERGED || state == RUN_DELETED);
    static const char *const of_living_stack[] = {"exists", "outputs", "secretOutputs",
                                                  "safeguards"};
    for (size_t i = 0; state == RUN_DELETED && i < COUNT_OF(of_living_stack); i++)
        json_object_del(header, of_living_stack[i]);
}

static bool leaves_work(struct walk *walk)
{
    struct run *run = walk->run;
    if (!walk->stack)
        return run->state.dirty.count || json_object_get(run->state.header, "exists");
    for (size_t i = 0; i < walk->node_count; i++)
        if (walk->nodes[i]->result.is_provisional ||
            action_writes(walk->nodes[i]->task.change->action))
            return true;
    record_ending(run, RUN_CONVERGED);
    json_auto_t *changes = state_take_changes(&run->state, run->session->entries);
    return json_object_size(changes) || json_object_size(walk->undecided);
}

/* A node that could not look yet may turn out to read what it read before. */
static json_t *planned_reads(struct walk *walk)
{
    bool is_complete = !json_object_size(walk->undecided);
    for (size_t i = 0; i < walk->node_count; i++) {
        const struct node_task *node = walk->nodes[i];
        is_complete &= !node->prepared.is_blind &&
                       !(node->result.is_provisional && node->task.change->action == ACTION_READ);
    }
    run_record_reads(walk->run, is_complete);
    return json_share(json_object_get(walk->run->state.header, "readsObjects"));
}

static json_t *wishes_of(const struct walk *walk)
{
    json_t *wishes = json_object();
    for (size_t i = 0; i < walk->node_count; i++) {
        const struct node_task *node = walk->nodes[i];
        if (node->item->manifest)
            json_object_set_new(
                wishes, node->item->key,
                json_pack("[o, o?]", placeholder_display(node->item->manifest),
                          placeholder_display(json_at(node->prepared.place, "at"))));
    }
    return wishes;
}

static struct report *plan_once(struct session *session, const struct stack *stack,
                                const struct run_options *options, bool *finds_release)
{
    session_forget_plan(session);
    AUTO_RUN run;
    run_init(&run, session, options, NULL);
    bool knew_of_release = run.has_released;
    AUTO_WALK walk;
    walk_init(&walk, &run, stack);
    run_walk(&walk, RUN_PLANNED, NULL);
    *finds_release = run.has_released && !knew_of_release;

    json_auto_t *wishes = stack && options->wants_digest ? wishes_of(&walk) : NULL;
    if (options->wants_digest)
        report_set_digest(run.report, json_at(session->entries, HEADER_ENTRY ".serial"), wishes);
    run.report->is_plan = true;
    run.report->reads = planned_reads(&walk);
    run.report->writes = leaves_work(&walk);
    return take_report(&walk);
}

struct report *engine_plan(struct session *session, const struct stack *stack,
                           const struct run_options *options)
{
    session->has_released = false;
    struct report *plan = plan_once(session, stack, options, &session->has_released);
    if (!session->has_released || !stack)
        return plan;
    /* A release changes the rules for every node, those that were planned before it included. */
    report_free(plan);
    return plan_once(session, stack, options, &(bool){false});
}

static bool has_records(const struct state *state)
{
    for (size_t i = 0; i < state->records.count; i++)
        if (state->records.items[i]->status != RECORD_GONE)
            return true;
    return false;
}

struct report *engine_apply(struct session *session, const struct stack *stack,
                            const struct approval *approval, const struct run_options *options,
                            const struct apply_hook *hook)
{
    AUTO_RUN run;
    run_init(&run, session, options, approval);
    if (run.scheduler.is_halted) {
        run_conclude(&run, RUN_FAILED);
        return TAKE(run.report);
    }
    run.state_while_writing = stack ? "applying" : "deleting";
    AUTO_WALK walk;
    walk_init(&walk, &run, stack);
    run_walk(&walk, !stack ? RUN_DELETED : options->targets ? RUN_PARTIAL : RUN_CONVERGED, hook);
    record_ending(&run, run.report->state);
    if (hook)
        hook->on_ending(hook->context, run.report);

    bool forgets_stack =
        options->forgets_stack && run.report->state == RUN_DELETED && !has_records(&run.state);
    bool had_failure = run.failure.kind;
    struct error err;
    if (!run_commit_last(&run, forgets_stack, &err)) {
        run.report->state = RUN_FAILED;
        if (!had_failure)
            json_array_insert_new(run.report->errors, 0, error_to_json(&err));
    }
    session_forget_plan(session);
    return take_report(&walk);
}
