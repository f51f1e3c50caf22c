/* One writer's hold on a stack in the Kubernetes store. From its first write until it is released,
 * a thread renews it; left alone, it lapses. Safe to use from several threads. */
#pragma once
#include "store/kube_secrets.h"

struct claim;

/* Sends nothing, and shares `head`. ERROR_LOCKED if the head shows a live holder. */
bool claim_new(const struct secret_storage *storage, const json_t *head, const char *who,
               struct claim **ret, struct error *err) MUST_CHECK;
/* Frees the claim. Gives the head as it left it, or NULL if that is not known. */
json_t *claim_release(struct claim *claim);

/* Writes the claim unless it is certain to last a while yet. Once another writer has been at the
 * head, this and claim_commit() fail with ERROR_LOCKED. */
bool claim_ensure(struct claim *claim, struct error *err) MUST_CHECK;
/* With `lets_go` the head names no holder afterwards, until the claim is next used. */
bool claim_commit(struct claim *claim, const json_t *changes, bool lets_go, struct error *err)
    MUST_CHECK;

/* A new reference to the head on which the next write will build. */
json_t *claim_head(struct claim *claim);

/* A new head that names no holder. */
json_t *head_unlocked(const json_t *head);
