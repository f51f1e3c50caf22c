/* A random stack of the world's kinds, and random edits to it. */
#pragma once
#include "tests/unit/support/world.h"

enum { SLOT_COUNT = 6, NO_SLOT = -1, POISON_COLOUR = 3 };

/* A place for one node. It refers only to earlier slots, but for `peer`. */
struct slot {
    bool is_present;
    int kind;
    unsigned id_version;   /* a change is a move */
    unsigned name_version; /* 0 leaves the name to be generated */
    unsigned shape;
    unsigned colour; /* 0 leaves it out */
    int parent;
    int used;
    int peer;
    bool retain;
    bool protect;
};

struct design {
    struct slot slots[SLOT_COUNT];
    bool has_cycles;
};

void design_make(struct design *design, struct world *world);
void design_edit(struct design *design, struct world *world);

/* The slot that a reference leads to, or NO_SLOT if that is absent or cannot be referred to. */
int design_target(const struct design *design, int slot);
int design_peer(const struct design *design, int slot);

/* The caller owns these. */
char *design_node_id(const struct design *design, int slot);
char *design_name(const struct design *design, int slot);
json_t *design_document(const struct design *design);
