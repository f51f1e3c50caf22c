#include "base/json.h"
#include "tests/unit/support/expression.h"

static void results_become_json(void **state)
{
    static const struct expression_case cases[] = {
        {"a.list", "[1, {'x': 2.5}]"},
        {"[2.0, 2.5, 3u, optional.none(), optional.of('a')]", "[2, 2.5, 3, null, 'a']"},
        {"false ? 1 : omit()", "omit"},
        {"{'a': omit(), 'b': [1, optional.of(omit())]}", "{'b': [1]}"},
        {"b'a'", "error: use base64.encode()"},
        {"18446744073709551615u", "error: use string()"},
        {"{1: 2}", "error: must be strings"},
        {"{'a': 1, 'a': 2}", "error: 'a' is repeated"},
        {"0.0 / 0.0", "error: infinite or NaN"},
        {"quantity('1')", "error: kubernetes.Quantity"},
    };
    assert_outcomes("{'a': {'value': {'list': [1, {'x': 2.5}]}}}", cases);
}

static void what_is_missing_differs_from_other_errors(void **state)
{
    static const struct expression_case cases[] = {
        {"a.status.id", "missing: a has no field \"status\""},
        {"a['x'] + 1", "missing: a has no key 'x'"},
        {"a.list[1]", "missing: a.list has no index 1"},
        {"a.list[-1]", "missing: no index -1"},
        {"a.none.x", "missing: a.none has no field \"x\""},
        {"a.list.map(x, a.y)", "missing: no field \"y\""},
        {"a.list.x", "error: is a list"},
        {"a.list + 1", "error: '+' cannot be applied to (list, int)"},
        {"b", "error: there is no variable \"b\""},
        {"[a.?status.id.orValue('-'), has(a.status), a.status > 0 || true]", "['-', false, true]"},
    };
    assert_outcomes("{'a': {'value': {'list': [1], 'none': null}}}", cases);
}

static void schemas_say_how_fields_read(void **state)
{
    static const struct expression_case cases[] = {
        {"[a.ratio / 4.0, a.count % 2, string(a.data.k), a.wait, a.at - a.day]",
         "[0.5, 1, 'hi', '1m30s', '3h4m5s']"},
        {"a.data", "{'k': 'aGk='}"},
        {"[has(a.unset), size(a), a.a__dash__b, a.__namespace__, a.namespace]",
         "[false, 8, 1, 'n', 'n']"},
        {"a.filter(k, size(k) < 4)", "['a-b', 'at', 'day']"},
    };
    assert_outcomes(
        "{'a': {'value': {'ratio': 2, 'count': 3.0, 'data': {'k': 'aGk='}, 'wait': '90s',"
        " 'at': '2020-01-02T03:04:05Z', 'day': '2020-01-02', 'unset': null, 'a-b': 1, 'namespace': "
        "'n'},"
        " 'schema': {'type': 'object', 'properties': {"
        " 'ratio': {'type': 'number'}, 'count': {'type': 'integer'},"
        " 'data': {'type': 'object', 'additionalProperties': {'type': 'string', 'format': 'byte'}},"
        " 'wait': {'type': 'string', 'format': 'duration'},"
        " 'at': {'type': 'string', 'format': 'date-time'},"
        " 'day': {'type': 'string', 'format': 'date'}}}}}",
        cases);
}

static void keyed_lists_merge_and_ignore_order(void **state)
{
    static const struct expression_case cases[] = {
        {"[set + [2, 3], [2] + set, set == [2, 1], set == [2, 3]]",
         "[[1, 2, 3], [2, 1, 2], true, false]"},
        {"env + [{'name': 'a'}, {'name': 'c'}]", "[{'name': 'a'}, {'name': 'b'}, {'name': 'c'}]"},
    };
    assert_outcomes(
        "{'set': {'value': [1, 2], 'schema': {'type': 'array', 'x-kubernetes-list-type': 'set'}},"
        " 'env': {'value': [{'name': 'a', 'v': 1}, {'name': 'b'}], 'schema': {'type': 'array',"
        " 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name']}}}",
        cases);
}

