/* The things of the world, its luck and its clock. */
#include "base/json.h"
#include "base/text.h"
#include "tests/unit/support/world_parts.h"

#include <stdio.h>

unsigned world_pick(struct world *world, unsigned bound)
{
    world->random = world->random * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(world->random >> 33) % bound;
}

void world_complain(struct world *world, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    if (!world->violation[0])
        text_copy_into(world->violation, sizeof world->violation, text);
}

bool world_has(const struct world *world, const struct thing *thing)
{
    return !thing->gone_at || world->now < thing->gone_at;
}

struct thing *world_add(struct world *world, int kind, const json_t *spec, int creator)
{
    struct thing *thing = NEW(struct thing);
    *thing = (struct thing){.kind = kind,
                            .spec = json_deep_copy(spec),
                            .marks = json_object(),
                            .creator = creator,
                            .writer = creator};
    snprintf(thing->id, sizeof thing->id, "%s-%u", world_kind_name(kind),
             (unsigned)world->thing_count);
    if (kind == KIND_TOPIC)
        snprintf(thing->id, sizeof thing->id, "Topic-%s", json_text_at(spec, "name"));
    *APPEND(world->things, world->thing_count) = thing;
    return thing;
}

struct thing *world_find(const struct world *world, const char *id)
{
    for (size_t i = 0; i < world->thing_count; i++)
        if (text_equal(world->things[i]->id, id) && world_has(world, world->things[i]))
            return world->things[i];
    return NULL;
}

struct thing *world_find_named(const struct world *world, int kind, const char *name)
{
    for (size_t i = 0; name && i < world->thing_count; i++) {
        struct thing *thing = world->things[i];
        if (thing->kind == kind && world_has(world, thing) &&
            text_equal(json_text_at(thing->spec, "name"), name))
            return thing;
    }
    return NULL;
}

struct thing *world_find_user(const struct world *world, const struct thing *used, int writer)
{
    for (size_t i = 0; i < world->thing_count; i++) {
        struct thing *user = world->things[i];
        if (user != used && world_has(world, user) &&
            (writer == NOBODY || user->writer == writer) &&
            (text_equal(json_text_at(user->spec, "parent"), used->id) ||
             json_strings_have(json_at(user->spec, "uses"), used->id) ||
             json_strings_have(json_at(user->spec, "peers"), used->id)))
            return user;
    }
    return NULL;
}

struct luck world_draw_luck(struct world *world, struct error *err)
{
    bool crashes_now = world->calls_until_crash && --world->calls_until_crash == 0;
    bool was_dead = world->has_crashed;
    world->has_crashed |= crashes_now;
    if (!world->has_crashed && world_pick(world, 100) >= world->fault_percent)
        return (struct luck){true, true};

    bool acts = !was_dead && world_pick(world, 2);
    bool is_certain = !acts && !world->has_crashed && world_pick(world, 2);
    error_format(err, is_certain ? ERROR_UNAVAILABLE : ERROR_UNCERTAIN, "injected fault");
    return (struct luck){acts, false};
}

static int64_t on_now(struct clock_source *clock)
{
    return ((struct world *)clock)->now;
}

static void end_request(struct world *world, struct request *request)
{
    struct thing *thing = world->things[request->thing];
    request->has_ended = true;
    if (!request->fails)
        json_object_update(thing->spec, request->changes);
    /* Only some failed creates are rolled back. */
    else if (request->type == REQUEST_CREATE &&
             json_integer_value(json_at(thing->spec, "shape")) == 1)
        thing->gone_at = thing->gone_at ?: request->ends_at;
}

void world_wait(struct world *world, int64_t duration_ms)
{
    world->now += duration_ms;
    for (size_t i = 0; i < world->request_count; i++)
        if (!world->requests[i].has_ended && world->requests[i].ends_at <= world->now)
            end_request(world, &world->requests[i]);
}

static void on_sleep(struct clock_source *clock, int64_t duration)
{
    world_wait((struct world *)clock, duration);
}

void world_init(struct world *world, uint64_t seed)
{
    *world = (struct world){.clock = {on_now, on_sleep}, .random = seed, .now = 1000000000};
    pthread_mutex_init(&world->lock, NULL);
    for (size_t i = 0; i < ACTOR_COUNT; i++) {
        struct actor *actor = &world->actors[i];
        *actor = (struct actor){
            {&world_driver_ops}, {&world_store_ops, NULL}, {&actor->store}, world, json_object()};
    }
}

void world_copy(struct world *copy, const struct world *world)
{
    world_init(copy, world->random);
    copy->now = world->now;
    copy->is_awkward = world->is_awkward;
    copy->is_tracing = world->is_tracing;
    copy->longest_delay_ms = world->longest_delay_ms;
    for (size_t i = 0; i < world->thing_count; i++) {
        struct thing *thing = *APPEND(copy->things, copy->thing_count) = NEW(struct thing);
        *thing = *world->things[i];
        thing->spec = json_deep_copy(thing->spec);
        thing->marks = json_deep_copy(thing->marks);
        thing->token = thing->token ? text_copy(thing->token) : NULL;
    }
    for (size_t i = 0; i < world->request_count; i++) {
        *APPEND(copy->requests, copy->request_count) = world->requests[i];
        json_incref(world->requests[i].changes);
    }
    for (size_t i = 0; i < ACTOR_COUNT; i++)
        json_object_update(copy->actors[i].entries, world->actors[i].entries);
}

void world_release(struct world *world)
{
    for (size_t i = 0; i < world->thing_count; i++) {
        json_decref(world->things[i]->spec);
        json_decref(world->things[i]->marks);
        free(world->things[i]->token);
        free(world->things[i]);
    }
    free(world->things);
    for (size_t i = 0; i < world->request_count; i++)
        json_decref(world->requests[i].changes);
    free(world->requests);
    for (size_t i = 0; i < ACTOR_COUNT; i++)
        json_decref(world->actors[i].entries);
    pthread_mutex_destroy(&world->lock);
}
