/* The pure decisions, from tables: ownership, removal, the order of removals, and approval. */
#include "base/slot.h"
#include "base/words.h"
#include "engine/decide/ownership.h"
#include "engine/decide/removal_order.h"
#include "engine/plan/approval.h"
#include "engine/state/edit.h"
#include "resource/marks.h"
#include "tests/unit/support/check.h"

#include <limits.h>
#include <string.h>

static void ownership_follows_the_marks(void **state)
{
    static const struct {
        const char *marks;
        unsigned traits;
        enum ownership expected;
    } cases[] = {
        {"{}", 0, OWNERSHIP_UNMARKED},
        {"{'holder': 'us'}", 0, OWNERSHIP_OURS},
        {"{'holder': 'us'}", KIND_UNMARKABLE, OWNERSHIP_UNMARKED},
        {"{'holder': 'us', 'retained': 'true'}", KIND_UNMARKABLE, OWNERSHIP_OURS},
        {"{'holder': 'them', 'stack': 'a/site'}", 0, OWNERSHIP_HELD_BY_NAMESAKE},
        {"{'holder': 'them', 'stack': 'a/site', 'retained': 'true'}", 0,
         OWNERSHIP_RETAINED_BY_NAMESAKE},
        {"{'holder': 'them', 'stack': 'b/site'}", 0, OWNERSHIP_HELD_BY_OTHER},
        {"{'holder': 'them', 'stack': 'b/site', 'retained': 'true'}", 0,
         OWNERSHIP_RETAINED_BY_OTHER},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *marks = parse_json(cases[i].marks);
        assert_int_equal(ownership_of(&(struct owner){"a/site", "us", "node"}, cases[i].traits,
                                      NULL, &(struct object){.marks = marks}),
                         cases[i].expected);
    }
}

enum { MOST_RECORDS = 4 };

/* Records are named a, b, c, d, and each is written as words. `>a` depends on a, and `~a` names it
 * in a late field. One that `stays` is not leaving. */
struct removal_case {
    const char *records[MOST_RECORDS];
    const char *expected;
};

static struct record *add_record(struct state *state, char letter, const char *words)
{
    char name[] = {letter, 0};
    struct record *record = NEW(struct record);
    *record = (struct record){
        text_copy(name),
        text_copy(name),
        .kind = text_copy("Kind"),
        .id = text_copy(name),
        .status = text_is_one_of("retained", words) ? RECORD_RETAINED : RECORD_CURRENT,
        .identity = json_object(),
        .dependencies = json_array(),
        .late_dependencies = json_array(),
        .retain = text_is_one_of("retain", words),
        .protect = text_is_one_of("protect", words),
        .read_by = text_is_one_of("read", words) ? "reader" : NULL,
        .blocks = text_is_one_of("first", words) ? "new" : NULL,
        .is_replaced_now = text_is_one_of("replaced", words),
        .may_be_replaced = text_is_one_of("consent", words),
        .is_adopted_now = text_is_one_of("adopted", words),
    };
    for (const char *at = words; (at = strpbrk(at, ">~")); at++)
        json_array_append_new(*at == '>' ? record->dependencies : record->late_dependencies,
                              json_stringn(at + 1, 1));
    state_add(state, record);
    return record;
}

static void decide_alone(struct removal *removal, const char *words)
{
    json_auto_t *marks = json_pack(
        "{ss, ss, ss*}", MARK_HOLDER, text_is_one_of("foreign", words) ? "them" : "us", MARK_TOKEN,
        removal->record->token, MARK_RETAINED, text_is_one_of("marked", words) ? "true" : NULL);
    const struct object object = {.marks = marks,
                                  .state = text_is_one_of("deleting", words) ? OBJECT_DELETING
                                                                             : OBJECT_READY};
    removal->kind_traits =
        KIND_BLOCKS_DELETE | (text_is_one_of("data", words) ? KIND_HOLDS_DATA : 0);
    decide_removal(removal, "us", text_is_one_of("gone", words) ? NULL : &object,
                   text_is_one_of("asked", words));
}

