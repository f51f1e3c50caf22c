/* A fresh look at an applied stack. */
#pragma once
#include "cli/services.h"

/* The engine's inspection of the stack that `given` names, with its `summary`, borrowed from the
 * `stacks` of the invocation's result. Errors are recorded there; NULL if it could not be made at
 * all. `views`, unless it is NULL, gains the members of session_views(). */
const json_t *inspection_run(struct invocation *invocation, const char *given, json_t *views);
