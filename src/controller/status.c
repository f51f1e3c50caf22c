#include "controller/status.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "base/words.h"
#include "controller/conditions.h"
#include "controller/served.h"

#include <string.h>

/* These keep a status well within the size of an object. */
enum { LISTED_LIMIT = 200, FIELDS_TEXT_LIMIT = 4096 };

json_t *status_conditions(const struct document *document, const struct outcome *outcome)
{
    const json_t *object = document->object;
    json_t *conditions = json_array();
    bool is_held = has_finalizer(object);
    condition_add(conditions, object,
                  is_held ? (struct condition){"InstanceManaged", "True", "Managed", ""}
                          : (struct condition){"InstanceManaged", "False", "ManagementFailed",
                                               buffer_text(&outcome->message)});

    struct condition verdict = {"ResourcesReady", "False", outcome_reason(outcome),
                                buffer_text(&outcome->message)};
    if (outcome->state == STACK_UNRESOLVED)
        verdict.type = "GraphResolved";
    else
        condition_add(conditions, object,
                      (struct condition){"GraphResolved", "True", "Resolved", ""});
    if (outcome->state == STACK_READY)
        verdict.status = "True";
    else if (outcome->state == STACK_WAITING && is_being_deleted(object))
        verdict.reason = "UnderDeletion";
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
static json_t *outputs_for(const json_t *before, const struct outcome *outcome, bool is_deleting)
{
    const struct report *report = outcome->report;
    json_auto_t *fresh = report && report->outputs ? placeholder_display(report->outputs) : NULL;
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

json_t *status_for(const struct document *document, const struct outcome *outcome)
{
    bool is_deleting = is_being_deleted(document->object);
    const json_t *before = json_object_get(document->object, "status");
    json_t *status;
    if (document->definition) {
        status = outputs_for(before, outcome, is_deleting);
    } else {
        status = json_pack("{s:o, s:o*}", "outputs",
                           outputs_for(json_object_get(before, "outputs"), outcome, is_deleting),
                           "nodes", outcome->report ? nodes_for(outcome) : NULL);
        if (outcome->state == STACK_UNAPPROVED)
            json_object_set_new(status, "plan", plan_for(outcome->report));
    }
    json_object_set_new(status, "state",
                        json_string(is_deleting ? "DELETING" : outcome_state(outcome)));
    json_object_set_new(status, "conditions", status_conditions(document, outcome));
    return status;
}

void status_use_conditions(json_t *status, const json_t *object, const json_t *authored)
{
    json_t *conditions = json_array();
    size_t index;
    json_t *entry;
    json_array_foreach (authored, index, entry)
        condition_add(conditions, object,
                      (struct condition){json_text_at(entry, "type"), json_text_at(entry, "status"),
                                         json_text_at(entry, "reason"),
                                         json_text_at(entry, "message")});
    json_object_set_new(status, "conditions", conditions);
}
