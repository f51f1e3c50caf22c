/* What a node has now, and how that differs from its manifest. */
#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/execute/transitions.h"
#include "engine/job.h"
#include "engine/observe/target.h"
#include "resource/marks.h"

void job_clear_observation(struct job *job)
{
    object_free(job->current.object);
    comparison_release(&job->current.comparison);
    object_free(job->candidate.object);
    comparison_release(&job->candidate.comparison);
    object_list_release(&job->older);
    record_list_release(&job->obstacles);
    job->current = (struct current){0};
    job->candidate = (struct candidate){0};
    job->intent = NULL;
    job->is_in_the_way = job->is_key_unknown = job->is_cached = false;
}

static bool is_renewed(const struct job *job)
{
    return job->is_renewed;
}

bool job_depends_on_renewed(const struct job *job)
{
    return job_depends_on(job, is_renewed);
}

static void add_replacing(struct comparison *comparison, const char *path, const json_t *from,
                          const json_t *to)
{
    comparison_add(comparison, (struct difference){.path = (char *)path,
                                                   .from = (json_t *)from,
                                                   .to = (json_t *)to,
                                                   .replaces = true});
}

bool job_shares_kind_and_place(const struct job *job, const struct record *record)
{
    return record_is_of_kind(record, job->call.kind->api_version, job->call.kind->name) &&
           record_is_at(record, job->place);
}

/* True if the object is of another kind, place or name, which settles the comparison. */
static bool compare_identity(const struct job *job, const struct record *record,
                             const struct object *object, struct comparison *ret)
{
    const struct kind *kind = job->call.kind;
    const json_t *key = job->desired.key;
    if (record && !record_is_of_kind(record, kind->api_version, kind->name)) {
        json_auto_t *former = json_string(record->kind);
        add_replacing(ret, "kind", former, json_object_get(job->manifest, "kind"));
    } else if (record && !record_is_at(record, job->place)) {
        add_replacing(ret, "place", json_object_get(record->place, "at"),
                      json_object_get(job->place, "at"));
    } else if (job->call.driver->ops->compare && object->key && !unknown_within(key) &&
               !json_same(object->key, key)) {
        add_replacing(ret, "metadata.name", object->key, key);
    }
    return ret->replaces;
}

bool job_compare(struct job *job, const struct record *record, const struct object *object,
                 bool unknowns_differ, struct comparison *ret, struct error *err)
{
    comparison_release(ret);
    if (compare_identity(job, record, object, ret))
        return true;

    const struct comparands comparands = {
        .kind = job->call.kind,
        .wanted = job->desired.fields,
        .concealed = job->concealed,
        .record = record,
        .observed = object->fields,
        .ignore_drift = job->lifecycle.ignore_drift,
        .passed_over = job->passed_over,
        .unknowns_differ = unknowns_differ,
    };
    return target_compare(job->task.run, &job->call, object, &comparands,
                          record ? record->sent : NULL, ret, err);
}

static bool resolve_intents(struct job *job, struct error *err)
{
    struct run *run = job->task.run;
    AUTO_RECORDS records = state_all_of_node(&run->state, job->item->key);
    for (size_t i = 0; i < records.count; i++) {
        struct record *record = records.items[i];
        bool is_bound = false;
        if (!record_is_intent(record) || record->removal)
            continue;
        if (!target_resolve_intent(run, record, &is_bound, err))
            return false;
        if (is_bound)
            transition_promote(job, record);
        else if (record->status == RECORD_CREATING)
            job->intent = record;
    }
    return true;
}

/* Reads take in the fields that were set last time too, so that those can be put back. */
static void aim_reads(struct job *job, const struct record *record)
{
    slot_take(&job->managed, json_overlay(record ? record->sent : NULL, job->desired.fields));
    job->call.managed = job->managed;
    slot_take(&job->demanded, expansion_demanded_fields(job->item));
    job->call.demanded = job->demanded;
    job->call.wants_fresh = !job->task.run->is_plan;
}

static bool read_held(struct job *job, struct error *err)
{
    struct run *run = job->task.run;
    struct current *current = &job->current;
    struct record *record = current->record;
    AUTO_TARGET other = {0};
    if (!job_shares_kind_and_place(job, record) && !target_of_record(run, record, &other, err))
        return false;
    const struct call *call = other.call.driver ? &other.call : &job->call;
    current->kind = call->kind;

    current->object = TAKE(job->primed);
    if (current->object)
        return true;
    job->is_cached =
        !run->is_plan && !job_depends_on(job, job_is_pending) &&
        session_take_cached_read(run->session, record->token, run_now(run), &current->object);
    if (job->is_cached)
        return true;

    if (!target_read(run, call, record, &current->object, err))
        return false;
    const struct object *object = current->object;
    if (run->is_plan && object && object->state == OBJECT_READY &&
        !unknown_within(job->desired.fields))
        session_cache_read(run->session, record->token, object, run_now(run));
    return true;
}

