/* Finds stacks in the Kubernetes store by the labels of their heads, and labels the heads that an
 * older stackctl wrote. Safe to use from several threads. Results are as in store/store.h. */
#pragma once
#include "store/kube_secrets.h"

#include <pthread.h>

/* Borrows the storage, and needs no release. */
struct kube_index {
    const struct secret_storage *storage;
    _Atomic bool may_write;
    int64_t trust_ms; /* see kube_index_note_write() */

    pthread_mutex_t scan_lock;
    int64_t complete_until_ms; /* how long every head is believed to have its labels */

    pthread_mutex_t write_lock;
    uint64_t written_version; /* the newest that was noted */
    int64_t written_until_ms;
};

#define KUBE_INDEX_INITIALIZER(of)                                                                 \
    {                                                                                              \
        .storage = (of), .scan_lock = PTHREAD_MUTEX_INITIALIZER,                                   \
        .write_lock = PTHREAD_MUTEX_INITIALIZER                                                    \
    }

/* Tells of a head that was just written. For `trust_ms`, readers may then come from the server's
 * cache, as of that write or later. Without the cache, a server may read every Secret of the
 * namespace from etcd to answer a selector. */
void kube_index_note_write(struct kube_index *index, const json_t *head);

bool kube_index_named(struct kube_index *index, const char *last_part, json_t **ret,
                      struct error *err) MUST_CHECK;
bool kube_index_readers(struct kube_index *index, const char *stack, json_t **candidates,
                        json_t **unreadable, struct error *err) MUST_CHECK;
