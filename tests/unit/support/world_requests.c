/* The writes to Pipes. They can outlast the visibility window, and only a poll tells why one
 * failed. */
#include "base/json.h"
#include "base/lock.h"
#include "tests/unit/support/world_parts.h"

enum { LONGEST_REQUEST_DELAYS = 3 };

bool world_check_is_idle(const struct world *world, const struct thing *thing, struct error *err)
{
    for (size_t i = 0; i < world->request_count; i++)
        if (!world->requests[i].has_ended && world->things[world->requests[i].thing] == thing)
            return error_set(err, ERROR_BUSY, "another request for %s is in progress", thing->id);
    return true;
}

int64_t world_begin_request(struct world *world, const struct thing *thing, struct request request,
                            struct receipt *receipt)
{
    while (world->things[request.thing] != thing)
        request.thing++;
    request.ends_at =
        world->now + 1 +
        world_pick(world, LONGEST_REQUEST_DELAYS * (unsigned)world->longest_delay_ms + 1);
    receipt->handle = json_pack("{s:I}", "request", (json_int_t)world->request_count);
    *APPEND(world->requests, world->request_count) = request;
    return request.ends_at;
}

void world_replay_create(const struct world *world, const struct thing *thing,
                         struct receipt *receipt)
{
    size_t first = 0;
    while (world->things[world->requests[first].thing] != thing)
        first++;
    receipt->handle = json_pack("{s:I}", "request", (json_int_t)first);
}

bool world_poll(const struct call *call, const json_t *identity, struct receipt *receipt,
                struct error *outcome, struct error *err)
{
    struct world *world = ACTOR_OF(call->driver, driver)->world;
    WITH_LOCK(&world->lock);
    if (!world_draw_luck(world, err).replies)
        return false;
    const struct request *request =
        &world->requests[json_integer_value(json_at(receipt->handle, "request"))];
    const struct thing *thing = world->things[request->thing];
    if (!request->has_ended)
        error_format(outcome, ERROR_BUSY, "its request is in progress");
    else if (request->fails)
        error_format(outcome, ERROR_FAILED, "its request failed late");
    if (request->has_ended && request->type == REQUEST_CREATE && world_has(world, thing))
        receipt->object = world_observe(world, thing);
    return true;
}
