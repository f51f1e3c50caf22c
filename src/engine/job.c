#include "engine/job.h"

#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/execute/dependencies.h"
#include "engine/execute/transitions.h"
#include "engine/observe/references.h"
#include "engine/observe/secrecy.h"
#include "engine/plan/change.h"
#include "engine/state/conceal.h"

#include <sys/param.h>

/* Every round but the last writes something, so a job that needs more is going in circles. */
enum { MOST_ROUNDS = 24 };

static bool any_listed(const struct job *job, const json_t *keys, bool (*test)(const struct job *))
{
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const struct job *other = walk_listed_job(job->walk, keys, i);
        if (other && test(other))
            return true;
    }
    return false;
}

bool job_depends_on(const struct job *job, bool (*test)(const struct job *))
{
    return any_listed(job, job->item->dependencies, test) || any_listed(job, job->referenced, test);
}

bool job_is_pending(const struct job *job)
{
    return job->is_provisional || job->has_written;
}

bool job_takes_over(const struct job *job)
{
    const struct run *run = job->task.run;
    const json_t *used = json_object_get(run->state.header, "takeOvers");
    const char *asked = job->lifecycle.take_over;
    return job->has_taken_over || nodes_include(run->options->take_over, job->item->key) ||
           (asked && !text_equal(asked, json_string_value(json_object_get(used, job->item->key))));
}

bool job_may_replace(const struct job *job)
{
    bool has_begun = job->intent && json_same(job->intent->sent, job->concealed);
    return has_begun || job->lifecycle.replace == REPLACE_ALLOW ||
           nodes_include(job->task.run->options->allow_replace, job->item->key);
}

/* What expressions see of `object`, which may be NULL. */
static json_t *view_of(const struct job *job, const struct object *object, bool is_about_to_change)
{
    const json_t *observed = object ? object->view : NULL;
    bool is_whole = job->call.kind && (job->call.kind->traits & KIND_VIEW_IS_WHOLE);
    json_auto_t *manifest = json_share(job->manifest);
    if (job->has_generated_name && object) {
        const char *path = job->call.kind->name_path;
        json_auto_t *name = json_object();
        json_put(name, path, json_share(json_at(object->fields, path)));
        slot_take(&manifest, json_overlay(manifest, name));
    }
    json_auto_t *view = is_whole && !is_about_to_change ? json_overlay(manifest, observed)
                                                        : json_overlay(observed, manifest);
    json_auto_t *paths = secrecy_paths(job, view);
    return conceal_by_wrapping(view, paths);
}

bool job_review(struct job *job, struct error *err)
{
    if (!job->task.run->engine->reviewer)
        return true;
    const struct object *observed =
        job->current.object ? job->current.object : job->candidate.object;
    json_auto_t *resolved = json_overlay(job->desired.fields, job->manifest);
    json_auto_t *paths = secrecy_paths(job, resolved);
    json_auto_t *object = conceal_by_wrapping(resolved, paths);

    json_auto_t *header =
        json_pack("{s:O, s:O, s:O?}", "apiVersion", json_object_get(job->manifest, "apiVersion"),
                  "kind", json_object_get(job->manifest, "kind"), "metadata",
                  json_object_get(job->manifest, "metadata"));
    json_auto_t *seen = observed && !job->has_created ? json_overlay(header, observed->view) : NULL;
    json_auto_t *old_object = conceal_by_wrapping(seen, paths);
    return task_review(&job->task, object, old_object, err);
}

static bool check_readiness(struct job *job, const struct object *object, struct error *err)
{
    const char *reason = object->reason ? object->reason : "it is not ready";
    if (object->state == OBJECT_FAILED) {
        error_format(err, ERROR_FAILED, "%s \"%s\" has failed: %s", job->call.kind->name,
                     object->id, reason);
        return error_hint(err, "mend the cause, or make it anew with --allow-replace %s",
                          job->item->key);
    }
    if (object->state != OBJECT_READY)
        return error_set(err, ERROR_BUSY, "%s", reason);

    struct expansion *expansion = job->walk->expansion;
    if (!expansion_is_ready(expansion, job->item, job->view, err))
        return false;
    const char *missing = expansion_missing_field(expansion, job->item, job->view);
    if (!missing)
        return true;

    /* A controller may fill in a status at any time; a service that says "ready" has done so. */
    const struct run *run = job->task.run;
    if (!job->incomplete_since)
        job->incomplete_since = run_now(run);
    bool may_come =
        (job->call.kind->traits & KIND_VIEW_IS_WHOLE) ||
        (job->has_written && run_now(run) < job->incomplete_since + run_visibility_ms(run));
    return !may_come || error_set(err, ERROR_BUSY, "%s is not there yet", missing);
}

