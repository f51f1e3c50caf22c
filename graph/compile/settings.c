/* --values, --set and --set-secret: each a path and a value, laid over params or an instance's
 * spec. */
#include "base/json.h"
#include "base/path_step.h"
#include "base/placeholder.h"
#include "graph/compile/internal.h"
#include "graph/limits.h"
#include "graph/schema/schema.h"

#include <ctype.h>
#include <string.h>

#define PARAMS "spec.params"

static const char *flag_of(const struct setting *setting)
{
    return setting->file ?: setting->is_secret ? "--set-secret" : "--set";
}

static char *first_field(const char *path)
{
    return text_copy_part(path, strcspn(path, ".["));
}

/* `text` is the step's, and `rest` what follows it. */
static bool is_well_formed(const struct path_step *step, const char *text, const char *rest)
{
    if (*rest && !strchr(".[", *rest))
        return false;
    if (*text != '[')
        return step->key_length > 0;
    return rest[-1] == ']' && (step->key ? rest[-2] == '"' : isdigit((unsigned char)text[1]));
}

static bool check_path(const char *path, struct error *err)
{
    json_auto_t *text = json_string(path);
    if (!text)
        return error_set(err, ERROR_INVALID, "the path is not UTF-8 text");
    AUTO_PATH_STEP step = {0};
    for (int depth = 1; *path; depth++) {
        const char *rest = path_step_read(path, &step);
        if (!is_well_formed(&step, path, rest)) {
            error_format(err, ERROR_INVALID, "this is not a path");
            return error_hint(err, "write one as a.b, a[0] or 'a[\"b.c\"]'");
        }
        if (depth > LIMIT_NESTING)
            return error_set(err, ERROR_LIMIT, "the path goes beyond the limit of %d levels",
                             LIMIT_NESTING);
        path = rest;
    }
    return true;
}

/* Sets *is_sensitive if the path leads into a sensitive field. */
static const json_t *schema_at(const json_t *schema, const char *path, bool *is_sensitive)
{
    AUTO_PATH_STEP step = {0};
    while (schema && *path) {
        *is_sensitive |= json_is_true(json_object_get(schema, SCHEMA_SENSITIVE));
        path = path_step_read(path, &step);
        AUTO_FREE char *key = step.key ? text_copy_part(step.key, step.key_length) : NULL;
        schema = key ? schema_member(schema, key) : schema_items(schema);
    }
    return schema;
}

/* A copy of `whole`, which the caller owns, with `value` at `rest`: the part of `path` that is left
 * to follow. A secret on the way stays one. NULL on an error. */
static json_t *with_value(const json_t *whole, const char *path, const char *rest,
                          const json_t *value, struct error *err)
{
    if (!*rest)
        return json_share(value);
    if (secret_content(whole)) {
        json_auto_t *content = with_value(secret_content(whole), path, rest, value, err);
        return secret_new(content);
    }
    AUTO_PATH_STEP step = {0};
    const char *inner = path_step_read(rest, &step);
    if (step.key && whole && !json_is_null(whole) && !json_is_object(whole)) {
        error_format(err, ERROR_INVALID, "%.*s is not a mapping", (int)(rest - path), path);
        if (json_is_array(whole))
            error_format_hint(err, "write an index in brackets, as in a[0]");
        return NULL;
    }
    if (!step.key && step.index >= json_array_size(whole)) {
        error_format(err, ERROR_INVALID, "there is no such element");
        error_format_hint(err, "set the whole list instead, as in [a,b]");
        return NULL;
    }
    json_t *member = with_value(path_step_follow(whole, &step), path, inner, value, err);
    if (!member)
        return NULL;
    json_t *copy = whole && !json_is_null(whole) ? json_copy((json_t *)whole) : json_object();
    if (step.key)
        json_object_setn_new(copy, step.key, step.key_length, member);
    else
        json_array_set_new(copy, step.index, member);
    return copy;
}

static bool is_like(const json_t *current, const json_t *value)
{
    return (json_is_number(current) && json_is_number(value)) ||
           (json_is_boolean(current) && json_is_boolean(value)) ||
           json_typeof(current) == json_typeof(value);
}

/* A mapping is merged into the one that is there. `known` may hold secrets, which stay so. */
static bool merge_value(const struct setting *setting, const json_t *schema, const json_t *known,
                        json_t **ret, struct error *err)
{
    json_auto_t *current = secret_reveal(known);
    if (!schema && current && !json_is_null(current) && !is_like(current, setting->typed)) {
        error_format(err, ERROR_INVALID, "the value is not of the same type as the default");
        return json_is_string(current) ? error_hint(err, "put it in quotes") : false;
    }
    *ret = secret_content(known) ? secret_new(setting->typed) : json_overlay(known, setting->typed);
    return true;
}

/* Text stays text where text is expected, so that `version=1.10` or `answer=no` keeps its form. */
static bool read_value(const struct setting *setting, const json_t *schema, const json_t *current,
                       json_t **ret, struct error *err)
{
    const char *text = setting->value;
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
    if (!schema && !is_like(current, value)) {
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

/* `root` is the path in the document of what settings change, and `schema` describes that. */
static bool apply_setting(const struct setting *setting, struct document *document,
                          const char *root, const json_t *schema, struct error *err)
{
    if (!check_path(setting->path, err))
        return false;
    bool is_secret = setting->is_secret;
    const json_t *expected = schema_at(schema, setting->path, &is_secret);
    json_auto_t *current = secret_reveal(json_at(document->value, root)), *plain = NULL;
    const json_t *known = json_at(json_at(document->value, root), setting->path);
    if (setting->typed
            ? !merge_value(setting, expected, known, &plain, err)
            : !read_value(setting, expected, json_at(current, setting->path), &plain, err))
        return false;
    json_auto_t *value = is_secret ? secret_new(plain) : schema_wrap_sensitive(expected, plain);
    if (!check_value(expected, value, err))
        return false;

    AUTO_FREE char *path = text_format("%s.%s", root, setting->path);
    json_t *changed = with_value(document->value, path, path, value, err);
    if (!changed)
        return false;
    json_decref(document->value);
    document->value = changed;
    return true;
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

    for (size_t i = 0; i < project->setting_count; i++) {
        struct setting *setting = &project->settings[i];
        AUTO_FREE char *field = first_field(setting->path);
        struct error err;
        if (!setting->value || !json_object_get(settable_fields(project, document), field))
            continue;
        setting->is_used = true;
        if (apply_setting(setting, document, root, schema, &err))
            continue;
        error_format_context(&err, "%s %s", flag_of(setting), setting->path);
        diagnostics_add(diagnostics, error_to_json(&err));
    }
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
