#include "aws/import/import.h"
#include "aws/client.h"
#include "aws/cloudcontrol/cc_driver.h"
#include "aws/driver/aws_driver.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/services.h"
#include "cli/view/values.h"
#include "graph/lifecycle.h"
#include "graph/manifest.h"
#include "graph/project.h"

#include <string.h>

static json_t *make_graph(const struct arguments *arguments, json_t *nodes)
{
    return json_pack("{s:s, s:s, s:{s:s, s:s*, s:{s:s}}, s:{s:O}}", "apiVersion",
                     STACKCTL_GROUP "/v1alpha1", "kind", "ResourceGraph", "metadata", "name",
                     arguments_text_or(arguments, FLAG_NAME, "imported"), "namespace",
                     arguments_text(arguments, FLAG_NAMESPACE), "annotations", ANNOTATION_DATA_LOSS,
                     "refuse", "spec", "resources", nodes);
}

static json_t *read_nodes(struct invocation *invocation, json_t *warnings)
{
    const struct arguments *arguments = &invocation->arguments;
    services_prepare_network(arguments);
    CLEANUP(aws_client_free_at) struct aws_client *client = services_new_aws(arguments);
    CLEANUP(aws_driver_free_at)
    struct driver *driver = aws_driver_new(client, &(struct aws_driver_options){0});
    CLEANUP(cc_driver_free_at) struct driver *cloud_control = cc_driver_new(driver, NULL);
    json_auto_t *kinds = json_array();
    json_auto_t *types = json_array();
    for (size_t i = 0; i < json_array_size(arguments->operands); i++) {
        const char *subject = arguments_operand(arguments, i);
        json_strings_add(text_starts_with(subject + strcspn(subject, ":/"), "::") ? types : kinds,
                         subject);
    }
    json_auto_t *nodes = aws_import(driver, kinds, invocation->errors, warnings);
    return nodes && aws_import_types(cloud_control, types, nodes, invocation->errors, warnings)
               ? TAKE(nodes)
               : NULL;
}

/* AWS allows things that a stack does not. The graph is still printed, as it can be mended. */
static void warn_of_mistakes(struct invocation *invocation, const json_t *graph)
{
    CLEANUP(project_free_at)
    struct project *project = project_new(
        &(struct project_options){.catalog = &services_offline_registry(NULL)->catalog});
    json_auto_t *errors = json_array();
    if (project_add_document(project, graph, errors) && project_compile(project, errors))
        return;
    for (size_t i = 0; i < json_array_size(errors); i++)
        invocation_warn(invocation, "mend this before you apply it: %s",
                        value_text(json_array_get(errors, i), "message"));
}

static bool run(struct invocation *invocation)
{
    json_auto_t *warnings = json_array();
    json_auto_t *nodes = read_nodes(invocation, warnings);
    if (!nodes)
        return false;
    for (size_t i = 0; i < json_array_size(warnings); i++)
        invocation_warn(invocation, "%s", json_string_value(json_array_get(warnings, i)));

    json_t *graph = make_graph(&invocation->arguments, nodes);
    json_object_set_new(invocation->result, "graph", graph);
    warn_of_mistakes(invocation, graph);
    value_write_yaml(&invocation->out, graph);
    return true;
}

const struct command import_command = {
    .name = "import",
    .summary = "Print a stack that adopts existing AWS objects",
    .operands = "KIND/ID...",
    .description = "Reads each object and prints one ResourceGraph for them all, in which the ids "
                   "that link them are references. ID is an id, a name or an ARN. Defaults and "
                   "secrets are left out. It writes nothing; applying the result adopts the "
                   "objects and changes only their marks.",
    .examples = "stackctl import VPC/vpc-0a1b2c3d Subnet/subnet-4e5f6a7b --name network\n"
                "stackctl import Bucket/my-assets Role/my-app > stack.yaml",
    .flags = TAKES(NAME),
    .formats = "yaml",
    .run = run,
};
