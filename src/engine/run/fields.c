/* Putting differences into a change, safe to show. */
#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/run/task.h"
#include "engine/state/conceal.h"

static json_t *show(const struct run *run, const json_t *value, bool is_secret)
{
    if (!value || json_is_null(value))
        return json_null();

    json_auto_t *holder = json_pack("{s:O}", "value", value);
    json_auto_t *telling = secret_texts_distinctive(run->secrets);
    json_auto_t *echoes = json_array();
    secret_paths_trace(holder, telling, echoes);
    if (is_secret || json_array_size(echoes))
        return json_string(SECRET_DISPLAY);
    return placeholder_display(value);
}

void task_set_fields(struct task *task, const struct comparison *comparison,
                     const json_t *secret_paths, const json_t *sent)
{
    json_auto_t *hidden = secret_paths ? json_copy((json_t *)secret_paths) : json_array();
    concealed_paths_collect(sent, hidden);

    json_t *fields = json_array();
    for (size_t i = 0; i < comparison->count; i++) {
        const struct difference *difference = &comparison->differences[i];
        task->change->is_partial |= difference->is_unknown;
        bool is_secret =
            (difference->traits & FIELD_SECRET) || paths_overlap(hidden, difference->path);
        /* A write-only field shows nothing, so the record tells what it was. */
        const json_t *from = difference->is_blind && !difference->from
                                 ? json_at(sent, difference->path)
                                 : difference->from;
        json_array_append_new(fields,
                              json_pack("{s:s, s:o, s:o, s:b, s:o*, s:o*}", "path",
                                        difference->path, "from", show(task->run, from, is_secret),
                                        "to", show(task->run, difference->to, is_secret),
                                        "replaces", difference->replaces, "drift",
                                        difference->is_drift ? json_true() : NULL, "unknown",
                                        difference->is_unknown ? json_true() : NULL));
    }
    slot_take(&task->change->fields, fields);
    task->change->has_downtime =
        !comparison->replaces && comparison_has_trait(comparison, FIELD_DISRUPTIVE);
}
