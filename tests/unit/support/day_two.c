#include "tests/unit/support/day_two.h"

#include "base/json.h"
#include "base/slot.h"
#include "base/text.h"
#include "engine/engine.h"
#include "resource/marks.h"
#include "tests/unit/support/check.h"

static const struct attempt WILLING = {.adopts = true, .allows_replacing = true};

static void misbehave(struct world *world)
{
    world->fault_percent = world_pick(world, 4) == 0 ? 6 : 0;
    world->calls_until_crash = world_pick(world, 2) ? 1 + (int)world_pick(world, 60) : 0;
}

static void behave(struct world *world)
{
    world->fault_percent = 0;
    world->calls_until_crash = 0;
    world->has_crashed = false;
    world_wait(world, VISIBILITY_MS);
}

static bool is_there(const struct thing *thing)
{
    return thing && !thing->gone_at;
}

static int pick_slot(struct history *history)
{
    return design_target(&history->design, (int)world_pick(&history->world, SLOT_COUNT));
}

static void mark_needed(const struct design *design, int slot, bool *is_needed)
{
    if (design_target(design, slot) == NO_SLOT || is_needed[slot])
        return;
    is_needed[slot] = true;
    mark_needed(design, design->slots[slot].parent, is_needed);
    mark_needed(design, design->slots[slot].used, is_needed);
    mark_needed(design, design_peer(design, slot), is_needed);
}

/* What is neither a target nor needed by one stays exactly as it is, even if its node has gone. */
static bool apply_target(struct history *history, struct thing *const *before)
{
    struct world *world = &history->world;
    for (int edits = 0; edits < 3; edits++)
        design_edit(&history->design, world);
    int target = pick_slot(history);
    if (target == NO_SLOT)
        return false;
    bool is_needed[SLOT_COUNT] = {0};
    mark_needed(&history->design, target, is_needed);
    json_auto_t *looks = json_array();
    for (int i = 0; i < SLOT_COUNT; i++)
        json_array_append_new(looks, before[i] ? json_pack("[oo]", json_deep_copy(before[i]->spec),
                                                           json_deep_copy(before[i]->marks))
                                               : json_null());
    AUTO_FREE char *node = design_node_id(&history->design, target);
    json_auto_t *targets = json_pack("[s]", node);
    struct attempt attempt = WILLING;
    attempt.targets = targets;
    misbehave(world);
    json_decref(history_run(history, &attempt));
    behave(world);
    json_auto_t *report = history_run(history, &attempt);

    for (int i = 0; i < SLOT_COUNT; i++) {
        json_auto_t *look = before[i] ? json_pack("[OO]", before[i]->spec, before[i]->marks) : NULL;
        if (before[i] && !is_needed[i] &&
            (!is_there(before[i]) || !json_equal(look, json_array_get(looks, (size_t)i))))
            world_complain(world, "%s is no target, and was changed", before[i]->id);
    }
    bool is_done = report_has_state(report, "partial");
    if (report_has_state(report, "converged") ||
        (is_done && !is_there(history_thing_of(history, report, target))))
        world_complain(world, "a partial apply ended as it should not");
    return is_done;
}

static bool replace_one(struct history *history, struct thing *const *before)
{
    struct world *world = &history->world;
    int slot = pick_slot(history);
    if (slot == NO_SLOT)
        return false;
    AUTO_FREE char *node = design_node_id(&history->design, slot);
    json_auto_t *nodes = json_pack("[s]", node);
    struct attempt attempt = {.allows_replacing = world_pick(world, 3), .replace = nodes};
    size_t old_count = world->thing_count;
    misbehave(world);
    json_auto_t *report = history_run(history, &attempt);
    behave(world);
    unsigned runs = 1;
    for (; runs < 2 && !report_has_state(report, "converged"); runs++)
        slot_take(&report, history_run(history, &attempt));

    unsigned made = 0;
    for (size_t i = old_count; i < world->thing_count; i++)
        made += text_equal(json_text_at(world->things[i]->marks, MARK_NODE), node);
    if (made > runs)
        world_complain(world, "%u runs replaced %s %u times", runs, node, made);
    for (int i = 0; i < SLOT_COUNT && !attempt.allows_replacing; i++)
        if (before[i] && before[i]->kind == KIND_VAULT && !is_there(before[i]))
            world_complain(world, "%s lost its data without consent", before[i]->id);
    bool is_done = report_has_state(report, "converged");
    if (is_done && history_thing_of(history, report, slot) == before[slot])
        world_complain(world, "%s was not replaced", node);
    return is_done;
}

