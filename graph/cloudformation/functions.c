/* The intrinsic functions. Each gives a constant if it can. */
#include "base/digest.h"
#include "graph/cloudformation/internal.h"
#include "graph/limits.h"

#include <string.h>

enum { DEEPEST_EVALUATION = 4 * LIMIT_NESTING };

static bool is_text_like(const json_t *value)
{
    return !is_compound(value) && !is_list_expression(value) && !json_is_null(value);
}

static json_t *evaluate_text(struct template_stack *stack, struct written written)
{
    json_auto_t *value = evaluate(stack, written);
    return is_text_like(value) ? value_as_text(value)
                               : refuse(stack, written, NULL, "expected text here");
}

static json_t *evaluate_list(struct template_stack *stack, struct written written)
{
    json_auto_t *value = evaluate(stack, written);
    return json_is_array(value) || is_expression(value)
               ? TAKE(value)
               : refuse(stack, written, NULL, "expected a list here");
}

json_t *evaluate_now(struct template_stack *stack, struct written written)
{
    json_auto_t *value = evaluate(stack, written);
    if (!has_expression(value))
        return TAKE(value);
    if (!rests_on_unknown(stack, value))
        complain(stack, written,
                 "it can use parameters and mappings, but no resource and no secret",
                 "this must be known before anything is made");
    return NULL;
}

static json_t *name_now(struct template_stack *stack, struct written written)
{
    json_auto_t *value = evaluate_now(stack, written);
    if (value && !is_text_like(value))
        complain(stack, written, NULL, "expected a name here");
    return value && is_text_like(value) ? value_as_text(value) : NULL;
}

static json_t *ref(struct template_stack *stack, struct written argument)
{
    json_auto_t *name = name_now(stack, argument);
    return name ? reference_to(stack, json_string_value(name), argument)
                : not_known(stack, "reference");
}

static json_t *follow(struct template_stack *stack, const char *name, struct written where)
{
    AUTO_FREE char *id = text_copy_part(name, strcspn(name, "."));
    return name[strlen(id)] ? attribute_of(stack, id, name + strlen(id) + 1, where)
                            : reference_to(stack, name, where);
}

static json_t *get_attribute(struct template_stack *stack, struct written argument)
{
    json_auto_t *names = json_array();
    for (size_t i = 0; i < (json_is_array(argument.value) ? json_array_size(argument.value) : 1);
         i++)
        if (json_array_append_new(names, name_now(stack, json_is_array(argument.value)
                                                             ? written_element(argument, i)
                                                             : argument)))
            return not_known(stack, "attribute");
    AUTO_FREE char *name = json_strings_join(names, ".");
    return strchr(name, '.')
               ? follow(stack, name, argument)
               : refuse(stack, argument, NULL, "Fn::GetAtt needs a resource and an attribute");
}

static json_t *substitute_one(struct template_stack *stack, const char *name, struct written text,
                              struct written variables)
{
    if (*name == '!')
        return json_sprintf("${%s}", name + 1);
    json_auto_t *value = json_object_get(variables.value, name)
                             ? evaluate(stack, written_member(variables, name))
                             : follow(stack, name, text);
    return is_text_like(value) || json_is_null(value)
               ? TAKE(value)
               : refuse(stack, text, "join a list with Fn::Join", "${%s} is not text", name);
}

