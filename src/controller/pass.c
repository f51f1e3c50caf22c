#include "controller/pass.h"

#include "base/json.h"
#include "base/text.h"
#include "controller/compiled.h"
#include "controller/leftovers.h"
#include "controller/served.h"
#include "controller/source.h"
#include "controller/tenant.h"
#include "deploy/deployment.h"
#include "kube/client.h"
#include "kube/metadata.h"
#include "resource/marks.h"
#include "store/kube_store.h"

#include "controller/rollback.h"
#include <string.h>

#define ORPHANING_KEY "extra/orphaning"
#define ROLE_KEY "extra/role"

enum { PASS_TIMEOUT_MS = 10 * 60 * 1000 };

/* The engine and a deployment, set up for one stack. It must not move once it is open. */
struct workbench {
    struct tenant tenant;
    struct pass *pass;
    const struct source *source; /* NULL when deleting */
    struct compiled *policies;
    struct engine engine;
    struct deployment deployment;
    struct session *session; /* the deployment's */
    json_t *approval_subject;
    char *epoch;
    struct error setback; /* what called the apply off, if its kind is set */
};

void pass_release(struct pass *pass)
{
    outcome_release(&pass->outcome);
    report_free(pass->report);
    json_decref(pass->conditions);
    json_decref(pass->done);
}

static void workbench_release(struct workbench *bench)
{
    deployment_release(&bench->deployment);
    tenant_close(&bench->tenant);
    compiled_release(bench->policies);
    json_decref(bench->approval_subject);
    free(bench->epoch);
}

static bool may_read(void *context, const char *stack, const char *other)
{
    return tenant_may_read(&((struct workbench *)context)->tenant, other);
}

static bool check_may_take(void *context, const char *mark, struct error *err)
{
    return tenant_check_may_take(&((struct workbench *)context)->tenant, mark, err);
}

static void evaluate_conditions(void *context, struct expansion *expansion, struct report *report)
{
    struct pass *pass = ((struct workbench *)context)->pass;
    AUTO_OUTCOME outcome = {0};
    outcome_from_report(&outcome, report);
    json_auto_t *builtin = status_conditions(pass->document, &outcome);
    json_decref(pass->conditions);
    pass->conditions = expansion_conditions(expansion, builtin, report->errors);
}

/* Ready must not go on being true of a generation that is still being applied. */
static bool withdraw_readiness(struct pass *pass, struct error *err)
{
    const json_t *object = pass->document->object;
    if (!text_equal(json_text_at(object, "status.state"), "ACTIVE") ||
        json_equal(json_at(object, "status.conditions[0].observedGeneration"),
                   json_at(object, "metadata.generation")))
        return true;
    AUTO_OUTCOME working = {.state = STACK_WORKING};
    buffer_add_text(&working.message, "applying the changes");
    json_auto_t *status = status_for(pass->document, &working);
    return documents_set_status(pass->controller->documents, pass->document, status, err);
}

/* For a delete that comes after the namespace has lost its annotation. */
static void record_role(const struct workbench *bench)
{
    json_auto_t *role = json_string(bench->tenant.role_arn);
    if (bench->source && bench->tenant.is_admitted)
        session_set_extra(bench->session, ROLE_KEY, role);
}

static bool on_applying(void *context, size_t index)
{
    struct workbench *bench = context;
    record_role(bench);
    struct error err;
    if (withdraw_readiness(bench->pass, &err))
        return true;
    bench->setback = err;
    return false;
}

static void on_applied(void *context, size_t index)
{
    struct workbench *bench = context;
    const struct report *result = bench->deployment.stacks[index].result;
    for (size_t i = 0; i < result->change_count; i++) {
        const struct change *change = result->changes[i];
        if (change->has_written && !change->is_hidden && action_writes(change->action) &&
            change->state != CHANGE_FAILED)
            json_array_append_new(bench->pass->done, change_to_json(change));
    }
}

static json_t *take_snapshot(void *context, size_t index)
{
    return source_snapshot(((struct workbench *)context)->source);
}

/* An edit of the stack, or a new annotation, has a refused write tried again at once. */
static char *epoch_of(const json_t *object)
{
    json_auto_t *epoch = json_pack("[O?, O?]", json_at(object, "metadata.generation"),
                                   json_at(object, "metadata.annotations"));
    return json_canonical(epoch);
}

