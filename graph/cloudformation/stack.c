/* One template: its sections, and how mistakes in it are told. */
#include "base/placeholder.h"
#include "graph/cloudformation/internal.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_ID = 255 };

struct written written_member(struct written parent, const char *key)
{
    return (struct written){json_object_get(parent.value, key), origin_member(parent.origin, key)};
}

struct written written_element(struct written parent, size_t index)
{
    return (struct written){json_array_get(parent.value, index),
                            origin_element(parent.origin, index)};
}

struct written written_section(const struct template_stack *stack, const char *section)
{
    return written_member((struct written){stack->template, stack->origin}, section);
}

struct written written_entry(const struct template_stack *stack, const char *section,
                             const char *name)
{
    return written_member(written_section(stack, section), name);
}

json_t *not_known(const struct template_stack *stack, const char *name)
{
    AUTO_FREE char *variable = template_variable(name);
    AUTO_FREE char *source = text_format("${%s}", name);
    json_object_set_new(stack->conversion->params, variable, unknown_new(source));
    return expression_new(SORT_ANY, "params.%s", variable);
}

bool rests_on_unknown(const struct template_stack *stack, const json_t *value)
{
    AUTO_FREE char *cel = value_to_cel(value);
    bool may_be_unknown = !stack->conversion->account || stack->conversion->diagnostics->count;
    return may_be_unknown && has_expression(value) &&
           (strstr(cel, "params.") || strstr(cel, "aws."));
}

json_t *refuse_for(const struct template_stack *stack, struct written where,
                   const struct error *err)
{
    report((struct reporter){stack->conversion->diagnostics, where.origin, NULL}, "", err);
    return not_known(stack, "mistake");
}

json_t *refuse(const struct template_stack *stack, struct written where, const char *hint,
               const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    report_text((struct reporter){stack->conversion->diagnostics, where.origin, NULL}, "", hint,
                "%s", message);
    return not_known(stack, "mistake");
}

json_t *refuse_name(const struct template_stack *stack, struct written where, const char *what,
                    const char *name, const json_t *known)
{
    struct suggestion suggestion = {.word = name};
    const char *key;
    json_t *value;
    json_object_foreach (stack->conversion->diagnostics->is_cut_short ? NULL : (json_t *)known, key,
                         value)
        suggestion_offer(&suggestion, key);
    AUTO_FREE char *hint =
        suggestion.best ? text_format("did you mean %s?", suggestion.best) : NULL;
    return refuse(stack, where, hint, "there is no %s \"%s\"", what, name);
}

void warn_at(const struct template_stack *stack, struct written where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    project_warn(stack->conversion->project, origin_locate(where.origin, ""), "%s", message);
}

void check_keys(const struct template_stack *stack, struct written mapping, const char *keys)
{
    if (!json_is_object(mapping.value))
        complain(stack, mapping, NULL, "expected a mapping here");
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)mapping.value, key, value) {
        if (text_is_one_of(key, keys))
            continue;
        AUTO_FREE char *nearest = words_nearest(key, keys);
        AUTO_FREE char *hint = nearest ? text_format("did you mean %s?", nearest)
                                       : text_format("the keys here are %s", keys);
        complain(stack, written_member(mapping, key), hint, "unknown key \"%s\"", key);
    }
}

/* A transform may add keys and types of its own, so nothing else can be judged. */
static bool check_transforms(const struct template_stack *stack)
{
    struct written given = written_section(stack, "Transform");
    bool is_plain = true;
    for (size_t i = 0;
         given.value && i < (json_is_array(given.value) ? json_array_size(given.value) : 1); i++) {
        struct written each = json_is_array(given.value) ? written_element(given, i) : given;
        const char *name = json_string_value(each.value) ?: json_text_at(each.value, "Name") ?: "";
        if (text_equal(name, "AWS::LanguageExtensions"))
            continue;
        is_plain = false;
        complain(stack, each,
                 "deploy it once with CloudFormation, and apply what \"aws cloudformation "
                 "get-template --template-stage Processed\" gives",
                 "the %s %s needs the CloudFormation service",
                 text_starts_with(name, "AWS::Serverless") ? "SAM transform" : "macro", name);
    }
    return is_plain;
}

