/* Status and drift, from the records and a fresh look at each object. */
#include "base/slot.h"
#include "engine/observe/target.h"
#include "engine/plan/change.h"
#include "engine/run/report.h"
#include "engine/state/conceal.h"
#include "graph/expand/terms.h"
#include "resource/marks.h"

struct inspection {
    struct task task;
    struct record *record;
    const char *state;
};

/* The record has only hashes of secrets, so the observed values stand in for them, and differ if
 * their hash does. */
static json_t *recall_wanted(const struct run *run, const struct record *record,
                             const struct object *object, const struct kind *kind,
                             struct comparison *secret_drift)
{
    json_auto_t *paths = json_array();
    concealed_paths_collect(record->sent, paths);
    json_auto_t *hashed =
        conceal_by_hash(object->fields, paths, json_text_at(run->state.header, "hashKey"));

    json_t *wanted = json_deep_copy(record->sent);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        json_t *observed = json_at(object->fields, path);
        const struct field *field = kind_field(kind, path);
        bool has_normal_form = json_is_array(observed) || (field && (field->traits & FIELD_JSON));
        if (observed && !has_normal_form && !paths_overlap(record->ignore_drift, path) &&
            !json_same(json_at(hashed, path), json_at(record->sent, path)))
            comparison_add(secret_drift, (struct difference){.path = (char *)path,
                                                             .from = observed,
                                                             .to = observed,
                                                             .is_drift = true});
        json_put(wanted, path, json_share(observed));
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
    };

    if (!target_compare(run, call, object, &comparands, record->sent, ret, err))
        return false;
    for (size_t i = 0; i < secret_drift.count; i++)
        comparison_add(ret, secret_drift.differences[i]);
    return true;
}

