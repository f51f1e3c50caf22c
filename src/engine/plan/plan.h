/* What a run of the engine gives back: a report for one stack, and a plan over several. */
#pragma once
#include "engine/plan/change.h"

/* The first five are good ends. */
enum run_state {
    RUN_PLANNED,
    RUN_CONVERGED,
    RUN_PARTIAL, /* the targets have converged */
    RUN_DELETED,
    RUN_INSPECTED,
    RUN_WAITING, /* only with `never_waits` */
    RUN_REPLAN,  /* see `needs_plan` */
    RUN_INTERRUPTED,
    RUN_FAILED,
};

/* Owns its members. */
struct report {
    char *name;
    enum run_state state;
    struct change **changes;
    size_t change_count;
    json_t *errors; /* as error_to_json(), with `node` where there is one; warnings likewise */
    json_t *warnings;
    json_t *outputs;  /* with their placeholders; may be NULL */
    bool is_partial;  /* it had targets */
    bool has_written; /* to a service */
    /* These may hold beside a failure. */
    bool is_waiting; /* for a service */
    bool needs_plan; /* it came to a step that was not approved */

    /* Only in a plan. */
    bool is_plan;
    bool writes;   /* false if everything is ready and as it should be, records included */
    json_t *reads; /* {stack: [object]} of other stacks, once it has been applied; may be NULL */
    bool yields_to_others; /* it keeps an object because of what another stack has or reads */
    char *digest; /* if asked for: equal for the same changes over the same state and objects */
};

#define AUTO_REPORT CLEANUP(report_free_at) struct report

void report_free(struct report *report);
DEFINE_CLEANUP(struct report, report_free)

bool report_is_ok(const struct report *report);
const char *run_state_name(enum run_state state);
/* `context` is whatever else must be the same for it to be the same plan. The way in which the
 * digest is made is a stored format. */
void report_set_digest(struct report *report, const json_t *serial, const json_t *context);
/* {name, ok, state, errors, warnings, outputs, changes, digest?, writes?, partial?}, with no
 * secret. The caller owns it. */
json_t *report_to_json(const struct report *report) NEVER_NULL;

/* The plans of the stacks of one run, in the order in which they are to be carried out. */
struct plan {
    struct report **stacks; /* owned; NULL for one that has not been planned */
    size_t count;
};

/* These accept NULL for `plan`, and borrow from it. */
const struct report *plan_of_stack(const struct plan *plan, const char *name);
/* The change of the node with this alias, or else one that may turn out to be that node, in a stack
 * whose name has the prefix; NULL if there is neither. */
const struct change *plan_find_node(const struct plan *plan, const char *prefix, const char *alias);
