#include "graph/describe.h"
#include "graph/expand/terms.h"
#include "tests/unit/support/compiled.h"

#define EACH(id, name, spec, dimensions)                                                           \
    NODE_OF(id, THING_TYPE, "name: '" name "'", "spec: {" spec "}", "forEach: [" dimensions "]")
#define EXTERNAL(id, metadata)                                                                     \
    "{id: " id ", externalRef: {" THING_TYPE ", metadata: {" metadata "}}},\n"
#define PLAIN(type, metadata, body) "{" type ", metadata: {" metadata "}, " body "}\n---\n"
#define CORE(kind) "apiVersion: v1, kind: " kind

#define NETWORK                                                                                    \
    DEFINITION("Network",                                                                          \
               "spec: {name: string, size: integer | default=2}, status: {id: '${vpc.status.id}'," \
               " up: '${subnet.status.up}'}",                                                      \
               NODE_OF("vpc", THING_TYPE, "name: '${schema.spec.name}'",                           \
                       "spec: {size: '${schema.spec.size}'}", "")                                  \
                   NODE_OF("subnet", THING_TYPE, "name: '${schema.spec.name}-a'",                  \
                           "spec: {needs: ['${schema.spec.name}']}", ""))

static void settle_as(struct expansion *expansion, struct item *item, const char *view,
                      bool is_provisional)
{
    json_auto_t *value = parse_json(view);
    expansion_settle(expansion, item, value, is_provisional);
}

static void expect_outputs(struct expansion *expansion, const char *expected)
{
    json_auto_t *errors = json_array();
    json_auto_t *outputs = expansion_outputs(expansion, errors);
    json_auto_t *shown = placeholder_display(outputs);
    assert_json(errors, "[]");
    assert_json(shown, expected);
}

static void a_node_comes_once_what_it_reads_is_settled(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(
        GRAPH(THING("c", "v: 'x-${a.status.id}-${b.status.id}'") THING("a", "") THING("b", "")));
    struct item *a = expansion_next(compiled.expansion), *b = expansion_next(compiled.expansion);
    settle_with_id(compiled.expansion, b);
    assert_null(expansion_next(compiled.expansion));
    json_auto_t *unreached = expansion_unreached(compiled.expansion);
    assert_json(unreached, "['c']");

    settle_with_id(compiled.expansion, a);
    struct item *c = expansion_next(compiled.expansion);
    assert_json(c->manifest, "{'apiVersion': 'test.dev/v1', 'kind': 'Thing', 'spec': {'v': "
                             "'x-id-a-id-b'}, 'metadata': {'name': 'c', 'namespace': 'default'}}");
    assert_json(c->dependencies, "['a', 'b']");
    assert_int_equal(expansion_locate(compiled.expansion, c, "spec.v").line, 5);
}

static void text_is_read_as_kro_reads_it(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(DEFINITION(
        "A", "",
        THING("a", "shell: 'echo ${\"${VAR:-x}\"} $1', open: '${never', map: '${{\"k\": \"}\"}}',"
                   " gone: '${omit()}', list: [1, '${omit()}', '${1 + 1}']")) INSTANCE("A", ""));
    assert_json(
        json_at(expansion_next(compiled.expansion)->manifest, "spec"),
        "{'shell': 'echo ${VAR:-x} $1', 'open': '${never', 'map': {'k': '}'}, 'list': [1, 2]}");
}

static void skipping_spreads_to_readers_but_not_to_outputs_with_a_way_round(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(GRAPH_WITH(
        "name: site",
        "params: {big: false}, outputs: {gone: {id: '${a.status.id}'},"
        " chosen: '${params.big ? a.status.id : c.status.id}', late: '${c.status.other}'},",
        THING_WITH("a", "v: '${c.status.id}'", "includeWhen: ['${params.big}']")
            THING("b", "v: '${a.status.id}'") THING("c", "needs: [a]")));
    assert_items(compiled.expansion, "-a -b c");
    expect_outputs(compiled.expansion, "{'chosen': 'id-c'}");
}

static void what_hangs_on_an_unknown_is_deferred(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(
        GRAPH_WITH("name: site", "outputs: {o: '${maybe.status.id}'},",
                   THING("a", "") THING_WITH("maybe", "", "includeWhen: ['${a.status.ok}']")
                       THING("after", "v: '${maybe.status.id}'")
                           EACH("many", "${x}", "", "{x: '${a.status.ids}'}")
                               EACH("named", "${x}${a.status.id}", "", "{x: '${[\"p\"]}'}")
                                   THING("total", "v: '${size(many)}'")));
    settle_as(compiled.expansion, expansion_next(compiled.expansion), "{}", true);
    assert_items(compiled.expansion, "?maybe ?many ?named ?after total(a)");
    expect_outputs(compiled.expansion, "{'o': '${maybe.status.id}'}");
}

