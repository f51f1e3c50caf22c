/* Every expected value here is what kro's own CEL environment (cel-go 0.31) gives. */
#include "tests/unit/support/expression.h"

static void seeded_values_and_hashes_are_those_of_kro(void **state)
{
    static const struct expression_case cases[] = {
        {"random.seededString(8, 'my-app')", "'8qejs8ek'"},
        {"random.seededString(40, 'my-app')", "'8qejs8ek8qejs8ek8qejs8ek8qejs8ek8qejs8ek'"},
        {"random.seededString(5, '')", "'ew0w8'"},
        {"random.seededString(12, 'é😀')", "'yuia04deyuia'"},
        {"random.seededString(0, 'a')", "error: "},
        {"random.seededInt(30000, 32768, 'my-app')", "30598"},
        {"random.seededInt(-5, 5, '')", "-3"},
        {"random.seededInt(-9223372036854775808, 9223372036854775807, 'a')", "5374906597990186442"},
        {"random.seededInt(3, 3, 'a')", "error: "},
        {"'%x'.format([hash.fnv64a('')])", "'cbf29ce484222325'"},
        {"'%x'.format([hash.fnv64a('é😀')])", "'52da6ebdce68376c'"},
        {"'%x'.format([hash.md5('my-app')])", "'4dcb6b21c63efe9b5a274a3f2c989764'"},
        {"base64.encode(hash.sha256('my-app'))", "'TJp1zKcX77aMhW8muoJQc39E5pgNMxk8lPoLjpzXYYw='"},
    };
    assert_outcomes("{}", cases);
}

static void json_is_written_byte_for_byte_as_in_kro(void **state)
{
    static const struct expression_case cases[] = {
        {"json.marshal({'b': [1, 2.0, null], 'a': {'c': true}})",
         "'{\\u0022a\\u0022:{\\u0022c\\u0022:true},\\u0022b\\u0022:[1,2,null]}'"},
        {"json.marshal('<a&b>\\u2028\\b\\x01')",
         "'\\u0022\\\\u003ca\\\\u0026b\\\\u003e\\\\u2028\\\\b\\\\u0001\\u0022'"},
        {"json.marshal([1e20, 1e21, 1e-6, 1e-7, 0.1 + 0.2, 5e-324])",
         "'[100000000000000000000,1e+21,0.000001,1e-7,0.30000000000000004,5e-324]'"},
        {"json.marshal([b'\\xff', duration('90m'), timestamp('2020-01-02T03:04:05.5+02:00')])",
         "'[\\u0022/w==\\u0022,\\u00221h30m0s\\u0022,\\u00222020-01-02T01:04:05Z\\u0022]'"},
        {"json.encode([9007199254740992, duration('90m')])",
         "'[\\u00229007199254740992\\u0022,\\u00225400s\\u0022]'"},
        {"json.marshal({1: 2})", "error: "},
        {"json.marshal(1.0 / 0.0)", "error: "},
        {"json.unmarshal('{\"a\": [1, 2.5, null]}').a", "[1, 2.5, null]"},
        {"type(json.unmarshal('1')) == double", "true"},
        {"json.unmarshal('{' + '')", "error: "},
    };
    assert_outcomes("{}", cases);
}

static void numbers_and_times_convert(void **state)
{
    static const struct expression_case cases[] = {
        {"[string(1e6), string(123456.0), string(1e-5), string(-0.0), string(1.0 / 0.0)]",
         "['1e+06', '123456', '1e-05', '-0', '+Inf']"},
        {"[int('-9223372036854775808'), int(2.9), uint('7'), bool('T')]",
         "[-9223372036854775808, 2, 7, true]"},
        {"int('9223372036854775808')", "error: "},
        {"9223372036854775807 + 1", "error: "},
        {"-9223372036854775808 / -1", "error: "},
        {"0u - 1u", "error: "},
        {"1 % 0", "error: "},
        {"[dyn(1) == 1.0, dyn(-1) < 1u, 0.0 / 0.0 < 1.0]", "[true, true, false]"},
        {"[duration('1h2m3.5s'), duration('1.5ms'), duration('0'), string(duration('-90s'))]",
         "['1h2m3.5s', '1.5ms', '0s', '-90s']"},
        {"duration('2562048h')", "error: "},
        {"timestamp('2020-02-29T23:00:00.9-02:00') + duration('1h')", "'2020-03-01T02:00:00Z'"},
        {"string(timestamp('2020-02-29T23:00:00.9-02:00') - duration('1.95s'))",
         "'2020-02-29T22:59:58.95-02:00'"},
        {"timestamp('2021-02-29T00:00:00Z')", "error: "},
        {"timestamp('2021-02-28 00:00:00Z')", "error: "},
        {"timestamp('2021-2-28T00:00:00Z')", "error: "},
        {"timestamp('2021-02-28T00:00:00')", "error: "},
        {"timestamp('2021-02-28T00:00:00.Z')", "error: "},
        {"timestamp('2021-02-28T00:00:00+0100')", "error: "},
        {"timestamp('2021-02-28T00:00:60Z')", "error: "},
        {"timestamp('2021-03-14T06:59:59Z').getHours('America/New_York')", "1"},
        {"timestamp('2021-03-14T07:00:00Z').getHours('America/New_York')", "3"},
        {"timestamp('2100-11-07T05:59:00Z').getHours('America/New_York')", "1"},
        {"timestamp('2100-11-07T06:00:00Z').getHours('America/New_York')", "1"},
        {"timestamp('2090-01-01T00:00:00Z').getHours('Australia/Sydney')", "11"},
        {"timestamp('2020-01-01T00:00:00Z').getMinutes('+05:30')", "30"},
        {"timestamp('2020-01-01T00:00:00Z').getHours('../zoneinfo/UTC')", "error: "},
    };
    assert_outcomes("{}", cases);
}

