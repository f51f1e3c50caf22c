/* Sorts a project's documents by their roles, and makes its stacks. */
#include "graph/base/json.h"
#include "graph/base/words.h"
#include "graph/compile/internal.h"
#include "graph/manifest.h"

#include <string.h>

#define SERVER_FIELDS                                                                              \
    "uid resourceVersion generation creationTimestamp selfLink deletionTimestamp "                 \
    "deletionGracePeriodSeconds"

/* The documents that make up the stack of plain manifests. It borrows their values. */
struct manifests {
    struct document *items;
    size_t count;
};

static void add_settings(struct project *project, const json_t *texts, bool is_secret)
{
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        const char *equals = strchrnul(text, '=');
        *APPEND(project->settings, project->setting_count) = (struct setting){
            .path = text_copy_part(text, (size_t)(equals - text)),
            .value = *equals ? text_copy(equals + 1) : NULL,
            .is_secret = is_secret,
        };
    }
}

struct project *project_new(const struct project_options *options)
{
    struct project *project = NEW(struct project);
    *project = (struct project){
        .catalog = options->catalog,
        .namespace = text_mend_utf8(options->namespace ? options->namespace : "default"),
        .scope = options->scope ? text_copy(options->scope) : NULL,
        .name = options->name ? text_copy(options->name) : NULL,
        .keeps_nested_instances = options->keeps_nested_instances,
        .fallbacks = options->fallbacks,
        .fallback_count = options->fallback_count,
        .unread_files = json_array(),
        .seen_files = json_object(),
        .missing_secrets = json_array(),
        .open_definitions = json_array(),
        .kinds = json_object(),
        .unchecked_kinds = json_array(),
        .local_inputs = json_array(),
        .policies = json_array(),
    };
    add_settings(project, options->settings, false);
    add_settings(project, options->secret_settings, true);
    return project;
}

void project_drop_documents(struct project *project)
{
    while (project->document_count)
        json_decref(project->documents[--project->document_count].value);
    free(TAKE(project->documents));
}

static void free_blueprints(struct blueprint **blueprints, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (blueprints[i])
            blueprint_free(blueprints[i]);
    free((void *)blueprints);
}

void project_free(struct project *project)
{
    if (!project)
        return;
    for (size_t i = 0; i < project->stack_count; i++)
        stack_free(project->stacks[i]);
    free((void *)project->stacks);
    free_blueprints(project->blueprints, project->blueprint_count);
    free_blueprints(project->definitions, project->definition_count);
    free_blueprints(project->spare_definitions, project->spare_count);
    project_drop_documents(project);
    for (size_t i = 0; i < project->file_count; i++)
        yaml_file_free(project->files[i]);
    free((void *)project->files);
    for (size_t i = 0; i < project->setting_count; i++) {
        free(project->settings[i].path);
        free(project->settings[i].value);
    }
    free(project->settings);
    json_decref(project->unread_files);
    json_decref(project->seen_files);
    json_decref(project->missing_secrets);
    json_decref(project->open_definitions);
    json_decref(project->kinds);
    json_decref(project->unchecked_kinds);
    json_decref(project->local_inputs);
    json_decref(project->policies);
    free(project->namespace);
    free(project->scope);
    free(project->name);
    free(project);
}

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
    if (stack)
        *APPEND(project->stacks, project->stack_count) = stack;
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

/* `kind: worker` beside a definition of Worker is a slip, not a manifest for the cluster. */
static bool is_meant_as_instance(const struct project *project, const json_t *manifest)
{
    const char *api_version = json_text_at(manifest, "apiVersion");
    struct suggestion suggestion = {.word = json_text_at(manifest, "kind")};
    for (size_t i = 0; i < project->definition_count; i++)
        if (api_is_in_group(api_version, project->definitions[i]->definition.group))
            suggestion_offer(&suggestion, project->definitions[i]->definition.kind);
    return api_is_in_group(api_version, STACKCTL_GROUP) ||
           (suggestion.best && suggestion.distance <= 1);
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
    if (text_equal(nearest, kind)) {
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

size_t project_stack_count(const struct project *project)
{
    return project->stack_count;
}

const struct stack *project_stack(const struct project *project, size_t index)
{
    return project->stacks[index];
}

size_t project_definition_count(const struct project *project)
{
    return project->definition_count;
}

const struct definition *project_definition(const struct project *project, size_t index)
{
    return &project->definitions[index]->definition;
}

const json_t *project_policies(const struct project *project)
{
    return project->policies;
}

const json_t *project_unchecked_kinds(const struct project *project)
{
    return project->unchecked_kinds;
}
