/* Holds a mutex until the end of the enclosing scope. */
#pragma once
#include "graph/base/memory.h"

#include <pthread.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): this is a declaration, not an expression */
#define WITH_LOCK(mutex)                                                                           \
    __attribute__((unused)) CLEANUP(lock_release_at) pthread_mutex_t *held_ = lock_acquire(mutex)

static inline pthread_mutex_t *lock_acquire(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void lock_release_at(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}