/* The store writes the lock only when something is to be written under it. */
static bool workbench_open(struct workbench *bench, struct pass *pass, const struct source *source,
                           struct error *err)
{
    static const struct front_end front_end = {
        .on_applying = on_applying, .on_applied = on_applied, .snapshot = take_snapshot};
    struct controller *controller = pass->controller;
    const json_t *object = pass->document->object;
    *bench = (struct workbench){
        .pass = pass,
        .source = source,
        .policies = compiled_set_policies(controller->compiled_set, controller->documents,
                                          controller->policy_kind),
        .epoch = epoch_of(object),
    };
    tenant_open(&bench->tenant, controller, pass->document, pass->stack, pass->observer);
    bench->engine = (struct engine){.registry = &bench->tenant.registry,
                                    .store = controller->store,
                                    .reviewer = policy_set_reviewer(bench->policies->policies),
                                    .stop = controller->options->stop,
                                    .may_read = may_read,
                                    .check_may_take = check_may_take,
                                    .context = bench};
    /* Which document an approval was given for, and with which annotation. */
    if (!pass->document->definition && text_equal(json_text_at(object, "spec.approval"), "manual"))
        bench->approval_subject = json_pack("[O, O, s?]", json_at(object, "metadata.uid"),
                                            json_at(object, "metadata.generation"),
                                            kube_annotation(object, APPROVE_ANNOTATION));
    bench->deployment = (struct deployment){
        .front_end = &front_end,
        .context = bench,
        .options = {.consent_means = CONSENT_BY_ANNOTATION,
                    .parent = kube_annotation(object, ANNOTATION_PREFIX MARK_STACK),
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
    if (!session_open(&bench->engine, pass->stack, who, &bench->session, err))
        return false;
    deployment_add(&bench->deployment, source ? source->stack : NULL, bench->session);
    bench->deployment.stacks[0].digest =
        json_string_value(json_array_get(bench->approval_subject, 2));
    return true;
}

/* For a wait or a fault that no watch will tell the end of. */
static void stop_for(struct pass *pass, const struct error *err)
{
    pass->observer->lose_sight(pass->observer);
    outcome_from_error(&pass->outcome, err);
    json_decref(TAKE(pass->conditions));
}

static void deploy(struct workbench *bench)
{
    struct pass *pass = bench->pass;
    struct deployment *deployment = &bench->deployment;
    const struct report *unapproved;
    enum deployment_end end = DEPLOYMENT_STOPPED;
    pass->done = pass->done ?: json_array();
    if (deployment_plan(deployment))
        end = deployment_approve(deployment, &unapproved) ? deployment_apply(deployment, 0)
                                                          : DEPLOYMENT_UNAPPROVED;

    bool has_result = end == DEPLOYMENT_APPLIED || end == DEPLOYMENT_UNSETTLED;
    pass->report =
        has_result ? TAKE(deployment->stacks[0].result) : TAKE(deployment->plan.stacks[0]);
    outcome_from_report(&pass->outcome, pass->report);
    if (end == DEPLOYMENT_UNAPPROVED) {
        pass->outcome.state = STACK_UNAPPROVED;
        buffer_printf(&pass->outcome.message,
                      "review status.plan, then annotate with " APPROVE_ANNOTATION "=%s",
                      pass->report->digest);
    }
    if (end == DEPLOYMENT_UNSETTLED)
        pass->observer->lose_sight(pass->observer);
    if (end == DEPLOYMENT_IDLE)
        record_role(bench);
    if (bench->setback.kind ||
        (end == DEPLOYMENT_IDLE && !session_flush(bench->session, &bench->setback)))
        stop_for(pass, &bench->setback);
}

/* The engine reads their outputs from the store, where no watch would see them change. */
static void follow_other_stacks(const struct pass *pass, const struct stack *stack)
{
    size_t index;
    json_t *name;
    json_array_foreach (stack->reads_stacks, index, name) {
        AUTO_FREE char *text = text_copy(json_string_value(name));
        char *rest = text;
        const char *namespace = strsep(&rest, "/");
        json_auto_t *graph = NULL;
        struct error ignored;
        if (!tracker_read(pass->observer, pass->controller->graph_kind, namespace, rest, &graph,
                          &ignored))
            pass->observer->lose_sight(pass->observer);
    }
}

/* Returns whether it has failed, and is to be rolled back. */
static bool apply_source(struct pass *pass, const struct source *source)
{
    CLEANUP(rollback_release) struct rollback rollback = {0};
    CLEANUP(workbench_release) struct workbench bench;
    struct error err;
    bool is_revertible =
        text_equal(stack_annotation(source->stack, ANNOTATION_ON_FAILURE), "rollback");
    bool is_open = workbench_open(&bench, pass, source, &err);
    if (is_open)
        bench.deployment.stacks[0].is_revertible = is_revertible;
    if (!is_open || !rollback_resume(&rollback, pass, source, &bench.deployment, &err)) {
        stop_for(pass, &err);
        return false;
    }
    follow_other_stacks(pass, bench.deployment.stacks[0].stack);
    /* The definition's own conditions would speak of the old revision as if it were the document.
     */
    if (source->compiled && !rollback.failure &&
        json_at(source->compiled->definition->document, "spec.schema.status.conditions"))
        bench.engine.examine = evaluate_conditions;
    deploy(&bench);
    if (rollback.failure)
        rollback_conclude(&rollback, pass);
    return is_revertible && !rollback.failure && rollback_begin(pass, source, bench.session);
}

void pass_apply(struct pass *pass)
{
    CLEANUP(source_release) struct source source = {0};
    if (!source_resolve(&source, pass) || !apply_source(pass, &source))
        return;
    pass->outcome.report = NULL;
    report_free(TAKE(pass->report));
    json_decref(TAKE(pass->conditions));
    apply_source(pass, &source);
}

/* Deleting a CRD deletes every object of its kind, which is seldom what was meant for theirs. */
static bool is_kind_being_deleted(const struct pass *pass, bool *ret, struct error *err)
{
    AUTO_FREE char *group = kube_group_of(pass->document->resource->api_version);
    AUTO_FREE char *name = text_format("%s.%s", pass->document->resource->plural, group);
    AUTO_FREE char *path = kube_path(&kube_crds, NULL, name);
    json_auto_t *crd = NULL;
    if (!kube_call(pass->controller->kube,
                   &(struct kube_request){.path = path, .accept = KUBE_METADATA}, &crd, err))
        return false;
    *ret = is_being_deleted(crd);
    return true;
}

/* `kubectl delete --cascade=orphan`. The cluster soon forgets that, so the stack's state must not.
 */
static bool is_orphaning(struct workbench *bench, bool *ret, struct error *err)
{
    const struct document *document = bench->pass->document;
    const json_t *uid = json_at(document->object, "metadata.uid");
    bool is_recorded = json_same(session_extra(bench->session, ORPHANING_KEY), uid);
    *ret = is_recorded || document->is_orphaning;
    if (is_recorded || !document->is_orphaning)
        return true;
    session_set_extra(bench->session, ORPHANING_KEY, uid);
    return session_flush(bench->session, err);
}

/* With no records a delete would do nothing and succeed, so the manifest is asked what there is. */
static bool check_no_lost_objects(struct workbench *bench, struct error *err)
{
    const json_t *annotations = json_at(bench->pass->document->object, "metadata.annotations");
    CLEANUP(source_release) struct source source = {0};
    if (session_is_stored(bench->session) || bench->deployment.options.retain_all ||
        (lifecycle_known_safeguards(annotations, NULL) & SAFEGUARD_RETAIN) ||
        !source_try_resolve(&source, bench->pass))
        return true;

    struct run_options options = bench->deployment.options;
    options.adopt = true;
    AUTO_REPORT *plan = engine_plan(bench->session, source.stack, &options);
    json_auto_t *nodes = json_array();
    for (size_t i = 0; i < plan->change_count; i++)
        if (plan->changes[i]->is_namesakes)
            json_strings_add(nodes, plan->changes[i]->node);
    for (size_t i = 0; json_is_blank(nodes) && i < json_array_size(plan->errors); i++) {
        error_from_json(err, json_array_get(plan->errors, i));
        if (err->kind == ERROR_UNAVAILABLE || err->kind == ERROR_UNCERTAIN)
            return error_wrap(err, "it has no records, and its objects could not be looked for");
    }
    if (json_is_blank(nodes))
        return true;
    AUTO_FREE char *listed = json_strings_join(nodes, ", ");
    error_format(err, ERROR_REFUSED,
                 "it has no records here, but the objects of %.400s have its marks (its state was "
                 "lost, or it also runs elsewhere)",
                 listed);
    return error_hint(
        err,
        "restore its state to delete them, or leave them with the annotation " ANNOTATION_PREFIX
        "deletion-policy: retain on the stack");
}

void pass_delete(struct pass *pass)
{
    kube_store_forget(pass->controller->store, pass->stack);
    CLEANUP(workbench_release) struct workbench bench;
    struct run_options *options = &bench.deployment.options;
    json_auto_t *leftovers = NULL;
    struct error err;
    if (!workbench_open(&bench, pass, NULL, &err) ||
        !is_orphaning(&bench, &options->retain_all, &err) ||
        (!options->retain_all && !is_kind_being_deleted(pass, &options->retain_all, &err)) ||
        !check_no_lost_objects(&bench, &err) || !withdraw_readiness(pass, &err) ||
        (pass->document->definition && !options->retain_all &&
         !leftovers_find(pass->controller->kube, bench.tenant.registry.drivers[DRIVER_CLUSTER],
                         pass->document->object, &leftovers, &err))) {
        stop_for(pass, &err);
        return;
    }
    json_auto_t *role = json_share(session_extra(bench.session, ROLE_KEY));
    bench.tenant.recorded_role = json_string_value(role);
    options->unrecorded = leftovers;
    bench.deployment.stacks[0].annotations = source_known_annotations(pass);
    deploy(&bench);
}
