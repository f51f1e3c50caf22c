#include "controller/stack/workbench.h"

#include "base/json.h"
#include "base/text.h"
#include "graph/rollout.h"
#include "kube/metadata.h"

enum { PASS_TIMEOUT_MS = 10 * 60 * 1000 };

void workbench_release(struct workbench *bench)
{
    deployment_release(&bench->deployment);
    tenant_close(&bench->tenant);
    compiled_release(bench->policies);
    json_decref(bench->approval_subject);
    free(bench->epoch);
    free(bench->parent);
}

static bool may_read(void *context, const char *stack, const char *other)
{
    return tenant_may_read(&((struct workbench *)context)->tenant, other);
}

static bool check_may_take(void *context, const char *mark, struct error *err)
{
    return tenant_check_may_take(&((struct workbench *)context)->tenant, mark, err);
}

/* An edit of the stack, or a new annotation, has a refused write tried again at once. */
static char *epoch_of(const json_t *object)
{
    json_auto_t *epoch = json_pack("[O?, O?]", json_at(object, "metadata.generation"),
                                   json_at(object, "metadata.annotations"));
    return json_canonical(epoch);
}

static bool needs_approval(const struct pass *pass)
{
    const struct document *document = pass->document;
    if (!document->definition)
        return text_equal(json_text_at(document->object, "spec.approval"), "manual");
    AUTO_COMPILED *newest =
        compiled_set_definition(pass->controller->compiled_set, document->definition);
    return text_equal(kube_annotation(document->object, ANNOTATION_APPROVAL), "manual") ||
           (newest && text_equal(kube_annotation(newest->definition->document, ANNOTATION_APPROVAL),
                                 "manual"));
}

/* Which document an approval was given for, and with which annotation. */
static json_t *approval_subject_of(const struct pass *pass)
{
    const json_t *object = pass->document->object;
    return json_pack("[O, O, s?, o*]", json_at(object, "metadata.uid"),
                     json_at(object, "metadata.generation"),
                     kube_annotation(object, APPROVE_ANNOTATION),
                     pass->standing.revision ? json_integer(pass->standing.revision) : NULL);
}

static char *parent_of(const json_t *object)
{
    json_auto_t *by_labels = kube_marks_from_labels(object);
    const char *mark = kube_annotation(object, ANNOTATION_PREFIX MARK_STACK)
                           ?: json_text_at(by_labels, MARK_STACK);
    return mark ? text_copy(mark) : NULL;
}

/* The store writes the lock only when something is to be written under it. */
bool workbench_open(struct workbench *bench, struct pass *pass, const struct source *source,
                    const struct front_end *front_end, struct error *err)
{
    static const struct front_end silent = {0};
    struct controller *controller = pass->controller;
    const json_t *object = pass->document->object;
    *bench = (struct workbench){
        .pass = pass,
        .source = source,
        .policies = compiled_set_policies(controller->compiled_set, controller->documents,
                                          controller->policy_kind),
        .approval_subject = needs_approval(pass) ? approval_subject_of(pass) : NULL,
        .epoch = epoch_of(object),
        .parent = parent_of(object),
    };
    tenant_open(&bench->tenant, controller, pass->document, pass->stack,
                source && source->compiled ? source->compiled->waves : NULL, pass->observer);
    bench->engine = (struct engine){.registry = &bench->tenant.registry,
                                    .store = controller->store,
                                    .reviewer = policy_set_reviewer(bench->policies->policies),
                                    .stop = controller->options->stop,
                                    .may_read = may_read,
                                    .check_may_take = check_may_take,
                                    .context = bench};
    bench->deployment = (struct deployment){
        .front_end = front_end ?: &silent,
        .context = bench,
        .options = {.consent_means = CONSENT_BY_ANNOTATION,
                    .parent = bench->parent,
                    .spares_data = source && pass->standing.is_going_back,
                    .prunes_early = pass->standing.is_as_kro,
                    .remakes_vanished = pass->standing.is_as_kro,
                    .never_waits = true,
                    .wants_details = bench->approval_subject,
                    .epoch = bench->epoch,
                    .forgets_stack = true,
                    .refuses_data_loss = controller->options->refuses_data_loss,
                    .timeout_ms = PASS_TIMEOUT_MS,
                    .visibility_ms = controller->options->visibility_ms},
        .actor = "the controller",
        .needs_digest = bench->approval_subject,
        .approval_subject = bench->approval_subject,
        .covers_unknown = !bench->approval_subject,
        .skips_idle = true,
    };

    AUTO_FREE char *who = text_format("the controller %s", controller->identity);
    if (!session_open(&bench->engine, pass->stack, front_end ? who : NULL, &bench->session, err))
        return false;
    deployment_add(&bench->deployment, source ? source->stack : NULL, bench->session);
    bench->deployment.stacks[0].digest =
        json_string_value(json_array_get(bench->approval_subject, 2));
    return true;
}
