/* What the parts of a running controller share. */
#pragma once
#include "controller/controller.h"
#include "controller/watch/documents.h"
#include "controller/watch/tracker.h"
#include "store/store.h"

#define FINALIZER ANNOTATION_PREFIX "finalizer"
#define APPROVE_ANNOTATION ANNOTATION_PREFIX "approve"

/* Everything here is safe to use from several threads, and outlives the workers. */
struct controller {
    const struct controller_options *options;
    struct kube *kube;
    log_sink *log;
    const char *identity;     /* of this process, for the Lease and for locks */
    char *version_label;      /* for kro.run/kro-version */
    struct registry registry; /* for compiling; each stack runs with drivers of its own */

    const struct kube_resource *graph_kind;
    const struct kube_resource *definition_kind;
    const struct kube_resource *policy_kind;
    const struct kube_resource *revision_kind;

    struct store *store;
    struct queue *queue;
    struct tracker *tracker;
    struct documents *documents;
    struct compiled_set *compiled_set;
    struct metrics *metrics;
};

/* It must not move once it is open, and is closed even if that fails. `identity` is borrowed. */
bool controller_open(struct controller *controller, const struct controller_options *options,
                     const char *identity, struct error *err) MUST_CHECK;
void controller_close(struct controller *controller);

/* After a failure. */
static const struct pause RETRY_PAUSE = {500, 5 * 60 * 1000, false};

/* Each brings one document a step further, and says when to look at it again. */
struct pause reconcile_stack(struct controller *controller, const char *key,
                             struct document *document); /* NULL if it is gone */
struct pause reconcile_definition(struct controller *controller, const char *name);
struct pause reconcile_policy(struct controller *controller, struct document *document);
struct pause reconcile_rollout(struct controller *controller, const char *name);
struct pause reconcile_graph_revision(struct controller *controller, const char *name,
                                      struct document *document); /* NULL if it is gone */
