#include "cli/templates.h"

#include "aws/cloudformation/lookups.h"
#include "aws/cloudformation/retire.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/interrupt.h"
#include "cli/prompt.h"
#include "cli/view/values.h"
#include "deploy/revisions.h"
#include "graph/lifecycle.h"
#include "graph/limits.h"
#include "graph/manifest.h"
#include "graph/yaml/yaml.h"

#include <string.h>

static struct aws_client *client_of(void *services)
{
    return ((struct services *)services)->aws;
}

static bool identify(void *services, const char *region, json_t **ret, struct error *err)
{
    return lookup_identity(client_of(services), region, ret, err);
}

/* CDK asks once for each subnet. */
static bool zones(void *context, const char *region, json_t **ret, struct error *err)
{
    struct services *services = context;
    *ret = json_share(json_object_get(services->zones, region));
    if (*ret || !lookup_zones(services->aws, region, ret, err))
        return *ret != NULL;
    services->zones = services->zones ?: json_object();
    json_object_set(services->zones, region, *ret);
    return true;
}

static bool parameter(void *services, const char *region, const char *name, json_t **ret,
                      struct error *err)
{
    return lookup_parameter(client_of(services), region, name, ret, err);
}

static bool export(void *services, const char *region, const char *name, json_t **ret,
                   struct error *err)
{
    return lookup_export(client_of(services), region, name, ret, err);
}

static bool output(void *services, const char *region, const char *stack, const char *name,
                   json_t **ret, struct error *err)
{
    return lookup_output(client_of(services), region, stack, name, ret, err);
}

static bool resources(void *services, const char *region, const char *stack, json_t **ret,
                      struct error *err)
{
    return lookup_resources(client_of(services), region, stack, ret, err);
}

static bool stored_outputs(void *context, const char *prefix, json_t **ret, struct error *err)
{
    const struct engine *engine = &((struct services *)context)->engine;
    json_auto_t *names = NULL;
    json_auto_t *found = json_object();
    if (!engine->store->ops->list(engine->store, &names, err))
        return false;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        CLEANUP(session_close_at) struct session *session = NULL;
        if (!text_starts_with(name, prefix) || strchr(name + strlen(prefix), '/'))
            continue;
        if (!session_open(engine, name, NULL, &session, err))
            return false;
        json_auto_t *summary = session_summary(session);
        if (value_is_true(summary, "exists"))
            json_object_set(found, name + strlen(prefix), json_at(summary, "outputs"));
    }
    *ret = TAKE(found);
    return true;
}

static bool stored_graph(void *context, const char *stack, json_t **ret, struct error *err)
{
    CLEANUP(session_close_at) struct session *session = NULL;
    json_auto_t *revisions = NULL;
    if (!session_open(&((struct services *)context)->engine, stack, NULL, &session, err) ||
        !revisions_list(session, &revisions, err))
        return false;
    for (size_t i = json_array_size(revisions); i-- > 0;) {
        const json_t *revision = json_array_get(revisions, i);
        json_auto_t *snapshot = NULL;
        json_auto_t *chosen = NULL;
        AUTO_FREE char *number = text_format("%lld", revision_number(revision));
        if (!value_is(revision, "result", "converged") ||
            !revision_choose(session, stack, number, &chosen, &snapshot, err))
            continue;
        const json_t *documents = json_at(snapshot, "documents");
        for (size_t j = 0; j < json_array_size(documents); j++)
            if (manifest_annotation(json_array_get(documents, j), ANNOTATION_TEMPLATE))
                return (*ret = json_share(json_array_get(documents, j)));
    }
    return error_set(err, ERROR_ABSENT, "%s was never applied from a template", stack);
}

struct template_account template_account_of(struct services *services)
{
    return (struct template_account){services,     identify, zones,  parameter, stored_outputs,
                                     stored_graph, export,   output, resources};
}

static bool add_parameter(const char *name, const json_t *value, json_t *settings)
{
    AUTO_FREE char *spelled = json_canonical(value);
    bool is_scalar = json_is_string(value) || json_is_number(value) || json_is_boolean(value);
    return name && is_scalar &&
           json_array_append_new(
               settings, json_sprintf("%s=%s", name, json_string_value(value) ?: spelled)) == 0;
}

static bool add_parameters(const json_t *file, json_t *settings)
{
    for (size_t i = 0; i < json_array_size(file); i++) {
        json_t *entry = json_array_get(file, i);
        if (json_is_string(entry) && strchr(json_string_value(entry), '='))
            json_array_append(settings, entry);
        else if (!add_parameter(json_text_at(entry, "ParameterKey"),
                                json_at(entry, "ParameterValue"), settings))
            return false;
    }
    const char *name;
    json_t *value;
    json_object_foreach (json_at(file, "Parameters"), name, value)
        if (!add_parameter(name, value, settings))
            return false;
    return json_is_array(file) || json_is_object(json_at(file, "Parameters"));
}

