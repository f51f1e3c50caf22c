#include "base/agenda.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/placeholder.h"
#include "base/process.h"
#include "base/text.h"
#include "tests/unit/support/check.h"

#include <string.h>
#include <unistd.h>

static void paths_round_trip_awkward_keys(void **state)
{
    AUTO_BUFFER path = {0};
    path_add_key(&path, "labels");
    path_add_key(&path, "a.b/\"c\"");
    json_auto_t *root = parse_json("{'list': [{'x': 1}]}");
    json_put(root, path.data, json_integer(2));

    assert_json(json_object_get(json_at(root, "labels"), "a.b/\"c\""), "2");
    assert_json(json_at(root, path.data), "2");
    assert_json(json_at(root, "list[0].x"), "1");
    assert_null(json_at(root, "list[1].x"));

    json_put(root, path.data, NULL);
    json_put(root, "missing.deeper", NULL);
    assert_json(root, "{'list': [{'x': 1}], 'labels': {}}");
    assert_true(path_is_within("spec.tags[0]", "spec.tags"));
    assert_false(path_is_within("spec.tagsToo", "spec.tags"));
}

static void placeholders_are_hidden_or_revealed_at_any_depth(void **state)
{
    json_auto_t *password = json_string("hunter2");
    json_auto_t *document =
        json_pack("{s:[o], s:o}", "list", secret_new(password), "id", unknown_new("${a.id}"));
    json_auto_t *shown = placeholder_display(document);
    json_auto_t *revealed = secret_reveal(document);

    assert_json(shown, "{'list': ['(sensitive)'], 'id': '${a.id}'}");
    assert_json(json_at(revealed, "list"), "['hunter2']");
    assert_true(secret_within(document) && unknown_within(revealed));
}

static void long_messages_are_cut_between_characters(void **state)
{
    AUTO_BUFFER long_text = {0};
    for (int i = 0; i < 1000; i++)
        buffer_add_text(&long_text, "é");
    struct error err;
    assert_false(error_set(&err, ERROR_INVALID, "%s", long_text.data));
    assert_int_equal(strlen(err.message), sizeof err.message - 2);
}

static void base64_refuses_what_is_not_base64(void **state)
{
    AUTO_BUFFER out = {0};
    assert_true(base64_decode("aGk=", 4, &out) && base64_decode("aGk", 3, &out));
    assert_string_equal(out.data, "hihi");
    assert_false(base64_decode("a=Gk", 4, &out));
    assert_false(base64_decode("a!Gk", 4, &out));
    assert_false(base64_decode("aGkxa", 5, &out));
}

static void only_close_words_are_suggested(void **state)
{
    struct suggestion suggestion = {.word = "vcpId"};
    suggestion_offer(&suggestion, "state");
    assert_null(suggestion.best);
    suggestion_offer(&suggestion, "vpcID");
    assert_string_equal(suggestion.best, "vpcID");
}

static void an_agenda_gives_the_soonest_and_then_the_oldest(void **state)
{
    enum { COUNT = 50, DUES = 7 };
    struct agenda agenda = {0};
    struct agenda_entry entries[COUNT] = {0};
    for (int i = 0; i < COUNT; i++)
        agenda_put(&agenda, &entries[i], i * 3 % DUES);
    agenda_put(&agenda, &entries[0], DUES);
    agenda_put(&agenda, &entries[COUNT - 1], -1);

    assert_ptr_equal(agenda_take_first(&agenda), &entries[COUNT - 1]);
    for (int due = 0; due < DUES; due++)
        for (int i = 0; i < COUNT - 1; i++)
            if (i * 3 % DUES == due)
                assert_ptr_equal(agenda_take_first(&agenda), &entries[i]);
    assert_null(agenda_first(&agenda));
    agenda_release(&agenda);
}

static void strings_are_sorted_bytewise(void **state)
{
    json_auto_t *mixed = json_pack("[s, i, s, s, s]", "b", 1, "a-b", "B", "a");
    json_auto_t *sorted = json_strings_sorted(mixed);
    AUTO_FREE char *text = json_strings_join(sorted, " ");
    assert_string_equal(text, "B a a-b b");
}

static void a_helper_inherits_no_open_file(void **state)
{
    int ours = dup(STDERR_FILENO);
    json_auto_t *arguments =
        json_pack("[s, s, o]", "sh", "-c", json_sprintf("test ! -e /proc/$$/fd/%d", ours));
    AUTO_BUFFER out = {0};
    struct error err;
    assert_true(process_run(&(struct process_request){.arguments = arguments, .timeout_ms = 60000},
                            &out, &err));
    close(ours);
}

static void a_helper_that_closes_its_output_still_runs_out_of_time(void **state)
{
    json_auto_t *arguments = json_pack("[s, s, s]", "sh", "-c", "exec sleep 20 >&-");
    AUTO_BUFFER out = {0};
    struct error err;
    assert_false(process_run(&(struct process_request){.arguments = arguments, .timeout_ms = 200},
                             &out, &err));
    assert_int_equal(err.kind, ERROR_TIMEOUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_round_trip_awkward_keys),
        cmocka_unit_test(placeholders_are_hidden_or_revealed_at_any_depth),
        cmocka_unit_test(long_messages_are_cut_between_characters),
        cmocka_unit_test(base64_refuses_what_is_not_base64),
        cmocka_unit_test(only_close_words_are_suggested),
        cmocka_unit_test(an_agenda_gives_the_soonest_and_then_the_oldest),
        cmocka_unit_test(strings_are_sorted_bytewise),
        cmocka_unit_test(a_helper_inherits_no_open_file),
        cmocka_unit_test(a_helper_that_closes_its_output_still_runs_out_of_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
