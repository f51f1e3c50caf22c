/* Changing an object in place, and reading the change back. */
#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/execute/dependencies.h"
#include "engine/execute/transitions.h"
#include "engine/job.h"
#include "engine/state/conceal.h"

/* How often a field may come back empty, from a service that lags, before it is unverified. */
enum { BLANK_READS = 3 };

bool job_refuse_read_back(const struct job *job, const char *path, struct error *err)
{
    json_auto_t *hidden = json_copy(job->secret_paths);
    concealed_paths_collect(job->current.record->sent, hidden);
    AUTO_FREE char *sent = json_canonical(json_at(job->desired.fields, path));
    AUTO_FREE char *read = json_canonical(json_at(job->current.object->fields, path));
    if (paths_overlap(hidden, path))
        error_format(err, ERROR_FAILED, "%s did not read back as it was set", path);
    else
        error_format(err, ERROR_FAILED, "%s was set to %.250s, but reads back as %.250s", path,
                     sent, read);
    error_format_hint(err, "write it as the service does, or list it in " ANNOTATION_PREFIX
                           "ignore-drift");
    return error_at(err, expansion_locate(job->walk->expansion, job->item, path));
}

/* A run that does not wait leaves the reading back to the next one. */
static void hand_on_written(struct job *job)
{
    struct record *record = job->current.record;
    if (!job->task.run->options->never_waits)
        return;
    slot_take(&record->written, json_copy(job->written));
    record->written_at = json_array_size(job->written) ? job->written_at : 0;
    state_touch(&job->task.run->state, record);
}

static void inherit_written(struct job *job)
{
    const struct record *record = job->current.record;
    job->written = json_array();
    job->written_at = record->written_at;
    for (size_t i = 0; job->task.run->options->never_waits && i < json_array_size(record->written);
         i++) {
        const char *path = json_string_value(json_array_get(record->written, i));
        const json_t *wanted = json_at(job->concealed, path);
        if (!wanted || json_same(wanted, json_at(record->sent, path)))
            json_strings_add(job->written, path);
    }
}

static json_t *state_to_reach(const struct job *job)
{
    json_t *fields = json_deep_copy(job->desired.fields);
    const char *path;
    json_t *value;
    json_object_foreach (job->current.comparison.overrides, path, value)
        json_put(fields, path, json_deep_copy(value));
    return fields;
}

/* A field that is no longer secret keeps its hash for as long as a read may show the old value. */
static json_t *fields_in_flight(const struct job *job, const json_t *unconfirmed)
{
    const json_t *former = job->current.record->sent;
    json_auto_t *hashed = json_array();
    json_auto_t *kept = json_object();
    concealed_paths_collect(former, hashed);
    for (size_t i = 0; i < json_array_size(hashed); i++) {
        const char *path = json_string_value(json_array_get(hashed, i));
        if (!paths_overlap(job->secret_paths, path) && !paths_overlap(unconfirmed, path))
            json_put(kept, path, json_share(json_at(former, path)));
    }
    json_auto_t *merged = json_overlay(former, job->concealed);
    return json_overlay(merged, kept);
}

/* From here on the record counts every field that may have been sent as managed. */
static void state_intent(struct job *job)
{
    struct record *record = job->current.record;
    const struct comparison *comparison = &job->current.comparison;
    json_t *unconfirmed = record->unconfirmed ? json_copy(record->unconfirmed) : json_array();
    for (size_t i = 0; i < comparison->count; i++) {
        const struct difference *difference = &comparison->differences[i];
        if (difference->is_blind || paths_overlap(job->lifecycle.ignore_drift, difference->path))
            json_strings_add(unconfirmed, difference->path);
    }
    slot_take(&record->unconfirmed, unconfirmed);
    slot_take(&record->sent, fields_in_flight(job, unconfirmed));
    record->is_deleting = false;
    dependencies_widen(job, record);
}

static bool send(struct job *job, const json_t *paths, struct error *err)
{
    struct run *run = job->task.run;
    struct record *record = job->current.record;
    if (!job_review(job, err))
        return false;

    state_intent(job);
    json_auto_t *fields = state_to_reach(job);
    json_auto_t *marks = transition_marks(job, record);
    const struct update update = {job->current.object, fields, paths, marks};
    if (!task_before_write(&job->task, err))
        return false;
    job->has_written = true;
    if (!UNLOCKED(&run->scheduler, job->call.driver->ops->update(&job->call, &update, err)))
        return false;

    json_array_extend(job->written, (json_t *)paths);
    job->written_at = run_now(run);
    job->task.waiting_since = 0;
    slot_take(&record->unconfirmed, NULL);
    for (size_t i = 0; i < job->current.comparison.count; i++) {
        const struct difference *difference = &job->current.comparison.differences[i];
        if (!difference->is_blind || json_at(job->concealed, difference->path))
            continue;
        /* A write-only field that was reset is no longer managed; no read will say so. */
        slot_take(&record->sent, json_deep_copy(record->sent));
        json_put(record->sent, difference->path, NULL);
    }
    state_touch(&run->state, record);
    hand_on_written(job);
    return true;
}

static void accept_unverified(struct job *job)
{
    struct record *record = job->current.record;
    const struct comparison *comparison = &job->current.comparison;
    json_t *unverified = record->unverified ? json_copy(record->unverified) : json_object();
    for (size_t i = 0; i < comparison->count; i++) {
        const struct difference *difference = &comparison->differences[i];
        json_t *concealed = json_at(job->concealed, difference->path);
        json_object_set_new(
            unverified, difference->path,
            unverified_entry(concealed ? concealed : difference->to, difference->from));
    }
    slot_take(&record->unverified, unverified);
    state_touch(&job->task.run->state, record);
}

/* Everything that still differs has been sent. */
static bool read_back(struct job *job, struct error *err)
{
    const struct run *run = job->task.run;
    const struct comparison *comparison = &job->current.comparison;
    const struct difference *wrong = NULL;
    for (size_t i = 0; i < comparison->count && !wrong; i++)
        if (!comparison->differences[i].is_gap)
            wrong = &comparison->differences[i];

    unsigned traits = job->call.kind->traits;
    int64_t windows = job->call.kind->update_lag_windows ?: 1;
    bool may_lag = (traits & KIND_READS_LAG) &&
                   run_now(run) < job->written_at + run_visibility_ms(run) * windows;
    if (may_lag && (wrong || ++job->blank_reads < BLANK_READS))
        return error_set(err, ERROR_BUSY, "%s does not show its new value yet",
                         (wrong ? wrong : comparison->differences)->path);
    if (!wrong) {
        accept_unverified(job);
        return true;
    }
    json_array_clear(job->written);
    hand_on_written(job);
    return job_refuse_read_back(job, wrong->path, err);
}

bool job_update(struct job *job, struct error *err)
{
    const struct object *object = job->current.object;
    const struct comparison *comparison = &job->current.comparison;
    if (!job->written)
        inherit_written(job);
    if (object->state == OBJECT_PENDING) {
        job->written_at = run_now(job->task.run);
        return error_set(err, ERROR_BUSY, "%s", object->reason ? object->reason : "it is busy");
    }

    json_auto_t *paths = json_array();
    bool has_unsent = false;
    for (size_t i = 0; i < comparison->count; i++) {
        const struct difference *difference = &comparison->differences[i];
        json_strings_add(paths, difference->path);
        has_unsent |= difference->is_blind || !json_strings_have(job->written, difference->path);
    }
    return has_unsent ? send(job, paths, err) : read_back(job, err);
}
