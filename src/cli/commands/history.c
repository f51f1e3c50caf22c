#include "base/text.h"
#include "cli/stack_name.h"
#include "cli/view/grid.h"
#include "cli/view/values.h"
#include "deploy/revisions.h"

static bool run(struct invocation *invocation)
{
    json_t *entries = invocation_list(invocation, "revisions");
    AUTO_SERVICES services = {0};
    if (!services_start(&services, invocation))
        return false;
    AUTO_SESSION *session = stack_open_operand(&services, ACCESS_READ);
    if (!session)
        return false;
    json_auto_t *revisions = NULL;
    struct error err;
    if (!revisions_list(session, &revisions, &err))
        return invocation_fail(invocation, &err);

    AUTO_GRID grid = {0};
    grid_add(&grid, "REVISION", "TIME", "BY", "RESULT", "CHANGES");
    size_t index;
    json_t *revision;
    json_array_foreach (revisions, index, revision) {
        AUTO_FREE char *number = value_bare(json_object_get(revision, "revision"));
        AUTO_FREE char *failed = value_bare(json_object_get(revision, "rollbackOf"));
        AUTO_FREE char *changes =
            json_object_get(revision, "rollbackOf")
                ? text_format("rollback of %s: %s", failed, value_text(revision, "changes"))
                : text_copy(value_text(revision, "changes"));
        grid_add(&grid, number, value_text(revision, "time"), value_text(revision, "by"),
                 value_text(revision, "result"), changes);

        json_t *entry = json_copy(revision);
        json_object_del(entry, "version");
        json_object_del(entry, "snapshot");
        json_array_append_new(entries, entry);
    }
    if (json_array_size(revisions) > 0)
        grid_write(&grid, &invocation->out);
    else
        page_line(&invocation->out, STYLE_PLAIN, "No revisions.");
    return true;
}

const struct command history_command = {
    .name = "history",
    .summary = "List a stack's revisions",
    .operands = "NAME",
    .description = "Each apply of new input is a revision. The last ten are kept, and always the "
                   "last one that converged.",
    .examples = "stackctl history site",
    .run = run,
};
