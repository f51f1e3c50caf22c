#include "cli/recovery.h"

#include "base/json.h"
#include "base/text.h"
#include "deploy/revisions.h"
#include "graph/lifecycle.h"

bool recovery_is_asked_for(const struct arguments *arguments, const struct stack *stack)
{
    return text_equal(arguments_text(arguments, FLAG_ON_FAILURE)
                          ?: stack_annotation(stack, ANNOTATION_ON_FAILURE),
                      "rollback");
}

bool recovery_prepare(struct recovery *recovery, struct services *services,
                      const struct inputs *inputs, const struct deployed_stack *deployed,
                      const json_t *snapshot, json_t *plan)
{
    struct invocation *invocation = services->invocation;
    const json_t *good = revision_last_good(deployed->session);
    if (!good ||
        (revision_is_of(good, snapshot) && !arguments_has(&invocation->arguments, FLAG_REPLACE))) {
        json_put(plan, "onFailure", json_string("it stops, as there is no other good revision"));
        return true;
    }
    recovery->revision = revision_number(good);
    recovery->snapshot = revision_snapshot(good);
    json_auto_t *errors = json_array();
    if (inputs_restore_beside(&recovery->inputs, inputs, &services->registry.catalog,
                              recovery->snapshot, errors))
        recovery->stack = inputs_find_stack(&recovery->inputs, deployed->stack->name);
    if (!recovery->stack)
        return invocation_refuse(
            invocation, ERROR_REFUSED, "apply it with --on-failure stop this time",
            "%s could not return to revision %lld: %s", deployed->stack->name, recovery->revision,
            json_text_at(errors, "[0].message") ?: "it does not hold the stack");
    json_put(plan, "onFailure", json_sprintf("it returns to revision %lld", recovery->revision));
    return true;
}

void recovery_release(struct recovery *recovery)
{
    inputs_release(&recovery->inputs);
    json_decref(recovery->snapshot);
}
