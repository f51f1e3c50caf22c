/* Random histories of edits, applies, deletes, drift, faults and crashes, by one holder or two,
 * or of several stacks.
 *
 * The world checks each write as it comes: nothing foreign is changed, and nothing retained,
 * protected or still in use is deleted, and nothing is done that the plan did not show. This file
 * checks what is left after each run, and that a clean run converges. MODEL_SEED=N replays one
 * history aloud; MODEL_HISTORIES=N runs more, after MODEL_SKIP=N, and MODEL_TEST=PATTERN picks
 * tests. */
#include "base/json.h"
#include "base/slot.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/history.h"
#include "tests/unit/support/stacks_history.h"

#include "tests/unit/support/day_two.h"
#include <stdio.h>
#include <string.h>

enum {
    HISTORIES = 250, /* enough for the sanitizers; `make test-slow` runs thousands, optimised */
    THREADED_HISTORIES = 40,
    STEPS = 7,
    MOST_PASSES = 400,
    MOST_REPORTED = 12
};

static const char *id_or(const struct thing *thing, const char *otherwise)
{
    return thing ? thing->id : otherwise;
}

static void check_matches_design(struct history *history, const json_t *report, int index)
{
    const struct design *design = &history->design;
    const struct slot *slot = &design->slots[index];
    const struct thing *thing = history_thing_of(history, report, index);
    AUTO_FREE char *name = design_name(design, index);
    AUTO_FREE char *colour = text_format("colour-%u", slot->colour);
    const struct thing *used = history_thing_of(history, report, slot->used);
    const struct thing *peer = history_thing_of(history, report, design_peer(design, index));
    bool is_right = thing && thing->kind == slot->kind && !thing->gone_at &&
                    thing->ready_at <= history->world.now &&
                    (!name || text_equal(json_text_at(thing->spec, "name"), name)) &&
                    json_integer_value(json_at(thing->spec, "shape")) == slot->shape + 1 &&
                    (!slot->colour || text_equal(json_text_at(thing->spec, "colour"), colour)) &&
                    text_equal(json_text_at(thing->spec, "parent"),
                               id_or(history_thing_of(history, report, slot->parent), "ground")) &&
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
    json_auto_t *again = history_run(history, &(struct attempt){0});
    const json_t *changes = json_at(again, "plan.changes");
    for (size_t i = 0; i < json_array_size(changes); i++)
        if (!text_equal(json_text_at(json_array_get(changes, i), "action"), "none"))
            world_complain(&history->world, "the next plan is not empty");
    if (!report_has_state(again, "converged") || history->world.writes != writes ||
        !json_is_false(json_at(again, "plan.writes")) ||
        !json_equal(before, history->world.actors[0].entries))
        world_complain(&history->world, "the next apply wrote, or meant to");
}

/* True if the stack converged. */
static bool finish_cleanly(struct history *history)
{
    struct world *world = &history->world;
    history->meddles = false;
    for (size_t i = 0; i < world->thing_count; i++)
        world->things[i]->is_stuck = false;
    for (int i = 0; i < SLOT_COUNT; i++)
        history->design.slots[i].colour %= POISON_COLOUR;
    /* A request that is still to fail would fail the run that waits for it. */
    for (size_t i = 0; i < world->request_count; i++)
        if (world->requests[i].fails && !world->requests[i].has_ended)
            world_wait(world, world->requests[i].ends_at - world->now);

    const struct attempt willing = {
        .adopts = true, .allows_replacing = true, .takes_over = history->has_two_holders};
    json_auto_t *report = history_run(history, &willing);
    bool has_converged = report_has_state(report, "converged");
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

    json_auto_t *deletion = history_run(history, &(struct attempt){.is_delete = true});
    if (report_has_state(deletion, "deleted"))
        check_nothing_else_is_held(history, NULL);
    else if (!is_rightly_stopped(history, deletion))
        world_complain(world, "a clean delete did not finish");
    return has_converged;
}

/* New objects get their ids and generated names by the order of creation, so those are left out. */
static json_t *name_of(const struct world *world, size_t old_count, const char *id)
{
    for (size_t i = old_count; i < world->thing_count; i++) {
        const struct thing *thing = world->things[i];
        if (text_equal(thing->id, id))
            return json_sprintf("new %s %s %.6s", world_kind_name(thing->kind),
                                json_text_at(thing->marks, MARK_NODE) ?: "",
                                json_text_at(thing->spec, "name") ?: "");
    }
    return json_string(id);
}

