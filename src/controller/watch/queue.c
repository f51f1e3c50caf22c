#include "controller/watch/queue.h"

#include "base/agenda.h"
#include "base/clock.h"
#include "base/lock.h"
#include "base/table.h"
#include "base/text.h"
#include "base/thread.h"

#include <sys/param.h>

/* A stack that fights another controller over a field must not have the API server to itself. */
enum { BURST_MS = 2000, BURST_LIMIT = 40 };

struct entry {
    struct agenda_entry slot;
    char *key;
    bool is_taken;
    bool is_wanted_again;
    int64_t again_in_ms;

    struct pause pause;
    unsigned pauses; /* of that kind, in a row */
    int64_t burst_ends_ms;
    unsigned burst_count;
};

struct queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct table entries;
    struct agenda agenda;
    bool is_closed;
};

struct queue *queue_new(void)
{
    struct queue *queue = NEW(struct queue);
    *queue = (struct queue){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    return queue;
}

static void drop(struct queue *queue, struct entry *entry)
{
    table_remove(&queue->entries, entry->key);
    free(entry->key);
    free(entry);
}

void queue_free(struct queue *queue)
{
    AUTO_FREE struct entry **entries = (struct entry **)table_values(&queue->entries);
    for (struct entry **entry = entries; *entry; entry++)
        drop(queue, *entry);
    table_release(&queue->entries);
    agenda_release(&queue->agenda);
    free(queue);
}

/* Only ever brings an entry forward. */
static void schedule(struct queue *queue, struct entry *entry, int64_t delay_ms)
{
    int64_t due_ms = clock_steady_ms() + delay_ms;
    if (entry->burst_count >= BURST_LIMIT && due_ms < entry->burst_ends_ms)
        due_ms = entry->burst_ends_ms;
    agenda_put(&queue->agenda, &entry->slot, due_ms);
    if (agenda_first(&queue->agenda) == &entry->slot)
        pthread_cond_signal(&queue->changed);
}

static void want(struct queue *queue, struct entry *entry, int64_t delay_ms)
{
    entry->pauses = 0;
    if (!entry->is_taken) {
        schedule(queue, entry, delay_ms);
        return;
    }
    entry->again_in_ms = entry->is_wanted_again ? MIN(entry->again_in_ms, delay_ms) : delay_ms;
    entry->is_wanted_again = true;
}

void queue_add(struct queue *queue, const char *key)
{
    queue_add_soon(queue, key, 0);
}

void queue_add_soon(struct queue *queue, const char *key, int64_t delay_ms)
{
    WITH_LOCK(&queue->lock);
    struct entry *entry = table_get(&queue->entries, key);
    if (!entry) {
        entry = NEW(struct entry);
        entry->key = text_copy(key);
        table_put(&queue->entries, entry->key, entry);
    }
    want(queue, entry, delay_ms);
}

void queue_hasten(struct queue *queue)
{
    WITH_LOCK(&queue->lock);
    AUTO_FREE struct entry **entries = (struct entry **)table_values(&queue->entries);
    for (struct entry **entry = entries; *entry; entry++)
        if ((*entry)->pause.first_ms < (*entry)->pause.longest_ms)
            want(queue, *entry, 0);
}

static const char *hand_out(struct queue *queue, int64_t now_ms)
{
    struct entry *entry = (struct entry *)agenda_take_first(&queue->agenda);
    entry->is_taken = true;
    if (now_ms >= entry->burst_ends_ms) {
        entry->burst_ends_ms = now_ms + BURST_MS;
        entry->burst_count = 0;
    }
    entry->burst_count++;
    pthread_cond_signal(&queue->changed); /* another worker must now mind the next one */
    return entry->key;
}

const char *queue_take(struct queue *queue)
{
    WITH_LOCK(&queue->lock);
    while (!queue->is_closed) {
        int64_t now_ms = clock_steady_ms();
        const struct agenda_entry *first = agenda_first(&queue->agenda);
        if (!first)
            pthread_cond_wait(&queue->changed, &queue->lock);
        else if (first->due > now_ms)
            condition_wait_until(&queue->changed, &queue->lock, first->due);
        else
            return hand_out(queue, now_ms);
    }
    return NULL;
}

void queue_finish(struct queue *queue, const char *key, struct pause pause)
{
    WITH_LOCK(&queue->lock);
    struct entry *entry = table_get(&queue->entries, key);
    if (pause.starts_over || pause.first_ms != entry->pause.first_ms)
        entry->pauses = 0;
    entry->pause = pause;
    entry->is_taken = false;
    if (entry->is_wanted_again) {
        entry->is_wanted_again = false;
        schedule(queue, entry, entry->again_in_ms);
    } else if (pause.first_ms) {
        schedule(queue, entry, clock_backoff_ms(entry->pauses++, pause.first_ms, pause.longest_ms));
    } else {
        drop(queue, entry);
    }
}

void queue_close(struct queue *queue)
{
    WITH_LOCK(&queue->lock);
    queue->is_closed = true;
    pthread_cond_broadcast(&queue->changed);
}

size_t queue_depth(struct queue *queue)
{
    WITH_LOCK(&queue->lock);
    size_t depth = queue->entries.count;
    int64_t now_ms = clock_steady_ms();
    for (size_t i = 0; i < queue->agenda.count; i++)
        depth -= queue->agenda.entries[i]->due > now_ms;
    return depth;
}
