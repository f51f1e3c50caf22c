/* StackPolicy: rules in CEL over every change. Once filled, a set never changes and may be shared
 * between threads. */
#pragma once
#include "engine/run/options.h"

#define POLICY_API_VERSION "stackctl.dev/v1alpha1"
#define POLICY_KIND "StackPolicy"

struct policy_set;

struct policy_set *policy_set_new(void) NEVER_NULL;
void policy_set_free(struct policy_set *set);
DEFINE_CLEANUP(struct policy_set, policy_set_free)

/* Adds one StackPolicy, sharing it. Appends {path, message, hint?} to `problems` for each mistake.
 * A policy with mistakes stays in the set and denies every write, so that a typing error never
 * switches a rule off. */
bool policy_set_add(struct policy_set *set, const json_t *document, json_t *problems) MUST_CHECK;

/* For `struct engine`. Lives as long as the set. */
const struct reviewer *policy_set_reviewer(const struct policy_set *set);
