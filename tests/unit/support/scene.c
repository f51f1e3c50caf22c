#include "tests/unit/support/scene.h"

int scene_set_up(void **state)
{
    struct scene *scene = NEW(struct scene);
    world_init(&scene->world, 1);
    scene->driver_ops = *scene->world.actors[0].driver.ops;
    scene->store_ops = *scene->world.actors[0].store.ops;
    for (size_t i = 0; i < ACTOR_COUNT; i++) {
        scene->world.actors[i].driver.ops = &scene->driver_ops;
        scene->world.actors[i].store.ops = &scene->store_ops;
    }
    scene->options.parallelism = 1;
    *state = scene;
    return 0;
}

int scene_tear_down(void **state)
{
    AUTO_FREE struct scene *scene = *state;
    json_decref(scene->report);
    world_release(&scene->world);
    assert_string_equal(scene->world.violation, "");
    return 0;
}

struct session *scene_open(struct scene *scene)
{
    struct actor *actor = &scene->world.actors[scene->actor];
    registry_init(&scene->registry, ROUTE_DIRECT, &actor->driver, NULL, NULL);
    scene->engine = (struct engine){
        .registry = &scene->registry, .store = &actor->store, .clock = &scene->world.clock};
    struct session *session = NULL;
    struct error err;
    if (!session_open(&scene->engine, "default/site", "test", &session, &err))
        fail_msg("%s", err.message);
    return session;
}

static const json_t *run(struct scene *scene, const char *text, bool applies)
{
    json_auto_t *secrets = scene->secret ? json_pack("[s+]", "key=", scene->secret) : NULL;
    AUTO_COMPILED compiled = compile_with(
        text, (struct project_options){.catalog = &model_catalog, .secret_settings = secrets});
    assert_json(compiled.errors, "[]");

    const struct stack *stack = project_stack(compiled.project, 0);
    CLEANUP(session_close_at) struct session *session = scene_open(scene);
    AUTO_REPORT *plan = engine_plan(session, stack, &scene->options);
    AUTO_APPROVAL approval = {0};
    approval_of_plan(&approval, plan, true);
    if (applies && scene->between)
        scene->between(scene);
    AUTO_REPORT *result = applies && report_is_ok(plan)
                              ? engine_apply(session, stack, &approval, &scene->options, NULL)
                              : NULL;
    json_decref(scene->report);
    scene->report = report_to_json(result ?: plan);
    return scene->report;
}

const json_t *scene_plan(struct scene *scene, const char *text)
{
    return run(scene, text, false);
}

const json_t *scene_apply(struct scene *scene, const char *text)
{
    return run(scene, text, true);
}

void check_report(const json_t *report, const char *expected, const char *file, int line)
{
    AUTO_BUFFER text = {0};
    buffer_add_text(&text, json_text_at(report, "state"));
    const json_t *changes = json_at(report, "changes");
    for (size_t i = 0; i < json_array_size(changes); i++)
        buffer_printf(&text, " %s:%s", json_text_at(json_array_get(changes, i), "node"),
                      json_text_at(json_array_get(changes, i), "action"));

    AUTO_FREE char *errors = errors_text(json_at(report, "errors"));
    if (!text_equal(buffer_text(&text), expected))
        print_error("%s", errors);
    _assert_string_equal(buffer_text(&text), expected, file, line);
}
