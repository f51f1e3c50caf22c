#include "controller/stack/status.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "base/words.h"
#include "controller/conditions.h"
#include "controller/rollout/instance.h"
#include "controller/served.h"

#include <string.h>

/* These keep a status well within the size of an object. */
enum { LISTED_LIMIT = 200, FIELDS_TEXT_LIMIT = 4096 };

/* The messages of the true ones are kro's, which its users' checks compare. */
json_t *status_conditions(const struct document *document, const struct outcome *outcome,
                          const struct standing *standing)
{
    const json_t *object = document->object;
    const char *message = buffer_text(&outcome->message);
    json_t *conditions = json_array();
    condition_add(
        conditions, object,
        has_finalizer(object)
            ? (struct condition){"InstanceManaged", "True", "Managed",
                                 "instance is properly managed with finalizers and labels"}
            : (struct condition){"InstanceManaged", "False", "ManagementFailed", message});

    struct condition verdict = {"ResourcesReady", "False", outcome_reason(outcome), message};
    if (outcome->state == STACK_UNRESOLVED)
        verdict.type = "GraphResolved";
    else
        condition_add(conditions, object,
                      (struct condition){"GraphResolved", "True", "Resolved",
                                         "runtime graph created and all resources resolved"});
    if (outcome->state == STACK_READY) {
        verdict.status = "True";
        verdict.message = "all resources are created and ready";
    } else if (outcome->state <= STACK_WAITING && is_being_deleted(object)) {
        verdict.status = standing->is_as_kro ? "Unknown" : "False";
        verdict.reason = "UnderDeletion";
    } else if (standing->is_as_kro && outcome->state == STACK_FAILED) {
        verdict.reason = "NotReady";
    }
    condition_add(conditions, object, verdict);
    condition_add_ready(conditions, object);
    return conditions;
}

/* Unlike the change, this is the same before and after a pass that finds nothing to do. */
static json_t *node_for(const struct change *change, const struct outcome *outcome)
{
    bool is_settled = change->state == CHANGE_DONE || outcome->state == STACK_READY ||
                      (change->state == CHANGE_PLANNED && !action_writes(change->action));
    if (change->is_hidden ||
        (is_settled && (change->action == ACTION_DELETE || change->action == ACTION_RETAIN)))
        return NULL;
    const char *state = !is_settled                     ? change_state_name(change->state)
                        : change->action == ACTION_SKIP ? "skipped"
                                                        : "ready";
    return json_pack("{s:s, s:s, s:s*, s:s, s:s*}", "id", change->node, "kind", change->kind,
                     "object", change->id, "state", state, "waitingFor",
                     is_settled ? NULL : change->waiting_for);
}

static int compare_nodes(const void *left, const void *right)
{
    const json_t *const nodes[] = {*(json_t *const *)left, *(json_t *const *)right};
    int order = text_is_one_of(json_text_at(nodes[0], "state"), "ready skipped") -
                text_is_one_of(json_text_at(nodes[1], "state"), "ready skipped");
    return order ?: strverscmp(json_text_at(nodes[0], "id"), json_text_at(nodes[1], "id"));
}

/* Those that need attention come first. */
static json_t *nodes_for(const struct outcome *outcome)
{
    AUTO_FREE json_t **nodes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < outcome->report->change_count; i++) {
        json_t *node = node_for(outcome->report->changes[i], outcome);
        if (node)
            *APPEND(nodes, count) = node;
    }
    if (count)
        qsort((void *)nodes, count, sizeof(json_t *), compare_nodes);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(i < LISTED_LIMIT ? list : NULL, nodes[i]);
    return list;
}

static json_t *fields_for(const json_t *change)
{
    const json_t *fields = json_object_get(change, "fields");
    if (json_dumpb(fields, NULL, 0, JSON_COMPACT) <= FIELDS_TEXT_LIMIT)
        return json_share(fields);
    json_t *paths = json_array();
    size_t index;
    json_t *field;
    json_array_foreach (fields, index, field)
        json_array_append_new(paths, json_pack("{s:O}", "path", json_at(field, "path")));
    return paths;
}

static json_t *plan_for(const struct report *report)
{
    static const char *const shown[] = {"node",   "kind",   "id",        "action", "reason",
                                        "detail", "policy", "losesData", "access"};
    json_t *changes = json_array();
    int unlisted = 0;
    for (size_t index = 0; index < report->change_count; index++) {
        if (report->changes[index]->is_hidden || !action_writes(report->changes[index]->action))
            continue;
        if (json_array_size(changes) == LISTED_LIMIT) {
            unlisted++;
            continue;
        }
        json_auto_t *change = change_to_json(report->changes[index]);
        json_t *entry = json_object();
        for (size_t i = 0; i < COUNT_OF(shown); i++)
            json_object_set(entry, shown[i], json_object_get(change, shown[i]));
        json_object_set_new(entry, "fields", fields_for(change));
        json_array_append_new(changes, entry);
    }
    return json_pack("{s:s, s:o, s:o*}", "digest", report->digest, "changes", changes, "unlisted",
                     unlisted ? json_integer(unlisted) : NULL);
}

