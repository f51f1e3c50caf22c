#include "graph/compile/template.h"

#include "base/json.h"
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

bool text_find_expression(const char *text, size_t from, struct expression *ret)
{
    return scan_expression(text, from, &(size_t){0}, ret) == SCAN_FOUND;
}

bool text_is_one_expression(const char *text)
{
    struct expression found = {0};
    return text && scan_expression(text, 0, &(size_t){0}, &found) == SCAN_FOUND && !found.start &&
           !text[found.end];
}

static bool has_unclosed_opening(const char *text)
{
    struct expression next = {0};
    size_t unclosed = 0;
    enum scan scan = text ? SCAN_FOUND : SCAN_NONE;
    while (scan == SCAN_FOUND)
        scan = scan_expression(text, next.end, &unclosed, &next);
    return scan == SCAN_NONE && unclosed > 0;
}

void field_place_error(const struct template *template, const struct template_field *field,
                       size_t offset, struct error *err)
{
    error_place(err, yaml_locate_within(template->origin.file, template->origin.place, field->path,
                                        json_string_value(field->source), offset));
}

struct parsing {
    struct template *template;
    struct table *programs;
    struct reporter reporter;
    struct buffer path;
};

static void refuse_field(const struct parsing *parsing, struct template_field *field, size_t offset,
                         struct error *err)
{
    field->is_faulty = true;
    if (!parsing->reporter.diagnostics->is_cut_short)
        field_place_error(parsing->template, field, offset, err);
    report(parsing->reporter, *field->path == '[' ? "" : field->path, err);
}

static void parse_expression(const struct parsing *parsing, struct template_field *field,
                             struct expression expression)
{
    size_t start = expression.start + OPENING_LENGTH, offset;
    AUTO_FREE char *text =
        text_copy_part(json_string_value(field->source) + start, expression.end - 1 - start);
    struct cel_program *program = table_get(parsing->programs, text);
    struct error err;
    if (!program && !cel_parse(text, strlen(text), &program, &offset, &err)) {
        if (!err.hint[0] && err.kind != ERROR_LIMIT)
            error_format_hint(&err, "if ${...} is meant as plain text, write ${\"${...}\"}");
        refuse_field(parsing, field, start + offset, &err);
        return;
    }
    table_put(parsing->programs, cel_program_text(program), program);
    expression.program = program;
    *APPEND(field->expressions, field->expression_count) = expression;
}

static void parse_field(const struct parsing *parsing, struct template_field *field)
{
    const char *text = json_string_value(field->source);
    struct expression next = {0};
    size_t unclosed = 0;
    enum scan scan;
    while ((scan = scan_expression(text, next.end, &unclosed, &next)) == SCAN_FOUND)
        parse_expression(parsing, field, next);
    field->is_whole = field->expression_count == 1 && !field->expressions[0].start &&
                      !text[field->expressions[0].end];
    if (scan == SCAN_NONE)
        return;
    struct error err;
    error_format(&err, ERROR_INVALID, "this ${ is not closed before the next one opens");
    error_format_hint(&err, "inside an expression, write names without ${ }; for a plain ${VAR}, "
                            "write ${\"${VAR}\"}");
    refuse_field(parsing, field, next.start, &err);
}

static void parse_value(struct parsing *parsing, const json_t *value, const json_t *schema)
{
    struct template *template = parsing->template;
    struct buffer *path = &parsing->path;
    if (text_has_expression(json_string_value(value))) {
        struct template_field *field = APPEND(template->fields, template->field_count);
        *field = (struct template_field){
            .path = text_copy(buffer_text(path)), .source = value, .expected = schema};
        parse_field(parsing, field);
    }
    if (!template->unclosed_path && has_unclosed_opening(json_string_value(value)))
        template->unclosed_path = text_copy(buffer_text(path));
    size_t length = path->length;
    for (size_t i = 0; i < json_array_size(value); i++) {
        path_add_index(path, i);
        parse_value(parsing, json_array_get(value, i), schema_items(schema));
        buffer_truncate(path, length);
    }
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        path_add_key(path, key);
        parse_value(parsing, member, schema_member(schema, key));
        buffer_truncate(path, length);
    }
}

void template_parse(struct template *template, const json_t *value, const json_t *schema,
                    struct table *programs, struct reporter reporter)
{
    struct parsing parsing = {template, programs, reporter, {0}};
    *template = (struct template){.value = value, .origin = reporter.origin};
    parse_value(&parsing, value, schema);
    buffer_release(&parsing.path);
}

void template_refuse_unclosed(const struct template *template, struct reporter reporter)
{
    if (template->unclosed_path)
        report_text(reporter, template->unclosed_path,
                    "add the }, or for a plain ${ write ${\"${\"}", "a ${ is never closed");
}

void programs_release(struct table *programs)
{
    AUTO_FREE void **all = table_values(programs);
    table_release(programs);
    for (void **program = all; *program; program++)
        cel_program_free(*program);
}

void template_release(struct template *template)
{
    for (size_t i = 0; i < template->field_count; i++) {
        free(template->fields[i].expressions);
        free(template->fields[i].path);
        json_decref(template->fields[i].type);
    }
    free(template->fields);
    free(template->unclosed_path);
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

bool field_reads(const struct template_field *field, const char *variable)
{
    struct reference_cursor cursor = {.field = field};
    for (const struct cel_reference *reference; (reference = reference_next(&cursor));)
        if (text_equal(reference->name, variable))
            return true;
    return false;
}

bool field_calls(const struct template_field *field, const char *function)
{
    for (size_t i = 0; i < field->expression_count; i++)
        if (cel_program_calls(field->expressions[i].program, function))
            return true;
    return false;
}
