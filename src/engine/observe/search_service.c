/* Asking the service for objects that the stack may have no record of. */
#include "base/json.h"
#include "base/text.h"
#include "engine/observe/search.h"
#include "engine/observe/target.h"
#include "resource/marks.h"

static bool find(struct node_task *node, struct query query, struct object_list *found,
                 struct error *err)
{
    struct run *run = node->task.run;
    json_auto_t *question = json_pack("[s, O?, O?, O?, O]", node->item->key, query.key,
                                      query.adoption_fields, query.marks, node->prepared.place);
    AUTO_FREE char *label = json_canonical(question);
    struct object *nothing = NULL;
    if (!run->is_dry && session_take_cached_read(run->session, label, run_now(run), &nothing))
        return true;
    if (!target_find(run, &node->prepared.call, &query, found, err))
        return false;
    if (run->is_dry && !found->count && !found->unreadable)
        session_cache_read(run->session, label, NULL, run_now(run));
    return true;
}

static bool refuse_ambiguity(const struct node_task *node, const struct object_list *matches,
                             struct error *err)
{
    json_auto_t *ids = json_array();
    for (size_t i = 0; i < matches->count; i++)
        if (matches->items[i])
            json_strings_add(ids, matches->items[i]->id);
    AUTO_FREE char *listed = json_strings_join(ids, ", ");
    error_format(err, ERROR_REFUSED, "more than one %s could be this node's: %s",
                 node->prepared.call.kind->name, listed);
    return error_hint(err, "name the right one in " ANNOTATION_PREFIX "adoption-fields");
}

static bool is_held_object(const struct node_task *node, const struct observed *observed,
                           const struct object *object)
{
    const struct current *current = &observed->current;
    return current->object && current->kind == node->prepared.call.kind &&
           (text_equal(object_mark(object, MARK_TOKEN), current->record->token)
                ? !(node->prepared.call.kind->traits & KIND_UNMARKABLE)
                : candidate_record_of(node, object) == current->record);
}

bool search_exactly(struct node_task *node, struct observed *observed, struct query query,
                    struct error *err)
{
    AUTO_OBJECTS found = {0};
    if (!find(node, query, &found, err))
        return false;
    if (found.count > 1)
        return refuse_ambiguity(node, &found, err);
    if (!found.count)
        return true;

    const struct object *object = found.items[0];
    if (is_held_object(node, observed, object)) {
        observed->is_in_the_way = true;
        return true;
    }
    if (object->state == OBJECT_DELETING)
        return node->task.run->is_dry ||
               error_set(err, ERROR_BUSY, "an earlier %s is still being deleted", object->id);

    struct record *record = candidate_record_of(node, object);
    if (query.key && record && sibling_gives_up_key(node, record, object))
        return true;
    if (!candidate_consider(node, observed, TAKE(found.items[0]), FIT_NOT_NEEDED, err))
        return false;
    observed->candidate.is_found_by_key = true;
    if (!observed->candidate.object && record && record != observed->current.record)
        record_list_add(&observed->obstacles, record);
    return true;
}

static int by_generation_downwards(const void *left, const void *right)
{
    int64_t first = object_generation(*(struct object *const *)left);
    int64_t second = object_generation(*(struct object *const *)right);
    return (first < second) - (first > second);
}

/* The objects marked for the node `marked_as` that we have no record of, newest first. `holder` may
 * be NULL. */
static bool find_unrecorded(struct node_task *node, const char *marked_as, const char *holder,
                            struct object_list *ret, struct error *err)
{
    AUTO_FREE char *stack = mark_value(node->task.run->session->name);
    AUTO_FREE char *key = mark_value(marked_as);
    json_auto_t *marks =
        json_pack("{s:s, s:s, s:s*}", MARK_STACK, stack, MARK_NODE, key, MARK_HOLDER, holder);
    AUTO_OBJECTS found = {0};
    if (!(node->prepared.call.kind->traits & KIND_UNMARKABLE) &&
        !find(node, (struct query){.marks = marks}, &found, err))
        return false;

