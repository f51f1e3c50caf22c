/* Runs the engine on stacks that are written inside a test, in a world with no faults. */
#pragma once
#include "tests/unit/support/compiled.h"
#include "tests/unit/support/world.h"

#define MODEL_NODE(id, kind, annotations, spec)                                                    \
    NODE_OF(id, "apiVersion: " MODEL_API_VERSION ", kind: " kind,                                  \
            "name: " id ", annotations: {" annotations "}", "spec: {" spec "}", "")
#define MODEL_EXTERNAL(id, kind, name)                                                             \
    "{id: " id ", externalRef: {apiVersion: " MODEL_API_VERSION ", kind: " kind                    \
    ", metadata: {name: " name "}}},\n"

/* A test may change any member between runs, single operations included. */
struct scene {
    struct world world;
    struct driver_ops driver_ops;
    struct store_ops store_ops;
    struct engine engine; /* of the latest run */
    struct registry registry;
    struct run_options options;
    int actor;
    const char *secret;                   /* given as params.key, if set */
    void (*between)(struct scene *scene); /* the plan and its apply, if set */
    json_t *report;
};

/* For cmocka: the state is a scene. Tearing it down fails if the world saw a rule broken. */
int scene_set_up(void **state);
int scene_tear_down(void **state);
#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, scene_set_up, scene_tear_down)

struct session *scene_open(struct scene *scene);
/* These give the report, which lasts until the next run. A plan that fails is an apply's report. */
const json_t *scene_plan(struct scene *scene, const char *text);
const json_t *scene_apply(struct scene *scene, const char *text);

/* The state, then "NODE:ACTION" for each change. */
#define assert_report(report, expected) check_report(report, expected, __FILE__, __LINE__)
void check_report(const json_t *report, const char *expected, const char *file, int line);
