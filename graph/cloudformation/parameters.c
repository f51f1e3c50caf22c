/* A parameter's value: from a setting, the outer stack, its default or Systems Manager. */
#include "base/placeholder.h"
#include "base/utf8.h"
#include "graph/cloudformation/internal.h"
#include "graph/schema/rule.h"

#include <string.h>

#define FROM_SSM "AWS::SSM::Parameter::Value<"

/* Gives the last that names it. Each is made secret if that is, so that none can lay it bare. */
static const struct setting *take_setting(struct project *project, const char *name, bool is_secret)
{
    const struct setting *found = NULL;
    for (size_t i = 0; i < project->setting_count; i++) {
        struct setting *setting = &project->settings[i];
        if (!setting->value || !text_equal(setting->path, name))
            continue;
        setting->is_used = true;
        setting->is_secret |= is_secret;
        found = setting;
    }
    return found;
}

static json_t *split_list(const char *text)
{
    json_t *items = json_array();
    AUTO_FREE char *copy = text_copy(text);
    char *rest = copy;
    for (char *item; (item = strsep(&rest, ","));) {
        item += strspn(item, " ");
        size_t length = strlen(item);
        while (length && item[length - 1] == ' ')
            length--;
        json_array_append_new(items, json_stringn(item, length));
    }
    return items;
}

static bool is_beyond(const json_t *declared, const char *least, const char *most, double value)
{
    json_auto_t *low = json_at(declared, least) ? value_as_text(json_at(declared, least)) : NULL;
    json_auto_t *high = json_at(declared, most) ? value_as_text(json_at(declared, most)) : NULL;
    return (json_is_string(low) && value < strtod(json_string_value(low), NULL)) ||
           (json_is_string(high) && value > strtod(json_string_value(high), NULL));
}

static bool is_allowed(const json_t *allowed, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(allowed); i++) {
        json_auto_t *text = value_as_text(json_array_get(allowed, i));
        if (json_equal(text, value))
            return true;
    }
    return !allowed;
}

/* Says which constraint it breaks, or gives NULL. A pattern that only Java can read is passed over.
 */
static const char *broken_constraint(const json_t *declared, const json_t *value)
{
    const char *text = json_string_value(value);
    char *end;
    double number = strtod(text, &end);
    size_t length = 0;
    for (const char *at = text; *at; at++)
        length += !utf8_is_continuation(*at);
    AUTO_FREE char *pattern =
        text_format("^(?:%s)$", json_text_at(declared, "AllowedPattern") ?: "(?s).*");
    bool matches = true;

    if (strstr(json_text_at(declared, "Type"), "Number") && (*end || !*text))
        return "is not a number";
    if (strstr(json_text_at(declared, "Type"), "Number") &&
        is_beyond(declared, "MinValue", "MaxValue", number))
        return "is outside its MinValue and MaxValue";
    if (is_beyond(declared, "MinLength", "MaxLength", (double)length))
        return "is outside its MinLength and MaxLength";
    if (pattern_test(pattern, value, &matches, &(struct error){0}) && !matches)
        return "does not match its AllowedPattern";
    return is_allowed(json_at(declared, "AllowedValues"), value)
               ? NULL
               : "is not one of its AllowedValues";
}

/* No message has the value, which may be secret. */
static void check_constraints(const struct template_stack *stack, const char *name,
                              struct written declared, const json_t *items)
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *broken = broken_constraint(declared.value, json_array_get(items, i));
        AUTO_FREE char *allowed = json_strings_join(json_at(declared.value, "AllowedValues"), ", ");
        if (broken)
            complain(stack, declared,
                     json_text_at(declared.value, "ConstraintDescription")
                         ?: *allowed ? allowed
                                     : NULL,
                     "the value of the parameter %s %s", name, broken);
    }
}

static json_t *as_list(const json_t *text)
{
    AUTO_FREE char *cel = value_to_cel(text);
    return json_is_string(text)
               ? split_list(json_string_value(text))
               : expression_new(SORT_LIST, "%s.split(\",\").map(_item, _item.trim())", cel);
}

static json_t *read_from_ssm(struct template_stack *stack, const char *name,
                             struct written declared, const json_t *key)
{
    const struct template_account *account = stack->conversion->account;
    json_t *value = NULL;
    struct error err;
    if (!account || rests_on_unknown(stack, key))
        return not_known(stack, name);
    if (!json_is_string(key))
        return refuse(stack, declared, NULL,
                      "the parameter %s needs a name that is known before the apply", name);
    if (account->parameter(account->context, json_text_at(stack->conversion->aws, "region"),
                           json_string_value(key), &value, &err))
        return value;
    error_format_context(&err, "the parameter %s", name);
    return refuse_for(stack, declared, &err);
}

