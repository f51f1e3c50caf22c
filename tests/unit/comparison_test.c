#include "base/json.h"
#include "base/text.h"
#include "engine/decide/compare.h"
#include "resource/marks.h"
#include "tests/unit/support/check.h"

static const struct field fields[] = {
    {.path = "name", .traits = FIELD_FIXED},
    {.path = "password", .traits = FIELD_WRITE_ONLY},
    {.path = "order", .traits = FIELD_ORDERED},
    {.path = "policy", .traits = FIELD_JSON | FIELD_REMOVABLE},
    {.path = "tags", .traits = FIELD_MAP},
    {.path = "rules", .traits = FIELD_EXACT},
    {.path = "version", .traits = FIELD_VERSION | FIELD_ONE_WAY},
    {.path = "delay", .default_json = "0"},
};

static const struct kind kind = {
    .name = "Thing", .fields = fields, .field_count = COUNT_OF(fields)};

/* Each difference as its path, then "!" if it replaces and "~" if it is drift; then the notes. */
static char *summarise(const struct comparison *comparison)
{
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < comparison->count; i++) {
        const struct difference *difference = &comparison->differences[i];
        buffer_printf(&text, "%s%s%s%s", i ? " " : "", difference->path,
                      difference->replaces ? "!" : "", difference->is_drift ? "~" : "");
    }
    for (size_t i = 0; i < json_array_size(comparison->notes); i++)
        buffer_printf(&text, "(%s)", json_text_at(json_array_get(comparison->notes, i), "note"));
    return buffer_take(&text);
}

static void differences_follow_the_rules(void **state)
{
    static const struct {
        const char *wanted, *sent, *observed, *expected;
    } cases[] = {
        {"{'size': 1}", "{'size': 1}", "{'size': '1', 'other': 2}", ""},
        {"{'size': 2}", "{'size': 1}", "{'size': 1}", "size"},
        {"{'size': 1}", "{'size': 1}", "{'size': 3}", "size~"},
        {"{'size': null, 'text': '', 'on': false}", "{}", "{'size': 3, 'text': 'x'}", ""},
        {"{'list': []}", "{}", "{'list': [1]}", "list"},
        {"{'list': [1, 2]}", "{'list': [1, 2]}", "{'list': [2, 1]}", ""},
        {"{'order': [1, 2]}", "{'order': [1, 2]}", "{'order': [2, 1]}", "order~"},
        /* The first wanted element is met by both, so pairing greedily would fail. */
        {"{'list': [{'a': 1}, {'a': 1, 'b': 2}]}", NULL, "{'list': [{'a': 1, 'b': 2}, {'a': 1}]}",
         ""},
        {"{'list': [{'a': 1}]}", "{'list': [{'a': 1, 'b': 2}]}", "{'list': [{'a': 1, 'b': 2}]}",
         "list"},
        {"{'rules': [{'a': 1}]}", "{'rules': [{'a': 1}]}", "{'rules': [{'a': 1, 'b': 2}]}",
         "rules~"},
        {"{'policy': '{\\'A\\': [\\'x\\']}'}", NULL, "{'policy': '{ \\'A\\':\\'x\\' }'}", ""},
        {"{'policy': '{\\'A\\': 1}'}", NULL, "{'policy': '{\\'A\\': 1, \\'B\\': 2}'}", "policy"},
        {"{}", "{'policy': '{}', 'delay': 5, 'size': 1}", "{'policy': '{}', 'delay': 5, 'size': 1}",
         "policy delay"},
        {"{'tags': {'a': ''}}", "{'tags': {'b': '1'}}", "{'tags': {'b': '1', 'theirs': '2'}}",
         "tags.a tags.b"},
        {"{'name': 'b'}", "{'name': 'a'}", "{'name': 'a'}", "name!"},
        {"{'name': 'a'}", "{'name': 'a'}", "{'name': 'b'}", "(fixed)"},
        {"{}", "{'name': 'a'}", "{'name': 'a'}", "(kept)"},
        {"{'password': 'a'}", "{'password': 'a'}", "{}", ""},
        {"{'password': 'b'}", "{'password': 'a'}", "{}", "password"},
        {"{'version': '16'}", NULL, "{'version': '16.10'}", ""},
        {"{'version': '16.9'}", "{'version': '16.9'}", "{'version': '16.10'}", "(ahead)"},
        {"{'version': '17'}", "{'version': '16'}", "{'version': '16.10'}", "version"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *wanted = parse_json(cases[i].wanted);
        json_auto_t *sent = cases[i].sent ? parse_json(cases[i].sent) : NULL;
        json_auto_t *observed = parse_json(cases[i].observed);
        AUTO_COMPARISON comparison = {0};
        comparison_make(&(struct comparands){.kind = &kind,
                                             .wanted = wanted,
                                             .concealed = wanted,
                                             .record = &(struct record){.sent = sent},
                                             .observed = observed},
                        &comparison);
        AUTO_FREE char *summary = summarise(&comparison);
        if (!text_equal(summary, cases[i].expected))
            fail_msg("case %zu gave \"%s\", not \"%s\"", i, summary, cases[i].expected);
    }
}

static void marks_keep_their_spelling_and_stay_distinct(void **state)
{
    AUTO_FREE char *plain = mark_value("prod:default/site");
    AUTO_FREE char *item = mark_value("nets[a]/subnets[b]");
    AUTO_FREE char *starred = mark_value("records[*.example]");
    AUTO_FREE char *unstarred = mark_value("records[.example]");
    assert_string_equal(plain, "prod:default/site");
    assert_string_equal(item, "nets=a/subnets=b");
    assert_string_equal(unstarred, "records=.example");
    assert_string_equal(starred, "records=.example@692f1c1e9d80");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(differences_follow_the_rules),
        cmocka_unit_test(marks_keep_their_spelling_and_stay_distinct),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
