#include "cli/instance_plans.h"

#include "base/json.h"
#include "base/text.h"
#include "cli/inputs.h"
#include "cli/interrupt.h"
#include "cli/report.h"
#include "cli/services.h"
#include "cli/version.h"
#include "cli/view/actions.h"
#include "cli/view/values.h"
#include "controller/preview.h"

#include <string.h>
#include <sys/param.h>

#define STATE_SCHEME "kube://"

enum { NAMED_LIMIT = 3 };

struct totals {
    size_t instances;
    size_t changed;
    size_t failing;
    size_t losing; /* instances that lose data */
    size_t losses; /* objects */
};

/* The items of a collection count as its node, however many there are. */
static json_t *stem_of(const json_t *entry)
{
    const char *node = value_text(entry, "node");
    return json_stringn(node, strcspn(node, "["));
}

static void add_trait(json_t *traits, json_t *trait)
{
    json_auto_t *owned = trait;
    AUTO_FREE char *text = json_canonical(owned);
    json_strings_add(traits, text);
}

/* Equal for plans that do the same to the same fields, whatever the values. */
static char *likeness_of(const json_t *plan)
{
    json_auto_t *traits = json_array();
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(plan, "errors"), index, entry)
        add_trait(traits, json_pack("[o, O?]", stem_of(entry), json_at(entry, "kind")));
    json_array_foreach (json_object_get(plan, "changes"), index, entry) {
        json_auto_t *alone = json_pack("{s:[O]}", "changes", entry);
        if (!report_count_writes(alone))
            continue;
        json_t *paths = json_array();
        for (size_t i = 0; i < json_array_size(json_at(entry, "fields")); i++)
            json_array_append(paths, json_at(json_array_get(json_at(entry, "fields"), i), "path"));
        add_trait(traits,
                  json_pack("[o, O?, O?, O?, o]", stem_of(entry), json_at(entry, "action"),
                            json_at(entry, "losesData"), json_at(entry, "access[0].type"), paths));
    }
    json_auto_t *sorted = json_strings_sorted(traits);
    return json_canonical(sorted);
}

static void count(struct totals *totals, const json_t *plan)
{
    size_t losses = report_count_losses(plan);
    totals->instances++;
    totals->failing += !value_is_true(plan, "ok");
    totals->changed += value_is_true(plan, "ok") && report_count_writes(plan);
    totals->losing += losses > 0;
    totals->losses += losses;
}

/* Names it after its members, of which it shows the first. */
static void name_group(json_t *group, const char *definition)
{
    const json_t *names = json_object_get(group, "instances");
    size_t total = json_array_size(names);
    AUTO_BUFFER name = {0};
    buffer_printf(&name, "%zu instance%s of %s: ", total, plural(total), definition);
    for (size_t i = 0; i < MIN(total, (size_t)NAMED_LIMIT); i++)
        buffer_printf(&name, "%s%s%s", i ? ", " : "", json_string_value(json_array_get(names, i)),
                      !i && total > 1 ? " (shown)" : "");
    if (total > NAMED_LIMIT)
        buffer_printf(&name, " and %zu more", total - NAMED_LIMIT);
    json_object_set_new(group, "name", json_string(name.data));
    json_object_set_new(group, "definition", json_string(definition));
}

static void take_preview(struct invocation *invocation, const json_t *preview,
                         struct totals *totals)
{
    const char *definition = value_text(preview, "name");
    json_auto_t *groups = json_object();
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(preview, "plans"), index, entry) {
        AUTO_FREE char *likeness = likeness_of(entry);
        count(totals, entry);
        if (!json_object_get(groups, likeness)) {
            json_object_set_new(entry, "instances", json_array());
            json_object_set(groups, likeness, entry);
        }
        json_array_append(json_object_get(json_object_get(groups, likeness), "instances"),
                          json_object_get(entry, "name"));
    }
    const char *likeness;
    json_object_foreach (groups, likeness, entry) {
        name_group(entry, definition);
        json_array_append(invocation_list(invocation, "stacks"), entry);
        report_take_problems(invocation, entry, NULL);
    }
    json_array_extend(invocation_list(invocation, "kept"), json_object_get(preview, "kept"));
    json_array_append(invocation->errors, json_object_get(preview, "refusal"));
}

