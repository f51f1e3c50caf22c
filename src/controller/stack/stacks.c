/* A stack's finalizer, status and events, around a pass of the engine. */
#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "controller/conditions.h"
#include "controller/definition/compiled.h"
#include "controller/definition/crd.h"
#include "controller/events.h"
#include "controller/metrics.h"
#include "controller/rollout/steps.h"
#include "controller/served.h"
#include "controller/stack/applyset.h"
#include "controller/stack/pass.h"
#include "controller/stack/source.h"
#include "kube/client.h"

/* What is watched needs a timer only as a safety net. */
enum { WATCHED_RESYNC_FACTOR = 12 };
static const struct pause WATCHED_WAIT = {20 * 1000, 10 * 60 * 1000, false};

enum { FIRST_POLL_MS = 250, LONGEST_POLL_MS = 15 * 1000 };

/* A stack's name has the kind but not its group, so two instances could share their records. */
static bool check_name_is_free(const struct pass *pass, struct error *err)
{
    const json_t *object = pass->document->object;
    if (!pass->document->definition || json_at(object, "status." OWN_STATUS ".nodes") ||
        json_strings_have(json_at(object, "metadata.finalizers"), FINALIZER))
        return true;
    AUTO_FREE const struct kube_resource **kinds =
        documents_namesakes(pass->controller->documents, pass->document->resource);
    for (const struct kube_resource **kind = kinds; *kind; kind++) {
        json_auto_t *rival = NULL;
        if (!tracker_read(pass->observer, *kind, kube_namespace(object), kube_name(object), &rival,
                          err))
            return false;
        if (rival)
            return error_set(err, ERROR_EXISTS, "a %s of %s has this name too; rename one of them",
                             (*kind)->kind, (*kind)->api_version);
    }
    return true;
}

static bool take_charge(struct pass *pass, struct error *err)
{
    json_auto_t *metadata =
        pass->document->definition ? applyset_foreseen(pass->controller, pass->document) : NULL;
    return check_name_is_free(pass, err) &&
           hold_document(pass->controller, pass->document, metadata, err);
}

/* An instance that we never took charge of still comes here if it has kro's finalizer. If its
 * stack's name is another's, it gets one of its own, under which there are only kro's leftovers to
 * delete. */
static void take_down(struct pass *pass)
{
    const struct document *document = pass->document;
    struct error err;
    if (check_name_is_free(pass, &err)) {
        pass_delete(pass);
    } else if (err.kind == ERROR_EXISTS) {
        AUTO_FREE char *group = kube_group_of(document->resource->api_version);
        AUTO_FREE char *kind = text_format("%s.%s", document->resource->kind, group);
        AUTO_FREE char *own_name =
            stack_name(NULL, kube_namespace(document->object), kind, kube_name(document->object));
        const char *shared_name = pass->stack;
        pass->stack = own_name;
        pass_delete(pass);
        pass->stack = shared_name;
    } else {
        outcome_from_error(&pass->outcome, &err);
    }
}

/* False if the document has changed under us, and so is about to come up again. */
static bool advance(struct pass *pass)
{
    struct error err;
    if (is_being_deleted(pass->document->object)) {
        take_down(pass);
    } else if (!take_charge(pass, &err)) {
        outcome_from_error(&pass->outcome, &err);
        return err.kind != ERROR_CONFLICT;
    } else if (is_suspended(pass->document->object)) {
        pass->outcome.state = STACK_SUSPENDED;
        buffer_add_text(&pass->outcome.message,
                        "suspended by the annotation " KRO_PREFIX "reconcile");
    } else {
        pass_apply(pass);
        if (pass->standing.is_as_kro)
            outcome_as_kro(&pass->outcome);
    }
    return true;
}

static void announce_changes(const struct pass *pass)
{
    const struct controller *controller = pass->controller;
    AUTO_BUFFER summary = {0};
    size_t index;
    json_t *change;
    json_array_foreach (pass->done, index, change) {
        const char *action = json_text_at(change, "action");
        metrics_count_change(controller->metrics, action);
        buffer_printf(&summary, "%s%s %s", index ? ", " : "", action, json_text_at(change, "node"));
        if (text_equal(json_text_at(change, "reason"), "drift"))
            buffer_add_text(&summary, " (drift)");
        log_info(controller->log, "changed",
                 json_pack("{s:s, s:s, s:O, s:O*, s:O*, s:O*}", "stack", pass->stack, "action",
                           action, "node", json_at(change, "node"), "kind", json_at(change, "kind"),
                           "id", json_at(change, "id"), "reason", json_at(change, "reason")));
    }
    if (summary.length && !is_being_deleted(pass->document->object))
        record_event(controller, pass->document->object, "Normal", "Applied", summary.data);
}

