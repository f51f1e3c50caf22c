/* `state mv` and `state forget`. */
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/cluster_users.h"
#include "cli/prompt.h"
#include "cli/report.h"
#include "cli/services.h"
#include "cli/stack_name.h"
#include "cli/view/actions.h"
#include "cli/view/values.h"
#include "engine/engine.h"
#include "graph/expansion.h"

/* An item's key may hold "=" in its name. */
static const char *find_equals(const char *operand)
{
    int depth = 0;
    for (; *operand && (depth || *operand != '='); operand++)
        depth += (*operand == '[') - (*operand == ']');
    return operand;
}

/* {key: new key} from the operands NODE[=NEW]; *ret stays NULL if there are none. */
static bool read_nodes(struct invocation *invocation, size_t first, bool may_rename, json_t **ret)
{
    const char *operand;
    for (size_t i = first; (operand = arguments_operand(&invocation->arguments, i)); i++) {
        const char *equals = may_rename ? find_equals(operand) : "";
        AUTO_FREE char *from = text_copy_part(operand, strlen(operand) - strlen(equals));
        const char *to = *equals ? equals + 1 : from;
        const char *other;
        json_t *taken;
        json_object_foreach (*ret, other, taken)
            if (item_key_is_within(from, other) || item_key_is_within(other, from) ||
                text_equal(to, json_string_value(taken)))
                return invocation_refuse(invocation, ERROR_INVALID, NULL,
                                         "\"%s\" and \"%s\" overlap", other, operand);
        *ret = *ret ?: json_object();
        if (!*from || !*to || json_object_set_new(*ret, from, json_string(to)) < 0)
            return invocation_refuse(invocation, ERROR_INVALID, NULL, "\"%s\" is not a node's id",
                                     operand);
    }
    return true;
}

static bool has_node_within(const struct session *session, const char *key)
{
    json_auto_t *nodes = session ? session_nodes(session) : NULL;
    for (size_t i = 0; i < json_array_size(nodes); i++)
        if (item_key_is_within(json_string_value(json_array_get(nodes, i)), key))
            return true;
    return false;
}

/* One that has arrived already passes, so that the command can be run again as it was. */
static bool check_nodes(struct invocation *invocation, const struct relocation *relocation,
                        const char *stack)
{
    const char *from;
    json_t *to;
    json_object_foreach ((json_t *)relocation->nodes, from, to) {
        if (has_node_within(relocation->from, from) ||
            has_node_within(relocation->to, json_string_value(to)))
            continue;
        json_auto_t *nodes = session_nodes(relocation->from);
        struct suggestion suggestion = {.word = from};
        for (size_t i = 0; i < json_array_size(nodes); i++)
            suggestion_offer(&suggestion, json_string_value(json_array_get(nodes, i)));
        AUTO_FREE char *hint = suggestion.best
                                   ? text_format("did you mean \"%s\"?", suggestion.best)
                                   : text_copy("stackctl status lists its nodes");
        return invocation_refuse(invocation, ERROR_ABSENT, hint, "%s has no node \"%s\"", stack,
                                 from);
    }
    return true;
}

/* Makes it the invocation's one report. Takes `report`. */
static bool take_report(struct services *services, struct report *report)
{
    json_t *reports = invocation_list(services->invocation, "stacks");
    json_array_clear(reports);
    json_array_append_new(reports, report_to_json(report));
    report_free(report);
    cluster_name_in(json_array_get(reports, 0), services);
    return report_take_problems(services->invocation, json_array_get(reports, 0), NULL);
}

