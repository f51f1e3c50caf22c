#include "base/json.h"
#include "base/text.h"
#include "cli/discovery.h"
#include "cli/view/grid.h"
#include "cli/view/values.h"

static const char *const MANAGERS[][2] = {
    {"stack", "stackctl"},  {"cloudformation", "CloudFormation"},
    {"ack", "ACK"},         {"kubernetes", "Kubernetes"},
    {"aws", "AWS"},         {"nobody", "nobody"},
    {"unknown", "unknown"},
};

static char *manager_text(const json_t *object)
{
    const char *manager = "";
    for (size_t i = 0; i < COUNT_OF(MANAGERS); i++)
        if (value_is(object, "manager", MANAGERS[i][0]))
            manager = MANAGERS[i][1];
    const char *retainer = json_text_at(object, "retainedBy");
    const char *detail = json_text_at(object, "managedBy") ?: retainer;
    return text_format("%s%s%s%s%s", manager, detail ? ": " : "",
                       retainer && detail == retainer ? "retained by " : "", detail ?: "",
                       value_is_true(object, "unrecorded") ? " (no record)" : "");
}

static void write_totals(struct page *page, const json_t *objects)
{
    size_t total = json_array_size(objects);
    page_end_line(page);
    page_add(page, STYLE_PLAIN, "%zu object%s", total, plural(total));
    const char *separator = ". Managed by";
    for (size_t i = 0; i < COUNT_OF(MANAGERS); i++) {
        size_t count = 0;
        for (size_t j = 0; j < total; j++)
            count += value_is(json_array_get(objects, j), "manager", MANAGERS[i][0]);
        if (!count)
            continue;
        page_add(page, STYLE_PLAIN, "%s %s: %zu", separator, MANAGERS[i][1], count);
        separator = ";";
    }
    page_line(page, STYLE_PLAIN, ".");
}

static void write_objects(struct page *page, const json_t *objects)
{
    AUTO_GRID grid = {0};
    grid_add(&grid, "KIND", "ID", "NAME", "REGION", "MANAGED BY");
    size_t index;
    json_t *object;
    json_array_foreach ((json_t *)objects, index, object) {
        AUTO_FREE char *manager = manager_text(object);
        const char *id = value_text(object, "id");
        grid_add(&grid, value_text(object, "type"), id,
                 value_is(object, "name", id) ? NULL : value_text(object, "name"),
                 json_text_at(object, "region") ?: "global", manager);
    }
    grid_write(&grid, page);
    write_totals(page, objects);
}

static bool run(struct invocation *invocation)
{
    const struct arguments *arguments = &invocation->arguments;
    json_t *selected = invocation_list(invocation, "objects");
    AUTO_SERVICES services = {0};
    if (!services_start(&services, invocation))
        return false;
    json_auto_t *regions = discovery_regions(arguments);
    json_auto_t *objects = discovery_run(&services, regions, arguments->values[FLAG_KIND], false);
    if (!objects)
        return false;

    size_t unrecorded = 0;
    size_t index;
    json_t *object;
    json_array_foreach (objects, index, object) {
        unrecorded += value_is_true(object, "unrecorded");
        if (discovery_selects(arguments, object))
            json_array_append(selected, object);
    }
    if (unrecorded)
        invocation_warn(
            invocation,
            "no record in %s holds %zu object%s with stackctl's ownership tags; name the "
            "store with --state, or apply the stack again to record them",
            services.store_address, unrecorded, plural(unrecorded));
    if (json_is_blank(selected))
        page_line(&invocation->out, STYLE_PLAIN, "No objects were found.");
    else if (!invocation_wants(invocation, "json"))
        write_objects(&invocation->out, selected);
    return true;
}

const struct command discover_command = {
    .name = "discover",
    .summary = "List what is in an AWS account, and who manages it",
    .description = "Lists the objects of the built-in kinds and of the commonest other types. Each "
                   "is managed by a stack, CloudFormation, ACK, another controller in a cluster, "
                   "AWS itself or nobody. Terraform leaves no sign on an object, so its objects "
                   "count as nobody's. It only reads, and warns of what it could not list.",
    .examples = "stackctl discover --unmanaged\n"
                "stackctl discover --kind Bucket --kind AWS::ECS::Cluster --tag team=shop\n"
                "stackctl discover --region us-east-1 --region eu-west-1 -o json",
    .flags = FILTER_FLAGS | TAKES(PARALLELISM),
    .run = run,
};
