/* Random histories of edits, applies, deletes, drift, faults and crashes, by one holder or two.
 *
 * The world checks each write as it comes: nothing foreign is changed, and nothing retained,
 * protected or still in use is deleted. This file checks what is left after each run, and that a
 * clean run converges. MODEL_SEED=N replays one history aloud; MODEL_HISTORIES=N runs more. */
#include "base/json.h"
#include "base/slot.h"
#include "deploy/deployment.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/design.h"

#include <stdio.h>
#include <string.h>

enum {
    HISTORIES = 250, /* enough for the sanitizers; `make test` also runs thousands, optimised */
    THREADED_HISTORIES = 40,
    STEPS = 7,
    VISIBILITY_MS = 2000,
    MOST_REPORTED = 12
};

struct history {
    struct world world;
    struct design design;
    bool has_two_holders;
    bool is_threaded;

    const struct deployment *deployment; /* while one runs */
    json_t *plan;
    unsigned writes_before_plan;
};

struct attempt {
    int actor;
    bool is_delete;
    bool adopts;
    bool allows_replacing;
    bool takes_over;
    bool retains_all;
    bool never_waits;
};

static void trace(const struct history *history, const char *label, const json_t *value)
{
    if (!history->world.is_tracing)
        return;
    AUTO_FREE char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    printf("%s %s\n", label, text);
}

static void trace_report(const struct history *history, const char *label, const json_t *report)
{
    json_auto_t *brief = json_pack("[O, O]", json_at(report, "state"), json_at(report, "errors"));
    const json_t *changes = json_at(report, "changes");
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        json_array_append_new(brief, json_pack("[O, O, O*, O*, O, O*]", json_at(change, "node"),
                                               json_at(change, "action"), json_at(change, "reason"),
                                               json_at(change, "id"), json_at(change, "state"),
                                               json_at(change, "waitingFor")));
    }
    trace(history, label, brief);
}

static bool has_state(const json_t *report, const char *state)
{
    return text_equal(json_text_at(report, "state"), state);
}

static struct project *compile(const struct design *design)
{
    struct project *project = project_new(&(struct project_options){.catalog = &model_catalog});
    json_auto_t *document = design_document(design);
    json_auto_t *errors = json_array();
    if (!project_add_document(project, document, errors) || !project_compile(project, errors))
        assert_json(errors, "[]");
    return project;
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
    trace_report(history, "  plan", history->plan);
    if (history->world.writes != history->writes_before_plan)
        world_complain(&history->world, "a plan wrote");
}

static json_t *deploy(struct history *history, struct session *session, const struct stack *stack,
                      const struct run_options *options)
{
    static const struct front_end front_end = {.on_planning = on_planning,
                                               .on_planned = on_planned};
    CLEANUP(deployment_release)
    struct deployment deployment = {&front_end, history, .options = *options};
    history->deployment = &deployment;
    deployment_add(&deployment, stack, session);
    const struct report *unapproved;
    if (!deployment_plan(&deployment) || !deployment_approve(&deployment, &unapproved) ||
        deployment_apply(&deployment, 0) == DEPLOYMENT_STOPPED)
        return TAKE(history->plan);

    json_t *report = report_to_json(deployment.stacks[0].result);
    json_put(report, "plan", TAKE(history->plan));
    trace_report(history, "  done", report);
    return report;
}

/* As a front end does it. The report has the last plan under `plan`, unless it is that plan. */
static json_t *run_attempt(struct history *history, const struct attempt *attempt)
{
    struct world *world = &history->world;
    struct actor *actor = &world->actors[attempt->actor];
    struct registry registry;
    registry_init(&registry, ROUTE_DIRECT, &actor->driver, NULL);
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
    };
    CLEANUP(project_free_at) struct project *project = compile(&history->design);
    const struct stack *stack = attempt->is_delete ? NULL : project_stack(project, 0);
    json_auto_t *told =
        json_pack("{s:i, s:b, s:b, s:b, s:b, s:b, s:b}", "actor", attempt->actor, "delete",
                  attempt->is_delete, "adopt", attempt->adopts, "replace",
                  attempt->allows_replacing, "takeOver", attempt->takes_over, "retainAll",
                  attempt->retains_all, "neverWaits", attempt->never_waits);
    trace(history, "run", told);

    struct session *session = NULL;
    struct error err;
    if (!session_open(&engine, "default/model", "test", &session, &err))
        fail_msg("%s", err.message);
    return deploy(history, session, stack, &options);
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

