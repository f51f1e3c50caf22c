/* What has been compiled: the definitions and the policies. Safe to use from several threads. */
#pragma once
#include "controller/watch/documents.h"
#include "graph/project.h"
#include "policy/policy.h"

#include <stdatomic.h>

/* Lives for as long as anyone holds it, though a newer one may have taken its place. */
struct compiled {
    atomic_uint holders;
    struct policy_set *policies; /* either this */
    struct project *project;     /* or these */
    const struct definition *definition;
    int64_t revision;
    json_t *waves; /* definition_waves() */
};

void compiled_release(struct compiled *compiled);
DEFINE_CLEANUP(struct compiled, compiled_release)

#define AUTO_COMPILED CLEANUP(compiled_release_at) struct compiled

struct compiled_set *compiled_set_new(void) NEVER_NULL;
void compiled_set_free(struct compiled_set *compiled_set);

/* Takes the project, which holds one definition. The caller holds the result. */
struct compiled *compiled_definition(struct project *project, int64_t revision) NEVER_NULL;
/* Shares `compiled`, the newest revision, and forgets the others. NULL removes the definition. */
void compiled_set_set_definition(struct compiled_set *compiled_set, const char *name,
                                 struct compiled *compiled);
/* Shares an older revision, unless `newest` has been replaced since it was compiled. */
void compiled_set_add_older(struct compiled_set *compiled_set, const struct compiled *newest,
                            struct compiled *older);
/* Shares the rollout that has been stored in this version of the definition, unless a later one is
 * known. Returns whether it differs from the last. */
bool compiled_set_set_rollout(struct compiled_set *compiled_set, const json_t *definition,
                              const json_t *rollout);
/* The caller owns it; NULL if there is none. */
json_t *compiled_set_rollout(struct compiled_set *compiled_set, const char *name);
/* For a process that follows no policies. */
void compiled_set_load_policies(struct compiled_set *compiled_set, const json_t *objects);

/* The caller holds what these give. The first two give NULL if there is none. */
struct compiled *compiled_set_definition(struct compiled_set *compiled_set, const char *name);
struct compiled *compiled_set_revision(struct compiled_set *compiled_set, const char *name,
                                       int64_t revision);
/* Appends the template of each node of the kind's definition, if it has one, and of the definitions
 * that those are instances of. The caller owns them. */
void compiled_set_templates_within(struct compiled_set *compiled_set, const char *api_version,
                                   const char *kind, json_t *templates);
/* Compiled from the latest that `documents` has of that kind. */
struct compiled *compiled_set_policies(struct compiled_set *compiled_set,
                                       struct documents *documents,
                                       const struct kube_resource *kind) NEVER_NULL;

/* Adds a StackPolicy as the API server has it; see policy_set_add(). */
bool policies_add_served(struct policy_set *set, const json_t *object, json_t *problems);
