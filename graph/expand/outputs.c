/* What a stack shows to the outside: its outputs and its conditions. */
#include "base/json.h"
#include "base/placeholder.h"
#include "graph/expand/frame.h"

struct soft_evaluation {
    struct scope scope;
    const struct template *template;
    const char *label;
    json_t *errors;
};

/* What cannot be told is left out, and so is never the failure of the whole. */
static bool evaluate_softly(void *context, const struct template_field *field, json_t **ret,
                            struct error *err)
{
    const struct soft_evaluation *evaluation = context;
    enum cel_outcome outcome = scope_evaluate(&evaluation->scope, field, ret, err);
    if (outcome == CEL_VALUE && json_is_null(*ret))
        *ret = NULL;
    if (outcome == CEL_ERROR && evaluation->errors &&
        !scope_absent_node(&evaluation->scope, field)) {
        field_place_error(evaluation->template, field, 0, err);
        error_format_context(err, "%s%s", evaluation->label, field->path);
        json_array_append_new(evaluation->errors, error_to_json(err));
    }
    return true;
}

static json_t *render_softly(struct soft_evaluation evaluation)
{
    json_t *rendered = NULL;
    struct error err;
    struct renderer renderer = {evaluate_softly, &evaluation, true};
    return template_render(evaluation.template, &renderer, &rendered, &err) ? rendered : NULL;
}

/* The caller owns the result. A failure is appended to `errors`, if that is not NULL. */
static json_t *frame_outputs(struct scope scope, json_t *errors)
{
    json_auto_t *outputs = render_softly(
        (struct soft_evaluation){scope, &scope.frame->blueprint->outputs, "output ", errors});
    return json_is_object(outputs) ? json_copy(outputs) : json_object();
}

static json_t *with_status(const json_t *instance, json_t *status)
{
    json_t *view = json_copy((json_t *)instance);
    json_object_set_new(view, "status", status);
    return view;
}

/* An expression gives one condition or a list of them. Two of one type are both dropped. */
static json_t *flatten_conditions(const json_t *values, json_t *errors)
{
    json_auto_t *all = json_array(), *counts = json_object();
    for (size_t i = 0; i < json_array_size(values); i++) {
        json_t *value = json_array_get(values, i);
        if (json_array_extend(all, value) < 0)
            json_array_append(all, value);
    }
    for (size_t i = 0; i < json_array_size(all); i++) {
        const char *type = json_text_at(json_array_get(all, i), "type");
        if (type)
            json_object_set_new(
                counts, type, json_integer(json_integer_value(json_object_get(counts, type)) + 1));
    }
    json_t *conditions = json_array();
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *condition = json_array_get(all, i);
        const char *type = json_text_at(condition, "type");
        struct error err;
        if (unknown_within(condition) || secret_content(condition))
            continue;
        if (type && json_integer_value(json_object_get(counts, type)) == 1) {
            json_array_append_new(conditions, placeholder_display(condition));
            continue;
        }
        if (type)
            error_format(&err, ERROR_INVALID, "conditions: the type %s is given twice", type);
        else
            error_format(&err, ERROR_INVALID, "conditions: each must be a runtime.newCondition()");
        if (errors)
            json_array_append_new(errors, error_to_json(&err));
    }
    return conditions;
}

static json_t *frame_conditions(struct scope scope, const json_t *builtin, bool *is_whole,
                                json_t *errors)
{
    const struct template *template = &scope.frame->blueprint->conditions;
    if (!template->field_count)
        return NULL;
    json_auto_t *instance =
        with_status(scope.frame->instance, json_pack("{s:O*}", "conditions", builtin));
    scope.instance = instance;
    json_auto_t *values =
        render_softly((struct soft_evaluation){scope, template, "conditions", errors});
    size_t told = 0;
    for (size_t i = 0; i < json_array_size(values); i++)
        told += !json_is_null(json_array_get(values, i));
    if (is_whole)
        *is_whole = told == template->field_count && !unknown_within(values);
    return flatten_conditions(values, errors);
}

/* It is asked for only when all its objects are ready, or to learn what would hold then. */
json_t *frame_view(struct scope scope, json_t *errors)
{
    static const char *const reasons[][2] = {
        {"InstanceManaged", "Managed"},
        {"GraphResolved", "Resolved"},
        {"ResourcesReady", "AllResourcesReady"},
        {"Ready", "Ready"},
    };
    json_auto_t *builtin = json_array();
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        json_array_append_new(builtin,
                              json_pack("{s:s, s:s, s:s, s:s}", "type", reasons[i][0], "status",
                                        "True", "reason", reasons[i][1], "message", ""));

    json_t *status = frame_outputs(scope, errors);
    json_t *conditions = frame_conditions(scope, builtin, NULL, errors);
    json_object_set_new(status, "conditions", conditions ? conditions : json_incref(builtin));
    if (!json_object_get(status, "state"))
        json_object_set_new(status, "state", json_string("ACTIVE"));
    return with_status(scope.frame->instance, status);
}

static struct scope outermost_scope(struct expansion *expansion)
{
    expansion_run(expansion);
    return (struct scope){.frame = expansion->frames[0], .hides_unfinished = true};
}

json_t *expansion_outputs(struct expansion *expansion, json_t *errors)
{
    return frame_outputs(outermost_scope(expansion), errors);
}

json_t *expansion_conditions(struct expansion *expansion, const json_t *builtin, bool *is_whole,
                             json_t *errors)
{
    return frame_conditions(outermost_scope(expansion), builtin, is_whole, errors);
}
