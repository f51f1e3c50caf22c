/* Sorts a project's documents by their roles, and makes its stacks. */
#include "base/json.h"
#include "base/words.h"
#include "graph/compile/internal.h"
#include "graph/manifest.h"

#define SERVER_FIELDS                                                                              \
    "uid resourceVersion generation creationTimestamp selfLink deletionTimestamp "                 \
    "deletionGracePeriodSeconds"

/* The documents that make up the stack of plain manifests. It borrows their values. */
struct manifests {
    struct document *items;
    size_t count;
};

static void add_local_input(struct project *project, const json_t *document)
{
    json_auto_t *wrapped = manifest_wrap_secret_data(document);
    json_t *input = manifest_editable(wrapped);
    if (json_is_blank(manifest_metadata(input, "namespace")))
        json_put(input, "metadata.namespace", json_string(project->namespace));
    json_array_append_new(project->local_inputs, input);
}

/* A restored input may hold the very policy that was given beside it. */
static bool has_policy(const struct project *project, const json_t *policy)
{
    for (size_t i = 0; i < json_array_size(project->policies); i++)
        if (json_equal(json_array_get(project->policies, i), policy))
            return true;
    return false;
}

static void learn_document(struct project *project, const struct document *document,
                           struct diagnostics *diagnostics)
{
    if (manifest_is(document->value, CRD_GROUP, "CustomResourceDefinition"))
        project_learn_crd(project, document->value);
    if (document->role == DOCUMENT_DEFINITION)
        project_learn_definition(project, document, diagnostics);
    else if (document->role == DOCUMENT_POLICY && !has_policy(project, document->value))
        json_array_append(project->policies, document->value);
    else if (document->role == DOCUMENT_LOCAL)
        add_local_input(project, document->value);
}

static void add_stack(struct project *project, const struct blueprint *blueprint,
                      const struct document *document, struct diagnostics *diagnostics)
{
    struct stack *stack = stack_new(blueprint, document, diagnostics);
    if (!stack)
        return;
    *APPEND(project->stacks, project->stack_count) = stack;
    stack_warn_of_plain_secrets(project, stack);
}

static struct blueprint *add_blueprint(struct project *project, const struct document *document)
{
    return *APPEND(project->blueprints, project->blueprint_count) =
               blueprint_new(project, document);
}

static void drop_server_fields(struct document *document)
{
    json_t *manifest = manifest_editable(document->value);
    json_t *metadata = json_object_get(manifest, "metadata"), *member;
    const char *key;
    void *next;
    json_object_foreach_safe (metadata, next, key, member)
        if (text_is_one_of(key, SERVER_FIELDS))
            json_object_del(metadata, key);
    json_decref(document->value);
    document->value = manifest;
}

static char *nearest_defined_kind(const struct project *project, const char *kind)
{
    AUTO_BUFFER kinds = {0};
    buffer_add_text(&kinds, "ResourceGraph ResourceGraphDefinition StackPolicy");
    for (size_t i = 0; i < project->definition_count; i++)
        buffer_printf(&kinds, " %s", project->definitions[i]->definition.kind);
    for (size_t i = 0; i < project->spare_count; i++)
        if (project->spare_definitions[i])
            buffer_printf(&kinds, " %s", project->spare_definitions[i]->definition.kind);
    return words_nearest(kind, buffer_text(&kinds));
}

static bool resembles(const json_t *manifest, const struct blueprint *blueprint, size_t distance)
{
    struct suggestion suggestion = {.word = json_text_at(manifest, "kind")};
    if (blueprint &&
        api_is_in_group(json_text_at(manifest, "apiVersion"), blueprint->definition.group))
        suggestion_offer(&suggestion, blueprint->definition.kind);
    return suggestion.best && suggestion.distance <= distance;
}

/* `kind: worker` beside a definition of Worker is a slip, not a manifest for the cluster. The user
 * may never have heard of a fallback, so there only the case may differ. */
static bool is_meant_as_instance(const struct project *project, const json_t *manifest)
{
    for (size_t i = 0; i < project->definition_count; i++)
        if (resembles(manifest, project->definitions[i], 1))
            return true;
    for (size_t i = 0; i < project->spare_count; i++)
        if (resembles(manifest, project->spare_definitions[i], 0))
            return true;
    return api_is_in_group(json_text_at(manifest, "apiVersion"), STACKCTL_GROUP);
}