static void strings_count_characters(void **state)
{
    static const struct expression_case cases[] = {
        {"['©é😀'.size(), '©é😀'.charAt(1), '©é😀'.substring(1), '©é😀'.reverse()]",
         "[3, 'é', 'é😀', '😀é©']"},
        {"['aXbX'.indexOf('X', 2), 'aXbX'.lastIndexOf('X', 2), 'aX'.lastIndexOf('X', 2), "
         "'a'.indexOf('a', 9)]",
         "[3, 1, -1, -1]"},
        {"['aé'.replace('', '-'), 'aXbX'.replace('X', '', 1), 'aXbX'.replace('X', '-')]",
         "['-a-é-', 'abX', 'a-b-']"},
        {"['aéb'.split('', 2), 'aXbX'.split('X'), ''.split('X'), ''.split('')]",
         "[['a', 'éb'], ['a', 'b', ''], [''], []]"},
        {"[' \\u00a0a b\\n'.trim(), 'aÉz'.upperAscii(), 'AÉZ'.lowerAscii(), "
         "strings.quote('a\\n\"')]",
         "['a b', 'AÉZ', 'aÉz', '\\u0022a\\\\n\\\\\\u0022\\u0022']"},
        {"'abc'.substring(2, 1)", "error: "},
        {"'%s %d %.1f %e %b %o %X %%'.format([{'b': [1.5], 2: null}, -3, 0.25, 2, true, 8, 'hi'])",
         "'{2: null, b: [1.5]} -3 0.2 2.000000e+00 1 10 6869 %'"},
        {"dyn('%d').format(['a'])", "error: "},
        {"[string(base64.decode('aGk')), base64.encode(b'hi')]", "['hi', 'aGk=']"},
    };
    assert_outcomes("{}", cases);
}

static void regular_expressions_are_re2(void **state)
{
    static const struct expression_case cases[] = {
        {"['ab 1-.'.findAll(r'[\\w-.]+'), 'a_-b'.findAll('[[:alpha:]-_]+'), "
         "'a.b'.findAll('[.a.]')]",
         "[['ab', '1-.'], ['a_-b'], ['a', '.']]"},
        {"['baac'.findAll('a*'), 'aaa'.findAll('a', 2), 'a{,2}'.findAll('a{,2}')]",
         "[['', 'aa', ''], ['a', 'a'], ['a{,2}']]"},
        {"['a\\n'.matches('^a$'), '\\v'.matches(r'\\s'), '\\n'.matches(r'\\v'), "
         "'é'.matches('(?i)^É$')]",
         "[false, false, false, true]"},
        {"['x12'.find('[0-9]+'), 'x'.find('y')]", "['12', '']"},
        {"'aa'.matches(r'(a)\\1' + '')", "error: "},
        {"'a'.matches('(?=a)' + '')", "error: "},
        {"'a'.matches('a++' + '')", "error: "},
        {"'a'.matches('a{1001}' + '')", "error: "},
        {"'a'.matches('(*ANY)a' + '')", "error: "},
    };
    assert_outcomes("{}", cases);
}

