/* These only read a definition's status and set its annotations, as kubectl could. */
#include "base/digest.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/services.h"
#include "cli/view/grid.h"
#include "cli/view/values.h"
#include "controller/conditions.h"
#include "controller/rollout/steps.h"
#include "kube/client.h"
#include "kube/metadata.h"
#include "kube/resource.h"

/* Owns its members. */
struct target {
    struct kube *kube;
    char *path;
    json_t *definition;
};

#define AUTO_TARGET CLEANUP(target_release) struct target

static void target_release(struct target *target)
{
    kube_free(target->kube);
    free(target->path);
    json_decref(target->definition);
}

static bool target_open(struct target *target, struct invocation *invocation)
{
    const char *name = arguments_operand(&invocation->arguments, 0);
    services_prepare_network(&invocation->arguments);
    *target = (struct target){services_new_kube(&invocation->arguments),
                              .path = kube_path(&kube_definitions, NULL, name)};
    struct error err;
    if (!kube_get(target->kube, &(struct kube_request){.path = target->path}, &target->definition,
                  &err))
        return invocation_fail(invocation, &err);
    if (!*name || !target->definition)
        return invocation_refuse(invocation, ERROR_ABSENT, "kubectl get rgd lists them",
                                 "there is no ResourceGraphDefinition \"%s\"", name);
    json_object_set_new(invocation->result, "definition", json_string(name));
    return json_at(target->definition, "status.rollout") ||
           invocation_refuse(invocation, ERROR_ABSENT,
                             "check that the controller runs, and has accepted the definition",
                             "%s has no revision yet", name);
}

static void write_counts(struct page *page, const json_t *rows)
{
    AUTO_GRID grid = {0};
    grid_add(&grid, "REVISION", "READY", "IN PROGRESS", "AWAITING APPROVAL", "FAILED", "SUSPENDED",
             "DELETING", "PINNED");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        char *cells[INSTANCE_STATE_COUNT + 2];
        for (size_t cell = 0; cell < COUNT_OF(cells); cell++) {
            const char *member = cell == 0                     ? "revision"
                                 : cell > INSTANCE_STATE_COUNT ? "pinned"
                                                               : instance_state_name(cell - 1);
            json_int_t count = json_integer_at(row, member);
            cells[cell] = count ? text_format("%" JSON_INTEGER_FORMAT, count) : text_copy("-");
        }
        grid_add_cells(&grid, (const char *const *)cells, COUNT_OF(cells));
        for (size_t cell = 0; cell < COUNT_OF(cells); cell++)
            free(cells[cell]);
    }
    page_end_line(page);
    grid_write(&grid, page);
}

static void write_rollout(struct page *page, const char *name, const json_t *status)
{
    const json_t *rollout = json_object_get(status, "rollout");
    page_add(page, STYLE_BOLD, "%s, revision %" JSON_INTEGER_FORMAT ": ", name,
             json_integer_at(rollout, "revision"));
    page_add(page,
             rollout_is(rollout, PHASES_STOPPED)   ? STYLE_RED
             : rollout_is(rollout, PHASE_COMPLETE) ? STYLE_GREEN
                                                   : STYLE_YELLOW,
             "%s", value_text(rollout, "phase"));
    if (json_at(rollout, "step"))
        page_add(page, STYLE_PLAIN, " at step %" JSON_INTEGER_FORMAT " of %" JSON_INTEGER_FORMAT,
                 json_integer_at(rollout, "step"), json_integer_at(rollout, "steps"));
    page_end_line(page);
    const json_t *faults = json_object_get(rollout, "haltedBy");
    if (!faults && !rollout_is(rollout, PHASE_COMPLETE))
        page_line(page, STYLE_PLAIN, "  %s", value_text(rollout, "message"));
    for (size_t i = 0; i < json_array_size(faults); i++)
        page_line(page, STYLE_PLAIN, "  %s: %s", value_text(json_array_get(faults, i), "name"),
                  value_text(json_array_get(faults, i), "reason"));
    if (!json_is_blank(json_at(status, "instances.revisions")))
        write_counts(page, json_at(status, "instances.revisions"));
}

static bool show_status(struct invocation *invocation)
{
    AUTO_TARGET target;
    if (!target_open(&target, invocation))
        return false;
    const json_t *status = json_object_get(target.definition, "status");
    const json_t *rollout = json_object_get(status, "rollout");
    json_object_set(invocation->result, "rollout", (json_t *)rollout);
    json_object_set(invocation->result, "instances", json_object_get(status, "instances"));
    write_rollout(&invocation->out, kube_name(target.definition), status);

    bool is_current = conditions_are_current(target.definition);
    bool is_refused = is_current && !value_is(status, "state", "Active");
    if (!is_current)
        invocation_warn(invocation, "the controller has not yet seen the last edit");
    if (is_refused)
        invocation_warn(
            invocation, "the last edit is not accepted: %s",
            value_text(condition_find(json_at(status, "conditions"), CONDITION_READY), "message"));
    invocation->signals_changes =
        arguments_has(&invocation->arguments, FLAG_DETAILED_EXITCODE) &&
        (!is_current || is_refused || !rollout_is(rollout, PHASE_COMPLETE));
    return true;
}