static void unknowns_spread_only_as_far_as_they_must(void **state)
{
    static const struct expression_case cases[] = {
        {"u.x + 1", "'${u.x + 1}'"},
        {"[false && u, u && false, u || true, a.n, size(a.list), a != null]",
         "[false, false, true, 1, 2, true]"},
        {"true && u", "'${true && u}'"},
        {"u && 1 / 0 > 0", "'${u && 1 / 0 > 0}'"},
        {"u + 1 / 0", "error: division by zero"},
        {"u ? 1 : 1", "'${u ? 1 : 1}'"},
        {"{'id': a.id, 'list': a.list + [3]}", "{'id': '${a.id}', 'list': [1, '${input}', 3]}"},
        {"a.list.map(x, x * 2)", "[2, '${x * 2}']"},
        {"[a.list.filter(x, x > 0), a.list.exists(x, x == 1)]",
         "['${a.list.filter(x, x > 0)}', true]"},
        {"[1 in a.list, 2 in a.list, a.list == [2, 2], a.list == [1, 2]]",
         "[true, '${2 in a.list}', false, '${a.list == [1, 2]}']"},
        {"[json.marshal(a), {u: 1}, [?u], [u].flatten()]",
         "['${json.marshal(a)}', '${{u: 1}}', '${[?u]}', '${[u].flatten()}']"},
        {"[a.list.sortBy(x, x), has(a.id), a.?id.orValue(1)]",
         "['${a.list.sortBy(x, x)}', '${has(a.id)}', '${a.?id.orValue(1)}']"},
        {"{'k': 1}.merge({'id': a.id})", "{'k': 1, 'id': '${a.id}'}"},
        {"[p.spec.n, has(p.spec), p.status.id, has(p.spec.m)]",
         "[1, true, '${p.status.id}', '${has(p.spec.m)}']"},
        {"[p.?status.orValue(1), p.list[0]]", "['${p.?status.orValue(1)}', '${p.list[0]}']"},
    };
    assert_outcomes("{'u': {}, 'a': {'value': {'id': '?', 'n': 1, 'list': [1, '?']}},"
                    " 'p': {'value': {'spec': {'n': 1}, 'list': []}, 'provisional': true}}",
                    cases);
}

static void what_comes_from_a_secret_is_secret(void **state)
{
    static const struct expression_case cases[] = {
        {"[a.user, size(a.list), has(a.password), a.list[0]]", "['me', 2, true, 'x']"},
        {"{'url': a.user + ':' + a.password, 'user': a.user}",
         "{'url': {'secret': 'me:pw'}, 'user': 'me'}"},
        {"[size(a.password), a.password == 'x' ? 1 : 2]", "[{'secret': 2}, {'secret': 2}]"},
        {"[a.list.join(), 'y' in a.list, a.list.sort()]",
         "[{'secret': 'xpw'}, {'secret': false}, {'secret': ['pw', 'x']}]"},
        {"a.list.map(x, x + '.')", "['x.', {'secret': 'pw.'}]"},
        {"a.list.filter(x, x == 'x')", "{'secret': ['x']}"},
        {"[size({a.password: 1}), {'pw': 1}[a.password]]", "[{'secret': 1}, {'secret': 1}]"},
        {"{a.password: 1}", "error: a key cannot be computed from a secret"},
        {"{a.password: 1}.transformMap(k, v, v)", "error: a key cannot be computed from a secret"},
        {"whole.transformMap(k, v, 1)", "{'secret': {'k': 1, 'n': 1}}"},
        {"[whole.n, has(whole.x), whole.?x.orValue(0)]",
         "[{'secret': 1}, {'secret': false}, {'secret': 0}]"},
        {"[[whole.k].flatten(), whole.k.all(x, false)]", "[{'secret': []}, {'secret': true}]"},
        {"{'user': 1}.merge({'p': a.password})", "{'user': 1, 'p': {'secret': 'pw'}}"},
        {"[a.password == 'pw' ? omit() : 1]", "{'secret': []}"},
        {"int(a.user)", "error: 'me' cannot be converted"},
        {"int(a.password)", "error: (sensitive) cannot be converted"},
        {"{'k': 1}[a.password]", "missing: has no key (sensitive)"},
        {"['pw'].exists(x, x == a.password && int(x) > 0)",
         "error: (sensitive) cannot be converted"},
    };
    assert_outcomes("{'a': {'value': {'user': 'me', 'password': '!pw', 'list': ['x', '!pw']}},"
                    " 'whole': {'value': '!{\\u0022k\\u0022: [], \\u0022n\\u0022: 1}'}}",
                    cases);
}

