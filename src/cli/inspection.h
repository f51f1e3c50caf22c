/* A fresh look at an applied stack. */
#pragma once
#include "cli/services.h"

/* The engine's inspection of the stack that `given` names, with its summary under `summary`; the
 * caller owns it. Errors are recorded in the invocation; NULL if it could not be made at all.
 * `views`, unless it is NULL, gains the members of session_views(). */
json_t *inspection_run(struct invocation *invocation, const char *given, json_t *views);
