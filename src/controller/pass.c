#include "controller/pass.h"

#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "controller/approval.h"
#include "controller/compile.h"
#include "controller/compiled.h"
#include "controller/leftovers.h"
#include "controller/served.h"
#include "controller/tenant.h"
#include "kube/client.h"
#include "kube/metadata.h"
#include "store/kube_store.h"

#include <string.h>

#define ROLE_KEY "extra/role"

enum { PASS_TIMEOUT_MS = 10 * 60 * 1000 };

/* The engine, set up for one stack. It must not move once it is open. */
struct workbench {
    struct tenant tenant;
    struct pass *pass;
    struct compiled *policies;
    struct engine engine;
    struct session *session;
    struct run_options options;
    json_t *written; /* has a member for each node that a write was sent for */
};

/* What is run. It owns its members. */
struct source {
    struct project *project;   /* of a ResourceGraph */
    struct compiled *compiled; /* or else the definition, */
    struct stack *instance;    /* and its instance */
    const struct stack *stack;
};

void pass_release(struct pass *pass)
{
    outcome_release(&pass->outcome);
    json_decref(pass->conditions);
    json_decref(pass->done);
}

static void workbench_release(struct workbench *bench)
{
    if (bench->session)
        session_close(bench->session);
    if (bench->policies)
        tenant_close(&bench->tenant);
    compiled_release(bench->policies);
    json_decref(bench->written);
}

static void source_release(struct source *source)
{
    stack_free_at(&source->instance);
    compiled_release(source->compiled);
    project_free_at(&source->project);
}

static bool may_read(void *context, const char *stack, const char *other)
{
    return tenant_may_read(&((struct workbench *)context)->tenant, other);
}

static void note_write(void *context, const char *stack, const json_t *change)
{
    if (text_equal(json_text_at(change, "state"), "working"))
        json_object_set(((struct workbench *)context)->written, json_text_at(change, "node"),
                        json_true());
}

static void evaluate_conditions(void *context, struct expansion *expansion, const json_t *report)
{
    struct pass *pass = ((struct workbench *)context)->pass;
    AUTO_OUTCOME outcome = {0};
    outcome_from_report(&outcome, json_share(report));
    json_auto_t *builtin = status_conditions(pass->document, &outcome);
    json_decref(pass->conditions);
    pass->conditions = expansion_conditions(expansion, builtin, json_object_get(report, "errors"));
}

/* The store writes the lock only when something is to be written under it. */
static bool workbench_open(struct workbench *bench, struct pass *pass, struct error *err)
{
    struct controller *controller = pass->controller;
    tenant_open(&bench->tenant, controller, pass->document, pass->stack, pass->observer);
    bench->policies = compiled_set_policies(controller->compiled_set, controller->documents,
                                            controller->policy_kind);
    bench->engine = (struct engine){.registry = &bench->tenant.registry,
                                    .store = controller->store,
                                    .reviewer = policy_set_reviewer(bench->policies->policies),
                                    .stop = controller->options->stop,
                                    .observe = note_write,
                                    .may_read = may_read,
                                    .context = bench};
    bench->pass = pass;
    bench->written = json_object();
    bench->options = (struct run_options){.never_waits = true,
                                          .timeout_ms = PASS_TIMEOUT_MS,
                                          .visibility_ms = controller->options->visibility_ms};
    AUTO_FREE char *who = text_format("the controller %s", controller->identity);
    return session_open(&bench->engine, pass->stack, who, &bench->session, err);
}

/* For a wait or a fault that no watch will tell the end of. */
static void stop_for(struct pass *pass, const struct error *err)
{
    pass->observer->lose_sight(pass->observer);
    outcome_from_error(&pass->outcome, err);
    json_decref(TAKE(pass->conditions));
}

static bool instantiate(const struct pass *pass, struct source *source, json_t *errors)
{
    const struct document *document = pass->document;
    source->compiled =
        compiled_set_definition(pass->controller->compiled_set, document->definition);
    const struct definition *definition = source->compiled ? source->compiled->definition : NULL;
    AUTO_FREE char *group = kube_group_of(document->resource->api_version);
    if (!definition || !text_equal(definition->kind, document->resource->kind) ||
        !text_equal(definition->group, group)) {
        struct error err;
        error_format(&err, ERROR_ABSENT,
                     "the ResourceGraphDefinition %s is missing or not accepted",
                     document->definition);
        json_array_append_new(errors, error_to_json(&err));
        return false;
    }
    json_auto_t *instance = document_for_compiler(document->object);
    if (!definition_instantiate(definition, instance, &source->instance, errors))
        return false;
    source->stack = source->instance;
    return true;
}

