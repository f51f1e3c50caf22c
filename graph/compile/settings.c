/* --set and --set-secret: PATH=VALUE, laid over params or an instance's spec. */
#include "graph/base/json.h"
#include "graph/base/placeholder.h"
#include "graph/compile/internal.h"
#include "graph/schema/schema.h"

#include <string.h>

#define PARAMS "spec.params"

static const char *flag_of(const struct setting *setting)
{
    return setting->is_secret ? "--set-secret" : "--set";
}

static char *first_field(const char *path)
{
    return text_copy_part(path, strcspn(path, ".["));
}

/* Goes as far as the path's plain fields and indexes lead; a quoted key can only be a map's. */
static const json_t *schema_at(const json_t *schema, const char *path)
{
    while (schema && *path) {
        path += *path == '.';
        if (*path == '[') {
            schema = path[1] == '"' ? schema_member(schema, "") : schema_items(schema);
            path = strchrnul(path, ']');
            path += *path == ']';
        } else {
            AUTO_FREE char *field = first_field(path);
            schema = schema_member(schema, field);
            path += strlen(field);
        }
    }
    return schema;
}

/* Text stays text where text is expected, so that `version=1.10` or `answer=no` keeps its form. */
static bool read_value(const struct setting *setting, const json_t *schema, const json_t *current,
                       json_t **ret, struct error *err)
{
    const char *text = setting->value;
    current = secret_content(current) ? secret_content(current) : current;
    bool is_typed = json_object_get(schema, "type") || (current && !json_is_null(current));
    bool is_text = json_object_get(schema, "type") ? schema_has_type(schema, "string")
                                                   : json_is_string(current);
    json_auto_t *literal = json_string(text);
    if (!literal)
        return error_set(err, ERROR_INVALID, "the value is not UTF-8 text");
    if (is_text || (!is_typed && setting->is_secret)) {
        *ret = TAKE(literal);
        return true;
    }
    json_auto_t *value = NULL;
    bool is_read = yaml_read_value("", text, strlen(text), &value, err);
    if (!is_typed) {
        /* With nothing to go by, only what reads back as it was typed is taken for more than text.
         */
        AUTO_FREE char *spelled = json_canonical(value);
        bool is_plain = !is_read || !(text_equal(spelled, text) || (*text && strchr("[{", *text)));
        *ret = is_plain ? TAKE(literal) : TAKE(value);
        return true;
    }
    if (!is_read)
        return error_set(err, ERROR_INVALID, "the value is not valid YAML");
    bool fits = schema || (json_is_number(current) && json_is_number(value)) ||
                (json_is_boolean(current) && json_is_boolean(value)) ||
                json_typeof(current) == json_typeof(value);
    if (!fits) {
        error_format(err, ERROR_INVALID, "the value is not of the same type as the default");
        return error_hint(err, "write a list as [a,b] and a mapping as '{key: value}'");
    }
    *ret = TAKE(value);
    return true;
}

static bool check_value(const json_t *schema, const json_t *value, struct error *err)
{
    json_auto_t *problems = json_array();
    json_auto_t *filled = schema_with_defaults(schema, value);
    json_auto_t *wrapped = schema_wrap_sensitive(schema, filled);
    schema_check(schema, wrapped, SCHEMA_WHOLE, "", problems);
    if (json_array_size(problems))
        problem_to_error(json_array_get(problems, 0), (struct origin){0}, err);
    return !json_array_size(problems);
}

static bool apply_setting(const struct setting *setting, json_t *values, const json_t *schema,
                          struct error *err)
{
    const json_t *expected = schema_at(schema, setting->path);
    json_auto_t *plain = NULL;
    if (!read_value(setting, expected, json_at(values, setting->path), &plain, err))
        return false;
    json_auto_t *value =
        setting->is_secret ? secret_new(plain) : schema_wrap_sensitive(expected, plain);
    if (!check_value(expected, value, err))
        return false;
    json_put(values, setting->path, json_incref(value));
    if (json_at(values, setting->path) == value)
        return true;
    error_format(err, ERROR_INVALID, "there is no such element");
    return error_hint(err, "set the whole list instead, as in [a,b]");
}

/* The fields that settings may name, as the keys of an object. */
static const json_t *settable_fields(const struct project *project, const struct document *document)
{
    if (document->role == DOCUMENT_RESOURCE_GRAPH)
        return json_at(document->value, PARAMS);
    const struct blueprint *definition = project_definition_of(project, document->value);
    return definition ? json_at(definition->instance_schema, "properties.spec.properties") : NULL;
}

void project_apply_settings(struct project *project, struct document *document,
                            struct diagnostics *diagnostics)
{
    const struct blueprint *definition = project_definition_of(project, document->value);
    const json_t *schema = definition ? schema_member(definition->instance_schema, "spec") : NULL;
    const char *root = definition ? "spec" : PARAMS;
    const json_t *fields = settable_fields(project, document);
    const json_t *given = json_at(document->value, root);
    json_auto_t *values = NULL;

    for (size_t i = 0; i < project->setting_count; i++) {
        struct setting *setting = &project->settings[i];
        AUTO_FREE char *field = first_field(setting->path);
        struct error err;
        if (!setting->value || !json_object_get(fields, field))
            continue;
        setting->is_used = true;
        if (!values)
            values = json_is_object(given) ? json_deep_copy(given) : json_object();
        if (apply_setting(setting, values, schema, &err))
            continue;
        error_format_context(&err, "%s %s", flag_of(setting), setting->path);
        diagnostics_add(diagnostics, error_to_json(&err));
    }
    if (!values)
        return;
    json_t *changed = json_copy(document->value);
    if (!definition)
        json_object_set_new(changed, "spec", json_copy(json_object_get(changed, "spec")));
    json_put(changed, root, TAKE(values));
    json_decref(document->value);
    document->value = changed;
}

static void refuse_setting(const struct project *project, const struct setting *setting,
                           struct error *err)
{
    if (!setting->value) {
        /* Without "=", all of it may be the secret. */
        error_format(err, ERROR_INVALID, "%s %s: expected PATH=VALUE", flag_of(setting),
                     setting->is_secret ? SECRET_DISPLAY : setting->path);
        return;
    }
    AUTO_FREE char *field = first_field(setting->path);
    struct suggestion suggestion = {.word = field};
    for (size_t i = 0; i < project->document_count; i++) {
        const char *name;
        json_t *member;
        json_object_foreach ((json_t *)settable_fields(project, &project->documents[i]), name,
                             member)
            suggestion_offer(&suggestion, name);
    }
    error_format(err, ERROR_INVALID, "%s %s: no stack has a parameter \"%s\"", flag_of(setting),
                 setting->path, field);
    if (text_equal(field, "spec") || text_equal(field, "params"))
        error_format_hint(err, "leave out \"%s.\"", field);
    else if (suggestion.best)
        error_format_hint(err, "did you mean \"%s\"?", suggestion.best);
    else
        error_format_hint(err,
                          "a setting names one of spec.params, or a field of an instance's spec");
}

void project_check_settings(const struct project *project, struct diagnostics *diagnostics)
{
    for (size_t i = 0; i < project->setting_count; i++) {
        struct error err;
        if (project->settings[i].is_used)
            continue;
        refuse_setting(project, &project->settings[i], &err);
        diagnostics_add(diagnostics, error_to_json(&err));
    }
}
