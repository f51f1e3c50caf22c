/* Single histories, of features that the model's random stacks do not have. */
#include "engine/run/task.h"
#include "tests/unit/support/scene.h"

#include <string.h>

#define READ_ONLY "stackctl.dev/read-only: 'true'"
#define RETAIN "stackctl.dev/deletion-policy: retain"
#define TAKE_OVER "stackctl.dev/take-over: 'once'"
#define ADOPT_BY(policy, id)                                                                       \
    "stackctl.dev/adoption-policy: " policy ", stackctl.dev/adoption-fields: '{\"id\": \"" id "\"" \
    "}'"
#define ADOPT(id) ADOPT_BY("adopt-or-create", id)
#define SECRET_GRAPH(nodes) GRAPH_WITH("name: site", "params: {key: ''},", nodes)
#define SECRET "Quokka-9f3e1"

static struct thing *add_outsider(struct scene *scene, int kind, const char *spec_text)
{
    json_auto_t *spec = parse_json(spec_text);
    return world_add(&scene->world, kind, spec, NOBODY);
}

static void assert_hides_secret(const json_t *value)
{
    AUTO_FREE char *text = json_canonical(value);
    if (strcasestr(text, SECRET))
        fail_msg("%s", text);
}

static void what_a_read_only_node_reads_is_not_pruned(void **state)
{
    struct scene *scene = *state;
    const char *reading = GRAPH(MODEL_NODE("shared", "Vault", READ_ONLY, "name: books"));
    scene_apply(scene, GRAPH(MODEL_NODE("net", "Net", "", "shape: 1") MODEL_NODE(
                           "own", "Vault", "", "name: books, uses: ['${net.status.id}']")));
    assert_report(scene_apply(scene, reading), "converged shared:read own:retain net:retain");
    assert_report(scene_apply(scene, reading), "converged shared:read");
}

static void what_an_external_reference_reads_is_not_pruned(void **state)
{
    struct scene *scene = *state;
    const char *reading = GRAPH(MODEL_EXTERNAL("books", "Vault", "books"));
    scene_apply(scene, GRAPH(MODEL_NODE("books", "Vault", "", "name: books")));
    assert_report(scene_apply(scene, reading), "converged books:read books:retain");
    assert_report(scene_apply(scene, reading), "converged books:read");
}

static void a_read_only_node_follows_its_manifest_and_not_its_record(void **state)
{
    struct scene *scene = *state;
    const char *elsewhere = GRAPH(MODEL_NODE("vault", "Vault", READ_ONLY, "name: theirs"));
    scene_apply(scene, GRAPH(MODEL_NODE("vault", "Vault", "", "name: ours")));
    assert_report(scene_plan(scene, elsewhere), "failed vault:none");

    const struct thing *theirs = add_outsider(scene, KIND_VAULT, "{'name': 'theirs'}");
    unsigned writes = scene->world.writes;
    assert_report(scene_apply(scene, elsewhere), "converged vault:read vault:retain");
    assert_string_equal(json_text_at(scene->report, "changes[0].id"), theirs->id);
    assert_int_equal(scene->world.writes, writes);
}

static void adoption_fields_name_the_successor_of_a_vanished_object(void **state)
{
    struct scene *scene = *state;
    scene_apply(scene, GRAPH(MODEL_NODE("net", "Net", "", "shape: 1")));
    scene->world.things[0]->gone_at = scene->world.now;
    add_outsider(scene, KIND_NET, "{'shape': 1}");
    assert_report(scene_apply(scene, GRAPH(MODEL_NODE("net", "Net", ADOPT("Net-1"), "shape: 1"))),
                  "converged net:adopt");
}

static void adoption_fields_come_before_a_retained_object(void **state)
{
    struct scene *scene = *state;
    scene_apply(scene, GRAPH(MODEL_NODE("net", "Net", RETAIN, "shape: 1")));
    assert_report(scene_apply(scene, GRAPH(MODEL_NODE("role", "Role", "", "name: role"))),
                  "converged role:create net:retain");
    add_outsider(scene, KIND_NET, "{'shape': 1}");
    scene_apply(scene, GRAPH(MODEL_NODE("net", "Net", ADOPT("Net-2"), "shape: 1")));
    assert_string_equal(json_text_at(scene->report, "changes[0].id"), "Net-2");
}

#define SITE(annotations, link)                                                                    \
    GRAPH_WITH("name: site, annotations: {" annotations "}", "",                                   \
               MODEL_NODE("a", "Vault", "", "name: a") MODEL_NODE("b", "Link", "", link))

static void hand_over(struct scene *scene, const char *text)
{
    scene->actor = 1;
    scene->options.adopt = true;
    assert_string_equal(json_text_at(scene_apply(scene, text), "state"), "converged");
    scene->actor = 0;
    scene->options.adopt = false;
}

