#include "store/s3_lock.h"

#include "base/digest.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/thread.h"
#include "store/entries.h"
#include "store/s3_readers.h"
#include "store/stopwatch.h"

#include <stdatomic.h>

enum { LOCK_ID_BYTES = 16, ROUND_LIMIT = 8, LOOKS_PER_LIFE = 12 };

/* Shares of the lock's life. It is trusted for less than all, to leave time for a request to land.
 */
#define RENEWAL_SHARE 0.25
#define TRUSTED_SHARE 0.66

struct s3_lock {
    struct store_lock base;
    const struct s3_folder *folder;
    char *stack;
    json_t *claim; /* what the object's `lock` is while it is ours */
    int64_t life_ms;
    pthread_t renewer;
    struct latch released;
    struct s3_reader reader;

    struct stopwatch written; /* since the last write that arrived set out */
    _Atomic bool is_lost;

    pthread_mutex_t mutex; /* held while writing, and guards the version */
    struct s3_version version;
};

static void lock_free(struct s3_lock *lock)
{
    s3_reader_release(&lock->reader);
    s3_version_release(&lock->version);
    pthread_mutex_destroy(&lock->mutex);
    json_decref(lock->claim);
    free(lock->stack);
    free(lock);
}
DEFINE_CLEANUP(struct s3_lock, lock_free)

static bool is_younger_than(const struct s3_lock *lock, double share)
{
    return (double)stopwatch_elapsed_ms(&lock->written) < (double)lock->life_ms * share;
}

static bool write_once(struct s3_lock *lock, const json_t *changes, const json_t *claim,
                       struct error *err)
{
    struct stopwatch sent = stopwatch_start();
    json_auto_t *entries = json_copy(lock->version.entries);
    entries_apply_changes(entries, changes);
    if (!s3_replace(lock->folder, lock->stack, &lock->version, entries, claim, err))
        return false;
    stopwatch_set(&lock->written, sent);
    return true;
}

static bool report_lost(struct s3_lock *lock, struct error *err)
{
    lock->is_lost = true;
    const char *successor = json_text_at(lock->version.lock, "who");
    error_format(err, ERROR_LOCKED, "the lock on %s %s%s", lock->stack,
                 successor ? "has passed to " : "was lost", successor ? successor : "");
    return error_hint(err, "it expired or was taken away; running again is safe");
}

static bool report_restless(const char *stack, struct error *err)
{
    return error_set(err, ERROR_LOCKED, "%s is being written by others", stack);
}

/* A conflict need not mean that the lock is lost: a write that we gave up on may have arrived. */
static bool write_as_holder(struct s3_lock *lock, const json_t *changes, const json_t *claim,
                            struct error *err)
{
    WITH_LOCK(&lock->mutex);
    for (int round = 0; round < ROUND_LIMIT; round++) {
        if (!json_equal(lock->version.lock, lock->claim))
            return report_lost(lock, err);
        if (write_once(lock, changes, claim, err))
            return true;
        if (err->kind != ERROR_CONFLICT)
            return false;
    }
    return report_restless(lock->stack, err);
}

static void *renew_until_released(void *context)
{
    struct s3_lock *lock = context;
    while (!latch_wait(&lock->released, lock->life_ms / LOOKS_PER_LIFE) && !lock->is_lost) {
        struct error ignored; /* the next check or commit meets it again, if it lasts */
        if (!is_younger_than(lock, RENEWAL_SHARE))
            write_as_holder(lock, NULL, lock->claim, &ignored);
    }
    return NULL;
}

static bool check_free(const struct s3_version *version, const char *stack, struct error *err)
{
    json_int_t seconds = json_integer_value(json_at(version->lock, "seconds"));
    if (!version->lock || version->age_seconds > seconds)
        return true;
    error_format(err, ERROR_LOCKED, "%s is locked by %s", stack,
                 json_text_at(version->lock, "who"));
    return error_hint(err, "wait for it; a dead process's lock expires within %lld seconds",
                      seconds);
}

