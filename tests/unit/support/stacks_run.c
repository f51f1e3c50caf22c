#include "tests/unit/support/stacks_run.h"

#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "deploy/deployment.h"
#include "resource/marks.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/history.h"

#include <stdio.h>

struct run {
    struct stacks *stacks;
    const struct stacks_attempt *attempt;
    struct deployment deployment;
    json_t *plans; /* the latest of each stack */
    unsigned writes_before_apply;
};

struct thing *stacks_thing_of(const struct stacks *stacks, int plot)
{
    int stack = stacks->layout.plots[plot].stack;
    AUTO_FREE char *path = text_format("stack.outputs.p%d", plot);
    return stack == NOBODY ? NULL
                           : world_find(&stacks->world,
                                        json_text_at(stacks->world.actors[stack].entries, path));
}

/* The plot that has this object as its node's, by the marks; or NO_PLOT. */
static int plot_of(const struct stacks *stacks, const struct thing *thing, int stack)
{
    for (int i = 0; i < PLOT_COUNT; i++) {
        AUTO_FREE char *node = text_format("p%d", i);
        if (stacks->layout.plots[i].stack == stack &&
            text_equal(json_text_at(thing->marks, MARK_STACK), world_stack_name(stack)) &&
            text_equal(json_text_at(thing->marks, MARK_NODE), node))
            return i;
    }
    return NO_PLOT;
}

static bool has_policy(const struct stacks *stacks, int plot)
{
    return stacks->layout.plots[plot].retain || stacks->layout.plots[plot].protect;
}

/* A policy in the given file binds at once, even if its node is skipped. One that is stored binds
 * until an apply of its node begins without it. */
static void apply_policies(struct stacks *stacks, int stack, bool is_delete)
{
    for (size_t i = 0; i < stacks->world.thing_count; i++) {
        struct thing *thing = stacks->world.things[i];
        int plot = plot_of(stacks, thing, stack);
        int *guard = &thing->guarded_for[stack];
        bool is_held = text_equal(json_text_at(thing->marks, MARK_STACK), world_stack_name(stack));
        if (plot != NO_PLOT && has_policy(stacks, plot))
            *guard = *guard > 0 ? *guard : -1;
        else if (!is_held || *guard < 0 ||
                 (plot != NO_PLOT && !is_delete && layout_has_object(&stacks->layout, plot)))
            *guard = 0;
    }
}

/* Once an apply has written anything, it has stored the policies that it was given. */
static void keep_policies(struct stacks *stacks, int stack)
{
    apply_policies(stacks, stack, true);
    for (size_t i = 0; i < stacks->world.thing_count; i++) {
        struct thing *thing = stacks->world.things[i];
        if (thing->guarded_for[stack] < 0)
            thing->guarded_for[stack] = 1 + plot_of(stacks, thing, stack);
    }
}

/* A stack that is given reads what its file says. */
static void update_readers(struct stacks *stacks, int stack, bool reads_nothing, bool is_applied)
{
    for (size_t i = 0; i < stacks->world.thing_count; i++) {
        struct thing *thing = stacks->world.things[i];
        bool is_read = false;
        for (int j = 0; j < PLOT_COUNT && !reads_nothing; j++)
            is_read |=
                layout_reads(&stacks->layout, j, stack) && thing->kind == KIND_VAULT &&
                text_equal(json_text_at(thing->spec, "name"), stacks->layout.plots[j].read_name);
        thing->is_read_by[stack] =
            is_read && !thing->gone_at && (is_applied || thing->is_read_by[stack]);
    }
}

static void note_doomed(struct world *world, const json_t *plans)
{
    for (size_t i = 0; i < world->thing_count; i++)
        world->things[i]->is_doomed = false;
    for (size_t i = 0; i < json_array_size(plans); i++) {
        size_t index;
        json_t *change;
        json_array_foreach (json_at(json_array_get(plans, i), "changes"), index, change) {
            bool is_delete = text_equal(json_text_at(change, "action"), "delete");
            struct thing *thing =
                world_find(world, json_text_at(change, is_delete ? "id" : "oldID"));
            if (thing)
                thing->is_doomed = true;
        }
    }
}

static void on_planned(void *context, size_t index, bool is_again)
{
    struct run *run = context;
    json_t *plan = report_to_json(run->deployment.plan.stacks[index]);
    json_array_set_new(run->plans, index, plan);
    history_trace_report(&run->stacks->world, "  plan", plan);
}