static void a_missing_field_breaks_only_its_branch(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(
        GRAPH(THING("a", "") THING("b", "v: '${a.status.arn}'") THING("c", "v: '${b.status.id}'")));
    struct item *broken = reach_item(compiled.expansion, "b");
    assert_int_equal(broken->type, ITEM_BROKEN);
    assert_int_equal(broken->problem->kind, ERROR_ABSENT);
    assert_int_equal(broken->problem->line, 6);
    assert_null(expansion_next(compiled.expansion));
}

static void collection_items_are_known_by_name(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(GRAPH_WITH(
        "name: site", "outputs: {ids: '${grid.map(g, g.status.id)}', none: '${size(empty)}'},",
        EACH("grid", "${row}${column}", "",
             "{row: '${[\"b\", \"a\"]}'}, {column: '${[\"1\", \"2\"]}'}")
            EACH("empty", "${x}", "", "{x: '${[]}'}") THING("last", "v: '${size(grid)}'")
                NODE_OF("spread", THING_TYPE, "name: same, namespace: '${x}'", "",
                        "forEach: [{x: '${[\"p\"]}'}]")));
    assert_items(compiled.expansion, "grid[b1] grid[b2] grid[a1] grid[a2] spread[p/same] "
                                     "last(grid[b1],grid[b2],grid[a1],grid[a2])");
    expect_outputs(
        compiled.expansion,
        "{'ids': ['id-grid[b1]', 'id-grid[b2]', 'id-grid[a1]', 'id-grid[a2]'], 'none': 0}");
    assert_true(item_key_is_within("grid[b1]", "grid"));
    assert_false(item_key_is_within("gridlock", "grid"));
}

static void nested_stacks_are_flattened(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(NETWORK GRAPH_WITH(
        "name: site", "outputs: {id: '${net.status.id}', size: '${net.spec.size}'},",
        THING("first", "") NESTED("net", "Network", "name: '${first.status.id}'", "")
            THING("app", "v: '${net.status.id}'")));
    assert_items(compiled.expansion,
                 "first net/vpc(first) net/subnet(net/vpc,first) app(net/vpc,net/subnet)");
    expect_outputs(compiled.expansion, "{'id': 'id-net/vpc', 'size': 2}");
}

static void links_hold_inside_a_collection_of_unknown_size(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(NETWORK GRAPH(EXTERNAL("config", "name: c") NODE_OF(
        "nets", "apiVersion: kro.run/v1, kind: Network", "name: '${x}'", "spec: {name: '${x}'}",
        "forEach: [{x: '${config.data}'}]")));
    settle_as(compiled.expansion, expansion_next(compiled.expansion), "{'data': ['p', 'q']}",
              false);
    assert_items(compiled.expansion,
                 "nets[p]/vpc(config) nets[q]/vpc(config) nets[p]/subnet(nets[p]/vpc,config) "
                 "nets[q]/subnet(nets[q]/vpc,config)");
}

static void expect_waiting(struct expansion *expansion, const struct item *item, const char *view,
                           const char *reason)
{
    json_auto_t *value = parse_json(view);
    struct error err = {0};
    assert_int_equal(expansion_is_ready(expansion, item, value, &err), !reason);
    if (!reason)
        return;
    assert_int_equal(err.kind, ERROR_BUSY);
    assert_contains(err.message, reason);
}

/* Gives the terms, which the caller owns. */
static json_t *judge_stored(const char *condition, const char *met, const char *unmet)
{
    AUTO_FREE char *text = text_format(GRAPH(NODE_OF("a", "apiVersion: test.dev/v1, kind: Typed",
                                                     "name: a", "", "readyWhen: ['${%s}']")),
                                       condition);
    AUTO_COMPILED compiled = compile_soundly(text);
    json_t *terms = terms_of_item(expansion_next(compiled.expansion));
    json_auto_t *ready = json_pack("{s:o}", "status", parse_json(met));
    json_auto_t *unready = json_pack("{s:o}", "status", parse_json(unmet));
    struct error err;
    assert_true(terms_hold(terms, ready, &err));
    assert_false(terms_hold(terms, unready, &err));
    assert_int_equal(err.kind, ERROR_BUSY);
    return terms;
}

