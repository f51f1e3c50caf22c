/* Linked into ThreadSanitizer builds only. jansson counts references atomically, but in two ways
 * that ThreadSanitizer takes for races:
 *
 * - It first reads the count plainly, to see whether the value is one of its constants.
 * - It drops counts inside its own library, which is not instrumented, so the free after the last
 *   one seems to follow no other thread's use. That free gets a frame that can be named here. */
#include <jansson.h>

const char *__tsan_default_suppressions(void);
void __real_json_set_alloc_funcs(json_malloc_t allocate, json_free_t release);
void __wrap_json_set_alloc_funcs(json_malloc_t allocate, json_free_t release);

static json_free_t real_release;

const char *__tsan_default_suppressions(void)
{
    return "race_top:^json_incref$\n"
           "race_top:^json_decref$\n"
           "race:^release_for_jansson$\n";
}

static void release_for_jansson(void *memory)
{
    real_release(memory);
}

void __wrap_json_set_alloc_funcs(json_malloc_t allocate, json_free_t release)
{
    real_release = release;
    __real_json_set_alloc_funcs(allocate, release_for_jansson);
}
