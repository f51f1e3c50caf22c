/* A stack's name is its identity, so one that is renamed in its file would be made anew. */
#pragma once

#include "cli/inputs.h"
#include "cli/services.h"
#include "deploy/deployment.h"

/* Warns of each new stack that looks like a living one which the files no longer hold. */
void renames_notice(struct services *services, const struct inputs *inputs,
                    const struct deployment *deployment);
