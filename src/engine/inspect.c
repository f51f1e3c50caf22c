/* Status and drift, from the records and a fresh look at each object. */
#include "base/slot.h"
#include "engine/engine.h"
#include "engine/execute/operation.h"
#include "engine/observe/observe.h"
#include "engine/observe/target.h"
#include "engine/run/conclude.h"
#include "engine/state/conceal.h"
#include "engine/state/conceal_list.h"
#include "graph/expand/terms.h"

struct inspection {
    struct task task;
    struct record *record;
    json_t *views; /* borrowed; may be NULL */
    enum change_state state;
    char *waiting_for;
};

/* The record has only hashes of secrets, so the observed values stand in for them, and differ if
 * their hash does. */
static json_t *recall_wanted(const struct run *run, const struct record *record,
                             const struct object *object, const struct kind *kind,
                             struct comparison *secret_drift)
{
    json_auto_t *paths = json_array();
    concealed_paths_collect(record->sent, paths);
    const char *key = json_text_at(run->state.header, "hashKey");
    json_auto_t *hashed = conceal_by_hash(object->fields, paths, key);

    json_t *wanted = json_deep_copy(record->sent);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        json_t *observed = json_at(object->fields, path);
        const json_t *sent = json_at(record->sent, path);
        json_t *recalled = json_is_array(sent) ? conceal_list_recall(sent, observed, key) : NULL;
        const struct field *field = kind_field(kind, path);
        bool has_normal_form = json_is_array(observed) || (field && (field->traits & FIELD_JSON));
        if (observed && !has_normal_form && !paths_overlap(record->ignore_drift, path) &&
            !json_same(json_at(hashed, path), sent))
            comparison_add(secret_drift, (struct difference){.path = (char *)path,
                                                             .from = observed,
                                                             .to = observed,
                                                             .is_drift = true});
        json_put(wanted, path, recalled ?: json_share(observed));
    }
    return wanted;
}

static bool find_drift(struct run *run, const struct call *call, const struct record *record,
                       const struct object *object, struct comparison *ret, struct error *err)
{
    AUTO_COMPARISON secret_drift = {0};
    json_auto_t *wanted = recall_wanted(run, record, object, call->kind, &secret_drift);
    struct record as_sent = *record;
    as_sent.sent = wanted;
    as_sent.unconfirmed = NULL;
    const struct comparands comparands = {
        .kind = call->kind,
        .wanted = wanted,
        .concealed = wanted,
        .record = &as_sent,
        .observed = object->fields,
        .ignore_drift = record->ignore_drift,
        .hash_key = json_text_at(run->state.header, "hashKey"),
    };

    if (!target_compare(run, call, object, &comparands, record->sent, ret, err))
        return false;
    for (size_t i = 0; i < secret_drift.count; i++)
        comparison_add(ret, secret_drift.differences[i]);
    return true;
}

static json_t *view_of(const struct record *record, const struct kind *kind,
                       const struct object *object)
{
    json_auto_t *paths = json_array();
    concealed_paths_collect(record->sent, paths);
    for (size_t i = 0; i < kind->field_count; i++)
        if (kind->fields[i].traits & FIELD_SECRET)
            json_strings_add(paths, kind->fields[i].path);
    struct record header = *record;
    header.sent = NULL;
    json_auto_t *manifest = record_manifest(&header);
    json_auto_t *view = json_overlay(manifest, object->view);
    return conceal_by_wrapping(view, paths);
}

static void judge_readiness(struct inspection *inspection, const struct object *object,
                            const json_t *view)
{
    struct error unmet;
    inspection->state = CHANGE_READY;
    if (object->state != OBJECT_READY) {
        inspection->state = object->state == OBJECT_FAILED ? CHANGE_FAILED : CHANGE_WAITING;
        slot_copy_text(&inspection->waiting_for, object->reason);
    } else if (!terms_hold(inspection->record->ready_when, view, &unmet)) {
        inspection->state = unmet.kind == ERROR_BUSY ? CHANGE_WAITING : CHANGE_FAILED;
        slot_copy_text(&inspection->waiting_for, unmet.message);
    }
}