static void check_sections(struct template_stack *stack)
{
    struct written whole = {stack->template, stack->origin};
    check_keys(stack, whole,
               "AWSTemplateFormatVersion Description Metadata Transform Parameters Rules Mappings "
               "Conditions Resources Outputs Hooks");
    if (written_member(whole, "Hooks").value)
        complain(stack, written_member(whole, "Hooks"),
                 "use the service's own blue/green deployment",
                 "Hooks needs the CloudFormation service");
    /* An apply of a template that was cut short would delete what the rest had. */
    if (json_is_blank(written_member(whole, "Resources").value))
        complain(stack, whole, NULL, "a template needs Resources");
    for (struct words name = {.rest = "Parameters Rules Mappings Conditions Resources Outputs"};
         words_next(&name);) {
        struct written section = written_member(whole, name.word);
        if (section.value && !json_is_object(section.value) && !json_is_null(section.value))
            complain(stack, section, NULL, "%s must be a mapping", name.word);
    }
}

struct template_stack *stack_open(struct conversion *conversion, struct template_stack *parent,
                                  struct yaml_file *file, const struct yaml_document *document,
                                  char *prefix, json_t *arguments)
{
    struct template_stack *stack = NEW(struct template_stack);
    *stack = (struct template_stack){
        .conversion = conversion,
        .parent = parent,
        .file = file,
        .origin = {file, document->place},
        .template = json_share(document->value),
        .arguments = arguments,
        .inherited = json_array(),
        .parameters = json_object(),
        .conditions = json_object(),
        .outputs = json_object(),
        .children = json_object(),
        .referenced = json_object(),
    };
    stack->prefix = prefix;
    *APPEND(conversion->stacks, conversion->stack_count) = stack;
    if (!check_transforms(stack)) {
        json_decref(stack->template);
        stack->template = json_object();
        return stack;
    }
    check_sections(stack);
    expand_loops(stack);
    return stack;
}

void stack_close(struct template_stack *stack)
{
    json_t *owned[] = {stack->template,   stack->arguments, stack->inherited, stack->parameters,
                       stack->conditions, stack->outputs,   stack->children,  stack->referenced};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        json_decref(owned[i]);
    free(stack->prefix);
    free(stack);
}

json_t *stack_output(struct template_stack *stack, const char *name, struct written where)
{
    struct written output = written_entry(stack, "Outputs", name);
    const json_t *known = json_object_get(stack->outputs, name);
    if (known)
        return json_share(known);
    if (!output.value)
        return refuse_name(stack, where, "output", name, written_section(stack, "Outputs").value);
    check_keys(stack, output, "Description Value Export Condition");
    if (!written_member(output, "Value").value)
        return refuse(stack, output, NULL, "an output needs a Value");
    json_auto_t *value =
        is_included(stack, output) ? evaluate(stack, written_member(output, "Value")) : json_null();
    if (is_compound(value) || is_list_expression(value))
        return refuse(stack, written_member(output, "Value"), "join a list with Fn::Join",
                      "an output must be text");
    json_object_set_new(stack->outputs, name, value_as_text(value));
    return json_share(json_object_get(stack->outputs, name));
}

static bool is_logical_id(const char *id)
{
    for (const char *at = id; *at; at++)
        if (!isalnum((unsigned char)*at))
            return false;
    return *id && strlen(id) <= LONGEST_ID;
}

void stack_convert(struct template_stack *stack)
{
    const char *name;
    json_t *value;
    check_parameters(stack);
    check_rules(stack);
    json_object_foreach ((json_t *)written_section(stack, "Conditions").value, name, value) {
        json_auto_t *text = json_string(name);
        condition_named(stack,
                        (struct written){text, written_entry(stack, "Conditions", name).origin});
    }

    json_auto_t *functions = helper_functions(stack);
    json_object_foreach ((json_t *)written_section(stack, "Resources").value, name, value)
        if (!is_logical_id(name))
            complain(stack, written_entry(stack, "Resources", name),
                     "use up to 255 letters and digits", "\"%.80s\" cannot be a logical id", name);
        else if (!json_object_get(functions, name))
            convert_resource(stack, name);
    json_object_foreach ((json_t *)written_section(stack, "Outputs").value, name, value)
        json_decref(stack_output(stack, name, (struct written){0}));
    /* One that a live stack has is adopted, so that the next apply can delete it. */
    json_object_foreach (functions, name, value)
        if (is_logical_id(name) &&
            (json_object_get(stack->referenced, name) || stack->conversion->live))
            convert_resource(stack, name);
}