/* Gives NULL if it has none. */
static json_t *given_text(struct template_stack *stack, const char *name, const json_t *declared,
                          bool *is_secret)
{
    const struct setting *setting =
        stack->parent ? NULL : take_setting(stack->conversion->project, name, *is_secret);
    const json_t *value = json_object_get(stack->arguments, name) ?: json_at(declared, "Default");
    *is_secret |= setting && setting->is_secret;
    if (setting)
        return json_string(setting->value);
    return value && !json_is_null(value) ? value_as_text(value) : NULL;
}

static json_t *hide(struct template_stack *stack, const char *name, const json_t *text,
                    bool is_own_text)
{
    AUTO_FREE char *id = text_format("%s%s%s", stack->prefix, name, is_own_text ? "" : "_value");
    AUTO_FREE char *variable = template_variable(id);
    json_object_set_new(stack->conversion->params, variable, secret_new(text));
    return expression_new(SORT_TEXT, "params.%s", variable);
}

/* Gives [the value, the same with any secret in the clear]. */
static json_t *work_out(struct template_stack *stack, const char *name, struct written declared)
{
    const char *type = json_text_at(declared.value, "Type");
    json_auto_t *no_echo = value_as_text(json_at(declared.value, "NoEcho") ?: json_false());
    bool is_secret = json_is_string(no_echo) && strcasecmp(json_string_value(no_echo), "true") == 0;
    json_auto_t *text = given_text(stack, name, declared.value, &is_secret);
    AUTO_FREE char *hint = text_format(stack->parent ? "pass %s in the outer stack's Parameters"
                                                     : "give it with --set %s=VALUE",
                                       name);
    json_t *unknown = NULL;
    if (!text_is_one_of(type, "String Number CommaDelimitedList") &&
        !text_starts_with(type, "List<") && !text_starts_with(type, "AWS::"))
        unknown =
            refuse(stack, declared, "use String, Number, CommaDelimitedList or one of AWS's types",
                   "the parameter %s needs a Type", name);
    else if (is_compound(text) || is_list_expression(text))
        unknown = refuse(stack, declared, "write a list with commas between its items",
                         "the value of the parameter %s must be text", name);
    else if (!text)
        unknown = stack->conversion->account || stack->parent
                      ? refuse(stack, declared, hint, "the parameter %s has no value", name)
                      : not_known(stack, name);
    if (unknown)
        return json_pack("[Oo]", unknown, unknown);

    bool is_list = strstr(type, "List");
    bool is_from_ssm = text_starts_with(type, FROM_SSM);
    json_auto_t *items = is_list && !is_from_ssm ? as_list(text) : json_pack("[O]", text);
    if (json_is_string(text))
        check_constraints(stack, name, declared, items);
    json_auto_t *value =
        is_from_ssm ? read_from_ssm(stack, name, declared, text) : json_share(text);
    json_auto_t *shown = is_secret && json_string_length(value)
                             ? hide(stack, name, value, !is_from_ssm)
                             : json_share(value);
    return is_list ? json_pack("[oo]", as_list(shown), as_list(value))
                   : json_pack("[OO]", shown, value);
}

json_t *parameter_value(struct template_stack *stack, const char *name)
{
    if (!json_object_get(stack->parameters, name))
        json_object_set_new(stack->parameters, name,
                            work_out(stack, name, written_entry(stack, "Parameters", name)));
    return json_share(
        json_array_get(json_object_get(stack->parameters, name), stack->reveals_secrets));
}

void check_parameters(struct template_stack *stack)
{
    const char *name;
    json_t *declared;
    json_object_foreach ((json_t *)written_section(stack, "Parameters").value, name, declared) {
        check_keys(stack, written_entry(stack, "Parameters", name),
                   "Type Default Description NoEcho AllowedValues AllowedPattern "
                   "ConstraintDescription MinLength MaxLength MinValue MaxValue");
        /* One that is read from Systems Manager costs a request, so it waits until it is used. */
        if (!text_starts_with(json_text_at(declared, "Type"), FROM_SSM))
            json_decref(parameter_value(stack, name));
        else if (!stack->parent)
            take_setting(stack->conversion->project, name, false);
    }
}
