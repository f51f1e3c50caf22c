#include "controller/rollout/rollout.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "controller/conditions.h"
#include "controller/definition/compiled.h"
#include "controller/events.h"
#include "controller/rollout/steps.h"
#include "controller/served.h"
#include "kube/metadata.h"

#include <sys/param.h>

static const struct pause CONFLICT_PAUSE = {50, 1000, false};

static bool is_staged(const json_t *definition)
{
    struct rollout_settings settings;
    return !rollout_settings_read(definition, &settings, &(struct error){0}) ||
           settings.step_count || settings.is_paused;
}

bool rollout_keeps_older(const json_t *definition, int64_t newest)
{
    const json_t *rollout = json_at(definition, "status.rollout");
    if (json_integer_at(definition, "status.instances.pinned"))
        return true;
    if (json_integer_at(rollout, "revision") == newest)
        return !rollout_is(rollout, PHASE_COMPLETE);
    return is_staged(definition);
}

static void add_conditions(json_t *status, const json_t *definition)
{
    const json_t *rollout = json_object_get(status, "rollout");
    json_t *conditions = json_object_get(status, "conditions");
    bool is_complete = rollout_is(rollout, PHASE_COMPLETE);
    bool is_stopped = rollout_is(rollout, PHASES_STOPPED);
    bool is_accepted =
        condition_is_true(conditions, "GraphAccepted") && !condition_first(conditions, "False");
    AUTO_FREE char *message =
        text_format("revision %" JSON_INTEGER_FORMAT ": %s", json_integer_at(rollout, "revision"),
                    json_text_at(rollout, "message") ?: "");
    struct condition rolled_out = {CONDITION_ROLLED_OUT,
                                   is_stopped    ? "False"
                                   : is_complete ? "True"
                                                 : "Unknown",
                                   json_text_at(rollout, "phase"), message};
    if (!is_accepted)
        rolled_out = (struct condition){CONDITION_ROLLED_OUT, "False", "NotAccepted",
                                        "the last edit was not accepted"};

    /* A rollout that is under way is healthy, so Ready hears only of one that has stopped. */
    bool is_shown = rollout && (!is_complete || is_staged(definition));
    if (is_shown && is_stopped)
        condition_add(conditions, definition, rolled_out);
    condition_add_ready(conditions, definition);
    if (is_shown && !is_stopped)
        condition_add(conditions, definition, rolled_out);
}

static void announce(const struct controller *controller, const json_t *definition,
                     const json_t *before, const json_t *after)
{
    if (!json_at(after, "from") || (json_same(json_at(before, "phase"), json_at(after, "phase")) &&
                                    json_same(json_at(before, "step"), json_at(after, "step"))))
        return;
    AUTO_FREE char *reason = text_format("Rollout%s", json_text_at(after, "phase"));
    AUTO_FREE char *message =
        text_format("revision %" JSON_INTEGER_FORMAT ": %s", json_integer_at(after, "revision"),
                    json_text_at(after, "message"));
    record_event(controller, definition, rollout_is(after, PHASES_STOPPED) ? "Warning" : "Normal",
                 reason, message);
    log_info(controller->log, "rollout",
             json_pack("{s:s, s:O, s:O, s:O*, s:O}", "definition", kube_name(definition),
                       "revision", json_at(after, "revision"), "phase", json_at(after, "phase"),
                       "step", json_at(after, "step"), "reason", json_at(after, "message")));
}

/* With a faulty annotation, or a part of the instances, it stays as it is. */
static int64_t advance(struct controller *controller, const json_t *definition, json_t *status)
{
    json_t *rollout = json_object_get(status, "rollout");
    AUTO_INSTANCES instances = {0};
    struct rollout_settings settings;
    if (!documents_instances(controller->documents, kube_name(definition), &instances))
        return 0;
    json_object_set_new(status, "instances", instances_count(&instances));
    if (!rollout || !rollout_settings_read(definition, &settings, &(struct error){0}))
        return 0;
    return rollout_advance(rollout, &settings, &instances, clock_wall_ms());
}

bool rollout_report(struct controller *controller, struct document *definition, json_t *status,
                    struct pause *pause, struct error *err)
{
    json_auto_t *before = json_share(definition->object);
    const char *name = kube_name(before);
    int64_t due_ms = advance(controller, before, status);
    add_conditions(status, before);
    if (!documents_set_status(controller->documents, definition, status, err))
        return false;

    const json_t *rollout = json_object_get(status, "rollout");
    if (compiled_set_set_rollout(controller->compiled_set, definition->object, rollout))
        documents_wake_behind(controller->documents, name, rollout);
    announce(controller, before, json_at(before, "status.rollout"), rollout);

    /* The CRD keeps the fields of older revisions only while they are in use. */
    int64_t newest = json_integer_at(rollout, "revision");
    AUTO_FREE char *key = document_key(controller->definition_kind, NULL, name);
    if (rollout && rollout_keeps_older(before, newest) &&
        !rollout_keeps_older(definition->object, newest))
        queue_add(controller->queue, key);

    int64_t wait_ms = due_ms ? MAX(due_ms - clock_wall_ms(), 1) : 0;
    *pause = (struct pause){wait_ms, wait_ms, true};
    return true;
}

struct pause reconcile_rollout(struct controller *controller, const char *name)
{
    AUTO_FREE char *key = document_key(controller->definition_kind, NULL, name);
    AUTO_DOCUMENT definition = {0};
    /* After an edit, the definition's own visit comes first. */
    if (!documents_get(controller->documents, key, &definition) ||
        !conditions_are_current(definition.object))
        return (struct pause){0};

    json_auto_t *status = json_deep_copy(json_object_get(definition.object, "status"));
    condition_remove(json_object_get(status, "conditions"), CONDITION_ROLLED_OUT);
    condition_remove(json_object_get(status, "conditions"), CONDITION_READY);
    struct pause pause;
    struct error err;
    if (rollout_report(controller, &definition, status, &pause, &err))
        return pause;
    return err.kind == ERROR_CONFLICT ? CONFLICT_PAUSE
                                      : pause_after_failed_write(controller, &definition, &err);
}