/* Takes `annotations`, in which null removes one. */
static bool annotate(const struct target *target, struct invocation *invocation,
                     json_t *annotations, const char *result)
{
    json_auto_t *patch = json_pack("{s:{s:o}}", "metadata", "annotations", annotations);
    struct kube_request request = {.method = "PATCH",
                                   .path = target->path,
                                   .query = "fieldManager=" KUBE_FIELD_MANAGER "-rollout",
                                   .body = patch,
                                   .content_type = KUBE_MERGE_PATCH};
    struct error err;
    if (!kube_call(target->kube, &request, NULL, &err))
        return invocation_fail(invocation, &err);
    json_object_set(invocation->result, "annotations", annotations);
    page_line(&invocation->out, STYLE_PLAIN, "The rollout of %s %s.", kube_name(target->definition),
              result);
    return true;
}

static bool pause_rollout(struct invocation *invocation)
{
    AUTO_TARGET target;
    return target_open(&target, invocation) &&
           annotate(&target, invocation, json_pack("{s:s}", ANNOTATION_ROLLOUT_PAUSED, "true"),
                    "is paused");
}

static bool resume_rollout(struct invocation *invocation)
{
    AUTO_TARGET target;
    AUTO_FREE char *token = random_hex(4);
    return target_open(&target, invocation) &&
           annotate(&target, invocation,
                    json_pack("{s:n, s:n, s:s}", ANNOTATION_ROLLOUT_PAUSED, ANNOTATION_ROLLOUT_UNDO,
                              ANNOTATION_ROLLOUT_RESUME, token),
                    "is resumed");
}

static bool undo_rollout(struct invocation *invocation)
{
    AUTO_TARGET target;
    if (!target_open(&target, invocation))
        return false;
    const json_t *rollout = json_at(target.definition, "status.rollout");
    if (!conditions_are_current(target.definition))
        return invocation_refuse(invocation, ERROR_BUSY, "try again once it has",
                                 "the controller has not yet seen the last edit");
    if (!json_at(rollout, "from"))
        return invocation_refuse(invocation, ERROR_REFUSED, NULL,
                                 "%s has no earlier revision to go back to",
                                 kube_name(target.definition));
    AUTO_FREE char *result = text_format("goes back to revision %" JSON_INTEGER_FORMAT,
                                         json_integer_at(rollout, "from"));
    json_t *number = json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_at(rollout, "revision"));
    return annotate(&target, invocation, json_pack("{s:o}", ANNOTATION_ROLLOUT_UNDO, number),
                    result);
}

const struct command rollout_status_command = {
    .name = "rollout status",
    .summary = "Show how far a definition's last edit has come",
    .operands = "NAME",
    .description = "Shows the step, the instances on each revision, and those that halted the "
                   "rollout. With --detailed-exitcode, the exit status is 2 until it is complete.",
    .examples = "stackctl rollout status webapp",
    .flags = TAKES(DETAILED_EXITCODE),
    .run = show_status,
};

const struct command rollout_pause_command = {
    .name = "rollout pause",
    .summary = "Stop moving a definition's instances",
    .operands = "NAME",
    .description = "Each instance stays on the revision that it has, through later edits too, "
                   "until you resume. It sets the annotation " ANNOTATION_ROLLOUT_PAUSED ".",
    .examples = "stackctl rollout pause webapp",
    .run = pause_rollout,
};

const struct command rollout_resume_command = {
    .name = "rollout resume",
    .summary = "Go on with a rollout that is paused, halted or undone",
    .operands = "NAME",
    .description = "A rollout that has gone back starts again at its first step. It sets the "
                   "annotation " ANNOTATION_ROLLOUT_RESUME ", and removes those of pause and undo.",
    .examples = "stackctl rollout resume webapp",
    .run = resume_rollout,
};

const struct command rollout_undo_command = {
    .name = "rollout undo",
    .summary = "Take a definition's instances back to the revision before",
    .operands = "NAME",
    .description = "All go back at once to the last revision that was rolled out in full, and "
                   "retain any object that holds data. The definition's spec stays as it is. It "
                   "sets the annotation " ANNOTATION_ROLLOUT_UNDO ".",
    .examples = "stackctl rollout undo webapp",
    .run = undo_rollout,
};