static void refuse_manifest(const struct project *project, const json_t *manifest,
                            struct reporter reporter)
{
    const char *api_version = json_text_at(manifest, "apiVersion");
    const char *kind = json_text_at(manifest, "kind");
    AUTO_FREE char *nearest = nearest_defined_kind(project, kind);
    struct error err;

    error_format(&err, ERROR_INVALID, "no definition of the kind %s in %s was given", kind,
                 api_version);
    if (manifest_is(manifest, KRO_GROUP, "ResourceGroup")) {
        error_format_hint(&err, "kro has renamed this kind to ResourceGraphDefinition");
    } else if (text_equal(nearest, kind)) {
        error_format_hint(&err, "there is a %s in another group; check the apiVersion", kind);
    } else if (nearest) {
        error_format_hint(&err, "did you mean \"%s\"?", nearest);
    } else if (api_is_in_group(api_version, KRO_GROUP) ||
               api_is_in_group(api_version, STACKCTL_GROUP)) {
        error_format_hint(&err, "add its ResourceGraphDefinition with -f");
    } else {
        error_format(&err, ERROR_INVALID, "this %s belongs to no stack", kind);
        error_format_hint(&err, "give --name NAME to make a stack of the plain manifests, or add "
                                "the kind's definition with -f");
    }
    error_place(&err, origin_locate(reporter.origin, "kind"));
    report(reporter, "", &err);
}

static void place_document(struct project *project, struct document *document,
                           struct manifests *manifests, struct diagnostics *diagnostics)
{
    struct reporter reporter = {diagnostics, document->origin, NULL};
    const char *api_version = json_text_at(document->value, "apiVersion");
    const struct blueprint *definition =
        document->role == DOCUMENT_OTHER
            ? project_find_definition(project, api_version, json_text_at(document->value, "kind"),
                                      reporter)
            : NULL;
    size_t known_errors = diagnostics->count;

    /* Only now is it known whether it is an instance. */
    if (document->role == DOCUMENT_OTHER && document->origin.file)
        document_include_files(document, definition, diagnostics);
    if (definition) {
        project_apply_settings(project, document, diagnostics);
        if (diagnostics->count == known_errors)
            add_stack(project, definition, document, diagnostics);
    } else if (document->role == DOCUMENT_RESOURCE_GRAPH) {
        project_apply_settings(project, document, diagnostics);
        struct blueprint *blueprint = add_blueprint(project, document);
        blueprint_compile_graph(project, blueprint, diagnostics);
        add_stack(project, blueprint, document, diagnostics);
    } else if (document->role == DOCUMENT_OTHER &&
               (!project->name || is_meant_as_instance(project, document->value))) {
        refuse_manifest(project, document->value, reporter);
    } else if (project->name &&
               (document->role == DOCUMENT_OTHER || document->role == DOCUMENT_CRD)) {
        drop_server_fields(document);
        *APPEND(manifests->items, manifests->count) = *document;
    }
}

static void make_stacks(struct project *project, struct diagnostics *diagnostics)
{
    struct manifests manifests = {0};
    for (size_t i = 0; i < project->document_count; i++)
        place_document(project, &project->documents[i], &manifests, diagnostics);
    if (!manifests.count)
        return;
    struct blueprint *blueprint = add_blueprint(project, NULL);
    blueprint_compile_manifests(project, blueprint, manifests.items, manifests.count, diagnostics);
    add_stack(project, blueprint, NULL, diagnostics);
    free(manifests.items);
}

bool project_compile(struct project *project, json_t *errors)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    project_check_secrets(project, &diagnostics);
    for (size_t i = 0; i < project->document_count && !project->is_restored; i++)
        if (project->documents[i].role != DOCUMENT_OTHER)
            document_include_files(&project->documents[i], false, &diagnostics);
    project_convert_templates(project, &diagnostics);
    if (diagnostics.count)
        return project_tell(project, &diagnostics, errors);

    for (size_t i = 0; i < project->document_count; i++)
        learn_document(project, &project->documents[i], &diagnostics);
    for (size_t i = 0; i < project->definition_count; i++)
        if (project->definitions[i]->state == BLUEPRINT_NEW)
            blueprint_compile_definition(project, project->definitions[i], &diagnostics);
    make_stacks(project, &diagnostics);
    project_order_stacks(project, &diagnostics);

    /* A file that could not be read has been reported, and may have held what a setting names. */
    bool is_all_read = !json_array_size(project->unread_files);
    if (is_all_read)
        project_check_settings(project, &diagnostics);
    return project_tell(project, &diagnostics, errors) && is_all_read;
}
