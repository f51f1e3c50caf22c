/* A definition is compiled, given its CRD, and has its instances served. Instances are served for
 * as long as the CRD exists, so that they can be deleted even when the definition is gone. */
#include "base/json.h"
#include "controller/compile.h"
#include "controller/compiled.h"
#include "controller/conditions.h"
#include "controller/events.h"
#include "controller/kinds.h"
#include "controller/served.h"
#include "graph/describe.h"
#include "graph/lifecycle.h"
#include "graph/manifest.h"

static const struct pause WAIT_PAUSE = {100, 10 * 1000, false};

/* One visit. It owns its members. */
struct visit {
    struct controller *controller;
    const char *name;
    struct document document; /* its object is NULL if the definition is gone */
    struct kinds kinds;
    struct compiled *compiled;
    bool is_new; /* `compiled` is not the one that instances have been using */
    json_t *conditions;
};

static void visit_release(struct visit *visit)
{
    document_release(&visit->document);
    json_decref(visit->kinds.crds);
    compiled_release(visit->compiled);
    json_decref(visit->conditions);
}

static bool note(struct visit *visit, const char *type, bool holds, const char *reason,
                 const char *message)
{
    condition_add(visit->conditions, visit->document.object,
                  (struct condition){type, holds ? "True" : "False", reason, message});
    return holds;
}

static bool is_compiled_from(const struct compiled *compiled, const json_t *object)
{
    const json_t *source = compiled ? compiled->definition->document : NULL;
    return json_equal(json_at(source, "metadata.uid"), json_at(object, "metadata.uid")) &&
           json_equal(json_at(source, "spec"), json_at(object, "spec")) &&
           json_same(manifest_annotation(source, ANNOTATION_DATA_LOSS),
                     manifest_annotation(object, ANNOTATION_DATA_LOSS));
}

static bool compile(struct visit *visit)
{
    visit->compiled = compiled_set_definition(visit->controller->compiled_set, visit->name);
    visit->is_new = !is_compiled_from(visit->compiled, visit->document.object);
    if (visit->is_new) {
        compiled_release(TAKE(visit->compiled));
        json_auto_t *errors = json_array();
        struct project *project =
            compile_document(visit->controller, visit->document.object, errors);
        if (!project) {
            AUTO_BUFFER message = {0};
            describe_errors(&message, errors);
            return note(visit, "GraphAccepted", false, "InvalidResourceGraph", message.data);
        }
        const json_t *warnings = project_warnings(project);
        AUTO_BUFFER message = {0};
        describe_errors(&message, warnings);
        if (json_array_size(warnings))
            record_event(visit->controller, visit->document.object, "Warning", "Accepted",
                         message.data);
        visit->compiled = compiled_definition(project);
    }
    return note(visit, "GraphAccepted", true, "Valid", "resource graph and schema are valid");
}

static bool note_error(struct visit *visit, const char *type, const struct error *err)
{
    json_auto_t *errors = json_pack("[o]", error_to_json(err));
    AUTO_BUFFER message = {0};
    describe_errors(&message, errors);
    return note(visit, type, false, "Failed", message.data);
}

static void activate(struct visit *visit, struct compiled *compiled)
{
    compiled_set_set_definition(visit->controller->compiled_set, visit->name, compiled);
    documents_wake_instances(visit->controller->documents, visit->name);
}

static json_t *with_ids(const json_t *names)
{
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(names); i++)
        json_array_append_new(list, json_pack("{s:O}", "id", json_array_get(names, i)));
    return list;
}

static void describe_graph(const struct definition *definition, json_t *status)
{
    json_auto_t *nodes = definition_describe(definition);
    json_t *order = json_array();
    json_t *resources = json_array();
    size_t index;
    json_t *node;
    json_array_foreach (nodes, index, node) {
        json_t *id = json_object_get(node, "id");
        const json_t *dependencies = json_object_get(node, "dependencies");
        json_array_append(order, id);
        if (json_array_size(dependencies))
            json_array_append_new(resources, json_pack("{s:O, s:o}", "id", id, "dependencies",
                                                       with_ids(dependencies)));
    }
    json_object_set_new(status, "topologicalOrder", order);
    json_object_set_new(status, "resources", resources);
}

