/* The objects that the controller serves, kept up to date by watches. Each has a key, which goes
 * into the queue whenever someone else changes it. Safe to use from several threads. */
#pragma once
#include "controller/log.h"
#include "controller/rollout/instance.h"
#include "controller/watch/queue.h"
#include "kube/discovery.h"

struct documents;

/* A served object, as it was at one moment. It owns its members. */
struct document {
    const struct kube_resource *resource;
    char *definition; /* the name of an instance's definition; else NULL */
    json_t *object;
    bool is_orphaning; /* it is being deleted, and its dependents are to stay */
};

#define AUTO_DOCUMENT CLEANUP(document_release) struct document

void document_release(struct document *document);
/* The caller frees it. */
char *document_key(const struct kube_resource *resource, const char *namespace, const char *name)
    NEVER_NULL;

#define ROLLOUT_KEY_PREFIX "rollout:"

/* The caller frees it. */
char *rollout_key(const char *definition) NEVER_NULL;

/* Borrows its arguments. */
struct documents *documents_new(struct kube *kube, struct queue *queue, log_sink *log) NEVER_NULL;
void documents_free(struct documents *documents);

/* Starts serving a kind, unless it is served. `selector` is borrowed; it and `definition` may be
 * NULL. */
void documents_follow(struct documents *documents, const struct kube_resource *resource,
                      const char *selector, const char *definition);
/* Stops serving the definition's kinds, but for those whose KIND.API_VERSION is in `kept`. */
void documents_unfollow(struct documents *documents, const char *definition, const json_t *kept);
/* Whether each kind has been listed. */
bool documents_are_complete(struct documents *documents);
/* The served kinds that have this one's name in another group, and then NULL. The caller frees the
 * array. */
const struct kube_resource **documents_namesakes(struct documents *documents,
                                                 const struct kube_resource *resource) NEVER_NULL;

/* False if the object is gone. */
bool documents_get(struct documents *documents, const char *key, struct document *ret) MUST_CHECK;
/* Every object of a kind, which the caller owns; or NULL if `revision` shows that the caller has
 * them already. Start `revision` at 0. */
json_t *documents_all_if_changed(struct documents *documents, const struct kube_resource *resource,
                                 uint64_t *revision);
/* Queues every instance of a definition; or those to which the rollout gives another revision. */
void documents_wake_instances(struct documents *documents, const char *definition);
void documents_wake_behind(struct documents *documents, const char *definition,
                           const json_t *rollout);
/* Every instance of a definition, whatever the selector. False until all have been listed. The
 * definition's rollout_key() is queued whenever they change. */
bool documents_instances(struct documents *documents, const char *definition,
                         struct instance_list *ret) MUST_CHECK;
/* How many objects of each kind there are, as [{kind, ready, unready}], which the caller owns. */
json_t *documents_census(struct documents *documents);

/* These write only if nobody has changed the object since `document`, whose object they
 * replace. After ERROR_CONFLICT the key comes up again by itself. */
bool documents_patch(struct documents *documents, struct document *document, json_t *merge_patch,
                     struct error *err) MUST_CHECK;
/* Writes nothing if the status is as it was. */
bool documents_set_status(struct documents *documents, struct document *document,
                          const json_t *status, struct error *err) MUST_CHECK;
