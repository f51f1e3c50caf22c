#include "base/json.h"
#include "cli/summaries.h"
#include "cli/view/grid.h"
#include "cli/view/values.h"

static void add_objects(json_t *objects, struct grid *grid, const json_t *summary)
{
    size_t index;
    json_t *object;
    json_array_foreach (json_object_get(summary, "retained"), index, object) {
        json_t *entry = json_pack("{s:s}", "stack", value_text(summary, "name"));
        json_object_update(entry, object);
        json_array_append_new(objects, entry);
        grid_add(grid, value_text(summary, "name"), value_text(object, "node"),
                 value_text(object, "kind"), value_text(object, "id"), value_text(object, "since"),
                 value_text(object, "why"));
    }
}

static bool run(struct invocation *invocation)
{
    json_t *objects = invocation_list(invocation, "retained");
    AUTO_SERVICES services = {0};
    if (!services_start(&services, invocation))
        return false;
    json_auto_t *summaries = stack_summaries_selected(&services);

    AUTO_GRID grid = {0};
    grid_add(&grid, "STACK", "NODE", "KIND", "ID", "SINCE", "WHY");
    for (size_t i = 0; i < json_array_size(summaries); i++)
        add_objects(objects, &grid, json_array_get(summaries, i));

    if (!json_is_blank(objects))
        grid_write(&grid, &invocation->out);
    else if (json_is_blank(invocation->errors))
        page_line(&invocation->out, STYLE_PLAIN, "Nothing is retained.");
    return json_is_blank(invocation->errors);
}

const struct command retained_command = {
    .name = "retained",
    .summary = "List the objects that were kept when their stack or node went",
    .operands = "[NAME]...",
    .description = "Lists retained objects from the records, those of deleted stacks too. Applying "
                   "the stack again adopts them.",
    .examples = "stackctl retained\n"
                "stackctl retained site",
    .run = run,
};
