/* What a node could have instead of making something new, and what stands in the way of that. */
#include "engine/job.h"
#include "engine/marks.h"
#include "engine/slot.h"
#include "engine/target.h"
#include "graph/base/placeholder.h"

static bool is_of_job(const struct job *job, const struct record *record)
{
    return record_is_of_kind(record, job->call.kind->api_version, job->call.kind->name) &&
           record_is_at(record, job->place) &&
           text_equal(record->driver, job->call.driver->ops->name);
}

static bool has_mark(const struct object *object, const char *name, const char *text)
{
    AUTO_FREE char *value = mark_value(text);
    return text_equal(object_mark(object, name), value);
}

static struct record *record_of(const struct job *job, const struct object *object)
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
    const struct job *owner = walk_job(job->walk, job->walk->by_key, job->sibling->node);
    return walk_lacks_node(job->walk, job->sibling->node) ||
           (owner && owner->effort.outcome != OUTCOME_OPEN);
}

/* Another node's object can be taken once that node is known not to want it. */
static bool check_sibling_lets_go(struct job *job, struct record *record, struct error *err)
{
    const struct job *owner = walk_job(job->walk, job->walk->by_key, record->node);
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

enum fit { FIT_NEEDED, FIT_NOT_NEEDED };

/* Takes the object, and makes it the candidate unless it would have to be replaced and `fit` is
 * needed. An object of the node's own that does not fit never is. */
static bool consider(struct job *job, struct object *found, enum fit fit, struct error *err)
{
    CLEANUP(object_free_at) struct object *object = found;
    struct record *record = record_of(job, object);
    enum standing standing = standing_of(job, record, object);
    if (record && record->disposal && standing != STANDING_RELEASED)
        return true;
    if (job->holding.is_foreign && !job_takes_over(job) && standing <= STANDING_SUPERSEDED)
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

    job->candidate = (struct candidate){TAKE(object), record, comparison, standing, false};
    comparison = (struct comparison){0};
    return true;
}

static bool consider_record(struct job *job, struct record *record, enum fit fit, struct error *err)
{
    if (job->candidate.object || !record->identity || !is_of_job(job, record))
        return true;
    struct object *object = NULL;
    if (!target_read(job->effort.run, &job->call, record, &object, err))
        return false;
    if (object && object->state == OBJECT_DELETING)
        object_free(TAKE(object));
    return !object || consider(job, object, fit, err);
}

/* Its superseded objects first, so that a reverted edit takes back the object that it left. */
static bool search_own_records(struct job *job, struct error *err)
{
    AUTO_RECORDS records = ledger_all_of_node(&job->effort.run->ledger, job->item->key);
    static const enum record_status order[] = {RECORD_SUPERSEDED, RECORD_RETAINED};
    for (size_t pass = 0; pass < COUNT_OF(order); pass++)
        for (size_t i = records.count; i-- > 0;) {
            struct record *record = records.items[i];
            /* One that has a key is found by it, and only then are its users looked at. */
            bool is_left_to_key =
                record->status == RECORD_RETAINED && job->desired.key && !job->has_generated_name;
            if (record->status == order[pass] && !is_left_to_key && !record->is_replaced_now &&
                !consider_record(job, record, FIT_NEEDED, err))
                return false;
        }
    return true;
}

static bool consider_moves(struct job *job, const struct record_list *records, bool must_share_name,
                           struct error *err)
{
    const char *namespace = json_text_at(job->manifest, "metadata.namespace");
    for (size_t i = 0; i < records->count; i++) {
        struct record *record = records->items[i];
        bool is_other = !text_equal(record->node, job->item->key);
        bool is_movable = record->status >= RECORD_CURRENT && record->status != RECORD_SUPERSEDED;
        enum fit fit = record->status == RECORD_RETAINED ? FIT_NEEDED : FIT_NOT_NEEDED;
        const struct job *owner = walk_job(job->walk, job->walk->by_key, record->node);
        /* A shared metadata.name is only a hint, so a node that is still there keeps its own. */
        if (must_share_name && (!text_equal(record->namespace, namespace) ||
                                (owner && owner->item->type == ITEM_OBJECT)))
            continue;
        if (is_other && is_movable && !consider_record(job, record, fit, err))
            return false;
    }
    return true;
}

/* A moved node may have been cut short in a create, and that object must not be made twice. */
static bool resolve_moved_intents(struct job *job, const struct record_list *records,
                                  struct error *err)
{
    struct run *run = job->effort.run;
    for (size_t i = 0; i < records->count; i++) {
        struct record *record = records->items[i];
        if (record->status > RECORD_ADOPTING || record->disposal ||
            !walk_lacks_node(job->walk, record->node))
            continue;
        ledger_move(&run->ledger, record, job->item->key);
        error_format(err, ERROR_BUSY, "looking for what an earlier run may have made");
        return effort_await(&job->effort, task_is_always_free);
    }
    return true;
}

/* Or whichever came first would take the object, and two at once would share it. */
static bool check_is_only_heir(struct job *job, const char *former, struct error *err)
{
    const char *heir = json_string_value(json_object_get(job->walk->heirs, former));
    if (heir && !text_equal(heir, job->item->key)) {
        error_format(err, ERROR_INVALID, "node %s has moved from %s too", heir, former);
        return error_hint(err,
                          "keep " ANNOTATION_MOVED_FROM " on the one that is to have its object");
    }
    if (ledger_of_node(&job->effort.run->ledger, former, RECORD_CURRENT))
        json_object_set_new(job->walk->heirs, former, json_string(job->item->key));
    return true;
}

static bool search_moves(struct job *job, struct error *err)
{
    const struct ledger *ledger = &job->effort.run->ledger;
    for (size_t i = 0; i < json_array_size(job->lifecycle.moved_from); i++) {
        const char *node = json_string_value(json_array_get(job->lifecycle.moved_from, i));
        AUTO_RECORDS named = ledger_all_of_node(ledger, node);
        if (!check_is_only_heir(job, node, err) || !resolve_moved_intents(job, &named, err) ||
            !consider_moves(job, &named, false, err))
            return false;
    }
    const char *name = json_text_at(job->manifest, "metadata.name");
    AUTO_RECORDS namesakes = ledger_stored_as(ledger, job->call.kind, name, NULL);
    return resolve_moved_intents(job, &namesakes, err) &&
           consider_moves(job, &namesakes, true, err);
}

static bool find(struct job *job, struct query query, struct object_list *found, struct error *err)
{
    struct run *run = job->effort.run;
    json_auto_t *question = json_pack("[s, O?, O?, O?, O]", job->item->key, query.key,
                                      query.adoption_fields, query.marks, job->place);
    AUTO_FREE char *label = json_canonical(question);
    struct object *nothing = NULL;
    if (!run->is_plan && session_recall(run->session, label, run_now(run), &nothing))
        return true;
    if (!UNLOCKED(&run->walker, job->call.driver->ops->find(&job->call, &query, found, err)))
        return false;
    if (run->is_plan && !found->count)
        session_remember(run->session, label, NULL, run_now(run));
    return true;
}

static bool refuse_ambiguity(const struct job *job, const struct object_list *matches,
                             struct error *err)
{
    json_auto_t *ids = json_array();
    for (size_t i = 0; i < matches->count; i++)
        if (matches->items[i])
            json_strings_add(ids, matches->items[i]->id);
    AUTO_FREE char *listed = json_strings_join(ids, ", ");
    error_format(err, ERROR_REFUSED, "more than one %s could be this node's: %s",
                 job->call.kind->name, listed);
    return error_hint(err, "name the right one in " ANNOTATION_PREFIX "adoption-fields");
}

static bool is_held_object(const struct job *job, const struct object *object)
{
    const struct holding *holding = &job->holding;
    return holding->object && holding->kind == job->call.kind &&
           (text_equal(object_mark(object, MARK_TOKEN), holding->record->token)
                ? !(job->call.kind->traits & KIND_UNMARKABLE)
                : record_of(job, object) == holding->record);
}

/* For a natural key or adoption-fields, which only one object should match. */
static bool search_exactly(struct job *job, struct query query, struct error *err)
{
    AUTO_OBJECTS found = {0};
    if (!find(job, query, &found, err))
        return false;
    if (found.count > 1)
        return refuse_ambiguity(job, &found, err);
    if (!found.count)
        return true;

    const struct object *object = found.items[0];
    if (is_held_object(job, object)) {
        job->is_in_the_way = true;
        return true;
    }
    if (object->state == OBJECT_DELETING)
        return job->effort.run->is_plan ||
               error_set(err, ERROR_BUSY, "an earlier %s is still being deleted", object->id);

    struct record *record = record_of(job, object);
    if (!consider(job, TAKE(found.items[0]), FIT_NOT_NEEDED, err))
        return false;
    job->candidate.is_found_by_key = true;
    if (!job->candidate.object && record && record != job->holding.record)
        record_list_add(&job->obstacles, record);
    return true;
}

static int by_generation_downwards(const void *left, const void *right)
{
    int64_t first = object_generation(*(struct object *const *)left);
    int64_t second = object_generation(*(struct object *const *)right);
    return (first < second) - (first > second);
}

/* The node's objects that we have no record of, newest first. `holder` may be NULL. */
static bool find_unrecorded(struct job *job, const char *holder, struct object_list *ret,
                            struct error *err)
{
    AUTO_FREE char *stack = mark_value(job->effort.run->session->name);
    AUTO_FREE char *node = mark_value(job->item->key);
    json_auto_t *marks =
        json_pack("{s:s, s:s, s:s*}", MARK_STACK, stack, MARK_NODE, node, MARK_HOLDER, holder);
    AUTO_OBJECTS found = {0};
    if (!(job->call.kind->traits & KIND_UNMARKABLE) &&
        !find(job, (struct query){.marks = marks}, &found, err))
        return false;

    for (size_t i = 0; i < found.count; i++) {
        const struct object *match = found.items[i];
        struct object *object = NULL;
        if (match->state == OBJECT_DELETING || record_of(job, match))
            continue;
        if (!UNLOCKED(&job->effort.run->walker,
                      job->call.driver->ops->read(&job->call, match->identity, &object, err)))
            return false;
        if (object)
            *APPEND(ret->items, ret->count) = object;
    }
    if (ret->count)
        qsort(ret->items, ret->count, sizeof(struct object *), by_generation_downwards);
    return true;
}

/* Another that fits as well, and is of the same generation, leaves no way to choose. */
static bool check_has_no_twin(struct job *job, struct object_list *found, struct error *err)
{
    const struct object *chosen = job->candidate.object;
    for (size_t i = 0; job->candidate.standing != STANDING_OURS && i < found->count; i++) {
        const struct object *other = found->items[i];
        AUTO_COMPARISON comparison = {0};
        if (text_equal(other->id, chosen->id) ||
            object_generation(other) != object_generation(chosen))
            continue;
        if (!job_compare(job, NULL, other, true, &comparison, err))
            return false;
        if (!comparison.replaces)
            return refuse_ambiguity(job, found, err);
    }
    return true;
}

static bool search_by_marks(struct job *job, struct error *err)
{
    AUTO_OBJECTS found = {0};
    if (!find_unrecorded(job, NULL, &found, err))
        return false;

    for (size_t i = 0; i < found.count && !job->candidate.object; i++)
        if (!consider(job, object_copy(found.items[i]), FIT_NEEDED, err))
            return false;
    if (job->candidate.object)
        return check_has_no_twin(job, &found, err);

    /* One that is in use and does not fit must not be left beside a new one unasked. */
    for (size_t i = 0; i < found.count && !job->candidate.object; i++)
        if (!object_mark(found.items[i], MARK_RETAINED) &&
            !consider(job, object_copy(found.items[i]), FIT_NOT_NEEDED, err))
            return false;
    return true;
}

static const char *holder_that_abandoned_dependency(const struct job *job)
{
    for (size_t i = 0; i < json_array_size(job->item->dependencies); i++) {
        const struct job *other =
            walk_job(job->walk, job->walk->by_key,
                     json_string_value(json_array_get(job->item->dependencies, i)));
        if (other && other->abandoned_by)
            return other->abandoned_by;
    }
    return NULL;
}

/* A state that was lost halfway through a replacement leaves earlier generations behind: of the
 * object that is being adopted, and of the dependents that had not been replaced yet. */
static bool search_older(struct job *job, struct error *err)
{
    const struct object *chosen = job->candidate.object;
    bool is_from_lost_state = chosen && job->candidate.standing == STANDING_HELD_BY_NAMESAKE &&
                              object_generation(chosen) > 1;
    bool may_follow = !chosen && !(job->call.kind->traits & KIND_HOLDS_DATA);
    const char *holder = is_from_lost_state ? object_mark(chosen, MARK_HOLDER)
                         : may_follow       ? holder_that_abandoned_dependency(job)
                                            : NULL;
    AUTO_OBJECTS found = {0};
    if (holder && !job->holding.record && !find_unrecorded(job, holder, &found, err))
        return false;

    for (size_t i = 0; i < found.count; i++)
        if (!object_mark(found.items[i], MARK_RETAINED) &&
            (!chosen || object_generation(found.items[i]) < object_generation(chosen)))
            *APPEND(job->older.items, job->older.count) = TAKE(found.items[i]);
    return true;
}

static bool conflicts_with(struct job *job, const struct object *object)
{
    const struct driver_ops *ops = job->call.driver->ops;
    return ops->conflicts && object->fields &&
           ops->conflicts(&job->call, object, job->desired.fields);
}

static void search_conflicts(struct job *job)
{
    const struct holding *holding = &job->holding;
    if (holding->object && is_of_job(job, holding->record))
        job->is_in_the_way |= conflicts_with(job, holding->object);
    if (!job->call.driver->ops->conflicts)
        return;

    const struct ledger *ledger = &job->effort.run->ledger;
    for (size_t i = 0; i < ledger->stored_count; i++) {
        struct record *record = ledger->records.items[i];
        bool is_there = record->status == RECORD_CURRENT || record->status == RECORD_SUPERSEDED;
        if (!is_there || record == holding->record || !is_of_job(job, record))
            continue;
        const struct object as_recorded = {.identity = record->identity,
                                           .id = record->id,
                                           .key = record->key,
                                           .fields = record->sent};
        bool is_leftover =
            text_equal(record->node, job->item->key) || walk_lacks_node(job->walk, record->node);
        if (is_leftover && conflicts_with(job, &as_recorded))
            record_list_add(&job->obstacles, record);
    }
}

static bool goes_by_adoption_fields(const struct job *job)
{
    return job->lifecycle.adoption_fields && !job->holding.object;
}

static bool search_records(struct job *job, struct error *err)
{
    /* A record may be of an object with another name, which this node could not replace. */
    if (job->lifecycle.read_only && job->desired.key && !job->has_generated_name)
        return true;
    return search_own_records(job, err) &&
           (job->candidate.object || job->holding.record || search_moves(job, err));
}

static bool search_service(struct job *job, struct error *err)
{
    const struct lifecycle *lifecycle = &job->lifecycle;
    const json_t *key = job->desired.key;
    if (goes_by_adoption_fields(job) && lifecycle->adoption == ADOPTION_ADOPT)
        return true;

    job->is_key_unknown = unknown_within(key);
    if (key && !job->is_key_unknown && !search_exactly(job, (struct query){.key = key}, err))
        return false;

    /* A generated name changes with the node's id and fixed fields, so it may not lead back. */
    bool may_adopt = job->effort.run->options->adopt || lifecycle->adoption != ADOPTION_UNSET;
    bool goes_by_marks =
        !key || (job->has_generated_name && (may_adopt || job->holding.is_foreign));
    return !goes_by_marks || job->candidate.object || job->holding.object ||
           search_by_marks(job, err);
}

bool job_search(struct job *job, struct error *err)
{
    const struct query as_told = {.adoption_fields = job->lifecycle.adoption_fields};
    if (goes_by_adoption_fields(job) && !search_exactly(job, as_told, err))
        return false;
    if (!job->candidate.object && !search_records(job, err))
        return false;
    if (!job->candidate.object && !search_service(job, err))
        return false;
    if (!job->candidate.object)
        search_conflicts(job);
    return job->lifecycle.read_only || search_older(job, err);
}