static void a_take_over_annotation_takes_back_what_has_no_marks_too(void **state)
{
    struct scene *scene = *state;
    scene_apply(scene, SITE("", "name: old"));
    hand_over(scene, SITE("", "name: old"));
    assert_report(scene_apply(scene, SITE("", "name: old")), "converged a:release b:none");
    hand_over(scene, SITE("", "name: new"));
    assert_report(scene_apply(scene, SITE(TAKE_OVER, "name: old")), "converged a:adopt b:create");
}

static void a_released_node_follows_its_holder_beyond_its_adoption_fields(void **state)
{
    struct scene *scene = *state;
    const char *adopting = GRAPH(MODEL_NODE("net", "Net", ADOPT_BY("adopt", "Net-0"), "shape: 1"));
    add_outsider(scene, KIND_NET, "{'shape': 1}");
    scene_apply(scene, adopting);
    hand_over(scene, adopting);
    hand_over(scene, GRAPH(MODEL_NODE("net", "Net", "", "shape: 2")));
    assert_report(scene_apply(scene, adopting), "converged net:release");
    assert_string_equal(json_text_at(scene->report, "changes[0].id"), "Net-1");
}

static void a_take_over_is_used_up_before_the_object_is_ready(void **state)
{
    struct scene *scene = *state;
    const char *plain = GRAPH(MODEL_NODE("vault", "Vault", "", "name: a"));
    const char *taking = GRAPH(MODEL_NODE("vault", "Vault", TAKE_OVER, "name: a"));
    hand_over(scene, plain);
    scene->world.things[0]->ready_at = scene->world.now + 1;
    scene->options.never_waits = true;
    assert_report(scene_apply(scene, taking), "waiting vault:adopt");
    scene->actor = 1;
    assert_report(scene_apply(scene, taking), "waiting vault:adopt");
    scene->actor = 0;
    assert_report(scene_apply(scene, taking), "waiting vault:release");
}

/* Otherwise whichever came first would take the object, and two at once would share it. */
static void two_nodes_cannot_have_moved_from_one(void **state)
{
    struct scene *scene = *state;
    scene_apply(scene, GRAPH(MODEL_NODE("net", "Net", "", "shape: 1")));
    scene_plan(scene,
               GRAPH(MODEL_NODE("a", "Net", "stackctl.dev/moved-from: net", "shape: 2")
                         MODEL_NODE("b", "Net", "stackctl.dev/moved-from: net", "shape: 1")));
    assert_report(scene->report, "failed a:replace b:none");
    assert_contains(json_text_at(scene->report, "errors[0].message"), "node a has moved from net");
}

static const struct driver_ops *real_ops;
static struct buffer marking_order;

/* The first mark stays in flight while the other jobs have their turn. */
static bool mark_slowly(const struct call *call, const struct object *object, const json_t *marks,
                        struct receipt *receipt, struct error *err)
{
    bool is_first = !marking_order.length;
    if (text_equal(object->id, "Role-0"))
        buffer_add_text(&marking_order, json_text_at(marks, MARK_NODE));
    return is_first ? error_set(err, ERROR_BUSY, "in flight")
                    : real_ops->mark(call, object, marks, receipt, err);
}

static void two_nodes_never_claim_one_object_at_once(void **state)
{
    struct scene *scene = *state;
    scene_apply(scene, GRAPH(MODEL_NODE("old", "Role", "", "name: kept")));
    const struct driver_ops unchanged = scene->driver_ops;
    real_ops = &unchanged;
    scene->driver_ops.mark = mark_slowly;

    /* One has the removed node's metadata.name, and the other its natural key. */
    scene_apply(
        scene, GRAPH(NODE_OF("a", "apiVersion: " MODEL_API_VERSION ", kind: Role", "name: old",
                             "spec: {name: fresh}", "") MODEL_NODE("b", "Role", "", "name: kept")));
    AUTO_FREE char *order = buffer_take(&marking_order);
    real_ops = NULL;
    assert_string_equal(order, "aab");
    assert_report(scene->report, "converged a:replace b:move");
    assert_non_null(world_find(&scene->world, "Role-0"));
}

static bool accept_and_do_nothing(const struct call *call, const struct update *update,
                                  struct receipt *receipt, struct error *err)
{
    return true;
}

