#include "cli/inputs.h"

#include "base/file.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "cli/builtin.h"
#include "cli/prompt.h"
#include "cli/services.h"
#include "cli/templates.h"

#include "cli/view/values.h"
#include <string.h>

enum { LARGEST_SECRET = 1 << 20 };

static bool add_secret(struct inputs *inputs, struct invocation *invocation, const char *path,
                       const char *value, size_t length)
{
    AUTO_BUFFER setting = {0};
    buffer_printf(&setting, "%s=", path);
    buffer_add(&setting, value, length);
    if (strlen(setting.data) == setting.length &&
        json_array_append_new(inputs->secret_settings, json_string(setting.data)) == 0)
        return true;
    return invocation_refuse(invocation, ERROR_INVALID, "encode it first, as with base64",
                             "the value of %s is not UTF-8 text", path);
}

static bool add_secret_from_file(struct inputs *inputs, struct invocation *invocation,
                                 const char *setting)
{
    size_t path_length = strcspn(setting, "=");
    AUTO_FREE char *path = text_copy_part(setting, path_length);
    AUTO_BUFFER value = {0};
    struct error err;
    /* The file goes unnamed, as a value given to this flag by mistake would stand in its place. */
    if (!file_read(setting + path_length + 1, LARGEST_SECRET, &value, &err))
        return invocation_refuse(
            invocation, ERROR_INVALID, NULL, "the file given to --set-secret-file for %s %s", path,
            err.kind == ERROR_ABSENT ? "does not exist" : "is unreadable or over 1 MiB");

    /* The line end of a one-line file is an editor's; that of a key or certificate is its own. */
    const char *text = buffer_text(&value);
    size_t first_line = strcspn(text, "\r\n");
    bool is_one_line = text_equal(text + first_line, "\n") || text_equal(text + first_line, "\r\n");
    return add_secret(inputs, invocation, path, text, is_one_line ? first_line : value.length);
}

static bool gather_secrets(struct inputs *inputs, struct invocation *invocation)
{
    json_t *const *values = invocation->arguments.values;
    inputs->secret_settings = json_array();
    json_array_extend(inputs->secret_settings, values[FLAG_SET_SECRET]);
    for (size_t i = 0; i < json_array_size(values[FLAG_SET_SECRET_FILE]); i++)
        if (!add_secret_from_file(
                inputs, invocation,
                json_string_value(json_array_get(values[FLAG_SET_SECRET_FILE], i))))
            return false;
    return true;
}

static bool start_project(struct inputs *inputs, struct invocation *invocation,
                          const struct catalog *catalog, const struct template_account *account,
                          bool is_restoring)
{
    json_auto_t *settings = json_array();
    if (!parameter_files_read(invocation, settings))
        return false;
    json_array_extend(settings, invocation->arguments.values[FLAG_SET]);
    struct project_options options = {
        .catalog = catalog,
        .namespace = json_text_at(inputs->naming, "namespace"),
        .scope = json_text_at(inputs->naming, "scope"),
        .name = json_text_at(inputs->naming, "name"),
        .settings = settings,
        .values = is_restoring ? NULL : invocation->values,
        .is_recursive = arguments_has(&invocation->arguments, FLAG_RECURSIVE),
        .account = account,
        .chosen_stacks = invocation->arguments.values[FLAG_STACK],
        .taken_over = arguments_text(&invocation->arguments, FLAG_FROM_CLOUDFORMATION),
        .secret_settings = inputs->secret_settings,
    };
    options.fallbacks = builtin_definitions(&options.fallback_count);
    inputs->project = project_new(&options);

    bool ok = true;
    const json_t *paths = invocation->arguments.values[FLAG_FILE];
    for (size_t i = 0; i < json_array_size(paths); i++)
        if (!project_add_path(inputs->project, json_string_value(json_array_get(paths, i)),
                              invocation->errors))
            ok = false;
    return ok;
}

static bool compile(struct inputs *inputs, struct invocation *invocation)
{
    bool ok = project_compile(inputs->project, invocation->errors);
    json_array_extend(invocation->warnings, (json_t *)project_warnings(inputs->project));
    return ok;
}

static bool load(struct inputs *inputs, struct invocation *invocation,
                 const struct catalog *catalog, const struct template_account *account)
{
    const struct arguments *arguments = &invocation->arguments;
    if (!arguments_has(arguments, FLAG_FILE))
        return invocation_refuse(invocation, ERROR_INVALID,
                                 "name a file or a directory with -f; stackctl init writes one",
                                 "%s needs input", arguments->command->name);

    inputs->naming = json_pack(
        "{s:s*, s:s*, s:s*}", "namespace", arguments_text(arguments, FLAG_NAMESPACE), "scope",
        arguments_text(arguments, FLAG_SCOPE), "name", arguments_text(arguments, FLAG_NAME));
    return gather_secrets(inputs, invocation) &&
           start_project(inputs, invocation, catalog, account, false) &&
           compile(inputs, invocation);
}

bool inputs_load(struct inputs *inputs, struct services *services)
{
    const struct template_account account = template_account_of(services);
    return load(inputs, services->invocation, &services->registry.catalog, &account);
}

static bool has_secret(const struct inputs *inputs, const char *path)
{
    AUTO_FREE char *prefix = text_format("%s=", path);
    for (size_t i = 0; i < json_array_size(inputs->secret_settings); i++)
        if (text_starts_with(json_string_value(json_array_get(inputs->secret_settings, i)), prefix))
            return true;
    return false;
}