    for (size_t i = 0; i < found.count; i++) {
        const struct object *match = found.items[i];
        struct object *object = NULL;
        if (match->state == OBJECT_DELETING || candidate_record_of(node, match))
            continue;
        if (!UNLOCKED(&node->task.run->scheduler,
                      node->prepared.call.driver->ops->read(&node->prepared.call, match->identity,
                                                            &object, err)))
            return false;
        if (object)
            *APPEND(ret->items, ret->count) = object;
    }
    if (ret->count)
        qsort(ret->items, ret->count, sizeof(struct object *), by_generation_downwards);
    return true;
}

/* Another that fits as well, and is of the same generation, leaves no way to choose. */
static bool check_has_no_twin(struct node_task *node, struct observed *observed,
                              struct object_list *found, struct error *err)
{
    const struct object *chosen = observed->candidate.object;
    for (size_t i = 0; observed->candidate.ownership != OWNERSHIP_OURS && i < found->count; i++) {
        const struct object *other = found->items[i];
        AUTO_COMPARISON comparison = {0};
        if (text_equal(other->id, chosen->id) ||
            object_generation(other) != object_generation(chosen))
            continue;
        if (!observe_compare(node, NULL, other, true, &comparison, err))
            return false;
        if (!comparison.replaces)
            return refuse_ambiguity(node, found, err);
    }
    return true;
}

bool search_by_marks(struct node_task *node, struct observed *observed, struct error *err)
{
    AUTO_OBJECTS found = {0};
    if (!find_unrecorded(node, node->item->key, NULL, &found, err))
        return false;
    /* If the state was lost before the move, the marks still name the former node. */
    const json_t *former_keys = node->prepared.lifecycle.moved_from;
    for (size_t i = 0; i < json_array_size(former_keys) && !found.count; i++) {
        const char *former = json_string_value(json_array_get(former_keys, i));
        if (walk_lacks_node(node->walk, former) &&
            !find_unrecorded(node, former, NULL, &found, err))
            return false;
    }

    for (size_t i = 0; i < found.count && !observed->candidate.object; i++)
        if (!candidate_consider(node, observed, object_copy(found.items[i]), FIT_NEEDED, err))
            return false;
    if (observed->candidate.object)
        return check_has_no_twin(node, observed, &found, err);

    /* One that is in use and does not fit must not be left beside a new one unasked. */
    for (size_t i = 0; i < found.count && !observed->candidate.object; i++)
        if (!object_mark(found.items[i], MARK_RETAINED) &&
            !candidate_consider(node, observed, object_copy(found.items[i]), FIT_NOT_NEEDED, err))
            return false;
    return true;
}

static const char *holder_that_abandoned_dependency(const struct node_task *node)
{
    for (size_t i = 0; i < json_array_size(node->item->dependencies); i++) {
        const struct node_task *other = walk_listed_node(node->walk, node->item->dependencies, i);
        if (other && other->result.abandoned_by)
            return other->result.abandoned_by;
    }
    return NULL;
}

/* A state that was lost halfway through a replacement leaves earlier generations behind: of the
 * object that is being adopted, and of the dependents that had not been replaced yet. */
bool search_older(struct node_task *node, struct observed *observed, struct error *err)
{
    const struct object *chosen = observed->candidate.object;
    bool is_from_lost_state = chosen &&
                              observed->candidate.ownership == OWNERSHIP_HELD_BY_NAMESAKE &&
                              object_generation(chosen) > 1;
    bool may_follow = !chosen && !(node->prepared.call.kind->traits & KIND_HOLDS_DATA);
    const char *holder = is_from_lost_state ? object_mark(chosen, MARK_HOLDER)
                         : may_follow       ? holder_that_abandoned_dependency(node)
                                            : NULL;
    AUTO_OBJECTS found = {0};
    if (holder && !observed->current.record &&
        !find_unrecorded(node, node->item->key, holder, &found, err))
        return false;

    for (size_t i = 0; i < found.count; i++)
        if (!object_mark(found.items[i], MARK_RETAINED) &&
            (!chosen || object_generation(found.items[i]) < object_generation(chosen)))
            *APPEND(observed->older.items, observed->older.count) = TAKE(found.items[i]);
    return true;
}
