#include "base/json.h"
#include "kube/discovery.h"
#include "kube/driver/differences.h"
#include "kube/driver/managed_fields.h"
#include "kube/schema.h"
#include "kube/selector.h"
#include "kube/timestamp.h"
#include "store/stopwatch.h"
#include "tests/unit/support/check.h"

#define PORT_80 "'k:{\\\"port\\\":80,\\\"protocol\\\":\\\"TCP\\\"}': {'.': {}, 'f:port': {}}"
#define PORT_81 "'k:{\\\"port\\\":81,\\\"protocol\\\":\\\"TCP\\\"}': {'.': {}, 'f:port': {}}"

static bool is_proved(const char *wanted_spec, const char *owned_spec)
{
    json_auto_t *live = parse_json(
        "{'apiVersion': 'v1', 'spec': {'type': 'ClusterIP', 'selector': {'app': 'web'}, 'ports': ["
        "   {'port': 80, 'protocol': 'TCP'}, {'port': 99, 'protocol': 'TCP'},"
        "   {'port': 81, 'protocol': 'TCP'}]},"
        " 'metadata': {'managedFields': [{'manager': 'stackctl', 'operation': 'Apply',"
        "   'apiVersion': 'v1', 'fieldsV1': {'f:metadata': {'f:annotations': {"
        "     'f:stackctl.dev/holder': {}}}}}]}}");
    json_put(live, "metadata.managedFields[0].fieldsV1.f:spec", parse_json(owned_spec));
    json_auto_t *fields = parse_json("{'apiVersion': 'v1', 'metadata': {'name': 'web'}}");
    json_put(fields, "spec", parse_json(wanted_spec));
    return managed_fields_prove_applied(live, "stackctl", fields);
}

static void ownership_proves_only_a_true_no_op(void **state)
{
    const char *ports = "{'f:ports': {" PORT_80 ", " PORT_81 "}}";
    assert_true(is_proved("{'ports': [{'port': 80}, {'port': 81}]}", ports));
    assert_true(is_proved("{'selector': {'app': 'web'}}", "{'f:selector': {}}"));
    assert_true(is_proved("{'paused': false}", "{'f:paused': {}}"));

    assert_false(is_proved("{'ports': [{'port': 81}, {'port': 80}]}", ports));
    assert_false(is_proved("{'ports': [{'port': 80}]}", ports));
    assert_false(is_proved("{'ports': [{'port': 80}, {'port': 99}, {'port': 81}]}", ports));
    assert_false(is_proved("{'selector': {}}", "{'f:selector': {}}"));
    assert_false(is_proved("{'type': 'NodePort'}", "{'f:type': {}}"));
    assert_false(is_proved("{'type': 'ClusterIP'}", "{'f:type': {}, 'f:selector': {}}"));
    assert_false(is_proved("{'type': 'ClusterIP'}", "{'f:selector': {}}"));
    assert_false(is_proved("{'paused': true}", "{'f:paused': {}}"));
}

static void differences_enter_a_list_only_where_the_manifest_does(void **state)
{
    json_auto_t *before = parse_json("{'metadata': {'generation': 1}, 'a': [1, 2], 'b': [1, 2]}");
    json_auto_t *after =
        parse_json("{'metadata': {'generation': 2}, 'a': [1, 3], 'b': [1, 3], 'c': {}}");
    json_auto_t *fields = parse_json("{'a': [1, 3], 'b': [3], 'c': {}}");
    json_auto_t *found = differences_between(before, after, fields);
    assert_json(found, "[{'path': 'a[1]', 'from': 2, 'to': 3, 'replaces': false},"
                       " {'path': 'b', 'from': [1, 2], 'to': [1, 3], 'replaces': false},"
                       " {'path': 'c', 'to': {}, 'replaces': false}]");
}

static bool is_blamed(const char *message)
{
    json_auto_t *differences = parse_json("[{'path': 'spec.a.b'}, {'path': 'spec.other'}]");
    json_auto_t *refusal = json_pack("{s:{s:[{s:s, s:s}]}}", "details", "causes", "field", "spec.a",
                                     "message", message);
    if (!differences_blame_immutable(differences, refusal))
        return false;
    assert_json(differences, "[{'path': 'spec.a.b', 'replaces': true}, {'path': 'spec.other'}]");
    return true;
}

