/* Conditions and rules, which are decided before the graph is built. Offline some cannot be. */
#include "graph/cloudformation/internal.h"
#include "graph/limits.h"

#include <string.h>

static enum truth decide(struct template_stack *stack, struct written written);

static enum truth truth_of(bool value)
{
    return value ? TRUTH_TRUE : TRUTH_FALSE;
}

static json_t *operand(struct template_stack *stack, struct written arguments, size_t index)
{
    bool did_reveal = stack->reveals_secrets;
    stack->reveals_secrets = true;
    json_auto_t *value = evaluate_now(stack, written_element(arguments, index));
    stack->reveals_secrets = did_reveal;
    return value ? value_as_text(value) : NULL;
}

static bool has_member(const json_t *list, const json_t *text)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_auto_t *member = value_as_text(json_array_get(list, i));
        if (json_equal(member, text))
            return true;
    }
    return false;
}

static enum truth compare(struct template_stack *stack, const char *function,
                          struct written arguments)
{
    json_auto_t *left = operand(stack, arguments, 0);
    json_auto_t *right = operand(stack, arguments, 1);
    if (!left || !right)
        return TRUTH_UNKNOWN;
    if (text_equal(function, "Fn::Equals"))
        return truth_of(json_equal(left, right));
    if (text_equal(function, "Fn::Contains"))
        return truth_of(has_member(left, right));
    for (size_t i = 0; i < json_array_size(left); i++) {
        json_auto_t *member = value_as_text(json_array_get(left, i));
        if (!json_equal(member, right) && !has_member(right, member))
            return TRUTH_FALSE;
    }
    return TRUTH_TRUE;
}

/* `decisive` is the value of an operand that settles it. */
static enum truth combine(struct template_stack *stack, struct written arguments,
                          enum truth decisive)
{
    enum truth result = truth_of(decisive == TRUTH_FALSE);
    for (size_t i = 0; i < json_array_size(arguments.value); i++) {
        enum truth each = decide(stack, written_element(arguments, i));
        if (each == decisive || (each == TRUTH_UNKNOWN && result != decisive))
            result = each;
    }
    return result;
}

static enum truth decide(struct template_stack *stack, struct written written)
{
    const char *function = json_object_size(written.value) == 1
                               ? json_object_iter_key(json_object_iter((json_t *)written.value))
                               : "";
    struct written arguments = written_member(written, function);
    size_t count = json_array_size(arguments.value);
    if (json_is_boolean(written.value) ||
        text_is_one_of(json_string_value(written.value), "true false"))
        return truth_of(json_is_true(written.value) ||
                        text_equal(json_string_value(written.value), "true"));
    if (text_equal(function, "Condition"))
        return condition_named(stack, arguments);
    if (text_is_one_of(function, "Fn::And Fn::Or") && count)
        return combine(stack, arguments, truth_of(text_equal(function, "Fn::Or")));
    if (text_is_one_of(function, "Fn::Equals Fn::Contains Fn::EachMemberEquals Fn::EachMemberIn") &&
        count == 2)
        return compare(stack, function, arguments);
    if (text_equal(function, "Fn::Not") && count == 1) {
        enum truth inner = decide(stack, written_element(arguments, 0));
        return inner == TRUTH_UNKNOWN ? inner : truth_of(inner == TRUTH_FALSE);
    }
    if (text_equal(function, "Fn::If") && count == 3) {
        enum truth chosen = condition_named(stack, written_element(arguments, 0));
        return chosen == TRUTH_UNKNOWN
                   ? chosen
                   : decide(stack, written_element(arguments, chosen == TRUTH_TRUE ? 1 : 2));
    }
    complain(
        stack, written,
        "use Fn::Equals with two values, Fn::Not with one condition, Fn::And, Fn::Or or Condition",
        "this is not a condition");
    return TRUTH_UNKNOWN;
}

enum truth condition_named(struct template_stack *stack, struct written name)
{
    const char *text = json_string_value(name.value) ?: "";
    const json_t *known = json_object_get(stack->conditions, text);
    if (json_is_integer(known))
        return (enum truth)json_integer_value(known);
    struct written condition = written_entry(stack, "Conditions", text);
    if (!condition.value)
        json_decref(refuse_name(stack, name, "condition", text,
                                written_section(stack, "Conditions").value));
    else if (known || stack->conversion->depth > LIMIT_NESTING)
        complain(stack, name, NULL,
                 "the condition %s depends on itself, or on too long a chain of others", text);
    if (!condition.value || known || stack->conversion->depth > LIMIT_NESTING)
        return TRUTH_UNKNOWN;

    json_object_set_new(stack->conditions, text, json_null());
    stack->conversion->depth++;
    enum truth truth = decide(stack, condition);
    stack->conversion->depth--;
    json_object_set_new(stack->conditions, text, json_integer(truth));
    return truth;
}

bool is_included(struct template_stack *stack, struct written entry)
{
    struct written name = written_member(entry, "Condition");
    return !name.value || condition_named(stack, name) != TRUTH_FALSE;
}

static bool reads_account(const json_t *rule)
{
    AUTO_FREE char *text = json_canonical(rule);
    return strstr(text, "\"Fn::ValueOf") || strstr(text, "\"Fn::RefAll\"");
}

static void check_rule(struct template_stack *stack, const char *name, struct written rule)
{
    check_keys(stack, rule, "RuleCondition Assertions");
    struct written condition = written_member(rule, "RuleCondition");
    struct written assertions = written_member(rule, "Assertions");
    if (reads_account(rule.value)) {
        warn_at(stack, rule,
                "the rule %s is not checked, as it uses Fn::ValueOf, Fn::ValueOfAll or Fn::RefAll",
                name);
        return;
    }
    if (condition.value && decide(stack, condition) != TRUTH_TRUE)
        return;
    for (size_t i = 0; i < json_array_size(assertions.value); i++) {
        struct written assertion = written_element(assertions, i);
        if (decide(stack, written_member(assertion, "Assert")) != TRUTH_FALSE)
            continue;
        /* Offline, the defaults stand in for values that the apply may be given. */
        if (!stack->conversion->account)
            warn_at(stack, assertion, "these parameters break the rule %s", name);
        else
            complain(stack, assertion, json_text_at(assertion.value, "AssertDescription"),
                     "the parameters break the rule %s", name);
    }
}

void check_rules(struct template_stack *stack)
{
    const char *name;
    json_t *rule;
    /* CDK's own rule asks for a bootstrap stack, whose work the asset nodes do. */
    json_object_foreach ((json_t *)written_section(stack, "Rules").value, name, rule)
        if (!text_equal(name, "CheckBootstrapVersion"))
            check_rule(stack, name, written_entry(stack, "Rules", name));
}
