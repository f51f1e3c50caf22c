/* What a node could have instead of making something new, and what stands in the way of that. */
#include "engine/observe/search.h"

#include "base/placeholder.h"
#include "base/text.h"

static bool conflicts_with(struct node_task *node, const struct object *object)
{
    const struct driver_ops *ops = node->prepared.call.driver->ops;
    return ops->conflicts && object->fields &&
           ops->conflicts(&node->prepared.call, object, node->prepared.desired.fields);
}

static void search_conflicts(struct node_task *node, struct observed *observed)
{
    const struct current *current = &observed->current;
    if (current->object && candidate_could_be(node, current->record))
        observed->is_in_the_way |= conflicts_with(node, current->object);
    if (!node->prepared.call.driver->ops->conflicts)
        return;

    const struct state *state = &node->task.run->state;
    for (size_t i = 0; i < state->stored_count; i++) {
        struct record *record = state->records.items[i];
        bool is_there = record->status == RECORD_CURRENT || record->status == RECORD_SUPERSEDED;
        if (!is_there || record == current->record || !candidate_could_be(node, record))
            continue;
        const struct object as_recorded = {.identity = record->identity,
                                           .id = record->id,
                                           .key = record->key,
                                           .fields = record->sent};
        bool is_leftover =
            text_equal(record->node, node->item->key) || walk_lacks_node(node->walk, record->node);
        if (is_leftover && conflicts_with(node, &as_recorded))
            record_list_add(&observed->obstacles, record);
    }
}

static bool search_by_key_or_marks(struct node_task *node, struct observed *observed,
                                   struct error *err)
{
    const struct lifecycle *lifecycle = &node->prepared.lifecycle;
    const json_t *key = node->prepared.desired.key;
    if (lifecycle->adoption_fields && lifecycle->adoption == ADOPTION_ADOPT &&
        !observed->current.record)
        return true;

    observed->is_key_unknown = unknown_within(key);
    if (key && !observed->is_key_unknown &&
        !search_exactly(node, observed, (struct query){.key = key}, err))
        return false;

    /* A generated name changes with the node's id and fixed fields, so it may not lead back. */
    bool may_adopt = node->task.run->options->adopt || lifecycle->adoption != ADOPTION_UNSET;
    bool goes_by_marks =
        !key || (node->prepared.has_generated_name && (may_adopt || observed->current.is_foreign));
    return !goes_by_marks || observed->candidate.object || observed->current.object ||
           search_by_marks(node, observed, err);
}

static bool search(struct node_task *node, struct observed *observed, struct error *err)
{
    const struct query as_told = {.adoption_fields = node->prepared.lifecycle.adoption_fields};
    if (as_told.adoption_fields && !observed->current.object &&
        !search_exactly(node, observed, as_told, err))
        return false;
    if (!observed->candidate.object && !search_records(node, observed, err))
        return false;
    if (!observed->candidate.object && !search_by_key_or_marks(node, observed, err))
        return false;
    if (!observed->candidate.object)
        search_conflicts(node, observed);
    return node->prepared.lifecycle.read_only || search_older(node, observed, err);
}

bool observe_candidate(struct node_task *node, struct observed *observed, struct error *err)
{
    struct current *current = &observed->current;
    struct candidate *candidate = &observed->candidate;
    if (current->is_foreign && current->object && node_takes_over(node)) {
        *candidate = (struct candidate){
            .object = current->object, .record = current->record, .ownership = OWNERSHIP_RELEASED};
        *current = (struct current){0};
        return observe_compare(node, candidate->record, candidate->object,
                               node_depends_on_renewed(node), &candidate->comparison, err);
    }
    /* A new holder may have replaced it; this stack follows, so that its dependents do. */
    bool will_do =
        current->object && (current->is_foreign ? !node_has_other_name(node, current->object->key)
                                                : !current->comparison.replaces);
    /* A search could only come upon what that request is making. */
    bool is_being_made = observed->intent && observed->intent->operation.handle;
    return will_do || is_being_made || search(node, observed, err);
}
