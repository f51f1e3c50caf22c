/* A definition is compiled, given its CRD and a revision, and has its instances served. Instances
 * are served for as long as the CRD exists, so that they can be deleted even when the definition is
 * gone. */
#include "base/json.h"
#include "base/text.h"
#include "controller/conditions.h"
#include "controller/definition/compile.h"
#include "controller/definition/graph_revisions.h"
#include "controller/definition/kinds.h"
#include "controller/events.h"
#include "controller/rollout/rollout.h"
#include "controller/rollout/steps.h"
#include "controller/served.h"
#include "kube/metadata.h"

#include <inttypes.h>
#include <sys/param.h>

#define CONDITION_ACCEPTED "GraphAccepted"
#define CONDITION_KIND "KindReady"
#define CONDITION_CONTROLLER "ControllerReady"
#define CONDITION_REVISIONS "GraphRevisionsResolved"

static const struct pause WAIT_PAUSE = {100, 10 * 1000, false};

/* One visit. It owns its members. */
struct visit {
    struct controller *controller;
    const char *name;
    struct document document; /* its object is NULL if the definition is gone */
    struct kinds kinds;
    json_t *revisions;
    json_t *status;
    struct compiled *served; /* the newest revision that was accepted; may be NULL */

    /* Each is ERROR_NONE if that part is in order. */
    struct error graph_fault;
    struct error kind_fault;
    struct error revision_fault;
    struct error controller_fault;
};

static void visit_release(struct visit *visit)
{
    document_release(&visit->document);
    json_decref(visit->kinds.crds);
    json_decref(visit->revisions);
    json_decref(visit->status);
    compiled_release(visit->served);
}

/* Neither says anything of the definition: the next visit will do. */
static bool is_passing(const struct error *fault)
{
    return fault->kind == ERROR_BUSY || fault->kind == ERROR_CONFLICT;
}

static void note(struct visit *visit, const char *type, const struct error *fault,
                 const char *reason, const char *bad_reason, const char *message)
{
    json_auto_t *errors = fault->kind ? json_pack("[o]", error_to_json(fault)) : NULL;
    AUTO_BUFFER described = {0};
    describe_errors(&described, errors);
    struct condition condition = {type, "True", reason, message};
    if (fault->kind)
        condition = (struct condition){type, is_passing(fault) ? "Unknown" : "False",
                                       is_passing(fault) ? "Pending" : bad_reason, described.data};
    condition_add(json_object_get(visit->status, "conditions"), visit->document.object, condition);
}

static bool is_compiled_from(const struct compiled *compiled, const json_t *object,
                             const json_t *spec, int64_t revision)
{
    if (!compiled || compiled->revision != revision)
        return false;
    const json_t *source = compiled->definition->document;
    json_auto_t *had = definition_guards(source), *has = definition_guards(object);
    return json_equal(json_at(source, "metadata.uid"), json_at(object, "metadata.uid")) &&
           json_equal(json_at(source, "spec"), spec) && json_equal(had, has);
}

static struct compiled *compile(struct visit *visit, int64_t revision)
{
    const json_t *object = visit->document.object;
    struct rollout_settings settings;
    if (!rollout_settings_read(object, &settings, &visit->graph_fault))
        return NULL;
    AUTO_COMPILED *known = compiled_set_definition(visit->controller->compiled_set, visit->name);
    if (is_compiled_from(known, object, json_at(object, "spec"), revision))
        return TAKE(known);

    json_auto_t *errors = json_array();
    struct project *project = compile_document(visit->controller, object, errors);
    AUTO_BUFFER message = {0};
    describe_errors(&message, project ? project_warnings(project) : errors);
    if (!project)
        condition_add(json_object_get(visit->status, "conditions"), object,
                      (struct condition){CONDITION_ACCEPTED, "False", "InvalidResourceGraph",
                                         buffer_text(&message)});
    else if (message.length)
        record_event(visit->controller, object, "Warning", "Accepted", message.data);
    return project ? compiled_definition(project, revision) : NULL;
}

/* Instances may have moved under kro since the stored rollout, which then says nothing of them. */
static void follow_newest(struct visit *visit)
{
    const json_t *newest = graph_revision_newest(visit->revisions);
    const json_t *former = json_object_get(visit->status, "rollout");
    int64_t number = graph_revision_number(newest);
    if (!newest || number == json_integer_at(former, "revision"))
        return;
    bool is_next = graph_revision_is_ours(newest) && number > json_integer_at(former, "revision");
    json_object_set_new(visit->status, "rollout", rollout_begin(is_next ? former : NULL, number));
    json_object_set_new(
        visit->status, "lastIssuedRevision",
        json_integer(MAX(number, json_integer_at(visit->status, "lastIssuedRevision"))));
}