static void a_stored_ready_when_keeps_the_types_that_it_reads(void **state)
{
    json_decref(judge_stored("a.status.runs.exists(r, r.at > timestamp(\"2030-01-01T00:00:00Z\"))",
                             "{'runs': [{'at': '2031-01-01T00:00:00Z'}]}",
                             "{'runs': [{'at': '2029-01-01T00:00:00Z'}]}"));
    json_decref(judge_stored("a.status.runs[0].at.getFullYear() == 2031",
                             "{'runs': [{'at': '2031-01-01T00:00:00Z'}]}",
                             "{'runs': [{'at': '2029-01-01T00:00:00Z'}]}"));
    json_decref(judge_stored("a.status.key == b\"hi\" && a.status.load * 0.5 < 1.0",
                             "{'key': 'aGk=', 'load': 1}", "{'key': 'aGk=', 'load': 2}"));

    json_auto_t *plain = judge_stored("a.status.arn != \"\"", "{'arn': 'x'}", "{'arn': ''}");
    assert_null(json_object_get(plain, "schema"));
}

static void ready_when_names_what_it_waits_for(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(NETWORK GRAPH(
        THING_WITH("a", "", "readyWhen: ['${a.status.up}']")
            NODE_OF("b", THING_TYPE, "name: '${x}'", "",
                    "forEach: [{x: '${[\"p\"]}'}], readyWhen: ['${each.status.up}']")
                NESTED("net", "Network", "name: m", "readyWhen: ['${net.status.up}']")));
    struct expansion *expansion = compiled.expansion;
    struct item *a = expansion_next(expansion), *b = expansion_next(expansion);
    expect_waiting(expansion, a, "{}", "readyWhen ${a.status.up}");
    expect_waiting(expansion, a, "{'status': {'up': true}}", NULL);
    expect_waiting(expansion, b, "{'status': {'up': false}}", "${each.status.up}");

    struct item *vpc = expansion_next(expansion);
    expect_waiting(expansion, vpc, "{}", NULL);
    settle_with_id(expansion, vpc);
    struct item *subnet = expansion_next(expansion);
    expect_waiting(expansion, subnet, "{'status': {'up': false}}", "net: readyWhen");
    expect_waiting(expansion, subnet, "{'status': {'up': true}}", NULL);
}

static void only_a_field_that_a_node_needs_is_awaited(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(NETWORK GRAPH_WITH(
        "name: site", "outputs: {o: '${a.status.soft}'},",
        THING("a", "") THING("b", "p: '${a.status.?guarded}', q: '${true ? 1 : a.status.unused}',"
                                  " r: '${a.status.needed}', s: '${net.status.id}'")
            THING_WITH("c", "v: '${a.status.skipped}'", "includeWhen: ['${false}']")
                NESTED("net", "Network", "name: m", "")));
    struct expansion *expansion = compiled.expansion;
    json_auto_t *bare = parse_json("{'status': {}}"),
                *full = parse_json("{'status': {'needed': 1}}");
    struct item *a = reach_item(expansion, "a");
    assert_string_equal(expansion_missing_field(expansion, a, bare), "status.needed");
    assert_null(expansion_missing_field(expansion, a, full));
    struct item *vpc = reach_item(expansion, "net/vpc");
    assert_string_equal(expansion_missing_field(expansion, vpc, bare), "status.id");
    settle_with_id(expansion, vpc);
    assert_null(expansion_missing_field(expansion, reach_item(expansion, "net/subnet"), bare));
}

static void plain_manifests_are_ordered_by_what_they_name(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(
        PLAIN(THING_TYPE, "name: app, namespace: team",
              "spec: {text: '${not.cel}', env: [{secretKeyRef: {name: key}}]}")
            PLAIN(CORE("Secret"), "name: key, namespace: team", "") PLAIN(
                CORE("Secret"), "name: key, annotations: {stackctl.dev/depends-on: thing/app}", "")
                PLAIN(CORE("Namespace"), "name: team", "")
                    PLAIN("apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition",
                          "name: things", "spec: {group: test.dev, names: {kind: Thing}}"));
    assert_items(compiled.expansion,
                 "namespace/team customresourcedefinition/things secret/team/key(namespace/team) "
                 "thing/app(secret/team/key,namespace/team,customresourcedefinition/things) "
                 "secret/default/key(thing/app)");
}

