/* `spec.approval: manual`. A plan is approved by its digest. As carrying it out takes many passes,
 * each with a plan of its own, what was approved is kept with the stack until it is done. */
#pragma once
#include "engine/engine.h"

/* Whether `plan` may be carried out. Fails only if an approval cannot be recorded. */
bool approval_check(struct session *session, const json_t *object, const json_t *plan, bool *ret,
                    struct error *err) MUST_CHECK;
/* The stack has converged, or is deleted. */
bool approval_finish(struct session *session, struct error *err) MUST_CHECK;
