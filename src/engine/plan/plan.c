#include "engine/plan/plan.h"

#include "base/digest.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"

#include <string.h>

void report_free(struct report *report)
{
    if (!report)
        return;
    for (size_t i = 0; i < report->change_count; i++)
        change_free(report->changes[i]);
    free(report->changes);
    json_decref(report->errors);
    json_decref(report->warnings);
    json_decref(report->outputs);
    json_decref(report->reads);
    free(report->name);
    free(report->digest);
    free(report);
}

bool report_is_ok(const struct report *report)
{
    return report->state <= RUN_INSPECTED;
}

const char *run_state_name(enum run_state state)
{
    static const char *const names[] = {"planned", "converged",   "partial",
                                        "deleted", "inspected",   "waiting",
                                        "replan",  "interrupted", "failed"};
    _Static_assert(COUNT_OF(names) == RUN_FAILED + 1, "a name for each");
    return names[state];
}

/* What only explains a field to a reader is no part of the digest. */
static json_t *without_explanations(const json_t *fields)
{
    json_t *bare = json_array();
    for (size_t i = 0; i < json_array_size(fields); i++) {
        json_t *field = json_copy(json_array_get(fields, i));
        json_object_del(field, "diff");
        json_object_del(field, "comesFrom");
        json_array_append_new(bare, field);
    }
    return bare;
}

void report_set_digest(struct report *report, const json_t *serial, const json_t *context)
{
    static const char *const telling[] = {"node",  "kind",  "action", "id",
                                          "oldID", "order", "fields"};
    json_auto_t *essence = json_pack("[s, O?, O?]", report->name, serial, context);
    for (size_t i = 0; i < report->change_count; i++) {
        json_auto_t *change =
            report->changes[i]->is_hidden ? NULL : change_to_json(report->changes[i]);
        json_object_set_new(change, "fields", without_explanations(report->changes[i]->fields));
        for (size_t j = 0; change && j < COUNT_OF(telling); j++)
            json_array_append(essence, json_object_get(change, telling[j]) ?: json_null());
    }
    AUTO_FREE char *text = json_canonical(essence);
    report->digest = digest_sha256_hex(text, strlen(text));
}

json_t *report_to_json(const struct report *report)
{
    json_t *changes = json_array();
    for (size_t i = 0; i < report->change_count; i++)
        if (!report->changes[i]->is_hidden)
            json_array_append_new(changes, change_to_json(report->changes[i]));
    return json_pack(
        "{ss, sb, ss, so, so, so, so, ss*, so*, so*}", "name", report->name, "ok",
        report_is_ok(report), "state", run_state_name(report->state), "errors",
        json_deep_copy(report->errors), "warnings", json_deep_copy(report->warnings), "outputs",
        report->outputs ? placeholder_display(report->outputs) : json_object(), "changes", changes,
        "digest", report->digest, "writes", report->is_plan ? json_boolean(report->writes) : NULL,
        "partial", report->is_partial ? json_true() : NULL);
}

const struct report *plan_of_stack(const struct plan *plan, const char *name)
{
    for (size_t i = 0; plan && i < plan->count; i++)
        if (plan->stacks[i] && text_equal(plan->stacks[i]->name, name))
            return plan->stacks[i];
    return NULL;
}

const struct change *plan_find_node(const struct plan *plan, const char *prefix, const char *alias)
{
    const struct change *possible = NULL;
    for (size_t i = 0; plan && i < plan->count; i++) {
        const struct report *stack = plan->stacks[i];
        for (size_t j = 0;
             stack && text_starts_with(stack->name, prefix) && j < stack->change_count; j++) {
            const struct change *change = stack->changes[j];
            if (change->alias && text_equal(change->alias, alias) && change->action > ACTION_READ)
                return change;
            if (!change->alias && change->is_partial)
                possible = change;
        }
    }
    return possible;
}
