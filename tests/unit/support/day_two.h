/* The tools of day two, each in a random history with faults and crashes: targets, a replacement on
 * request, a rollback after a failure, and a move to another stack and back. */
#pragma once

#include "tests/unit/support/history.h"

/* Converges if it can, uses one tool, and complains to the world of what that must not do. Returns
 * whether the tool did its work, and was not refused. */
bool day_two_take_step(struct history *history);
