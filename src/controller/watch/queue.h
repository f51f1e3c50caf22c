/* The work queue: keys, each due at some time. A key waits in it at most once, and is with at most
 * one worker. Safe to use from several threads. */
#pragma once
#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

struct queue;

/* When to come back to a key: after `first_ms` less some jitter, doubling up to `longest_ms` for as
 * long as nothing else brings it up. {0} is never. */
struct pause {
    int64_t first_ms;
    int64_t longest_ms;
    bool starts_over; /* there has been progress */
};

struct queue *queue_new(void) NEVER_NULL;
void queue_free(struct queue *queue);

/* Makes the key due now, or as soon as its worker has finished. */
void queue_add(struct queue *queue, const char *key);
/* The same within `delay_ms`, so that many causes close together get one run. */
void queue_add_soon(struct queue *queue, const char *key, int64_t delay_ms);
/* Makes every key that is backing off due now. */
void queue_hasten(struct queue *queue);

/* Waits for a key that is due, which is valid until it is finished. NULL once the queue is closed.
 */
const char *queue_take(struct queue *queue);
void queue_finish(struct queue *queue, const char *key, struct pause pause);
void queue_close(struct queue *queue);

/* How many keys are due or with a worker. */
size_t queue_depth(struct queue *queue);
