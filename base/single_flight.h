/* Lets threads that need the same thing at the same time share one request for it. Calls for
 * different keys never wait for each other. */
#pragma once
#include "base/error.h"
#include "base/table.h"

#include <pthread.h>

struct single_flight {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    struct table running;
    size_t waiting; /* threads, for another's flight */
};

#define SINGLE_FLIGHT_INITIALIZER                                                                  \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER                       \
    }

/* Leaves what it fetches where all who share it will look. */
typedef bool flight_work(void *context, const char *key, struct error *err);

/* Runs `work`, unless it is running for this key already: then waits for that, and has its result.
 * `is_own`, which may be NULL, tells which. What another fetched may date from before the call. */
bool single_flight_do(struct single_flight *flights, const char *key, flight_work *work,
                      void *context, bool *is_own, struct error *err) MUST_CHECK;
/* None may be running. */
void single_flight_release(struct single_flight *flights);
