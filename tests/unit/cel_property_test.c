/* Properties of well-typed expressions drawn at random from a fixed seed. */
#include "base/json.h"
#include "base/placeholder.h"
#include "graph/cel/number.h"
#include "tests/unit/support/expression.h"

#include <math.h>

enum { ROUNDS = 2000, DEPTH = 4 };

/* In a form, $B, $I, $S and $L are a bool, an int, a string and a list of strings. The first two
 * forms of each type end the recursion. */
static const struct grammar {
    char letter;
    const char *type;
    const char *forms[12];
} grammars[] = {
    {'B',
     "bool",
     {"true", "false", "!$B", "($B && $B)", "($B || $B)", "($S < $S)", "($L == $L)", "($S in $L)",
      "$L.exists(x, x == $S)", "$L.all(x, $B)", "($I > $I)", "$S.contains($S)"}},
    {'I',
     "int",
     {"0", "2", "size($L)", "size($S)", "($I + $I)", "($I / $I)", "($B ? $I : $I)",
      "$L.indexOf($S)", "$S.indexOf($S)", "size({$S: 1}.merge({$S: 2}))", "[$I, $I].max()",
      "int($S)"}},
    {'S',
     "string",
     {"'a'", "v.text", "v.other", "($S + $S)", "$L[$I]", "$L[?$I].orValue($S)", "$L.join($S)",
      "($B ? $S : $S)", "json.marshal($L)", "{'a': $S}[?$S].orValue('b')", "cel.bind(y, $S, y + y)",
      "string($I)"}},
    {'L',
     "list(string)",
     {"['b', v.text]", "v.list", "[$S, $S]", "($L + $L)", "$L.map(x, x + $S)",
      "$L.filter(x, x != $S)", "$L.sort()", "$L.sortBy(x, size(x))", "$L.distinct()",
      "[$L, $L].flatten()", "[?optional.ofNonZeroValue($S)]", "$S.split($S)"}},
};

static void generate(struct buffer *out, char letter, int depth, unsigned short seed[3])
{
    const struct grammar *grammar = grammars;
    while (grammar->letter != letter)
        grammar++;
    size_t choices = depth > 0 ? COUNT_OF(grammar->forms) : 2;
    for (const char *at = grammar->forms[(size_t)nrand48(seed) % choices]; *at; at++) {
        if (*at == '$')
            generate(out, *++at, depth - 1, seed);
        else
            buffer_add_char(out, *at);
    }
}

static struct cel_program *draw(int round)
{
    unsigned short seed[3] = {0xCE1, (unsigned short)round, (unsigned short)(round * 7919)};
    AUTO_BUFFER text = {0};
    generate(&text, grammars[round % COUNT_OF(grammars)].letter, DEPTH, seed);
    return parse_expression(text.data);
}

static json_t *variables_with(const char *text)
{
    AUTO_FREE char *variables = text_format(
        "{'v': {'value': {'text': '%s', 'other': 'b', 'list': ['a', '%s']}, 'schema': {"
        "'type': 'object', 'properties': {'text': {'type': 'string'}, 'other': {'type': 'string'},"
        "'list': {'type': 'array', 'items': {'type': 'string'}}}}}}",
        text, text);
    return parse_variables(variables);
}

/* NULL if it fails. */
static json_t *evaluate_with(const struct cel_program *program, const char *text, struct error *err)
{
    json_auto_t *variables = variables_with(text);
    struct cel_scope scope = scope_of(variables);
    json_t *result = NULL;
    enum cel_outcome outcome = cel_evaluate(program, &scope, &result, err);
    return outcome == CEL_VALUE || outcome == CEL_UNKNOWN ? result : NULL;
}

static void what_checks_has_no_type_errors_when_it_runs(void **state)
{
    json_auto_t *variables = variables_with("a");
    struct cel_scope scope = scope_of(variables);
    for (int round = 0; round < ROUNDS; round++) {
        CLEANUP(cel_program_free_at) struct cel_program *program = draw(round);
        json_auto_t *errors = json_array();
        json_auto_t *type = cel_check(program, &scope, errors);
        AUTO_FREE char *name = cel_type_name(type);
        assert_json(errors, "[]");
        assert_string_equal(name, grammars[round % COUNT_OF(grammars)].type);

        struct error err;
        json_auto_t *result = evaluate_with(program, "a", &err);
        if (!result && strstr(err.message, "cannot be applied"))
            fail_msg("%s: %s", cel_program_text(program), err.message);
    }
}

static bool agrees(const json_t *partial, const json_t *whole)
{
    if (!json_is_array(partial))
        return unknown_source(partial) || json_same(partial, whole);
    for (size_t i = 0; i < json_array_size(partial); i++)
        if (!agrees(json_array_get(partial, i), json_array_get(whole, i)))
            return false;
    return json_array_size(partial) == json_array_size(whole);
}

static void what_is_known_early_is_true_later(void **state)
{
    int compared = 0;
    for (int round = 0; round < ROUNDS; round++) {
        CLEANUP(cel_program_free_at) struct cel_program *program = draw(round);
        struct error err;
        json_auto_t *early = evaluate_with(program, "?", &err);
        json_auto_t *later = evaluate_with(program, round % 3 ? "a" : "", &err);
        if (later && !(early && agrees(early, later)))
            fail_msg("%s", cel_program_text(program));
        compared += later && !unknown_source(early);
    }
    assert_true(compared > ROUNDS / 10);
}

static void secrets_change_nothing_that_shows(void **state)
{
    int compared = 0;
    for (int round = 0; round < ROUNDS; round++) {
        CLEANUP(cel_program_free_at) struct cel_program *program = draw(round);
        struct error err;
        json_auto_t *plain = evaluate_with(program, "a", &err);
        json_auto_t *first = evaluate_with(program, "!a", &err);
        json_auto_t *second = evaluate_with(program, "!hunter2", &err);
        json_auto_t *revealed = secret_reveal(first);
        json_auto_t *first_shown = placeholder_display(first);
        json_auto_t *second_shown = placeholder_display(second);
        bool shows_secret = second ? first && !json_same(first_shown, second_shown)
                                   : strstr(err.message, "hunter2") != NULL;
        if (shows_secret || !json_same(plain, revealed))
            fail_msg("%s", cel_program_text(program));
        compared += second && secret_within(first);
    }
    assert_true(compared > ROUNDS / 10);
}

static void doubles_read_back_from_their_text(void **state)
{
    unsigned short seed[3] = {1, 2, 3};
    for (int round = 0; round < ROUNDS; round++) {
        double real = ldexp(erand48(seed) - 0.5, (int)(nrand48(seed) % 2080) - 1060);
        AUTO_BUFFER text = {0};
        cel_write_double(&text, real, round % (NOTATION_JSON + 1));
        double read;
        assert_true(cel_parse_double(span_of_buffer(&text), &read) && read == real);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_checks_has_no_type_errors_when_it_runs),
        cmocka_unit_test(what_is_known_early_is_true_later),
        cmocka_unit_test(secrets_change_nothing_that_shows),
        cmocka_unit_test(doubles_read_back_from_their_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
