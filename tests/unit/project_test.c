/* Documents in, stacks out: names, order, settings, definitions and saved inputs. */
#include "tests/unit/support/compiled.h"

#include <string.h>

#define READER(name, source)                                                                       \
    GRAPH_WITH("name: " name, "",                                                                  \
               "{id: other, externalRef: {apiVersion: stackctl.dev/v1alpha1, kind: ResourceGraph," \
               " metadata: {name: " source "}}}")
#define SITE                                                                                       \
    DEFINITION("Site",                                                                             \
               "spec: {size: integer | default=1, tag: string, key: string | sensitive=true},"     \
               " status: {size: '${schema.spec.size}', where: {id: '${a.status.id}'}}",            \
               THING("a", ""))

static const json_t *document_of(const struct compiled *compiled, const char *path)
{
    AUTO_FREE char *errors = errors_text(compiled->errors);
    assert_string_equal(errors, "");
    return json_at(project_stack(compiled->project, 0)->document, path);
}

static void stacks_come_after_those_that_they_read(void **state)
{
    AUTO_COMPILED compiled =
        compile_with(READER("app", "net") READER("net", "elsewhere") SITE INSTANCE("Site", ""),
                     (struct project_options){.scope = "dev", .namespace = "team"});
    json_auto_t *names = json_array();
    for (size_t i = 0; i < project_stack_count(compiled.project); i++)
        json_strings_add(names, project_stack(compiled.project, i)->name);
    assert_json(names, "['dev:team/net', 'dev:team/Site/one', 'dev:team/app']");
    assert_json(project_stack(compiled.project, 2)->reads_stacks, "['dev:team/net']");
    assert_json(project_unchecked_kinds(compiled.project), "['test.dev/v1 Thing']");

    assert_refused(READER("a", "b") READER("b", "a"), "default/a -> default/b -> default/a");
    assert_refused(GRAPH("") GRAPH(""), "the stack default/site is given twice");
    assert_refused(SITE SITE, "two definitions are given for the kind Site");
    assert_refused("{apiVersion: v1, kind: Secret, metadata: {name: a}}", "give --name NAME");
}

static void some_documents_are_no_nodes(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(
        "{apiVersion: stackctl.dev/v1alpha1, kind: StackPolicy, metadata: {name: p}}\n---\n"
        "{apiVersion: v1, kind: Secret, stringData: {k: v}, metadata: {name: s,"
        " annotations: {config.kubernetes.io/local-config: 'true'}}}\n---\n"
        "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, status: {},"
        " metadata: {name: c, uid: u, resourceVersion: '1', annotations: {stackctl.dev/node: "
        "c}}}]}");
    const json_t *inputs = project_stack(compiled.project, 0)->local_inputs;
    assert_int_equal(json_array_size(project_policies(compiled.project)), 1);
    assert_json(secret_content(json_at(inputs, "[0].stringData.k")), "'v'");
    assert_json(expansion_next(compiled.expansion)->manifest,
                "{'apiVersion': 'v1', 'kind': 'ConfigMap',"
                " 'metadata': {'name': 'c', 'namespace': 'default'}}");
    assert_null(expansion_next(compiled.expansion));
}

static void a_slip_in_an_instances_kind_makes_no_manifest(void **state)
{
    AUTO_COMPILED compiled =
        compile_with(SITE INSTANCE("site", ""), (struct project_options){.name = "plain"});
    assert_json(json_at(compiled.errors, "[0].hint"), "'did you mean \\\"Site\\\"?'");
}

static void a_slip_in_a_built_in_kind_makes_no_manifest(void **state)
{
    struct project_options options = {
        .name = "plain", .fallbacks = &(struct fallback){"site.yaml", SITE}, .fallback_count = 1};
    AUTO_COMPILED slip = compile_with(INSTANCE("site", ""), options);
    assert_json(json_at(slip.errors, "[0].hint"), "'did you mean \\\"Site\\\"?'");
    AUTO_COMPILED other = compile_with(INSTANCE("Suite", ""), options);
    assert_json(other.errors, "[]");
}

