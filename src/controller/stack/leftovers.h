/* Children that kro made for an instance and that we never adopted, as when the instance was
 * already being deleted at the takeover. No stored record names them. */
#pragma once
#include "driver/driver.h"

struct kube;

/* Gives records of them for the run's `unrecorded`, in which each depends on those that kro made
 * before it; the caller owns them. One whose annotations, or whose instance's, ask to keep it is
 * left out. */
bool leftovers_find(struct kube *kube, struct driver *driver, const json_t *instance, json_t **ret,
                    struct error *err) MUST_CHECK;
