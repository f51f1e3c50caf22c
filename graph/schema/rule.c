#include "graph/schema/rule.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "graph/cel/cel.h"

#include <string.h>

struct subject {
    const json_t *schema;
    const json_t *value;
    const json_t *pattern;
};

static bool find_variable(void *context, const char *name, struct cel_variable *ret)
{
    const struct subject *subject = context;
    if (subject->pattern && text_equal(name, "pattern")) {
        ret->value = subject->pattern;
        return true;
    }
    ret->schema = subject->schema;
    ret->value = text_equal(name, "self") ? subject->value : NULL;
    return text_equal(name, "self") || text_equal(name, "oldSelf");
}

static bool evaluate(const char *text, struct subject subject, bool *ret, struct error *err)
{
    CLEANUP(cel_program_free_at) struct cel_program *program = NULL;
    json_auto_t *result = NULL;
    size_t offset;
    if (!cel_parse(text, strlen(text), &program, &offset, err))
        return false;
    struct cel_scope scope = {.find = find_variable, .context = &subject};
    enum cel_outcome outcome = cel_evaluate(program, &scope, &result, err);
    if (outcome == CEL_MISSING || outcome == CEL_ERROR)
        return false;
    *ret = !json_is_false(secret_content(result) ? secret_content(result) : result);
    return true;
}

bool rule_check(const char *rule, const json_t *schema, struct error *err)
{
    CLEANUP(cel_program_free_at) struct cel_program *program = NULL;
    size_t offset;
    if (!cel_parse(rule, strlen(rule), &program, &offset, err))
        return false;
    struct cel_scope scope = {.find = find_variable,
                              .context = &(struct subject){.schema = schema}};
    json_auto_t *mistakes = json_array();
    json_auto_t *type = cel_check(program, &scope, mistakes);
    if (json_array_size(mistakes))
        return error_set(err, ERROR_INVALID, "%s", json_text_at(mistakes, "[0].message"));
    json_auto_t *boolean = json_pack("{s:s}", "type", "boolean");
    return cel_is_assignable(type, boolean, err);
}

bool rule_holds(const char *rule, const json_t *schema, const json_t *value, struct error *err)
{
    bool holds = false;
    if (!evaluate(rule, (struct subject){.schema = schema, .value = value}, &holds, err))
        return error_wrap(err, "the rule `%s` cannot be evaluated", rule);
    return holds || error_set(err, ERROR_INVALID, "the rule `%s` does not hold", rule);
}

bool pattern_test(const char *pattern, const json_t *text, bool *ret, struct error *err)
{
    json_auto_t *expression = json_string(pattern);
    return evaluate("self.matches(pattern)", (struct subject){.value = text, .pattern = expression},
                    ret, err);
}
