/* The compiled project that an invocation works on, from its files or from a snapshot. */
#pragma once
#include "cli/invocation.h"
#include "graph/project.h"

struct services;

/* Start it as {0}. It owns its members. */
struct inputs {
    struct project *project;
    json_t *naming; /* {namespace?, scope?, name?} */
    json_t *secret_settings;
};

#define AUTO_INPUTS CLEANUP(inputs_release) struct inputs

/* These record their errors in the invocation, and borrow the catalog for the project's life. */
bool inputs_load(struct inputs *inputs, struct services *services) MUST_CHECK;
/* The secrets that a snapshot lacks come from the flags, the files, or a question. */
bool inputs_restore(struct inputs *inputs, struct invocation *invocation,
                    const struct catalog *catalog, const json_t *snapshot) MUST_CHECK;
bool inputs_expect_stacks(const struct inputs *inputs, struct invocation *invocation) MUST_CHECK;
void inputs_release(struct inputs *inputs);

/* Checks kinds against what is built in, with no network. */
bool inputs_load_offline(struct inputs *inputs, struct invocation *invocation) MUST_CHECK;
/* The same, and fails unless there is a stack to show. */
bool inputs_load_to_show(struct inputs *inputs, struct invocation *invocation) MUST_CHECK;
/* The stacks, or if there are none a sketch of each definition. Counts from 0; NULL after the
 * last. */
const struct stack *inputs_stack_to_show(const struct inputs *inputs, size_t index);
/* What expressions see as `aws` without a network, which the caller owns. */
json_t *inputs_offline_aws(const struct invocation *invocation) NEVER_NULL;

/* A snapshot whose secrets come from compiled inputs. Only the project is set. */
bool inputs_restore_beside(struct inputs *inputs, const struct inputs *lender,
                           const struct catalog *catalog, const json_t *snapshot, json_t *errors)
    MUST_CHECK;
/* By its full name; NULL if there is none. */
const struct stack *inputs_find_stack(const struct inputs *inputs, const char *name);