static void lists_maps_and_optionals(void **state)
{
    static const struct expression_case cases[] = {
        {"[[3, 1, 2].sort(), ['bb', 'a', 'cc'].sortBy(x, -size(x)), [1, 2].reverse(), "
         "lists.range(2)]",
         "[[1, 2, 3], ['bb', 'cc', 'a'], [2, 1], [0, 1]]"},
        {"[[1, 2, 1u, 1.0].distinct(), [1, [2, [3]]].flatten(2), [1, 2, 3].slice(1, 2)]",
         "[[1, 2], [1, 2, 3], [2]]"},
        {"[[1.5, 2.0].sum(), ['b', 'a'].min(), [1, 3, 2].max(), [1, 2, 2].lastIndexOf(2), [2, "
         "1].isSorted()]",
         "[3.5, 'a', 3, 2, false]"},
        {"dyn([1, 'a']).sort()", "error: "},
        {"[lists.setAtIndex([1, 2], 1, 5), lists.insertAtIndex([1], 1, 5), lists.removeAtIndex([1, "
         "2], 0)]",
         "[[1, 5], [1, 5], [2]]"},
        {"lists.setAtIndex([1, 2], 2, 5)", "error: "},
        {"lists.removeAtIndex([1, 2], -1)", "error: "},
        {"{'a': {'x': 1}, 'b': {}}.merge({'a': {'y': 2}})", "{'a': {'y': 2}, 'b': {}}"},
        {"{'a': {'x': 1}, 'b': 1}.deepMerge({'a': {'y': 2}, 'b': null})",
         "{'a': {'x': 1, 'y': 2}, 'b': null}"},
        {"{'a': 1}.transformMapEntry(k, v, {k + k: v + 1})", "{'aa': 2}"},
        {"[[5, 6].transformList(i, v, i > 0, i + v), [5].all(i, v, v > i), [1, 1].exists_one(x, x "
         "== 1)]",
         "[[7], true, false]"},
        {"[?{'a': 1}.?b, ?[7].first(), {'a': dyn(null)}.?a.b.orValue(8), [1][?3].orValue(9)]",
         "[7, 8, 9]"},
        {"[optional.of(1).optMap(x, x + 1), optional.ofNonZeroValue(''), [optional.of(1), "
         "optional.none()].unwrapOpt()]",
         "[2, null, [1]]"},
        {"[cel.bind(x, 1 / 0, 2), 1 / 0 > 0 || true, [0, 1].exists(x, 1 / x == 1)]",
         "[2, true, true]"},
    };
    assert_outcomes("{}", cases);
}

static void kubernetes_types(void **state)
{
    static const struct expression_case cases[] = {
        {"cel.bind(u, url('HTTPS://me@[::1]:80/a b#c'), [u.getScheme(), u.getHost(), "
         "u.getHostname(), u.getPort(), u.getEscapedPath()])",
         "['https', '[::1]:80', '::1', '80', '/a%20b']"},
        {"url('/p?k=2&j=a+b%21&k=1&bad=%zz').getQuery()", "{'j': ['a b!'], 'k': ['2', '1']}"},
        {"[isURL('a/b'), isURL('http://a b'), isURL('http://a:b'), isURL('mailto:a@b'), "
         "isURL('https://a#x')]",
         "[false, false, false, true, false]"},
        {"[quantity('2Gi').asInteger(), quantity('1.5G').sub(1).asInteger(), "
         "quantity('-500m').asApproximateFloat()]",
         "[2147483648, 1499999999, -0.5]"},
        {"[quantity('0.0000000001') == quantity('1n'), "
         "quantity('1k').isGreaterThan(quantity('1Ki'))]",
         "[true, false]"},
        {"[quantity('9999999999999999999999999999999G').isInteger(), isQuantity('1K'), "
         "sign(quantity('-1'))]",
         "[false, false, -1]"},
        {"quantity('500m').asInteger()", "error: "},
        {"[semver('1.2.3-a.2').compareTo(semver('1.2.3-a.10')), "
         "semver('1.2.3-a').isLessThan(semver('1.2.3'))]",
         "[-1, true]"},
        {"[isSemver('v1.2.3'), isSemver('1.02.3'), semver('1.2.3+b') == semver('1.2.3'), "
         "semver('1.2.3').minor()]",
         "[false, false, true, 2]"},
        {"[string(ip('2001:DB8:0:0::1')), string(ip('::1.2.3.4')), isIP('01.2.3.4'), "
         "isIP('::ffff:1.2.3.4')]",
         "['2001:db8::1', '::102:304', false, false]"},
        {"[ip('fe80::1').isLinkLocalUnicast(), ip('224.0.1.1').isGlobalUnicast(), "
         "ip('::1').family()]",
         "[true, false, 6]"},
        {"[string(cidr('10.200.3.4/9').masked()), cidr('10.0.0.0/8').containsCIDR('10.0.0.0/7'), "
         "isCIDR('::/08')]",
         "['10.128.0.0/9', false, false]"},
        {"[cidr('10.0.0.0/8').containsIP('10.1.2.3'), cidr('::/0').containsIP('10.1.2.3'), "
         "type(ip('::')) == net.IP]",
         "[true, false, true]"},
    };
    assert_outcomes("{}", cases);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeded_values_and_hashes_are_those_of_kro),
        cmocka_unit_test(json_is_written_byte_for_byte_as_in_kro),
        cmocka_unit_test(numbers_and_times_convert),
        cmocka_unit_test(strings_count_characters),
        cmocka_unit_test(regular_expressions_are_re2),
        cmocka_unit_test(lists_maps_and_optionals),
        cmocka_unit_test(kubernetes_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