bool parameter_files_read(struct invocation *invocation, json_t *settings)
{
    const json_t *paths = invocation->arguments.values[FLAG_PARAMETERS];
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        path += text_starts_with(path, "file://") ? strlen("file://") : 0;
        AUTO_BUFFER bytes = {0};
        json_auto_t *file = NULL;
        struct error err;
        if (!file_read(path, LIMIT_FILE_BYTES, &bytes, &err) ||
            !yaml_read_value(path, buffer_text(&bytes), bytes.length, &file, &err))
            return invocation_fail(invocation, &err);
        if (!add_parameters(file, settings))
            return invocation_refuse(invocation, ERROR_INVALID,
                                     "give each a value; UsePreviousValue is not supported",
                                     "%s is not a list of ParameterKey and ParameterValue, a list "
                                     "of NAME=VALUE, or a mapping under Parameters",
                                     path);
    }
    return true;
}

void report_add_template_facts(json_t *report, const struct stack *stack)
{
    json_auto_t *paths = json_object();
    const json_t *nodes = stack && manifest_annotation(stack->document, ANNOTATION_TEMPLATE)
                              ? json_at(stack->document, "spec.resources")
                              : NULL;
    for (size_t i = 0; i < json_array_size(nodes); i++)
        json_object_set(paths, value_text(json_array_get(nodes, i), "id"),
                        manifest_annotation(json_at(json_array_get(nodes, i), "template"),
                                            ANNOTATION_CONSTRUCT));
    size_t index;
    json_t *change;
    json_array_foreach (json_object_get(report, "changes"), index, change) {
        json_object_set(change, "constructPath",
                        json_object_get(paths, value_text(change, "node")));
        if (value_is(change, "kind", "CustomResource") &&
            api_is_cloud_control(value_text(change, "apiVersion")) &&
            !value_is(change, "action", "none"))
            json_put(change, "hasUnseenEffects", json_true());
    }
}

void take_over_announce(struct invocation *invocation)
{
    const char *stack = arguments_text(&invocation->arguments, FLAG_FROM_CLOUDFORMATION);
    if (stack)
        invocation_warn(invocation,
                        "after the apply, the CloudFormation stack %s is set to retain all its "
                        "resources, and is then deleted",
                        stack);
}

/* A node that had an object already has not adopted CloudFormation's, which would be an orphan. */
static bool check_all_adopted(struct invocation *invocation, const json_t *document,
                              const json_t *report)
{
    json_auto_t *refs = json_object();
    size_t index;
    json_t *each;
    json_array_foreach (json_at(document, "spec.resources"), index, each) {
        const json_t *text =
            manifest_annotation(json_at(each, "template"), ANNOTATION_PREFIX "adoption-fields");
        json_auto_t *fields = json_loads(json_string_value(text) ?: "", 0, NULL);
        json_object_set(refs, value_text(each, "id"), json_at(fields, "ref"));
    }
    json_array_foreach (json_at(report, "changes"), index, each) {
        const char *ref = json_string_value(json_object_get(refs, value_text(each, "node")));
        const char *id = value_text(each, "id");
        const char *last_part = ref && strrchr(ref, '|') ? strrchr(ref, '|') + 1 : ref;
        if (ref && !value_is(each, "action", "adopt") && !strstr(id, last_part) &&
            !text_ends_with(ref, id))
            return invocation_refuse(
                invocation, ERROR_REFUSED,
                "take the stack over under another --name, or delete this one first",
                "%s has \"%s\", and not CloudFormation's \"%s\", so that stack is not retired",
                value_text(each, "node"), id, ref);
    }
    return true;
}

bool take_over_finish(struct services *services, const struct project *project,
                      const json_t *reports)
{
    struct invocation *invocation = services->invocation;
    const char *name = arguments_text(&invocation->arguments, FLAG_FROM_CLOUDFORMATION);
    if (!name)
        return true;
    const char *region = NULL;
    for (size_t i = 0; i < project_stack_count(project); i++) {
        const json_t *document = project_stack(project, i)->document;
        if (!check_all_adopted(invocation, document, json_array_get(reports, i)))
            return false;
        if (project_stack_count(project) == 1 ||
            text_equal(json_text_at(document, "metadata.name"), name))
            region = json_string_value(manifest_annotation(document, ANNOTATION_REGION));
    }
    AUTO_FREE char *question = text_format("Retire the CloudFormation stack %s?", name);
    struct error err;
    if (!prompt_confirm(invocation, question))
        return false;
    if (!cloudformation_retire(services->aws, region, name, interrupt_flag(), &err)) {
        error_format_hint(&err,
                          "its resources are adopted; run the same command again to retire it");
        return invocation_fail(invocation, &err);
    }
    json_put(invocation->result, "retired", json_string(name));
    page_line(&invocation->out, STYLE_GREEN, "Retired the CloudFormation stack %s.", name);
    return true;
}
