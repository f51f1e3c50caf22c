#include "graph/base/memory.h"

#include <jansson.h>
#include <malloc.h>
#include <stdbool.h>
#include <string.h>

static void *or_abort(void *block)
{
    if (!block)
        abort();
    return block;
}

void *memory_allocate(size_t count, size_t size)
{
    return or_abort(calloc(count ? count : 1, size ? size : 1));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return or_abort(reallocarray(block, count ? count : 1, size ? size : 1));
}

void *memory_make_room(void *items, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0; /* the capacity is the next power of two */
    if (is_full)
        items = memory_resize(items, count ? count * 2 : 1, size);
    memset((char *)items + count * size, 0, size);
    return items;
}

static void *allocate_for_json(size_t size)
{
    return or_abort(malloc(size));
}

/* Threads here mostly wait, and share their values. A heap for each, as glibc would have it, only
 * multiplies the free space that is kept. Its fast bins only put off merging, which then misses the
 * cache. */
__attribute__((constructor)) static void tune_heap(void)
{
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MXFAST, 0);
#endif
}

/* A JSON value that silently lost a member could be stored, so jansson may not fail either. */
__attribute__((constructor)) static void share_policy_with_jansson(void)
{
    json_set_alloc_funcs(allocate_for_json, free);
}
