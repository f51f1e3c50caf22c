#include "cli/saved_plan.h"

#include "base/json.h"
#include "base/text.h"
#include "cli/envelope.h"
#include "cli/snapshot.h"

static const struct envelope plan_file = {"stackctl-plan", 2, "a saved plan"};

/* The flags that shape a plan. They are saved under their names, and cannot be given again. */
#define SAVED_FLAGS (CONSENT_FLAGS | TAKES(AWS) | LATER_FLAGS)
/* Format 1 lacks these, and deletes. Only a plan that has one is of format 2, which the first
 * release refuses rather than pass over what it does not know. */
#define LATER_FLAGS (STEERING_FLAGS | TAKES(RETAIN) | TAKES(RETAIN_ALL))
#define SNAPSHOT_FLAGS (TAKES(SET) | TAKES(NAME) | TAKES(NAMESPACE) | TAKES(SCOPE))

static json_t *deletes_of(const struct deployment *deployment)
{
    json_t *deletes = json_array();
    for (size_t i = 0; i < deployment->plan.count; i++)
        json_array_append_new(deletes,
                              json_pack("{ss, sO*}", "name", deployment->plan.stacks[i]->name,
                                        "annotations", deployment->stacks[i].annotations));
    return deletes;
}

bool saved_plan_write(const struct workflow *workflow, const char *path)
{
    struct invocation *invocation = workflow->services->invocation;
    json_t *options = json_object();
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (flag_is_in(SAVED_FLAGS, flag) && invocation->arguments.values[flag])
            json_object_set(options, flags[flag].name, invocation->arguments.values[flag]);

    json_auto_t *file = envelope_new(&plan_file);
    json_object_set(file, "stacks", workflow->reports);
    json_object_set_new(file, "options", options);
    json_object_set(file, "policies", workflow->services->policies.documents);
    if (workflow->inputs)
        json_object_set_new(file, "inputs", snapshot_of_inputs(workflow->inputs));
    else
        json_object_set_new(file, "deletes", deletes_of(&workflow->deployment));
    struct error err;
    if (workflow->inputs && arguments_exclude(&invocation->arguments, LATER_FLAGS, "", &err))
        json_put(file, "version", json_integer(1));
    return envelope_write(&plan_file, file, path, &err) || invocation_fail(invocation, &err);
}

static bool is_list_of_text(const json_t *values)
{
    for (size_t i = 0; i < json_array_size(values); i++)
        if (!json_is_string(json_array_get(values, i)))
            return false;
    return json_array_size(values) > 0;
}

static bool is_whole(const json_t *file)
{
    const char *name;
    json_t *values;
    json_object_foreach (json_object_get(file, "options"), name, values)
        if (!is_list_of_text(values))
            return false;
    const json_t *deletes = json_at(file, "deletes");
    for (size_t i = 0; i < json_array_size(deletes); i++)
        if (!json_text_at(json_array_get(deletes, i), "name"))
            return false;
    return json_is_array(json_at(file, "stacks")) && json_is_array(json_at(file, "policies")) &&
           json_is_array(deletes ?: json_at(file, "inputs.documents"));
}

/* Repeating what was saved is allowed, so that a script can pass one set of flags to both. */
static bool restore_flags(struct arguments *arguments, const json_t *file, struct error *err)
{
    flag_set differing = 0;
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        json_t *saved = json_object_get(json_object_get(file, "options"), flags[flag].name);
        const char *named = json_text_at(json_at(file, "inputs.naming"), flags[flag].name);
        if (flag_is_in(SAVED_FLAGS, flag) && !arguments->values[flag])
            arguments->values[flag] = json_incref(saved);
        else if (flag_is_in(SAVED_FLAGS | (json_at(file, "inputs") ? SNAPSHOT_FLAGS : 0), flag) &&
                 !json_same(saved, arguments->values[flag]) &&
                 !text_equal(named, arguments_text(arguments, flag)))
            differing |= (flag_set)1 << flag;
    }
    return arguments_exclude(arguments, differing, "cannot change a saved plan", err) ||
           error_hint(err, "give it to plan --out instead");
}

void saved_plan_announce(struct invocation *invocation)
{
    const char *path = arguments_text(&invocation->arguments, FLAG_OUT);
    invocation_flush(invocation);
    if (path)
        page_notice("Saved. To do exactly this: stackctl apply --plan %s", path);
}

bool saved_plan_read(struct invocation *invocation, const char *path, json_t **ret)
{
    struct error err;
    if (!envelope_read(&plan_file, path, ret, &err))
        return invocation_fail(invocation, &err);
    return is_whole(*ret) ||
           invocation_refuse(invocation, ERROR_INVALID, NULL, "%s is damaged", path);
}

static bool add_deletes(struct workflow *workflow, const json_t *deletes)
{
    for (size_t i = 0; i < json_array_size(deletes); i++) {
        const json_t *entry = json_array_get(deletes, i);
        struct session *session =
            services_open(workflow->services, json_text_at(entry, "name"), ACCESS_WRITE);
        if (!session)
            return false;
        deployment_add(&workflow->deployment, NULL, session);
        workflow->deployment.stacks[i].annotations = json_share(json_at(entry, "annotations"));
    }
    return true;
}

bool saved_plan_apply(struct invocation *invocation, const char *path)
{
    json_auto_t *file = NULL;
    struct error err;
    if (!saved_plan_read(invocation, path, &file))
        return false;
    const json_t *deletes = json_object_get(file, "deletes");
    if (!restore_flags(&invocation->arguments, file, &err))
        return invocation_fail(invocation, &err);

    AUTO_SERVICES services = {0};
    AUTO_INPUTS inputs = {0};
    if (!services_start(&services, invocation) ||
        !policies_add(&services.policies, invocation, json_object_get(file, "policies")) ||
        (!deletes && !inputs_restore(&inputs, invocation, &services.registry.catalog,
                                     json_object_get(file, "inputs"))))
        return false;

    AUTO_WORKFLOW workflow;
    workflow_start(&workflow, &services, deletes ? NULL : &inputs);
    workflow.deployment.options.wants_digest = true;
    if (!(deletes ? add_deletes(&workflow, deletes)
                  : workflow_add_inputs(&workflow, ACCESS_WRITE)) ||
        !workflow_plan(&workflow))
        return false;
    const json_t *saved = json_object_get(file, "stacks");
    size_t count = workflow.deployment.plan.count;
    for (size_t i = 0; i < count && json_array_size(saved) == count; i++)
        workflow.deployment.stacks[i].digest = json_text_at(json_array_get(saved, i), "digest");
    return workflow_carry_out(&workflow, path);
}
