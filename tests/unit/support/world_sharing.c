/* Where the objects of several nodes and stacks meet: ports, boxes and readers. */
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "resource/marks.h"
#include "tests/unit/support/world.h"
#include "tests/unit/support/world_parts.h"

static json_int_t port_of(const json_t *spec)
{
    return json_integer_value(json_at(spec, "port"));
}

bool world_ports_conflict(const struct call *call, const json_t *held, const json_t *wanted)
{
    json_int_t port = port_of(json_at(held, "spec"));
    return port && port == port_of(json_at(wanted, "spec"));
}

bool world_check_port_is_free(struct world *world, const json_t *spec, const char *token,
                              struct error *err)
{
    for (size_t i = 0; port_of(spec) && i < world->thing_count; i++) {
        const struct thing *holder = world->things[i];
        if (!world_has(world, holder) || port_of(holder->spec) != port_of(spec) ||
            (token && text_equal(holder->token, token)))
            continue;
        if (world->forbids_clashes)
            world_complain(world, "a write asked for the port that %s has", holder->id);
        return error_set(err, ERROR_INVALID, "%s has that port", holder->id);
    }
    return true;
}

static bool is_inside(const struct thing *thing, const char *box_name)
{
    return !thing->gone_at && text_equal(json_text_at(thing->spec, "box"), box_name);
}

bool world_contents(const struct call *call, const struct object *object, json_t *ret,
                    struct error *err)
{
    struct world *world = ACTOR_OF(call->driver, driver)->world;
    WITH_LOCK(&world->lock);
    if (!world_draw_luck(world, err).replies)
        return false;
    for (size_t i = 0; i < world->thing_count; i++) {
        const struct thing *thing = world->things[i];
        if (is_inside(thing, json_text_at(object->key, "name")))
            json_array_append_new(ret, json_pack("{ss, ss, so}", "kind",
                                                 world_kind_name(thing->kind), "id", thing->id,
                                                 "marks", json_deep_copy(thing->marks)));
    }
    return true;
}

void world_check_may_go(struct world *world, const struct thing *thing, int actor)
{
    if (json_at(thing->marks, MARK_RETAINED) || thing->guarded_for[actor])
        world_complain(world, "delete of %s, which is retained or protected", thing->id);
    for (int i = 0; i < ACTOR_COUNT; i++)
        if (i != actor && thing->is_read_by[i])
            world_complain(world, "delete of %s, which %s reads", thing->id, world_stack_name(i));
}

void world_empty_box(struct world *world, const struct thing *box)
{
    for (size_t i = 0; box->kind == KIND_BOX && i < world->thing_count; i++) {
        struct thing *thing = world->things[i];
        if (!is_inside(thing, json_text_at(box->spec, "name")))
            continue;
        if (!thing->is_doomed)
            world_complain(world, "delete of %s, which holds %s", box->id, thing->id);
        for (int j = 0; j < ACTOR_COUNT; j++)
            if (text_equal(json_text_at(thing->marks, MARK_STACK), world_stack_name(j)))
                world_check_may_go(world, thing, j);
        thing->gone_at = box->gone_at;
    }
}
