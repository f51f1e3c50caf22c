#include "graph/compile/template.h"

#include "graph/base/json.h"
#include "graph/base/placeholder.h"
#include "graph/limits.h"
#include "graph/schema/schema.h"

#include <string.h>

enum { OPENING_LENGTH = 2 };

enum scan { SCAN_NONE, SCAN_FOUND, SCAN_NESTED };

/* As in kro, only double quotes hide a brace. Returns the index of the closing brace, of a nested
 * opening, or of the text's end. */
static size_t skip_expression(const char *text, size_t at)
{
    size_t depth = 1;
    bool is_quoted = false;
    for (; text[at]; at++) {
        if (is_quoted && text[at] == '\\' && text[at + 1])
            at++;
        else if (text[at] == '"')
            is_quoted = !is_quoted;
        else if (is_quoted)
            continue;
        else if (text[at] == '{')
            depth++;
        else if ((text[at] == '}' && !--depth) ||
                 (text[at] == '$' && text[at + 1] == '{' && text[at - 1] != '"'))
            break;
    }
    return at;
}

/* An opening that is never closed is plain text. Each costs a pass over the rest, so past a few the
 * text is refused as if they were nested. */
static enum scan scan_expression(const char *text, size_t from, size_t *unclosed,
                                 struct expression *ret)
{
    enum { MOST_UNCLOSED = 32 };
    for (const char *at = strstr(text + from, "${"); at; at = strstr(at + 1, "${")) {
        ret->start = (size_t)(at - text);
        ret->end = skip_expression(text, ret->start + OPENING_LENGTH) + 1;
        if (text[ret->end - 1] == '}')
            return SCAN_FOUND;
        if (text[ret->end - 1] || ++*unclosed > MOST_UNCLOSED)
            return SCAN_NESTED;
    }
    return SCAN_NONE;
}

bool text_has_expression(const char *text)
{
    return text && scan_expression(text, 0, &(size_t){0}, &(struct expression){0}) != SCAN_NONE;
}

bool text_is_one_expression(const char *text)
{
    struct expression found = {0};
    return text && scan_expression(text, 0, &(size_t){0}, &found) == SCAN_FOUND && !found.start &&
           !text[found.end];
}

void field_place_error(const struct template *template, const struct field *field, size_t offset,
                       struct error *err)
{
    error_place(err, yaml_locate_within(template->origin.file, template->origin.place, field->path,
                                        json_string_value(field->source), offset));
}

static void refuse_field(const struct template *template, struct field *field, size_t offset,
                         struct error *err, struct reporter reporter)
{
    field->is_faulty = true;
    if (!reporter.diagnostics->is_cut_short)
        field_place_error(template, field, offset, err);
    report(reporter, *field->path == '[' ? "" : field->path, err);
}

static void parse_field(const struct template *template, struct field *field,
                        struct reporter reporter)
{
    const char *text = json_string_value(field->source);
    struct expression next = {0};
    struct error err;
    size_t unclosed = 0, offset;
    enum scan scan;
    while ((scan = scan_expression(text, next.end, &unclosed, &next)) == SCAN_FOUND) {
        size_t start = next.start + OPENING_LENGTH;
        if (cel_parse(text + start, next.end - 1 - start, &next.program, &offset, &err)) {
            *APPEND(field->expressions, field->expression_count) = next;
            continue;
        }
        if (!err.hint[0] && err.kind != ERROR_LIMIT)
            error_format_hint(&err, "if ${...} is meant as plain text, write ${\"${...}\"}");
        refuse_field(template, field, start + offset, &err, reporter);
    }
    field->is_whole = field->expression_count == 1 && !field->expressions[0].start &&
                      !text[field->expressions[0].end];
    if (scan == SCAN_NONE)
        return;
    error_format(&err, ERROR_INVALID, "this ${ is not closed before the next one opens");
    error_format_hint(&err, "inside an expression, write names without ${ }; for a plain ${VAR}, "
                            "write ${\"${VAR}\"}");
    refuse_field(template, field, next.start, &err, reporter);
}

