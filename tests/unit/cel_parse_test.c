#include "base/buffer.h"
#include "graph/cel/limits.h"
#include "tests/unit/support/expression.h"

#include <string.h>

static void mistakes_have_a_place_and_a_cause(void **state)
{
    static const struct {
        const char *text;
        size_t offset;
        const char *message;
    } cases[] = {
        {"a +", 3, "the expression ends"},
        {"a = b", 2, "unexpected '='"},
        {"a b", 2, "expected an operator, not 'b'"},
        {"f(a, 'b", 5, "no closing quote"},
        {"'é\\d'", 3, "not an escape"},
        {"'\\ud800'", 1, "not an escape"},
        {"[1, 2", 5, "expected ']'"},
        {"a ? b", 5, "expected ':'"},
        {"9223372036854775808", 0, "too large"},
        {"1 + namespace", 4, "reserved word"},
        {"a.1", 1, "expected an operator"},
        {"has(a[0])", 4, "has() needs a field"},
        {"a.map(x.y, 1)", 6, "a variable's name"},
        {"runtime.newCondition({'type': 'A'})", 22, "unquoted"},
        {"runtime.newCondition({type: 'A'})", 21, "one status"},
        {"'\xFF'", 0, "not UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct cel_program *program;
        struct error err;
        size_t offset;
        assert_false(cel_parse(cases[i].text, strlen(cases[i].text), &program, &offset, &err));
        assert_contains(err.message, cases[i].message);
        assert_int_equal(offset, cases[i].offset);
    }
}

static void deep_or_long_text_is_refused(void **state)
{
    static const char *const pieces[] = {"(", "[", "!", "a.", "a+", "a?a:", "f(", "a", "1111"};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        AUTO_BUFFER text = {0};
        for (int j = 0; j <= CEL_MAX_TEXT_BYTES / 4; j++)
            buffer_add_text(&text, pieces[i]);
        struct cel_program *program;
        struct error err;
        size_t offset;
        assert_false(cel_parse(text.data, text.length, &program, &offset, &err));
        assert_int_equal(err.kind, ERROR_LIMIT);
    }
}

/* Each as name:path@offset, with ?required_path if it is guarded and ! if it is built in. */
static char *describe_references(const char *text)
{
    CLEANUP(cel_program_free_at) struct cel_program *program = parse_expression(text);
    size_t count;
    const struct cel_reference *references = cel_references(program, &count);
    AUTO_BUFFER out = {0};
    for (size_t i = 0; i < count; i++) {
        const struct cel_reference *reference = &references[i];
        buffer_printf(&out, "%s%s:%s@%zu", i ? " " : "", reference->name, reference->path,
                      reference->offset);
        if (!text_equal(reference->required_path, reference->path))
            buffer_printf(&out, "?%s", reference->required_path);
        if (reference->is_builtin)
            buffer_add_char(&out, '!');
    }
    return buffer_take(&out);
}

static void references_are_the_free_variables(void **state)
{
    static const struct expression_case cases[] = {
        {"a.b[0]['c.d'] + e", "a:b[0][\"c.d\"]@0 e:@16"},
        {"a.b[i.j].c.size()", "a:b@0 i:j@4"},
        {"a.b.?c.d", "a:b.c.d@0?b"},
        {"has(a.b.c) ? a.b.c.d : a.b.e", "a:b.c@4?b a:b.c.d@13?b a:b.e@23"},
        {"x.map(x, x.y + .x.z + w)", "x:@0 x:z@15 w:@22"},
        {"cel.bind(v, v.a, v.b)", "v:a@12"},
        {"json.marshal(json.a)", "json:a@13"},
        {"runtime.newCondition({type: t, status: 'True'})", "t:@28"},
        {"[string, net.IP, net.id]", "string:@1! net:IP@9! net:id@17"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *actual = describe_references(cases[i].text);
        assert_string_equal(actual, cases[i].expected);
    }
}

static void calls_are_found_at_any_depth(void **state)
{
    CLEANUP(cel_program_free_at)
    struct cel_program *program = parse_expression("a.size ? [json.marshal(1)] : omit()");
    assert_true(cel_program_calls(program, "omit"));
    assert_true(cel_program_calls(program, "json.marshal"));
    assert_false(cel_program_calls(program, "size"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_have_a_place_and_a_cause),
        cmocka_unit_test(deep_or_long_text_is_refused),
        cmocka_unit_test(references_are_the_free_variables),
        cmocka_unit_test(calls_are_found_at_any_depth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