static bool carry_out(struct services *services, const struct relocation *relocation,
                      const char *stack, const char *next_step)
{
    struct invocation *invocation = services->invocation;
    const struct run_options options = services_run_options(services);
    if (!check_nodes(invocation, relocation, stack))
        return false;
    bool ok = take_report(services, engine_plan_relocation(relocation, &options));
    const json_t *reports = invocation_list(invocation, "stacks");
    report_write_plan(invocation, reports);
    if (!ok || arguments_has(&invocation->arguments, FLAG_DRY_RUN))
        return ok;
    if (!prompt_approve(invocation, reports))
        return false;
    bool has_work =
        reports_count_writes(reports) || (!relocation->nodes && session_exists(relocation->from));
    if (!has_work)
        return true;
    if (!take_report(services, engine_relocate(relocation, &options))) {
        invocation_warn(invocation, "nothing is lost; run the same command again to finish");
        return false;
    }
    AUTO_FREE char *totals = reports_done_totals(reports);
    page_end_line(&invocation->out);
    page_line(&invocation->out, STYLE_GREEN, "Done%s%s.", *totals ? ": " : "", totals);
    page_line(&invocation->out, STYLE_PLAIN, "%s", next_step);
    return true;
}

static enum access access_for(const struct invocation *invocation)
{
    return arguments_has(&invocation->arguments, FLAG_DRY_RUN) ? ACCESS_READ : ACCESS_WRITE;
}

static bool run_move(struct invocation *invocation)
{
    invocation_start_writing(invocation);
    json_auto_t *nodes = NULL;
    AUTO_SERVICES services = {0};
    if (!read_nodes(invocation, 2, true, &nodes) || !services_start(&services, invocation))
        return false;
    const struct arguments *arguments = &invocation->arguments;
    AUTO_FREE char *from = stack_name_resolve(&services, arguments_operand(arguments, 0));
    AUTO_FREE char *to =
        from ? stack_name_resolve_beside(&services, arguments_operand(arguments, 1), from, nodes)
             : NULL;
    if (!to)
        return false;
    if (text_equal(from, to))
        return invocation_refuse(invocation, ERROR_INVALID,
                                 "to rename a node, give it the annotation stackctl.dev/moved-from",
                                 "both are the stack %s", from);
    AUTO_SESSION *source = services_open(&services, from, access_for(invocation));
    AUTO_SESSION *destination =
        source ? services_open(&services, to, access_for(invocation)) : NULL;
    AUTO_FREE char *next_step =
        text_format("Make the files say the same before the next apply, which would otherwise "
                    "delete these objects from %s.",
                    to);
    return destination &&
           carry_out(&services, &(struct relocation){source, destination, nodes, false}, from,
                     next_step);
}

static bool run_forget(struct invocation *invocation)
{
    invocation_start_writing(invocation);
    json_auto_t *nodes = NULL;
    AUTO_SERVICES services = {0};
    if (!read_nodes(invocation, 1, false, &nodes) || !services_start(&services, invocation))
        return false;
    AUTO_FREE char *name =
        stack_name_resolve(&services, arguments_operand(&invocation->arguments, 0));
    AUTO_SESSION *session = name ? services_open(&services, name, access_for(invocation)) : NULL;
    bool keeps_marks = arguments_has(&invocation->arguments, FLAG_KEEP_TAGS);
    return session &&
           carry_out(
               &services, &(struct relocation){session, NULL, nodes, keeps_marks}, name,
               "Remove these nodes from the files, or the next apply will want objects for them.");
}

#define RELOCATION_FLAGS (TAKES(POLICY) | TAKES(YES) | TAKES(DRY_RUN) | PACE_FLAGS)

const struct command state_move_command = {
    .name = "state mv",
    .summary = "Move nodes to another stack, or rename a stack",
    .operands = "FROM TO [NODE[=NEW]]...",
    .description =
        "Plans, asks, and moves records and ownership from one stack to another; the objects "
        "stay as they are. With no node, it moves the whole stack. If it is cut short, "
        "run it again.",
    .examples = "stackctl state mv site storefront\n"
                "stackctl state mv site network vpc subnets\n"
                "stackctl state mv site data database=orders --dry-run",
    .flags = RELOCATION_FLAGS,
    .run = run_move,
};

const struct command state_forget_command = {
    .name = "state forget",
    .summary = "Let go of objects without deleting them",
    .operands = "NAME NODE...",
    .description = "Plans, asks, takes stackctl's tags off the nodes' objects, and drops their "
                   "records. The objects then belong to no stack.",
    .examples = "stackctl state forget site assets\n"
                "stackctl state forget site settings --keep-tags",
    .flags = RELOCATION_FLAGS | TAKES(KEEP_TAGS),
    .run = run_forget,
};
