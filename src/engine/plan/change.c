#include "engine/plan/change.h"

#include "base/json.h"
#include "base/placeholder.h"

const char *action_name(enum action action)
{
    static const char *const names[] = {"none",   "skip",    "read",    "update", "move",  "adopt",
                                        "create", "replace", "release", "retain", "delete"};
    _Static_assert(COUNT_OF(names) == ACTION_COUNT, "a name for each");
    return names[action];
}

const char *reason_name(enum reason reason)
{
    static const char *const names[] = {
        NULL,         "asked",      "blocked",  "condition", "drift",    "edit",
        "exists",     "external",   "failed",   "moved",     "needed",   "new",
        "policy",     "read-only",  "released", "removed",   "retained", "reverted",
        "superseded", "unfinished", "unknown",  "vanished"};
    _Static_assert(COUNT_OF(names) == REASON_VANISHED + 1, "a name for each");
    return names[reason];
}

const char *change_state_name(enum change_state state)
{
    static const char *const names[] = {"blocked",  "planned",    "working", "waiting",
                                        "done",     "failed",     "ready",   "missing",
                                        "released", "superseded", "unknown"};
    _Static_assert(COUNT_OF(names) == CHANGE_UNKNOWN + 1, "a name for each");
    return names[state];
}

bool action_writes(enum action action)
{
    return action >= ACTION_UPDATE;
}

json_t *change_to_json(const struct change *change)
{
    static const char *const orders[] = {NULL, "new-first", "old-first"};
    return json_pack(
        "{ss, ss, ss*, ss, ss, so, so, ss*, ss*, ss*, ss*, ss*, ss*, ss*, so*, so*, sO*, sO*, "
        "so*, sO*, sO*}",
        "node", change->node, "kind", change->kind, "apiVersion", change->api_version, "action",
        action_name(change->action), "state", change_state_name(change->state), "dependsOn",
        json_share(change->depends_on) ?: json_array(), "fields",
        json_share(change->fields) ?: json_array(), "reason", reason_name(change->reason), "detail",
        change->detail, "movedFrom", change->moved_from, "oldID", change->old_id, "order",
        orders[change->order], "id", change->id, "waitingFor", change->waiting_for, "downtime",
        change->has_downtime ? json_true() : NULL, "losesData",
        change->loses_data ? json_true() : NULL, "notes", change->notes, "policy", change->policy,
        "place", placeholder_display(change->place), "newFields", change->new_fields, "access",
        json_is_blank(change->access) ? NULL : change->access);
}

void change_free(struct change *change)
{
    if (!change)
        return;
    char *texts[] = {change->node,    change->kind,       change->api_version, change->id,
                     change->old_id,  change->moved_from, change->detail,      change->waiting_for,
                     change->alias,   change->token,      change->object,      change->found,
                     change->taken_by};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    json_t *values[] = {change->depends_on, change->fields,     change->notes, change->policy,
                        change->place,      change->new_fields, change->access};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        json_decref(values[i]);
    free(change);
}
