#include "graph/schema/schema.h"
#include "graph/yaml/yaml.h"
#include "tests/unit/support/compiled.h"

#include <string.h>

static json_t *yaml(const char *text)
{
    json_t *value = NULL;
    struct error err;
    assert_true(yaml_read_value("test.yaml", text, strlen(text), &value, &err));
    return value;
}

static json_t *compile_schema(const char *fields, const char *types, json_t *problems)
{
    json_auto_t *field_values = yaml(fields), *type_values = yaml(types);
    return simple_schema_compile(field_values, type_values, NULL, problems);
}

static void expect_field(const char *field, const char *expected)
{
    json_auto_t *problems = json_array(), *fields = json_pack("{s:s}", "f", field);
    json_auto_t *schema = simple_schema_compile(fields, NULL, NULL, problems);
    assert_json(problems, "[]");
    assert_json(schema_member(schema, "f"), expected);
}

static void expect_bad_schema(const char *fields, const char *types, const char *part)
{
    json_auto_t *problems = json_array();
    json_decref(compile_schema(fields, types, problems));
    AUTO_FREE char *told = errors_text(problems);
    assert_contains(told, part);
}

/* `part` is "" if the value is right. */
static void expect_verdict(const char *field, const char *value_text, const char *part)
{
    json_auto_t *problems = json_array(), *fields = json_pack("{s:s}", "f", field);
    json_auto_t *types = yaml("Port: {name: string, number: integer | required=true}");
    json_auto_t *schema = simple_schema_compile(fields, types, NULL, problems);
    json_auto_t *given = json_pack("{s:o}", "f", yaml(value_text));
    json_auto_t *value = schema_wrap_sensitive(schema, given);
    schema_check(schema, value, SCHEMA_WHOLE, "", problems);
    AUTO_FREE char *told = errors_text(problems);
    assert_contains(told, part);
    assert_int_equal(json_array_size(problems), *part != '\0');
}

static void types_and_markers_become_openapi(void **state)
{
    expect_field("map[string][]float", "{'type': 'object', 'additionalProperties': "
                                       "{'type': 'array', 'items': {'type': 'number'}}}");
    expect_field("string | default=\"a b\" description=\"say \\\"hi\\\"\" enum=\"a b, c\"",
                 "{'type': 'string', 'default': 'a b', 'description': 'say \\\"hi\\\"',"
                 " 'enum': ['a b', 'c']}");
    expect_field("[]integer | default=[1, 2] uniqueItems=true maxItems=3",
                 "{'type': 'array', 'items': {'type': 'integer'}, 'default': [1, 2],"
                 " 'x-kubernetes-list-type': 'set', 'maxItems': 3}");
    expect_field("string | pattern=\"^a|b$\" immutable=true",
                 "{'type': 'string', 'pattern': '^a|b$', 'x-kubernetes-validations':"
                 " [{'rule': 'self == oldSelf', 'message': 'field is immutable'}]}");
}

static void mistakes_in_a_schema_are_named(void **state)
{
    expect_bad_schema("a: int", "", "unknown type \"int\" (did you mean \"integer\"?)");
    expect_bad_schema("a: string | defualt=x", "", "did you mean \"default\"?");
    expect_bad_schema("a: string | required", "", "has no value");
    expect_bad_schema("a: integer | default=x", "", "must be a JSON integer");
    expect_bad_schema("a: integer | default=9 maximum=5", "", "default: must be at most 5");
    expect_bad_schema("a: integer | minLength=1", "", "does not apply to the type integer");
    expect_bad_schema("a: string | pattern=\"(\"", "", "the marker pattern");
    expect_bad_schema("a: string | validation=\"self > 1\"", "", "the marker validation");
    expect_bad_schema("a: map[int]string", "", "keys must be of the type string");
    expect_bad_schema("a: A", "{A: {b: '[]B'}, B: {a: A}}", "cannot hold itself: A -> B -> A");
}

static void types_that_multiply_are_refused(void **state)
{
    AUTO_BUFFER types = {0};
    buffer_add_text(&types, "T0: string\n");
    for (int i = 1; i < 40; i++)
        buffer_printf(&types, "T%d: {a: T%d, b: T%d}\n", i, i - 1, i - 1);
    expect_bad_schema("a: T39", types.data, "limit of 100000 fields");
}

static void defaults_reach_into_what_was_left_out(void **state)
{
    json_auto_t *problems = json_array();
    json_auto_t *schema =
        compile_schema("{open: {a: integer | default=1}, ports: '[]Port', plain: string,"
                       " strict: {a: integer | default=1, b: string | required=true}}",
                       "Port: {protocol: string | default=TCP}", problems);
    json_auto_t *given = yaml("{ports: [{}, {protocol: null}, {protocol: UDP}], plain: null}");
    json_auto_t *filled = schema_with_defaults(schema, given);
    assert_json(filled,
                "{'open': {'a': 1},"
                " 'ports': [{'protocol': 'TCP'}, {'protocol': 'TCP'}, {'protocol': 'UDP'}]}");
}

static void values_are_held_to_their_markers(void **state)
{
    expect_verdict("string", "1.10", "expected a string, but found a number (put it in quotes");
    expect_verdict("float | minimum=0.5", "1", "");
    expect_verdict("float | minimum=0.5", "0.25", "must be at least 0.5");
    expect_verdict("string | maxLength=2", "\u00E9\u00E9", "");
    expect_verdict("string | maxLength=2", "abc", "at most 2 characters");
    expect_verdict("string | pattern=^a", "ba", "must match the pattern ^a");
    expect_verdict("string | enum=small,large", "larg", "did you mean \"large\"?");
    expect_verdict("[]string | uniqueItems=true", "[a, b, a]", "element 2 repeats");
    expect_verdict("[]Port | listType=map listMapKey=number",
                   "[{name: a, number: 1}, {name: b, number: 1}]", "element 1 repeats");
    expect_verdict("Port", "{name: a}", "the required field \"number\" is missing");
    expect_verdict("Port", "{number: 1, nmae: a}", "did you mean \"name\"?");
    expect_verdict("integer | validation=\"self % 2 == 0\"", "3", "does not hold");
    expect_verdict("integer | immutable=true", "3", "");
    expect_verdict("object", "{any: [thing]}", "");
    expect_verdict("string | enum=a sensitive=true", "hunter2", "(sensitive) is not one of");
}

static void an_embedded_resource_has_a_type_and_metadata(void **state)
{
    json_auto_t *schema = yaml(
        "{type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: object}}}");
    json_auto_t *value =
        yaml("{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {}, sepc: {}}");
    json_auto_t *problems = json_array();
    schema_check(schema, value, SCHEMA_SHAPE, "", problems);
    AUTO_FREE char *told = errors_text(problems);
    assert_string_equal(told, "0:0: unknown field \"sepc\" (did you mean \"spec\"?)\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_and_markers_become_openapi),
        cmocka_unit_test(mistakes_in_a_schema_are_named),
        cmocka_unit_test(types_that_multiply_are_refused),
        cmocka_unit_test(defaults_reach_into_what_was_left_out),
        cmocka_unit_test(values_are_held_to_their_markers),
        cmocka_unit_test(an_embedded_resource_has_a_type_and_metadata),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
