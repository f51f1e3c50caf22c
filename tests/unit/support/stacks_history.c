#include "tests/unit/support/stacks_history.h"

#include "base/json.h"
#include "base/text.h"
#include "resource/marks.h"
#include "tests/unit/support/history.h"

#include <stdlib.h>

enum { STEPS = 5 };

static struct stacks_attempt all_in_any_order(struct world *world)
{
    struct stacks_attempt attempt = {.count = ACTOR_COUNT};
    int first = (int)world_pick(world, ACTOR_COUNT);
    int step = world_pick(world, 2) ? 1 : ACTOR_COUNT - 1;
    for (int i = 0; i < ACTOR_COUNT; i++)
        attempt.order[i] = (first + i * step) % ACTOR_COUNT;
    return attempt;
}

/* Takes a name that is free, or deletes the object that has it and makes one of their own; or puts
 * something into a Box. */
static void let_stranger_in(struct stacks *stacks)
{
    struct world *world = &stacks->world;
    int plot = (int)world_pick(world, PLOT_COUNT);
    int kind = stacks->layout.plots[plot].kind;
    AUTO_FREE char *name = layout_name(&stacks->layout, plot);
    struct thing *ours = world_find_named(world, kind, name);
    if (ours && kind == KIND_BOX) {
        json_auto_t *spec = json_pack("{ss}", "box", name);
        world_add(world, KIND_NET, spec, NOBODY);
        history_trace(world, "put in", spec);
        return;
    }
    if (ours && !ours->gone_at && !world_find_user(world, ours, NOBODY))
        ours->gone_at = world->now;
    history_squat(world, kind, name);
}

static void take_step(struct stacks *stacks)
{
    struct world *world = &stacks->world;
    for (unsigned edits = 1 + world_pick(world, 3); edits > 0; edits--)
        layout_edit(&stacks->layout, world);
    if (world_pick(world, 6) == 0)
        let_stranger_in(stacks);

    struct stacks_attempt attempt = all_in_any_order(world);
    attempt.count = world_pick(world, 2) ? ACTOR_COUNT : 1 + (int)world_pick(world, 2);
    attempt.is_delete = world_pick(world, 6) == 0;
    attempt.never_waits = attempt.count == 1 && world_pick(world, 3) == 0;
    world->fault_percent = world_pick(world, 6) == 0 ? 2 : 0;
    world->calls_until_crash = world_pick(world, 4) == 0 ? 1 + (int)world_pick(world, 80) : 0;
    stacks_run(stacks, &attempt);

    world->fault_percent = 0;
    world->calls_until_crash = 0;
    world->has_crashed = false;
    world_wait(world, VISIBILITY_MS);
}

/* The strangers leave, and no file reads what is not there. */
static void tidy_up(struct stacks *stacks)
{
    struct world *world = &stacks->world;
    for (size_t i = 0; i < world->thing_count; i++)
        if (world->things[i]->creator == NOBODY)
            world->things[i]->gone_at = world->things[i]->gone_at ?: world->now;
    for (struct plot *plot = stacks->layout.plots; plot < stacks->layout.plots + PLOT_COUNT; plot++)
        if (!world_find_named(world, KIND_VAULT, plot->read_name))
            plot->reader = NOBODY;
}

static void check_matches_layout(struct stacks *stacks)
{
    const struct layout *layout = &stacks->layout;
    for (int i = 0; i < PLOT_COUNT; i++) {
        const struct thing *thing = stacks_thing_of(stacks, i);
        AUTO_FREE char *name = layout_name(layout, i);
        if (layout_has_object(layout, i) &&
            !(thing && !thing->gone_at && !json_at(thing->marks, MARK_RETAINED) &&
              text_equal(json_text_at(thing->marks, MARK_STACK),
                         world_stack_name(layout->plots[i].stack)) &&
              (!name || text_equal(json_text_at(thing->spec, "name"), name)) &&
              json_integer_value(json_at(thing->spec, "shape")) == layout->plots[i].shape + 1 &&
              json_integer_value(json_at(thing->spec, "port")) == layout_port(layout, i)))
            world_complain(&stacks->world, "plot %d is not as laid out", i);
    }
}