static bool describe_drift(struct inspection *inspection, const struct call *call,
                           const struct object *object, struct error *err)
{
    struct task *task = &inspection->task;
    struct run *run = task->run;
    const struct record *record = inspection->record;
    AUTO_COMPARISON drift = {0};
    if (record->read_only)
        return true;
    if (record->sent && !find_drift(run, call, record, object, &drift, err))
        return false;

    json_auto_t *marks = record_marks(record, run->session->name, state_holder(&run->state), false);
    if (drift.count)
        task_describe(task, ACTION_UPDATE, "drift", "changed outside stackctl");
    else if (!(call->kind->traits & KIND_UNMARKABLE) && !json_same(marks, object->marks))
        task_describe(task, ACTION_UPDATE, "drift", "its marks were changed outside stackctl");
    change_set_fields(task, &drift, NULL, record->sent);
    json_put(task->change, "notes", json_share(drift.notes));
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

static void describe_readiness(struct inspection *inspection, const struct object *object)
{
    const struct record *record = inspection->record;
    const json_t *view = json_object_get(inspection->task.run->session->views, record->node);
    struct error unmet;
    if (object->state != OBJECT_READY) {
        inspection->state = object->state == OBJECT_FAILED ? "failed" : "waiting";
        task_note(&inspection->task, "waitingFor", object->reason);
    } else if (!terms_hold(record->ready_when, view, &unmet)) {
        inspection->state = unmet.kind == ERROR_BUSY ? "waiting" : "failed";
        task_note(&inspection->task, "waitingFor", unmet.message);
    } else {
        inspection->state = "ready";
    }
}

static bool inspect(struct task *task, struct error *err)
{
    struct inspection *inspection = (struct inspection *)task;
    struct record *record = inspection->record;
    struct run *run = task->run;
    AUTO_TARGET target = {0};
    CLEANUP(object_free_at) struct object *object = NULL;
    if (!target_of_record(run, record, &target, err))
        return false;
    target.call.wants_fresh = true;
    if (!target_read(run, &target.call, record, &object, err))
        return false;

    if (record->status == RECORD_SUPERSEDED) {
        inspection->state = "superseded";
        task_describe(task, ACTION_DELETE, "superseded", "the next apply sees it off");
        return true;
    }
    if (object)
        json_object_set_new(run->session->views, record->node,
                            view_of(record, target.call.kind, object));
    if (target_is_foreign(run, target.call.kind, record, object)) {
        inspection->state = "released";
        task_describe(task, record->status == RECORD_RELEASED ? ACTION_READ : ACTION_RELEASE,
                      "released", "another holder has it now");
        return true;
    }
    if (!object || object->state == OBJECT_DELETING) {
        inspection->state = "missing";
        task_describe(task, ACTION_CREATE, "vanished", "it is gone");
        return true;
    }
    describe_readiness(inspection, object);
    return describe_drift(inspection, &target.call, object, err);
}

static struct inspection *inspection_new(struct run *run, const char *node, const char *api_version,
                                         const char *kind)
{
    static const struct task_ops ops = {inspect, NULL};
    struct inspection *inspection = NEW(struct inspection);
    inspection->state = "unknown";
    task_init(&inspection->task, run, &ops, node, api_version, kind);
    return inspection;
}

static void start_inspection(struct run *run, struct record *record)
{
    struct inspection *inspection =
        inspection_new(run, record->node, record->api_version, record->kind);
    struct task *task = &inspection->task;
    inspection->record = record;
    task_note(task, "id", record->id);
    for (size_t i = 0; i < json_array_size(record->dependencies); i++) {
        const struct record *support =
            state_by_token(&run->state, json_string_value(json_array_get(record->dependencies, i)));
        if (support)
            json_strings_add(json_object_get(task->change, "dependsOn"), support->node);
    }

    if (!record_is_intent(record)) {
        task_start(task);
        return;
    }
    task_describe(task, ACTION_CREATE, "unfinished", "a run was cut short while making it");
    task_end(task, TASK_DONE, NULL);
}

/* A healthy object does not make a node ready that the last run could not finish. */
static void show_obstacle(struct inspection *inspection, const json_t *obstacle)
{
    if (!text_equal(inspection->state, "ready") && !text_equal(inspection->state, "unknown"))
        return;
    if (text_equal(json_text_at(obstacle, "state"), "failed"))
        inspection->state = "failed";
    else if (!inspection->record || text_equal(json_text_at(obstacle, "state"), "waiting"))
        inspection->state = "waiting";
    else
        return;
    AUTO_FREE char *why = text_format("at the last run: %s", json_text_at(obstacle, "why"));
    task_note(&inspection->task, "waitingFor", why);
}

static void show_states(struct run *run)
{
    json_t *obstacles = json_object_get(run->state.header, "obstacles");
    const char *node;
    json_t *obstacle;
    json_object_foreach (obstacles, node, obstacle) {
        AUTO_RECORDS records = state_all_of_node(&run->state, node);
        if (!records.count)
            inspection_new(run, node, NULL, json_text_at(obstacle, "kind"))->task.state = TASK_DONE;
    }
    for (size_t i = 0; i < run->task_count; i++) {
        struct inspection *inspection = (struct inspection *)run->tasks[i];
        obstacle = json_object_get(obstacles, task_node(&inspection->task));
        if (json_text_at(obstacle, "why") && inspection->task.state == TASK_DONE)
            show_obstacle(inspection, obstacle);
        task_note(&inspection->task, "state", inspection->state);
    }
}

json_t *session_inspect(struct session *session, const struct run_options *options)
{
    AUTO_RUN run;
    run_init(&run, session, options, true);
    slot_take(&session->views, json_object());
    for (size_t i = 0; i < run.state.records.count && !run.scheduler.is_halted; i++)
        if (run.state.records.items[i]->status != RECORD_RETAINED)
            start_inspection(&run, run.state.records.items[i]);
    scheduler_run(&run.scheduler);

    const char *state = report_conclude(&run, "inspected");
    show_states(&run);
    return report_new(&run, state, json_object_get(run.state.header, "outputs"));
}
