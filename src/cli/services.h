/* The clients, drivers and store that the flags describe, put together as an engine. Starting them
 * reads no configuration and sends nothing; each waits until it is first needed. */
#pragma once
#include "cli/invocation.h"
#include "cli/policies.h"
#include "cli/view/progress.h"
#include "engine/engine.h"
#include "kube/kube.h"

/* Start it as {0}, and do not move it. It owns its members, but for the first and `progress`. */
struct services {
    struct invocation *invocation;
    const char *store_address; /* from --state, unless it is set before the start */
    struct aws_client *aws;
    struct kube *kube;
    json_t *zones; /* {region: names}, as templates have asked for them; may be NULL */
    struct registry registry;
    struct policies policies;
    struct engine engine;
    struct progress *progress; /* told of each change while it is set */
};

#define AUTO_SERVICES CLEANUP(services_release) struct services

/* These record their errors in the invocation. */
bool services_start(struct services *services, struct invocation *invocation) MUST_CHECK;
void services_release(struct services *services);

#define AUTO_SESSION CLEANUP(session_close_at) struct session

enum access { ACCESS_READ, ACCESS_WRITE };

/* To write, it takes the stack's lock. NULL on failure; the caller closes it. */
struct session *services_open(struct services *services, const char *stack, enum access access);

/* Borrows from the arguments. */
struct run_options services_run_options(const struct services *services);

/* For commands that use no network; valid until the next call. `arguments` may be NULL. */
const struct registry *services_offline_registry(const struct arguments *arguments) NEVER_NULL;

/* The parts of services_start() that the controller shares. The caller frees the clients. */
void services_prepare_network(const struct arguments *arguments);
struct aws_client *services_new_aws(const struct arguments *arguments) NEVER_NULL;
struct kube *services_new_kube(const struct arguments *arguments) NEVER_NULL;