static bool resolve(struct pass *pass, struct source *source)
{
    json_auto_t *errors = json_array();
    if (pass->document->definition) {
        if (instantiate(pass, source, errors))
            return true;
    } else if ((source->project =
                    compile_document(pass->controller, pass->document->object, errors))) {
        source->stack = project_stack(source->project, 0);
        return true;
    }
    outcome_from_errors(&pass->outcome, STACK_UNRESOLVED, errors);
    return false;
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

/* Takes the reference to `plan`, and tells whether to go on with it. */
static bool clear_plan(struct pass *pass, struct workbench *bench, json_t *plan)
{
    outcome_from_report(&pass->outcome, plan);
    if (!json_is_true(json_object_get(plan, "ok")))
        return false;
    bool is_approved = true;
    struct error err;
    if (!pass->document->definition &&
        !approval_check(bench->session, pass->document->object, plan, &is_approved, &err)) {
        stop_for(pass, &err);
        return false;
    }
    if (!is_approved) {
        pass->outcome.state = STACK_UNAPPROVED;
        buffer_printf(&pass->outcome.message,
                      "review status.plan, then annotate with " APPROVE_ANNOTATION "=%s",
                      json_text_at(plan, "digest"));
    }
    return is_approved;
}

/* Takes the reference to `report`. */
static void conclude(struct pass *pass, struct workbench *bench, json_t *report)
{
    outcome_from_report(&pass->outcome, report);
    pass->done = json_array();
    size_t index;
    json_t *change;
    json_array_foreach (json_object_get(report, "changes"), index, change)
        if (change_is_write(change) &&
            json_object_get(bench->written, json_text_at(change, "node")) &&
            text_is_one_of(json_text_at(change, "state"), "done waiting"))
            json_array_append(pass->done, change);

    struct error err;
    if (text_equal(json_text_at(report, "state"), "replan"))
        pass->observer->lose_sight(pass->observer);
    else if (pass->outcome.state == STACK_READY && !approval_finish(bench->session, &err))
        stop_for(pass, &err);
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
static bool record_role(const struct workbench *bench, struct error *err)
{
    json_auto_t *role = json_string(bench->tenant.role_arn);
    return !bench->tenant.is_admitted || json_same(role, session_extra(bench->session, ROLE_KEY)) ||
           session_set_extra(bench->session, ROLE_KEY, role, err);
}

static void run_apply(struct pass *pass, struct workbench *bench, const struct stack *stack)
{
    json_auto_t *plan = session_plan(bench->session, stack, &bench->options);
    if (!clear_plan(pass, bench, json_incref(plan)))
        return;
    struct error err;
    bool writes = !json_is_false(json_object_get(plan, "writes"));
    if ((writes && !withdraw_readiness(pass, &err)) || !record_role(bench, &err))
        stop_for(pass, &err);
    else if (writes)
        conclude(pass, bench, session_apply(bench->session, stack, plan, &bench->options));
    else
        conclude(pass, bench, json_incref(plan));
}

void pass_apply(struct pass *pass)
{
    CLEANUP(source_release) struct source source = {0};
    if (!resolve(pass, &source))
        return;
    follow_other_stacks(pass, source.stack);

    CLEANUP(workbench_release) struct workbench bench = {0};
    struct error err;
    if (!workbench_open(&bench, pass, &err)) {
        stop_for(pass, &err);
        return;
    }
    if (source.compiled &&
        json_at(source.compiled->definition->document, "spec.schema.status.conditions"))
        bench.engine.examine = evaluate_conditions;
    run_apply(pass, &bench, source.stack);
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

void pass_delete(struct pass *pass)
{
    kube_store_forget(pass->controller->store, pass->stack);
    CLEANUP(workbench_release) struct workbench bench = {0};
    struct error err;
    if (!workbench_open(&bench, pass, &err) ||
        !is_kind_being_deleted(pass, &bench.options.retain_all, &err) ||
        !withdraw_readiness(pass, &err)) {
        stop_for(pass, &err);
        return;
    }
    json_auto_t *role = json_share(session_extra(bench.session, ROLE_KEY));
    bench.tenant.recorded_role = json_string_value(role);
    json_auto_t *plan = session_plan_delete(bench.session, &bench.options);
    if (!clear_plan(pass, &bench, json_incref(plan)))
        return;
    if (pass->document->definition && !bench.options.retain_all &&
        !leftovers_delete(pass->controller->kube, bench.engine.reviewer, pass->document->object,
                          &err))
        stop_for(pass, &err);
    else
        conclude(pass, &bench, session_delete(bench.session, plan, &bench.options));
}

void pass_delete_unrecorded(struct pass *pass)
{
    struct controller *controller = pass->controller;
    struct compiled *policies = compiled_set_policies(
        controller->compiled_set, controller->documents, controller->policy_kind);
    bool retains_all;
    struct error err;
    if (!is_kind_being_deleted(pass, &retains_all, &err) ||
        (!retains_all &&
         !leftovers_delete(controller->kube, policy_set_reviewer(policies->policies),
                           pass->document->object, &err)))
        stop_for(pass, &err);
    compiled_release(policies);
}
