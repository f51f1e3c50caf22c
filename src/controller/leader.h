/* Leader election on a Lease. For one thread at a time. */
#pragma once
#include "kube/kube.h"

#include <stdint.h>

enum {
    LEASE_RETRY_MS = 2 * 1000,
    /* A leader that has not renewed for this long must stop: others will soon take it for dead. */
    LEASE_DEADLINE_MS = 10 * 1000,
};

/* Set the first four members, which it borrows, and leave the rest zero. */
struct election {
    struct kube *kube;
    const char *namespace;
    const char *name;
    const char *identity;

    json_t *lease;      /* as last seen */
    int64_t changed_ms; /* when we first saw it so; by our own clock, as others' may be wrong */
};

/* Takes or renews the Lease. ERROR_LOCKED names another holder that is still alive. */
bool election_claim(struct election *election, struct error *err) MUST_CHECK;
/* Hands the Lease back if it is ours, so that a successor need not wait. */
void election_leave(struct election *election);