static void a_secret_stays_hidden_until_it_has_been_overwritten(void **state)
{
    struct scene *scene = *state;
    const char *plain = SECRET_GRAPH(MODEL_NODE("net", "Net", "", "colour: red"));
    scene->secret = SECRET;
    scene_apply(scene, SECRET_GRAPH(MODEL_NODE("net", "Net", "", "colour: '${params.key}'")));

    assert_report(
        scene_plan(scene, SECRET_GRAPH(MODEL_NODE("lan", "Net", "stackctl.dev/moved-from: net",
                                                  "colour: red"))),
        "planned lan:move");
    assert_hides_secret(scene->report);

    scene->driver_ops.update = accept_and_do_nothing;
    assert_report(scene_apply(scene, plain), "failed net:update");
    assert_hides_secret(scene->report);
    assert_hides_secret(scene->world.actors[0].entries);
    assert_hides_secret(scene_plan(scene, plain));
}

/* As the driver of a Secret does with stringData, and that of a distribution with its aliases. */
static bool prepare_in_normal_form(const struct call *call, const json_t *manifest,
                                   const struct lifecycle *lifecycle, struct resolver *resolver,
                                   struct desired *ret, struct error *err)
{
    json_t *name = json_at(manifest, "spec.names[0]");
    ret->key = json_pack("{s:O}", "name", name);
    ret->fields =
        json_pack("{s:{s:O, s:O*, s:O*}}", "spec", "name", name, "colour",
                  json_at(manifest, "spec.paint"), "shape", json_at(manifest, "spec.shape"));
    return true;
}

static void a_name_is_never_secret_however_it_is_written(void **state)
{
    struct scene *scene = *state;
    scene->driver_ops.prepare = prepare_in_normal_form;
    scene->secret = SECRET;
    scene_apply(scene, SECRET_GRAPH(MODEL_NODE("net", "Net", "", "names: ['${params.key}']")));
    assert_hides_secret(scene->world.actors[0].entries);
    assert_contains(json_text_at(scene->report, "errors[0].message"), "sensitive");
}

static void a_secret_that_resembles_a_plain_value_does_not_make_it_secret(void **state)
{
    struct scene *scene = *state;
    scene->driver_ops.prepare = prepare_in_normal_form;
    scene->secret = "postgresql";
    assert_report(
        scene_apply(scene,
                    GRAPH_WITH("name: site",
                               "params: {key: ''}, outputs: {name: '${postgresql.metadata.name}', "
                               "shape: '${postgresql.spec.shape}'},",
                               MODEL_NODE("postgresql", "Net", "",
                                          "names: [postgresql], shape: postgresql-16, "
                                          "paint: '${params.key}'"))),
        "converged postgresql:create");
    assert_json(json_at(scene->report, "outputs"),
                "{'name': 'postgresql', 'shape': 'postgresql-16'}");
}

/* As a cluster does for the image of a Job. */
static bool compare_first_element(const struct call *call, const struct object *object,
                                  const json_t *fields, const json_t *last_sent, json_t **ret,
                                  struct error *err)
{
    const char *path = "spec.shape[0]";
    *ret = json_same(json_at(object->fields, path), json_at(fields, path))
               ? json_array()
               : json_pack("[{s:s, s:O, s:O, s:b}]", "path", path, "from",
                           json_at(object->fields, path), "to", json_at(fields, path), "replaces",
                           true);
    return true;
}

static void an_edit_beside_a_secret_in_a_list_is_not_taken_for_drift(void **state)
{
    struct scene *scene = *state;
    const char *edited =
        SECRET_GRAPH(MODEL_NODE("job", "Net", "", "shape: [new, '${params.key}']"));
    scene->driver_ops.compare = compare_first_element;
    scene->secret = SECRET;
    scene_apply(scene, SECRET_GRAPH(MODEL_NODE("job", "Net", "", "shape: [old, '${params.key}']")));
    assert_report(scene_apply(scene, edited), "converged job:replace");

    json_put(scene->world.things[1]->spec, "shape[0]", json_string("drifted"));
    assert_report(scene_apply(scene, edited), "converged job:none");
}

static void a_field_that_may_yet_come_holds_up_only_its_dependents(void **state)
{
    struct scene *scene = *state;
    add_outsider(scene, KIND_VAULT, "{'name': 'given'}");
    scene->options.never_waits = true;
    assert_report(
        scene_apply(scene, GRAPH(MODEL_EXTERNAL("a", "Vault", "given") MODEL_NODE("apart", "Net",
                                                                                  "", "shape: 1")
                                     MODEL_NODE("b", "Net", "", "colour: '${a.status.colour}'")
                                         MODEL_NODE("c", "Net", "", "uses: ['${b.status.id}']"))),
        "waiting a:read apart:create b:none c:skip");
}

static bool list_neighbour(struct store *store, json_t **ret, struct error *err)
{
    *ret = parse_json("['default/base']");
    return true;
}

