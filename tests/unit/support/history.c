#include "tests/unit/support/history.h"

#include "base/json.h"
#include "base/slot.h"
#include "tests/unit/support/check.h"

#include <stdio.h>

/* Longer than an apply trusts what its plan has read. */
enum { ABSENCE_MS = 31 * 1000 };

void history_begin(struct history *history, unsigned seed, bool is_awkward)
{
    struct world *world = &history->world;
    world_init(world, seed * 0x9E3779B97F4A7C15U);
    world->is_awkward = history->meddles = is_awkward;
    world->is_tracing = getenv("MODEL_SEED");
    world->longest_delay_ms = history->is_threaded ? 0 : VISIBILITY_MS - 1;
    history->has_two_holders = world_pick(world, 3) == 0;
    design_make(&history->design, world);
}

void history_trace(const struct world *world, const char *label, const json_t *value)
{
    if (!world->is_tracing)
        return;
    AUTO_FREE char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    printf("%s %s\n", label, text);
}

void history_trace_report(const struct world *world, const char *label, const json_t *report)
{
    if (!world->is_tracing)
        return;
    json_auto_t *brief = json_pack("[O, O]", json_at(report, "state"), json_at(report, "errors"));
    const json_t *changes = json_at(report, "changes");
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        json_array_append_new(brief, json_pack("[O, O, O*, O*, O, O*]", json_at(change, "node"),
                                               json_at(change, "action"), json_at(change, "reason"),
                                               json_at(change, "id"), json_at(change, "state"),
                                               json_at(change, "waitingFor")));
    }
    history_trace(world, label, brief);
}

bool report_has_state(const json_t *report, const char *state)
{
    return text_equal(json_text_at(report, "state"), state);
}

struct project *history_compile(const json_t *document)
{
    struct project *project = project_new(&(struct project_options){.catalog = &model_catalog});
    json_auto_t *errors = json_array();
    if (!project_add_document(project, document, errors) || !project_compile(project, errors))
        assert_json(errors, "[]");
    return project;
}

static void drift(struct history *history)
{
    struct world *world = &history->world;
    if (!world->thing_count)
        return;
    struct thing *thing = world->things[world_pick(world, (unsigned)world->thing_count)];
    unsigned choice = world_pick(world, world->is_awkward ? 4 : 3);
    if (choice == 0)
        json_put(thing->spec, "colour", json_string("rust"));
    else if (choice == 1 && !thing->gone_at && !world_find_user(world, thing, NOBODY))
        thing->gone_at = world->now;
    else if (choice == 2 && json_object_size(thing->marks))
        json_put(thing->marks, MARK_NODE, NULL);
    else if (choice == 3)
        thing->is_stuck = !thing->is_stuck;
    json_auto_t *told = json_pack("[s, i]", thing->id, choice);
    history_trace(&history->world, "drift", told);
}

static void squat(struct history *history)
{
    struct world *world = &history->world;
    int slot = (int)world_pick(world, SLOT_COUNT);
    int kind = history->design.slots[slot].kind;
    AUTO_FREE char *name = design_name(&history->design, slot);
    history_squat(world, kind, name);
}

void history_squat(struct world *world, int kind, const char *name)
{
    if (!name || world_find_named(world, kind, name))
        return;
    /* An unresolved intent has seen the name free. If its create leaves no marks, the rules let it
     * take what appears there. */
    for (int i = 0; (kind == KIND_ROLE || kind == KIND_LINK) && i < ACTOR_COUNT; i++) {
        const char *entry_name;
        json_t *entry;
        json_object_foreach (world->actors[i].entries, entry_name, entry)
            if (!json_at(entry, "identity") && text_equal(json_text_at(entry, "key.name"), name))
                return;
    }
    json_auto_t *spec = json_pack("{s:s, s:i, s:s}", "name", name, "shape", 1, "parent", "ground");
    world_add(world, kind, spec, NOBODY);
    history_trace(world, "squat", spec);
}

static void on_planning(void *context)
{
    struct history *history = context;
    history->writes_before_plan = history->world.writes;
}

static void on_planned(void *context, size_t index, bool is_again)
{
    struct history *history = context;
    slot_take(&history->plan, report_to_json(history->deployment->plan.stacks[index]));
    json_put(history->plan, "isWaiting",
             json_boolean(history->deployment->plan.stacks[index]->is_waiting));
    history_trace_report(&history->world, "  plan", history->plan);
    if (history->world.writes != history->writes_before_plan)
        world_complain(&history->world, "a plan wrote");
}