static void check_all_recorded(struct world *world)
{
    for (size_t i = 0; i < world->thing_count; i++) {
        const struct thing *thing = world->things[i];
        if (thing->gone_at || (thing->creator == NOBODY && !json_object_size(thing->marks)))
            continue;
        if (!has_record_of(&world->actors[0], thing) && !has_record_of(&world->actors[1], thing))
            world_complain(world, "%s is an orphan", thing->id);
        for (size_t j = 0; j < i && thing->token; j++)
            if (!world->things[j]->gone_at && text_equal(world->things[j]->token, thing->token))
                world_complain(world, "%s is a duplicate of %s", thing->id, world->things[j]->id);
    }
}

static struct thing *thing_of_slot(const struct history *history, const json_t *report, int slot)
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
        struct thing *thing = thing_of_slot(history, report, i);
        if (thing && (history->design.slots[i].retain || history->design.slots[i].protect))
            thing->guarded_for[actor] = i + 1;
    }
}

static json_t *run_checked(struct history *history, const struct attempt *attempt)
{
    if (!attempt->is_delete)
        lift_guards(history, attempt->actor);
    json_t *report = run_attempt(history, attempt);
    if (has_state(report, "converged"))
        set_guards(history, attempt->actor, report);
    check_all_recorded(&history->world);
    return report;
}

static void drift(struct history *history)
{
    struct world *world = &history->world;
    if (!world->thing_count)
        return;
    struct thing *thing = world->things[world_pick(world, (unsigned)world->thing_count)];
    unsigned choice = world_pick(world, 3);
    if (choice == 0)
        json_put(thing->spec, "colour", json_string("rust"));
    else if (choice == 1 && !thing->gone_at && !world_find_user(world, thing, NOBODY))
        thing->gone_at = world->now;
    else if (choice == 2 && json_object_size(thing->marks))
        json_put(thing->marks, MARK_NODE, NULL);
    json_auto_t *told = json_pack("[s, i]", thing->id, choice);
    trace(history, "drift", told);
}

/* Somebody else makes an object under a name that the stack may want. */
static void squat(struct history *history)
{
    struct world *world = &history->world;
    int slot = (int)world_pick(world, SLOT_COUNT);
    int kind = history->design.slots[slot].kind;
    AUTO_FREE char *name = design_name(&history->design, slot);
    if (!name || world_find_named(world, kind, name))
        return;
    /* An unresolved intent has seen the name free; the rules let it take what appears there. */
    for (int i = 0; i < ACTOR_COUNT; i++) {
        const char *entry_name;
        json_t *entry;
        json_object_foreach (world->actors[i].entries, entry_name, entry)
            if (!json_at(entry, "identity") && text_equal(json_text_at(entry, "key.name"), name))
                return;
    }
    json_auto_t *spec = json_pack("{s:s, s:i, s:s}", "name", name, "shape", 1, "parent", "ground");
    world_add(world, kind, spec, NOBODY);
    trace(history, "squat", spec);
}

