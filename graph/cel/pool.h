/* Owns things that all end together. Start it as {0}. */
#pragma once
#include "base/memory.h"

struct cel_pool {
    struct cel_pool_entry *newest;
    size_t bytes; /* roughly, of all that it has been given */
};

/* Zeroed. */
void *cel_pool_allocate(struct cel_pool *pool, size_t count, size_t size) NEVER_NULL;
/* NUL-terminated. */
char *cel_pool_copy(struct cel_pool *pool, const char *text, size_t length) NEVER_NULL;
/* Takes over `object`, which holds about `size` bytes, and returns it. */
void *cel_pool_adopt(struct cel_pool *pool, void *object, size_t size, void (*destroy)(void *));
void cel_pool_release(struct cel_pool *pool);