static void settings_take_the_type_of_their_field(void **state)
{
    json_auto_t *settings = parse_json("['version=1.10', 'size=3', 'zones=[a,b]', 'tags.team=007',"
                                       " 'tags.count=7', 'free=no']");
    AUTO_COMPILED graph = compile_with(
        GRAPH_WITH("name: site", "params: {version: '1', size: 1, zones: [], tags: {}, free: ~},",
                   ""),
        (struct project_options){.settings = settings});
    assert_json(document_of(&graph, "spec.params"),
                "{'version': '1.10', 'size': 3, 'zones': ['a', 'b'], 'free': 'no',"
                " 'tags': {'team': '007', 'count': 7}}");

    json_auto_t *fields = parse_json("['tag=5', 'size=5']");
    AUTO_COMPILED instance =
        compile_with(SITE INSTANCE("Site", ""), (struct project_options){.settings = fields});
    assert_json(document_of(&instance, "spec"), "{'tag': '5', 'size': 5}");
}

static void bad_settings_are_refused_without_showing_a_secret(void **state)
{
    json_auto_t *settings = parse_json("['siez=1', 'spec.size=1']");
    json_auto_t *secrets = parse_json("['size=hunter2', 'hunter2']");
    AUTO_COMPILED compiled =
        compile_with(SITE INSTANCE("Site", ""),
                     (struct project_options){.settings = settings, .secret_settings = secrets});
    AUTO_FREE char *told = errors_text(compiled.errors);
    assert_contains(told, "did you mean \"size\"?");
    assert_contains(told, "leave out \"spec.\"");
    assert_contains(told, "--set-secret size: expected an integer");
    assert_contains(told, "expected PATH=VALUE");
    assert_null(strstr(told, "hunter2"));
}

#define WITH_SHAPES GRAPH_WITH("name: site", "params: {list: [a, b], map: {a: b}, text: t},", "")