/* A snapshot has all of an environment's values but the secret ones. */
static bool take_secrets_from_values(struct inputs *inputs, struct invocation *invocation,
                                     const json_t *missing)
{
    json_auto_t *merged = json_object();
    size_t index;
    json_t *entry;
    json_array_foreach (invocation->values, index, entry) {
        const char *name = json_text_at(entry, "name");
        json_put(merged, name, json_overlay(json_at(merged, name), json_at(entry, "value")));
    }
    json_array_foreach (missing, index, entry) {
        const char *path = json_text_at(entry, "setting");
        const json_t *value = path && !has_secret(inputs, path) ? json_at(merged, path) : NULL;
        AUTO_FREE char *text = value ? value_bare(value) : NULL;
        if (text && !add_secret(inputs, invocation, path, text, strlen(text)))
            return false;
    }
    return true;
}

static bool ask_for_secrets(struct inputs *inputs, struct invocation *invocation,
                            const json_t *missing)
{
    const struct arguments *arguments = &invocation->arguments;
    if (!prompt_is_possible() || arguments_has(arguments, FLAG_FILE) ||
        arguments_has(arguments, FLAG_YES))
        return true;

    for (size_t i = 0; i < json_array_size(missing); i++) {
        const char *path = json_text_at(json_array_get(missing, i), "setting");
        if (!path || has_secret(inputs, path))
            continue;
        AUTO_FREE char *value = prompt_secret(path);
        if (!value || !*value)
            return invocation_refuse(invocation, ERROR_CANCELLED, NULL, "no value for %s", path);
        if (!add_secret(inputs, invocation, path, value, strlen(value)))
            return false;
    }
    return true;
}

bool inputs_restore(struct inputs *inputs, struct invocation *invocation,
                    const struct catalog *catalog, const json_t *snapshot)
{
    inputs->naming = json_incref(json_object_get(snapshot, "naming"));
    return gather_secrets(inputs, invocation) &&
           take_secrets_from_values(inputs, invocation, json_object_get(snapshot, "secrets")) &&
           ask_for_secrets(inputs, invocation, json_object_get(snapshot, "secrets")) &&
           start_project(inputs, invocation, catalog, NULL, true) &&
           project_restore_inputs(inputs->project, snapshot, NULL, invocation->errors) &&
           compile(inputs, invocation);
}

bool inputs_restore_beside(struct inputs *inputs, const struct inputs *lender,
                           const struct catalog *catalog, const json_t *snapshot, json_t *errors)
{
    const json_t *naming = json_object_get(snapshot, "naming");
    struct project_options options = {
        .catalog = catalog,
        .namespace = json_text_at(naming, "namespace"),
        .scope = json_text_at(naming, "scope"),
        .name = json_text_at(naming, "name"),
    };
    options.fallbacks = builtin_definitions(&options.fallback_count);
    inputs->project = project_new(&options);
    return project_restore_inputs(inputs->project, snapshot, lender->project, errors) &&
           project_compile(inputs->project, errors);
}

const struct stack *inputs_find_stack(const struct inputs *inputs, const char *name)
{
    for (size_t i = 0; i < project_stack_count(inputs->project); i++)
        if (text_equal(project_stack(inputs->project, i)->name, name))
            return project_stack(inputs->project, i);
    return NULL;
}

bool inputs_expect_stacks(const struct inputs *inputs, struct invocation *invocation)
{
    if (project_stack_count(inputs->project) > 0)
        return true;
    if (project_definition_count(inputs->project) > 0)
        return invocation_refuse(invocation, ERROR_INVALID, "give an instance too, with another -f",
                                 "the input defines the kind %s, but holds no instance of it",
                                 project_definition(inputs->project, 0)->kind);
    return invocation_refuse(invocation, ERROR_INVALID,
                             "give a ResourceGraph, an instance, or manifests with --name",
                             "the input holds no stack");
}

void inputs_release(struct inputs *inputs)
{
    project_free_at(&inputs->project);
    json_decref(inputs->naming);
    json_decref(inputs->secret_settings);
}

bool inputs_load_offline(struct inputs *inputs, struct invocation *invocation)
{
    return load(inputs, invocation, &services_offline_registry(&invocation->arguments)->catalog,
                NULL);
}

bool inputs_load_to_show(struct inputs *inputs, struct invocation *invocation)
{
    return inputs_load_offline(inputs, invocation) &&
           (inputs_stack_to_show(inputs, 0) || inputs_expect_stacks(inputs, invocation));
}

const struct stack *inputs_stack_to_show(const struct inputs *inputs, size_t index)
{
    const struct project *project = inputs->project;
    if (project_stack_count(project) > 0)
        return index < project_stack_count(project) ? project_stack(project, index) : NULL;
    return index < project_definition_count(project) ? project_definition(project, index)->sketch
                                                     : NULL;
}

json_t *inputs_offline_aws(const struct invocation *invocation)
{
    const char *region = arguments_text(&invocation->arguments, FLAG_REGION);
    return json_pack("{s:o, s:o, s:o}", "accountID", unknown_new("${aws.accountID}"), "partition",
                     unknown_new("${aws.partition}"), "region",
                     region ? json_string(region) : unknown_new("${aws.region}"));
}