static void write_totals(struct invocation *invocation, const struct totals *totals)
{
    size_t kept = json_array_size(invocation_list(invocation, "kept"));
    size_t unchanged = totals->instances - totals->changed - totals->failing;
    json_object_set_new(invocation->result, "totals",
                        json_pack("{sI, sI, sI, sI, sI, sI}", "changed",
                                  (json_int_t)totals->changed, "unchanged", (json_int_t)unchanged,
                                  "failing", (json_int_t)totals->failing, "kept", (json_int_t)kept,
                                  "losingData", (json_int_t)totals->losing, "objectsLosingData",
                                  (json_int_t)totals->losses));
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "Instances: %zu to change, %zu unchanged, %zu would fail", totals->changed,
                  unchanged, totals->failing);
    if (kept)
        buffer_printf(&text, ", %zu pinned, suspended or being deleted", kept);
    buffer_add_text(&text, ".");
    if (totals->losses)
        buffer_printf(&text, " The data of %zu object%s in %zu instance%s would be lost.",
                      totals->losses, plural(totals->losses), totals->losing,
                      plural(totals->losing));
    struct plan_view view = report_view(invocation, invocation_list(invocation, "stacks"));
    view.totals = text.data;
    report_write_view(invocation, &view);
}

static void ignore_log_line(const char *line)
{
}

static bool read_options(struct services *services, struct controller_options *ret)
{
    struct invocation *invocation = services->invocation;
    const struct arguments *arguments = &invocation->arguments;
    const char *state = arguments_text_or(arguments, FLAG_STATE, STATE_SCHEME CONTROLLER_NAMESPACE);
    if (!text_starts_with(state, STATE_SCHEME))
        return invocation_refuse(
            invocation, ERROR_INVALID, "leave --state out, or give " STATE_SCHEME "NAMESPACE",
            "--instances reads the controller's state, which is not in %s", state);
    *ret = (struct controller_options){
        .kube = services->kube,
        .aws = services->aws,
        .namespace = state + strlen(STATE_SCHEME),
        .workers = (unsigned)arguments_number(arguments, FLAG_PARALLELISM) ?: CONTROLLER_WORKERS,
        .version = STACKCTL_VERSION,
        .refuses_data_loss = text_equal(arguments_text(arguments, FLAG_DATA_LOSS), "refuse"),
        .serves_cloud_control = true,
        .stop = interrupt_flag(),
        .log = ignore_log_line,
    };
    struct error err;
    return route_parse(arguments_text_or(arguments, FLAG_AWS, "auto"), &ret->route, &err) ||
           invocation_fail(invocation, &err);
}

bool plan_instances(struct invocation *invocation)
{
    const struct arguments *arguments = &invocation->arguments;
    const flag_set others = TAKES(OUT) | TAKES(POLICY) | TAKES(FROM_CLOUDFORMATION) | TAKES(SET) |
                            SECRET_FLAGS | STEERING_FLAGS | (CONSENT_FLAGS & ~TAKES(DATA_LOSS));
    AUTO_SERVICES services = {0};
    AUTO_INPUTS inputs = {0};
    struct controller_options options;
    struct error err;
    if (!arguments_exclude(arguments, others, "does not go with --instances", &err))
        return invocation_fail(invocation, &err);
    if (!services_start(&services, invocation) || !read_options(&services, &options) ||
        !inputs_load(&inputs, &services))
        return false;

    /* The caller's own credentials stand in for the controller's. */
    json_auto_t *everywhere = json_pack("[s]", "*");
    options.aws_namespaces = everywhere;
    struct totals totals = {0};
    size_t given = project_given_definition_count(inputs.project);
    if (!given)
        return invocation_refuse(invocation, ERROR_INVALID, NULL,
                                 "--instances needs a ResourceGraphDefinition in the input");
    for (size_t i = 0; i < given; i++) {
        json_auto_t *preview = NULL;
        if (!controller_preview(&options, project_definition(inputs.project, i)->document, &preview,
                                invocation->errors))
            return false;
        take_preview(invocation, preview, &totals);
    }
    write_totals(invocation, &totals);
    invocation->signals_changes =
        arguments_has(arguments, FLAG_DETAILED_EXITCODE) && totals.changed;
    return json_is_blank(invocation->errors);
}