static json_t *substitute(struct template_stack *stack, struct written argument)
{
    struct written text = json_is_array(argument.value) ? written_element(argument, 0) : argument;
    struct written variables = written_element(argument, 1);
    json_auto_t *known = name_now(stack, text);
    if (!known)
        return not_known(stack, "text");
    json_auto_t *parts = json_array();
    const char *rest = json_string_value(known);
    for (const char *start, *end; (start = strstr(rest, "${")) && (end = strchr(start, '}'));
         rest = end + 1) {
        const char *inside = start + 2 + strspn(start + 2, " ");
        size_t length = (size_t)(end - inside);
        while (length && inside[length - 1] == ' ' && *inside != '!')
            length--;
        AUTO_FREE char *name = text_copy_part(inside, length);
        json_array_append_new(parts, json_stringn(rest, (size_t)(start - rest)));
        json_array_append_new(parts, substitute_one(stack, name, text, variables));
        stack->conversion->work +=
            json_string_length(json_array_get(parts, json_array_size(parts) - 1));
        if (stack->conversion->work > LIMIT_RENDERED_BYTES)
            return evaluate(stack, text);
    }
    json_array_append_new(parts, json_string(rest));
    return value_concatenate(parts);
}

static json_t *join(struct template_stack *stack, struct written arguments)
{
    json_auto_t *separator = evaluate_text(stack, written_element(arguments, 0));
    json_auto_t *list = evaluate_list(stack, written_element(arguments, 1));
    if (is_expression(list)) {
        AUTO_FREE char *list_cel = value_to_cel(list);
        AUTO_FREE char *separator_cel = value_to_cel(separator);
        return expression_new(SORT_TEXT, "%s.join(%s)", list_cel, separator_cel);
    }
    json_auto_t *parts = json_array();
    stack->conversion->work += json_array_size(list) * json_string_length(separator);
    for (size_t i = 0; i < json_array_size(list) && stack->conversion->work <= LIMIT_RENDERED_BYTES;
         i++) {
        if (!is_text_like(json_array_get(list, i)))
            return refuse(stack, written_element(arguments, 1), NULL, "Fn::Join joins only texts");
        if (i)
            json_array_append(parts, separator);
        json_array_append(parts, json_array_get(list, i));
    }
    return value_concatenate(parts);
}

static json_t *split(struct template_stack *stack, struct written arguments)
{
    json_auto_t *separator = evaluate_text(stack, written_element(arguments, 0));
    json_auto_t *text = evaluate_text(stack, written_element(arguments, 1));
    if (is_expression(text) || !json_string_length(separator)) {
        AUTO_FREE char *text_cel = value_to_cel(text);
        AUTO_FREE char *separator_cel = value_to_cel(separator);
        return expression_new(SORT_LIST, "%s.split(%s)", text_cel, separator_cel);
    }
    json_t *parts = json_array();
    const char *rest = json_string_value(text);
    for (const char *end; (end = strstr(rest, json_string_value(separator)));
         rest = end + json_string_length(separator))
        json_array_append_new(parts, json_stringn(rest, (size_t)(end - rest)));
    json_array_append_new(parts, json_string(rest));
    return parts;
}

static json_t *select_item(struct template_stack *stack, struct written arguments)
{
    json_auto_t *index = evaluate_text(stack, written_element(arguments, 0));
    json_auto_t *list = evaluate_list(stack, written_element(arguments, 1));
    AUTO_FREE char *list_cel = value_to_cel(list);
    if (is_expression(index))
        return expression_new(SORT_ANY, "%s[int(%s)]", list_cel, json_text_at(index, "cel"));
    char *end;
    unsigned long number = strtoul(json_string_value(index), &end, 10);
    if (*end || json_is_blank(index) || (json_is_array(list) && number >= json_array_size(list)))
        return refuse(stack, written_element(arguments, 0), NULL, "the list has no item %s",
                      json_string_value(index));
    return json_share(json_array_get(list, number))
               ?: expression_new(is_list_expression(list) ? SORT_TEXT : SORT_ANY, "%s[%lu]",
                                 list_cel, number);
}

static json_t *choose(struct template_stack *stack, struct written arguments)
{
    enum truth truth = condition_named(stack, written_element(arguments, 0));
    json_auto_t *first =
        truth == TRUTH_FALSE ? NULL : evaluate(stack, written_element(arguments, 1));
    json_auto_t *second =
        truth == TRUTH_TRUE ? NULL : evaluate(stack, written_element(arguments, 2));
    /* Offline both are evaluated, for their mistakes, and one stands for the value. */
    return first && !(second && json_is_null(first)) ? TAKE(first) : TAKE(second);
}

