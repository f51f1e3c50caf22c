#include "store/kube_store.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/table.h"
#include "base/text.h"
#include "kube/metadata.h"
#include "store/kube_claim.h"
#include "store/kube_index.h"

enum { MEMORY_MS = 5 * 1000 };

/* What this process knows of a stack's head without asking. */
struct memory {
    char *stack;
    json_t *head;
    bool is_locked;   /* then the head is the one that the lock's next write builds on */
    int64_t until_ms; /* else how long it is believed */
};

struct kube_store {
    struct store store;
    struct secret_storage storage;
    struct kube_index index;
    char *namespace;
    bool is_optimistic;

    pthread_mutex_t location_lock;
    char *address;  /* the location, for as long as the namespace does not exist */
    char *location; /* with the namespace's UID, which a restored copy does not have */

    pthread_mutex_t memory_lock;
    struct table memories;
    int64_t next_purge_ms;
};

struct kube_lock {
    struct store_lock lock;
    char *stack;
    struct claim *claim;
};

static struct kube_store *store_of(const struct store *store)
{
    return (struct kube_store *)store;
}

static bool fail(const struct kube_store *self, const char *stack, struct error *err)
{
    if (err->kind == ERROR_LOCKED)
        return false;
    err->kind = ERROR_STATE;
    return stack ? error_wrap(err, "the state of %s in %s", stack, self->address)
                 : error_wrap(err, "%s", self->address);
}

static bool locate(struct kube_store *self, bool creates, struct error *err)
{
    WITH_LOCK(&self->location_lock);
    if (self->location)
        return true;
    AUTO_FREE char *uid = NULL;
    if (!secrets_identify(&self->storage, creates, &uid, err))
        return false;
    if (uid)
        self->store.location = self->location = text_format("%s#%s", self->address, uid);
    return true;
}

static void drop(struct kube_store *self, struct memory *memory)
{
    table_remove(&self->memories, memory->stack);
    json_decref(memory->head);
    free(memory->stack);
    free(memory);
}

static void drop_expired(struct kube_store *self, int64_t now_ms)
{
    AUTO_FREE struct memory **memories = (struct memory **)table_values(&self->memories);
    for (struct memory **memory = memories; *memory; memory++)
        if (!(*memory)->is_locked && (*memory)->until_ms <= now_ms)
            drop(self, *memory);
}

/* Takes the reference to `head`; NULL forgets the stack. */
static void remember(struct kube_store *self, const char *stack, json_t *head, bool is_locked)
{
    WITH_LOCK(&self->memory_lock);
    struct memory *memory = table_get(&self->memories, stack);
    if (memory)
        drop(self, memory);
    int64_t now_ms = clock_steady_ms();
    if (now_ms >= self->next_purge_ms) {
        drop_expired(self, now_ms);
        self->next_purge_ms = now_ms + MEMORY_MS;
    }
    if (!head)
        return;
    memory = NEW(struct memory);
    *memory = (struct memory){text_copy(stack), head, is_locked,
                              self->is_optimistic ? now_ms + MEMORY_MS : 0};
    table_put(&self->memories, memory->stack, memory);
}

static json_t *recall(struct kube_store *self, const char *stack)
{
    WITH_LOCK(&self->memory_lock);
    const struct memory *memory = table_get(&self->memories, stack);
    bool is_believed = memory && (memory->is_locked || memory->until_ms > clock_steady_ms());
    return is_believed ? json_incref(memory->head) : NULL;
}

void kube_store_forget(struct store *store, const char *stack)
{
    remember(store_of(store), stack, NULL, false);
}

static bool list(struct store *store, json_t **ret, struct error *err)
{
    json_auto_t *names = json_array();
    if (!secrets_list(&store_of(store)->storage, STATE_HEAD_LABEL, 0, names, err))
        return fail(store_of(store), NULL, err);
    *ret = json_strings_sorted(names);
    return true;
}

static bool list_named(struct store *store, const char *last_part, json_t **ret, struct error *err)
{
    struct kube_store *self = store_of(store);
    if (!last_part)
        return list(store, ret, err);
    return kube_index_named(&self->index, last_part, ret, err) || fail(self, NULL, err);
}

static bool load(struct store *store, const char *stack, json_t **ret, struct error *err)
{
    struct kube_store *self = store_of(store);
    json_auto_t *head = recall(self, stack);
    return (locate(self, false, err) && secrets_load(&self->storage, stack, head, ret, err)) ||
           fail(self, stack, err);
}

static bool readers(struct store *store, const char *stack, json_t **candidates,
                    json_t **unreadable, struct error *err)
{
    struct kube_store *self = store_of(store);
    return kube_index_readers(&self->index, stack, candidates, unreadable, err) ||
           fail(self, NULL, err);
}

