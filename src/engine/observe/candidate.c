#include "engine/observe/candidate.h"

#include "base/json.h"
#include "base/text.h"
#include "engine/plan/moves.h"
#include "engine/run/session_parts.h"
#include "graph/manifest.h"
#include "graph/twins.h"
#include "resource/equivalence.h"
#include "resource/marks.h"

bool candidate_could_be(const struct node_task *node, const struct record *record)
{
    return node_shares_kind_and_place(node, record) &&
           text_equal(record->driver, node->prepared.call.driver->ops->name);
}

struct record *candidate_record_of(const struct node_task *node, const struct object *object)
{
    struct record *record = state_by_id(&node->task.run->state, node->prepared.call.kind,
                                        node->prepared.place, object->id);
    bool is_same = record && (json_same(record->identity, object->identity) ||
                              text_equal(record->token, object_mark(object, MARK_TOKEN)));
    return is_same && !record_has_lost_name(record, node->task.run->session->name,
                                            node->prepared.call.kind, object)
               ? record
               : NULL;
}

static bool is_sibling_decided(const struct runnable *runnable)
{
    const struct node_task *node = (const struct node_task *)runnable;
    const struct node_task *owner = walk_node(node->walk, node->sibling->node);
    return walk_lacks_node(node->walk, node->sibling->node) ||
           (owner && owner->task.state != TASK_OPEN);
}

/* Another node's object can be taken once that node is known not to want it. */
static bool check_sibling_lets_go(struct node_task *node, struct record *record, struct error *err)
{
    const struct node_task *owner = walk_node(node->walk, record->node);
    bool is_owner_done = owner && owner->task.state == TASK_DONE;
    if (walk_lacks_node(node->walk, record->node) ||
        (is_owner_done && record->status == RECORD_SUPERSEDED))
        return true;

    node->sibling = record;
    error_format(err, ERROR_REFUSED, "%s \"%s\" is still the object of node %s", record->kind,
                 record->id, record->node);
    error_format_hint(err, "give that node another object first, in an apply of its own");
    if (!is_sibling_decided(&node->task.runnable))
        return task_await(&node->task, is_sibling_decided);
    return is_owner_done ? false : task_give_up(&node->task, TASK_BLOCKED);
}

/* A claim spans calls, during which the record still looks free to every other node. `former` is
 * the claimant as of when the record's ownership was judged. */
static bool reserve(struct node_task *node, struct record *record, const struct node_task *former,
                    struct error *err)
{
    const struct node_task *rival = table_get(&node->walk->claimants, record->token);
    bool is_under_way = rival && rival != node && rival->task.state == TASK_OPEN &&
                        !text_equal(record->node, rival->item->key);
    if (rival && (is_under_way || rival != former))
        return error_set(err, ERROR_BUSY, "node %s is taking %s", rival->item->key, record->id);
    table_put(&node->walk->claimants, record->token, node);
    return true;
}

static bool may_be_recorded_in(const struct node_task *node, const struct object *object,
                               const struct record *record)
{
    const struct kind *kind = node->prepared.call.kind;
    bool has_token = !(kind->traits & KIND_UNMARKABLE) &&
                     text_equal(object_mark(object, MARK_TOKEN), record->token);
    if (record_is_of_kind(record, kind->api_version, kind->name))
        return has_token && api_is_cloud_control(kind->api_version) &&
               !record_is_at(record, node->prepared.place);
    return kinds_are_twins(kind->api_version, kind->name, record->api_version, record->kind) &&
           (has_token || text_equal(record->node, node->item->key) ||
            (record_is_at(record, node->prepared.place) &&
             (text_equal(record->id, object->id) || text_ends_in_name(record->id, object->id) ||
              text_ends_in_name(object->id, record->id))));
}

/* With two records of one object, the end of either would delete it. */
static bool check_has_no_other_record(const struct node_task *node, const struct object *object,
                                      struct error *err)
{
    const struct state *state = &node->task.run->state;
    for (size_t i = 0; !node->prepared.lifecycle.read_only && i < state->stored_count; i++) {
        const struct record *record = state->records.items[i];
        if (!record_is_held(record) || !record->id || record->read_only ||
            !may_be_recorded_in(node, object, record))
            continue;
        error_format(err, ERROR_REFUSED, "%s \"%s\" is held by node %s, as a %s of %s",
                     node->prepared.call.kind->name, object->id, record->node, record->kind,
                     record->api_version);
        return error_hint(err, "first let go of it: apply that node with " ANNOTATION_PREFIX
                               "deletion-policy: retain, and then the stack without it");
    }
    return true;
}

bool candidate_consider(struct node_task *node, struct observed *observed, struct object *found,
                        enum fit fit, struct error *err)
{
    CLEANUP(object_free_at) struct object *object = found;
    struct record *record = candidate_record_of(node, object);
    const struct run *run = node->task.run;
    const struct owner owner = {run->session->name, state_holder(&run->state), node->item->key};
    enum ownership ownership =
        ownership_of(&owner, node->prepared.call.kind->traits, record, object);
    const struct node_task *claimant =
        record ? table_get(&node->walk->claimants, record->token) : NULL;
    if (!record && !check_has_no_other_record(node, object, err))
        return false;
    if (record && record->removal && ownership != OWNERSHIP_RELEASED)
        return true;
    if (observed->current.is_foreign && !node_takes_over(node) && ownership_is_held(ownership))
        return true;
    if (record && ownership == OWNERSHIP_MOVED && !node->prepared.lifecycle.read_only &&
        !check_sibling_lets_go(node, record, err))
        return false;

    AUTO_COMPARISON comparison = {0};
    bool is_only_read =
        node->prepared.lifecycle.read_only ||
        (ownership == OWNERSHIP_HELD_BY_OTHER && json_is_blank(run->options->moves));
    bool unknowns_differ = fit == FIT_NEEDED || node_depends_on_renewed(node);
    if ((!is_only_read || fit == FIT_NEEDED || node_takes_over(node)) &&
        !observe_compare(node, record, object, unknowns_differ, &comparison, err))
        return false;
    bool misfits =
        comparison.replaces || (ownership == OWNERSHIP_SUPERSEDED &&
                                (object->state >= OBJECT_FAILED ||
                                 json_object_get(run->session->to_replace, record->token)));
    if (misfits && (fit == FIT_NEEDED || ownership == OWNERSHIP_SUPERSEDED))
        return true;

    if (record && !node->prepared.lifecycle.read_only && !reserve(node, record, claimant, err))
        return false;
    observed->candidate = (struct candidate){TAKE(object), record, comparison, ownership, false};
    comparison = (struct comparison){0};
    return true;
}

void candidate_report(struct node_task *node, const struct candidate *candidate)
{
    const struct prepared *prepared = &node->prepared;
    if (!candidate->object || prepared->lifecycle.read_only)
        return;
    node->task.change->is_namesakes |= candidate->ownership == OWNERSHIP_HELD_BY_NAMESAKE;
    free(node->task.change->found);
    node->task.change->found =
        object_label(prepared->place, prepared->call.kind->name, candidate->object->id);
}

/* A third stack may have taken the object since the move was planned. */
const char *candidate_origin(const struct node_task *node, const struct candidate *candidate)
{
    const struct run *run = node->task.run;
    const char *origin =
        move_origin(run->options->moves, node->task.change->found, run->session->name);
    if (!origin || !candidate->object)
        return NULL;
    bool is_anothers = candidate->ownership == OWNERSHIP_HELD_BY_OTHER &&
                       !mark_is_of(object_mark(candidate->object, MARK_STACK), origin);
    return is_anothers ? NULL : origin;
}
