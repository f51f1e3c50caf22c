#include "base/json.h"
#include "base/text.h"
#include "cli/report.h"
#include "cli/stack_name.h"
#include "store/address.h"

/* The source will name its destination to people in other directories. */
static char *lasting_address(const char *address)
{
    AUTO_FREE char *absolute = store_address_is_local(address) ? realpath(address, NULL) : NULL;
    return text_mend_utf8(absolute ? absolute : address);
}

static bool migrate_stack(struct services *source, struct services *target, const char *name)
{
    struct invocation *invocation = source->invocation;
    AUTO_SESSION *from = services_open(source, name, ACCESS_WRITE);
    AUTO_SESSION *to = from ? services_open(target, name, ACCESS_WRITE) : NULL;
    if (!to)
        return false;

    AUTO_FREE char *destination = lasting_address(target->store_address);
    struct error err;
    if (!session_migrate(from, to, destination, &err))
        return invocation_fail(invocation, &err);
    report_stack_done(invocation, name, "is now in", target->store_address);
    return true;
}

static bool run(struct invocation *invocation)
{
    invocation_list(invocation, "stacks");
    const char *address = arguments_text(&invocation->arguments, FLAG_TO);
    if (!address)
        return invocation_refuse(invocation, ERROR_INVALID, NULL, "state migrate needs --to STATE");

    AUTO_SERVICES source = {0};
    AUTO_SERVICES target = {.store_address = address};
    if (!services_start(&source, invocation) || !services_start(&target, invocation))
        return false;
    AUTO_FREE char *origin = lasting_address(source.store_address);
    AUTO_FREE char *destination = lasting_address(address);
    if (text_equal(origin, destination))
        return invocation_refuse(invocation, ERROR_INVALID, "--state names the store to move from",
                                 "the stacks are already in %s", address);

    json_auto_t *names = stack_names_selected(&source);
    if (!names)
        return false;
    if (json_is_blank(names))
        return invocation_refuse(invocation, ERROR_ABSENT, NULL, "there is nothing to move in %s",
                                 source.store_address);
    bool ok = true;
    for (size_t i = 0; i < json_array_size(names); i++)
        ok = migrate_stack(&source, &target, json_string_value(json_array_get(names, i))) && ok;
    return ok;
}

const struct command state_migrate_command = {
    .name = "state migrate",
    .summary = "Move stacks to another store",
    .operands = "[NAME]...",
    .description = "Moves the named stacks, or every stack within -n and --scope, touching no "
                   "object. The source then refuses them and says where they went. If it is cut "
                   "short, run it again.",
    .examples = "stackctl state migrate site --to s3://team-state/production",
    .flags = TAKES(TO),
    .run = run,
};