/* "TURN NAME:ACTION" for each, with `!` if it goes first and `/` if it is stripped; then each
 * refusal. */
static char *describe(const struct state *state, const struct record_list *leaving)
{
    static const char *const actions[] = {"?", "delete", "forget", "retain", "release", "stay"};
    AUTO_FREE struct refusal *refusals = NULL;
    size_t refusal_count = decide_delete_first(state, CONSENT_BY_FLAG, &refusals);
    json_auto_t *lines = json_array();
    for (size_t i = 0; i < leaving->count; i++) {
        const struct removal *removal = leaving->items[i]->removal;
        struct error err;
        json_array_append_new(
            lines,
            json_sprintf("%ld%s:%s%s%s", removal->rank - LONG_MAX / 2, removal->record->node,
                         removal_check(removal, &err) ? actions[removal->action] : "protected",
                         removal->goes_first ? "!" : "", removal->must_strip ? "/" : ""));
    }
    for (size_t i = 0; i < refusal_count; i++)
        json_array_append_new(lines, json_sprintf("refused:%s", refusals[i].record->node));
    json_auto_t *sorted = json_strings_sorted(lines);
    return json_strings_join(sorted, " ");
}

static void check_cases(const struct removal_case *cases, size_t count)
{
    for (const struct removal_case *it = cases; it < cases + count; it++) {
        json_auto_t *entries = json_pack("{so}", HEADER_ENTRY, header_new());
        CLEANUP(state_release) struct state state;
        struct error err;
        assert_true(state_load(&state, entries, &err));
        struct removal removals[MOST_RECORDS] = {0};
        AUTO_RECORDS leaving = {0};
        bool has_released = false;
        for (size_t i = 0; i < MOST_RECORDS && it->records[i]; i++) {
            struct record *record = add_record(&state, (char)('a' + i), it->records[i]);
            if (text_is_one_of("stays", it->records[i]))
                continue;
            removals[i].record = record;
            record->removal = &removals[i];
            record_list_add(&leaving, record);
            decide_alone(&removals[i], it->records[i]);
            has_released |= removals[i].action == REMOVAL_RELEASE;
        }
        decide_retention(&state, &leaving, has_released);
        removals_link(&state, &leaving, true);
        AUTO_FREE char *found = describe(&state, &leaving);
        assert_string_equal(found, it->expected);
        for (size_t i = 0; i < MOST_RECORDS; i++)
            removal_release(&removals[i]);
    }
}

static void what_is_deleted_and_what_stays(void **state)
{
    static const struct removal_case cases[] = {
        {{"plain"}, "0a:delete"},
        {{"gone protect"}, "0a:forget"},
        {{"foreign retain"}, "0a:release"},
        {{"retain", "asked", "read", "retained"}, "0a:retain 0b:retain 0c:retain 0d:stay"},
        {{"marked", "marked adopted"}, "0a:retain 0b:delete"},
        {{"retain deleting"}, "0a:delete"},
        {{"protect", "protect retain"}, "0a:protected 0b:retain"},
        {{"plain", ">a", ">b retain", "plain"}, "0c:retain 0d:delete 1b:retain 2a:retain"},
        {{"protect", "~a retain"}, "0a:retain 0b:retain"},
        {{"plain", ">a retained gone"}, "0b:forget 1a:delete"},
        {{"data", "plain", "foreign"}, "0a:retain 0b:delete 0c:release"},
    };
    check_cases(cases, COUNT_OF(cases));
}

