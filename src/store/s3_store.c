#include "store/s3_store.h"

#include "base/json.h"
#include "base/lock.h"
#include "base/table.h"
#include "base/text.h"
#include "store/s3_lock.h"
#include "store/s3_readers.h"

#include <string.h>

#define SCHEME "s3://"
#define LOCK_OPTION "lock-seconds="

enum { USUAL_LOCK_SECONDS = 30, SHORTEST_LOCK_SECONDS = 2, LONGEST_LOCK_SECONDS = 3600 };

struct s3_store {
    struct store base;
    struct s3_folder folder;
    char *location;
    int lock_seconds;
    _Atomic bool has_locked;
    _Atomic bool is_indexed;

    pthread_mutex_t mutex;
    struct table held; /* this process's locks, by stack */
};

static const struct s3_folder *folder_of(const struct store *store)
{
    return &((const struct s3_store *)store)->folder;
}

/* Taking a lock has read the stack, and only its holder writes it. NULL if it is not ours. */
static json_t *held_entries(struct s3_store *store, const char *stack)
{
    WITH_LOCK(&store->mutex);
    struct store_lock *held = table_get(&store->held, stack);
    json_auto_t *entries = held ? s3_lock_entries(held) : NULL;
    return json_deep_copy(entries);
}

static bool load(struct store *store, const char *stack, json_t **ret, struct error *err)
{
    AUTO_VERSION version = {.entries = held_entries((struct s3_store *)store, stack)};
    if (!version.entries && !s3_read(folder_of(store), stack, &version, err))
        return false;
    *ret = TAKE(version.entries);
    return true;
}

static bool list(struct store *store, json_t **ret, struct error *err)
{
    json_auto_t *names = NULL;
    if (!s3_list(folder_of(store), &names, err))
        return false;
    json_auto_t *stacks = json_array();
    size_t index;
    json_t *name;
    json_array_foreach (names, index, name) {
        AUTO_VERSION version = {0};
        if (!s3_read(folder_of(store), json_string_value(name), &version, err) &&
            !version.is_damaged)
            return false;
        if (version.is_damaged || json_object_size(version.entries))
            json_array_append(stacks, name);
    }
    *ret = json_incref(stacks);
    return true;
}

/* S3 cannot pick keys by how they end. */
static bool list_named(struct store *store, const char *last_part, json_t **ret, struct error *err)
{
    return s3_list(folder_of(store), ret, err);
}

static bool readers(struct store *base, const char *stack, json_t **candidates, json_t **unreadable,
                    struct error *err)
{
    struct s3_store *store = (struct s3_store *)base;
    return s3_readers_find(&store->folder, stack, store->has_locked, &store->is_indexed, candidates,
                           unreadable, err);
}

static bool lock(struct store *base, const char *stack, const char *who, struct store_lock **ret,
                 struct error *err)
{
    struct s3_store *store = (struct s3_store *)base;
    if (!s3_lock_take(&store->folder, stack, who, store->lock_seconds, ret, err))
        return false;
    (*ret)->store = base;
    store->has_locked = true;
    WITH_LOCK(&store->mutex);
    table_remove(&store->held, stack); /* one that has lapsed */
    table_put(&store->held, s3_lock_stack(*ret), *ret);
    return true;
}

static void forget(struct s3_store *store, const struct store_lock *held)
{
    WITH_LOCK(&store->mutex);
    if (table_get(&store->held, s3_lock_stack(held)) == held)
        table_remove(&store->held, s3_lock_stack(held));
}

static void unlock(struct store_lock *held)
{
    forget((struct s3_store *)held->store, held);
    s3_lock_release(held);
}

static bool break_lock(struct store *store, const char *stack, struct error *err)
{
    return s3_lock_break(folder_of(store), stack, err);
}

static void close_store(struct store *base)
{
    struct s3_store *store = (struct s3_store *)base;
    table_release(&store->held);
    pthread_mutex_destroy(&store->mutex);
    free(store->folder.bucket);
    free(store->folder.prefix);
    free(store->location);
    free(store);
}

static const struct store_ops operations = {
    .list = list,
    .list_named = list_named,
    .load = load,
    .readers = readers,
    .lock = lock,
    .commit = s3_lock_commit,
    .check = s3_lock_check,
    .unlock = unlock,
    .break_lock = break_lock,
    .close = close_store,
};

static bool parse_options(const char *options, int *ret, struct error *err)
{
    char *end = NULL;
    long seconds = USUAL_LOCK_SECONDS;
    if (text_starts_with(options, LOCK_OPTION))
        seconds = strtol(options + strlen(LOCK_OPTION), &end, 10);
    if (options &&
        (!end || *end || seconds < SHORTEST_LOCK_SECONDS || seconds > LONGEST_LOCK_SECONDS))
        return error_set(err, ERROR_INVALID,
                         "the only option of an S3 store is ?" LOCK_OPTION "N, from %d to %d",
                         SHORTEST_LOCK_SECONDS, LONGEST_LOCK_SECONDS);
    *ret = (int)seconds;
    return true;
}

/* However the slashes are written, one folder has one location. `path` is used up. */
static char *prefix_of(char *path)
{
    AUTO_BUFFER prefix = {0};
    while (path) {
        const char *part = strsep(&path, "/");
        if (*part)
            buffer_printf(&prefix, "%s/", part);
    }
    return buffer_take(&prefix);
}

bool s3_store_open(struct aws_client *client, const char *url, struct store **ret,
                   struct error *err)
{
    AUTO_FREE char *copy = text_mend_utf8(url);
    char *options = copy + (text_starts_with(url, SCHEME) ? strlen(SCHEME) : strlen(copy));
    char *path = strsep(&options, "?");
    const char *bucket = strsep(&path, "/");
    if (!*bucket)
        return error_set(err, ERROR_INVALID, "\"%s\" is not of the form s3://BUCKET/PREFIX", url);
    int lock_seconds;
    if (!parse_options(options, &lock_seconds, err))
        return false;

    struct s3_store *store = NEW(struct s3_store);
    store->folder = (struct s3_folder){client, text_copy(bucket), prefix_of(path), S3_STACKS};
    store->location = text_format(SCHEME "%s/%s", bucket, store->folder.prefix);
    store->lock_seconds = lock_seconds;
    pthread_mutex_init(&store->mutex, NULL);
    store->base = (struct store){&operations, store->location};
    *ret = &store->base;
    return true;
}