static bool have_peers_come(const struct job *job, bool must_be_visible)
{
    const json_t *keys = job->item->late_links;
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const struct job *peer = walk_listed_job(job->walk, keys, i);
        if (!peer || (must_be_visible && !peer->view && peer->task.state == TASK_OPEN))
            return false;
    }
    return true;
}

static bool are_peers_visible(const struct runnable *runnable)
{
    return have_peers_come((const struct job *)runnable, true);
}

/* The object exists, without the fields that name its peers in a cycle. */
static bool await_peers(struct job *job, struct error *err)
{
    if (!have_peers_come(job, false))
        walk_settle(job->walk, job); /* a peer that has not come depends on this job */
    scheduler_stir(&job->task.run->scheduler);
    job->is_prepared = false;
    AUTO_FREE char *peers = json_strings_join(job->item->late_links, ", ");
    error_format(err, ERROR_BUSY, "waiting for %s to exist", peers);
    return task_await(&job->task, are_peers_visible);
}

bool job_conclude(struct job *job, const struct object *object, bool is_provisional,
                  struct error *err)
{
    struct run *run = job->task.run;
    slot_take(&job->view, view_of(job, object, is_provisional));
    job->is_provisional = is_provisional;
    dependencies_publish(job);
    if (object)
        task_note(&job->task, "id", object->id);

    if (object && job->awaits_peers)
        return await_peers(job, err);
    if (object && !is_provisional && !check_readiness(job, object, err)) {
        if (!run->is_plan || (err->kind != ERROR_BUSY && object->state != OBJECT_FAILED))
            return false;
        job->is_provisional = true;
        task_note(&job->task, "waitingFor", err->message);
    }

    struct record *record = state_of_node(&run->state, job->item->key, RECORD_CURRENT);
    if (record && !job->is_provisional && !record->was_ready) {
        record->was_ready = true;
        state_touch(&run->state, record);
    }
    transition_use_up_take_over(job);
    walk_settle(job->walk, job);
    return true;
}

static char *describe_sought(const struct job *job)
{
    const json_t *fields = job->lifecycle.adoption_fields;
    if (fields || (job->desired.key && !job->desired.id))
        return json_canonical(fields ? fields : job->desired.key);
    return job->desired.id ? text_format("\"%s\"", job->desired.id)
                           : text_copy("with this node's marks");
}

static bool job_decide(struct job *job, struct decision *ret, struct error *err)
{
    const struct run *run = job->task.run;
    AUTO_FREE char *sought = job->current.object ? NULL : describe_sought(job);
    const struct facts facts = {
        .node = job->item->key,
        .sought = sought ? sought : "under its new name",
        .kind = job->call.kind,
        .lifecycle = &job->lifecycle,
        .current = &job->current,
        .candidate = &job->candidate,
        .is_in_the_way = job->is_in_the_way,
        .may_adopt = run->options->adopt,
        .may_replace = job_may_replace(job),
        .takes_over = job_takes_over(job),
        .has_released = run->has_released && !job_takes_over(job),
        .is_key_unknown = job->is_key_unknown,
    };
    return decide(&facts, ret, err);
}

