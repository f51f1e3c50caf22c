/* Children that kro made for an instance and that we never adopted, as when the instance was
 * already being deleted at the takeover. No record names them. */
#pragma once
#include "engine/engine.h"

struct kube;

/* Deletes the latest of them, in kro's own order, and then says ERROR_BUSY until none is left.
 * One whose annotations, or whose instance's, ask to keep it is left alone. */
bool leftovers_delete(struct kube *kube, const struct reviewer *reviewer, const json_t *instance,
                      struct error *err) MUST_CHECK;
