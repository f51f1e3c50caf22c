/* Single histories of what spans runs: passes, clocks, deferred clean-up and earlier stacks. */
#include "engine/state/edit.h"
#include "tests/unit/support/scene.h"

#include <sys/syscall.h>
#include <unistd.h>

static time_t wall_clock_offset;

/* Stands in for the C library's, so that a test can set the wall clock. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int status = (int)syscall(SYS_clock_gettime, clock_id, tp);
    tp->tv_sec += clock_id == CLOCK_REALTIME ? wall_clock_offset : 0;
    return status;
}

static void setting_the_wall_clock_moves_no_deadline(void **state)
{
    CLEANUP(scheduler_release) struct scheduler scheduler = {.parallelism = 1};
    scheduler_init(&scheduler, ENGINE_TIMEOUT_MS);
    int64_t before = scheduler_now(&scheduler);
    wall_clock_offset = 24 * 60 * 60;
    assert_false(scheduler_is_overdue(&scheduler));
    wall_clock_offset = -wall_clock_offset;
    assert_true(scheduler_now(&scheduler) >= before);
    wall_clock_offset = 0;
}

static void a_stored_time_in_the_future_is_not_waited_for(void **state)
{
    struct scene *scene = *state;
    const char *site = GRAPH(MODEL_NODE("net", "Net", "", "shape: 1"));
    scene_apply(scene, site);
    scene->world.now -= 24 * 60 * 60 * 1000;
    scene->world.things[0]->gone_at = scene->world.now;
    assert_report(scene_apply(scene, site), "converged net:create");
}

static unsigned tries;
static enum error_kind refusal;

static bool refuse(const struct call *call, const struct desired *desired, const json_t *marks,
                   struct receipt *receipt, struct error *err)
{
    tries++;
    return error_set(err, refusal, "no");
}

static void passes_repeat_a_refused_create_ever_more_slowly(void **state)
{
    struct scene *scene = *state;
    scene->driver_ops.create = refuse;
    scene->options.never_waits = true;
    static const enum error_kind refusals[] = {ERROR_EXISTS, ERROR_INVALID, ERROR_DENIED};
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        refusal = refusals[i];
        scene->options.epoch = error_kind_name(refusal);
        tries = 0;
        for (int pass = 0; pass < 250; pass++) {
            scene_apply(scene, GRAPH(MODEL_NODE("role", "Role", "", "name: a")));
            if (pass > 0)
                assert_report(scene->report, "failed role:create");
            world_wait(&scene->world, 100);
        }
        assert_in_range(tries, 5, 9);
    }
}

static void a_deferred_cleanup_leaves_the_way_back_open(void **state)
{
    struct scene *scene = *state;
    const char *first =
        GRAPH(MODEL_NODE("net", "Net", "", "shape: 1") MODEL_NODE("role", "Role", "", "name: a"));
    const char *second = GRAPH(MODEL_NODE("net", "Net", "", "shape: 2")
                                   MODEL_NODE("vault", "Vault", "", "name: v, colour: " POISON));
    scene_apply(scene, first);
    scene->options.defers_cleanup = true;
    assert_report(scene_apply(scene, second), "failed net:replace vault:create");
    assert_non_null(world_find(&scene->world, "Net-0"));

    scene->options = (struct run_options){.parallelism = 1, .is_rollback = true};
    assert_report(scene_apply(scene, first), "converged net:replace role:none");
    assert_string_equal(json_text_at(scene->report, "changes[0].id"), "Net-0");
    assert_null(world_find(&scene->world, "Net-2"));
}

static void change_another_field(struct scene *scene)
{
    json_put(scene->world.things[0]->spec, "uses", parse_json("['ground', 'ground']"));
}

static void an_update_writes_no_field_that_the_plan_did_not_show(void **state)
{
    struct scene *scene = *state;
    scene_apply(scene, GRAPH(MODEL_NODE("net", "Net", "", "colour: red, uses: []")));
    unsigned writes = scene->world.writes;
    scene->between = change_another_field;
    assert_report(scene_apply(scene, GRAPH(MODEL_NODE("net", "Net", "", "colour: blue, uses: []"))),
                  "replan net:update");
    assert_int_equal(scene->world.writes, writes);
}

static void only_what_an_earlier_stack_makes_is_not_known_yet(void **state)
{
    struct scene *scene = *state;
    const char *user = GRAPH(MODEL_NODE("user", "Net", "", "peerNames: [shared]"));
    struct change change = {.action = ACTION_CREATE, .alias = "model.test/Net/default/other"};
    struct report base = {
        .name = "default/base", .changes = (struct change *[]){&change}, .change_count = 1};
    scene->options.earlier = &(struct plan){(struct report *[]){&base}, 1};
    assert_report(scene_plan(scene, user), "failed user:none");
    assert_contains(json_text_at(scene->report, "errors[0].message"), "no Net \"shared\"");

    change.alias = "model.test/Net/default/shared";
    assert_report(scene_plan(scene, user), "planned user:create");
}

static void a_merge_carries_late_dependencies_over(void **state)
{
    json_auto_t *entries = json_pack("{so}", HEADER_ENTRY, header_new());
    CLEANUP(state_release) struct state records;
    struct error err;
    assert_true(state_load(&records, entries, &err));
    struct record *old = NEW(struct record), *new = NEW(struct record), *namer = NEW(struct record);
    state_add(&records, old);
    state_add(&records, new);
    namer->late_dependencies = json_pack("[s]", old->token);
    state_add(&records, namer);

    state_merge(&records, old, new);
    assert_true(json_strings_have(namer->late_dependencies, new->token));
    assert_null(namer->dependencies);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(setting_the_wall_clock_moves_no_deadline),
        SCENE_TEST(a_stored_time_in_the_future_is_not_waited_for),
        SCENE_TEST(passes_repeat_a_refused_create_ever_more_slowly),
        SCENE_TEST(a_deferred_cleanup_leaves_the_way_back_open),
        SCENE_TEST(an_update_writes_no_field_that_the_plan_did_not_show),
        SCENE_TEST(only_what_an_earlier_stack_makes_is_not_known_yet),
        cmocka_unit_test(a_merge_carries_late_dependencies_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
