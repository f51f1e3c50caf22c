/* Changing an object in place, and reading the change back. */
#include "base/slot.h"
#include "engine/execute/delete_first.h"
#include "engine/execute/dependencies.h"
#include "engine/execute/executor.h"
#include "engine/execute/gate.h"
#include "engine/execute/operation.h"
#include "engine/execute/shrinking.h"
#include "engine/execute/transitions.h"
#include "engine/state/conceal.h"
#include "engine/state/edit.h"

/* How often a field may come back empty, from a service that lags, before it is unverified. */
enum { BLANK_READS = 3 };

static bool refuse_read_back(struct node_task *node, const struct current *current,
                             const char *path, struct error *err)
{
    node->task.refused = REFUSED_AT_ONCE;
    json_auto_t *hidden = json_copy(node->prepared.secret_paths);
    concealed_paths_collect(current->record->sent, hidden);
    AUTO_FREE char *sent = json_canonical(json_at(node->prepared.desired.fields, path));
    AUTO_FREE char *read = json_canonical(json_at(current->object->fields, path));
    if (paths_overlap(hidden, path))
        error_format(err, ERROR_FAILED, "%s did not read back as it was set", path);
    else
        error_format(err, ERROR_FAILED, "%s was set to %.250s, but reads back as %.250s", path,
                     sent, read);
    const struct field *field = kind_field(node->prepared.call.kind, path);
    const char *rewriting = field ? field->rewriting : NULL;
    error_format_hint(
        err, "%s%swrite it as the service does, or list it in " ANNOTATION_PREFIX "ignore-drift",
        rewriting ?: "", rewriting ? "; " : "");
    return error_at(err, expansion_locate(node->walk->expansion, node->item, path));
}

bool check_created_as_sent(struct node_task *node, const struct current *current, struct error *err)
{
    bool is_checked =
        !current->record->was_ready && !(current->kind->traits & KIND_REWRITES_VALUES);
    for (size_t i = 0; is_checked && i < json_array_size(current->comparison.notes); i++) {
        const json_t *note = json_array_get(current->comparison.notes, i);
        if (text_equal(json_text_at(note, "note"), "fixed") &&
            current->object->state == OBJECT_READY)
            return refuse_read_back(node, current, json_text_at(note, "path"), err);
    }
    return true;
}

static json_t *state_to_reach(const struct node_task *node, const struct current *current)
{
    json_t *fields = json_deep_copy(node->prepared.desired.fields);
    const char *path;
    json_t *value;
    json_object_foreach (current->comparison.overrides, path, value)
        json_put(fields, path, json_deep_copy(value));
    return fields;
}

bool check_update(struct node_task *node, const struct current *current, struct error *err)
{
    const struct call *call = &node->prepared.call;
    if (!call->driver->ops->check_update || !current->comparison.count)
        return true;
    json_auto_t *paths = comparison_paths(&current->comparison);
    json_auto_t *fields = state_to_reach(node, current);
    const struct update update = {current->object, fields, paths, current->object->marks};
    return UNLOCKED(&node->task.run->scheduler,
                    call->driver->ops->check_update(call, &update, err));
}

/* A field that is no longer secret keeps its hash for as long as a read may show the old value. */
static json_t *fields_in_flight(const struct node_task *node, const struct current *current,
                                const json_t *unconfirmed)
{
    const json_t *former = current->record->sent;
    json_auto_t *hashed = json_array();
    json_auto_t *kept = json_object();
    concealed_paths_collect(former, hashed);
    for (size_t i = 0; i < json_array_size(hashed); i++) {
        const char *path = json_string_value(json_array_get(hashed, i));
        if (!paths_overlap(node->prepared.secret_paths, path) && !paths_overlap(unconfirmed, path))
            json_put(kept, path, json_share(json_at(former, path)));
    }
    json_auto_t *merged = json_overlay(former, node->prepared.concealed);
    return json_overlay(merged, kept);
}

/* From here on the record counts every field that may have been sent as managed. */
static void record_intent(struct node_task *node, const struct current *current)
{
    struct record *record = current->record;
    const struct comparison *comparison = &current->comparison;
    json_t *unconfirmed = record->unconfirmed ? json_copy(record->unconfirmed) : json_array();
    json_t *pending = record->pending ? json_copy(record->pending) : json_array();
    for (size_t i = 0; i < comparison->count; i++) {
        const struct difference *difference = &comparison->differences[i];
        if (!difference->is_drift)
            json_strings_add(pending, difference->path);
        if (difference->is_blind ||
            paths_overlap(node->prepared.lifecycle.ignore_drift, difference->path))
            json_strings_add(unconfirmed, difference->path);
    }
    slot_take(&record->unconfirmed, unconfirmed);
    slot_take(&record->pending, pending);
    slot_take(&record->sent, fields_in_flight(node, current, unconfirmed));
    record->is_deleting = false;
    transition_accept_read_back(node, current);
    dependencies_widen(node, record);
}

