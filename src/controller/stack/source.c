#include "controller/stack/source.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "base/slot.h"
#include "base/text.h"
#include "controller/definition/compile.h"
#include "controller/definition/compiled.h"
#include "controller/definition/graph_revisions.h"
#include "controller/rollout/steps.h"
#include "controller/served.h"
#include "controller/stack/applyset.h"
#include "kube/metadata.h"

void source_release(struct source *source)
{
    stack_free_at(&source->instance);
    compiled_release(source->compiled);
    project_free_at(&source->project);
}

void source_choose_revision(struct pass *pass)
{
    const struct document *document = pass->document;
    struct standing *standing = &pass->standing;
    standing->is_as_kro = is_as_kro(pass->controller, document);
    if (!document->definition)
        return;
    AUTO_COMPILED *newest =
        compiled_set_definition(pass->controller->compiled_set, document->definition);
    standing->lacks_definition = !newest;
    AUTO_INSTANCE instance = instance_of(document->object);
    slot_take(&pass->rollout,
              compiled_set_rollout(pass->controller->compiled_set, document->definition));
    bool may_move = pass->rollout && (instance.state < INSTANCE_SUSPENDED || !instance.revision);
    standing->revision =
        may_move ? rollout_revision_for(pass->rollout, &instance) : instance.revision;
    standing->is_going_back = standing->revision == instance.revision
                                  ? instance.is_going_back
                                  : standing->revision < instance.revision;
    standing->has_own_conditions = status_has_own_conditions(document->object);
}

static json_t *without_unknown_fields(const json_t *value, const json_t *schema)
{
    const json_t *properties = json_object_get(schema, "properties");
    const json_t *rest = json_object_get(schema, "additionalProperties");
    bool is_open = rest || json_is_true(json_at(schema, "x-kubernetes-preserve-unknown-fields"));
    if (!schema || !(json_is_array(value) || json_is_object(value)))
        return json_share(value);
    json_t *known = json_is_array(value) ? json_array() : json_object();
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_append_new(
            known, without_unknown_fields(json_array_get(value, i), json_at(schema, "items")));
    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)value, name, member)
        if (is_open || json_object_get(properties, name))
            json_object_set_new(
                known, name,
                without_unknown_fields(member, json_object_get(properties, name) ?: rest));
    return known;
}

bool source_instantiate(struct source *source, const struct pass *pass, const json_t *object,
                        bool prunes, json_t *errors)
{
    const struct definition *definition = source->compiled->definition;
    json_auto_t *instance = document_for_compiler(object);
    if (!pass->standing.is_as_kro)
        remove_bookkeeping(instance, BOOKKEEPING_UNRELEASED);
    if (prunes)
        json_put(instance, "spec",
                 without_unknown_fields(json_at(instance, "spec"), definition->spec_schema));
    if (!definition_instantiate(definition, instance, &source->instance, errors))
        return false;
    source->stack = source->instance;
    return true;
}

static bool instantiate(const struct pass *pass, const json_t *object, int64_t revision,
                        struct source *source, json_t *errors)
{
    const struct document *document = pass->document;
    source->compiled = graph_revision_get(pass->controller, document->definition, revision, errors);
    if (!source->compiled)
        return false;
    const struct definition *definition = source->compiled->definition;
    AUTO_FREE char *group = kube_group_of(document->resource->api_version);
    if (!text_equal(definition->kind, document->resource->kind) ||
        !text_equal(definition->group, group)) {
        struct error err;
        error_format(&err, ERROR_ABSENT, "the ResourceGraphDefinition %s is of another kind now",
                     document->definition);
        json_array_append_new(errors, error_to_json(&err));
        return false;
    }
    /* Even the newest may find fields that the CRD keeps for older ones. */
    return source_instantiate(source, pass, object, json_at(pass->rollout, "from"), errors);
}

static bool compile(const struct pass *pass, struct source *source, json_t *errors)
{
    if (pass->document->definition)
        return instantiate(pass, pass->document->object, pass->standing.revision, source, errors);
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
    json_auto_t *concealed = secret_replace(source->stack->document, as_null, NULL);
    json_auto_t *instance = kube_copy(concealed);
    remove_bookkeeping(instance, BOOKKEEPING_UNRELEASED);
    return json_pack("{s[o], s{ss, sO*, sI}}", "documents", as_written(instance), "definition",
                     "name", definition->name, "generation",
                     json_at(definition->document, "metadata.generation"), "revision",
                     (json_int_t)source->compiled->revision);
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
        /* The first release recorded no revision. */
        int64_t revision = json_integer_at(snapshot, "definition.revision")
                               ?: json_integer_at(pass->rollout, "from") ?: pass->standing.revision;
        return instantiate(pass, document, revision, source, errors);
    }
    source->project = compile_snapshot(pass->controller, former, object, errors);
    source->stack = source->project ? project_stack(source->project, 0) : NULL;
    return source->stack;
}
