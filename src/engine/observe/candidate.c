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
        ledger_by_id(&job->effort.run->ledger, job->call.kind, job->place, object->id);
    bool is_same = record && (json_same(record->identity, object->identity) ||
                              text_equal(record->token, object_mark(object, MARK_TOKEN)));
    return is_same ? record : NULL;
}

static enum standing standing_by_marks(const struct job *job, const struct object *object)
{
    const struct run *run = job->effort.run;
    const char *holder = object_mark(object, MARK_HOLDER);
    if (!holder)
        return object->is_inherited ? STANDING_INHERITED : STANDING_UNMARKED;
    bool is_retained = object_mark(object, MARK_RETAINED) != NULL;
    if (text_equal(holder, ledger_holder(&run->ledger))) {
        /* Borrowed marks do not make ours what somebody else put under our object. */
        bool are_borrowed = job->call.kind->traits & KIND_UNMARKABLE;
        return are_borrowed && !is_retained ? STANDING_UNMARKED : STANDING_OURS;
    }
    if (has_mark(object, MARK_STACK, run->session->name))
        return is_retained ? STANDING_RETAINED_BY_NAMESAKE : STANDING_HELD_BY_NAMESAKE;
    return is_retained ? STANDING_RETAINED_BY_OTHER : STANDING_HELD_BY_OTHER;
}

static enum standing standing_of(const struct job *job, const struct record *record,
                                 const struct object *object)
{
    if (!record)
        return standing_by_marks(job, object);
    if (target_is_foreign(job->effort.run, job->call.kind, record, object))
        return record->status == RECORD_RETAINED ? standing_by_marks(job, object)
                                                 : STANDING_RELEASED;
    if (!record_is_held(record))
        return STANDING_OURS;
    return text_equal(record->node, job->item->key) ? STANDING_SUPERSEDED : STANDING_MOVED;
}

static bool is_sibling_decided(const struct task *task)
{
    const struct job *job = (const struct job *)task;
    const struct job *owner = walk_job(job->walk, job->sibling->node);
    return walk_lacks_node(job->walk, job->sibling->node) ||
           (owner && owner->effort.outcome != OUTCOME_OPEN);
}

/* Another node's object can be taken once that node is known not to want it. */
static bool check_sibling_lets_go(struct job *job, struct record *record, struct error *err)
{
    const struct job *owner = walk_job(job->walk, record->node);
    bool is_owner_done = owner && owner->effort.outcome == OUTCOME_DONE;
    if (walk_lacks_node(job->walk, record->node) ||
        (is_owner_done && record->status == RECORD_SUPERSEDED))
        return true;

    job->sibling = record;
    error_format(err, ERROR_REFUSED, "%s \"%s\" is still the object of node %s", record->kind,
                 record->id, record->node);
    error_format_hint(err, "give that node another object first, in an apply of its own");
    if (!is_sibling_decided(&job->effort.task))
        return effort_await(&job->effort, is_sibling_decided);
    return is_owner_done ? false : effort_give_up(&job->effort, OUTCOME_BLOCKED);
}

/* A claim spans calls, during which the record still looks free to every other job. `former` is
 * the claimant as of when the record's standing was judged. */
static bool reserve(struct job *job, struct record *record, const struct job *former,
                    struct error *err)
{
    const struct job *rival = record->claimant;
    bool is_under_way = rival && rival != job && rival->effort.outcome == OUTCOME_OPEN &&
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
    enum standing standing = standing_of(job, record, object);
    const struct job *claimant = record ? record->claimant : NULL;
    if (record && record->disposal && standing != STANDING_RELEASED)
        return true;
    if (job->holding.is_foreign && !job_takes_over(job) && standing_is_held(standing))
        return true;
    if (record && standing == STANDING_MOVED && !job->lifecycle.read_only &&
        !check_sibling_lets_go(job, record, err))
        return false;

    AUTO_COMPARISON comparison = {0};
    bool is_only_read = job->lifecycle.read_only || standing == STANDING_HELD_BY_OTHER;
    bool unknowns_differ = fit == FIT_NEEDED || job_rests_on_renewed(job);
    if ((!is_only_read || fit == FIT_NEEDED || job_takes_over(job)) &&
        !job_compare(job, record, object, unknowns_differ, &comparison, err))
        return false;
    bool misfits =
        comparison.replaces || (standing == STANDING_SUPERSEDED && object->state >= OBJECT_FAILED);
    if (misfits && (fit == FIT_NEEDED || standing == STANDING_SUPERSEDED))
        return true;

    if (record && !job->lifecycle.read_only && !reserve(job, record, claimant, err))
        return false;
    job->candidate = (struct candidate){TAKE(object), record, comparison, standing, false};
    comparison = (struct comparison){0};
    return true;
}