static void describe_decision(struct job *job, const struct decision *decision)
{
    struct task *task = &job->task;
    const struct record *held = job->current.record;
    if (decision->comparison && decision->action != ACTION_REPLACE)
        json_put(task->change, "notes", json_share(decision->comparison->notes));
    if (decision->action <= task->action)
        return;

    /* An earlier job may have had this node's old object deleted, to make way for its own. */
    if (decision->action == ACTION_CREATE && transition_was_evicted(job)) {
        task_describe(task, ACTION_REPLACE, "edit", "old deleted first, then new");
        task_note(task, "order", "old-first");
        return;
    }
    task_describe(task, decision->action, decision->reason, decision->detail);
    const struct record *compared =
        decision->comparison == &job->candidate.comparison ? job->candidate.record : held;
    if (decision->comparison)
        change_set_fields(task, decision->comparison, job->secret_paths,
                          compared ? compared->sent : NULL);
    if (decision->action == ACTION_MOVE)
        task_note(task, "movedFrom", job->candidate.record->node);
    if (decision->action == ACTION_REPLACE) {
        task_note(task, "oldID", held ? held->id : NULL);
        task_note(task, "order", decision->is_old_first ? "old-first" : "new-first");
    }
    const struct object *object =
        job->candidate.object ? job->candidate.object : job->current.object;
    task_note(task, "id", decision->step == STEP_CREATE || !object ? job->desired.id : object->id);
}

static bool plan_blindly(struct job *job, struct error *err)
{
    struct run *run = job->task.run;
    struct record *record = state_of_node(&run->state, job->item->key, RECORD_CURRENT);
    task_describe(&job->task, record ? ACTION_UPDATE : ACTION_CREATE, record ? "unknown" : "new",
                  record ? "what changes hangs on values that are not known yet" : NULL);
    if (record)
        task_note(&job->task, "id", record->id);
    return job_review(job, err) && job_conclude(job, NULL, true, err);
}

static bool converge(struct job *job, struct error *err)
{
    if (!job->is_prepared && !job_prepare(job, err))
        return false;
    if (job->is_blind)
        return plan_blindly(job, err);

    for (int round = 0; round < MOST_ROUNDS; round++) {
        struct decision decision;
        if (!job_observe(job, err) || !job_decide(job, &decision, err))
            return false;
        if (job->is_cached && decision.step != STEP_KEEP)
            continue; /* a write needs a fresh look at the holder */
        describe_decision(job, &decision);

        bool is_over = false;
        bool (*take_step)(struct job *, const struct decision *, bool *, struct error *) =
            job->task.run->is_plan ? job_dry_run : job_perform;
        if (!take_step(job, &decision, &is_over, err))
            return false;
        if (is_over)
            return true;
    }
    return error_set(err, ERROR_FAILED, "it keeps changing; something else may be writing to it");
}

static bool attempt(struct task *task, struct error *err)
{
    struct job *job = (struct job *)task;
    bool is_done =
        job->item->type == ITEM_EXTERNAL ? job_read_external(job, err) : converge(job, err);
    job_clear_observation(job);
    return is_done;
}

static void release(struct task *task)
{
    struct job *job = (struct job *)task;
    job_clear_observation(job);
    lifecycle_release(&job->lifecycle);
    desired_release(&job->desired);
    object_free(job->primed);
    record_list_release(&job->evicting);
    free(job->alias);
    free(job->abandoned_by);
    json_t *owned[] = {job->annotated,   job->place,      job->managed,      job->demanded,
                       job->manifest,    job->concealed,  job->secret_paths, job->secret_texts,
                       job->passed_over, job->referenced, job->written,      job->view,
                       job->tokens};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        json_decref(owned[i]);
}

struct job *job_new(struct walk *walk, struct item *item)
{
    static const struct task_ops ops = {attempt, release};
    struct job *job = NEW(struct job);
    job->walk = walk;
    job->item = item;
    task_init(&job->task, walk->run, &ops, item->key, json_text_at(item->manifest, "apiVersion"),
              json_text_at(item->manifest, "kind"));
    job->task.where = item->where;

    for (size_t i = 0; i < json_array_size(item->dependencies); i++) {
        const struct job *other = walk_listed_job(walk, item->dependencies, i);
        if (other)
            job->task.rank = MAX(job->task.rank, other->task.rank + 1);
    }
    if (item->dependencies)
        json_put(job->task.change, "dependsOn", json_share(item->dependencies));
    return job;
}