/* Outputs that cannot be told just now keep their last values: others may be reading them. */
static json_t *outputs_for(const json_t *before, const struct outcome *outcome, bool is_deleting,
                           bool shows_secrets)
{
    const struct report *report = outcome->report;
    const json_t *wrapped = report ? report->outputs : NULL;
    json_auto_t *values = shows_secrets ? secret_reveal(wrapped) : json_share(wrapped);
    json_auto_t *fresh = placeholder_display(values);
    bool is_whole = outcome->state == STACK_READY;
    json_t *outputs = is_whole ? json_object() : json_copy((json_t *)before) ?: json_object();
    bool is_real = is_whole || (report && report->state != RUN_PLANNED);
    const char *name;
    json_t *value;
    json_object_foreach (is_real && !is_deleting ? fresh : NULL, name, value)
        if (!json_is_null(value)) /* the server would drop it, and the status never look written */
            json_object_set(outputs, name, value);
    return outputs;
}

bool status_has_own_conditions(const json_t *object)
{
    const json_t *conditions = json_at(object, "status.conditions");
    return !json_is_blank(conditions) && !condition_find(conditions, "InstanceManaged");
}

/* One that cannot be told just now keeps its last value. Ours is added only where theirs would hide
 * that the stack has failed or is being deleted. */
static json_t *own_conditions(const json_t *object, const json_t *builtin,
                              const struct outcome *outcome, const struct standing *standing)
{
    json_t *conditions = json_array();
    const json_t *verdict = json_array_get(builtin, json_array_size(builtin) - 2);
    if (!standing->own_conditions &&
        (outcome->state >= STACK_UNRESOLVED || is_being_deleted(object)))
        json_array_append(conditions, (json_t *)verdict);
    size_t index;
    json_t *entry;
    json_array_foreach (standing->own_conditions, index, entry)
        condition_add(conditions, object,
                      (struct condition){json_text_at(entry, "type"), json_text_at(entry, "status"),
                                         json_text_at(entry, "reason"),
                                         json_text_at(entry, "message")});
    if (standing->are_conditions_whole || !status_has_own_conditions(object))
        return conditions;
    json_array_foreach (json_at(object, "status.conditions"), index, entry) {
        const char *type = json_text_at(entry, "type");
        if (!condition_find(conditions, type) &&
            !text_is_one_of(type, "GraphResolved ResourcesReady"))
            json_array_append(conditions, entry);
    }
    return conditions;
}

static void add_details(json_t *details, const struct outcome *outcome)
{
    if (!outcome->report)
        return;
    json_put(details, "nodes", nodes_for(outcome));
    if (outcome->state == STACK_UNAPPROVED)
        json_object_set_new(details, "plan", plan_for(outcome->report));
}

static json_t *instance_details(const json_t *before, const struct outcome *outcome,
                                const struct standing *standing)
{
    json_t *details = json_object();
    if (standing->revision)
        json_object_set_new(details, "revision", json_integer(standing->revision));
    if (standing->rolled_back_to)
        json_object_set_new(details, "rolledBackTo", json_integer(standing->rolled_back_to));
    if (standing->is_going_back && outcome->state != STACK_READY)
        json_object_set_new(details, "goingBack", json_true());
    if (outcome->state >= STACK_WORKING && outcome->state <= STACK_TERMINATING) {
        bool is_same = json_integer_at(before, "revision") == standing->revision;
        json_object_set_new(details, "since",
                            json_share(is_same ? json_object_get(before, "since") : NULL)
                                ?: clock_to_json(clock_wall_ms()));
    }
    add_details(details, outcome);
    return details;
}

static const char *state_for(const json_t *object, const struct outcome *outcome,
                             const struct standing *standing)
{
    if (is_being_deleted(object))
        return "DELETING";
    /* kro leaves such an instance alone. Our conditions still say that nothing serves it. */
    const char *before = json_text_at(object, "status.state");
    if (standing->is_as_kro && standing->lacks_definition && before &&
        outcome->state == STACK_UNRESOLVED)
        return before;
    return standing->is_as_kro && outcome->state == STACK_SUSPENDED ? "ACTIVE"
                                                                    : outcome_state(outcome);
}

json_t *status_for(const struct document *document, const struct outcome *outcome,
                   const struct standing *standing)
{
    const json_t *object = document->object;
    const json_t *before = json_at(object, document->definition ? "status" : "status.outputs");
    json_t *status =
        outputs_for(before, outcome, is_being_deleted(object), standing->shows_secrets);
    if (document->definition) {
        json_object_set_new(
            status, OWN_STATUS,
            instance_details(json_object_get(before, OWN_STATUS), outcome, standing));
    } else {
        status = json_pack("{s:o}", "outputs", status);
        add_details(status, outcome);
    }
    json_object_set_new(status, "state", json_string(state_for(object, outcome, standing)));
    json_auto_t *builtin = status_conditions(document, outcome, standing);
    json_object_set_new(status, "conditions",
                        standing->has_own_conditions
                            ? own_conditions(object, builtin, outcome, standing)
                            : json_incref(builtin));
    return status;
}
