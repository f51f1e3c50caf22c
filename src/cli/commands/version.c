#include "cli/version.h"

#include "cli/invocation.h"

static bool run(struct invocation *invocation)
{
    json_object_set_new(invocation->result, "version", json_string(STACKCTL_VERSION));
    page_line(&invocation->out, STYLE_PLAIN, "stackctl " STACKCTL_VERSION);
    return true;
}

const struct command version_command = {
    .name = "version",
    .summary = "Print the version",
    .description = "Prints the version of stackctl.",
    .examples = "stackctl version",
    .run = run,
};