static void placeholders_cannot_be_forged(void **state)
{
    static const struct expression_case cases[] = {
        {"{'\\ufdd0secret': 'x'}", "error: U+FDD0"},
        {"[json.unmarshal('{\"\\ufdd0unknown\": \"x\"}')]", "error: U+FDD0"},
        {"json.unmarshal('{\"\\ufdd0secret\": \"x\"}').all(k, size(k) == 7)", "true"},
        {"{'a\\x00': 1}", "error: NUL"},
    };
    assert_outcomes("{}", cases);
}

static void conditions_are_made_and_found(void **state)
{
    static const struct expression_case cases[] = {
        {"runtime.newCondition({type: 'A', status: 'False'})",
         "{'type': 'A', 'status': 'False', 'reason': '', 'message': ''}"},
        {"runtime.newCondition({type: 'A', status: 'Yes'})", "error: not 'Yes'"},
        {"[runtime.condition(a, 'Ready').status, runtime.condition(a, 'B').status]",
         "['True', '']"},
        {"runtime.condition(p, 'A').status == 'True' && false", "false"},
        {"cel.bind(c, runtime.condition(p, 'A'), [c])", "['${c}']"},
    };
    assert_outcomes(
        "{'a': {'value': {'status': {'conditions': [{'type': 'Ready', 'status': 'True'}]}}},"
        " 'p': {'value': {}, 'provisional': true}}",
        cases);
}

static void limits_cannot_be_passed_or_absorbed(void **state)
{
    static const struct expression_case cases[] = {
        {"cel.bind(l, lists.range(9999), l.all(x, l.all(y, true))) || true", "limit: steps"},
        {"lists.range(9223372036854775807)", "limit: memory"},
        {"random.seededString(9223372036854775807, '')", "limit: memory"},
        {"cel.bind(s, random.seededString(99999, ''), s.replace('', s))", "limit: memory"},
        {"cel.bind(s, random.seededString(99999, ''), lists.range(9999).map(x, s))",
         "limit: memory"},
        {"cel.bind(s, random.seededString(99999, ''), lists.range(9999).map(x, 'a').join(s))",
         "limit: memory"},
        {"'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!'.matches('^(a|a)*$')", "limit: steps"},
        {"'a'.matches(random.seededString(5000, ''))", "limit: bytes of regular expression"},
        {"cel.bind(l, lists.range(300), json.unmarshal(l.map(x, '[').join() + l.map(x, "
         "']').join()))",
         "limit: nested"},
        {"'%.999999999f'.format([1.0])", "error: precision"},
    };
    assert_outcomes("{}", cases);
}

static void documents_are_shared_not_copied(void **state)
{
    json_auto_t *variables = parse_variables("{'a': {'value': {'spec': {'list': [1]}}}}");
    struct cel_scope scope = scope_of(variables);
    CLEANUP(cel_program_free_at) struct cel_program *program = parse_expression("[a.spec]");
    json_auto_t *result = NULL;
    struct error err;
    assert_int_equal(cel_evaluate(program, &scope, &result, &err), CEL_VALUE);
    assert_ptr_equal(json_array_get(result, 0), json_at(variables, "a.value.spec"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_become_json),
        cmocka_unit_test(what_is_missing_differs_from_other_errors),
        cmocka_unit_test(schemas_say_how_fields_read),
        cmocka_unit_test(keyed_lists_merge_and_ignore_order),
        cmocka_unit_test(unknowns_spread_only_as_far_as_they_must),
        cmocka_unit_test(what_comes_from_a_secret_is_secret),
        cmocka_unit_test(placeholders_cannot_be_forged),
        cmocka_unit_test(conditions_are_made_and_found),
        cmocka_unit_test(limits_cannot_be_passed_or_absorbed),
        cmocka_unit_test(documents_are_shared_not_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