static void a_setting_never_lands_where_it_was_not_aimed(void **state)
{
    static const char *const cases[][2] = {
        {"list[]=x", "is not a path"},         {"list[x]=1", "is not a path"},
        {"list[0=x", "is not a path"},         {"list[0]x=1", "is not a path"},
        {"map.=1", "is not a path"},           {"map..b=1", "is not a path"},
        {"map[\"a=1", "is not a path"},        {"text.x=1", "text is not a mapping"},
        {"list.0=1", "list is not a mapping"}, {"map[0]=1", "no such element"},
        {"list[2]=1", "no such element"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *settings = json_pack("[s]", cases[i][0]);
        AUTO_COMPILED compiled =
            compile_with(WITH_SHAPES, (struct project_options){.settings = settings});
        AUTO_FREE char *told = errors_text(compiled.errors);
        assert_contains(told, cases[i][1]);
    }
    json_auto_t *settings = json_pack("[s, s, s]", "list[1]=c", "map[\"x.io/y\"]=z", "map.p.q=r");
    AUTO_COMPILED compiled =
        compile_with(WITH_SHAPES, (struct project_options){.settings = settings});
    assert_json(
        document_of(&compiled, "spec.params"),
        "{'list': ['a', 'c'], 'map': {'a': 'b', 'x.io/y': 'z', 'p': {'q': 'r'}}, 'text': 't'}");
}

static void a_setting_within_a_secret_keeps_it_one(void **state)
{
    json_auto_t *secrets =
        parse_json("['map={a: hunter2, port: 1}', 'map.port=2', 'list=[p, q]', 'list[0]=r']");
    AUTO_COMPILED compiled =
        compile_with(WITH_SHAPES, (struct project_options){.secret_settings = secrets});
    assert_json(secret_content(document_of(&compiled, "spec.params.map")),
                "{'a': 'hunter2', 'port': 2}");
    assert_json(secret_content(document_of(&compiled, "spec.params.list")), "['r', 'q']");
}

static void a_fallback_is_compiled_only_when_asked_for(void **state)
{
    static const struct fallback fallbacks[] = {
        {"site.yaml", SITE},
        {"broken.yaml", DEFINITION("Broken", "", THING("a", "v: '${nothing}'"))},
    };
    struct project_options options = {.fallbacks = fallbacks, .fallback_count = 2};
    AUTO_COMPILED found = compile_with(INSTANCE("Site", ""), options);
    assert_json(document_of(&found, "spec"), "{'size': 1}");
    assert_int_equal(project_definition_count(found.project), 1);

    AUTO_COMPILED shadowed = compile_with(
        DEFINITION("Site", "spec: {own: integer | default=2}", "") INSTANCE("Site", ""), options);
    assert_json(document_of(&shadowed, "spec"), "{'own': 2}");
}

static void a_definition_serves_many_instances(void **state)
{
    AUTO_COMPILED compiled = compile_soundly(SITE);
    const struct definition *definition = project_definition(compiled.project, 0);
    assert_json(json_at(definition->spec_schema, "properties.key"), "{'type': 'string'}");
    assert_json(
        definition->status_schema,
        "{'type': 'object', 'properties': {'size': {'type': 'integer'}, 'where': {'type':"
        " 'object', 'properties': {'id': {'x-kubernetes-preserve-unknown-fields': true}}}}}");

    json_auto_t *instance = parse_json("{'apiVersion': 'kro.run/v1', 'kind': 'Site', 'status': {},"
                                       " 'metadata': {'name': 'a', 'namespace': 'team'}}");
    CLEANUP(stack_free_at) struct stack *stack = NULL, *refused = NULL;
    assert_true(definition_instantiate(definition, instance, &stack, compiled.errors));
    assert_string_equal(stack->name, "team/Site/a");
    json_put(instance, "spec.size", json_string("big"));
    assert_false(definition_instantiate(definition, instance, &refused, compiled.errors));
    assert_contains(json_text_at(compiled.errors, "[0].message"), "spec.size: expected an integer");
}

#define WITH_SECRETS                                                                               \
    SITE INSTANCE("Site", "key: hunter2, tag: shadowed")                                           \
        GRAPH(NODE_OF("s", "apiVersion: v1, kind: Secret", "name: s",                              \
                      "stringData: {literal: hunter3, passed: '${aws.region}'}", ""))

static struct compiled restored(const json_t *inputs, const char *lender, const json_t *secrets)
{
    struct compiled compiled = {project_new(&(struct project_options){.secret_settings = secrets}),
                                json_array(), NULL};
    assert_true(project_add_text(compiled.project, "a", lender, strlen(lender), compiled.errors));
    assert_true(project_restore_inputs(compiled.project, inputs, NULL, compiled.errors));
    bool is_sound = project_compile(compiled.project, compiled.errors);
    assert_int_equal(is_sound, !json_array_size(compiled.errors));
    return compiled;
}

static void saved_inputs_hold_no_secret_and_ask_for_each(void **state)
{
    json_auto_t *settings = parse_json("['size=4']"), *secrets = parse_json("['tag=hunter4']");
    AUTO_COMPILED original = compile_with(
        WITH_SECRETS, (struct project_options){.settings = settings, .secret_settings = secrets});
    json_auto_t *inputs = project_inputs(original.project);
    AUTO_FREE char *stored = json_canonical(inputs);
    assert_null(strstr(stored, "hunter"));
    assert_contains(stored, "${aws.region}");

    AUTO_COMPILED bare = restored(inputs, "", NULL);
    assert_int_equal(json_array_size(bare.errors), 3);
    AUTO_COMPILED lent = restored(inputs, WITH_SECRETS, NULL);
    assert_int_equal(json_array_size(lent.errors), 1);
    assert_json(json_at(lent.errors, "[0].hint"), "'give it with --set-secret tag=VALUE'");

    AUTO_COMPILED whole = restored(inputs, WITH_SECRETS, secrets);
    assert_true(json_equal(document_of(&whole, ""), document_of(&original, "")));
    json_auto_t *again = project_inputs(whole.project);
    assert_true(json_equal(again, inputs));
}

static void a_file_does_not_lend_what_a_setting_replaced(void **state)
{
    const char *text =
        DEFINITION("A", "types: {Login: {key: string}}, spec: {login: Login | sensitive=true}", "")
            INSTANCE("A", "login: {key: old}");
    json_auto_t *settings = parse_json("['login.key=new']");
    AUTO_COMPILED original = compile_with(text, (struct project_options){.settings = settings});
    json_auto_t *inputs = project_inputs(original.project);
    AUTO_COMPILED lent = restored(inputs, text, NULL);
    assert_json(json_at(lent.errors, "[0].hint"), "'give it with --set-secret login=VALUE'");
}

static void no_default_of_a_sensitive_field_is_saved(void **state)
{
    const char *text = DEFINITION(
        "A",
        "types: {Key: string | sensitive=true, Word: string | default=hunter1,"
        " Login: {key: Key}, Pair: {key: string | default=hunter2}},"
        " spec: {a: Key | default=hunter3, b: Word | sensitive=true, c: Pair | sensitive=true,"
        " d: 'Login | default={\"key\":\"hunter4\"}', e: string | sensitive =true default=hunter5,"
        " open: string | sensitive=False default=shown}",
        "") INSTANCE("A", "");
    AUTO_COMPILED original = compile_soundly(text);
    json_auto_t *inputs = project_inputs(original.project);
    AUTO_FREE char *stored = json_canonical(inputs);
    assert_null(strstr(stored, "hunter"));
    assert_contains(stored, "default=shown");

    AUTO_COMPILED lent = restored(inputs, text, NULL);
    assert_true(json_equal(document_of(&lent, ""), document_of(&original, "")));
}

#define POLICY(name)                                                                               \
    "{apiVersion: stackctl.dev/v1alpha1, kind: StackPolicy, metadata: {name: " name "}}\n---\n"

static void a_policy_given_beside_saved_inputs_holds(void **state)
{
    AUTO_COMPILED original = compile_soundly(GRAPH("") POLICY("saved"));
    json_auto_t *inputs = project_inputs(original.project);
    AUTO_COMPILED again = restored(inputs, POLICY("saved") POLICY("new"), NULL);
    assert_int_equal(json_array_size(project_policies(again.project)), 2);
    assert_json(json_at(project_policies(again.project), "[1].metadata.name"), "'new'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stacks_come_after_those_that_they_read),
        cmocka_unit_test(some_documents_are_no_nodes),
        cmocka_unit_test(a_slip_in_an_instances_kind_makes_no_manifest),
        cmocka_unit_test(settings_take_the_type_of_their_field),
        cmocka_unit_test(bad_settings_are_refused_without_showing_a_secret),
        cmocka_unit_test(a_fallback_is_compiled_only_when_asked_for),
        cmocka_unit_test(a_definition_serves_many_instances),
        cmocka_unit_test(saved_inputs_hold_no_secret_and_ask_for_each),
        cmocka_unit_test(a_policy_given_beside_saved_inputs_holds),
        cmocka_unit_test(a_slip_in_a_built_in_kind_makes_no_manifest),
        cmocka_unit_test(a_setting_never_lands_where_it_was_not_aimed),
        cmocka_unit_test(a_setting_within_a_secret_keeps_it_one),
        cmocka_unit_test(a_file_does_not_lend_what_a_setting_replaced),
        cmocka_unit_test(no_default_of_a_sensitive_field_is_saved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
