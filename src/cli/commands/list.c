#include "base/json.h"
#include "base/text.h"
#include "cli/summaries.h"
#include "cli/view/grid.h"
#include "cli/view/values.h"

static bool run(struct invocation *invocation)
{
    json_t *stacks = invocation_list(invocation, "stacks");
    AUTO_SERVICES services = {0};
    if (!services_start(&services, invocation))
        return false;
    json_auto_t *summaries = stack_summaries_selected(&services);

    AUTO_GRID grid = {0};
    grid_add(&grid, "NAME", "STATE", "OBJECTS", "UPDATED");
    size_t index;
    json_t *summary;
    json_array_foreach (summaries, index, summary) {
        if (!value_is_true(summary, "exists"))
            continue;
        AUTO_FREE char *objects = value_bare(json_object_get(summary, "objects"));
        AUTO_FREE char *state = json_object_get(summary, "movedTo")
                                    ? text_format("moved to %s", value_text(summary, "movedTo"))
                                    : text_copy(value_text(summary, "state"));
        grid_add(&grid, value_text(summary, "name"), state, objects,
                 value_text(summary, "updated"));
        json_array_append(stacks, summary);
    }

    if (!json_is_blank(stacks))
        grid_write(&grid, &invocation->out);
    else if (json_is_blank(invocation->errors))
        page_line(&invocation->out, STYLE_PLAIN, "No stacks in %s.", services.store_address);
    return json_is_blank(invocation->errors);
}

const struct command list_command = {
    .name = "list",
    .summary = "List the stacks",
    .description = "Lists the stacks in the store, from their records alone. -n and --scope narrow "
                   "the list.",
    .examples = "stackctl list\n"
                "stackctl list --state s3://team-state/stacks -o json",
    .run = run,
};