static void late_links_are_set_aside_only_in_a_cycle(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(
        GRAPH(THING("a", "peers: [b]") THING("b", "peers: [a, b]") THING("c", "peers: [a]")));
    assert_items(compiled.expansion, "a(~b) b(~a,b) c(a)");

    json_auto_t *described = stack_describe(project_stack(compiled.project, 0));
    assert_json(json_at(described, "order"), "['a', 'b', 'c']");
    assert_json(
        json_at(described, "edges[0]"),
        "{'from': 'a', 'to': 'b', 'cause': 'reference', 'path': 'spec.peers', 'late': true}");
}

static void equal_expressions_link_before_their_value_is_known(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(GRAPH(
        THING("user", "needs: ['db-${aws.region}']") THING("slow", "")
            NODE_OF("db", THING_TYPE, "name: 'db-${aws.region}'", "v: '${slow.status.id}'", "")));
    json_auto_t *aws = parse_json("{'region': 'eu-west-1'}");
    const struct stack *stack = project_stack(compiled.project, 0);
    CLEANUP(expansion_free_at) struct expansion *expansion = expansion_new(stack, aws);
    assert_true(stack->reads_aws);
    assert_items(expansion, "slow db(slow) user(db)");
}

static void the_stacks_annotations_are_its_nodes_defaults(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(NETWORK GRAPH_WITH(
        "name: site, annotations: {stackctl.dev/deletion-policy: retain, stackctl.dev/cluster: eks,"
        " note: mine}",
        "",
        NODE_OF("eks", "apiVersion: eks.services.k8s.aws/v1alpha1, kind: Cluster",
                "name: eks, annotations: {services.k8s.aws/deletion-policy: delete}", "", "")
            NODE_OF("net", "apiVersion: kro.run/v1, kind: Network",
                    "name: net, annotations: {stackctl.dev/moved-from: old}", "spec: {name: m}",
                    "")));
    struct item *eks = expansion_next(compiled.expansion);
    assert_json(json_at(eks->manifest, "metadata.annotations"),
                "{'services.k8s.aws/deletion-policy': 'delete'}");
    settle_with_id(compiled.expansion, eks);
    struct item *vpc = expansion_next(compiled.expansion);
    assert_json(json_at(vpc->manifest, "metadata.annotations"),
                "{'stackctl.dev/deletion-policy': 'retain', 'stackctl.dev/cluster': 'eks',"
                " 'stackctl.dev/moved-from': 'old/vpc'}");
    assert_json(vpc->dependencies, "['eks']");
}

static void an_empty_moved_from_is_unset(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(
        DEFINITION(
            "A", "",
            NODE_OF("a", THING_TYPE, "name: a, annotations: {stackctl.dev/moved-from: ''}", "", ""))
            GRAPH(NODE_OF("new", "apiVersion: kro.run/v1, kind: A",
                          "name: new, annotations: {stackctl.dev/moved-from: old}", "", "")));
    assert_json(json_at(expansion_next(compiled.expansion)->manifest, "metadata.annotations"),
                "{'stackctl.dev/moved-from': 'old/a'}");
}

static void secrets_stay_wrapped(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(DEFINITION(
        "A", "spec: {key: string | sensitive=true}, status: {url: '${app.spec.url}'}",
        "{id: held, externalRef: {" CORE("Secret") ", metadata: {name: held}}},\n" NODE_OF(
            "made", CORE("Secret"), "name: made", "stringData: {k: plain}", "")
            THING("app", "url: 'db://${schema.spec.key}@host', read: '${string(held.data.k)}',"
                         " early: '${schema.spec.key}${aws.region}'"))
                                                 INSTANCE("A", "key: hunter2"));
    settle_as(compiled.expansion, expansion_next(compiled.expansion), "{'data': {'k': 'aGk='}}",
              false);
    assert_json(
        secret_content(json_at(expansion_next(compiled.expansion)->manifest, "stringData.k")),
        "'plain'");
    struct item *app = expansion_next(compiled.expansion);
    assert_json(secret_content(json_at(app->manifest, "spec.url")), "'db://hunter2@host'");
    assert_json(secret_content(json_at(app->manifest, "spec.read")), "'hi'");
    assert_string_equal(unknown_source(json_at(app->manifest, "spec.early")),
                        "(sensitive)${aws.region}");
    settle_with_id(compiled.expansion, app);
    expect_outputs(compiled.expansion, "{'url': '(sensitive)'}");
}

