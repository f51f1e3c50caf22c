#include "cli/envelope.h"
#include "cli/prompt.h"
#include "cli/stack_name.h"
#include "cli/view/values.h"
#include "graph/base/json.h"
#include "graph/base/text.h"
#include "state/address.h"

static const struct envelope export_file = {"stackctl-state", 1, "an export of state"};

static void show_done(struct invocation *invocation, const char *stack, const char *what,
                      const char *store)
{
    json_array_append_new(invocation_list(invocation, "stacks"), json_pack("{s:s}", "name", stack));
    page_line(&invocation->out, STYLE_PLAIN, "%s %s %s.", stack, what, store);
    invocation_flush(invocation);
}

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
        page_add_json(&invocation->out, invocation->bare);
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
    show_done(invocation, name, "was imported into", services->store_address);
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
    show_done(invocation, name, "is now in", target->store_address);
    return true;
}

static bool run_migrate(struct invocation *invocation)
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
    .run = run_migrate,
};

/* It goes to the store itself, since the state need not be readable for its lock to be freed. */
static bool run_unlock(struct invocation *invocation)
{
    AUTO_SERVICES services = {0};
    if (!services_start(&services, invocation))
        return false;
    AUTO_FREE char *name =
        stack_name_resolve(&services, arguments_operand(&invocation->arguments, 0));
    if (!name)
        return false;

    struct store *store = services.engine.store;
    AUTO_FREE char *who = current_actor();
    struct store_lock *lock = NULL;
    struct error err;
    if (store->ops->lock(store, name, who, &lock, &err)) {
        store->ops->unlock(lock);
        show_done(invocation, name, "was not locked in", services.store_address);
        return true;
    }
    if (err.kind != ERROR_LOCKED)
        return invocation_fail(invocation, &err);

    invocation_warn(invocation, "%s", err.message);
    if (!prompt_confirm(invocation, "Take the lock away? Its holder can then record nothing more."))
        return false;
    if (!store->ops->break_lock(store, name, &err))
        return invocation_fail(invocation, &err);
    show_done(invocation, name, "is unlocked in", services.store_address);
    return true;
}

const struct command state_unlock_command = {
    .name = "state unlock",
    .summary = "Take a stack's lock from a holder that is gone or stuck",
    .operands = "NAME",
    .description = "Names the holder, asks, and frees the lock. A dead holder's lock frees itself, "
                   "so this is seldom needed.",
    .examples = "stackctl state unlock site",
    .flags = TAKES(YES),
    .run = run_unlock,
};
