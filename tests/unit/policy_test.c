#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "policy/policy.h"
#include "tests/unit/support/check.h"

#include <string.h>

#define AUTO_SET CLEANUP(policy_set_free_at) struct policy_set

#define CREATE "{'action': 'create', 'kind': 'Cluster', 'apiVersion': 'eks.services.k8s.aws/v1'}"
#define PRIVATE "{'require': '!object.spec.public', 'message': 'must be private'}"

static struct policy_set *set_with(const char *rules, json_t *problems)
{
    AUTO_FREE char *text = text_format("{'apiVersion': '%s', 'kind': '%s', 'metadata': {'name': "
                                       "'p'}, 'spec': {'rules': [%s]}}",
                                       POLICY_API_VERSION, POLICY_KIND, rules);
    json_auto_t *document = parse_json(text);
    struct policy_set *set = policy_set_new();
    bool is_valid = policy_set_add(set, document, problems);
    assert_int_equal(is_valid, json_is_blank(problems));
    return set;
}

static json_t *review(const struct policy_set *set, const char *change, const json_t *object)
{
    json_auto_t *parsed = parse_json(change);
    json_t *findings = json_array();
    const struct reviewer *reviewer = policy_set_reviewer(set);
    reviewer->review(reviewer, parsed, object, NULL, findings);
    return findings;
}

/* Judges an object whose spec.public is `public`, and takes that reference. */
static json_t *judge(const char *rules, const char *change, json_t *public)
{
    json_auto_t *problems = json_array();
    AUTO_SET *set = set_with(rules, problems);
    assert_json(problems, "[]");
    json_auto_t *object = json_pack("{s:{s:o*}}", "spec", "public", public);
    return review(set, change, object);
}

static void assert_result(const char *rules, const char *change, json_t *public, const char *result)
{
    json_auto_t *findings = judge(rules, change, public);
    const char *found = json_text_at(findings, "[0].result");
    assert_string_equal(found ? found : "allow", result);
}

static void a_rule_allows_denies_or_warns(void **state)
{
    assert_result(PRIVATE, CREATE, json_false(), "allow");
    assert_result("{'require': '!object.spec.public', 'enforcement': 'warn'}", CREATE, json_true(),
                  "warn");

    json_auto_t *findings = judge(PRIVATE ", {'require': false}", CREATE, json_true());
    assert_json(findings, "[{'policy': 'p', 'message': 'must be private', 'result': 'deny'},"
                          " {'policy': 'p', 'message': 'requires false', 'result': 'deny'}]");
}

static void what_is_not_known_is_pending(void **state)
{
    assert_result(PRIVATE, CREATE, unknown_new("${other.spec.public}"), "pending");
    assert_result("{'require': 'change.fields.all(f, f.to != 22)'}",
                  "{'action': 'update', 'fields': [{'to': '${a.port}', 'unknown': true}]}", NULL,
                  "pending");

    json_auto_t *problems = json_array();
    AUTO_SET *set = set_with(PRIVATE, problems);
    json_auto_t *findings = review(set, CREATE, NULL);
    assert_string_equal(json_text_at(findings, "[0].result"), "pending");
}

static void a_rule_that_cannot_be_evaluated_denies(void **state)
{
    json_auto_t *findings = judge(PRIVATE, CREATE, NULL);
    assert_string_equal(json_text_at(findings, "[0].result"), "deny");
    assert_contains(json_text_at(findings, "[0].message"), "could not be evaluated");

    assert_result("{'require': 'object.spec.public'}", CREATE, json_string("true"), "deny");
    assert_result("{'require': '!object.spec.public', 'enforcement': 'warn'}", CREATE, NULL,
                  "deny");
}

static void secrets_are_judged_but_never_shown(void **state)
{
    json_auto_t *password = json_string("hunter2");
    assert_result("{'require': 'size(object.spec.public) > 4'}", CREATE, secret_new(password),
                  "allow");
    assert_result("{'require': 'size(object.spec.public) > 8'}", CREATE, secret_new(password),
                  "deny");

    json_auto_t *findings =
        judge("{'require': 'int(object.spec.public) > 0'}", CREATE, secret_new(password));
    assert_string_equal(json_text_at(findings, "[0].result"), "deny");
    assert_null(strstr(json_text_at(findings, "[0].message"), "hunter2"));
}

static void match_narrows_a_rule(void **state)
{
    static const char *const cases[][3] = {
        {"{'kinds': ['Bucket', 'cluster']}", CREATE, "deny"},
        {"{'kinds': ['Bucket']}", CREATE, "allow"},
        {"{'kinds': ['Bucket']}", "{'action': 'create'}", "deny"},
        {"{'groups': ['eks.services.k8s.aws']}", CREATE, "deny"},
        {"{'groups': ['']}", CREATE, "allow"},
        {"{'groups': ['']}", "{'action': 'create', 'apiVersion': 'v1'}", "deny"},
        {"{'actions': ['delete']}", CREATE, "allow"},
        {"{'actions': ['create'], 'kinds': ['Bucket']}", CREATE, "allow"},
        {"{}", "{'action': 'retain'}", "deny"},
        {"{}", "{'action': 'none'}", "allow"},
        {"{}", "{'action': 'read'}", "allow"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *rule = text_format("{'match': %s, 'require': 'false'}", cases[i][0]);
        assert_result(rule, cases[i][1], NULL, cases[i][2]);
    }
    assert_result("{'require': 'oldObject == null'}", CREATE, NULL, "allow");
}

static void a_mistake_is_located_and_denies_every_write(void **state)
{
    static const char *const cases[][3] = {
        {"{'require': 'true', 'mach': {}}", "spec.rules[0].mach", "match"},
        {"{'require': 'true', 'match': {'actions': ['crate']}}", "spec.rules[0].match.actions[0]",
         "create"},
        {"{'require': 'true', 'match': {'kinds': 'Bucket'}}", "spec.rules[0].match.kinds", "list"},
        {"{'require': 'true', 'match': {'kinds': []}}", "spec.rules[0].match.kinds", "list"},
        {"{'require': 'true', 'enforcement': 'Warn'}", "spec.rules[0].enforcement", "warn"},
        {"{'require': 'objet.kind == 1'}", "spec.rules[0].require", "object"},
        {"{'require': '1 + 1'}", "spec.rules[0].require", "true or false"},
        {"{'require': '${true}'}", "spec.rules[0].require", "bare"},
        {"{'message': 'no rule'}", "spec.rules[0].require", "needs"},
        {"{'require': 'true'}, 7", "spec.rules[1]", "mapping"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *problems = json_array();
        AUTO_SET *set = set_with(cases[i][0], problems);
        assert_int_equal(json_array_size(problems), 1);
        assert_string_equal(json_text_at(problems, "[0].path"), cases[i][1]);
        AUTO_FREE char *problem = json_canonical(problems);
        assert_contains(problem, cases[i][2]);

        json_auto_t *findings = review(set, CREATE, NULL);
        assert_string_equal(json_text_at(findings, "[0].result"), "deny");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_allows_denies_or_warns),
        cmocka_unit_test(what_is_not_known_is_pending),
        cmocka_unit_test(a_rule_that_cannot_be_evaluated_denies),
        cmocka_unit_test(secrets_are_judged_but_never_shown),
        cmocka_unit_test(match_narrows_a_rule),
        cmocka_unit_test(a_mistake_is_located_and_denies_every_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
