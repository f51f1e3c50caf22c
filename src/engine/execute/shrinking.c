#include "engine/execute/shrinking.h"

#include "base/json.h"
#include "base/slot.h"
#include "base/text.h"

/* A list gets its new items, and keeps the old. Any other value stays. */
static json_t *grown_value(const struct difference *difference)
{
    if (!json_is_array(difference->from))
        return json_share(difference->from);
    json_t *items = json_copy(difference->from);
    for (size_t i = 0; i < json_array_size(difference->to); i++)
        json_strings_add(items, json_string_value(json_array_get(difference->to, i)));
    return items;
}

bool shrinking_defer(struct node_task *node, const struct current *current, const struct error *err)
{
    const struct comparison *comparison = &current->comparison;
    if (err->kind != ERROR_IN_USE || node->shrinks_last ||
        !comparison_has_trait(comparison, FIELD_SHRINKS_LAST))
        return false;

    json_auto_t *kept = json_object();
    for (size_t i = 0; i < comparison->count; i++)
        if (comparison->differences[i].traits & FIELD_SHRINKS_LAST)
            json_put(kept, comparison->differences[i].path,
                     grown_value(&comparison->differences[i]));
    struct prepared *prepared = &node->prepared;
    slot_take(&prepared->desired.fields, json_overlay(prepared->desired.fields, kept));
    slot_take(&prepared->concealed, json_overlay(prepared->concealed, kept));
    return node->shrinks_last = true;
}

static bool is_all_done(const struct run *run)
{
    for (size_t i = 0; i < run->task_count; i++)
        if (run->tasks[i]->state != TASK_DONE)
            return false;
    return !run_is_cut_short(run);
}

void shrinking_finish(struct walk *walk)
{
    bool may_go_on = is_all_done(walk->run);
    struct error why;
    error_format(&why, ERROR_IN_USE, "a part of its update waits for other objects to be deleted");
    for (size_t i = 0; i < walk->node_count; i++) {
        struct node_task *node = walk->nodes[i];
        if (!node->shrinks_last || node->task.state != TASK_DONE)
            continue;
        node->prepared.is_done = false;
        if (may_go_on)
            task_start(&node->task);
        else
            task_end(&node->task, TASK_BLOCKED, &why);
    }
    scheduler_run(&walk->run->scheduler);
}
