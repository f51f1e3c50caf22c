#include "base/json.h"
#include "tests/unit/support/expression.h"

static const char variables[] =
    "{'any': {}, 'vpc': {'schema': {'type': 'object', 'properties': {"
    " 'name': {'type': 'string'}, 'count': {'type': 'integer'},"
    " 'at': {'type': 'string', 'format': 'date-time'},"
    " 'port': {'x-kubernetes-int-or-string': true},"
    " 'tags': {'type': 'object', 'additionalProperties': {'type': 'string'}},"
    " 'free': {'type': 'object', 'x-kubernetes-preserve-unknown-fields': true,"
    " 'properties': {'known': {'type': 'boolean'}}},"
    " 'subnets': {'type': 'array', 'items': {'type': 'object', 'properties': {"
    " 'cidr': {'type': 'string'}, 'size': {'type': 'integer'}}}}}}}}";

static json_t *check(const char *text, json_t *errors)
{
    json_auto_t *parsed = parse_variables(variables);
    struct cel_scope scope = scope_of(parsed);
    CLEANUP(cel_program_free_at) struct cel_program *program = parse_expression(text);
    return cel_check(program, &scope, errors);
}

static void types_are_inferred(void **state)
{
    static const struct expression_case cases[] = {
        {"vpc.name + any.x", "string"},
        {"any + any", "dyn"},
        {"vpc.subnets.map(s, s.size * 2)", "list(int)"},
        {"vpc.subnets.filter(s, s.size > 0)[0]", "object"},
        {"vpc.?tags.team.orValue('')", "string"},
        {"vpc.tags.transformMap(k, v, size(v))", "map(string, int)"},
        {"vpc.at - vpc.at", "duration"},
        {"[vpc.port, vpc.free.other.deeper]", "list(dyn)"},
        {"vpc.free.known ? vpc.name : omit()", "dyn"},
        {"vpc.tags.merge({'a': 'b'})", "map(string, string)"},
        {"cel.bind(n, vpc.count, [n].max())", "int"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *errors = json_array();
        json_auto_t *type = check(cases[i].text, errors);
        AUTO_FREE char *name = cel_type_name(type);
        assert_json(errors, "[]");
        assert_string_equal(name, cases[i].expected);
    }
}

static void a_mistake_is_reported_once_with_a_way_on(void **state)
{
    static const struct {
        const char *text;
        int offset;
        const char *message;
        const char *hint;
    } cases[] = {
        {"vpc.nmae.size() + 1", 4, "vpc has no field \"nmae\"", "did you mean \"name\"?"},
        {"vcp.name", 0, "no variable \"vcp\"", "did you mean \"vpc\"?"},
        {"vpc.subnets.map(s, s.?zone)", 22, "s has no field \"zone\"", "its fields are cidr, size"},
        {"has(vpc.subnets.cidr)", 16, "is list(object)", "[0]"},
        {"vpc.name + vpc.count", 9, "(string, int)", "use string()"},
        {"vpc.?name + 'a'", 10, "(optional(string), string)", "orValue"},
        {"vpc.name.startswith('a')", 9, "no function", "did you mean \"startsWith\"?"},
        {"vpc.name.split()", 9, "'split' cannot be applied", "string.split(string)"},
        {"vpc.subnets.map(s)", 12, "map() is not given", "for example"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *errors = json_array();
        json_decref(check(cases[i].text, errors));
        assert_int_equal(json_array_size(errors), 1);
        assert_contains(json_text_at(errors, "[0].message"), cases[i].message);
        assert_contains(json_text_at(errors, "[0].hint"), cases[i].hint);
        assert_int_equal(json_integer_value(json_at(errors, "[0].offset")), cases[i].offset);
    }
}

static void every_mistake_is_reported_in_one_run(void **state)
{
    static const char *const messages[] = {"is not a duration",
                                           "look-around",
                                           "expected bool, not int",
                                           "cannot be indexed by string",
                                           "needs a list or a map",
                                           "'<' cannot",
                                           "'sort' cannot",
                                           "takes 2 values, not 1",
                                           "malformed"};
    json_auto_t *errors = json_array();
    json_decref(check("[duration('5 min'), vpc.name.matches('(?!a)'), [1].filter(x, x), "
                      "vpc.subnets['a'], vpc.name.all(c, true), 1 < 2.0, vpc.subnets.sort(), "
                      "'%s %% %d'.format([1]), '5%'.format([])]",
                      errors));
    assert_int_equal(json_array_size(errors), COUNT_OF(messages));
    for (size_t i = 0; i < COUNT_OF(messages); i++)
        assert_contains(json_text_at(json_array_get(errors, i), "message"), messages[i]);
}

static void results_must_fit_their_fields(void **state)
{
    static const struct {
        const char *text;
        const char *schema;
        const char *refusal;
    } cases[] = {
        {"vpc.?name", "{'type': 'string'}", NULL},
        {"vpc.at", "{'type': 'string'}", NULL},
        {"vpc.count", "{'type': 'number'}", NULL},
        {"any", "{'type': 'array'}", NULL},
        {"vpc.subnets[0]", "{'type': 'object'}", NULL},
        {"{'a': 1}",
         "{'type': 'object', 'properties': {'a': {'type': 'integer'}, 'b': {'type': 'string'}}}",
         NULL},
        {"vpc.count", "{'type': 'string'}", "gives int, but string is wanted"},
        {"[1.5]", "{'type': 'array', 'items': {'type': 'integer'}}",
         "items: the expression gives double"},
        {"vpc.tags", "{'type': 'object', 'properties': {'a': {'type': 'integer'}}}",
         "map(string, string)"},
        {"vpc.subnets[0]", "{'type': 'object', 'properties': {'cidr': {'type': 'string'}}}",
         "field \"size\""},
        {"vpc.subnets[0]", "{'type': 'object', 'additionalProperties': {'type': 'string'}}",
         "field \"size\""},
        {"[quantity('1')]", "{}", "Quantity"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *errors = json_array();
        json_auto_t *type = check(cases[i].text, errors);
        json_auto_t *expected = parse_json(cases[i].schema);
        struct error err;
        assert_int_equal(cel_is_assignable(type, expected, &err), cases[i].refusal == NULL);
        if (cases[i].refusal)
            assert_contains(err.message, cases[i].refusal);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_are_inferred),
        cmocka_unit_test(a_mistake_is_reported_once_with_a_way_on),
        cmocka_unit_test(every_mistake_is_reported_in_one_run),
        cmocka_unit_test(results_must_fit_their_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