/* How a run has ended: its state, its errors, and every object that there is. The caller frees it.
 */
static char *describe_end(const struct world *world, size_t old_count, const json_t *report)
{
    json_auto_t *lines = json_pack("[O]", json_at(report, "state"));
    const json_t *errors = json_at(report, "errors");
    for (size_t i = 0; i < json_array_size(errors); i++)
        json_array_append_new(lines,
                              json_sprintf("error: %s %s",
                                           json_text_at(json_array_get(errors, i), "node") ?: "",
                                           json_text_at(json_array_get(errors, i), "kind")));
    for (size_t i = 0; i < world->thing_count; i++) {
        const struct thing *thing = world->things[i];
        if (thing->gone_at)
            continue;
        json_auto_t *traits =
            json_pack("[o, O?, O?, O?, O?, o?, o?, o?]", name_of(world, old_count, thing->id),
                      json_at(thing->marks, MARK_HOLDER) ? json_at(thing->marks, MARK_NODE) : NULL,
                      json_at(thing->marks, MARK_RETAINED), json_at(thing->spec, "shape"),
                      json_at(thing->spec, "colour"),
                      name_of(world, old_count, json_text_at(thing->spec, "parent")),
                      name_of(world, old_count, json_text_at(thing->spec, "uses[0]")),
                      name_of(world, old_count, json_text_at(thing->spec, "peers[0]")));
        AUTO_FREE char *line = json_canonical(traits);
        json_array_append_new(lines, json_string(line));
    }
    json_auto_t *sorted = json_strings_sorted(lines);
    return json_strings_join(sorted, "\n");
}

/* Whether the run did more than refuse its plan. */
static bool finish_both_ways(struct history *history)
{
    struct world *world = &history->world;
    history->meddles = false;
    history_edit(history);
    struct attempt attempt = history_pick_attempt(history);
    size_t old_count = world->thing_count;
    struct history other = {.design = history->design, .has_two_holders = history->has_two_holders};
    world_copy(&other.world, world);

    attempt.never_waits = false;
    json_auto_t *waited = history_run(history, &attempt);
    attempt.never_waits = true;
    attempt.epoch = "its own"; /* or it would carry on an earlier pass of the history */
    json_auto_t *passed = history_run(&other, &attempt);
    for (int pass = 1; pass < MOST_PASSES && json_is_true(json_at(passed, "isWaiting")); pass++) {
        world_wait(&other.world, 100 + world_pick(&other.world, VISIBILITY_MS / 2));
        slot_take(&passed, history_run(&other, &attempt));
    }

    AUTO_FREE char *expected = describe_end(world, old_count, waited);
    AUTO_FREE char *found = describe_end(&other.world, old_count, passed);
    if (world->is_tracing)
        printf("one run:\n%s\n\npasses:\n%s\n", expected, found);
    if (other.world.violation[0])
        world_complain(world, "%s", other.world.violation);
    if (!text_equal(expected, found))
        world_complain(world, "passes ended otherwise than one run");
    world_release(&other.world);
    return json_at(waited, "plan");
}

/* True if some tool did its work. */
static bool finish_with_day_two(struct history *history)
{
    history->has_two_holders = false;
    bool has_worked = false;
    for (int step = 0; step < 3 && !history->world.violation[0]; step++)
        has_worked |= day_two_take_step(history);
    if (!history->world.violation[0])
        finish_cleanly(history);
    return has_worked;
}

/* A family of histories. MODEL_SEED counts through them in turn. */
struct family {
    unsigned first_seed;
    bool is_awkward;
    bool is_threaded;
    bool (*finish)(struct history *history);
};

enum { SEEDS_IN_A_FAMILY = 10 * 1000 * 1000 };
static const struct family PLAIN = {0, false, false, finish_cleanly};
static const struct family AWKWARD = {SEEDS_IN_A_FAMILY, true, false, finish_cleanly};
static const struct family IN_PASSES = {2 * SEEDS_IN_A_FAMILY, true, false, finish_both_ways};
static const struct family THREADED = {0, false, true, finish_cleanly};

static const struct family STACKS = {3 * SEEDS_IN_A_FAMILY, false, false, NULL};

static const struct family DAY_TWO = {4 * SEEDS_IN_A_FAMILY, false, false, finish_with_day_two};

struct tally {
    unsigned finished;
    unsigned broken;
};