static bool are_in_one_stack(const struct thing *one, const struct thing *other)
{
    return json_same(json_at(one->marks, MARK_STACK), json_at(other->marks, MARK_STACK));
}

static bool is_retained_for_another_stack(const struct stacks *stacks, const struct thing *thing)
{
    for (int i = 0; i < PLOT_COUNT; i++) {
        AUTO_FREE char *name = layout_name(&stacks->layout, i);
        if (json_at(thing->marks, MARK_RETAINED) && layout_has_object(&stacks->layout, i) &&
            text_equal(name, json_text_at(thing->spec, "name")) &&
            !text_equal(json_text_at(thing->marks, MARK_STACK),
                        world_stack_name(stacks->layout.plots[i].stack)))
            return true;
    }
    return false;
}

/* The two limits in docs/reference/lifecycle.md: an object that passes to another stack is still
 * used in the old one, or a Box is replaced while a node names it with no edge. */
static bool lacks_an_edge(const struct stacks *stacks)
{
    const struct world *world = &stacks->world;
    for (size_t i = 0; i < world->thing_count; i++) {
        const struct thing *user = world->things[i];
        const struct thing *used = world_find(world, json_text_at(user->spec, "uses[0]"));
        if (!user->gone_at && used &&
            (!are_in_one_stack(user, used) || is_retained_for_another_stack(stacks, used)))
            return true;
    }
    for (int i = 0; i < PLOT_COUNT; i++) {
        int box = stacks->layout.plots[i].box;
        AUTO_FREE char *name = box == NO_PLOT ? NULL : layout_name(&stacks->layout, box);
        const struct thing *thing = world_find_named(world, KIND_BOX, name);
        if (thing && layout_own_box(&stacks->layout, i) == NO_PLOT &&
            json_integer_value(json_at(thing->spec, "shape")) !=
                stacks->layout.plots[box].shape + 1)
            return true;
    }
    return false;
}

static struct thing *holder_of_port(const struct world *world, int port)
{
    for (size_t i = 0; port && i < world->thing_count; i++)
        if (!world->things[i]->gone_at &&
            json_integer_value(json_at(world->things[i]->spec, "port")) == port)
            return world->things[i];
    return NULL;
}

/* An object took its port along to another stack, which retained it as it was. */
static bool wants_port_of_another_stack(const struct stacks *stacks)
{
    for (int i = 0; i < PLOT_COUNT; i++) {
        const struct thing *holder =
            holder_of_port(&stacks->world, layout_port(&stacks->layout, i));
        if (holder && layout_has_object(&stacks->layout, i) &&
            json_at(holder->marks, MARK_RETAINED) &&
            !text_equal(json_text_at(holder->marks, MARK_STACK),
                        world_stack_name(stacks->layout.plots[i].stack)))
            return true;
    }
    return false;
}

/* A run with no faults either converges, and no write of it meets a port that is taken, or it is
 * refused before any write. */
static bool run_cleanly(struct stacks *stacks)
{
    struct stacks_attempt attempt = all_in_any_order(&stacks->world);
    attempt.adopts = true;
    stacks->world.forbids_clashes = !wants_port_of_another_stack(stacks);
    bool may_fail = !stacks->world.forbids_clashes || lacks_an_edge(stacks);
    enum stacks_end end = stacks_run(stacks, &attempt);
    if (end == STACKS_FAILED && !may_fail)
        world_complain(&stacks->world, "a clean run did not converge");
    if (end == STACKS_DONE)
        check_matches_layout(stacks);
    return end == STACKS_DONE;
}