static bool on_applying(void *context, size_t index)
{
    struct run *run = context;
    struct world *world = &run->stacks->world;
    world->shown = json_at(json_array_get(run->plans, index), "changes");
    note_doomed(world, run->plans);
    run->writes_before_apply = world->writes;
    return true;
}

static void on_applied(void *context, size_t index)
{
    struct run *run = context;
    const struct report *result = run->deployment.stacks[index].result;
    int stack = run->attempt->order[index];
    run->stacks->world.shown = NULL;
    if (run->stacks->world.writes > run->writes_before_apply || report_is_ok(result))
        keep_policies(run->stacks, stack);
    if (report_is_ok(result))
        update_readers(run->stacks, stack, run->attempt->is_delete, true);
    json_auto_t *report = run->stacks->world.is_tracing ? report_to_json(result) : NULL;
    history_trace_report(&run->stacks->world, "  done", report);
}

static bool is_refused(const json_t *plans)
{
    for (size_t i = 0; i < json_array_size(plans); i++) {
        size_t index;
        json_t *error;
        json_array_foreach (json_at(json_array_get(plans, i), "errors"), index, error)
            if (!text_is_one_of(json_text_at(error, "kind"), "refused in-use"))
                return false;
    }
    return true;
}

/* As the command line does, it stops at the first stack that fails. */
static enum stacks_end deploy(struct run *run)
{
    struct deployment *deployment = &run->deployment;
    const struct report *unapproved;
    if (!deployment_plan(deployment) || !deployment_approve(deployment, &unapproved))
        return is_refused(run->plans) ? STACKS_REFUSED : STACKS_FAILED;
    for (size_t i = 0; i < deployment->plan.count; i++)
        if (deployment_apply(deployment, i) != DEPLOYMENT_APPLIED ||
            !report_is_ok(deployment->stacks[i].result))
            return STACKS_FAILED;
    return STACKS_DONE;
}

static struct project *compile(const struct stacks *stacks, int stack)
{
    json_auto_t *document = layout_document(&stacks->layout, stack);
    history_trace(&stacks->world, world_stack_name(stack), json_at(document, "spec.resources"));
    return history_compile(document);
}

enum stacks_end stacks_run(struct stacks *stacks, const struct stacks_attempt *attempt)
{
    static const struct front_end front_end = {
        .on_planned = on_planned, .on_applying = on_applying, .on_applied = on_applied};
    struct world *world = &stacks->world;
    json_auto_t *everything = parse_json("['*']");
    json_auto_t *plans = json_array();
    struct run run = {stacks, attempt, .plans = plans};
    run.deployment = (struct deployment){&front_end, &run,
                                         .options = {.adopt = attempt->adopts,
                                                     .allow_replace = everything,
                                                     .parallelism = 1,
                                                     .visibility_ms = VISIBILITY_MS,
                                                     .never_waits = attempt->never_waits}};
    if (world->is_tracing)
        printf("\n%s%s\n", attempt->is_delete ? "delete" : "apply",
               attempt->never_waits ? ", one pass" : "");

    struct registry registries[ACTOR_COUNT];
    struct engine engines[ACTOR_COUNT];
    struct project *projects[ACTOR_COUNT] = {0};
    for (int i = 0; i < attempt->count; i++) {
        int stack = attempt->order[i];
        registry_init(&registries[i], ROUTE_DIRECT, &world->actors[stack].driver, NULL, NULL);
        engines[i] = (struct engine){.registry = &registries[i],
                                     .store = &world->actors[stack].store,
                                     .clock = &world->clock};
        projects[i] = compile(stacks, stack);
        const struct stack *given = project_stack(projects[i], 0);
        struct session *session = NULL;
        struct error err;
        if (!session_open(&engines[i], world_stack_name(stack), "test", &session, &err))
            fail_msg("%s", err.message);
        deployment_add(&run.deployment, attempt->is_delete ? NULL : given, session);
        run.deployment.stacks[i].annotations = stack_known_annotations(given);
        json_array_append_new(plans, json_null());
        apply_policies(stacks, stack, attempt->is_delete);
        update_readers(stacks, stack, attempt->is_delete, false);
    }

    enum stacks_end end = deploy(&run);
    deployment_release(&run.deployment);
    for (int i = 0; i < ACTOR_COUNT; i++)
        project_free_at(&projects[i]);
    history_check_all_recorded(world);
    return end;
}
