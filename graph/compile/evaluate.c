/* From a template to a value. */
#include "base/json.h"
#include "base/placeholder.h"
#include "graph/cel/number.h"
#include "graph/compile/template.h"
#include "graph/limits.h"

#include <string.h>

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
                                 size_t *steps, json_t **ret, struct error *err)
{
    if (*steps > LIMIT_STEPS) {
        error_format(err, ERROR_LIMIT, "the stack's expressions go beyond the limit of %d steps",
                     LIMIT_STEPS);
        return CEL_ERROR;
    }
    enum cel_outcome outcome = cel_evaluate_counting(program, scope, steps, ret, err);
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

/* As string() would write it. False for what is no string, number or boolean. */
static bool add_as_text(struct buffer *out, const json_t *value)
{
    if (json_is_string(value))
        buffer_add(out, json_string_value(value), json_string_length(value));
    else if (json_is_integer(value))
        buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        cel_write_double(out, json_real_value(value), NOTATION_GENERAL);
    else if (json_is_boolean(value))
        buffer_add_text(out, json_is_true(value) ? "true" : "false");
    else
        return false;
    return true;
}

static bool join_value(struct joining *joining, const struct cel_program *program,
                       const json_t *value, struct error *err)
{
    const json_t *secret = secret_content(value);
    if (unknown_source(value)) {
        joining->is_unknown = true;
        buffer_add_text(&joining->shown, unknown_source(value));
    } else if (add_as_text(&joining->text, secret ?: value)) {
        joining->is_secret |= secret != NULL;
        if (secret)
            buffer_add_text(&joining->shown, SECRET_DISPLAY);
        else
            add_as_text(&joining->shown, value);
    } else {
        error_format(err, ERROR_INVALID,
                     "${%.200s} is part of a text, but is not a string, a number or a boolean",
                     cel_program_text(program));
        return error_hint(err, "convert it with string(...)");
    }
    return joining->text.length + joining->shown.length <= 2 * (size_t)LIMIT_MANIFEST_BYTES ||
           error_set(err, ERROR_LIMIT, "the text goes beyond the limit of %d MiB",
                     LIMIT_MANIFEST_BYTES >> 20);
}

enum cel_outcome field_evaluate(const struct template_field *field, const struct cel_scope *scope,
                                size_t *steps, json_t **ret, struct error *err)
{
    if (field->is_whole)
        return evaluate(field->expressions[0].program, scope, steps, ret, err);

    CLEANUP(joining_release) struct joining joining = {0};
    const char *source = json_string_value(field->source);
    size_t copied = 0;
    for (size_t i = 0; i < field->expression_count; i++) {
        const struct expression *expression = &field->expressions[i];
        json_auto_t *value = NULL;
        enum cel_outcome outcome = evaluate(expression->program, scope, steps, &value, err);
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
        const struct template_field *field = &rendering->template->fields[rendering->next_field++];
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

static bool leave_unknown(void *context, const struct template_field *field, json_t **ret,
                          struct error *err)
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
