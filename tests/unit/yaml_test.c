#include "graph/limits.h"
#include "graph/yaml/yaml.h"
#include "tests/unit/support/compiled.h"

#include <string.h>

static json_t *read_bytes(const char *bytes, size_t length)
{
    json_t *value = NULL;
    struct error err;
    if (!yaml_read_value("test.yaml", bytes, length, &value, &err))
        fail_msg("%s", err.message);
    return value;
}

static void expect_read(const char *text, const char *expected)
{
    json_auto_t *value = read_bytes(text, strlen(text));
    assert_json(value, expected);
}

static void expect_error(const char *text, const char *part)
{
    json_auto_t *errors = json_array();
    yaml_file_free(yaml_file_read("test.yaml", text, strlen(text), errors));
    AUTO_FREE char *told = errors_text(errors);
    assert_contains(told, part);
}

static void scalars_read_as_kubectl_reads_them(void **state)
{
    expect_read("[y, Yes, ON, n, no, Off, ~, null, tRue]",
                "[true, true, true, false, false, false, null, null, 'tRue']");
    expect_read("[0644, 0o17, 0x1F, 0b11, 1_000, -12, +3, 089, 1e3, 2.0, 1.10, .5]",
                "[420, 15, 31, 3, 1000, -12, 3, 89, 1000, 2, 1.1, 0.5]");
    expect_read("['1', !!str 2, 12:30, 2024-01-02, 1.2.3, 0x, -, 1e999, 10Gi, !!binary aGk=]",
                "['1', '2', '12:30', '2024-01-02', '1.2.3', '0x', '-', '1e999', '10Gi', 'hi']");
    expect_read("{on: 1, 80: 2}", "{'true': 1, '80': 2}");
    expect_read("[9223372036854775807, -9223372036854775808]",
                "[9223372036854775807, -9223372036854775808]");
}

static void own_keys_win_over_merged_ones(void **state)
{
    expect_read("a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nc: {p: 3, <<: [*a, *b]}",
                "{'a': {'p': 1, 'q': 1}, 'b': {'q': 2, 'r': 2}, 'c': {'p': 3, 'q': 1, 'r': 2}}");
    expect_read("{a: [1], a: [1]}", "{'a': [1]}");
}

static void every_encoding_gives_one_value(void **state)
{
    static const char little[] = "\xFF\xFE"
                                 "a\0:\0 \0\x3D\xD8\x00\xDE\r\0\n\0";
    static const char big_unmarked[] = "\0a\0:\0 \xD8\x3D\xDE\x00";
    json_auto_t *from_little = read_bytes(little, sizeof little - 1);
    json_auto_t *from_big = read_bytes(big_unmarked, sizeof big_unmarked - 1);
    assert_json(from_little, "{'a': '\U0001F600'}");
    assert_json(from_big, "{'a': '\U0001F600'}");
    expect_read("\uFEFFa: |\r\n  one\r\n  two", "{'a': 'one\\ntwo\\n'}");
    expect_read("\t{\n\t\"a\": \"\\ud83d\\ude00\\/\"\n}", "{'a': '\U0001F600/'}");
}

static void joined_files_and_old_line_ends_are_read(void **state)
{
    expect_read("\uFEFFa: 1\r\uFEFFb: |\r  x\r", "{'a': 1, 'b': 'x\\n'}");
}

static void utf32_names_the_encoding(void **state)
{
    static const char little[] = "\xFF\xFE\0\0a\0\0\0", big[] = "\0\0\0a\0\0\0:";
    const char *const forms[] = {little, big};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        json_t *value = NULL;
        struct error err;
        assert_false(yaml_read_value("test.yaml", forms[i], sizeof little - 1, &value, &err));
        assert_contains(err.hint, "UTF-8 encoding");
    }
}

