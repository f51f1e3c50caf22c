/* What a node could have instead of making something new, and what stands in the way of that. */
#include "engine/observe/search.h"

#include "base/placeholder.h"
#include "base/text.h"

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
    if (!observed->candidate.object && !search_conflicts_of_new(node, observed, err))
        return false;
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
    if (will_do)
        return !current->comparison.count || search_conflicts_of_update(node, observed, err);
    return is_being_made || search(node, observed, err);
}