/* Its record has an earlier version of the kind. */
static bool load_only_neighbour(struct store *store, const char *stack, json_t **ret,
                                struct error *err)
{
    *ret = parse_json(
        !text_equal(stack, "default/base")
            ? "{}"
            : "{'stack': {'exists': true}, 'object/1': {'token': '1', 'status': 'released',"
              " 'node': 'net', 'driver': 'model', 'apiVersion': 'model.test/v0',"
              " 'kind': 'Net', 'namespace': 'default', 'name': 'net', 'place': {},"
              " 'identity': {'id': 'Net-0'}, 'id': 'Net-0'}}");
    return true;
}

static bool fail_with_stored_reads(const struct call *call, const struct desired *desired,
                                   const json_t *marks, struct receipt *receipt, struct error *err)
{
    const struct actor *actor = (const struct actor *)call->driver;
    AUTO_FREE char *reads = json_canonical(json_at(actor->entries, "stack.reads"));
    return error_set(err, ERROR_FAILED, "%s from %s",
                     json_text_at(desired->fields, "spec.peers[0]"), reads);
}

static void a_neighbour_is_read_after_a_handover_and_noted_before_the_first_write(void **state)
{
    struct scene *scene = *state;
    add_outsider(scene, KIND_NET, "{}");
    scene->store_ops.list = list_neighbour;
    scene->store_ops.load = load_only_neighbour;
    scene->driver_ops.create = fail_with_stored_reads;
    scene_apply(scene, GRAPH(MODEL_NODE("user", "Net", "", "peerNames: [net]")));
    assert_contains(json_text_at(scene->report, "errors[0].message"),
                    "Net-0 from [\"default/base\"]");
}

static bool stay_in_use(struct task *task, struct error *err)
{
    json_array_append_new(task->change->fields, json_integer((json_int_t)task->run->progressing));
    return error_set(err, ERROR_IN_USE, "something uses it");
}

/* Or retries that overlap would each prolong the other's patience, until the run timed out. */
static void a_retry_does_not_count_as_progress(void **state)
{
    static const struct task_ops ops = {.attempt = stay_in_use};
    struct scene *scene = *state;
    CLEANUP(session_close_at) struct session *session = scene_open(scene);
    AUTO_RUN run;
    run_init(&run, session, &scene->options, &(struct approval){0});
    struct task *task = NEW(struct task);
    task_init(task, &run, &ops, "net", MODEL_API_VERSION, "Net");
    task->change->fields = json_array();
    task_start(task);
    scheduler_run(&run.scheduler);

    assert_int_equal(task->state, TASK_FAILED);
    assert_json(json_at(task->change->fields, "[0]"), "1");
    assert_json(json_at(task->change->fields, "[1]"), "0");
}

static void a_record_under_another_token_is_damage(void **state)
{
    struct scene *scene = *state;
    scene_apply(scene, GRAPH(MODEL_NODE("net", "Net", "", "shape: 1")));
    json_t *entries = scene->world.actors[0].entries;
    AUTO_FREE char *name = text_format("object/%s", scene->world.things[0]->token);
    json_object_set(entries, "object/copy", json_object_get(entries, name));

    CLEANUP(session_close_at) struct session *session = NULL;
    struct error err;
    assert_false(session_open(&scene->engine, "default/site", NULL, &session, &err));
    assert_contains(err.message, "damaged: record object/copy");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(what_a_read_only_node_reads_is_not_pruned),
        SCENE_TEST(what_an_external_reference_reads_is_not_pruned),
        SCENE_TEST(a_read_only_node_follows_its_manifest_and_not_its_record),
        SCENE_TEST(adoption_fields_name_the_successor_of_a_vanished_object),
        SCENE_TEST(adoption_fields_come_before_a_retained_object),
        SCENE_TEST(a_take_over_annotation_takes_back_what_has_no_marks_too),
        SCENE_TEST(a_released_node_follows_its_holder_beyond_its_adoption_fields),
        SCENE_TEST(a_take_over_is_used_up_before_the_object_is_ready),
        SCENE_TEST(two_nodes_cannot_have_moved_from_one),
        SCENE_TEST(two_nodes_never_claim_one_object_at_once),
        SCENE_TEST(a_secret_stays_hidden_until_it_has_been_overwritten),
        SCENE_TEST(a_name_is_never_secret_however_it_is_written),
        SCENE_TEST(a_secret_that_resembles_a_plain_value_does_not_make_it_secret),
        SCENE_TEST(an_edit_beside_a_secret_in_a_list_is_not_taken_for_drift),
        SCENE_TEST(a_field_that_may_yet_come_holds_up_only_its_dependents),
        SCENE_TEST(a_neighbour_is_read_after_a_handover_and_noted_before_the_first_write),
        SCENE_TEST(a_retry_does_not_count_as_progress),
        SCENE_TEST(a_record_under_another_token_is_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
