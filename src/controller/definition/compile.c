#include "controller/definition/compile.h"

#include "base/json.h"
#include "base/text.h"
#include "graph/rollout.h"
#include "kube/metadata.h"

#include <string.h>

json_t *document_for_compiler(const json_t *object)
{
    json_t *document = kube_copy(object);
    json_object_del(document, "status");
    kube_remove_marks(document);
    kube_set_metadata(document, "annotations", APPROVE_ANNOTATION, NULL);
    return document;
}

json_t *definition_guards(const json_t *definition)
{
    static const char *const names[] = {ANNOTATION_DATA_LOSS, ANNOTATION_ON_FAILURE,
                                        ANNOTATION_APPROVAL};
    json_t *guards = json_object();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        json_object_set_new(guards, names[i], json_string(kube_annotation(definition, names[i])));
    return guards;
}

/* A schema that we have kept may be older than the CRD that the document was written for. */
static void forget_custom_schemas(struct kube *kube, const json_t *object)
{
    size_t index;
    json_t *node;
    json_array_foreach (json_at(object, "spec.resources"), index, node) {
        AUTO_FREE char *group = kube_group_of(json_text_at(node, "template.apiVersion")
                                                  ?: json_text_at(node, "externalRef.apiVersion")
                                                  ?: "");
        if (strchr(group, '.'))
            kube_forget_group(kube, group);
    }
}

struct project *compile_document(const struct controller *controller, const json_t *object,
                                 json_t *errors)
{
    struct project_options options = {.catalog = &controller->registry.catalog,
                                      .keeps_nested_instances = true,
                                      .defers_missing_fields = controller->options->is_as_kro &&
                                                               json_at(object, "spec.schema")};
    CLEANUP(project_free_at) struct project *project = project_new(&options);
    json_auto_t *document = document_for_compiler(object);
    if (project_add_document(project, document, errors) && project_compile(project, errors))
        return TAKE(project);
    forget_custom_schemas(controller->kube, object);
    return NULL;
}

struct project *compile_snapshot(const struct controller *controller, const json_t *snapshot,
                                 const json_t *lender, json_t *errors)
{
    struct project_options options = {.catalog = &controller->registry.catalog,
                                      .keeps_nested_instances = true};
    CLEANUP(project_free_at) struct project *project = project_new(&options);
    bool is_compiled = project_add_document(project, lender, errors) &&
                       project_restore_inputs(project, snapshot, NULL, errors) &&
                       project_compile(project, errors);
    return is_compiled && project_stack_count(project) == 1 ? TAKE(project) : NULL;
}
