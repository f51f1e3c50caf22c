/* A project's life, and what it shows. graph/compile/ has its workings. */
#include "graph/compile/internal.h"

#include "base/json.h"
#include <string.h>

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

/* As a template's parameter would be given. The caller frees it. */
static char *parameter_text(const json_t *value)
{
    json_auto_t *parts = json_array();
    for (size_t i = 0; i < json_array_size(value); i++) {
        AUTO_FREE char *part = parameter_text(json_array_get(value, i));
        json_array_append_new(parts, json_string(part));
    }
    return json_is_array(value)    ? json_strings_join(parts, ",")
           : json_is_string(value) ? text_copy(json_string_value(value))
                                   : json_canonical(value);
}

static void add_values(struct project *project, const json_t *values)
{
    size_t index;
    json_t *entry;
    json_array_foreach (values, index, entry)
        *APPEND(project->settings, project->setting_count) = (struct setting){
            .path = text_copy(json_text_at(entry, "name")),
            .value = parameter_text(json_at(entry, "value")),
            .typed = json_share(json_at(entry, "value")),
            .file = text_copy(json_text_at(entry, "file")),
        };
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
        .defers_missing_fields = options->defers_missing_fields,
        .is_recursive = options->is_recursive,
        .fallbacks = options->fallbacks,
        .fallback_count = options->fallback_count,
        .account = options->account,
        .chosen_stacks = options->chosen_stacks,
        .taken_over = options->taken_over,
        .unread_files = json_array(),
        .warnings = json_array(),
        .seen_files = json_object(),
        .missing_secrets = json_array(),
        .open_definitions = json_array(),
        .kinds = json_object(),
        .unchecked_kinds = json_array(),
        .local_inputs = json_array(),
        .policies = json_array(),
    };
    add_values(project, options->values);
    add_settings(project, options->settings, false);
    add_settings(project, options->secret_settings, true);
    return project;
}

void project_drop_documents(struct project *project)
{
    while (project->document_count)
        json_decref(project->documents[--project->document_count].value);
    free(TAKE(project->documents));
    project_drop_templates(project);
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
    for (size_t i = 0; i < project->node_origin_count; i++)
        free(project->node_origins[i]);
    free((void *)project->node_origins);
    for (size_t i = 0; i < project->setting_count; i++) {
        free(project->settings[i].path);
        free(project->settings[i].value);
        free(project->settings[i].file);
        json_decref(project->settings[i].typed);
    }
    free(project->settings);
    json_decref(project->unread_files);
    json_decref(project->warnings);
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

size_t project_given_definition_count(const struct project *project)
{
    return project->given_definition_count;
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

const json_t *project_warnings(const struct project *project)
{
    return project->warnings;
}
