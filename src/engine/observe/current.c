/* What a node has now, and how that differs from its manifest. */
#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/execute/transitions.h"
#include "engine/job.h"
#include "engine/observe/target.h"
#include "resource/marks.h"

void job_clear_survey(struct job *job)
{
    object_free(job->holding.object);
    comparison_release(&job->holding.comparison);
    object_free(job->candidate.object);
    comparison_release(&job->candidate.comparison);
    object_list_release(&job->older);
    record_list_release(&job->obstacles);
    job->holding = (struct holding){0};
    job->candidate = (struct candidate){0};
    job->intent = NULL;
    job->is_in_the_way = job->is_key_unknown = job->is_recalled = false;
}

static bool is_renewed(const struct job *job)
{
    return job->is_renewed;
}

bool job_rests_on_renewed(const struct job *job)
{
    return job_rests_on(job, is_renewed);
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
    return target_compare(job->effort.run, &job->call, object, &comparands,
                          record ? record->sent : NULL, ret, err);
}

static bool resolve_intents(struct job *job, struct error *err)
{
    struct run *run = job->effort.run;
    AUTO_RECORDS records = ledger_all_of_node(&run->ledger, job->item->key);
    for (size_t i = 0; i < records.count; i++) {
        struct record *record = records.items[i];
        bool is_bound = false;
        if (!record_is_intent(record) || record->disposal)
            continue;
        if (!target_resolve_intent(run, record, &is_bound, err))
            return false;
        if (is_bound)
            custody_promote(job, record);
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
    job->call.wants_fresh = !job->effort.run->is_plan;
}

static bool read_held(struct job *job, struct error *err)
{
    struct run *run = job->effort.run;
    struct holding *holding = &job->holding;
    struct record *record = holding->record;
    AUTO_TARGET other = {0};
    if (!job_shares_kind_and_place(job, record) && !target_of_record(run, record, &other, err))
        return false;
    const struct call *call = other.call.driver ? &other.call : &job->call;
    holding->kind = call->kind;

    holding->object = TAKE(job->primed);
    if (holding->object)
        return true;
    job->is_recalled = !run->is_plan && !job_rests_on(job, job_is_pending) &&
                       session_recall(run->session, record->token, run_now(run), &holding->object);
    if (job->is_recalled)
        return true;

    if (!target_read(run, call, record, &holding->object, err))
        return false;
    const struct object *object = holding->object;
    if (run->is_plan && object && object->state == OBJECT_READY &&
        !unknown_within(job->desired.fields))
        session_remember(run->session, record->token, object, run_now(run));
    return true;
}

static void note_sighting(struct job *job)
{
    struct ledger *ledger = &job->effort.run->ledger;
    struct holding *holding = &job->holding;
    struct record *record = holding->record;
    bool shows_us = text_equal(object_mark(holding->object, MARK_HOLDER), ledger_holder(ledger));

    record->status = RECORD_CURRENT;
    if (!record->was_seen)
        ledger_bind(ledger, record, holding->object);
    record->was_seen = true;
    if (shows_us && !job->effort.run->is_plan)
        slot_copy_text(&record->claimed_from, NULL);
    ledger_touch(ledger, record);

    json_auto_t *marks = custody_marks(job, record);
    holding->has_wrong_marks =
        !(holding->kind->traits & KIND_UNMARKABLE) && !json_same(marks, holding->object->marks);
}

static bool is_to_be_made_anew(const struct job *job)
{
    return job->holding.object->state == OBJECT_FAILED && !job->has_created &&
           !job->holding.comparison.replaces &&
           nodes_include(job->effort.run->options->allow_replace, job->item->key);
}

static bool survey_own(struct job *job, struct error *err)
{
    struct holding *holding = &job->holding;
    if (holding->object && holding->object->state == OBJECT_DELETING) {
        if (!job->effort.run->is_plan)
            return error_set(err, ERROR_BUSY, "%s is being deleted", holding->object->id);
        object_free(TAKE(holding->object));
        holding->is_going = true;
    }
    if (!holding->object)
        return job_search(job, err);

    note_sighting(job);
    if (job->lifecycle.read_only)
        return true;
    if (!job_compare(job, holding->record, holding->object, job_rests_on_renewed(job),
                     &holding->comparison, err))
        return false;
    if (is_to_be_made_anew(job))
        add_replacing(&holding->comparison, "status", NULL, NULL);
    return !holding->comparison.replaces || job_search(job, err);
}

static bool has_other_name(const struct job *job, const json_t *key)
{
    return job->desired.key && !job->has_generated_name && !json_same(job->desired.key, key);
}

static bool survey_foreign(struct job *job, struct error *err)
{
    struct holding *holding = &job->holding;
    struct candidate *candidate = &job->candidate;
    if (job->has_created) {
        /* Some create calls succeed on an object that exists: it was never ours. */
        error_format(err, ERROR_EXISTS, "%s \"%s\" was made by another at the same time",
                     holding->record->kind, holding->record->id);
        ledger_set_status(&job->effort.run->ledger, holding->record, RECORD_GONE);
        job->has_created = false;
        return false;
    }

    if (holding->object && job_takes_over(job) &&
        !job_shares_kind_and_place(job, holding->record)) {
        /* It could only be taken in order to be deleted, so it stays with its holder. */
        ledger_set_status(&job->effort.run->ledger, holding->record, RECORD_RELEASED);
        job_clear_survey(job);
        return job_search(job, err);
    }
    if (holding->object && job_takes_over(job)) {
        *candidate = (struct candidate){
            .object = holding->object, .record = holding->record, .standing = STANDING_RELEASED};
        *holding = (struct holding){0};
        return job_compare(job, candidate->record, candidate->object, job_rests_on_renewed(job),
                           &candidate->comparison, err);
    }

    /* The new holder may have replaced it; this stack follows, so that its dependents do. */
    return (holding->object && !has_other_name(job, holding->object->key)) || job_search(job, err);
}

/* A read-only node replaces nothing, so its manifest alone says which object it reads. */
static bool may_read_another(const struct job *job, const struct record *record)
{
    return job->lifecycle.read_only &&
           (job->lifecycle.adoption_fields || !job_shares_kind_and_place(job, record) ||
            has_other_name(job, record->key));
}

bool job_survey(struct job *job, struct error *err)
{
    struct run *run = job->effort.run;
    struct holding *holding = &job->holding;
    job_clear_survey(job);
    if (!resolve_intents(job, err))
        return false;

    holding->record = ledger_of_node(&run->ledger, job->item->key, RECORD_CURRENT);
    if (!holding->record)
        holding->record = ledger_of_node(&run->ledger, job->item->key, RECORD_RELEASED);
    if (holding->record && may_read_another(job, holding->record))
        holding->record = NULL;
    aim_reads(job, holding->record);
    custody_take_policies(job);
    if (!holding->record)
        return job_search(job, err);

    if (!read_held(job, err))
        return false;
    /* Another job may have had it deleted meanwhile, to make way for its own object. */
    if (holding->record->disposal && holding->record->status != RECORD_RELEASED)
        return job_survey(job, err);
    holding->is_foreign = target_is_foreign(run, holding->kind, holding->record, holding->object);
    return holding->is_foreign ? survey_foreign(job, err) : survey_own(job, err);
}
