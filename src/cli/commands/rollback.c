#include "base/text.h"
#include "cli/stack_name.h"
#include "cli/view/values.h"
#include "cli/workflow.h"
#include "deploy/revisions.h"

static json_t *chosen_snapshot(struct invocation *invocation, const struct session *session,
                               const char *stack)
{
    json_auto_t *revision = NULL;
    json_t *snapshot = NULL;
    struct error err;
    if (!revision_choose(session, stack, arguments_operand(&invocation->arguments, 1), &revision,
                         &snapshot, &err)) {
        invocation_add_error(invocation, &err);
        return NULL;
    }
    json_object_set(invocation->result, "revision", json_object_get(revision, "revision"));
    page_line(&invocation->out, STYLE_PLAIN, "Going back to revision %lld, of %s.",
              revision_number(revision), value_text(revision, "time"));
    page_end_line(&invocation->out);
    return snapshot;
}

static bool run(struct invocation *invocation)
{
    invocation_start_writing(invocation);
    AUTO_SERVICES services = {0};
    AUTO_INPUTS inputs = {0};
    if (!services_start(&services, invocation))
        return false;
    AUTO_FREE char *name =
        stack_name_resolve(&services, arguments_operand(&invocation->arguments, 0));
    bool is_dry = arguments_has(&invocation->arguments, FLAG_DRY_RUN);
    AUTO_SESSION *session =
        name ? services_open(&services, name, is_dry ? ACCESS_READ : ACCESS_WRITE) : NULL;
    json_auto_t *snapshot = session ? chosen_snapshot(invocation, session, name) : NULL;
    if (!snapshot || !inputs_restore(&inputs, invocation, &services.registry.catalog, snapshot) ||
        !policies_add(&services.policies, invocation, project_policies(inputs.project)))
        return false;

    const struct stack *stack = inputs_find_stack(&inputs, name);
    if (!stack)
        return invocation_refuse(invocation, ERROR_STATE, NULL, "the revision does not hold %s",
                                 name);
    AUTO_WORKFLOW workflow;
    workflow_start(&workflow, &services, &inputs);
    /* It finishes what --on-failure rollback did not get to, by the same rules. */
    bool is_recovery =
        !arguments_operand(&invocation->arguments, 1) && revisions_await_rollback(session);
    deployment_add(&workflow.deployment, stack, TAKE(session));
    workflow.deployment.stacks[0].is_rollback = is_recovery;
    return is_dry ? workflow_show(&workflow) : workflow_run(&workflow);
}

const struct command rollback_command = {
    .name = "rollback",
    .summary = "Apply an earlier revision again",
    .operands = "NAME [REVISION]",
    .description = "An ordinary apply of an earlier revision's input: by default, the last before "
                   "the newest that converged. Revisions hold no secrets, so it asks for those "
                   "again, or takes them from --set-secret and from the files given with -f.",
    .examples = "stackctl rollback site\n"
                "stackctl rollback site --dry-run\n"
                "stackctl rollback site 3 --set-secret-file password=password.txt --yes",
    .flags = TAKES(FILE) | SECRET_FLAGS | TAKES(POLICY) | TAKES(YES) | TAKES(RECURSIVE) |
             TAKES(DRY_RUN) | TAKES(SUMMARY) | CONSENT_FLAGS | PACE_FLAGS,
    .refused_flags = TAKES(SET),
    .run = run,
};