static bool on_applying(void *context, size_t index)
{
    struct history *history = context;
    struct world *world = &history->world;
    world->shown = json_at(history->plan, "changes");
    if (history->meddles && world_pick(world, 3) == 0) {
        drift(history);
        squat(history);
        world_wait(world, ABSENCE_MS);
    }
    return true;
}

static void on_applied(void *context, size_t index)
{
    ((struct history *)context)->world.shown = NULL;
}

static json_t *deploy(struct history *history, struct session *session, const struct stack *stack,
                      const struct run_options *options, const struct stack *last_good)
{
    static const struct front_end front_end = {.on_planning = on_planning,
                                               .on_planned = on_planned,
                                               .on_applying = on_applying,
                                               .on_applied = on_applied};
    CLEANUP(deployment_release)
    struct deployment deployment = {&front_end, history, .options = *options};
    history->deployment = &deployment;
    deployment_add(&deployment, stack, session);
    const struct report *unapproved;
    deployment.stacks[0].is_revertible = last_good;
    if (!deployment_plan(&deployment) || !deployment_approve(&deployment, &unapproved))
        return TAKE(history->plan);
    enum deployment_end end = deployment_apply(&deployment, 0);
    bool is_rollback = deployment_needs_rollback(&deployment, 0, end);
    if (is_rollback) {
        json_auto_t *snapshot = json_object();
        deployment_turn_back(&deployment, 0, last_good, snapshot, NULL);
        end = deployment_roll_back(&deployment, 0);
        json_put(history->plan, "isRollback", json_true());
    }
    if (end == DEPLOYMENT_STOPPED)
        return TAKE(history->plan);

    json_t *report = report_to_json(deployment.stacks[0].result);
    json_put(report, "isWaiting", json_boolean(deployment.stacks[0].result->is_waiting));
    json_put(report, "isRollback", is_rollback ? json_true() : NULL);
    json_put(report, "plan", TAKE(history->plan));
    history_trace_report(&history->world, "  done", report);
    return report;
}

/* With a session and a registry of its own, as a front end does it. */
static json_t *run_attempt(struct history *history, const struct attempt *attempt)
{
    struct world *world = &history->world;
    struct actor *actor = &world->actors[attempt->actor];
    struct registry registry;
    registry_init(&registry, ROUTE_DIRECT, &actor->driver, NULL, NULL);
    const struct engine engine = {.registry = &registry,
                                  .store = &actor->store,
                                  .clock = history->is_threaded ? NULL : &world->clock};
    json_auto_t *everything = parse_json("['*']");
    const struct run_options options = {
        .adopt = attempt->adopts,
        .retain_all = attempt->retains_all,
        .allow_replace = attempt->allows_replacing ? everything : NULL,
        .take_over = attempt->takes_over ? everything : NULL,
        .parallelism = history->is_threaded ? 4 : 1,
        .visibility_ms = history->is_threaded ? 1 : VISIBILITY_MS,
        .never_waits = attempt->never_waits,
        .epoch = attempt->epoch,
        .targets = attempt->targets,
        .replace = attempt->replace,
    };
    json_auto_t *document = design_document(&history->design);
    CLEANUP(project_free_at) struct project *project = history_compile(document);
    const struct stack *stack = attempt->is_delete ? NULL : project_stack(project, 0);
    json_auto_t *told =
        json_pack("{s:i, s:b, s:b, s:b, s:b, s:b, s:b}", "actor", attempt->actor, "delete",
                  attempt->is_delete, "adopt", attempt->adopts, "replace",
                  attempt->allows_replacing, "takeOver", attempt->takes_over, "retainAll",
                  attempt->retains_all, "neverWaits", attempt->never_waits);
    history_trace(&history->world, "run", told);

    struct session *session = NULL;
    struct error err;
    if (!session_open(&engine, "default/model", "test", &session, &err))
        fail_msg("%s", err.message);
    json_auto_t *former = attempt->last_good ? design_document(attempt->last_good) : NULL;
    CLEANUP(project_free_at) struct project *good = former ? history_compile(former) : NULL;
    return deploy(history, session, stack, &options, good ? project_stack(good, 0) : NULL);
}

