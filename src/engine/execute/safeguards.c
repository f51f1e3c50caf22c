#include "engine/execute/safeguards.h"

#include "base/json.h"
#include "base/text.h"
#include "engine/observe/target.h"
#include "engine/state/edit.h"

#include <string.h>

/* Of the node itself, or else of the innermost collection or nested stack that it was part of. */
static const json_t *annotations_for(const json_t *known, const char *key)
{
    const json_t *innermost = NULL;
    for (size_t length = 0; (length = item_key_next_outer(key, length));) {
        innermost = json_object_getn(known, key, length) ?: innermost;
    }
    return innermost;
}

/* Another controller's annotations are for that controller to honour. */
static unsigned given_to(struct run *run, const struct record *record, const json_t *annotations)
{
    unsigned given = lifecycle_known_safeguards(annotations, NULL);
    AUTO_TARGET target = {0};
    struct error unreachable;
    if (!(given & ~record_safeguards(record)) ||
        !target_of_record(run, record, &target, &unreachable))
        return given;
    return lifecycle_known_safeguards(annotations, target.call.kind->foreign_annotations);
}

void safeguards_tighten(struct run *run, const json_t *known)
{
    const json_t *defaults = json_object_get(known, "");
    unsigned former =
        (unsigned)json_integer_value(json_object_get(run->state.header, "safeguards"));
    for (size_t i = 0; i < run->state.records.count; i++) {
        struct record *record = run->state.records.items[i];
        if (!record_is_held(record))
            continue;
        /* A node that has gone may have been an exception to the stack's former defaults. */
        const json_t *own = annotations_for(known, record->node);
        unsigned given = given_to(run, record, own ?: defaults) & ~(own ? 0 : former);
        if (given & ~record_safeguards(record)) {
            record_set_safeguards(record, record_safeguards(record) | given);
            state_touch(&run->state, record);
        }
    }
    unsigned present = lifecycle_known_safeguards(defaults, NULL);
    json_put(run->state.header, "safeguards", present ? json_integer(present) : NULL);
}

void safeguards_describe(struct node_task *node, const struct record *record)
{
    struct change *change = node->task.change;
    unsigned given = lifecycle_safeguards(&node->prepared.lifecycle);
    if (given == record->stored_safeguards || change->action > ACTION_UPDATE)
        return;
    AUTO_FREE char *detail = safeguards_describe_change(record->stored_safeguards, given);
    if (change->action < ACTION_UPDATE)
        task_describe(&node->task, ACTION_UPDATE, REASON_POLICY, detail);
    else if (!change->detail)
        change->detail = TAKE(detail);
}

bool safeguards_check_rename(const struct walk *walk, const struct record *record,
                             struct error *err)
{
    for (size_t i = 0; record->never_replace && i < walk->node_count; i++) {
        const struct change *change = walk->nodes[i]->task.change;
        if (change->action != ACTION_CREATE || change->reason != REASON_NEW ||
            !text_equal(change->kind, record->kind))
            continue;
        error_format(err, ERROR_REFUSED,
                     "%s \"%s\" is protected from replacement, and would go as %s comes",
                     record->kind, record->id ?: record->node, change->node);
        return error_hint(err,
                          "undo the rename, or first apply the old node without " ANNOTATION_PREFIX
                          "replace-policy: never");
    }
    return true;
}

/* The delete of a replaced object is part of its node's change. */
static struct change *change_that_tells_of(const struct removal_task *removal)
{
    const struct record *record = removal->decided.record;
    const struct report *report = removal->task.run->report;
    for (size_t i = 0; record->is_replaced_now && i < report->change_count; i++)
        if (report->changes[i]->action == ACTION_REPLACE &&
            text_equal(report->changes[i]->node, record->node))
            return report->changes[i];
    return removal->task.change;
}

bool safeguards_check_data_loss(struct removal_task *removal, struct error *err)
{
    const struct run *run = removal->task.run;
    const struct record *record = removal->decided.record;
    if (removal->decided.action != REMOVAL_DELETE || record_is_intent(record) ||
        !(removal->target.call.kind->traits & KIND_HOLDS_DATA))
        return true;
    change_that_tells_of(removal)->loses_data = removal->task.change->loses_data = true;

    /* A delete that may have been sent had its consent then. */
    bool is_guarded =
        (run->options->refuses_data_loss || record->keeps_data) && !record->is_deleting;
    if (!is_guarded || nodes_include(run->may_lose_data, record->node))
        return true;
    error_format(err, ERROR_REFUSED, "deleting %s \"%s\" would destroy its data", record->kind,
                 record->id);
    return error_hint(
        err, "undo the edit, retain the object, or accept the loss with %s",
        consent_advice(CONSENT_DATA_LOSS, run->options->consent_means, record->node).text);
}