static void only_the_servers_own_words_mean_immutable(void **state)
{
    assert_true(is_blamed("Invalid value: {\"a\": 1}: field is immutable"));
    assert_true(is_blamed("Invalid value: [\"None\"]: may not change once set"));
    assert_true(is_blamed("Invalid value: {}: cannot change roleRef"));
    assert_true(is_blamed("Forbidden: field is immutable when `immutable` is set"));
    assert_false(is_blamed("Invalid value: \"x: immutable\": must be a DNS label"));
    assert_false(is_blamed("Unsupported value: \"immutable\": supported values: \"a\""));
}

static void selectors_are_written_and_matched(void **state)
{
    json_auto_t *selector = parse_json("{'matchLabels': {'a': '1'}, 'matchExpressions': ["
                                       " {'key': 'b', 'operator': 'NotIn', 'values': ['x', 'y']},"
                                       " {'key': 'c', 'operator': 'DoesNotExist'}]}");
    AUTO_FREE char *text = NULL;
    struct error err;
    assert_true(selector_to_text(selector, &text, &err));
    assert_string_equal(text, "a=1,b notin (x,y),!c");

    json_auto_t *labels = parse_json("[{'a': '1'}, {'a': '1', 'b': 'z'}, {'a': '2'},"
                                     " {'a': '1', 'b': 'y'}, {'a': '1', 'c': ''}]");
    for (size_t i = 0; i < json_array_size(labels); i++)
        assert_int_equal(selector_matches(selector, json_array_get(labels, i)), i < 2);

    json_auto_t *smuggled = parse_json("{'matchLabels': {'a': '1,b'}}");
    assert_false(selector_to_text(smuggled, &text, &err));
}

static void a_name_cannot_leave_its_path(void **state)
{
    const struct kube_resource roles = {"rbac.authorization.k8s.io/v1", "Role", "roles", true};
    AUTO_FREE char *path = kube_path(&roles, "..", "a/../b?c");
    assert_string_equal(path,
                        "/apis/rbac.authorization.k8s.io/v1/namespaces/%25../roles/a%2F..%2Fb%3Fc");
}

static void openapi_references_are_followed_and_may_be_circular(void **state)
{
    json_auto_t *components = parse_json(
        "{'schemas': {"
        " 'Tree': {'type': 'object', 'description': 'x', 'required': ['port'],"
        "   'x-kubernetes-group-version-kind': [{'group': 'g', 'version': 'v1', 'kind': 'Tree'}],"
        "   'properties': {'child': {'$ref': '#/components/schemas/Tree'},"
        "                  'port': {'allOf': [{'$ref': '#/components/schemas/Port'}]}}},"
        " 'Port': {'format': 'int-or-string'}}}");
    json_auto_t *schemas = kube_schemas_from_openapi(components, "g/v1");
    assert_json(schemas, "{'Tree': {'type': 'object', 'properties': {"
                         " 'child': {'x-kubernetes-preserve-unknown-fields': true},"
                         " 'port': {'x-kubernetes-int-or-string': true}}}}");
}

static void times_are_read_with_their_zones(void **state)
{
    assert_int_equal(kube_timestamp_parse("1970-01-01T00:01:00Z"), 60000);
    assert_int_equal(kube_timestamp_parse("1970-01-01T02:01:00.5+02:00"), 60000);
    assert_int_equal(kube_timestamp_parse("soon"), 0);
    json_auto_t *time = kube_precise_timestamp(60007);
    assert_string_equal(json_string_value(time), "1970-01-01T00:01:00.007000Z");
}

static void a_lock_ages_by_either_clock(void **state)
{
    enum { HOUR_MS = 3600 * 1000 };
    struct stopwatch slept = stopwatch_start();
    assert_true(stopwatch_elapsed_ms(&slept) < HOUR_MS);
    slept.wall_ms -= HOUR_MS;
    assert_true(stopwatch_elapsed_ms(&slept) >= HOUR_MS);

    struct stopwatch set_back = stopwatch_start();
    set_back.steady_ms -= HOUR_MS;
    assert_true(stopwatch_elapsed_ms(&set_back) >= HOUR_MS);
    assert_true(stopwatch_elapsed_ms(&(struct stopwatch){0}) >= HOUR_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ownership_proves_only_a_true_no_op),
        cmocka_unit_test(differences_enter_a_list_only_where_the_manifest_does),
        cmocka_unit_test(only_the_servers_own_words_mean_immutable),
        cmocka_unit_test(selectors_are_written_and_matched),
        cmocka_unit_test(a_name_cannot_leave_its_path),
        cmocka_unit_test(openapi_references_are_followed_and_may_be_circular),
        cmocka_unit_test(times_are_read_with_their_zones),
        cmocka_unit_test(a_lock_ages_by_either_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
