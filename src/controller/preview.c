#include "controller/preview.h"

#include "base/json.h"
#include "base/pool.h"
#include "base/text.h"
#include "controller/definition/compile.h"
#include "controller/definition/kinds.h"
#include "controller/served.h"
#include "controller/stack/workbench.h"
#include "kube/client.h"
#include "kube/metadata.h"

/* The plan of one instance. It owns `plan`. */
struct job {
    struct controller *controller;
    struct document document;
    json_t *plan;
};

static json_t *plan_instance(struct job *job, struct pass *pass, json_t *errors)
{
    CLEANUP(source_release)
    struct source source = {.compiled = compiled_set_definition(job->controller->compiled_set,
                                                                job->document.definition)};
    if (!source_instantiate(&source, pass, job->document.object, true, errors))
        return NULL;
    AUTO_WORKBENCH bench;
    struct error err;
    if (!workbench_open(&bench, pass, &source, NULL, &err)) {
        json_array_append_new(errors, error_to_json(&err));
        return NULL;
    }
    bench.deployment.options.wants_details = true;
    bench.deployment.needs_digest = false;
    bool is_ok = deployment_plan(&bench.deployment);
    json_t *plan = report_to_json(bench.deployment.plan.stacks[0]);
    json_object_set_new(plan, "ok", json_boolean(is_ok));
    return plan;
}

static void run_job(void *context)
{
    struct job *job = context;
    AUTO_FREE char *stack = stack_name_of(&job->document);
    CLEANUP(pass_release)
    struct pass pass = {job->controller, &job->document,
                        tracker_begin(job->controller->tracker, stack), .stack = stack};
    pass.standing.is_as_kro = job->controller->options->is_as_kro;
    json_auto_t *errors = json_array();
    job->plan = plan_instance(job, &pass, errors)
                    ?: json_pack("{s:s, s:b, s:s, s:O, s:[], s:[]}", "name", stack, "ok", false,
                                 "state", "failed", "errors", errors, "warnings", "changes");
    tracker_drop_contents(pass.observer);
    tracker_end(pass.observer);
}

static const char *reason_to_stay(const struct instance *instance)
{
    if (instance->state >= INSTANCE_SUSPENDED)
        return instance_state_name(instance->state);
    return instance->pin ? "pinned" : NULL;
}

static void plan_all(struct job model, const json_t *objects, json_t *result)
{
    AUTO_FREE struct job *jobs = NULL;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(objects); i++) {
        AUTO_INSTANCE instance = instance_of(json_array_get(objects, i));
        model.document.object = json_array_get(objects, i);
        if (reason_to_stay(&instance))
            json_array_append_new(json_object_get(result, "kept"),
                                  json_pack("{s:s, s:s}", "name", instance.name, "reason",
                                            reason_to_stay(&instance)));
        else
            *APPEND(jobs, count) = model;
    }
    struct pool pool = POOL_INITIALIZER;
    for (size_t i = 0; i < count; i++)
        pool_add(&pool, run_job, &jobs[i]);
    pool_run(&pool, model.controller->options->workers);
    for (size_t i = 0; i < count; i++) {
        AUTO_INSTANCE instance = instance_of(jobs[i].document.object);
        json_object_set_new(jobs[i].plan, "name", json_string(instance.name));
        json_array_append_new(json_object_get(result, "plans"), jobs[i].plan);
    }
}

static bool list_all(struct kube *kube, const char *api_version, const char *kind,
                     const struct kube_resource **resource, json_t **ret, struct error *err)
{
    if (!kube_discover_optional(kube, api_version, kind, resource, err))
        return false;
    AUTO_FREE char *path = *resource ? kube_path(*resource, NULL, NULL) : NULL;
    return !path || kube_list(kube, &(struct kube_request){.path = path}, ret, err);
}

static bool preview(struct controller *controller, struct compiled *compiled, json_t *result,
                    struct error *err)
{
    const struct definition *definition = compiled->definition;
    AUTO_FREE char *api_version = text_format("%s/%s", definition->group, definition->version);
    struct job model = {controller, .document.definition = (char *)definition->name};
    struct kinds kinds = {controller, .definition = definition->name};
    json_auto_t *policies = NULL, *objects = NULL;
    if (!list_all(controller->kube, POLICY_API_VERSION, POLICY_KIND, &controller->policy_kind,
                  &policies, err) ||
        !list_all(controller->kube, api_version, definition->kind, &model.document.resource,
                  &objects, err) ||
        !kinds_list(&kinds, err))
        return false;
    struct error refusal;
    if (!kinds_check_compatible(&kinds, definition, definition->document, &refusal))
        json_object_set_new(result, "refusal", error_to_json(&refusal));
    json_decref(kinds.crds);
    compiled_set_load_policies(controller->compiled_set, policies);
    compiled_set_set_definition(controller->compiled_set, definition->name, compiled);
    plan_all(model, objects, result);
    return true;
}

static bool read_live(struct kube *kube, const char *name, json_t **ret, struct error *err)
{
    AUTO_FREE char *path = kube_path(&kube_definitions, NULL, name);
    if (!kube_get(kube, &(struct kube_request){.path = path}, ret, err))
        return false;
    return *ret ||
           error_set(err, ERROR_ABSENT,
                     "the cluster has no ResourceGraphDefinition %s, and so no instances of it",
                     name);
}

static bool fail(json_t *errors, const struct error *err)
{
    json_array_append_new(errors, error_to_json(err));
    return false;
}

bool controller_preview(const struct controller_options *given, const json_t *definition,
                        json_t **ret, json_t *errors)
{
    struct error err;
    json_auto_t *live = NULL;
    if (!read_live(given->kube, kube_name(definition), &live, &err))
        return fail(errors, &err);
    struct controller_options options = *given;
    options.is_as_kro = json_strings_have(json_at(live, "metadata.finalizers"), KRO_FINALIZER);
    CLEANUP(controller_close) struct controller controller;
    if (!controller_open(&controller, &options, "a preview", &err))
        return fail(errors, &err);

    /* As after `kubectl apply`, which leaves the annotations that others have set. */
    json_auto_t *edited = kube_copy(definition);
    json_auto_t *annotations = json_copy(json_at(live, "metadata.annotations")) ?: json_object();
    json_object_update(annotations, json_at(definition, "metadata.annotations"));
    json_put(edited, "metadata.annotations", json_share(annotations));
    struct project *project = compile_document(&controller, edited, errors);
    if (!project)
        return false;
    AUTO_COMPILED *compiled = compiled_definition(project, 0);
    json_auto_t *result = json_pack("{s:s, s:[], s:[]}", "name", kube_name(live), "plans", "kept");
    if (!preview(&controller, compiled, result, &err))
        return fail(errors, &err);
    *ret = TAKE(result);
    return true;
}
