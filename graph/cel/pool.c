#include "graph/cel/pool.h"

#include <string.h>

struct cel_pool_entry {
    struct cel_pool_entry *older;
    void *object;
    void (*destroy)(void *);
};

void *cel_pool_adopt(struct cel_pool *pool, void *object, size_t size, void (*destroy)(void *))
{
    struct cel_pool_entry *entry = NEW(struct cel_pool_entry);
    *entry = (struct cel_pool_entry){pool->newest, object, destroy};
    pool->newest = entry;
    pool->bytes += sizeof *entry + size;
    return object;
}

void *cel_pool_allocate(struct cel_pool *pool, size_t count, size_t size)
{
    return cel_pool_adopt(pool, memory_allocate(count, size), count * size, free);
}

char *cel_pool_copy(struct cel_pool *pool, const char *text, size_t length)
{
    char *copy = cel_pool_allocate(pool, length + 1, 1);
    if (length)
        memcpy(copy, text, length);
    return copy;
}

void cel_pool_release(struct cel_pool *pool)
{
    while (pool->newest) {
        struct cel_pool_entry *entry = pool->newest;
        pool->newest = entry->older;
        entry->destroy(entry->object);
        free(entry);
    }
}
