#include "store/kube_claim.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/thread.h"
#include "kube/metadata.h"
#include "kube/timestamp.h"
#include "store/stopwatch.h"

enum {
    LIFE_MS = 15 * 1000,
    /* We stop believing in it sooner than others do, as their clocks may be ahead. */
    TRUSTED_MS = 10 * 1000,
    RENEWAL_MS = 4 * 1000,
};

struct claim {
    const struct secret_storage *storage;
    char *who;
    struct stopwatch written; /* since the write that made it ours set out; {0} if it is not */

    pthread_mutex_t lock; /* for what follows; held while writing */
    json_t *head;
    json_t *entries; /* with `recent`, NULL until the first commit */
    json_t *recent;
    bool is_written;
    bool is_held;     /* the stored head names us */
    bool is_in_doubt; /* a write failed, so the stored head may not be ours */
    bool is_renewing;
    pthread_t renewer;
    struct latch released;
};

bool claim_new(const struct secret_storage *storage, const json_t *head, const char *who,
               struct claim **ret, struct error *err)
{
    const char *holder = kube_annotation(head, STATE_LOCKED_BY);
    if (holder &&
        kube_timestamp_parse(kube_annotation(head, STATE_LOCKED_UNTIL)) > clock_wall_ms()) {
        error_format(err, ERROR_LOCKED, "%s is locked by %s", kube_annotation(head, STATE_STACK),
                     holder);
        return error_hint(err, "wait for it; a dead process's lock expires within %d seconds",
                          LIFE_MS / 1000);
    }
    *ret = NEW(struct claim);
    **ret = (struct claim){.storage = storage,
                           .who = text_mend_utf8(who),
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .head = json_share(head),
                           .released = LATCH_INITIALIZER};
    return true;
}

static void *renew_until_released(void *context);

static void distrust(struct claim *claim)
{
    stopwatch_set(&claim->written, (struct stopwatch){0});
}

/* Takes the reference to `next`. */
static bool write_head(struct claim *claim, json_t *next, struct error *err)
{
    json_auto_t *head = next;
    claim->is_in_doubt = !secrets_write_head(claim->storage, head, err);
    if (claim->is_in_doubt && err->kind == ERROR_CONFLICT) {
        distrust(claim);
        return error_set(err, ERROR_LOCKED, "the lock of %s has passed to another writer",
                         kube_annotation(head, STATE_STACK));
    }
    if (claim->is_in_doubt)
        return false;

    json_decref(claim->head);
    claim->head = TAKE(head);
    claim->is_written = true;
    return true;
}

/* Takes the reference to `head`, as does write_unclaimed(). */
static bool write_claimed(struct claim *claim, json_t *head, struct error *err)
{
    struct stopwatch sent = stopwatch_start();
    kube_set_metadata(head, "annotations", STATE_LOCKED_BY, json_string(claim->who));
    kube_set_metadata(head, "annotations", STATE_LOCKED_UNTIL,
                      clock_to_json(clock_wall_ms() + LIFE_MS));
    if (!write_head(claim, head, err))
        return false;
    claim->is_held = true;
    stopwatch_set(&claim->written, sent);
    if (!claim->is_renewing)
        claim->renewer = thread_start(renew_until_released, claim);
    claim->is_renewing = true;
    return true;
}

static bool write_unclaimed(struct claim *claim, json_t *head, struct error *err)
{
    json_auto_t *claimed = head;
    distrust(claim); /* even a write that seems to fail may arrive */
    if (!write_head(claim, head_unlocked(claimed), err))
        return false;
    claim->is_held = false;
    return true;
}

static bool write_if_older_than(struct claim *claim, int64_t age_ms, struct error *err)
{
    return stopwatch_elapsed_ms(&claim->written) < age_ms ||
           write_claimed(claim, kube_copy(claim->head), err);
}

static bool renew(struct claim *claim, struct error *err)
{
    WITH_LOCK(&claim->lock);
    return !claim->is_held || write_if_older_than(claim, RENEWAL_MS / 2, err);
}

static void *renew_until_released(void *context)
{
    struct claim *claim = context;
    struct error err;
    while (!latch_wait(&claim->released, RENEWAL_MS))
        if (!renew(claim, &err) && err.kind == ERROR_LOCKED)
            break;
    return NULL;
}

