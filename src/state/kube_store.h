/* The store that keeps each stack in Secrets of one namespace (kube://NAMESPACE). */
#pragma once
#include "engine/store.h"

struct kube;

/* Sends nothing yet. Borrows `kube` until the store is closed. */
bool kube_store_open(struct kube *kube, const char *namespace, struct store **ret,
                     struct error *err) MUST_CHECK;
