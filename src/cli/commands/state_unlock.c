#include "cli/prompt.h"
#include "cli/report.h"
#include "cli/signature.h"
#include "cli/stack_name.h"

/* It goes to the store itself, since the state need not be readable for its lock to be freed. */
static bool run(struct invocation *invocation)
{
    AUTO_SERVICES services = {0};
    if (!services_start(&services, invocation))
        return false;
    AUTO_FREE char *name =
        stack_name_resolve(&services, arguments_operand(&invocation->arguments, 0));
    if (!name)
        return false;

    struct store *store = services.engine.store;
    AUTO_FREE char *who = current_actor();
    struct store_lock *lock = NULL;
    struct error err;
    if (store->ops->lock(store, name, who, &lock, &err)) {
        store->ops->unlock(lock);
        report_stack_done(invocation, name, "was not locked in", services.store_address);
        return true;
    }
    if (err.kind != ERROR_LOCKED)
        return invocation_fail(invocation, &err);

    invocation_warn(invocation, "%s", err.message);
    if (!prompt_confirm(invocation, "Take the lock away? That run can then record nothing more."))
        return false;
    if (!store->ops->break_lock(store, name, &err))
        return invocation_fail(invocation, &err);
    report_stack_done(invocation, name, "is unlocked in", services.store_address);
    return true;
}

const struct command state_unlock_command = {
    .name = "state unlock",
    .summary = "Take a stack's lock from a run that is gone or stuck",
    .operands = "NAME",
    .description = "Says who has the lock, asks, and frees it. A dead process's lock frees itself, "
                   "so this is seldom needed.",
    .examples = "stackctl state unlock site",
    .flags = TAKES(YES),
    .run = run,
};
