/* Wakes a stack when an object that it looked at changes, other than by its own hand.
 *
 * Each kind that any stack looks at is watched once, for metadata alone. An object's content is
 * kept for a short while after it was read or written, and answers reads for as long as the watch
 * shows no later version. Safe to use from several threads. */
#pragma once
#include "controller/log.h"
#include "controller/watch/queue.h"
#include "kube/observer.h"

struct tracker;

/* Borrows its arguments. */
struct tracker *tracker_new(struct kube *kube, struct queue *queue, log_sink *log) NEVER_NULL;
void tracker_free(struct tracker *tracker);

/* For one run of the queue's `key`. What the run looks at replaces what earlier runs did. */
struct kube_observer *tracker_begin(struct tracker *tracker, const char *key) NEVER_NULL;
/* For a run that no other is likely to follow soon: lets go of what only it has read. */
void tracker_drop_contents(struct kube_observer *observer);
/* Ends the run, and tells whether everything that it looked at is being watched. */
bool tracker_end(struct kube_observer *observer);

/* Reads an object with the controller's own rights, as part of a run. NULL if there is none. */
bool tracker_read(struct kube_observer *observer, const struct kube_resource *resource,
                  const char *namespace, const char *name, json_t **ret, struct error *err)
    MUST_CHECK;

/* Lets go of content that has not been used lately. */
void tracker_trim(struct tracker *tracker);