/* Without consent nothing goes first, so every object of the good revision has to come back. */
static bool fail_and_roll_back(struct history *history, struct thing *const *before)
{
    struct world *world = &history->world;
    const struct design good = history->design;
    for (int edits = 0; edits < 3; edits++)
        design_edit(&history->design, world);
    int poisoned = pick_slot(history), squatted = pick_slot(history);
    if (poisoned == NO_SLOT) {
        history->design = good;
        return false;
    }
    history->design.slots[poisoned].colour = POISON_COLOUR;
    size_t old_count = world->thing_count;
    if (squatted != NO_SLOT) {
        AUTO_FREE char *name = design_name(&history->design, squatted);
        history_squat(world, history->design.slots[squatted].kind, name);
    }
    struct attempt attempt = {
        .adopts = true, .allows_replacing = world_pick(world, 2), .last_good = &good};
    misbehave(world);
    json_auto_t *report = history_run(history, &attempt);
    behave(world);
    if (!report_has_state(report, "converged"))
        slot_take(&report, history_run(history, &attempt));
    history->design = good;

    for (size_t i = old_count; i < world->thing_count && !attempt.allows_replacing; i++) {
        const struct thing *thing = world->things[i];
        if (!is_there(thing) && (thing->creator == NOBODY || thing->kind == KIND_VAULT))
            world_complain(world, "a rollback deleted %s", thing->id);
    }
    bool is_done = report_has_state(report, "converged") && json_at(report, "isRollback");
    for (int i = 0; i < SLOT_COUNT; i++) {
        if (before[i] && !is_there(before[i]) && !attempt.allows_replacing)
            world_complain(world, "%s went before its successor was accepted", before[i]->id);
        if (is_done && is_there(before[i]) && !attempt.allows_replacing &&
            history_thing_of(history, report, i) != before[i])
            world_complain(world, "the rollback did not return to %s", before[i]->id);
    }
    return is_done;
}

/* Whether it is done; *is_refused, whether a rule stopped its plan. */
static bool relocate(struct world *world, int from, int to, const json_t *nodes, bool *is_refused)
{
    static const char *const names[] = {"default/model", "default/other"};
    struct registry registries[2];
    struct engine engines[2];
    struct session *sessions[2] = {0};
    struct error err;
    bool ok = true;
    for (int i = 0; i < 2; i++) {
        registry_init(&registries[i], ROUTE_DIRECT, &world->actors[i].driver, NULL, NULL);
        engines[i] = (struct engine){
            .registry = &registries[i], .store = &world->actors[i].store, .clock = &world->clock};
        ok = ok && session_open(&engines[i], names[i], "test", &sessions[i], &err);
    }
    const struct relocation relocation = {sessions[from], sessions[to], nodes, false};
    const struct run_options options = {.parallelism = 1, .visibility_ms = VISIBILITY_MS};
    AUTO_REPORT *plan = ok ? engine_plan_relocation(&relocation, &options) : NULL;
    AUTO_REPORT *done = plan && report_is_ok(plan) ? engine_relocate(&relocation, &options) : NULL;
    json_auto_t *told = plan ? report_to_json(done ?: plan) : NULL;
    history_trace(world, "move", json_at(told, "errors") ?: json_null());
    *is_refused = !done && text_equal(json_text_at(told, "errors[0].kind"), "refused");
    session_close(sessions[0]);
    session_close(sessions[1]);
    history_check_all_recorded(world);
    return done && report_is_ok(done);
}

static bool move_there_and_back(struct history *history, struct thing *const *before)
{
    struct world *world = &history->world;
    int slot = pick_slot(history);
    AUTO_FREE char *node = slot == NO_SLOT ? NULL : design_node_id(&history->design, slot);
    json_auto_t *nodes = node && world_pick(world, 2) ? json_pack("{ss}", node, node) : NULL;
    size_t old_count = world->thing_count;
    for (int from = 0; from < 2; from++) {
        misbehave(world);
        bool is_refused;
        relocate(world, from, !from, nodes, &is_refused);
        behave(world);
        bool is_done = relocate(world, from, !from, nodes, &is_refused);
        /* A part may not leave without the retained objects that need it. */
        if (is_refused && from == 0 && nodes)
            return false;
        if (!is_done)
            world_complain(world, "a move did not finish");
        const char *holder = json_text_at(world->actors[!from].entries, "stack.holder");
        for (int i = 0; i < SLOT_COUNT; i++)
            if (before[i] && before[i]->kind != KIND_LINK && (!nodes || i == slot) &&
                !text_equal(json_text_at(before[i]->marks, MARK_HOLDER), holder))
                world_complain(world, "%s has not got its new stack's marks", before[i]->id);
    }
    unsigned writes = world->writes;
    json_auto_t *report = history_run(history, &(struct attempt){0});
    if (!report_has_state(report, "converged") || world->writes != writes ||
        world->thing_count != old_count)
        world_complain(world, "the stack is not as it was before the moves");
    return true;
}

bool day_two_take_step(struct history *history)
{
    static bool (*const tools[])(struct history *, struct thing *const *) = {
        apply_target, replace_one, fail_and_roll_back, move_there_and_back};
    json_auto_t *report = history_run(history, &WILLING);
    if (!report_has_state(report, "converged"))
        return false;
    struct thing *before[SLOT_COUNT];
    for (int i = 0; i < SLOT_COUNT; i++)
        before[i] = history_thing_of(history, report, i);
    return tools[world_pick(&history->world, COUNT_OF(tools))](history, before);
}
