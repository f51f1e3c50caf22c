/* A small cloud and its stores, in memory, that misbehave on a seed and keep their own time.
 *
 * Its kinds, all of group model.test, cover the ways in which real ones differ:
 *
 *   Net    no natural key, and nothing stops a second create
 *   Vault  named, holds data, and its create succeeds on one that exists
 *   Role   named, and cannot be marked in its create
 *   Link   named, and can never be marked
 *   Pipe   named; it answers each write with a handle, and carries it out or fails it later
 *   Topic  named, and a later one of the same name has the same id
 *   Box    named; deleting it deletes whatever has its name as `box`
 *
 * Their specs have name, shape, parent and box (fixed), and colour, port, uses and peers (not). No
 * two objects have the same port. `parent` and `uses` hold ids; `peerNames` names other nodes,
 * perhaps in a cycle, and fills `peers`. The colour POISON is refused for good, each kind doing so
 * in another way. */
#pragma once
#include "engine/engine.h"

#include <pthread.h>

#define MODEL_API_VERSION "model.test/v1"
#define POISON "colour-3"

enum { KIND_NET, KIND_VAULT, KIND_ROLE, KIND_LINK, KIND_PIPE, KIND_TOPIC, KIND_BOX, KIND_COUNT };
enum { ACTOR_COUNT = 3, HOLDER_COUNT = 2, NOBODY = -1 };

struct thing {
    char id[16];
    int kind;
    json_t *spec;
    json_t *marks;
    char *token; /* of the create that made it */
    int creator; /* an actor, or NOBODY */
    int writer;  /* who last set its references */
    int64_t visible_at;
    int64_t ready_at;
    int64_t gone_at; /* 0 until it is deleted */
    bool is_stuck;   /* no delete works */
    /* 1 + the slot whose policy forbids that actor to delete it; -1 while that is not stored. */
    int guarded_for[ACTOR_COUNT];
    bool is_read_by[ACTOR_COUNT];
    bool is_doomed; /* the approved plan of some stack deletes it */
};

/* A write to a Pipe. */
struct request {
    enum { REQUEST_CREATE, REQUEST_UPDATE, REQUEST_DELETE } type;
    size_t thing; /* its index */
    json_t *changes;
    int64_t ends_at;
    bool fails;
    bool has_ended;
};

/* One holder of the one stack, or one of several stacks: its state, and a way into the world. */
struct actor {
    struct driver driver;
    struct store store;
    struct store_lock lock;
    struct world *world;
    json_t *entries;
};

struct world {
    struct clock_source clock;
    pthread_mutex_t lock;
    uint64_t random;
    int64_t now;
    struct thing **things;
    size_t thing_count;
    struct request *requests;
    size_t request_count;
    struct actor actors[ACTOR_COUNT];

    bool has_stacks;      /* each actor is a stack of its own, in one store */
    bool forbids_clashes; /* no write may ask for a port that is taken */
    bool is_awkward;      /* designs may have Pipes and POISON */
    const json_t *shown;  /* borrowed: the changes of the plan that is being applied; may be NULL */
    unsigned fault_percent;
    int64_t longest_delay_ms; /* before a new object is visible or ready, or a deleted one gone */
    int calls_until_crash;    /* 0: never. Afterwards every call fails, to no effect */
    bool has_crashed;
    unsigned writes;
    char violation[256]; /* the first broken rule that the world saw */
    bool is_tracing;
};

extern const struct catalog model_catalog;

void world_init(struct world *world, uint64_t seed);
/* Into one that has not been initialised. */
void world_copy(struct world *copy, const struct world *world);
void world_release(struct world *world);

/* A number below `bound`. */
unsigned world_pick(struct world *world, unsigned bound);
void world_complain(struct world *world, const char *format, ...) PRINTF_LIKE(2, 3);
/* Moves the clock on, and ends the requests that are due. */
void world_wait(struct world *world, int64_t duration_ms);
const char *world_kind_name(int kind);
const char *world_stack_name(int actor);

/* Copies `spec`. The world owns its things. */
struct thing *world_add(struct world *world, int kind, const json_t *spec, int creator);
struct thing *world_find_named(const struct world *world, int kind, const char *name);
struct thing *world_find(const struct world *world, const char *id);
/* Any thing that has not been deleted and refers to this one, or NULL. */
struct thing *world_find_user(const struct world *world, const struct thing *used, int writer);
