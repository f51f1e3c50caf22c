/* Lets threads that need the same thing at the same time share one request for it. Errands for
 * different keys never wait for each other. */
#pragma once
#include "base/error.h"
#include "base/table.h"

#include <pthread.h>

struct errands {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    struct table running;
};

#define ERRANDS_INITIALIZER                                                                        \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER                       \
    }

/* Leaves what it fetches where all who share it will look. */
typedef bool errand_work(void *context, const char *key, struct error *err);

/* Runs `work`, unless it is running for this key already: then waits for that, and has its result.
 * `is_own`, which may be NULL, tells which. What another fetched may date from before the call. */
bool errands_share(struct errands *errands, const char *key, errand_work *work, void *context,
                   bool *is_own, struct error *err) MUST_CHECK;
/* None may be running. */
void errands_release(struct errands *errands);