static json_t *find_in_map(struct template_stack *stack, struct written arguments)
{
    static const char *const LEVELS[] = {"mapping", "key", "key"};
    struct written fallback =
        written_member(written_element(arguments, COUNT_OF(LEVELS)), "DefaultValue");
    struct written found = written_section(stack, "Mappings");
    for (size_t i = 0; i < COUNT_OF(LEVELS); i++) {
        json_auto_t *key = name_now(stack, written_element(arguments, i));
        if (!key)
            return not_known(stack, "mapped");
        struct written inner = written_member(found, json_string_value(key));
        if (!inner.value)
            return fallback.value ? evaluate(stack, fallback)
                                  : refuse_name(stack, written_element(arguments, i), LEVELS[i],
                                                json_string_value(key), found.value);
        found = inner;
    }
    return json_share(found.value);
}

static json_t *encode(struct template_stack *stack, struct written argument)
{
    json_auto_t *text = evaluate_text(stack, argument);
    AUTO_FREE char *cel = value_to_cel(text);
    if (strstr(cel, "{{resolve:"))
        return refuse(stack, argument, "have the instance read the value itself",
                      "a dynamic reference inside Fn::Base64 is not supported");
    if (is_expression(text))
        return expression_new(SORT_TEXT, "base64.encode(bytes(%s))", cel);
    AUTO_FREE char *encoded = base64_encode(json_string_value(text), json_string_length(text));
    return json_string(encoded);
}

static json_t *carve(struct template_stack *stack, struct written arguments)
{
    char *cel[3];
    for (size_t i = 0; i < COUNT_OF(cel); i++) {
        json_auto_t *text = evaluate_text(stack, written_element(arguments, i));
        cel[i] = value_to_cel(text);
    }
    json_t *list = expression_new(
        SORT_LIST,
        "lists.range(int(%s)).map(_index, string(cidr(%s).subnet((%s.contains(\":\") ? 128 : 32) - "
        "int(%s), _index)))",
        cel[1], cel[0], cel[0], cel[2]);
    for (size_t i = 0; i < COUNT_OF(cel); i++)
        free(cel[i]);
    return list;
}

static json_t *zones(struct template_stack *stack, struct written argument)
{
    const struct template_account *account = stack->conversion->account;
    json_auto_t *region =
        json_is_null(argument.value) ? json_string("") : name_now(stack, argument);
    if (!account || !region)
        return not_known(stack, "zones");
    json_t *names = NULL;
    struct error err;
    const char *asked = json_string_value(
        json_is_blank(region) ? json_at(stack->conversion->aws, "region") : region);
    return account->zones(account->context, asked, &names, &err)
               ? names
               : refuse_for(stack, argument, &err);
}

static json_t *length_of(struct template_stack *stack, struct written argument)
{
    json_auto_t *list = evaluate_list(stack, argument);
    return is_expression(list)
               ? expression_new(SORT_TEXT, "string(size(%s))", json_text_at(list, "cel"))
               : json_integer((json_int_t)json_array_size(list));
}

static json_t *to_json_string(struct template_stack *stack, struct written argument)
{
    json_auto_t *value = evaluate(stack, argument);
    AUTO_FREE char *text = has_expression(value)
                               ? value_to_cel(value)
                               : json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    return has_expression(value) ? expression_new(SORT_TEXT, "json.marshal(%s)", text)
                                 : json_string(text);
}