static void json_strings_mean_what_json_says(void **state)
{
    expect_read("{\"a\": \"x \u2028 y\"}", "{'a': 'x \u2028 y'}");
    expect_read("{\"a\": \"x\xC2\x85y\"}", "{'a': 'x\\u0085y'}");
    expect_read("{\"a\": \"\x7F\\n\\\\\"}", "{'a': '\\u007F\\n\\\\'}");
    expect_error("{\"\\u00e9\": 1, \"\\u00e9\": 2}", "1:15: duplicate key");
}

static void json_objects_in_a_row_are_documents(void **state)
{
    static const char text[] = "{\"a\": 1}\n{\"a\": 2}{\"a\": 3}\n---\n{\"a\": \"\\ud83d\\ude00\"}";
    json_auto_t *errors = json_array();
    CLEANUP(yaml_file_free_at)
    struct yaml_file *file = yaml_file_read("test.json", text, strlen(text), errors);
    assert_json(errors, "[]");
    assert_int_equal(file->document_count, 4);
    assert_json(file->documents[2].value, "{'a': 3}");
}

static void errors_name_their_cause(void **state)
{
    expect_error("a:\n\tb: 1", "2:1: malformed YAML: a tab is used for indentation");
    expect_error("a: 1\nb: 2\na: 3", "3:1: duplicate key \"a\" (it is also on line 1");
    expect_error("a: {{ .Values.a }}", "1:4: this looks like a Helm template");
    expect_error("a: 1\n{{- if .Values.b }}\nb: 2", "2:1: this looks like a Helm template");
    expect_error("a: ${b ? c : d}", "put the whole value in quotes");
    expect_error("a: 1\n<<<<<<< HEAD\nb: 2", "unresolved merge conflict");
    expect_error("a: caf\xE9\n", "1:7: this is not valid UTF-8");
    expect_error("a: 1\r\n\u00E9: \x1B", "2:4: YAML cannot hold the control character U+001B");
    expect_error("a:\u00A01\nb: 2", "1:3: malformed YAML: a no-break space follows");
    expect_error("```yaml\na: 1\n```", "Markdown code fence");
    expect_error("// note\na: 1", "1:1: malformed YAML: // does not start a comment");
    expect_error("a: !Ref b", "unknown YAML tag");
    expect_error("a: .inf", "not a number that JSON can hold");
    expect_error("a: &a [*a]", "no complete anchor of that name");
    expect_error("\"\\uFDD0secret\": 1", "U+FDD0");
    expect_error("a: \"\\0\"", "U+0000");
}

