/* Holds a mutex until the end of the enclosing scope. */
#pragma once
#include "base/memory.h"
#include "base/thread.h"

#include <pthread.h>

#define WITH_LOCK(mutex)                                                                           \
    held_lock held_ __attribute__((unused, cleanup(lock_release_at))) = lock_acquire(mutex)

typedef pthread_mutex_t *held_lock;

static inline pthread_mutex_t *lock_acquire(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void lock_release_at(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}