static void take_step(struct history *history)
{
    struct world *world = &history->world;
    for (unsigned edits = world_pick(world, 3); edits > 0; edits--)
        design_edit(&history->design, world);
    if (world_pick(world, 4) == 0)
        drift(history);
    if (world_pick(world, 16) == 0)
        squat(history);
    json_auto_t *document = world->is_tracing ? design_document(&history->design) : NULL;
    trace(history, "\ndesign", json_at(document, "spec.resources"));

    struct attempt attempt = {0};
    attempt.actor = history->has_two_holders ? (int)world_pick(world, ACTOR_COUNT) : 0;
    attempt.is_delete = world_pick(world, 6) == 0;
    attempt.adopts = world_pick(world, 2);
    attempt.allows_replacing = world_pick(world, 4);
    attempt.takes_over = history->has_two_holders && world_pick(world, 6) == 0;
    attempt.retains_all = attempt.is_delete && world_pick(world, 4) == 0;
    attempt.never_waits = !history->is_threaded && world_pick(world, 6) == 0;
    world->fault_percent = world_pick(world, 3) == 0 && !history->is_threaded ? 6 : 0;
    world->calls_until_crash = world_pick(world, 3) == 0 ? 1 + (int)world_pick(world, 40) : 0;
    json_decref(run_checked(history, &attempt));

    world->fault_percent = 0;
    world->calls_until_crash = 0;
    world->has_crashed = false;
    /* Two holders that race within the visibility window are beyond what marks can settle. */
    world->now += history->has_two_holders ? VISIBILITY_MS : world_pick(world, VISIBILITY_MS);
}

static const char *id_or(const struct thing *thing, const char *otherwise)
{
    return thing ? thing->id : otherwise;
}

static void check_matches_design(struct history *history, const json_t *report, int index)
{
    const struct design *design = &history->design;
    const struct slot *slot = &design->slots[index];
    const struct thing *thing = thing_of_slot(history, report, index);
    AUTO_FREE char *name = design_name(design, index);
    AUTO_FREE char *colour = text_format("colour-%u", slot->colour);
    const struct thing *used = thing_of_slot(history, report, slot->used);
    const struct thing *peer = thing_of_slot(history, report, design_peer(design, index));
    bool is_right = thing && thing->kind == slot->kind && !thing->gone_at &&
                    thing->ready_at <= history->world.now &&
                    (!name || text_equal(json_text_at(thing->spec, "name"), name)) &&
                    json_integer_value(json_at(thing->spec, "shape")) == slot->shape + 1 &&
                    (!slot->colour || text_equal(json_text_at(thing->spec, "colour"), colour)) &&
                    text_equal(json_text_at(thing->spec, "parent"),
                               id_or(thing_of_slot(history, report, slot->parent), "ground")) &&
                    (!used || text_equal(json_text_at(thing->spec, "uses[0]"), used->id)) &&
                    (!peer || text_equal(json_text_at(thing->spec, "peers[0]"), peer->id));
    if (!is_right)
        world_complain(&history->world, "slot %d is not as designed: %s", index,
                       id_or(thing, "none"));
}

/* Whatever the first holder still has must be a node's object, or retained. */
static void check_nothing_else_is_held(struct history *history, const json_t *outputs)
{
    AUTO_FREE char *ids = json_canonical(outputs);
    const char *name;
    json_t *entry;
    json_object_foreach (history->world.actors[0].entries, name, entry) {
        const char *status = json_text_at(entry, "status");
        AUTO_FREE char *id = json_canonical(json_at(entry, "id"));
        if (status && !text_equal(status, "retained") && !text_equal(status, "released") &&
            !(json_at(entry, "id") && strstr(ids, id)))
            world_complain(&history->world, "the record of %s is left over, %s", id, status);
    }
}

static bool failed_only_by(const json_t *report, const char *kind)
{
    const json_t *errors = json_at(report, "errors");
    for (size_t i = 0; i < json_array_size(errors); i++)
        if (!text_equal(json_text_at(json_array_get(errors, i), "kind"), kind))
            return false;
    return json_array_size(errors) > 0;
}

/* A refusal before any write is a right answer, and so is a delete that the other holder blocks. */
static bool is_rightly_stopped(const struct history *history, const json_t *report)
{
    return json_at(report, "plan") ? history->has_two_holders && failed_only_by(report, "in-use")
                                   : failed_only_by(report, "refused");
}

static void check_is_at_rest(struct history *history)
{
    unsigned writes = history->world.writes;
    json_auto_t *before = json_deep_copy(history->world.actors[0].entries);
    json_auto_t *again = run_checked(history, &(struct attempt){0});
    const json_t *changes = json_at(again, "plan.changes");
    for (size_t i = 0; i < json_array_size(changes); i++)
        if (!text_equal(json_text_at(json_array_get(changes, i), "action"), "none"))
            world_complain(&history->world, "the next plan is not empty");
    if (!has_state(again, "converged") || history->world.writes != writes ||
        !json_is_false(json_at(again, "plan.writes")) ||
        !json_equal(before, history->world.actors[0].entries))
        world_complain(&history->world, "the next apply wrote, or meant to");
}