static bool has_record_of(const struct actor *actor, const struct thing *thing)
{
    const char *name;
    json_t *entry;
    json_object_foreach (actor->entries, name, entry)
        if (text_equal(json_text_at(entry, "id"), thing->id) ||
            (thing->token && text_equal(json_text_at(entry, "token"), thing->token)))
            return true;
    return false;
}

void history_check_all_recorded(struct world *world)
{
    for (size_t i = 0; i < world->thing_count; i++) {
        const struct thing *thing = world->things[i];
        if (thing->gone_at || (thing->creator == NOBODY && !json_object_size(thing->marks)))
            continue;
        bool is_recorded = false;
        for (int j = 0; j < ACTOR_COUNT; j++)
            is_recorded |= has_record_of(&world->actors[j], thing);
        if (!is_recorded)
            world_complain(world, "%s is an orphan", thing->id);
        for (size_t j = 0; j < i && thing->token; j++)
            if (!world->things[j]->gone_at && text_equal(world->things[j]->token, thing->token))
                world_complain(world, "%s is a duplicate of %s", thing->id, world->things[j]->id);
    }
}

struct thing *history_thing_of(const struct history *history, const json_t *report, int slot)
{
    if (design_target(&history->design, slot) == NO_SLOT)
        return NULL;
    AUTO_FREE char *node = design_node_id(&history->design, slot);
    return world_find(&history->world, json_text_at(json_at(report, "outputs"), node));
}

/* A policy binds from the apply that stored it, until an apply of the node begins without it. */
static void lift_guards(struct history *history, int actor)
{
    for (size_t i = 0; i < history->world.thing_count; i++) {
        int *guard = &history->world.things[i]->guarded_for[actor];
        const struct slot *slot = *guard ? &history->design.slots[*guard - 1] : NULL;
        if (slot && slot->is_present && !slot->retain && !slot->protect)
            *guard = 0;
    }
}

static void set_guards(struct history *history, int actor, const json_t *report)
{
    for (int i = 0; i < SLOT_COUNT; i++) {
        struct thing *thing = history_thing_of(history, report, i);
        if (thing && (history->design.slots[i].retain || history->design.slots[i].protect))
            thing->guarded_for[actor] = i + 1;
    }
}

json_t *history_run(struct history *history, const struct attempt *attempt)
{
    if (!attempt->is_delete)
        lift_guards(history, attempt->actor);
    json_t *report = run_attempt(history, attempt);
    if (report_has_state(report, "converged") && !json_at(report, "isRollback"))
        set_guards(history, attempt->actor, report);
    history_check_all_recorded(&history->world);
    return report;
}

void history_edit(struct history *history)
{
    struct world *world = &history->world;
    for (unsigned edits = world_pick(world, 3); edits > 0; edits--)
        design_edit(&history->design, world);
    if (world_pick(world, 4) == 0)
        drift(history);
    if (world_pick(world, 16) == 0)
        squat(history);
    json_auto_t *document = world->is_tracing ? design_document(&history->design) : NULL;
    history_trace(&history->world, "\ndesign", json_at(document, "spec.resources"));
}

struct attempt history_pick_attempt(struct history *history)
{
    struct world *world = &history->world;
    struct attempt attempt = {0};
    attempt.actor = history->has_two_holders ? (int)world_pick(world, HOLDER_COUNT) : 0;
    attempt.is_delete = world_pick(world, 6) == 0;
    attempt.adopts = world_pick(world, 2);
    attempt.allows_replacing = world_pick(world, 4);
    attempt.takes_over = history->has_two_holders && world_pick(world, 6) == 0;
    attempt.retains_all = attempt.is_delete && world_pick(world, 4) == 0;
    attempt.never_waits = !history->is_threaded && world_pick(world, 6) == 0;
    return attempt;
}

void history_take_step(struct history *history)
{
    struct world *world = &history->world;
    history_edit(history);
    const struct attempt attempt = history_pick_attempt(history);
    world->fault_percent = world_pick(world, 3) == 0 && !history->is_threaded ? 6 : 0;
    world->calls_until_crash = world_pick(world, 3) == 0 ? 1 + (int)world_pick(world, 40) : 0;
    json_decref(history_run(history, &attempt));

    world->fault_percent = 0;
    world->calls_until_crash = 0;
    world->has_crashed = false;
    /* Two holders that race within the visibility window are beyond what marks can settle. */
    world_wait(world, history->has_two_holders ? VISIBILITY_MS : world_pick(world, VISIBILITY_MS));
}
