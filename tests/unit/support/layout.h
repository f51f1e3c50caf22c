/* Random stacks that share one world, and random edits to them. */
#pragma once

#include "tests/unit/support/world.h"

enum { PLOT_COUNT = 8, NO_PLOT = -1, PORTS_IN_A_STACK = 4 };

/* A place for one node, which may pass from stack to stack. It refers only to earlier plots. */
struct plot {
    int stack; /* an actor, or NOBODY if the node is absent */
    bool is_skipped;
    int kind;
    unsigned name_version;
    unsigned shape;
    unsigned port; /* 0 is none; only Roles have one */
    int used;      /* counts only within a stack */
    int box;       /* counts only if that is a Box */
    bool retain;
    bool protect;
    int reader;         /* a stack that reads the Vault of `read_name`, or NOBODY */
    char read_name[16]; /* it stays when the plot is renamed, as another team's file would */
    bool is_read_as_external;
};

struct layout {
    struct plot plots[PLOT_COUNT];
};

void layout_make(struct layout *layout, struct world *world);
void layout_edit(struct layout *layout, struct world *world);
/* Edits only which Roles there are, and their ports. */
void layout_shuffle_ports(struct layout *layout, struct world *world);

/* Whether the plot's node is in its stack, and not skipped for its own condition or another's. */
bool layout_has_object(const struct layout *layout, int plot);
/* The plots that it names by an expression, or NO_PLOT. */
int layout_used(const struct layout *layout, int plot);
int layout_own_box(const struct layout *layout, int plot);
/* Stacks have ports of their own, as nothing orders two stacks' writes. 0 if it has none. */
int layout_port(const struct layout *layout, int plot);
bool layout_reads(const struct layout *layout, int plot, int stack);

/* The caller owns these. A Net has no name. */
char *layout_name(const struct layout *layout, int plot);
json_t *layout_document(const struct layout *layout, int stack) NEVER_NULL;
