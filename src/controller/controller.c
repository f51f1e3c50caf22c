/* Starts, runs and stops the controller's parts. */
#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"
#include "base/thread.h"
#include "controller/definition/compiled.h"
#include "controller/definition/crd.h"
#include "controller/install.h"
#include "controller/leader.h"
#include "controller/metrics.h"
#include "controller/runtime.h"
#include "controller/server.h"
#include "kube/client.h"
#include "kube/watch.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { TICK_MS = 100, STARTING_TICK_MS = 10, TRIM_MS = 5 * 1000, ESTABLISHING_TICKS = 300 };

enum phase { PHASE_STARTING, PHASE_STACK_BY, PHASE_WORKING };

struct process {
    struct controller controller;
    _Atomic enum phase phase;
    struct election election;
    int64_t renewed_ms; /* when the latest claim that succeeded was sent */
    int64_t claimed_ms; /* when the latest was sent */
    struct watch *crd_watch;
    pthread_t *workers;
    size_t worker_count;
};

/* The name in `key`, if that is the key of a cluster-scoped object of this kind. */
static const char *name_if_of_kind(const char *key, const struct kube_resource *kind)
{
    AUTO_FREE char *prefix = document_key(kind, NULL, NULL);
    return text_starts_with(key, prefix) ? key + strlen(prefix) : NULL;
}

static struct pause reconcile(struct controller *controller, const char *key)
{
    if (text_starts_with(key, ROLLOUT_KEY_PREFIX))
        return reconcile_rollout(controller, key + strlen(ROLLOUT_KEY_PREFIX));
    const char *definition = name_if_of_kind(key, controller->definition_kind);
    if (definition)
        return reconcile_definition(controller, definition);

    AUTO_DOCUMENT document = {0};
    bool exists = documents_get(controller->documents, key, &document);
    const char *revision = name_if_of_kind(key, controller->revision_kind);
    if (revision)
        return reconcile_graph_revision(controller, revision, exists ? &document : NULL);
    if (name_if_of_kind(key, controller->policy_kind)) {
        queue_hasten(controller->queue); /* what it denied may now be allowed */
        return exists ? reconcile_policy(controller, &document) : (struct pause){0};
    }
    return reconcile_stack(controller, key, exists ? &document : NULL);
}

static void *work(void *context)
{
    struct controller *controller = context;
    for (const char *key; (key = queue_take(controller->queue));)
        queue_finish(controller->queue, key, reconcile(controller, key));
    return NULL;
}

static void take_crd_event(void *context, enum watch_event event, json_t *crd)
{
    struct controller *controller = context;
    if (!crd)
        return;
    AUTO_FREE char *key =
        document_key(controller->definition_kind, NULL, kube_label(crd, DEFINITION_NAME_LABEL));
    queue_add(controller->queue, key);
}

static void take_crd_failure(void *context, const struct error *err)
{
    const struct controller *controller = context;
    log_setback(controller->log, "cannot watch", kube_crds.plural, err);
}

/* The first release did not install this kind, and a new image alone must be enough. */
static bool discover_revisions(struct controller *controller, struct error *err)
{
    const char *api_version = "internal." KRO_PREFIX "v1alpha1";
    for (unsigned tries = 0;; tries++) {
        if (kube_discover(controller->kube, api_version, "GraphRevision",
                          &controller->revision_kind, err))
            return true;
        if (err->kind != ERROR_ABSENT || tries == ESTABLISHING_TICKS)
            return false;
        json_auto_t *crd = tries ? NULL : install_crd("GraphRevision");
        AUTO_FREE char *path = kube_path(&kube_crds, NULL, NULL);
        struct kube_request request = {.method = "POST", .path = path, .body = crd};
        if (crd && !kube_call(controller->kube, &request, NULL, err) && err->kind != ERROR_EXISTS)
            return error_wrap(err, "cannot install the CRD of GraphRevision");
        thread_sleep(TICK_MS);
        kube_forget_group(controller->kube, "internal.kro.run");
    }
}

static bool discover_own_kinds(struct controller *controller, struct error *err)
{
    struct kube *kube = controller->kube;
    if (kube_discover(kube, POLICY_API_VERSION, "ResourceGraph", &controller->graph_kind, err) &&
        kube_discover(kube, POLICY_API_VERSION, POLICY_KIND, &controller->policy_kind, err) &&
        kube_discover(kube, KRO_PREFIX "v1alpha1", "ResourceGraphDefinition",
                      &controller->definition_kind, err) &&
        discover_revisions(controller, err))
        return true;
    if (err->kind == ERROR_ABSENT)
        error_format_hint(err, "stackctl install --crds | kubectl apply --server-side -f -");
    return false;
}

/* A watch would try for ever, so a faulty selector or a lack of rights is looked for first. */
static bool check_can_list(const struct controller *controller, struct error *err)
{
    AUTO_FREE char *path = kube_path(controller->graph_kind, NULL, NULL);
    struct kube_request request = {.path = path,
                                   .query = "limit=1",
                                   .selector = controller->options->selector,
                                   .accept = KUBE_METADATA_LIST};
    return kube_call(controller->kube, &request, NULL, err) ||
           error_wrap(err, "cannot list ResourceGraphs");
}

