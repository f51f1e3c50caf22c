/* What a run is doing, on standard error: live on a terminal, else as timestamped lines. */
#pragma once
#include "base/memory.h"

#include <jansson.h>

struct progress;

struct progress *progress_start(const json_t *plan) NEVER_NULL;
/* Takes a change as the engine's `observe` gives it, from any thread. */
void progress_report(struct progress *progress, const json_t *change);
void progress_stop(struct progress *progress);
DEFINE_CLEANUP(struct progress, progress_stop)
