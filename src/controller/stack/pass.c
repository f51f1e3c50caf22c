#include "controller/stack/pass.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "base/slot.h"
#include "base/text.h"
#include "base/words.h"
#include "controller/conditions.h"
#include "controller/definition/compiled.h"
#include "controller/served.h"
#include "controller/stack/applyset.h"
#include "controller/stack/leftovers.h"
#include "controller/stack/rollback.h"
#include "controller/stack/source.h"
#include "controller/stack/tenant.h"
#include "controller/stack/workbench.h"
#include "deploy/deployment.h"
#include "kube/client.h"
#include "kube/metadata.h"
#include "resource/marks.h"
#include "store/kube_store.h"

#include <string.h>

#define ORPHANING_KEY "extra/orphaning"

void pass_release(struct pass *pass)
{
    outcome_release(&pass->outcome);
    report_free(pass->report);
    json_decref(pass->standing.own_conditions);
    json_decref(pass->rollout);
    json_decref(pass->done);
}

char *stack_name_of(const struct document *document)
{
    return stack_name(NULL, kube_namespace(document->object),
                      document->definition ? document->resource->kind : NULL,
                      kube_name(document->object));
}

static void forget_conditions(struct pass *pass)
{
    json_decref(TAKE(pass->standing.own_conditions));
    pass->standing.are_conditions_whole = false;
}

static void evaluate_conditions(void *context, struct expansion *expansion, struct report *report)
{
    struct pass *pass = ((struct workbench *)context)->pass;
    AUTO_OUTCOME outcome = {0};
    outcome_from_report(&outcome, report);
    struct standing *standing = &pass->standing;
    json_auto_t *builtin = status_conditions(pass->document, &outcome, standing);
    slot_take(
        &standing->own_conditions,
        expansion_conditions(expansion, builtin, &standing->are_conditions_whole, report->errors));
}

/* Ready must not go on being true of a generation that is still being applied. And a rollout has to
 * know of an instance that has begun to move, even if this process dies. */
static bool announce_work(struct pass *pass, struct error *err)
{
    const json_t *object = pass->document->object;
    int64_t shown = json_integer_at(object, "status." OWN_STATUS ".revision");
    bool is_stale = text_equal(json_text_at(object, "status.state"), "ACTIVE") &&
                    !conditions_are_current(object);
    if (!is_stale && (!shown || shown == pass->standing.revision))
        return true;
    AUTO_OUTCOME working = {.state = STACK_WORKING};
    buffer_add_text(&working.message, "applying the changes");
    struct standing standing = pass->standing;
    standing.own_conditions = NULL;
    standing.are_conditions_whole = false;
    json_auto_t *status = status_for(pass->document, &working, &standing);
    return documents_set_status(pass->controller->documents, pass->document, status, err);
}

static bool list_members(const struct workbench *bench, const struct report *report,
                         struct error *err)
{
    struct pass *pass = bench->pass;
    if (!pass->document->definition || !bench->source)
        return true;
    json_auto_t *recorded = report->is_plan ? NULL : session_objects(bench->session);
    json_auto_t *metadata =
        applyset_reported(pass->controller, pass->document->object, report, recorded);
    return hold_document(pass->controller, pass->document, metadata, err);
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
    if (announce_work(bench->pass, &err) &&
        list_members(bench, bench->deployment.plan.stacks[index], &err))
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

static const struct front_end FRONT_END = {
    .on_applying = on_applying, .on_applied = on_applied, .snapshot = take_snapshot};

/* For a wait or a fault that no watch will tell the end of. */
static void stop_for(struct pass *pass, const struct error *err)
{
    pass->observer->lose_sight(pass->observer);
    outcome_from_error(&pass->outcome, err);
    forget_conditions(pass);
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
                      "review status.%splan, then annotate with " APPROVE_ANNOTATION "=%s",
                      pass->document->definition ? OWN_STATUS "." : "", pass->report->digest);
    }
    if (end == DEPLOYMENT_UNSETTLED)
        pass->observer->lose_sight(pass->observer);
    if (end == DEPLOYMENT_IDLE)
        record_role(bench);
    struct error err = bench->setback;
    if (err.kind || (end == DEPLOYMENT_IDLE && !session_flush(bench->session, &err)) ||
        (has_result && !list_members(bench, pass->report, &err)))
        stop_for(pass, &err);
}