/* A rollout that starts from nothing would move all at once. */
static bool check_rollout_is_stored(const struct visit *visit, struct error *err)
{
    const json_t *object = visit->document.object;
    if (!graph_revision_newest(visit->revisions) || json_at(object, "status.rollout") ||
        !kube_annotation(object, ANNOTATION_ROLLOUT))
        return true;
    error_format(err, ERROR_BUSY, "status.rollout has to be stored before a rollout can begin");
    return error_hint(err, "if this lasts, apply what \"stackctl install --crds\" prints");
}

static bool accept_edit(struct visit *visit)
{
    const json_t *object = visit->document.object;
    const json_t *newest = graph_revision_newest(visit->revisions);
    const json_t *last = json_array_get(visit->revisions, json_array_size(visit->revisions) - 1);
    bool is_issued =
        definition_specs_match(json_at(newest, "spec.snapshot.spec"), json_at(object, "spec"));
    int64_t issued = MAX(graph_revision_number(last),
                         (int64_t)json_integer_at(object, "status.lastIssuedRevision"));
    /* A revision that was deleted is made anew, so that numbers never go back. */
    is_issued &=
        graph_revision_number(newest) >= json_integer_at(object, "status.rollout.revision");
    int64_t number = is_issued ? graph_revision_number(newest) : issued + 1;

    AUTO_COMPILED *compiled = compile(visit, number);
    if (!compiled || (!is_issued && !check_rollout_is_stored(visit, &visit->revision_fault)) ||
        !kinds_ensure(&visit->kinds, compiled->definition, object,
                      rollout_keeps_older(object, number), &visit->kind_fault) ||
        (!is_issued && !graph_revision_issue(visit->controller, object, number, visit->revisions,
                                             &visit->revision_fault)))
        return false;
    visit->served = TAKE(compiled);
    visit->graph_fault.kind = visit->kind_fault.kind = visit->revision_fault.kind = ERROR_NONE;
    return true;
}

/* An edit that is refused leaves the instances with the revisions that they had. */
static void fall_back(struct visit *visit)
{
    const json_t *object = visit->document.object;
    const json_t *newest = graph_revision_newest(visit->revisions);
    json_auto_t *errors = json_array();
    visit->served = compiled_set_definition(visit->controller->compiled_set, visit->name);
    if (!newest || is_compiled_from(visit->served, object, json_at(newest, "spec.snapshot.spec"),
                                    graph_revision_number(newest)))
        return;
    struct compiled *former = graph_revision_compile(visit->controller, object, newest, errors);
    if (former) {
        compiled_release(visit->served);
        visit->served = former;
    }
}

static void note_all(struct visit *visit)
{
    if (!condition_find(json_object_get(visit->status, "conditions"), CONDITION_ACCEPTED))
        note(visit, CONDITION_ACCEPTED, &visit->graph_fault, "Valid", "InvalidResourceGraph",
             "resource graph and schema are valid");
    const struct compiled *served = visit->served;
    AUTO_FREE char *kind =
        text_format("kind %s has been accepted and ready", served ? served->definition->kind : "");
    AUTO_FREE char *revision =
        text_format("revision %" PRId64 " compiled and active", served ? served->revision : 0);
    if (served || visit->kind_fault.kind)
        note(visit, CONDITION_KIND, &visit->kind_fault, "Ready", "Failed", kind);
    if (served)
        note(visit, CONDITION_CONTROLLER, &visit->controller_fault, "Running", "UnderDeletion",
             "controller is running");
    if (served || visit->revision_fault.kind)
        note(visit, CONDITION_REVISIONS, &visit->revision_fault, "Resolved", "Failed", revision);
}

static void announce_refusal(const struct visit *visit, const json_t *before, const json_t *refusal)
{
    const json_t *known =
        condition_find(json_at(before, "status.conditions"), json_text_at(refusal, "type"));
    if (json_equal(json_at(known, "message"), json_at(refusal, "message")) ||
        is_being_deleted(before))
        return;
    record_event(visit->controller, before, "Warning", json_text_at(refusal, "reason"),
                 json_text_at(refusal, "message"));
    log_error(
        visit->controller->log, "definition refused",
        json_pack("{s:s, s:O}", "definition", visit->name, "reason", json_at(refusal, "message")));
}

static struct pause report(struct visit *visit)
{
    struct controller *controller = visit->controller;
    json_auto_t *before = json_share(visit->document.object);
    note_all(visit);
    const json_t *conditions = json_object_get(visit->status, "conditions");
    const json_t *refusal = condition_first(conditions, "False");
    bool is_pending = condition_first(conditions, "Unknown");
    json_object_set_new(visit->status, "state",
                        json_string(refusal || is_pending ? "Inactive" : "Active"));
    if (visit->served && condition_is_true(conditions, CONDITION_ACCEPTED))
        status_describe_graph(visit->status, visit->served->definition);

