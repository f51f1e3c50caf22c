/* Finding out what came of a create or an adoption whose answer is not in the record. */
#pragma once
#include "engine/run/task.h"

/* Leaves it SUPERSEDED with the identity of its object, GONE, or as it is if one could yet appear.
 * It may then have a handle. `may_give_up` is the user's consent to an orphan. */
bool intent_resolve(struct task *task, struct record *intent, bool may_give_up, struct error *err)
    MUST_CHECK;
void intent_bind(struct run *run, struct record *intent, const struct object *object);
/* Whether the service has forgotten its token, and would take a repeat for another create. */
bool intent_has_expired(const struct run *run, const struct kind *kind,
                        const struct record *intent);
/* Always false. For an intent that is_untraced. */
bool intent_refuse_untraced(const struct record *intent, struct error *err);
