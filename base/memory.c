#include "base/memory.h"

#include <jansson.h>
#include <jemalloc/jemalloc.h>
#include <stdint.h>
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

/* Threads here are many, mostly wait, and share their values. A heap or a large cache for each
 * would only multiply the free space that is kept: with jemalloc's defaults, a busy controller
 * takes half as much memory again. */
const char *malloc_conf = "narenas:1,tcache_max:128,tcache_nslots_small_max:20,"
                          "dirty_decay_ms:1000";

/* A sanitizer brings its own allocator. */
#pragma weak mallctl

void memory_trim(void)
{
    if (mallctl)
        mallctl("arena.0.purge", NULL, NULL, NULL, 0);
}

bool memory_in_use(size_t *ret)
{
    uint64_t epoch = 1; /* writing it brings the figures up to date */
    return mallctl && mallctl("epoch", NULL, NULL, &epoch, sizeof(epoch)) == 0 &&
           mallctl("stats.allocated", ret, &(size_t){sizeof(*ret)}, NULL, 0) == 0;
}

/* A JSON value that silently lost a member could be stored, so jansson may not fail either. */
__attribute__((constructor)) static void share_policy_with_jansson(void)
{
    json_set_alloc_funcs(allocate_for_json, free);
}
