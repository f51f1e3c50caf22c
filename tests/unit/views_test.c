#include "cli/view/diagnostics.h"
#include "cli/view/graph.h"
#include "cli/view/plan.h"
#include "cli/view/progress_lines.h"
#include "cli/view/status.h"
#include "cli/view/values.h"
#include "tests/unit/support/check.h"

static void a_page_shows_controls_as_escapes(void **state)
{
    AUTO_PAGE page = {0};
    page_line(&page, STYLE_RED, "%s", "a\033]0;title\a\r\nb\xc2\x9b\xff é");
    assert_string_equal(page.text.data, "a\\u001b]0;title\\u0007\\u000d\\nb\\u009b\\ufffd é\n");
}

static void escaped_json_keeps_its_meaning(void **state)
{
    json_auto_t *value = parse_json("{'a': 'x\\u007f\\u009b\\u202e\\n\\u001b'}");
    AUTO_PAGE page = {0};
    value_write_json(&page, value);
    for (const char *at = page.text.data; *at; at++)
        assert_true(*at == '\n' || (*at >= ' ' && *at <= '~'));
    json_auto_t *read_back = json_loads(page.text.data, 0, NULL);
    assert_true(json_equal(value, read_back));
}

static void data_is_exact_but_on_a_terminal(void **state)
{
    AUTO_PAGE pipe = {0};
    AUTO_PAGE terminal = {.is_terminal = true};
    page_add_data(&pipe, "a\033[2J\nb");
    page_add_data(&terminal, "a\033[2J\nb");
    assert_string_equal(pipe.text.data, "a\033[2J\nb\n");
    assert_string_equal(terminal.text.data, "a\\u001b[2J\nb\n");
}

static void a_problem_of_many_nodes_is_shown_once(void **state)
{
    json_auto_t *problems =
        parse_json("[{'message': 'no keys', 'node': 'a', 'hint': 'log in'},"
                   " {'message': 'bad', 'file': 'f', 'line': 1, 'column': 2, 'excerpt': 'xy\\n ^'},"
                   " {'message': 'no keys', 'node': 'b', 'hint': 'log in'},"
                   " {'message': 'bad', 'file': 'f', 'line': 3},"
                   " {'message': 'taken', 'node': 'c', 'file': 'f', 'line': 4, 'column': 1}]");
    json_auto_t *merged = diagnostics_merge(problems);
    AUTO_PAGE page = {0};
    diagnostics_write(&page, merged, 0, SEVERITY_ERROR);
    assert_string_equal(page.text.data, "error: no keys\n"
                                        "  affects a, b\n"
                                        "  log in\n"
                                        "f:1:2: bad\n"
                                        "    xy\n"
                                        "     ^\n"
                                        "f:3: bad\n"
                                        "f:4:1: c: taken\n");
}

static void labels_stay_text_in_drawings(void **state)
{
    json_auto_t *graphs = json_pack("[{s:s, s:[{s:s, s:s, s:s}]}]", "name", "s", "nodes", "id",
                                    "a\"];\n<b>&\\", "kind", "`K`", "type", "object");
    AUTO_PAGE dot = {0};
    graph_write_dot(&dot, graphs);
    assert_contains(dot.text.data, "[label=\"a\\\"];\\\\n<b>&amp;\\\\\\n`K`\"];\n");

    AUTO_PAGE mermaid = {0};
    graph_write_mermaid(&mermaid, graphs);
    assert_contains(mermaid.text.data, "[\"a#34;#93;#59;#92;n#60;b#62;#38;#92;<br>#96;K#96;\"]\n");
}

static void a_value_cannot_end_a_markdown_fence(void **state)
{
    json_auto_t *reports =
        parse_json("[{'name': 's', 'ok': true, 'changes': [{'node': 'a', 'kind': 'K', 'action': "
                   "'delete', 'id': '\\n````\\n@all'}]}]");
    AUTO_PAGE page = {0};
    plan_write_markdown(&page, &(struct plan_view){.reports = reports});
    assert_string_equal(page.text.data, "### Plan: 1 to delete.\n\n"
                                        "`````diff\n"
                                        "s\n"
                                        "- delete   a  K  \\n````\\n@all\n"
                                        "`````\n");
}

static void the_status_tree_marks_only_the_blocker(void **state)
{
    json_auto_t *changes = parse_json(
        "[{'node': 'vpc', 'kind': 'VPC', 'state': 'ready', 'id': 'vpc-1'},"
        " {'node': 'db', 'kind': 'DB', 'state': 'waiting', 'waitingFor': 'creating',"
        "  'dependsOn': ['vpc']},"
        " {'node': 'app', 'kind': 'App', 'state': 'missing', 'dependsOn': ['vpc', 'db']},"
        " {'node': 'x', 'kind': 'SG', 'state': 'ready', 'dependsOn': ['y', 'gone']},"
        " {'node': 'y', 'kind': 'SG', 'state': 'ready', 'dependsOn': ['x']}]");
    AUTO_PAGE page = {0};
    status_write_tree(&page, changes);
    assert_string_equal(page.text.data, "├─ vpc        VPC  ready       vpc-1\n"
                                        "│  └─ db      DB   waiting       creating  <- blocker\n"
                                        "│     └─ app  App  missing\n"
                                        "└─ y          SG   ready\n"
                                        "   └─ x       SG   ready\n");
}

static void assert_progress_within(size_t width, const char *expected)
{
    json_auto_t *changes =
        parse_json("[{'node': 'network/gateways[zoné-a]', 'kind': 'NATGateway', 'action': "
                   "'create', 'state': 'waiting', 'waitingFor': 'it is pending'}]");
    AUTO_PAGE page = {.width = width};
    page_move_to(&page, PAGE_GAP);
    progress_write_change(&page, progress_layout_within(progress_layout_for(changes), width),
                          json_array_get(changes, 0), 65000);
    progress_write_bar(&page,
                       &(struct progress_totals){
                           .planned = 1000, .finished = 500, .failed = 2, .elapsed_ms = 70000});
    assert_string_equal(page.text.data, expected);
}

static void narrow_progress_keeps_the_time_the_reason_and_the_totals(void **state)
{
    assert_progress_within(
        90, "  + creating  network/gateways[zoné-a]  NATGateway  1m05s   waiting: it is pending\n"
            "  500/1000 ━━━━━━━━━━━━──────────── 1m10s  2 failed");
    assert_progress_within(
        80, "  + creating  network/gateways[zoné-a]  1m05s   waiting: it is pending\n"
            "  500/1000 ━━━━━━━━━━━━──────────── 1m10s  2 failed");
    assert_progress_within(40, "  + …ays[zoné-a]  1m05s   it is pending\n"
                               "  500/1000 ━━━━━━─────── 1m10s  2 failed");
    assert_progress_within(3, "  +\n  5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_page_shows_controls_as_escapes),
        cmocka_unit_test(escaped_json_keeps_its_meaning),
        cmocka_unit_test(data_is_exact_but_on_a_terminal),
        cmocka_unit_test(a_problem_of_many_nodes_is_shown_once),
        cmocka_unit_test(labels_stay_text_in_drawings),
        cmocka_unit_test(a_value_cannot_end_a_markdown_fence),
        cmocka_unit_test(the_status_tree_marks_only_the_blocker),
        cmocka_unit_test(narrow_progress_keeps_the_time_the_reason_and_the_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
