/* The controller: serves ResourceGraphs, kro's definitions and their instances. */
#pragma once
#include "driver/registry.h"
#include "kube/kube.h"

#include <stdatomic.h>
#include <stdint.h>

#define CONTROLLER_NAMESPACE "stackctl-system"

enum { CONTROLLER_RESYNC_MS = 5 * 60 * 1000, CONTROLLER_WORKERS = 16, CONTROLLER_REVISIONS = 20 };

struct aws_client;

/* Everything is borrowed while the controller runs. */
struct controller_options {
    struct kube *kube;
    struct aws_client *aws;
    enum route route;
    const char *namespace;        /* of the records and the Lease */
    const char *selector;         /* of the labels of the stacks to serve; may be NULL */
    const char *listen;           /* HOST:PORT for health and metrics; may be NULL */
    const json_t *aws_namespaces; /* that may use the controller's own credentials, or "*" */
    int64_t resync_ms;
    int64_t visibility_ms; /* as in `struct run_options` */
    unsigned workers;
    unsigned kept_revisions; /* of each definition, besides those in use */
    const char *version;     /* of stackctl */
    const char *kro_version; /* that new labels name instead; may be NULL */
    bool is_as_kro;
    bool deletes_crds; /* with their definitions */
    bool elects_leader;
    bool refuses_data_loss;
    bool serves_cloud_control;

    atomic_bool *stop; /* set to end the run; the controller sets it too when it has to end */
    /* Given one JSON object at a time, from any thread. */
    void (*log)(const char *line);
};

/* Runs until it is stopped. Fails if it cannot start, or when it is no longer the leader. */
bool controller_run(const struct controller_options *options, struct error *err) MUST_CHECK;
