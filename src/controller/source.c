#include "controller/source.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "controller/compile.h"
#include "controller/compiled.h"
#include "kube/metadata.h"

void source_release(struct source *source)
{
    stack_free_at(&source->instance);
    compiled_release(source->compiled);
    project_free_at(&source->project);
}

static bool instantiate(const struct pass *pass, const json_t *object, struct source *source,
                        json_t *errors)
{
    const struct document *document = pass->document;
    source->compiled =
        compiled_set_definition(pass->controller->compiled_set, document->definition);
    const struct definition *definition = source->compiled ? source->compiled->definition : NULL;
    AUTO_FREE char *group = kube_group_of(document->resource->api_version);
    if (!definition || !text_equal(definition->kind, document->resource->kind) ||
        !text_equal(definition->group, group)) {
        struct error err;
        error_format(&err, ERROR_ABSENT,
                     "the ResourceGraphDefinition %s is missing or not accepted",
                     document->definition);
        json_array_append_new(errors, error_to_json(&err));
        return false;
    }
    json_auto_t *instance = document_for_compiler(object);
    if (!definition_instantiate(definition, instance, &source->instance, errors))
        return false;
    source->stack = source->instance;
    return true;
}

static bool compile(const struct pass *pass, struct source *source, json_t *errors)
{
    if (pass->document->definition)
        return instantiate(pass, pass->document->object, source, errors);
    source->project = compile_document(pass->controller, pass->document->object, errors);
    source->stack = source->project ? project_stack(source->project, 0) : NULL;
    return source->stack;
}

bool source_resolve(struct source *source, struct pass *pass)
{
    json_auto_t *errors = json_array();
    if (compile(pass, source, errors))
        return true;
    outcome_from_errors(&pass->outcome, STACK_UNRESOLVED, errors);
    return false;
}

bool source_try_resolve(struct source *source, const struct pass *pass)
{
    json_auto_t *errors = json_array();
    return compile(pass, source, errors);
}

json_t *source_known_annotations(const struct pass *pass)
{
    CLEANUP(source_release) struct source source = {0};
    if (source_try_resolve(&source, pass))
        return stack_known_annotations(source.stack);

    /* Whatever else is wrong with the document, the policies that it spells out still hold. */
    const json_t *object = pass->document->object;
    json_auto_t *defaults = json_share(json_at(object, "metadata.annotations")) ?: json_object();
    json_t *known = json_pack("{s:O}", "", defaults);
    const json_t *nodes = pass->document->definition ? NULL : json_at(object, "spec.resources");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        const char *id = json_text_at(node, "id");
        if (id && *id)
            json_object_set_new(
                known, id, json_overlay(defaults, json_at(node, "template.metadata.annotations")));
    }
    return known;
}

static json_t *as_null(const json_t *secret, void *context)
{
    return json_null();
}

/* Without what the API server changes at every write. */
static json_t *as_written(const json_t *document)
{
    return json_pack("{sO, sO, s{sO*, sO*, sO*, sO*}, sO*}", "apiVersion",
                     json_at(document, "apiVersion"), "kind", json_at(document, "kind"), "metadata",
                     "name", json_at(document, "metadata.name"), "namespace",
                     json_at(document, "metadata.namespace"), "labels",
                     json_at(document, "metadata.labels"), "annotations",
                     json_at(document, "metadata.annotations"), "spec", json_at(document, "spec"));
}

json_t *source_snapshot(const struct source *source)
{
    if (source->project) {
        json_t *snapshot = project_inputs(source->project);
        json_put(snapshot, "documents",
                 json_pack("[o]", as_written(json_at(snapshot, "documents[0]"))));
        return snapshot;
    }
    const struct definition *definition = source->compiled->definition;
    json_auto_t *instance = secret_replace(source->stack->document, as_null, NULL);
    return json_pack("{s[o], s{ss, sO*}}", "documents", as_written(instance), "definition", "name",
                     definition->name, "generation",
                     json_at(definition->document, "metadata.generation"));
}

/* A snapshot has null for each secret, and the present value has to do. */
static json_t *with_secrets_of(const json_t *stored, const json_t *present)
{
    if (json_is_null(stored) && present)
        return json_share(present);
    json_t *filled = json_copy((json_t *)stored);
    for (size_t i = 0; i < json_array_size(stored); i++)
        json_array_set_new(filled, i,
                           with_secrets_of(json_array_get(stored, i), json_array_get(present, i)));
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)stored, key, member)
        json_object_set_new(filled, key, with_secrets_of(member, json_object_get(present, key)));
    return filled;
}

bool source_restore(struct source *source, const struct pass *pass, const json_t *snapshot,
                    json_t *errors)
{
    const json_t *object = pass->document->object;
    json_auto_t *former = json_deep_copy(snapshot);
    json_t *document = json_at(former, "documents[0]");
    json_put(document, "metadata.uid", json_share(json_at(object, "metadata.uid")));
    if (pass->document->definition) {
        json_put(document, "spec",
                 with_secrets_of(json_at(document, "spec"), json_at(object, "spec")));
        return instantiate(pass, document, source, errors);
    }
    source->project = compile_snapshot(pass->controller, former, object, errors);
    source->stack = source->project ? project_stack(source->project, 0) : NULL;
    return source->stack;
}
