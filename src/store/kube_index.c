#include "store/kube_index.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "kube/metadata.h"

#define UNINDEXED STATE_HEAD_LABEL ",!" STATE_INDEXED_LABEL

/* An older stackctl may add a head at any time, so a process that runs for long looks again. */
enum { COMPLETE_MS = 60 * 1000 };

void kube_index_note_write(struct kube_index *index, const json_t *head)
{
    WITH_LOCK(&index->write_lock);
    int64_t now_ms = clock_steady_ms();
    /* Versions go back when a cluster is restored, so an old one is not kept for ever. */
    if (kube_version(head) <= index->written_version && now_ms < index->written_until_ms)
        return;
    index->written_version = kube_version(head);
    index->written_until_ms = now_ms + index->trust_ms;
}

static uint64_t trusted_version(struct kube_index *index)
{
    WITH_LOCK(&index->write_lock);
    return clock_steady_ms() < index->written_until_ms ? index->written_version : 0;
}

static bool is_complete(const struct kube_index *index)
{
    return clock_steady_ms() < index->complete_until_ms;
}

static void note_complete(struct kube_index *index)
{
    index->complete_until_ms = clock_steady_ms() + COMPLETE_MS;
}

/* A head that was labelled between two listings is in both. */
static json_t *sorted_once_each(const json_t *names)
{
    json_t *sorted = json_strings_sorted(names);
    for (size_t i = json_array_size(sorted); i-- > 1;)
        if (json_equal(json_array_get(sorted, i), json_array_get(sorted, i - 1)))
            json_array_remove(sorted, i);
    return sorted;
}

bool kube_index_named(struct kube_index *index, const char *last_part, json_t **ret,
                      struct error *err)
{
    AUTO_FREE char *hash = state_stack_hash(last_part);
    AUTO_FREE char *selector = text_format(STATE_NAME_LABEL "=%s", hash);
    json_auto_t *names = json_array();
    WITH_LOCK(&index->scan_lock);
    if (!is_complete(index) && !secrets_list(index->storage, UNINDEXED, 0, names, err))
        return false;
    if (!is_complete(index) && json_is_blank(names))
        note_complete(index);
    if (!secrets_list(index->storage, selector, 0, names, err))
        return false;
    *ret = sorted_once_each(names);
    return true;
}

/* The write is conditional, so labels never land on entries other than those that were read. */
static bool label(struct kube_index *index, const json_t *head, const json_t *entries)
{
    json_auto_t *labelled = kube_copy(head);
    state_head_index(labelled, entries);
    struct error ignored; /* the next delete reads it again */
    if (!index->may_write || !secrets_relabel_head(index->storage, labelled, &ignored))
        return false;
    kube_index_note_write(index, labelled);
    return true;
}

/* Reads the heads that have no labels, and labels those that it can. */
static bool scan(struct kube_index *index, const char *stack, json_t *candidates,
                 json_t *unreadable, struct error *err)
{
    WITH_LOCK(&index->scan_lock);
    if (is_complete(index))
        return true;
    json_auto_t *heads = NULL;
    if (!secrets_list_heads(index->storage, UNINDEXED, &heads, err))
        return false;

    bool is_any_left = false;
    for (size_t i = 0; i < json_array_size(heads); i++) {
        const json_t *head = json_array_get(heads, i);
        const char *name = kube_annotation(head, STATE_STACK) ?: kube_name(head);
        json_auto_t *entries = NULL;
        if (!state_head_check(head, name, err) ||
            !secrets_load(index->storage, name, head, &entries, err)) {
            if (err->kind != ERROR_STATE)
                return false;
            json_strings_add(unreadable, name);
        }
        json_auto_t *reads = entries_reads(entries);
        if (json_strings_have(reads, stack))
            json_strings_add(candidates, name);
        if (!entries || !label(index, head, entries))
            is_any_left = true;
    }
    if (!is_any_left)
        note_complete(index);
    return true;
}

bool kube_index_readers(struct kube_index *index, const char *stack, json_t **candidates,
                        json_t **unreadable, struct error *err)
{
    AUTO_FREE char *hash = state_stack_hash(stack);
    AUTO_FREE char *selector = text_format(STATE_READS_LABEL "%s", hash);
    json_auto_t *found = json_array();
    json_auto_t *damaged = json_array();
    /* In this order, a head that someone labels meanwhile is seen at least once. */
    if (!scan(index, stack, found, damaged, err) ||
        !secrets_list(index->storage, selector, trusted_version(index), found, err))
        return false;
    *candidates = sorted_once_each(found);
    *unreadable = json_strings_sorted(damaged);
    return true;
}