static void parse_value(struct template *template, const json_t *value, const json_t *schema,
                        struct buffer *path, struct reporter reporter)
{
    if (text_has_expression(json_string_value(value))) {
        struct field *field = APPEND(template->fields, template->field_count);
        *field = (struct field){
            .path = text_copy(buffer_text(path)), .source = value, .expected = schema};
        parse_field(template, field, reporter);
    }
    size_t length = path->length;
    for (size_t i = 0; i < json_array_size(value); i++) {
        path_add_index(path, i);
        parse_value(template, json_array_get(value, i), schema_items(schema), path, reporter);
        buffer_truncate(path, length);
    }
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        path_add_key(path, key);
        parse_value(template, member, schema_member(schema, key), path, reporter);
        buffer_truncate(path, length);
    }
}

void template_parse(struct template *template, const json_t *value, const json_t *schema,
                    struct reporter reporter)
{
    AUTO_BUFFER path = {0};
    *template = (struct template){.value = value, .origin = reporter.origin};
    parse_value(template, value, schema, &path, reporter);
}

void template_release(struct template *template)
{
    for (size_t i = 0; i < template->field_count; i++) {
        struct field *field = &template->fields[i];
        for (size_t e = 0; e < field->expression_count; e++)
            cel_program_free(field->expressions[e].program);
        free(field->expressions);
        free(field->path);
        json_decref(field->type);
    }
    free(template->fields);
    *template = (struct template){0};
}

const struct cel_reference *reference_next(struct reference_cursor *cursor)
{
    for (; cursor->expression < cursor->field->expression_count; cursor->expression++) {
        size_t count;
        const struct cel_reference *references =
            cel_references(cursor->field->expressions[cursor->expression].program, &count);
        if (cursor->index < count)
            return &references[cursor->index++];
        cursor->index = 0;
    }
    return NULL;
}

size_t reference_offset(const struct reference_cursor *cursor)
{
    const struct expression *expression = &cursor->field->expressions[cursor->expression];
    return expression->start + OPENING_LENGTH +
           cel_references(expression->program, &(size_t){0})[cursor->index - 1].offset;
}

bool field_reads(const struct field *field, const char *variable)
{
    struct reference_cursor cursor = {.field = field};
    for (const struct cel_reference *reference; (reference = reference_next(&cursor));)
        if (text_equal(reference->name, variable))
            return true;
    return false;
}

bool field_calls(const struct field *field, const char *function)
{
    for (size_t i = 0; i < field->expression_count; i++)
        if (cel_program_calls(field->expressions[i].program, function))
            return true;
    return false;
}

/* An expression that only passes an unknown on keeps that one's source, which says more. */
static const json_t *unknown_passed_on(const struct cel_program *program,
                                       const struct cel_scope *scope)
{
    size_t count;
    const struct cel_reference *reference = cel_references(program, &count);
    struct cel_variable variable = {0};
    if (count != 1 || !scope->find || !scope->find(scope->context, reference->name, &variable))
        return NULL;
    AUTO_FREE char *spelled =
        text_format("%s%s%s", reference->name, *reference->path ? "." : "", reference->path);
    const json_t *value = json_at(variable.value, reference->path);
    return text_equal(spelled, cel_program_text(program)) && unknown_source(value) ? value : NULL;
}

static enum cel_outcome evaluate(const struct cel_program *program, const struct cel_scope *scope,
                                 json_t **ret, struct error *err)
{
    enum cel_outcome outcome = cel_evaluate(program, scope, ret, err);
    const json_t *passed = outcome == CEL_UNKNOWN ? unknown_passed_on(program, scope) : NULL;
    if (passed) {
        json_decref(*ret);
        *ret = json_share(passed);
    }
    if (outcome == CEL_MISSING || outcome == CEL_ERROR)
        error_format_context(err, "${%.200s}", cel_program_text(program));
    return outcome;
}

/* Text being put together: as it is, and as it may be shown. */
struct joining {
    struct buffer text;
    struct buffer shown;
    bool is_secret;
    bool is_unknown;
};

static void joining_release(struct joining *joining)
{
    buffer_release(&joining->text);
    buffer_release(&joining->shown);
}

static void join_text(struct joining *joining, const char *text, size_t length)
{
    buffer_add(&joining->text, text, length);
    buffer_add(&joining->shown, text, length);
}

