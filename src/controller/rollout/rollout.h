/* A definition's rollout in the running controller. */
#pragma once
#include "controller/runtime.h"

#define CONDITION_ROLLED_OUT "RolledOut"

/* Takes the rollout in `status` as far as it goes, counts the instances, ends the conditions with
 * RolledOut and Ready, and stores it all. Only then do the instances hear of it. *pause is when to
 * come back. */
bool rollout_report(struct controller *controller, struct document *definition, json_t *status,
                    struct pause *pause, struct error *err) MUST_CHECK;

/* Whether some instances may run another revision than `newest` for longer than a moment. */
bool rollout_keeps_older(const json_t *definition, int64_t newest);