#define OWNING                                                                                     \
    DEFINITION("A", "",                                                                            \
               NODE_OF("a", THING_TYPE,                                                            \
                       "name: a, ownerReferences: [{uid: '${schema.metadata.uid}'}]",              \
                       "spec: {uid: '${schema.metadata.uid}'}", ""))

static void only_a_real_uid_can_be_an_owner(void **state)
{
    AUTO_COMPILED derived = compile_soundly(OWNING INSTANCE("A", ""));
    const json_t *manifest = expansion_next(derived.expansion)->manifest;
    assert_string_equal(json_text_at(manifest, "spec.uid"), "b9a97e8a-fa9d-8907-84d1-5af944a0089c");
    assert_null(json_at(manifest, "metadata.ownerReferences"));

    AUTO_COMPILED real =
        compile_soundly(OWNING "{apiVersion: kro.run/v1, kind: A, metadata: {name: a, uid: u}}");
    assert_json(json_at(expansion_next(real.expansion)->manifest, "metadata.ownerReferences"),
                "[{'uid': 'u'}]");
}

static void conditions_and_free_expressions_see_the_stack(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(
        DEFINITION("A",
                   "status: {conditions: ['${runtime.newCondition({type: \"Up\", status: "
                   "runtime.condition(schema, \"Ready\").status, reason: a.status.id})}']}",
                   THING("a", "")) INSTANCE("A", ""));
    assert_items(compiled.expansion, "a");
    json_auto_t *builtin = parse_json("[{'type': 'Ready', 'status': 'False'}]");
    json_auto_t *errors = json_array(), *bare = NULL, *text = NULL, *alone = NULL;
    json_auto_t *conditions = expansion_conditions(compiled.expansion, builtin, NULL, errors);
    assert_json(errors, "[]");
    assert_json(conditions, "[{'type': 'Up', 'status': 'False', 'reason': 'id-a', 'message': ''}]");

    struct error err;
    assert_true(expansion_evaluate(compiled.expansion, "a.status.id", &bare, &err));
    assert_true(expansion_evaluate(compiled.expansion, "<${schema.metadata.name}>", &text, &err));
    assert_true(expansion_evaluate(NULL, "'${x}' + 'y'", &alone, &err));
    assert_json(bare, "'id-a'");
    assert_json(text, "'<one>'");
    assert_json(alone, "'${x}y'");
}

static void a_preview_assumes_what_it_cannot_know(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(
        DEFINITION("A", "spec: {enabled: boolean, names: '[]string'}",
                   THING_WITH("a", "", "includeWhen: ['${schema.spec.enabled}']")
                       EACH("b", "b-${x}", "v: '${a.status.id}'", "{x: '${schema.spec.names}'}")));
    CLEANUP(expansion_free_at)
    struct expansion *preview =
        expansion_preview(project_definition(compiled.project, 0)->sketch, NULL);
    assert_items(preview, "a b[b-${x}](a)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_comes_once_what_it_reads_is_settled),
        cmocka_unit_test(text_is_read_as_kro_reads_it),
        cmocka_unit_test(skipping_spreads_to_readers_but_not_to_outputs_with_a_way_round),
        cmocka_unit_test(what_hangs_on_an_unknown_is_deferred),
        cmocka_unit_test(a_missing_field_breaks_only_its_branch),
        cmocka_unit_test(collection_items_are_known_by_name),
        cmocka_unit_test(nested_stacks_are_flattened),
        cmocka_unit_test(links_hold_inside_a_collection_of_unknown_size),
        cmocka_unit_test(a_stored_ready_when_keeps_the_types_that_it_reads),
        cmocka_unit_test(ready_when_names_what_it_waits_for),
        cmocka_unit_test(only_a_field_that_a_node_needs_is_awaited),
        cmocka_unit_test(plain_manifests_are_ordered_by_what_they_name),
        cmocka_unit_test(late_links_are_set_aside_only_in_a_cycle),
        cmocka_unit_test(equal_expressions_link_before_their_value_is_known),
        cmocka_unit_test(the_stacks_annotations_are_its_nodes_defaults),
        cmocka_unit_test(secrets_stay_wrapped),
        cmocka_unit_test(only_a_real_uid_can_be_an_owner),
        cmocka_unit_test(conditions_and_free_expressions_see_the_stack),
        cmocka_unit_test(a_preview_assumes_what_it_cannot_know),
        cmocka_unit_test(an_empty_moved_from_is_unset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
