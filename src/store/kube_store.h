/* The store that keeps each stack in Secrets of one namespace (kube://NAMESPACE). */
#pragma once
#include "store/store.h"

struct kube;

/* Sends nothing yet. Borrows `kube` until the store is closed. */
bool kube_store_open(struct kube *kube, const char *namespace, struct store **ret,
                     struct error *err) MUST_CHECK;

/* The same store for a process that visits many stacks and seldom writes. A lock costs no request
 * until it is first used to commit or checked; that then fails if anyone has written the stack
 * since it was loaded. A last commit gives it up again in the same way. What was last read or
 * written is trusted for a few seconds. */
bool kube_store_open_optimistic(struct kube *kube, const char *namespace, struct store **ret,
                                struct error *err) MUST_CHECK;
/* Makes the stack's next lock read it afresh. */
void kube_store_forget(struct store *store, const char *stack);
