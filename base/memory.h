/* Allocation and scope-bound cleanup.
 *
 * These functions never return NULL. Input is bounded by stated limits and every write to the
 * outside world is recorded first, so running out of memory is treated as a kill: the process
 * aborts, and the next run carries on. Everything returned here is released with free(). */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* Runs function(&variable) when the variable goes out of scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(memory_free_at)

/* Defines destructor_at(), for CLEANUP(destructor_at) on a `type *`. */
#define DEFINE_CLEANUP(type, destructor)                                                           \
    __attribute__((unused)) static inline void destructor##_at(__typeof__(type) **pointer)         \
    {                                                                                              \
        if (*pointer)                                                                              \
            destructor(*pointer);                                                                  \
    }

/* Hands a pointer on: yields its value and leaves NULL behind for the cleanup to find. */
#define TAKE(pointer)                                                                              \
    ({                                                                                             \
        __typeof__(pointer) taken_ = (pointer);                                                    \
        (pointer) = NULL;                                                                          \
        taken_;                                                                                    \
    })

/* One zeroed value. */
#define NEW(type) ((type *)memory_allocate(1, sizeof(type)))

/* Adds a zeroed element to a heap array, which may move, and yields its address. The array must
 * only ever have been sized by APPEND, as its capacity is derived from `count`. */
#define APPEND(items, count)                                                                       \
    ((items) = memory_make_room((items), (count), sizeof(__typeof__((items)[0]))),                 \
     &(items)[(count)++])

void *memory_allocate(size_t count, size_t size) NEVER_NULL; /* zeroed */
void *memory_resize(void *block, size_t count, size_t size) NEVER_NULL;
void *memory_make_room(void *items, size_t count, size_t size) NEVER_NULL;

/* Gives free pages back to the system, which the allocator does by itself only while it is busy. */
void memory_trim(void);
/* In bytes. False under a sanitizer, whose allocator does not tell. */
bool memory_in_use(size_t *ret) MUST_CHECK;

static inline void memory_free_at(void *pointer)
{
    free(*(void **)pointer);
}