static bool stake(struct kube_store *self, const char *stack, const char *who, struct claim **ret,
                  struct error *err)
{
    json_auto_t *head = self->is_optimistic ? recall(self, stack) : NULL;
    if (!locate(self, true, err) ||
        (!head && !secrets_read_head(&self->storage, stack, &head, err)) ||
        !claim_new(&self->storage, head, who, ret, err))
        return false;
    if (self->is_optimistic || claim_ensure(*ret, err))
        return true;
    json_decref(claim_release(*ret));
    return false;
}

static bool lock(struct store *store, const char *stack, const char *who, struct store_lock **ret,
                 struct error *err)
{
    struct kube_store *self = store_of(store);
    struct claim *claim;
    /* Having lost a race, a second look names the winner. */
    if (!stake(self, stack, who, &claim, err) &&
        (err->kind != ERROR_LOCKED || !stake(self, stack, who, &claim, err)))
        return fail(self, stack, err);
    remember(self, stack, claim_head(claim), true);
    self->index.may_write = true;

    struct kube_lock *held = NEW(struct kube_lock);
    *held = (struct kube_lock){{store}, text_copy(stack), claim};
    *ret = &held->lock;
    return true;
}

static bool write_changes(struct store_lock *lock, const json_t *changes, bool lets_go,
                          struct error *err)
{
    struct kube_lock *held = (struct kube_lock *)lock;
    struct kube_store *self = store_of(lock->store);
    bool is_stored = claim_commit(held->claim, changes, lets_go, err);
    json_t *head = is_stored ? claim_head(held->claim) : NULL;
    if (head)
        kube_index_note_write(&self->index, head);
    remember(self, held->stack, head, true);
    return is_stored || fail(self, held->stack, err);
}

static bool commit(struct store_lock *lock, const json_t *changes, struct error *err)
{
    return write_changes(lock, changes, false, err);
}

static bool commit_last(struct store_lock *lock, const json_t *changes, struct error *err)
{
    return write_changes(lock, changes, store_of(lock->store)->is_optimistic, err);
}

static bool check(struct store_lock *lock, struct error *err)
{
    struct kube_lock *held = (struct kube_lock *)lock;
    return claim_ensure(held->claim, err) || fail(store_of(lock->store), held->stack, err);
}

static void unlock(struct store_lock *lock)
{
    struct kube_lock *held = (struct kube_lock *)lock;
    struct kube_store *self = store_of(lock->store);
    json_auto_t *before = recall(self, held->stack);
    json_auto_t *after = claim_release(held->claim);
    /* A head that was only read is not kept, or a busy stack would never be read again. */
    remember(self, held->stack, after != before ? TAKE(after) : NULL, false);
    free(held->stack);
    free(held);
}

static bool break_lock(struct store *store, const char *stack, struct error *err)
{
    struct kube_store *self = store_of(store);
    json_auto_t *head = NULL;
    if (!secrets_read_head(&self->storage, stack, &head, err))
        return fail(self, stack, err);
    if (!kube_annotation(head, STATE_LOCKED_BY))
        return true;
    json_auto_t *unlocked = head_unlocked(head);
    return secrets_write_head(&self->storage, unlocked, err) || fail(self, stack, err);
}

static void close_store(struct store *store)
{
    struct kube_store *self = store_of(store);
    drop_expired(self, INT64_MAX);
    table_release(&self->memories);
    free(self->location);
    free(self->address);
    free(self->namespace);
    free(self);
}

static const struct store_ops operations = {
    .list = list,
    .list_named = list_named,
    .load = load,
    .readers = readers,
    .lock = lock,
    .commit = commit,
    .commit_last = commit_last,
    .check = check,
    .unlock = unlock,
    .break_lock = break_lock,
    .close = close_store,
};

bool kube_store_open(struct kube *kube, const char *namespace, struct store **ret,
                     struct error *err)
{
    if (!kube_is_dns_label(namespace))
        return error_set(err, ERROR_INVALID, "\"%s\" is not the name of a namespace", namespace);
    struct kube_store *self = NEW(struct kube_store);
    *self = (struct kube_store){.store.ops = &operations,
                                .index = KUBE_INDEX_INITIALIZER(&self->storage),
                                .namespace = text_copy(namespace),
                                .location_lock = PTHREAD_MUTEX_INITIALIZER,
                                .address = text_format("kube://%s", namespace),
                                .memory_lock = PTHREAD_MUTEX_INITIALIZER};
    self->storage = (struct secret_storage){kube, self->namespace};
    self->store.location = self->address;
    *ret = &self->store;
    return true;
}

bool kube_store_open_optimistic(struct kube *kube, const char *namespace, struct store **ret,
                                struct error *err)
{
    if (!kube_store_open(kube, namespace, ret, err))
        return false;
    store_of(*ret)->is_optimistic = true;
    store_of(*ret)->index.trust_ms = MEMORY_MS;
    return true;
}
