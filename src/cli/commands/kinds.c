#include "base/json.h"
#include "cli/invocation.h"
#include "cli/services.h"
#include "cli/view/grid.h"
#include "cli/view/values.h"

static bool run(struct invocation *invocation)
{
    json_t *kinds = registry_list_kinds(services_offline_registry(NULL));
    json_object_set_new(invocation->result, "kinds", kinds);

    AUTO_GRID grid = {0};
    grid_add(&grid, "KIND", "API VERSION", "HOLDS DATA", "FOUND BY");
    size_t index;
    json_t *kind;
    json_array_foreach (kinds, index, kind) {
        AUTO_FREE char *key = json_strings_join(json_object_get(kind, "key"), ", ");
        grid_add(&grid, value_text(kind, "kind"), value_text(kind, "apiVersion"),
                 value_is_true(kind, "holdsData") ? "yes" : "", *key ? key : "its marks");
    }
    grid_write(&grid, &invocation->out);
    page_end_line(&invocation->out);
    page_line(&invocation->out, STYLE_FAINT,
              "Any other kind goes to the Kubernetes cluster. stackctl explain KIND lists fields.");
    return true;
}

const struct command kinds_command = {
    .name = "kinds",
    .summary = "List the AWS kinds that stackctl applies itself",
    .description = "Lists each kind with its API version, whether replacing it loses data, and the "
                   "fields by which an existing object is found.",
    .examples = "stackctl kinds",
    .run = run,
};