static const struct {
    const char *name;
    json_t *(*call)(struct template_stack *stack, struct written argument);
    size_t least; /* if it takes a list of arguments */
    size_t most;
} FUNCTIONS[] = {
    {"Ref", ref, 0, 0},
    {"Fn::GetAtt", get_attribute, 0, 0},
    {"Fn::Sub", substitute, 0, 0},
    {"Fn::Join", join, 2, 2},
    {"Fn::Split", split, 2, 2},
    {"Fn::Select", select_item, 2, 2},
    {"Fn::If", choose, 3, 3},
    {"Fn::FindInMap", find_in_map, 3, 4},
    {"Fn::Base64", encode, 0, 0},
    {"Fn::Cidr", carve, 3, 3},
    {"Fn::GetAZs", zones, 0, 0},
    {"Fn::ImportValue", import_value, 0, 0},
    {"Fn::GetStackOutput", import_output, 0, 0},
    {"Fn::Length", length_of, 0, 0},
    {"Fn::ToJsonString", to_json_string, 0, 0},
};

static json_t *call_function(struct template_stack *stack, const char *name, struct written whole)
{
    struct written argument = written_member(whole, name);
    size_t count = json_array_size(argument.value);
    struct suggestion suggestion = {.word = name};
    if (text_equal(name, "Fn::Transform"))
        return refuse(stack, argument, "write out what it gives",
                      "Fn::Transform calls a macro, which needs the CloudFormation service");
    if (text_starts_with(name, "Fn::Rain::") || text_starts_with(name, "Rain::"))
        return refuse(stack, argument, "apply what \"rain pkg\" makes of the template",
                      "%s is a macro of Rain's", name);
    if (json_object_size(whole.value) > 1)
        return refuse(stack, argument, "check the indentation",
                      "%s must be the only key of its mapping", name);
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++) {
        suggestion_offer(&suggestion, FUNCTIONS[i].name);
        if (!text_equal(FUNCTIONS[i].name, name))
            continue;
        if (FUNCTIONS[i].least && (count < FUNCTIONS[i].least || count > FUNCTIONS[i].most))
            return refuse(stack, argument, NULL, "%s takes a list of %zu arguments", name,
                          FUNCTIONS[i].least);
        return FUNCTIONS[i].call(stack, argument);
    }
    AUTO_FREE char *hint =
        suggestion.best ? text_format("did you mean %s?", suggestion.best) : NULL;
    return refuse(stack, argument, hint, "there is no function %s for use here", name);
}

static json_t *evaluate_members(struct template_stack *stack, struct written written)
{
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)written.value, key, member)
        if (text_starts_with(key, "Fn::") || text_starts_with(key, "Rain::") ||
            (text_equal(key, "Ref") && json_object_size(written.value) == 1))
            return call_function(stack, key, written);

    json_t *result = json_is_array(written.value) ? json_array() : json_object();
    for (size_t i = 0; i < json_array_size(written.value); i++) {
        json_auto_t *value = evaluate(stack, written_element(written, i));
        if (!json_is_null(value))
            json_array_append(result, value);
    }
    json_object_foreach ((json_t *)written.value, key, member) {
        if (json_is_null(member))
            complain(stack, written_member(written, key), "give it one, or leave it out",
                     "%s has no value", key);
        json_auto_t *value = evaluate(stack, written_member(written, key));
        if (!json_is_null(value))
            json_object_set(result, key, value);
    }
    return result;
}

json_t *evaluate(struct template_stack *stack, struct written written)
{
    struct conversion *conversion = stack->conversion;
    if (conversion->work > LIMIT_RENDERED_BYTES || conversion->depth > DEEPEST_EVALUATION)
        return refuse(
            stack, (struct written){.origin = conversion->stacks[0]->origin}, NULL,
            "the template goes beyond the limit of %d MiB of values, or of %d levels of functions",
            LIMIT_RENDERED_BYTES >> 20, DEEPEST_EVALUATION);
    conversion->depth++;
    json_t *value = is_compound(written.value) ? evaluate_members(stack, written) : json_share(written.value) ?: json_null();
    conversion->depth--;
    conversion->work +=
        sizeof(json_t) +
        json_string_length(is_expression(value) ? json_object_get(value, "cel") : value);
    return value;
}