static void count_end(struct tally *tally, unsigned seed, struct world *world, bool has_finished)
{
    tally->finished += has_finished;
    world_release(world);
    if (!world->violation[0])
        return;
    print_error("MODEL_SEED=%u: %s\n", seed, world->violation);
    assert_true(++tally->broken < MOST_REPORTED);
}

static void live_through(const struct family *family, unsigned seed, struct tally *tally)
{
    if (family == &STACKS) {
        struct stacks stacks;
        bool has_finished = stacks_live_through(&stacks, seed);
        count_end(tally, seed, &stacks.world, has_finished);
        return;
    }
    struct history history = {.is_threaded = family->is_threaded};
    struct world *world = &history.world;
    history_begin(&history, seed, family->is_awkward);
    int steps = family == &IN_PASSES ? (int)(seed % STEPS) : family == &DAY_TWO ? 0 : STEPS;
    for (int step = 0; step < steps && !world->violation[0]; step++)
        history_take_step(&history);
    count_end(tally, seed, world, !world->violation[0] && family->finish(&history));
}

static unsigned setting(const char *name, unsigned otherwise)
{
    const char *text = getenv(name);
    return text ? (unsigned)strtoul(text, NULL, 10) : otherwise;
}

/* `rare_seeds` end with 0, and reach corners which the first hundreds do not. */
static void check_family(const struct family *family, const unsigned *rare_seeds,
                         const char *finish)
{
    struct tally tally = {0};
    unsigned only = setting("MODEL_SEED", 0);
    unsigned count = only ? 0 : setting("MODEL_HISTORIES", HISTORIES);
    if (only && only - family->first_seed < SEEDS_IN_A_FAMILY)
        live_through(family, only, &tally);
    for (unsigned seed = 1; seed <= count; seed++)
        live_through(family, family->first_seed + setting("MODEL_SKIP", 0) + seed, &tally);
    struct tally rare = {0};
    for (const unsigned *seed = rare_seeds; !only && *seed; seed++)
        live_through(family, family->first_seed + *seed, &rare);
    assert_int_equal(tally.broken + rare.broken, 0);
    print_message("%u of %u histories %s; the rest were rightly stopped\n", tally.finished, count,
                  finish);
    /* An engine that refused everything would break no other rule. */
    assert_true(tally.finished >= count * 2 / 3);
}

static void every_history_keeps_the_rules(void **state)
{
    static const unsigned rare_seeds[] = {2711, 2820, 3604, 3885, 4945,  5021, 5244,
                                          5267, 5834, 6389, 8699, 14401, 0};
    check_family(&PLAIN, rare_seeds, "converged");
}

/* With refusals, late failures, and a world that changes between a plan and its apply. */
static void an_apply_does_only_what_its_plan_showed(void **state)
{
    static const unsigned rare_seeds[] = {3369, 4578, 5589, 6391, 7354, 8754, 12504, 14394, 0};
    check_family(&AWKWARD, rare_seeds, "converged");
}

static void many_passes_end_as_one_run_does(void **state)
{
    static const unsigned rare_seeds[] = {784, 2562, 2719, 3068, 3122, 0};
    check_family(&IN_PASSES, rare_seeds, "were applied both ways");
}

static void several_stacks_destroy_nothing_that_has_to_stay(void **state)
{
    static const unsigned rare_seeds[] = {357, 655, 1680, 2912, 5217, 94667, 0};
    check_family(&STACKS, rare_seeds, "converged");
}

static void the_tools_of_day_two_keep_the_rules(void **state)
{
    static const unsigned rare_seeds[] = {142, 584, 2256, 0};
    check_family(&DAY_TWO, rare_seeds, "used a tool");
}

static void the_rules_hold_on_several_threads(void **state)
{
    struct tally tally = {0};
    if (setting("MODEL_SEED", 0))
        skip();
    for (unsigned seed = 1; seed <= THREADED_HISTORIES; seed++)
        live_through(&THREADED, seed, &tally);
    assert_int_equal(tally.broken, 0);
    assert_true(tally.finished >= THREADED_HISTORIES / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_history_keeps_the_rules),
        cmocka_unit_test(an_apply_does_only_what_its_plan_showed),
        cmocka_unit_test(many_passes_end_as_one_run_does),
        cmocka_unit_test(several_stacks_destroy_nothing_that_has_to_stay),
        cmocka_unit_test(the_tools_of_day_two_keep_the_rules),
        cmocka_unit_test(the_rules_hold_on_several_threads),
    };
    cmocka_set_test_filter(getenv("MODEL_TEST"));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