/* The nodes that a failed plan would change, unless its faults reach beyond single nodes. */
static json_t *sound_nodes(const struct report *plan)
{
    json_auto_t *faulty = json_array();
    for (size_t i = 0; i < json_array_size(plan->errors); i++) {
        const char *node = json_text_at(json_array_get(plan->errors, i), "node");
        if (!node)
            return NULL;
        json_strings_add(faulty, node);
    }
    json_auto_t *nodes = json_array();
    for (size_t i = 0; i < plan->change_count; i++) {
        const struct change *change = plan->changes[i];
        if (!json_is_blank(change->policy))
            return NULL;
        if (change->state == CHANGE_PLANNED && change->action >= ACTION_UPDATE &&
            change->action <= ACTION_CREATE && !json_strings_have(faulty, change->node))
            json_strings_add(nodes, change->node);
    }
    return TAKE(nodes);
}

/* In kro, one node's fault does not hold up the others. Nothing is replaced or deleted here. */
static void apply_sound_nodes(struct workbench *bench)
{
    struct pass *pass = bench->pass;
    struct deployment *deployment = &bench->deployment;
    json_auto_t *nodes = pass->report->is_plan && pass->report->state == RUN_FAILED
                             ? sound_nodes(pass->report)
                             : NULL;
    const struct report *unapproved;
    if (json_is_blank(nodes) || deployment->stacks[0].result)
        return;
    deployment->options.targets = nodes;
    bench->engine.examine = NULL;
    json_decref(TAKE(deployment->moves));
    if (deployment_plan(deployment) && deployment_approve(deployment, &unapproved) &&
        deployment_apply(deployment, 0) == DEPLOYMENT_APPLIED &&
        deployment->stacks[0].result->has_written)
        pass->needs_another = true;
    deployment->options.targets = NULL;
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
    AUTO_WORKBENCH bench;
    struct error err;
    bool is_revertible =
        text_equal(stack_annotation(source->stack, ANNOTATION_ON_FAILURE), "rollback");
    bool is_open = workbench_open(&bench, pass, source, &FRONT_END, &err);
    if (is_open)
        bench.deployment.stacks[0].is_revertible = is_revertible;
    if (!is_open || !rollback_resume(&rollback, pass, source, &bench.deployment, &err)) {
        stop_for(pass, &err);
        return false;
    }
    follow_other_stacks(pass, bench.deployment.stacks[0].stack);
    /* The definition's own conditions would speak of the old revision as if it were the document.
     */
    pass->standing.has_own_conditions =
        source->compiled && !rollback.failure && source->compiled->definition->has_conditions;
    if (pass->standing.has_own_conditions)
        bench.engine.examine = evaluate_conditions;
    /* kro shows what a Secret holds. It has no sensitive fields, and those stay hidden. */
    pass->standing.shows_secrets =
        pass->standing.is_as_kro && !secret_within(source->stack->document);
    deploy(&bench);
    if (pass->standing.is_as_kro && !is_revertible && !bench.approval_subject)
        apply_sound_nodes(&bench);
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
    forget_conditions(pass);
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
    error_format(
        err, ERROR_REFUSED,
        "it has no records here, but the objects of %.400s have its ownership tags (its state was "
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
    AUTO_WORKBENCH bench;
    struct run_options *options = &bench.deployment.options;
    json_auto_t *leftovers = NULL;
    struct error err;
    if (!workbench_open(&bench, pass, NULL, &FRONT_END, &err) ||
        !is_orphaning(&bench, &options->retain_all, &err) ||
        (!options->retain_all && !is_kind_being_deleted(pass, &options->retain_all, &err)) ||
        !check_no_lost_objects(&bench, &err) || !announce_work(pass, &err) ||
        (pass->document->definition && !options->retain_all &&
         (pass->standing.is_as_kro || applyset_is_kros(pass->document->object)) &&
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