static struct pause report(struct visit *visit, struct pause pause)
{
    const json_t *object = visit->document.object;
    condition_add_ready(visit->conditions, object);
    const json_t *ready = condition_find(visit->conditions, CONDITION_READY);
    bool is_ready = condition_is_true(visit->conditions, CONDITION_READY);
    bool is_news = !json_equal(
        json_at(ready, "message"),
        json_at(condition_find(json_at(object, "status.conditions"), CONDITION_READY), "message"));

    json_auto_t *status = json_pack("{s:s, s:O, s:O*}", "state", is_ready ? "Active" : "Inactive",
                                    "conditions", visit->conditions, "lastIssuedRevision",
                                    json_at(object, "status.lastIssuedRevision"));
    if (visit->compiled)
        describe_graph(visit->compiled->definition, status);
    struct error err;
    if (!documents_set_status(visit->controller->documents, &visit->document, status, &err))
        return pause_after_failed_write(visit->controller, &visit->document, &err);

    if (is_news && pause.first_ms == RETRY_PAUSE.first_ms) {
        record_event(visit->controller, visit->document.object, "Warning",
                     json_text_at(ready, "reason"), json_text_at(ready, "message"));
        log_error(visit->controller->log, "definition refused",
                  json_pack("{s:s, s:O}", "definition", visit->name, "reason",
                            json_at(ready, "message")));
    }
    return pause;
}

/* One that is refused leaves its instances with the last one that was accepted. */
static bool accept_definition(struct visit *visit)
{
    struct error err;
    if (!compile(visit))
        return false;
    if (!kinds_ensure(&visit->kinds, visit->compiled->definition, visit->document.object, &err))
        return note_error(visit, "KindReady", &err);
    if (visit->is_new)
        activate(visit, visit->compiled);
    return true;
}

static struct pause reconcile_present(struct visit *visit)
{
    struct controller *controller = visit->controller;
    struct error err, in_use, unserved;
    bool is_leaving = is_being_deleted(visit->document.object);
    if (is_leaving && !has_finalizer(visit->document.object))
        return (struct pause){0};
    if (is_leaving && kinds_check_unused(&visit->kinds, &in_use)) {
        if (!release_document(controller, &visit->document, &err))
            return pause_after_failed_write(controller, &visit->document, &err);
        return (struct pause){0};
    }
    if (!is_leaving && !hold_document(controller, &visit->document, NULL, &err))
        return pause_after_failed_write(controller, &visit->document, &err);

    bool is_accepted = accept_definition(visit);
    bool is_served = kinds_serve(&visit->kinds, &unserved);
    if (!is_accepted)
        return report(visit, is_leaving ? WAIT_PAUSE : RETRY_PAUSE);
    if (!is_served) {
        note_error(visit, "KindReady", &unserved);
        return report(visit, WAIT_PAUSE);
    }
    note(visit, "KindReady", true, "Ready", "the kind is served");
    if (is_leaving) {
        note(visit, "ControllerReady", false, "UnderDeletion", in_use.message);
        return report(visit, WAIT_PAUSE);
    }
    note(visit, "ControllerReady", true, "Running", "its instances are served");
    return report(visit, (struct pause){0});
}

struct pause reconcile_definition(struct controller *controller, const char *name)
{
    CLEANUP(visit_release)
    struct visit visit = {.controller = controller,
                          .name = name,
                          .kinds = {controller, name},
                          .conditions = json_array()};
    AUTO_FREE char *key = document_key(controller->definition_kind, NULL, name);
    bool exists = documents_get(controller->documents, key, &visit.document);
    struct error err;
    if (!kinds_list(&visit.kinds, &err)) {
        if (err.kind != ERROR_INVALID || !exists) {
            log_setback(controller->log, "cannot list CRDs", name, &err);
            return err.kind == ERROR_INVALID ? (struct pause){0} : RETRY_PAUSE;
        }
        note(&visit, "KindReady", false, "Failed", "its name is too long for the value of a label");
        return report(&visit, (struct pause){0});
    }
    if (exists)
        return reconcile_present(&visit);
    activate(&visit, NULL);
    return kinds_serve(&visit.kinds, &err) ? (struct pause){0} : RETRY_PAUSE;
}