static void growth_is_refused(void **state)
{
    AUTO_BUFFER laughs = {0}, deep = {0};
    buffer_add_text(&laughs, "a0: &a0 [x, x]\n");
    for (int i = 1; i < 40; i++)
        buffer_printf(&laughs, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    expect_error(laughs.data, "values added by aliases");

    for (int i = 0; i <= LIMIT_NESTING; i++)
        buffer_add_char(&deep, '[');
    expect_error(deep.data, "128 levels of nesting");
}

static void places_lead_into_strings(void **state)
{
    static const char text[] = "top:\n  a.b:\n    - x\n    - |\n      one\n      two ${three}\n";
    json_auto_t *errors = json_array();
    CLEANUP(yaml_file_free_at)
    struct yaml_file *file = yaml_file_read("test.yaml", text, strlen(text), errors);
    const struct yaml_place *root = file->documents[0].place;

    assert_int_equal(yaml_locate(file, root, "top[\"a.b\"][0]", YAML_AT_VALUE).line, 3);
    assert_int_equal(yaml_locate(file, root, "top[\"a.b\"][7].z", YAML_AT_VALUE).line, 2);
    AUTO_FREE char *excerpt = yaml_excerpt(
        file, yaml_locate_within(file, root, "top[\"a.b\"][1]", "one\ntwo ${three}\n", 10));
    assert_string_equal(excerpt, "      two ${three}\n            ^");
}

static unsigned seed = 20240607;

static size_t pick(size_t count)
{
    return (size_t)rand_r(&seed) % count;
}

static char *random_text(void)
{
    static const char *const pieces[] = {
        "a",  " ",    "\n",  "\t", ":",   "#",      "-",      "?",        "'",          "\"",
        "\\", "1",    "0x",  ".",  "e",   "no",     "~",      "---",      "...",        "{",
        "]",  "*",    "&",   "|",  "<<",  "\r",     "\x1B",   "\u00E9",   "\u2028",     "%",
        "_",  ".inf", "${}", ",",  "1:2", "\uFEFF", "\u00A0", "\xC2\x85", "\U0001F600",
    };
    AUTO_BUFFER text = {0};
    for (size_t count = pick(40) ? pick(5) : 400; count > 0; count--)
        buffer_add_text(&text, pieces[pick(COUNT_OF(pieces))]);
    return buffer_take(&text);
}

static json_t *random_value(int depth)
{
    size_t form = pick(depth ? 8 : 5);
    AUTO_FREE char *text = random_text();
    if (form < 5)
        return form == 0   ? json_real((double)pick(100000) / 7 + 0.01)
               : form == 1 ? json_integer((json_int_t)pick(1000) - 500)
                           : json_string(text);
    json_t *value = form == 5 ? json_array() : json_object();
    for (size_t count = pick(4); count > 0; count--) {
        AUTO_FREE char *key = random_text();
        if (form == 5)
            json_array_append_new(value, random_value(depth - 1));
        else
            json_object_set_new(value, key, random_value(depth - 1));
    }
    return value;
}

static void what_is_written_reads_back(void **state)
{
    for (int round = 0; round < 3000; round++) {
        json_auto_t *value = json_pack("{s:o}", "root", random_value(3));
        AUTO_BUFFER text = {0};
        yaml_write(&text, value);
        json_auto_t *back = read_bytes(text.data, text.length);
        if (!json_equal(value, back))
            fail_msg("round %d read back differently:\n%s", round, text.data);
    }
}

static void the_layout_is_kubectls(void **state)
{
    json_auto_t *value =
        parse_json("{'a': [{'b': 'yes', 'c': []}, [1, null]], 'd': {'e': 'x\\ny\\n', 'f': 0.1}}");
    AUTO_BUFFER text = {0};
    yaml_write(&text, value);
    assert_string_equal(text.data, "a:\n- b: \"yes\"\n  c: []\n- - 1\n  - null\n"
                                   "d:\n  e: |\n    x\n    y\n  f: 0.1\n");
}

static void expect_written(const char *text, size_t length, const char *expected)
{
    json_auto_t *value = json_stringn_nocheck(text, length);
    AUTO_BUFFER written = {0};
    yaml_write(&written, value);
    assert_string_equal(written.data, expected);
}

static void what_cannot_be_seen_is_escaped(void **state)
{
    expect_written("Zo\u00EB", 4, "Zo\u00EB\n");
    expect_written("a\x1B", 2, "\"a\\e\"\n");
    expect_written("a\0b", 3, "\"a\\0b\"\n");
    expect_written("a\u2028b", 5, "\"a\\Lb\"\n");
    expect_written((const char[]){'a', '\xE2', '\x80', '\xAE', 0}, 4, "\"a\\u202E\"\n");
    expect_written("a\xFF", 2, "a\uFFFD\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_read_as_kubectl_reads_them),
        cmocka_unit_test(own_keys_win_over_merged_ones),
        cmocka_unit_test(every_encoding_gives_one_value),
        cmocka_unit_test(joined_files_and_old_line_ends_are_read),
        cmocka_unit_test(utf32_names_the_encoding),
        cmocka_unit_test(json_strings_mean_what_json_says),
        cmocka_unit_test(json_objects_in_a_row_are_documents),
        cmocka_unit_test(errors_name_their_cause),
        cmocka_unit_test(growth_is_refused),
        cmocka_unit_test(places_lead_into_strings),
        cmocka_unit_test(what_is_written_reads_back),
        cmocka_unit_test(the_layout_is_kubectls),
        cmocka_unit_test(what_cannot_be_seen_is_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