/* True if the stack converged. */
static bool finish_cleanly(struct history *history)
{
    struct world *world = &history->world;
    const struct attempt willing = {
        .adopts = true, .allows_replacing = true, .takes_over = history->has_two_holders};
    json_auto_t *report = run_checked(history, &willing);
    bool has_converged = has_state(report, "converged");
    if (has_converged) {
        for (int i = 0; i < SLOT_COUNT; i++)
            if (history->design.slots[i].is_present)
                check_matches_design(history, report, i);
        check_nothing_else_is_held(history, json_at(report, "outputs"));
    } else if (!is_rightly_stopped(history, report)) {
        world_complain(world, "a clean run did not converge");
    }
    if (has_converged && !history->has_two_holders)
        check_is_at_rest(history);

    json_auto_t *deletion = run_checked(history, &(struct attempt){.is_delete = true});
    if (has_state(deletion, "deleted"))
        check_nothing_else_is_held(history, NULL);
    else if (!is_rightly_stopped(history, deletion))
        world_complain(world, "a clean delete did not finish");
    return has_converged;
}

struct tally {
    unsigned converged;
    unsigned broken;
};

static void live_through(unsigned seed, bool is_threaded, bool is_tracing, struct tally *tally)
{
    struct history history = {.is_threaded = is_threaded};
    struct world *world = &history.world;
    world_init(world, seed * 0x9E3779B97F4A7C15U);
    world->is_tracing = is_tracing;
    world->longest_delay_ms = is_threaded ? 0 : VISIBILITY_MS - 1;
    history.has_two_holders = world_pick(world, 3) == 0;
    design_make(&history.design, world);

    for (int step = 0; step < STEPS && !world->violation[0]; step++)
        take_step(&history);
    tally->converged += !world->violation[0] && finish_cleanly(&history);
    world_release(world);
    if (!world->violation[0])
        return;
    print_error("MODEL_SEED=%u: %s\n", seed, world->violation);
    assert_true(++tally->broken < MOST_REPORTED);
}

static unsigned setting(const char *name, unsigned otherwise)
{
    const char *text = getenv(name);
    return text ? (unsigned)strtoul(text, NULL, 10) : otherwise;
}

static void every_history_keeps_the_rules(void **state)
{
    struct tally tally = {0};
    unsigned only = setting("MODEL_SEED", 0);
    unsigned count = only ? 0 : setting("MODEL_HISTORIES", HISTORIES);
    if (only)
        live_through(only, false, true, &tally);
    for (unsigned seed = 1; seed <= count; seed++)
        live_through(seed, false, false, &tally);
    /* Histories that reach corners which the first thousands do not. */
    static const unsigned rare_seeds[] = {2711, 2820, 3604, 4945, 5021,
                                          5244, 5267, 5834, 6389, 8699};
    struct tally rare = {0};
    for (size_t i = 0; !only && i < COUNT_OF(rare_seeds); i++)
        live_through(rare_seeds[i], false, false, &rare);

    assert_int_equal(tally.broken + rare.broken, 0);
    print_message("%u of %u histories converged; the rest were rightly stopped\n", tally.converged,
                  count);
    /* An engine that refused everything would break no other rule. */
    assert_true(tally.converged >= count * 2 / 3);
}

static void the_rules_hold_on_several_threads(void **state)
{
    struct tally tally = {0};
    if (setting("MODEL_SEED", 0))
        skip();
    for (unsigned seed = 1; seed <= THREADED_HISTORIES; seed++)
        live_through(seed, true, false, &tally);
    assert_int_equal(tally.broken, 0);
    assert_true(tally.converged >= THREADED_HISTORIES / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_history_keeps_the_rules),
        cmocka_unit_test(the_rules_hold_on_several_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
