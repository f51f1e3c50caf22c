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
