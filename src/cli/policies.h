/* The policies of one invocation: from --policy, from among its files, and from a saved plan. */
#pragma once
#include "cli/invocation.h"
#include "policy/policy.h"

/* Start it as {0}. It owns its members. */
struct policies {
    struct policy_set *set;
    json_t *documents; /* of all that are in the set */
};

#define AUTO_POLICIES CLEANUP(policies_release) struct policies

/* These record every mistake in the invocation. policies_load() comes first, and reads --policy. */
bool policies_load(struct policies *policies, struct invocation *invocation) MUST_CHECK;
bool policies_add(struct policies *policies, struct invocation *invocation, const json_t *documents)
    MUST_CHECK;
void policies_release(struct policies *policies);