static bool acquire(struct s3_lock *lock, struct error *err)
{
    if (!s3_read(lock->folder, lock->stack, &lock->version, err))
        return false;
    if (!lock->version.etag)
        s3_readers_start(lock->folder);
    for (int round = 0; round < ROUND_LIMIT; round++) {
        if (!check_free(&lock->version, lock->stack, err))
            return false;
        /* While there is nothing to lose by it, find out whether the service can be trusted. */
        if (write_once(lock, NULL, lock->claim, err))
            return json_object_size(lock->version.entries) ||
                   s3_check_conditions(lock->folder, lock->stack, &lock->version, err);
        if (err->kind != ERROR_CONFLICT)
            return false;
    }
    return report_restless(lock->stack, err);
}

bool s3_lock_take(const struct s3_folder *folder, const char *stack, const char *who, int seconds,
                  struct store_lock **ret, struct error *err)
{
    AUTO_FREE char *id = random_hex(LOCK_ID_BYTES);
    AUTO_FREE char *name = text_mend_utf8(who);
    CLEANUP(lock_free_at) struct s3_lock *lock = NEW(struct s3_lock);
    lock->folder = folder;
    lock->stack = text_copy(stack);
    lock->claim = json_pack("{s:s, s:s, s:i}", "id", id, "who", name, "seconds", seconds);
    lock->reader = (struct s3_reader){
        .stacks = folder, .name = lock->stack, .id = json_text_at(lock->claim, "id")};
    lock->life_ms = (int64_t)seconds * 1000;
    lock->released = (struct latch)LATCH_INITIALIZER;
    pthread_mutex_init(&lock->mutex, NULL);
    if (!acquire(lock, err))
        return false;
    lock->renewer = thread_start(renew_until_released, lock);
    *ret = &TAKE(lock)->base;
    return true;
}

const char *s3_lock_stack(const struct store_lock *base)
{
    return ((const struct s3_lock *)base)->stack;
}

json_t *s3_lock_entries(struct store_lock *base)
{
    struct s3_lock *lock = (struct s3_lock *)base;
    WITH_LOCK(&lock->mutex);
    return json_incref(lock->version.entries);
}

bool s3_lock_commit(struct store_lock *base, const json_t *changes, struct error *err)
{
    struct s3_lock *lock = (struct s3_lock *)base;
    json_auto_t *before = s3_lock_entries(base);
    json_auto_t *wanted = json_copy(before);
    entries_apply_changes(wanted, changes);
    if (!s3_reader_prepare(&lock->reader, before, wanted, err) ||
        !write_as_holder(lock, changes, lock->claim, err))
        return false;
    /* It differs from `wanted` if a commit that we gave up on has arrived. */
    json_auto_t *after = s3_lock_entries(base);
    s3_reader_finish(&lock->reader, after);
    return true;
}

bool s3_lock_check(struct store_lock *base, struct error *err)
{
    struct s3_lock *lock = (struct s3_lock *)base;
    /* After a pause, a write that goes through proves that nobody took the lock meanwhile. */
    for (int round = 0; round < ROUND_LIMIT; round++) {
        if (!lock->is_lost && is_younger_than(lock, TRUSTED_SHARE))
            return true;
        if (!write_as_holder(lock, NULL, lock->claim, err))
            return false;
    }
    error_format(err, ERROR_STATE, "S3 answers too slowly to keep the lock on %s", lock->stack);
    return error_hint(err, "add a longer ?lock-seconds=N to --state");
}

void s3_lock_release(struct store_lock *base)
{
    struct s3_lock *lock = (struct s3_lock *)base;
    latch_open(&lock->released);
    pthread_join(lock->renewer, NULL);
    struct error ignored; /* the lock then lapses by itself */
    write_as_holder(lock, NULL, NULL, &ignored);
    lock_free(lock);
}

bool s3_lock_break(const struct s3_folder *folder, const char *stack, struct error *err)
{
    AUTO_VERSION version = {0};
    if (!s3_read(folder, stack, &version, err))
        return false;
    /* Only the lock that was found is broken, not that of someone who came after. */
    json_auto_t *found = json_share(version.lock);
    for (int round = 0; round < ROUND_LIMIT; round++) {
        if (!json_equal(version.lock, found) ||
            s3_replace(folder, stack, &version, version.entries, NULL, err))
            return true;
        if (err->kind != ERROR_CONFLICT)
            return false;
    }
    return report_restless(stack, err);
}
