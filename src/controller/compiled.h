/* What has been compiled: the definitions and the policies. Safe to use from several threads. */
#pragma once
#include "controller/documents.h"
#include "graph/project.h"
#include "policy/policy.h"

#include <stdatomic.h>

/* Lives for as long as anyone holds it, though a newer one may have taken its place. */
struct compiled {
    atomic_uint holders;
    struct policy_set *policies; /* either this */
    struct project *project;     /* or these */
    const struct definition *definition;
};

void compiled_release(struct compiled *compiled);

struct compiled_set *compiled_set_new(void) NEVER_NULL;
void compiled_set_free(struct compiled_set *compiled_set);

/* Takes the project, which holds one definition. The caller holds the result. */
struct compiled *compiled_definition(struct project *project) NEVER_NULL;
/* Shares `compiled`; NULL removes the definition. */
void compiled_set_set_definition(struct compiled_set *compiled_set, const char *name,
                                 struct compiled *compiled);

/* The caller holds what these give. The first gives NULL if there is none. */
struct compiled *compiled_set_definition(struct compiled_set *compiled_set, const char *name);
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
