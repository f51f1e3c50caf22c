/* One random history of several stacks that share a world: nodes move between them, they read each
 * other, policies come and go, ports pass from node to node, and strangers reuse names. */
#pragma once

#include "tests/unit/support/stacks_run.h"

/* Whether its last runs converged. What went wrong is in the world, which the caller releases. */
bool stacks_live_through(struct stacks *stacks, unsigned seed);