static void start_watches(struct process *process)
{
    struct controller *controller = &process->controller;
    struct documents *documents = controller->documents;
    documents_follow(documents, controller->policy_kind, NULL, NULL);
    documents_follow(documents, controller->definition_kind, NULL, NULL);
    documents_follow(documents, controller->revision_kind, NULL, NULL);
    documents_follow(documents, controller->graph_kind, controller->options->selector, NULL);
    process->crd_watch = watch_start(controller->kube, &(struct watch_options){
                                                           .resource = &kube_crds,
                                                           .selector = DEFINITION_NAME_LABEL,
                                                           .is_metadata_only = true,
                                                           .notify = take_crd_event,
                                                           .fail = take_crd_failure,
                                                           .context = controller,
                                                       });
}

static void start_workers(struct process *process)
{
    struct controller *controller = &process->controller;
    while (process->worker_count < controller->options->workers)
        *APPEND(process->workers, process->worker_count) = thread_start(work, controller);
    process->phase = PHASE_WORKING;
    log_info(controller->log, "serving", NULL);
}

/* ERROR_BUSY if it is too soon to try again. */
static bool claim_when_due(struct process *process, struct error *err)
{
    int64_t now_ms = clock_steady_ms();
    if (process->claimed_ms && now_ms < process->claimed_ms + LEASE_RETRY_MS)
        return error_set(err, ERROR_BUSY, "it was not renewed in time");
    process->claimed_ms = now_ms;
    if (!election_claim(&process->election, err))
        return false;
    process->renewed_ms = now_ms;
    return true;
}

static void wait_for_leadership(struct process *process)
{
    const struct controller *controller = &process->controller;
    struct error err;
    while (!*controller->options->stop && !claim_when_due(process, &err)) {
        if (err.kind == ERROR_LOCKED && process->phase != PHASE_STACK_BY) {
            log_info(controller->log, "standing by", json_pack("{s:s}", "reason", err.message));
            process->phase = PHASE_STACK_BY;
        } else if (err.kind != ERROR_LOCKED && err.kind != ERROR_BUSY) {
            log_setback(controller->log, "cannot take the Lease", process->election.name, &err);
        }
        thread_sleep(TICK_MS);
    }
    process->phase = PHASE_STARTING;
}

static bool stay_leader(struct process *process, struct error *err)
{
    if (!process->controller.options->elects_leader || claim_when_due(process, err))
        return true;
    if (err->kind != ERROR_LOCKED && clock_steady_ms() < process->renewed_ms + LEASE_DEADLINE_MS)
        return true;
    return error_wrap(err, "lost the Lease %s", process->election.name);
}

static bool serve(struct process *process, struct error *err)
{
    struct controller *controller = &process->controller;
    int64_t trimmed_ms = clock_steady_ms();
    while (!*controller->options->stop) {
        if (!stay_leader(process, err))
            return false;
        /* Not before, or a stack could be written while a policy is still unread. */
        if (!process->workers && documents_are_complete(controller->documents))
            start_workers(process);
        if (clock_steady_ms() >= trimmed_ms + TRIM_MS) {
            tracker_trim(controller->tracker);
            memory_trim();
            trimmed_ms = clock_steady_ms();
        }
        thread_sleep(process->workers ? TICK_MS : STARTING_TICK_MS);
    }
    return true;
}

static bool is_ready(void *context)
{
    return ((struct process *)context)->phase != PHASE_STARTING;
}

static void write_metrics(void *context, struct buffer *out)
{
    struct process *process = context;
    json_auto_t *census = documents_census(process->controller.documents);
    struct gauges gauges = {.is_leader = process->phase == PHASE_WORKING,
                            .queue_depth = queue_depth(process->controller.queue),
                            .census = census};
    metrics_write(process->controller.metrics, &gauges, out);
}

static bool run(struct process *process, struct error *err)
{
    struct controller *controller = &process->controller;
    const struct controller_options *options = controller->options;
    struct server_handlers handlers = {is_ready, write_metrics, process};
    CLEANUP(server_stop_at) struct server *server = NULL;
    if ((options->listen && !server_start(options->listen, &handlers, &server, err)) ||
        !discover_own_kinds(controller, err) || !check_can_list(controller, err))
        return false;
    log_info(controller->log, "started",
             json_pack("{s:s, s:o*}", "identity", controller->identity, "port",
                       server ? json_integer(server_port(server)) : NULL));

    if (options->elects_leader)
        wait_for_leadership(process);
    if (*options->stop)
        return true;
    start_watches(process);
    return serve(process, err);
}

static void process_release(struct process *process)
{
    struct controller *controller = &process->controller;
    *controller->options->stop = true;
    queue_close(controller->queue);
    for (size_t i = 0; i < process->worker_count; i++)
        pthread_join(process->workers[i], NULL);
    free(process->workers);
    election_leave(&process->election);

    watch_stop(process->crd_watch);
    controller_close(controller);
}

static char *new_identity(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof(host) - 1);
    AUTO_FREE char *random = random_hex(4);
    return text_format("%s_%s", host, random);
}

/* Each shard has a leader of its own. */
static char *lease_name_for(const char *selector)
{
    if (!selector)
        return text_copy("stackctl");
    AUTO_FREE char *hash = digest_sha256_hex(selector, strlen(selector));
    return text_format("stackctl-%.12s", hash);
}

bool controller_run(const struct controller_options *options, struct error *err)
{
    if (options->kro_version && !kube_is_label_value(options->kro_version))
        return error_set(err, ERROR_INVALID,
                         "--kro-version takes a version such as v0.9.3, not \"%s\"",
                         options->kro_version);
    AUTO_FREE char *identity = new_identity();
    AUTO_FREE char *lease_name = lease_name_for(options->selector);
    CLEANUP(process_release)
    struct process process = {
        .election = {options->kube, options->namespace, lease_name, identity},
    };
    return controller_open(&process.controller, options, identity, err) && run(&process, err);
}