/* Whether what the plot waits for can be done first: what it depends on, and whatever has its
 * port. That must take another, or leave without anything holding it back. */
static bool has_order(const struct stacks *stacks, int plot, unsigned waiting)
{
    const struct layout *layout = &stacks->layout;
    if (plot == NO_PLOT)
        return true;
    if (waiting & 1U << plot)
        return false;
    waiting |= 1U << plot;
    if (!has_order(stacks, layout_used(layout, plot), waiting) ||
        !has_order(stacks, layout_own_box(layout, plot), waiting))
        return false;

    const struct thing *holder = holder_of_port(&stacks->world, layout_port(layout, plot));
    int other = holder ? json_text_at(holder->marks, MARK_NODE)[1] - '0' : plot;
    if (holder && json_at(holder->marks, MARK_RETAINED))
        return false;
    if (other == plot)
        return true;
    return layout_has_object(layout, other) ? has_order(stacks, other, waiting)
                                            : !holder->guarded_for[layout->plots[plot].stack] &&
                                                  !world_find_user(&stacks->world, holder, NOBODY);
}

/* Other refusals are possible where policies or retained objects are about. */
static bool is_plain(const struct stacks *stacks)
{
    for (size_t i = 0; i < stacks->world.thing_count; i++) {
        const struct thing *thing = stacks->world.things[i];
        for (int j = 0; j < ACTOR_COUNT; j++)
            if (!thing->gone_at && (thing->guarded_for[j] || json_at(thing->marks, MARK_RETAINED)))
                return false;
    }
    return true;
}

/* A plan may refuse to pass ports around only if there is no order in which to do it. */
static void check_ports_pass(struct stacks *stacks)
{
    layout_shuffle_ports(&stacks->layout, &stacks->world);
    bool must_converge = is_plain(stacks);
    for (int i = 0; i < PLOT_COUNT; i++)
        must_converge &= !layout_has_object(&stacks->layout, i) || has_order(stacks, i, 0);
    if (!run_cleanly(stacks) && must_converge)
        world_complain(&stacks->world, "a plan was refused, though the ports had an order");
}

/* A named object that has nothing to do with others moves as it is, whatever its policies. */
static void check_move(struct stacks *stacks)
{
    struct world *world = &stacks->world;
    int index = (int)world_pick(world, PLOT_COUNT);
    struct plot *plot = &stacks->layout.plots[index];
    const struct thing *before = stacks_thing_of(stacks, index);
    bool is_alone = plot->used == NO_PLOT && plot->box == NO_PLOT && plot->reader == NOBODY;
    for (int i = 0; i < PLOT_COUNT; i++)
        is_alone &= stacks->layout.plots[i].used != index && stacks->layout.plots[i].box != index;
    if (!is_alone || !before || plot->kind == KIND_NET)
        return;
    plot->stack = (plot->stack + 1) % ACTOR_COUNT;
    plot->port = 0;
    if (!run_cleanly(stacks) || stacks_thing_of(stacks, index) != before)
        world_complain(world, "%s did not move", before->id);
    tidy_up(stacks);
}

bool stacks_live_through(struct stacks *stacks, unsigned seed)
{
    struct world *world = &stacks->world;
    world_init(world, seed * 0x9E3779B97F4A7C15U);
    world->has_stacks = true;
    world->is_tracing = getenv("MODEL_SEED");
    world->longest_delay_ms = VISIBILITY_MS - 1;
    layout_make(&stacks->layout, world);
    const struct stacks_attempt first = all_in_any_order(world);
    stacks_run(stacks, &first);
    world_wait(world, VISIBILITY_MS);

    for (int step = 0; step < STEPS && !world->violation[0]; step++)
        take_step(stacks);
    tidy_up(stacks);
    if (world->violation[0] || !run_cleanly(stacks))
        return false;
    tidy_up(stacks);
    check_move(stacks);
    if (!world->violation[0])
        check_ports_pass(stacks);
    return true;
}
