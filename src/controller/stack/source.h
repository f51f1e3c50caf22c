/* What a pass runs: a served document, compiled. */
#pragma once
#include "controller/stack/pass.h"

/* Start it as {0}. It owns its members. */
struct source {
    struct project *project;   /* of a ResourceGraph */
    struct compiled *compiled; /* or else the definition, */
    struct stack *instance;    /* and its instance */
    const struct stack *stack;
};

/* Sets the pass's standing from the document, and from its definition's rollout. */
void source_choose_revision(struct pass *pass);
/* Makes a stack of an instance, with the source's `compiled`. With `prunes`, fields that this
 * revision does not know are left out. */
bool source_instantiate(struct source *source, const struct pass *pass, const json_t *object,
                        bool prunes, json_t *errors) MUST_CHECK;

/* If it fails, it sets the pass's outcome. */
bool source_resolve(struct source *source, struct pass *pass) MUST_CHECK;
/* The same, but leaves the pass alone. */
bool source_try_resolve(struct source *source, const struct pass *pass) MUST_CHECK;
void source_release(struct source *source);

/* As stack_known_annotations(), even for a document that does not compile. The caller owns it. */
json_t *source_known_annotations(const struct pass *pass) NEVER_NULL;

/* For a revision. That of an instance only names its definition's revision. The caller owns it. */
json_t *source_snapshot(const struct source *source) NEVER_NULL;
/* The way back. The secrets are those of the document as it is now. */
bool source_restore(struct source *source, const struct pass *pass, const json_t *snapshot,
                    json_t *errors) MUST_CHECK;
