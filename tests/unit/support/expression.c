#include "tests/unit/support/expression.h"

#include "base/json.h"
#include "base/placeholder.h"

#include <string.h>

struct cel_program *parse_expression(const char *text)
{
    struct cel_program *program = NULL;
    struct error err;
    size_t offset;
    if (!cel_parse(text, strlen(text), &program, &offset, &err))
        fail_msg("%s: %s", text, err.message);
    return program;
}

static json_t *with_placeholders(json_t *value)
{
    const char *text = json_string_value(value);
    if (text_equal(text, "?"))
        return unknown_new("${input}");
    if (text_starts_with(text, "!")) {
        json_auto_t *content = text[1] == '{' ? parse_json(text + 1) : json_string(text + 1);
        return secret_new(content);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(value, i, with_placeholders(json_array_get(value, i)));
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member)
        json_object_set_new(value, key, with_placeholders(member));
    return json_incref(value);
}

json_t *parse_variables(const char *text)
{
    json_auto_t *variables = parse_json(text);
    return with_placeholders(variables);
}

static bool find_variable(void *variables, const char *name, struct cel_variable *ret)
{
    const json_t *variable = json_object_get(variables, name);
    *ret = (struct cel_variable){json_object_get(variable, "value"),
                                 json_object_get(variable, "schema"),
                                 json_is_true(json_object_get(variable, "provisional"))};
    return variable != NULL;
}

static void suggest_variables(void *variables, struct suggestion *suggestion)
{
    const char *name;
    json_t *variable;
    json_object_foreach ((json_t *)variables, name, variable)
        suggestion_offer(suggestion, name);
}

struct cel_scope scope_of(json_t *variables)
{
    return (struct cel_scope){
        .find = find_variable, .suggest = suggest_variables, .context = variables};
}

static json_t *label_secret(const json_t *content, void *context)
{
    return json_pack("{s:O}", "secret", content);
}

char *describe_outcome(const char *text, json_t *variables)
{
    CLEANUP(cel_program_free_at) struct cel_program *program = parse_expression(text);
    struct cel_scope scope = scope_of(variables);
    json_auto_t *result = NULL;
    struct error err;
    enum cel_outcome outcome = cel_evaluate(program, &scope, &result, &err);
    assert_true((outcome == CEL_UNKNOWN) == (unknown_source(result) != NULL));
    if (outcome == CEL_OMIT)
        return text_copy("omit");
    if (outcome == CEL_MISSING)
        return text_format("missing: %s", err.message);
    if (outcome == CEL_ERROR)
        return text_format("%s: %s", err.kind == ERROR_LIMIT ? "limit" : "error", err.message);

    json_auto_t *labelled = secret_replace(result, label_secret, NULL);
    json_auto_t *shown = placeholder_display(labelled);
    return json_canonical(shown);
}

static bool is_expected(const char *actual, const char *expected)
{
    static const char *const prefixes[] = {"omit", "missing: ", "error: ", "limit: "};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(expected, prefixes[i]))
            return text_starts_with(actual, prefixes[i]) &&
                   strstr(actual, expected + strlen(prefixes[i]));

    json_auto_t *json = parse_json(expected);
    AUTO_FREE char *canonical = json_canonical(json);
    return text_equal(actual, canonical);
}

void check_outcomes(const char *variables, const struct expression_case *cases, size_t count)
{
    json_auto_t *parsed = parse_variables(variables);
    size_t failures = 0;
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *actual = describe_outcome(cases[i].text, parsed);
        if (is_expected(actual, cases[i].expected))
            continue;
        print_error("%s\n  gives %s\n  not   %s\n", cases[i].text, actual, cases[i].expected);
        failures++;
    }
    assert_int_equal(failures, 0);
}
