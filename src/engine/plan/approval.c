#include "engine/plan/approval.h"

#include "base/json.h"
#include "base/text.h"
#include "engine/state/conceal.h"
#include "graph/expansion.h"

#include <string.h>

#define BIT(action) (1U << ACTION_##action)

/* The approved actions that cover a step. What is created or adopted may need an update to finish
 * it, and a replacement begins with any of those. */
static const unsigned covered_by[ACTION_COUNT] = {
    [ACTION_UPDATE] = BIT(UPDATE) | BIT(MOVE) | BIT(ADOPT) | BIT(CREATE) | BIT(REPLACE) | BIT(SKIP),
    [ACTION_MOVE] = BIT(MOVE) | BIT(REPLACE),
    [ACTION_ADOPT] = BIT(ADOPT) | BIT(REPLACE),
    [ACTION_CREATE] = BIT(CREATE) | BIT(REPLACE) | BIT(SKIP),
    [ACTION_REPLACE] = BIT(REPLACE),
    [ACTION_RELEASE] = BIT(RELEASE),
    [ACTION_RETAIN] = BIT(RETAIN),
    [ACTION_DELETE] = BIT(DELETE),
};

static json_t *paths_of(const struct change *change)
{
    json_t *paths = json_array();
    for (size_t i = 0; i < json_array_size(change->fields); i++)
        json_array_append(paths, json_object_get(json_array_get(change->fields, i), "path"));
    return paths;
}

void approval_of_plan(struct approval *approval, const struct report *plan, bool covers_unknown)
{
    json_auto_t *steps = json_array();
    for (size_t i = 0; i < plan->change_count; i++) {
        const struct change *change = plan->changes[i];
        bool is_unknown = change->action == ACTION_SKIP && change->reason == REASON_UNKNOWN;
        if (!action_writes(change->action) && !(is_unknown && covers_unknown))
            continue;
        bool shows_paths = change->action < ACTION_CREATE && !change->is_partial;
        json_array_append_new(steps, json_pack("{ss, ss, so*, ss*, ss*, so*}", "node", change->node,
                                               "action", action_name(change->action), "paths",
                                               shows_paths ? paths_of(change) : NULL, "token",
                                               change->token, "object", change->object, "first",
                                               change->goes_first ? json_true() : NULL));
    }
    approval_restore(approval, steps);
}

void approval_restore(struct approval *approval, const json_t *steps)
{
    static const char *const names[] = {"node", "token", "object"};
    approval_release(approval);
    *approval = (struct approval){json_share(steps), json_object()};
    for (size_t i = 0; i < json_array_size(steps); i++)
        for (size_t j = 0; j < COUNT_OF(names); j++) {
            const char *key = json_text_at(json_array_get(steps, i), names[j]);
            if (key && !json_object_get(approval->index, key))
                json_object_set_new(approval->index, key, json_array());
            json_array_append(json_object_get(approval->index, key), json_array_get(steps, i));
        }
}

void approval_release(struct approval *approval)
{
    json_decref(approval->steps);
    json_decref(approval->index);
}

static bool is_covered_by(const json_t *approved, const struct step *step)
{
    enum action action = ACTION_NONE;
    while (action < ACTION_COUNT &&
           !text_equal(action_name(action), json_text_at(approved, "action")))
        action++;
    const char *token = json_text_at(approved, "token");
    /* The first release stored only the node and the action, and a replacement stood for all. */
    if (!token && action == ACTION_REPLACE)
        return step->action != ACTION_RELEASE;
    if (!(covered_by[step->action] & 1U << action))
        return false;

    const json_t *paths = json_object_get(approved, "paths");
    for (size_t i = 0; paths && i < json_array_size(step->paths); i++)
        if (!paths_overlap(paths, json_string_value(json_array_get(step->paths, i))))
            return false;
    /* A record that the plan made up gets another token in the apply, and an intent an id. */
    return !token || !step->token ||
           ((text_equal(token, step->token) ||
             text_equal(json_text_at(approved, "object"), step->object)) &&
            (!step->goes_first || json_object_get(approved, "first")));
}

static bool is_covered_under(const struct approval *approval, const char *key, size_t length,
                             const struct step *step)
{
    const json_t *approved = json_object_getn(approval->index, key, length);
    for (size_t i = 0; i < json_array_size(approved); i++)
        if (is_covered_by(json_array_get(approved, i), step))
            return true;
    return false;
}

bool approval_covers(const struct approval *approval, const struct step *step)
{
    /* An entry for a collection or a nested stack stands for the nodes within it. */
    for (size_t length = 0; (length = item_key_next_outer(step->node, length));) {
        if (is_covered_under(approval, step->node, length, step))
            return true;
    }
    /* A superseded object may have passed to another node since. */
    return step->token && (is_covered_under(approval, step->token, strlen(step->token), step) ||
                           is_covered_under(approval, step->object, strlen(step->object), step));
}

bool approval_covers_plan(const struct approval *approval, const struct report *plan)
{
    for (size_t i = 0; i < plan->change_count; i++) {
        const struct change *change = plan->changes[i];
        json_auto_t *paths = paths_of(change);
        const struct step step = {change->action, change->node,   paths,
                                  change->token,  change->object, change->goes_first};
        if (action_writes(change->action) && !approval_covers(approval, &step))
            return false;
    }
    return true;
}
