/* What a request proves itself with: fixed, read from a file, or given by a plugin or a callback.
 */
#pragma once
#include "base/single_flight.h"

#include <pthread.h>
#include <stdint.h>

/* Gives a token that the caller frees, good for ten minutes or more. */
typedef bool kube_token_source(void *context, char **ret, struct error *err);

struct kube_credentials {
    kube_token_source *source; /* optional; takes the place of the configured user */
    void *context;

    struct single_flight renewing;
    pthread_mutex_t lock; /* for what follows */
    json_t *current;
    int64_t expires_ms;
};

/* Gives {token?, certificatePEM?, keyPEM?}, renewed if it is due. The caller owns the reference. */
bool kube_credentials_get(struct kube_credentials *credentials, const json_t *config, json_t **ret,
                          struct error *err) MUST_CHECK;
/* The server turned `rejected` away, so the next request asks the source again. */
void kube_credentials_reject(struct kube_credentials *credentials, const json_t *rejected);
