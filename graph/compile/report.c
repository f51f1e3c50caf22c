#include "graph/compile/report.h"

#include "base/input_error.h"
#include "base/json.h"
#include "base/text.h"
#include "graph/limits.h"

struct origin origin_member(struct origin origin, const char *key)
{
    const struct yaml_place *place = yaml_place_member(origin.place, key);
    return (struct origin){origin.file, place ? place : origin.place};
}

struct origin origin_element(struct origin origin, size_t index)
{
    const struct yaml_place *place = yaml_place_element(origin.place, index);
    return (struct origin){origin.file, place ? place : origin.place};
}

struct position origin_locate(struct origin origin, const char *path)
{
    return yaml_locate(origin.file, origin.place, path, YAML_AT_VALUE);
}

struct position origin_locate_annotation(struct origin origin, const char *key)
{
    AUTO_BUFFER path = {0};
    buffer_add_text(&path, "metadata.annotations");
    path_add_key(&path, key);
    return origin_locate(origin, buffer_text(&path));
}

static bool is_same_member(const json_t *left, const json_t *right, const char *key)
{
    return json_same(json_object_get(left, key), json_object_get(right, key));
}

/* A collection, or a definition with several instances, would repeat one mistake many times. */
static bool is_repeat(const json_t *errors, const json_t *error)
{
    for (size_t i = 0; i < json_array_size(errors); i++) {
        const json_t *earlier = json_array_get(errors, i);
        if (is_same_member(earlier, error, "line") && is_same_member(earlier, error, "column") &&
            is_same_member(earlier, error, "message") && is_same_member(earlier, error, "file") &&
            (json_object_get(error, "line") || is_same_member(earlier, error, "node")))
            return true;
    }
    return false;
}

void diagnostics_add(struct diagnostics *diagnostics, json_t *error)
{
    if (!diagnostics->errors)
        diagnostics->errors = json_array();
    diagnostics->count++;
    if (json_array_size(diagnostics->errors) >= LIMIT_ERRORS)
        diagnostics->is_cut_short = true;
    else if (!is_repeat(diagnostics->errors, error))
        json_array_append(diagnostics->errors, error);
    json_decref(error);
}

void diagnostics_release(struct diagnostics *diagnostics)
{
    json_decref(TAKE(diagnostics->errors));
}

struct reporter reporter_for_member(struct reporter reporter, const char *key)
{
    reporter.origin = origin_member(reporter.origin, key);
    return reporter;
}

void report(struct reporter reporter, const char *path, const struct error *err)
{
    struct error placed = *err;
    if (!reporter.diagnostics->is_cut_short)
        error_place(&placed, origin_locate(reporter.origin, path));
    if (*path)
        error_format_context(&placed, "%s", path);
    json_t *error = error_to_json(&placed);
    if (reporter.node)
        json_object_set_new(error, "node", json_string(reporter.node));
    diagnostics_add(reporter.diagnostics, error);
}

void report_text(struct reporter reporter, const char *path, const char *hint, const char *format,
                 ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);

    struct error err;
    error_format(&err, ERROR_INVALID, "%s", message);
    if (hint)
        error_format_hint(&err, "%s", hint);
    report(reporter, path, &err);
}

void problem_to_error(const json_t *problem, struct origin origin, struct error *err)
{
    const char *path = json_text_at(problem, "path") ? json_text_at(problem, "path") : "";
    bool is_key = json_is_true(json_object_get(problem, "isKey"));
    input_error_from_json(problem, err);
    if (*path && !text_starts_with(err->message, path))
        error_format_context(err, "%s", path);
    error_place(err,
                yaml_locate(origin.file, origin.place, path, is_key ? YAML_AT_KEY : YAML_AT_VALUE));
}

void report_problems(struct reporter reporter, const json_t *problems)
{
    for (size_t i = 0; i < json_array_size(problems); i++) {
        struct error err;
        problem_to_error(json_array_get(problems, i), reporter.origin, &err);
        report(reporter, "", &err);
    }
}

char *cycle_text(const json_t *names)
{
    enum { SHOWN_AT_EACH_END = 8 };
    size_t count = json_array_size(names), shown = SHOWN_AT_EACH_END;
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < count; i++) {
        if (i == shown && count > 2 * shown + 1) {
            buffer_printf(&text, " -> (%zu more)", count - 2 * shown);
            i = count - shown;
        }
        buffer_printf(&text, "%s%s", i ? " -> " : "", json_string_value(json_array_get(names, i)));
    }
    return buffer_take(&text);
}
