/* `state export` and `state import`, which share a file format. */
#include "base/json.h"
#include "cli/envelope.h"
#include "cli/report.h"
#include "cli/stack_name.h"
#include "cli/view/values.h"

static const struct envelope export_file = {"stackctl-state", 1, "an export of state"};

static bool has_moved(const struct session *session)
{
    json_auto_t *summary = session_summary(session);
    return json_object_get(summary, "movedTo") != NULL;
}

static bool run_export(struct invocation *invocation)
{
    AUTO_SERVICES services = {0};
    json_auto_t *names =
        services_start(&services, invocation) ? stack_names_selected(&services) : NULL;
    if (!names)
        return false;

    json_auto_t *stacks = json_array();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        AUTO_SESSION *session = services_open(&services, name, ACCESS_READ);
        if (!session)
            return false;
        if (has_moved(session))
            invocation_warn(invocation, "%s has moved to another store, and is left out", name);
        else
            json_array_append_new(stacks, session_export(session));
    }
    /* An empty backup, from a mistyped --state, would be found out too late. */
    if (json_is_blank(stacks))
        return invocation_refuse(invocation, ERROR_ABSENT, NULL, "there is nothing to export in %s",
                                 services.store_address);

    invocation->bare = envelope_new(&export_file);
    json_object_set(invocation->bare, "stacks", stacks);
    if (invocation_wants(invocation, "text"))
        value_write_json(&invocation->out, invocation->bare);
    return true;
}

const struct command state_export_command = {
    .name = "state export",
    .summary = "Print the state of stacks as JSON",
    .operands = "[NAME]...",
    .description = "Prints all that is stored for the named stacks, or for every stack within -n "
                   "and --scope. It holds no secret value.",
    .examples = "stackctl state export > backup.json",
    .run = run_export,
};

static bool import_stack(struct services *services, const json_t *exported)
{
    struct invocation *invocation = services->invocation;
    const char *name = value_text(exported, "name");
    AUTO_SESSION *session = services_open(services, name, ACCESS_WRITE);
    if (!session)
        return false;
    struct error err;
    if (!session_import(session, exported, &err))
        return invocation_fail(invocation, &err);

    json_auto_t *stored = session_export(session);
    if (json_object_size(json_at(stored, "entries")) <
        json_object_size(json_at(exported, "entries")))
        invocation_warn(invocation,
                        "%s came from another shared store, where it may still be live, so its "
                        "records were left out; apply --adopt takes its objects, and state migrate "
                        "moves a stack whole",
                        name);
    report_stack_done(invocation, name, "was imported into", services->store_address);
    return true;
}

static bool run_import(struct invocation *invocation)
{
    invocation_list(invocation, "stacks");
    const char *path = arguments_operand(&invocation->arguments, 0);
    json_auto_t *file = NULL;
    struct error err;
    if (!envelope_read(&export_file, path, &file, &err))
        return invocation_fail(invocation, &err);

    const json_t *stacks = json_object_get(file, "stacks");
    bool is_whole = json_array_size(stacks) > 0;
    for (size_t i = 0; i < json_array_size(stacks); i++)
        is_whole = is_whole && *value_text(json_array_get(stacks, i), "name");
    if (!is_whole)
        return invocation_refuse(invocation, ERROR_INVALID, NULL, "%s is damaged", path);

    AUTO_SERVICES services = {0};
    if (!services_start(&services, invocation))
        return false;
    bool ok = true;
    for (size_t i = 0; i < json_array_size(stacks); i++)
        ok = import_stack(&services, json_array_get(stacks, i)) && ok;
    return ok;
}

const struct command state_import_command = {
    .name = "state import",
    .summary = "Restore stacks from an export",
    .operands = "FILE",
    .description = "Adds the stacks of an export, or of standard input for -, to the store. It "
                   "never overwrites a stack that has records.",
    .examples = "stackctl state import backup.json --state restored/",
    .run = run_import,
};