static void accept_unverified(struct node_task *node, const struct current *current)
{
    struct record *record = current->record;
    const struct comparison *comparison = &current->comparison;
    json_t *unverified = record->unverified ? json_copy(record->unverified) : json_object();
    for (size_t i = 0; i < comparison->count; i++) {
        const struct difference *difference = &comparison->differences[i];
        json_t *concealed = json_at(node->prepared.concealed, difference->path);
        json_object_set_new(
            unverified, difference->path,
            unverified_entry(concealed ? concealed : difference->to, difference->from));
    }
    slot_take(&record->unverified, unverified);
    state_touch(&node->task.run->state, record);
}

static bool send(struct node_task *node, const struct current *current, struct error *err)
{
    struct run *run = node->task.run;
    const struct call *call = &node->prepared.call;
    struct record *record = current->record;
    record_intent(node, current);
    json_auto_t *paths = comparison_paths(&current->comparison);
    json_auto_t *fields = state_to_reach(node, current);
    json_auto_t *marks = transition_marks(node, record);
    const struct update update = {current->object, fields, paths, marks};
    AUTO_RECEIPT receipt = {0};
    if (!gate_open(&node->task, err) ||
        !operation_sent(
            &node->task, record, OPERATION_UPDATE, &receipt,
            UNLOCKED(&run->scheduler, call->driver->ops->update(call, &update, &receipt, err)),
            err))
        return false;

    json_array_extend(paths, record->operation.paths);
    slot_share(&record->operation.paths, paths);
    slot_take(&record->unconfirmed, NULL);
    for (size_t i = 0; i < current->comparison.count; i++) {
        const struct difference *difference = &current->comparison.differences[i];
        if (!difference->is_blind || json_at(node->prepared.concealed, difference->path))
            continue;
        /* A write-only field that was reset is no longer managed; no read will say so. */
        slot_take(&record->sent, json_deep_copy(record->sent));
        json_put(record->sent, difference->path, NULL);
    }
    return true;
}

/* Everything that still differs has been sent. */
static bool read_back(struct node_task *node, const struct current *current, struct error *err)
{
    const struct comparison *comparison = &current->comparison;
    struct operation *operation = &current->record->operation;
    const struct difference *wrong = NULL;
    for (size_t i = 0; i < comparison->count && !wrong; i++)
        if (!comparison->differences[i].is_gap)
            wrong = &comparison->differences[i];

    bool may_lag =
        (current->kind->traits & KIND_READS_LAG) &&
        run_is_recent(node->task.run, operation->sent_at, current->kind->update_lag_windows ?: 1);
    if (may_lag && (wrong || ++operation->blank_reads < BLANK_READS))
        return error_set(err, ERROR_BUSY, "%s does not show its new value yet",
                         (wrong ?: comparison->differences)->path);
    if (wrong)
        return refuse_read_back(node, current, wrong->path, err);
    accept_unverified(node, current);
    return true;
}

/* A reference may have come to give another value since the pass that sent it. */
static bool was_sent(const struct node_task *node, const struct record *record,
                     const struct difference *difference)
{
    const json_t *wanted = json_at(node->prepared.concealed, difference->path);
    bool is_same = !wanted || !node->task.run->options->never_waits ||
                   json_same(wanted, json_at(record->sent, difference->path));
    return is_same && !difference->is_blind &&
           json_strings_have(record->operation.paths, difference->path);
}

bool execute_update(struct node_task *node, const struct observed *observed,
                    const struct decision *decision, struct error *err)
{
    const struct current *current = &observed->current;
    struct operation *operation = &current->record->operation;
    if (current->object->state == OBJECT_PENDING) {
        /* What was sent cannot show before the work is over. */
        if (operation->paths && !operation->handle)
            operation->sent_at = run_now(node->task.run);
        return error_set(err, ERROR_BUSY, "%s", current->object->reason ?: "it is busy");
    }
    for (size_t i = 0; i < current->comparison.count; i++)
        if (!was_sent(node, current->record, &current->comparison.differences[i]))
            return check_update(node, current, err) &&
                   gate_check_node(node, observed, decision, err) &&
                   delete_first(node, &observed->obstacles, err) &&
                   (send(node, current, err) || shrinking_defer(node, current, err));
    return read_back(node, current, err);
}

bool execute_mark(struct node_task *node, const struct observed *observed,
                  const struct decision *decision, struct error *err)
{
    struct record *record = observed->current.record;
    if (record->operation.handle)
        return operation_await(record, err);
    if (record->operation.marked_at) {
        if ((observed->current.kind->traits & KIND_READS_LAG) &&
            run_is_recent(node->task.run, record->operation.marked_at, 1))
            return error_set(err, ERROR_BUSY, "its ownership tags are not visible yet");
        node->task.refused = REFUSED_AT_ONCE;
        return error_set(err, ERROR_FAILED,
                         "its ownership tags did not read back as they were set");
    }
    json_auto_t *marks = transition_marks(node, record);
    return gate_check_node(node, observed, decision, err) &&
           operation_mark(&node->task, record, &node->prepared.call, observed->current.object,
                          marks, err);
}
