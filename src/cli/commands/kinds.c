#include "aws/client.h"
#include "aws/cloudcontrol/cc_driver.h"
#include "base/json.h"
#include "cli/invocation.h"
#include "cli/services.h"
#include "cli/view/grid.h"
#include "cli/view/values.h"

static bool fetch(struct invocation *invocation, json_t *kinds)
{
    const json_t *types = invocation->arguments.values[FLAG_FETCH];
    services_prepare_network(&invocation->arguments);
    CLEANUP(aws_client_free_at)
    struct aws_client *client = services_new_aws(&invocation->arguments);
    for (size_t i = 0; i < json_array_size(types); i++) {
        const char *type = json_string_value(json_array_get(types, i));
        json_t *kind = NULL;
        struct error err;
        if (!cc_fetch_type(client, type, &err) || !cc_describe_type(type, &kind, &err))
            return invocation_fail(invocation, &err);
        json_array_append_new(kinds, kind);
    }
    return true;
}

static bool run(struct invocation *invocation)
{
    bool fetches = arguments_has(&invocation->arguments, FLAG_FETCH);
    bool lists_all = arguments_has(&invocation->arguments, FLAG_ALL);
    json_t *kinds =
        fetches ? json_array() : registry_list_kinds(services_offline_registry(NULL), lists_all);
    json_object_set_new(invocation->result, "kinds", kinds);
    if (fetches && !fetch(invocation, kinds))
        return false;

    AUTO_GRID grid = {0};
    grid_add(&grid, "KIND", "API VERSION", "HOLDS DATA", "FOUND BY");
    size_t index;
    json_t *kind;
    json_array_foreach (kinds, index, kind) {
        AUTO_FREE char *key = json_strings_join(json_object_get(kind, "key"), ", ");
        grid_add(&grid, value_text(kind, "kind"), value_text(kind, "apiVersion"),
                 value_is_true(kind, "holdsData") ? "yes" : "",
                 *key                                   ? key
                 : value_is(kind, "foundBy", "nothing") ? "its record alone"
                                                        : "its ownership tags");
    }
    grid_write(&grid, &invocation->out);
    page_end_line(&invocation->out);
    if (!fetches && !lists_all)
        page_line(&invocation->out, STYLE_FAINT,
                  "With --all, this lists the types of AWS Cloud Control too.");
    page_line(&invocation->out, STYLE_FAINT,
              "Any other kind goes to the Kubernetes cluster. stackctl explain KIND lists fields.");
    return true;
}

const struct command kinds_command = {
    .name = "kinds",
    .summary = "List the AWS kinds that stackctl applies itself",
    .description = "Lists each kind with its API version, whether replacing it loses data, and the "
                   "fields by which an existing object is found. Only --fetch uses the network.",
    .examples = "stackctl kinds --all\n"
                "stackctl kinds --fetch AWS::ECS::Service",
    .flags = TAKES(ALL) | TAKES(FETCH),
    .run = run,
};
