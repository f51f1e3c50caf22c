/* Putting differences into a change, safe to show. */
#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/run/task.h"
#include "engine/state/conceal.h"
#include "engine/state/conceal_list.h"
#include "review/diff.h"

/* `known` is NULL unless the field is secret, or has a secret in it. */
static json_t *show(const struct run *run, const json_t *given, const char *path,
                    const json_t *known)
{
    if (!given || json_is_null(given))
        return json_null();
    json_auto_t *value = known ? conceal_list_by_mask(given, path, known) : json_share(given);
    if (!value)
        return json_string(SECRET_DISPLAY);

    json_auto_t *holder = json_pack("{s:O}", "value", value);
    json_auto_t *telling = secret_texts_distinctive(run->secrets);
    json_auto_t *echoes = json_array();
    secret_paths_trace(holder, telling, echoes);
    if (json_array_size(echoes))
        return json_string(SECRET_DISPLAY);
    return placeholder_display(value);
}

static void add_diff(json_t *field, const struct difference *difference, const json_t *sent)
{
    const struct diff_request request = {
        .from = json_object_get(field, "from"),
        .to = json_object_get(field, "to"),
        .is_ordered = difference->traits & FIELD_ORDERED,
        .sent = difference->traits & FIELD_EXACT ? NULL : json_at(sent, difference->path),
    };
    json_object_set_new(field, "diff", diff_of(&request));
}

json_t *fields_to_show(const struct run *run, const struct comparison *comparison,
                       const json_t *secret_paths, const json_t *concealed, const json_t *sent)
{
    json_auto_t *hidden = secret_paths ? json_copy((json_t *)secret_paths) : json_array();
    concealed_paths_collect(sent, hidden);

    json_t *fields = json_array();
    for (size_t i = 0; i < comparison->count; i++) {
        const struct difference *difference = &comparison->differences[i];
        bool is_secret =
            (difference->traits & FIELD_SECRET) || paths_overlap(hidden, difference->path);
        /* A secret that is not known yet has no hash to show where it is. */
        bool is_traceable = !(difference->traits & FIELD_SECRET) && !unknown_within(concealed);
        json_auto_t *known = !is_secret     ? NULL
                             : is_traceable ? json_pack("[O*, O*]", concealed, sent)
                                            : json_array();
        /* A write-only field shows nothing, so the record tells what it was. */
        const json_t *from = difference->is_blind && !difference->from
                                 ? json_at(sent, difference->path)
                                 : difference->from;
        json_array_append_new(
            fields,
            json_pack("{s:s, s:o, s:o, s:b, s:o*, s:o*}", "path", difference->path, "from",
                      show(run, from, difference->path, known), "to",
                      show(run, difference->to, difference->path, known), "replaces",
                      difference->replaces, "drift", difference->is_drift ? json_true() : NULL,
                      "unknown", difference->is_unknown ? json_true() : NULL));
        if (run_wants_details(run))
            add_diff(json_array_get(fields, i), difference, sent);
    }
    return fields;
}

void task_set_fields(struct task *task, const struct comparison *comparison,
                     const json_t *secret_paths, const json_t *concealed, const json_t *sent)
{
    for (size_t i = 0; i < comparison->count; i++)
        task->change->is_partial |= comparison->differences[i].is_unknown;
    slot_take(&task->change->fields,
              fields_to_show(task->run, comparison, secret_paths, concealed, sent));
    task->change->has_downtime =
        !comparison->replaces && comparison_has_trait(comparison, FIELD_DISRUPTIVE);
}