static void in_which_order_they_go(void **state)
{
    static const struct removal_case cases[] = {
        {{"plain", ">a", ">a", ">b"}, "0c:delete 0d:delete 1b:delete 2a:delete"},
        {{"~b", "~a"}, "0a:delete/ 0b:delete/"},
        {{"first", ">a", ">b", "plain"}, "0c:delete! 0d:delete 1b:delete! 2a:delete!"},
        {{"first", ">a replaced consent"}, "0b:delete! 1a:delete!"},
        {{"first", ">a replaced"}, "0b:delete! 1a:delete! refused:b"},
        {{"first", ">a adopted"}, "0b:delete! 1a:delete! refused:b"},
        {{"first", ">a stays"}, "0a:delete! refused:a"},
        {{"first gone", ">a stays"}, "0a:forget!"},
        {{"first retain"}, "0a:retain refused:a"},
        {{"first stays"}, "refused:a"},
    };
    check_cases(cases, COUNT_OF(cases));
}

static void what_an_approval_covers(void **state)
{
    static const char EDIT[] = "{'node': 'a', 'action': 'update', 'paths': ['spec.tags']}";
    static const char REPLACE[] = "{'node': 'a', 'action': 'replace', 'token': '1', 'object': 'x'}";
    static const char DELETE[] = "{'node': 'a', 'action': 'delete', 'token': '1', 'object': 'x'}";
    static const char RELEASED_FORM[] = "{'node': 'a', 'action': 'replace'}";
    static const struct {
        const char *approved;
        struct step step;
        const char *path;
        bool expected;
    } cases[] = {
        {EDIT, {ACTION_UPDATE, .node = "a"}, "spec.tags.team", true},
        {EDIT, {ACTION_UPDATE, .node = "a"}, "spec.policy", false},
        {EDIT, {ACTION_UPDATE, .node = "b"}, "spec.tags", false},
        {EDIT, {ACTION_CREATE, .node = "a"}, NULL, false},
        {"{'node': 'a', 'action': 'create'}", {ACTION_UPDATE, .node = "a"}, "spec.policy", true},
        {"{'node': 'a', 'action': 'create'}", {ACTION_ADOPT, .node = "a"}, NULL, false},
        {"{'node': 'a', 'action': 'adopt'}",
         {ACTION_DELETE, "a", NULL, "1", "x", false},
         NULL,
         false},
        {"{'node': 'a', 'action': 'skip'}", {ACTION_CREATE, .node = "a[0]"}, NULL, true},
        {"{'node': 'a', 'action': 'skip'}", {ACTION_CREATE, .node = "ab"}, NULL, false},
        {"{'node': 'a', 'action': 'skip'}",
         {ACTION_DELETE, "a[0]", NULL, "1", "x", false},
         NULL,
         false},
        {REPLACE, {ACTION_CREATE, .node = "a"}, NULL, true},
        {REPLACE, {ACTION_REPLACE, "a", NULL, "1", "x", true}, NULL, false},
        {REPLACE, {ACTION_REPLACE, "a", NULL, "2", "y", false}, NULL, false},
        {REPLACE, {ACTION_DELETE, "a", NULL, "1", "x", false}, NULL, false},
        {DELETE, {ACTION_DELETE, "moved", NULL, "2", "x", false}, NULL, true},
        {DELETE, {ACTION_DELETE, "a", NULL, "2", "y", false}, NULL, false},
        {DELETE, {ACTION_DELETE, "a", NULL, "1", "x", true}, NULL, false},
        {DELETE, {ACTION_RETAIN, "a", NULL, "1", "x", false}, NULL, false},
        {RELEASED_FORM, {ACTION_DELETE, "a", NULL, "1", "x", true}, NULL, true},
        {RELEASED_FORM, {ACTION_DELETE, "b", NULL, "1", "x", false}, NULL, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *steps = json_pack("[o]", parse_json(cases[i].approved));
        json_auto_t *paths = json_pack("[s*]", cases[i].path);
        AUTO_APPROVAL approval = {0};
        approval_restore(&approval, steps);
        struct step step = cases[i].step;
        step.paths = paths;
        if (approval_covers(&approval, &step) != cases[i].expected)
            fail_msg("case %zu", i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ownership_follows_the_marks),
        cmocka_unit_test(what_is_deleted_and_what_stays),
        cmocka_unit_test(in_which_order_they_go),
        cmocka_unit_test(what_an_approval_covers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