bool claim_ensure(struct claim *claim, struct error *err)
{
    if (stopwatch_elapsed_ms(&claim->written) < TRUSTED_MS)
        return true;
    WITH_LOCK(&claim->lock);
    return write_if_older_than(claim, TRUSTED_MS, err);
}

/* Puts the entries into `head`, or into a new snapshot if they are too many for it. */
static bool fill_head(const struct secret_storage *storage, json_t *head, const json_t *entries,
                      json_t *recent, struct error *err)
{
    AUTO_BUFFER content = {0};
    entries_compress(recent, &content);
    if (content.length > STATE_HEAD_LIMIT) {
        if (!secrets_write_snapshot(storage, head, entries, err))
            return false;
        json_object_clear(recent);
        buffer_truncate(&content, 0);
        entries_compress(recent, &content);
    }
    state_set_content(head, content.data, content.length);
    state_head_index(head, entries);
    kube_set_metadata(head, "annotations", STATE_ENTRIES,
                      json_sprintf("%zu", json_object_size(entries)));
    return true;
}

bool claim_commit(struct claim *claim, const json_t *changes, bool lets_go, struct error *err)
{
    WITH_LOCK(&claim->lock);
    if (!claim->entries &&
        !secrets_read_entries(claim->storage, claim->head, &claim->entries, &claim->recent, err))
        return false;

    json_auto_t *entries = json_copy(claim->entries);
    entries_apply_changes(entries, changes);
    int64_t old_snapshot = state_number(claim->head, STATE_SNAPSHOT);
    json_auto_t *recent = json_copy(old_snapshot ? claim->recent : entries);
    if (old_snapshot)
        json_object_update(recent, (json_t *)changes);

    json_auto_t *head = kube_copy(claim->head);
    if (!fill_head(claim->storage, head, entries, recent, err))
        return false;
    /* An empty head is deleted on release, and an old snapshot is swept under the lock. */
    bool is_done =
        lets_go && json_object_size(entries) && state_number(head, STATE_SNAPSHOT) == old_snapshot;
    if (!(is_done ? write_unclaimed : write_claimed)(claim, TAKE(head), err))
        return false;
    json_decref(claim->entries);
    json_decref(claim->recent);
    claim->entries = TAKE(entries);
    claim->recent = TAKE(recent);

    int64_t snapshot = state_number(claim->head, STATE_SNAPSHOT);
    if (snapshot != old_snapshot)
        secrets_sweep(claim->storage, kube_annotation(claim->head, STATE_STACK), snapshot);
    return true;
}

json_t *claim_head(struct claim *claim)
{
    WITH_LOCK(&claim->lock);
    return json_incref(claim->head);
}

json_t *head_unlocked(const json_t *head)
{
    json_t *unlocked = kube_copy(head);
    kube_set_metadata(unlocked, "annotations", STATE_LOCKED_BY, NULL);
    kube_set_metadata(unlocked, "annotations", STATE_LOCKED_UNTIL, NULL);
    return unlocked;
}

/* A failure here only leaves the lock to lapse. */
static json_t *let_go(const struct claim *claim)
{
    struct error ignored;
    if (state_number(claim->head, STATE_ENTRIES)) {
        json_auto_t *head = head_unlocked(claim->head);
        return secrets_write_head(claim->storage, head, &ignored) ? TAKE(head) : NULL;
    }
    int64_t snapshot = state_number(claim->head, STATE_SNAPSHOT);
    if (secrets_delete_head(claim->storage, claim->head, &ignored) && snapshot)
        secrets_sweep(claim->storage, kube_annotation(claim->head, STATE_STACK), snapshot + 1);
    return NULL;
}

json_t *claim_release(struct claim *claim)
{
    latch_open(&claim->released);
    if (claim->is_renewing)
        pthread_join(claim->renewer, NULL);

    json_t *head = NULL;
    if (claim->is_held)
        head = let_go(claim);
    else if (!claim->is_in_doubt)
        head = claim->is_written ? kube_copy(claim->head) : json_incref(claim->head);
    json_decref(claim->head);
    json_decref(claim->entries);
    json_decref(claim->recent);
    free(claim->who);
    free(claim);
    return head;
}