static void note_seen(struct job *job)
{
    struct state *state = &job->task.run->state;
    struct current *current = &job->current;
    struct record *record = current->record;
    bool shows_us = text_equal(object_mark(current->object, MARK_HOLDER), state_holder(state));

    record->status = RECORD_CURRENT;
    if (!record->was_seen)
        state_bind(state, record, current->object);
    record->was_seen = true;
    if (shows_us && !job->task.run->is_plan)
        slot_copy_text(&record->claimed_from, NULL);
    state_touch(state, record);

    json_auto_t *marks = transition_marks(job, record);
    current->has_wrong_marks =
        !(current->kind->traits & KIND_UNMARKABLE) && !json_same(marks, current->object->marks);
}

static bool is_to_be_made_anew(const struct job *job)
{
    return job->current.object->state == OBJECT_FAILED && !job->has_created &&
           !job->current.comparison.replaces &&
           nodes_include(job->task.run->options->allow_replace, job->item->key);
}

static bool observe_own(struct job *job, struct error *err)
{
    struct current *current = &job->current;
    if (current->object && current->object->state == OBJECT_DELETING) {
        if (!job->task.run->is_plan)
            return error_set(err, ERROR_BUSY, "%s is being deleted", current->object->id);
        object_free(TAKE(current->object));
        current->is_going = true;
    }
    if (!current->object)
        return job_search(job, err);

    note_seen(job);
    if (job->lifecycle.read_only)
        return true;
    if (!job_compare(job, current->record, current->object, job_depends_on_renewed(job),
                     &current->comparison, err))
        return false;
    if (is_to_be_made_anew(job))
        add_replacing(&current->comparison, "status", NULL, NULL);
    return !current->comparison.replaces || job_search(job, err);
}

static bool has_other_name(const struct job *job, const json_t *key)
{
    return job->desired.key && !job->has_generated_name && !json_same(job->desired.key, key);
}

static bool observe_foreign(struct job *job, struct error *err)
{
    struct current *current = &job->current;
    struct candidate *candidate = &job->candidate;
    if (job->has_created) {
        /* Some create calls succeed on an object that exists: it was never ours. */
        error_format(err, ERROR_EXISTS, "%s \"%s\" was made by another at the same time",
                     current->record->kind, current->record->id);
        state_set_status(&job->task.run->state, current->record, RECORD_GONE);
        job->has_created = false;
        return false;
    }

    if (current->object && job_takes_over(job) &&
        !job_shares_kind_and_place(job, current->record)) {
        /* It could only be taken in order to be deleted, so it stays with its holder. */
        state_set_status(&job->task.run->state, current->record, RECORD_RELEASED);
        job_clear_observation(job);
        return job_search(job, err);
    }
    if (current->object && job_takes_over(job)) {
        *candidate = (struct candidate){
            .object = current->object, .record = current->record, .ownership = OWNERSHIP_RELEASED};
        *current = (struct current){0};
        return job_compare(job, candidate->record, candidate->object, job_depends_on_renewed(job),
                           &candidate->comparison, err);
    }

    /* The new holder may have replaced it; this stack follows, so that its dependents do. */
    return (current->object && !has_other_name(job, current->object->key)) || job_search(job, err);
}

/* A read-only node replaces nothing, so its manifest alone says which object it reads. */
static bool may_read_another(const struct job *job, const struct record *record)
{
    return job->lifecycle.read_only &&
           (job->lifecycle.adoption_fields || !job_shares_kind_and_place(job, record) ||
            has_other_name(job, record->key));
}

bool job_observe(struct job *job, struct error *err)
{
    struct run *run = job->task.run;
    struct current *current = &job->current;
    job_clear_observation(job);
    if (!resolve_intents(job, err))
        return false;

    current->record = state_of_node(&run->state, job->item->key, RECORD_CURRENT);
    if (!current->record)
        current->record = state_of_node(&run->state, job->item->key, RECORD_RELEASED);
    if (current->record && may_read_another(job, current->record))
        current->record = NULL;
    aim_reads(job, current->record);
    transition_take_policies(job);
    if (!current->record)
        return job_search(job, err);

    if (!read_held(job, err))
        return false;
    /* Another job may have had it deleted meanwhile, to make way for its own object. */
    if (current->record->removal && current->record->status != RECORD_RELEASED)
        return job_observe(job, err);
    current->is_foreign = target_is_foreign(run, current->kind, current->record, current->object);
    return current->is_foreign ? observe_foreign(job, err) : observe_own(job, err);
}
