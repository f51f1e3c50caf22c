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
