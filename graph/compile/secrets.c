/* Where in a document secrets are written, so that they are neither stored nor quoted. */
#include "base/json.h"
#include "base/placeholder.h"
#include "graph/compile/internal.h"
#include "graph/manifest.h"
#include "graph/schema/schema.h"

#include <string.h>

typedef bool secret_test(const json_t *value);

static void collect(const json_t *value, secret_test *is_secret, struct buffer *path, json_t *paths)
{
    if (is_secret(value)) {
        json_array_append_new(paths, json_string(buffer_text(path)));
        return;
    }
    size_t length = path->length;
    for (size_t i = 0; i < json_array_size(value); i++) {
        path_add_index(path, i);
        collect(json_array_get(value, i), is_secret, path, paths);
        buffer_truncate(path, length);
    }
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        path_add_key(path, key);
        collect(member, is_secret, path, paths);
        buffer_truncate(path, length);
    }
}

static void collect_at(const json_t *value, secret_test *is_secret, const char *root, json_t *paths)
{
    AUTO_BUFFER path = {0};
    buffer_add_text(&path, root);
    collect(value, is_secret, &path, paths);
}

static bool is_secret_value(const json_t *value)
{
    return secret_content(value) && !json_is_null(secret_content(value));
}

/* In a template, an expression alone only says where the secret comes from. */
static bool is_secret_literal(const json_t *value)
{
    return is_secret_value(value) &&
           !text_is_one_expression(json_string_value(secret_content(value)));
}

static bool looks_like_secret_default(const json_t *field)
{
    const char *text = json_string_value(field);
    return text && strstr(text, "sensitive") && strstr(text, "default");
}

static void collect_defaults(const struct project *project, const json_t *document, json_t *paths)
{
    const struct blueprint *definition = NULL;
    for (size_t i = 0; i < project->definition_count; i++)
        if (project->definitions[i]->document.value == document)
            definition = project->definitions[i];

    const char *path;
    json_t *member;
    json_object_foreach (definition ? definition->secret_defaults : NULL, path, member)
        json_array_append_new(paths, json_sprintf("spec.schema.%s", path));
    /* Where a field could not be read, only its words are left to go by. */
    if (!definition || definition->state != BLUEPRINT_SOUND)
        collect_at(json_at(document, "spec.schema"), looks_like_secret_default, "spec.schema",
                   paths);
}

static json_t *with_secrets_wrapped(const struct project *project, const json_t *manifest)
{
    const struct blueprint *definition = project_definition_of(project, manifest);
    return definition ? schema_wrap_sensitive(definition->instance_schema, manifest)
                      : manifest_wrap_secret_data(manifest);
}

json_t *document_secret_paths(const struct project *project, const struct document *document)
{
    json_t *paths = json_array();
    json_auto_t *wrapped = with_secrets_wrapped(project, document->value);
    collect_at(wrapped, is_secret_value, "", paths);
    if (document->role != DOCUMENT_RESOURCE_GRAPH && document->role != DOCUMENT_DEFINITION)
        return paths;

    collect_defaults(project, document->value, paths);
    const json_t *resources = json_at(document->value, "spec.resources");
    for (size_t i = 0; i < json_array_size(resources); i++) {
        const json_t *template = json_object_get(json_array_get(resources, i), "template");
        json_auto_t *guarded = with_secrets_wrapped(project, template);
        if (guarded == template)
            continue;
        AUTO_FREE char *root = text_format("spec.resources[%zu].template", i);
        collect_at(guarded, is_secret_literal, root, paths);
    }
    return paths;
}

static bool is_secret_place(const struct node *node, const struct template_field *field,
                            const json_t *secret_inputs)
{
    for (size_t i = 0; i < json_array_size(secret_inputs); i++)
        if (path_is_within(field->path, json_string_value(json_array_get(secret_inputs, i))))
            return true;
    return json_is_true(json_object_get(field->expected, SCHEMA_SENSITIVE)) ||
           (text_equal(node->kind, "Secret") && text_equal(node->api_version, "v1") &&
            (path_is_within(field->path, "data") || path_is_within(field->path, "stringData")));
}

/* The paths in the blueprint's document that flow into secrets, through nested stacks too. `known`
 * has those of each definition that has been asked about. Borrowed from there. */
static const json_t *inputs_of_secrets(const struct blueprint *blueprint, json_t *known)
{
    const char *name = blueprint->definition.name ?: "";
    json_t *paths = json_object_get(known, name);
    if (paths)
        return paths;
    json_object_set_new(known, name, paths = json_array());
    for (size_t i = 0; i < blueprint->node_count; i++) {
        const struct node *node = &blueprint->nodes[i];
        const json_t *inner = node->nested ? inputs_of_secrets(node->nested, known) : NULL;
        for (size_t j = 0; j < node->body.field_count; j++) {
            struct reference_cursor cursor = {.field = &node->body.fields[j]};
            const struct cel_reference *reference;
            while (is_secret_place(node, cursor.field, inner) &&
                   (reference = reference_next(&cursor))) {
                bool is_param = text_equal(reference->name, "params");
                AUTO_FREE char *path =
                    text_format("%s%s", is_param ? "spec.params." : "", reference->path);
                if (is_param || text_equal(reference->name, "schema"))
                    json_strings_add(paths, path);
            }
        }
    }
    return paths;
}

void stack_warn_of_plain_secrets(const struct project *project, const struct stack *stack)
{
    const struct blueprint *blueprint = stack->graph->blueprint;
    const char *root = blueprint->params_schema ? "spec.params." : "spec.";
    json_auto_t *known = json_object();
    const json_t *paths = inputs_of_secrets(blueprint, known);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        const json_t *value = json_at(stack->document, path);
        bool has_text = json_string_length(value) || json_object_size(value);
        if (text_starts_with(path, root) && has_text && !secret_within(value))
            project_warn(project, stack->where,
                         "%s goes into a secret, but is itself stored in the clear; if it is "
                         "secret, give it with --set-secret %s=VALUE",
                         path, path + strlen(root));
    }
}