    struct pause pause;
    struct error err;
    if (!rollout_report(controller, &visit->document, visit->status, &pause, &err))
        return pause_after_failed_write(controller, &visit->document, &err);
    /* The rollout ignored whatever woke it before this status was stored. */
    AUTO_FREE char *key = rollout_key(visit->name);
    queue_add(controller->queue, key);
    if (refusal)
        announce_refusal(visit, before, refusal);
    if (is_pending || is_being_deleted(before))
        return WAIT_PAUSE;
    return refusal ? RETRY_PAUSE : (struct pause){0};
}

/* Instances may start at once, so they get the stored rollout along with the revision. */
static void activate(struct visit *visit)
{
    struct controller *controller = visit->controller;
    const json_t *object = visit->document.object;
    AUTO_COMPILED *known = compiled_set_definition(controller->compiled_set, visit->name);
    if (known == visit->served)
        return;
    bool is_same_revision = known && visit->served && known->revision == visit->served->revision;
    compiled_set_set_definition(controller->compiled_set, visit->name, visit->served);
    const json_t *stored = json_at(object, "status.rollout"),
                 *next = json_at(visit->status, "rollout");
    if (!known && visit->served)
        compiled_set_set_rollout(controller->compiled_set, object,
                                 json_at(next, "from") ? stored : next);
    if (!known || !visit->served || is_same_revision)
        documents_wake_instances(controller->documents, visit->name);
}

/* kro lets a definition go at once. Its instances can still be deleted afterwards. */
static bool may_leave(struct visit *visit)
{
    const struct controller_options *options = visit->controller->options;
    struct error *fault = &visit->controller_fault;
    return (options->is_as_kro || kinds_check_unused(&visit->kinds, fault)) &&
           (!options->deletes_crds || kinds_delete(&visit->kinds, fault));
}

static struct pause reconcile_present(struct visit *visit)
{
    struct controller *controller = visit->controller;
    struct error err;
    bool is_leaving = is_being_deleted(visit->document.object);
    if (is_leaving && !has_finalizer(visit->document.object))
        return (struct pause){0};
    if (is_leaving && may_leave(visit))
        return release_document(controller, &visit->document, &err)
                   ? (struct pause){0}
                   : pause_after_failed_write(controller, &visit->document, &err);
    if ((!is_leaving && !hold_document(controller, &visit->document, NULL, &err)) ||
        !graph_revisions_list(controller, visit->name, &visit->revisions, &err))
        return pause_after_failed_write(controller, &visit->document, &err);

    follow_newest(visit);
    if (!accept_edit(visit))
        fall_back(visit);
    if (visit->kind_fault.kind == ERROR_CONFLICT || visit->revision_fault.kind == ERROR_CONFLICT)
        return WAIT_PAUSE;
    follow_newest(visit);
    activate(visit);
    if (!kinds_serve(&visit->kinds, &err) && !visit->kind_fault.kind)
        visit->kind_fault = err;

    struct pause pause = report(visit);
    if (is_leaving ||
        graph_revisions_tidy(controller, visit->document.object, visit->revisions, &err))
        return pause;
    return pause_after_failed_write(controller, &visit->document, &err);
}

static json_t *lasting_status(const json_t *object)
{
    return json_pack("{s:[], s:O*, s:o*, s:O*}", "conditions", "lastIssuedRevision",
                     json_at(object, "status.lastIssuedRevision"), "rollout",
                     json_deep_copy(json_at(object, "status.rollout")), "instances",
                     json_at(object, "status.instances"));
}

struct pause reconcile_definition(struct controller *controller, const char *name)
{
    CLEANUP(visit_release)
    struct visit visit = {.controller = controller, .name = name, .kinds = {controller, name}};
    AUTO_FREE char *key = document_key(controller->definition_kind, NULL, name);
    bool exists = documents_get(controller->documents, key, &visit.document);
    visit.status = lasting_status(visit.document.object);
    struct error err;
    if (!kinds_list(&visit.kinds, &err)) {
        if (err.kind != ERROR_INVALID || !exists) {
            log_setback(controller->log, "cannot list CRDs", name, &err);
            return err.kind == ERROR_INVALID ? (struct pause){0} : RETRY_PAUSE;
        }
        error_format(&visit.kind_fault, ERROR_INVALID,
                     "its name is too long for the value of a label");
        return report(&visit);
    }
    if (exists)
        return reconcile_present(&visit);
    activate(&visit);
    return kinds_serve(&visit.kinds, &err) ? (struct pause){0} : RETRY_PAUSE;
}
