/* What the world shares with its driver and its store. */
#pragma once
#include "tests/unit/support/world.h"

#include <stddef.h>

#define ACTOR_OF(pointer, member)                                                                  \
    ((struct actor *)((char *)(pointer)-offsetof(struct actor, member)))

extern const struct driver_ops world_driver_ops;
extern const struct store_ops world_store_ops;

/* Whether a call has its effect, and whether its caller hears of that. */
struct luck {
    bool acts;
    bool replies;
};

/* Sets *err unless the call replies. */
struct luck world_draw_luck(struct world *world, struct error *err);
/* Whether it is not gone yet. */
bool world_has(const struct world *world, const struct thing *thing);

/* world_shown.c: each complains unless the plan that is being applied showed the write. */
void check_create_was_shown(struct world *world, const json_t *marks);
void check_update_was_shown(struct world *world, const struct thing *thing,
                            const struct update *update);
void check_mark_was_shown(struct world *world, const struct thing *thing, const json_t *marks);
void check_delete_was_shown(struct world *world, const struct thing *thing);

/* world_requests.c */

/* ERROR_BUSY while a request for the thing is in progress. */
bool world_check_is_idle(const struct world *world, const struct thing *thing, struct error *err)
    MUST_CHECK;
/* Takes `changes`, which may be NULL, and gives the time at which the request ends. */
int64_t world_begin_request(struct world *world, const struct thing *thing, struct request request,
                            struct receipt *receipt);
/* For a create that is sent again with the token of `thing`. */
void world_replay_create(const struct world *world, const struct thing *thing,
                         struct receipt *receipt);
bool world_poll(const struct call *call, const json_t *identity, struct receipt *receipt,
                struct error *outcome, struct error *err);

/* world_sharing.c: ports, boxes, and what must not be destroyed */
bool world_ports_conflict(const struct call *call, const json_t *held, const json_t *wanted);
/* `token` is that of a create, which may be a repeat; or NULL. */
bool world_check_port_is_free(struct world *world, const json_t *spec, const char *token,
                              struct error *err) MUST_CHECK;
bool world_contents(const struct call *call, const struct object *object, json_t *ret,
                    struct error *err);
/* Complains if it is retained, protected or read by another stack than `actor`. */
void world_check_may_go(struct world *world, const struct thing *thing, int actor);
/* Deletes what a Box holds, and complains of whatever no approved plan deletes. */
void world_empty_box(struct world *world, const struct thing *box);

/* world_driver.c */
struct object *world_observe(const struct world *world, const struct thing *thing) NEVER_NULL;