static void announce_trouble(const struct pass *pass)
{
    const struct outcome *outcome = &pass->outcome;
    const char *message = buffer_text(&outcome->message);
    if (outcome->state == STACK_UNAPPROVED) {
        record_event(pass->controller, pass->document->object, "Normal", outcome_reason(outcome),
                     message);
    } else if (outcome->state >= STACK_UNRESOLVED) {
        record_event(pass->controller, pass->document->object, "Warning", outcome_reason(outcome),
                     message);
        log_error(pass->controller->log, "failed",
                  json_pack("{s:s, s:s}", "stack", pass->stack, "reason", message));
    }
}

static bool write_status(struct pass *pass, struct error *err)
{
    struct document *document = pass->document;
    json_auto_t *status = status_for(document, &pass->outcome, &pass->standing);
    bool is_news =
        !json_same(json_at(status, "conditions"), json_at(document->object, "status.conditions"));
    if (!documents_set_status(pass->controller->documents, document, status, err))
        return false;
    if (is_news)
        announce_trouble(pass);
    return true;
}

static bool publish(struct pass *pass, struct error *err)
{
    if (is_being_deleted(pass->document->object) && pass->outcome.state == STACK_READY)
        return release_document(pass->controller, pass->document, err);
    if (write_status(pass, err))
        return true;
    if (err->kind != ERROR_INVALID && err->kind != ERROR_LIMIT)
        return false;

    /* An output that does not fit its schema must not leave the old status standing. */
    error_format_context(err, "its status cannot be stored");
    outcome_from_error(&pass->outcome, err);
    pass->outcome.report = NULL;
    json_decref(TAKE(pass->standing.own_conditions));
    pass->standing.are_conditions_whole = false;
    return write_status(pass, err);
}

static struct pause pause_after(const struct pass *pass, bool sees_all)
{
    int64_t resync_ms =
        pass->controller->options->resync_ms * (sees_all ? WATCHED_RESYNC_FACTOR : 1);
    switch (pass->outcome.state) {
    case STACK_READY:
    case STACK_UNAPPROVED:
    case STACK_ROLLED_BACK:
        return (struct pause){resync_ms, resync_ms, false};
    case STACK_WORKING:
    case STACK_WAITING:
    case STACK_TERMINATING:
    case STACK_ROLLING_BACK:
        if (sees_all)
            return WATCHED_WAIT;
        return (struct pause){FIRST_POLL_MS, LONGEST_POLL_MS,
                              .starts_over = json_array_size(pass->done) > 0};
    case STACK_SUSPENDED:
        return (struct pause){0};
    case STACK_UNRESOLVED:
    case STACK_FAILED:
        break;
    }
    /* One node's failure must not slow down the others. The engine paces what was refused. */
    bool is_polling = pass->outcome.report && pass->outcome.report->is_waiting && !sees_all;
    return is_polling ? (struct pause){RETRY_PAUSE.first_ms, LONGEST_POLL_MS, false} : RETRY_PAUSE;
}

/* A rollout wakes only the instances whose status shows another revision than they are to run, and
 * this pass may have changed that since. */
static bool has_fallen_behind(const struct pass *pass)
{
    const char *definition = pass->document->definition;
    json_auto_t *rollout =
        definition ? compiled_set_rollout(pass->controller->compiled_set, definition) : NULL;
    if (!rollout || json_same(rollout, pass->rollout))
        return false;
    AUTO_INSTANCE instance = instance_of(pass->document->object);
    return rollout_revision_for(rollout, &instance) != instance.revision;
}

struct pause reconcile_stack(struct controller *controller, const char *key,
                             struct document *document)
{
    struct kube_observer *observer = tracker_begin(controller->tracker, key);
    if (!document || (is_being_deleted(document->object) && !has_finalizer(document->object))) {
        tracker_end(observer);
        return (struct pause){0};
    }
    int64_t started_ms = clock_steady_ms();
    AUTO_FREE char *stack = stack_name_of(document);
    CLEANUP(pass_release)
    struct pass pass = {controller, document, observer, .stack = stack};
    source_choose_revision(&pass);
    bool is_current = advance(&pass) && !*controller->options->stop;
    struct error err;
    bool is_published = is_current && publish(&pass, &err);
    announce_changes(&pass);
    metrics_count_reconcile(controller->metrics, outcome_state(&pass.outcome),
                            clock_steady_ms() - started_ms);

    if (pass.outcome.state == STACK_READY)
        tracker_drop_contents(observer);
    bool sees_all = tracker_end(observer);
    if (pass.needs_another || has_fallen_behind(&pass))
        queue_add(controller->queue, key);
    if (is_published)
        return pause_after(&pass, sees_all);
    return is_current ? pause_after_failed_write(controller, document, &err) : RETRY_PAUSE;
}
