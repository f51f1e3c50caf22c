#include "engine/observe/candidate.h"

#include "base/json.h"
#include "base/text.h"
#include "engine/observe/target.h"
#include "resource/marks.h"

bool candidate_could_be(const struct job *job, const struct record *record)
{
    return job_shares_kind_and_place(job, record) &&
           text_equal(record->driver, job->call.driver->ops->name);
}

static bool has_mark(const struct object *object, const char *name, const char *text)
{
    AUTO_FREE char *value = mark_value(text);
    return text_equal(object_mark(object, name), value);
}

struct record *candidate_record_of(const struct job *job, const struct object *object)
{
    struct record *record =
        state_by_id(&job->task.run->state, job->call.kind, job->place, object->id);
    bool is_same = record && (json_same(record->identity, object->identity) ||
                              text_equal(record->token, object_mark(object, MARK_TOKEN)));
    return is_same ? record : NULL;
}

static enum ownership ownership_by_marks(const struct job *job, const struct object *object)
{
    const struct run *run = job->task.run;
    const char *holder = object_mark(object, MARK_HOLDER);
    if (!holder)
        return object->is_inherited ? OWNERSHIP_INHERITED : OWNERSHIP_UNMARKED;
    bool is_retained = object_mark(object, MARK_RETAINED) != NULL;
    if (text_equal(holder, state_holder(&run->state))) {
        /* Borrowed marks do not make ours what somebody else put under our object. */
        bool are_borrowed = job->call.kind->traits & KIND_UNMARKABLE;
        return are_borrowed && !is_retained ? OWNERSHIP_UNMARKED : OWNERSHIP_OURS;
    }
    if (has_mark(object, MARK_STACK, run->session->name))
        return is_retained ? OWNERSHIP_RETAINED_BY_NAMESAKE : OWNERSHIP_HELD_BY_NAMESAKE;
    return is_retained ? OWNERSHIP_RETAINED_BY_OTHER : OWNERSHIP_HELD_BY_OTHER;
}

static enum ownership ownership_of(const struct job *job, const struct record *record,
                                   const struct object *object)
{
    if (!record)
        return ownership_by_marks(job, object);
    if (target_is_foreign(job->task.run, job->call.kind, record, object))
        return record->status == RECORD_RETAINED ? ownership_by_marks(job, object)
                                                 : OWNERSHIP_RELEASED;
    if (!record_is_held(record))
        return OWNERSHIP_OURS;
    return text_equal(record->node, job->item->key) ? OWNERSHIP_SUPERSEDED : OWNERSHIP_MOVED;
}

static bool is_sibling_decided(const struct runnable *runnable)
{
    const struct job *job = (const struct job *)runnable;
    const struct job *owner = walk_job(job->walk, job->sibling->node);
    return walk_lacks_node(job->walk, job->sibling->node) ||
           (owner && owner->task.state != TASK_OPEN);
}

/* Another node's object can be taken once that node is known not to want it. */
static bool check_sibling_lets_go(struct job *job, struct record *record, struct error *err)
{
    const struct job *owner = walk_job(job->walk, record->node);
    bool is_owner_done = owner && owner->task.state == TASK_DONE;
    if (walk_lacks_node(job->walk, record->node) ||
        (is_owner_done && record->status == RECORD_SUPERSEDED))
        return true;

    job->sibling = record;
    error_format(err, ERROR_REFUSED, "%s \"%s\" is still the object of node %s", record->kind,
                 record->id, record->node);
    error_format_hint(err, "give that node another object first, in an apply of its own");
    if (!is_sibling_decided(&job->task.runnable))
        return task_await(&job->task, is_sibling_decided);
    return is_owner_done ? false : task_give_up(&job->task, TASK_BLOCKED);
}

/* A claim spans calls, during which the record still looks free to every other job. `former` is
 * the claimant as of when the record's ownership was judged. */
static bool reserve(struct job *job, struct record *record, const struct job *former,
                    struct error *err)
{
    const struct job *rival = record->claimant;
    bool is_under_way = rival && rival != job && rival->task.state == TASK_OPEN &&
                        !text_equal(record->node, rival->item->key);
    if (rival && (is_under_way || rival != former))
        return error_set(err, ERROR_BUSY, "node %s is taking %s", rival->item->key, record->id);
    record->claimant = job;
    return true;
}

bool candidate_consider(struct job *job, struct object *found, enum fit fit, struct error *err)
{
    CLEANUP(object_free_at) struct object *object = found;
    struct record *record = candidate_record_of(job, object);
    enum ownership ownership = ownership_of(job, record, object);
    const struct job *claimant = record ? record->claimant : NULL;
    if (record && record->removal && ownership != OWNERSHIP_RELEASED)
        return true;
    if (job->current.is_foreign && !job_takes_over(job) && ownership_is_held(ownership))
        return true;
    if (record && ownership == OWNERSHIP_MOVED && !job->lifecycle.read_only &&
        !check_sibling_lets_go(job, record, err))
        return false;

    AUTO_COMPARISON comparison = {0};
    bool is_only_read = job->lifecycle.read_only || ownership == OWNERSHIP_HELD_BY_OTHER;
    bool unknowns_differ = fit == FIT_NEEDED || job_depends_on_renewed(job);
    if ((!is_only_read || fit == FIT_NEEDED || job_takes_over(job)) &&
        !job_compare(job, record, object, unknowns_differ, &comparison, err))
        return false;
    bool misfits = comparison.replaces ||
                   (ownership == OWNERSHIP_SUPERSEDED && object->state >= OBJECT_FAILED);
    if (misfits && (fit == FIT_NEEDED || ownership == OWNERSHIP_SUPERSEDED))
        return true;

    if (record && !job->lifecycle.read_only && !reserve(job, record, claimant, err))
        return false;
    job->candidate = (struct candidate){TAKE(object), record, comparison, ownership, false};
    comparison = (struct comparison){0};
    return true;
}
