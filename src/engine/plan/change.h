/* Putting differences into a change, safe to show. */
#pragma once
#include "engine/run/task.h"

/* A value is hidden if it lies at one of `secret_paths`, or `sent` has a hash for it. */
void change_set_fields(struct task *task, const struct comparison *comparison,
                       const json_t *secret_paths, const json_t *sent);