static bool join_value(struct joining *joining, const struct cel_program *program,
                       const json_t *value, struct error *err)
{
    const json_t *secret = secret_content(value);
    if (unknown_source(value)) {
        joining->is_unknown = true;
        buffer_add_text(&joining->shown, unknown_source(value));
    } else if (json_is_string(secret)) {
        joining->is_secret = true;
        buffer_add(&joining->text, json_string_value(secret), json_string_length(secret));
        buffer_add_text(&joining->shown, SECRET_DISPLAY);
    } else if (json_is_string(value)) {
        join_text(joining, json_string_value(value), json_string_length(value));
    } else {
        error_format(err, ERROR_INVALID, "${%.200s} is part of a text, but is not a string",
                     cel_program_text(program));
        return error_hint(err, "convert it with string(...)");
    }
    return joining->text.length + joining->shown.length <= 2 * (size_t)LIMIT_MANIFEST_BYTES ||
           error_set(err, ERROR_LIMIT, "the text goes beyond the limit of %d MiB",
                     LIMIT_MANIFEST_BYTES >> 20);
}

enum cel_outcome field_evaluate(const struct field *field, const struct cel_scope *scope,
                                json_t **ret, struct error *err)
{
    if (field->is_whole)
        return evaluate(field->expressions[0].program, scope, ret, err);

    CLEANUP(joining_release) struct joining joining = {0};
    const char *source = json_string_value(field->source);
    size_t copied = 0;
    for (size_t i = 0; i < field->expression_count; i++) {
        const struct expression *expression = &field->expressions[i];
        json_auto_t *value = NULL;
        enum cel_outcome outcome = evaluate(expression->program, scope, &value, err);
        if (outcome == CEL_MISSING || outcome == CEL_ERROR)
            return outcome;
        join_text(&joining, source + copied, expression->start - copied);
        if (!join_value(&joining, expression->program, value, err))
            return CEL_ERROR;
        copied = expression->end;
    }
    join_text(&joining, source + copied, strlen(source + copied));

    if (joining.is_unknown) {
        *ret = unknown_new(buffer_text(&joining.shown));
        return CEL_UNKNOWN;
    }
    json_auto_t *text = json_stringn_nocheck(buffer_text(&joining.text), joining.text.length);
    *ret = joining.is_secret ? secret_new(text) : json_incref(text);
    return CEL_VALUE;
}

struct rendering {
    const struct template *template;
    const struct renderer *renderer;
    size_t next_field;
    struct error *err;
};

static bool render_value(struct rendering *rendering, const json_t *value, json_t **ret);

static bool render_members(struct rendering *rendering, const json_t *value, json_t *copy)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        json_t *element = NULL;
        if (!render_value(rendering, json_array_get(value, i), &element))
            return false;
        if (element)
            json_array_append_new(copy, element);
    }
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        json_t *rendered = NULL;
        if (!render_value(rendering, member, &rendered))
            return false;
        if (rendered)
            json_object_set_new_nocheck(copy, key, rendered);
    }
    return true;
}

static bool render_value(struct rendering *rendering, const json_t *value, json_t **ret)
{
    const struct renderer *renderer = rendering->renderer;
    size_t first_field = rendering->next_field;
    bool is_finished = first_field == rendering->template->field_count;
    if (!is_finished && rendering->template->fields[first_field].source == value) {
        const struct field *field = &rendering->template->fields[rendering->next_field++];
        return renderer->evaluate(renderer->context, field, ret, rendering->err);
    }
    if (is_finished || (!json_is_array(value) && !json_is_object(value))) {
        *ret = json_share(value);
        return true;
    }
    json_auto_t *copy = json_is_array(value) ? json_array() : json_object();
    if (!render_members(rendering, value, copy))
        return false;
    if (rendering->next_field == first_field)
        *ret = json_share(value);
    else if (!renderer->drops_emptied || !json_is_blank(copy))
        *ret = json_incref(copy);
    return true;
}

bool template_render(const struct template *template, const struct renderer *renderer, json_t **ret,
                     struct error *err)
{
    return render_value(&(struct rendering){template, renderer, 0, err}, template->value, ret);
}

static bool leave_unknown(void *context, const struct field *field, json_t **ret, struct error *err)
{
    *ret = unknown_new(json_string_value(field->source));
    return true;
}

json_t *template_skeleton(const struct template *template)
{
    json_t *skeleton = NULL;
    struct error err;
    return template_render(template, &(struct renderer){.evaluate = leave_unknown}, &skeleton, &err)
               ? skeleton
               : NULL;
}