static bool inspect(struct task *task, struct error *err)
{
    struct inspection *inspection = (struct inspection *)task;
    struct record *record = inspection->record;
    struct run *run = task->run;
    AUTO_TARGET target = {0};
    AUTO_OBSERVED observed = {.current.record = record};
    struct current *current = &observed.current;
    if (!target_of_record(run, record, &target, err) || !operation_settle(task, record, err))
        return false;
    target.call.wants_fresh = true;
    if (!target_read(run, &target.call, record, &current->object, err))
        return false;
    current->kind = target.call.kind;
    current->is_foreign = record_is_foreign(record, state_holder(&run->state),
                                            current->kind->traits, current->object);

    json_auto_t *view = current->object ? view_of(record, current->kind, current->object) : NULL;
    if (record->status == RECORD_SUPERSEDED) {
        inspection->state = CHANGE_SUPERSEDED;
    } else if (current->is_foreign) {
        inspection->state = CHANGE_RELEASED;
    } else if (!current->object || current->object->state == OBJECT_DELETING) {
        inspection->state = CHANGE_MISSING;
    } else {
        judge_readiness(inspection, current->object, view);
        current->has_wrong_marks = !record->read_only && target_has_wrong_marks(run, current);
        if (!record->read_only && record->sent &&
            !find_drift(run, &target.call, record, current->object, &current->comparison, err))
            return false;
    }
    if (record->status != RECORD_SUPERSEDED)
        json_object_set(inspection->views, record->node, view);

    struct decision decision;
    decide_drift(current, &decision);
    task_describe(task, decision.action, decision.reason, decision.detail);
    task_set_fields(task, &current->comparison, NULL, NULL, record->sent);
    slot_share(&task->change->notes, current->comparison.notes);
    return true;
}

static void release(struct task *task)
{
    free(((struct inspection *)task)->waiting_for);
}

static struct inspection *inspection_new(struct run *run, const char *node, const char *api_version,
                                         const char *kind)
{
    static const struct task_ops ops = {.attempt = inspect, .release = release};
    struct inspection *inspection = NEW(struct inspection);
    inspection->state = CHANGE_UNKNOWN;
    task_init(&inspection->task, run, &ops, node, api_version, kind);
    return inspection;
}

static void start_inspection(struct run *run, struct record *record, json_t *views)
{
    struct inspection *inspection =
        inspection_new(run, record->node, record->api_version, record->kind);
    struct task *task = &inspection->task;
    inspection->record = record;
    inspection->views = views;
    slot_copy_text(&task->change->id, record->id);
    slot_share(&task->change->place, json_object_get(record->place, "at"));
    task->change->depends_on = json_array();
    for (size_t i = 0; i < json_array_size(record->dependencies); i++) {
        const struct record *needed = state_by_token(&run->state, record_dependency(record, i));
        if (needed)
            json_strings_add(task->change->depends_on, needed->node);
    }

    if (!record_is_intent(record)) {
        task_start(task);
        return;
    }
    task_describe(task, ACTION_CREATE, REASON_UNFINISHED, "a run was cut short while making it");
    task_end(task, TASK_DONE, NULL);
}

/* A healthy object does not make a node ready that the last run could not finish. */
static void show_obstacle(struct inspection *inspection, const json_t *obstacle)
{
    const char *state = json_text_at(obstacle, "state");
    if (inspection->state != CHANGE_READY && inspection->state != CHANGE_UNKNOWN)
        return;
    if (text_equal(state, change_state_name(CHANGE_FAILED)))
        inspection->state = CHANGE_FAILED;
    else if (!inspection->record || text_equal(state, change_state_name(CHANGE_WAITING)))
        inspection->state = CHANGE_WAITING;
    else
        return;
    free(inspection->waiting_for);
    inspection->waiting_for = text_format("at the last run: %s", json_text_at(obstacle, "why"));
}

struct report *engine_inspect(struct session *session, const struct run_options *options,
                              json_t *views)
{
    AUTO_RUN run;
    run_init(&run, session, options, NULL);
    for (size_t i = 0; i < run.state.records.count && !run.scheduler.is_halted; i++)
        if (run.state.records.items[i]->status != RECORD_RETAINED)
            start_inspection(&run, run.state.records.items[i], views);
    json_t *obstacles = json_object_get(run.state.header, "obstacles");
    const char *node;
    json_t *obstacle;
    json_object_foreach (obstacles, node, obstacle) {
        AUTO_RECORDS records = state_all_of_node(&run.state, node);
        if (!records.count)
            task_end(&inspection_new(&run, node, NULL, json_text_at(obstacle, "kind"))->task,
                     TASK_DONE, NULL);
    }
    scheduler_run(&run.scheduler);
    run_conclude(&run, RUN_INSPECTED);

    for (size_t i = 0; i < run.task_count; i++) {
        struct inspection *inspection = (struct inspection *)run.tasks[i];
        obstacle = json_object_get(obstacles, inspection->task.change->node);
        if (json_text_at(obstacle, "why") && inspection->task.state == TASK_DONE)
            show_obstacle(inspection, obstacle);
        task_set_state(&inspection->task, inspection->state,
                       inspection->waiting_for ?: inspection->task.change->waiting_for);
    }
    run.report->outputs = json_share(json_object_get(run.state.header, "outputs"));
    return TAKE(run.report);
}
