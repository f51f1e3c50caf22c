/* What the compiler refuses, and how it says so. */
#include "graph/limits.h"
#include "tests/unit/support/compiled.h"

#include <string.h>

#define TYPED(id, spec)                                                                            \
    NODE_OF(id, "apiVersion: test.dev/v1, kind: Typed", "name: " id, "spec: {" spec "}", "")
#define ANNOTATED(id, annotations)                                                                 \
    NODE_OF(id, THING_TYPE, "name: " id ", annotations: {" annotations "}", "", "")
#define WITH_PARAMS(params, nodes) GRAPH_WITH("name: site", "params: {" params "},", nodes)

static void a_cycle_is_told_as_a_path(void **state)
{
    assert_refused(GRAPH(THING("a", "v: '${b.status.id}'") THING("b", "v: '${c.status.id}'")
                             THING("c", "v: '${a.status.id}'") THING("d", "v: '${a.status.id}'")),
                   "5:92: a: dependency cycle: a -> b -> c -> a");
    assert_refused(GRAPH(THING("a", "v: '${a.status.id}'")), "dependency cycle: a -> a");
    assert_refused(
        GRAPH(THING("a", "needs: [b]") THING("b", "v: '${c.status.id}'") THING("c", "needs: [a]")),
        "a: dependency cycle: a -> b -> c -> a (a waits for b because of its spec.needs)");
    assert_refused(GRAPH(ANNOTATED("a", "stackctl.dev/depends-on: b")
                             ANNOTATED("b", "stackctl.dev/depends-on: a")),
                   "dependency cycle: a -> b -> a");
    assert_refused(GRAPH(ANNOTATED("a", "stackctl.dev/depends-on: a")), "dependency cycle: a -> a");
    assert_refused(DEFINITION("A", "", NESTED("b", "B", "", ""))
                       DEFINITION("B", "", NESTED("a", "A", "", "")),
                   "a definition cannot hold itself: A -> B -> A");
}

static void unknown_names_come_with_a_suggestion(void **state)
{
    assert_refused(GRAPH(THING("bucket", "") THING("b", "v: '${buckt.status.id}'")),
                   "did you mean");
    assert_refused(GRAPH(TYPED("a", "") THING("b", "v: '${a.status.anr}'")), "arn");
    assert_refused(GRAPH(TYPED("a", "nmae: x")), "unknown field \"nmae\" (did you mean \"name\"?)");
    assert_refused(GRAPH(TYPED("a", "tier: larg")), "did you mean \"large\"?");
    assert_refused(GRAPH(THING_WITH("a", "", "readywhen: []")), "did you mean \"readyWhen\"?");
    assert_refused(GRAPH(THING("bucket", "") ANNOTATED("b", "stackctl.dev/depends-on: bucet")),
                   "unknown node \"bucet\" (did you mean \"bucket\"?)");
    assert_refused(
        GRAPH(NODE_OF("a", "apiVersion: test.dev/v1, kind: Typed",
                      "name: a, annotations: {stackctl.dev/ignore-drift: 'spec.tier,spec.siez'}",
                      "", "")),
        "ignore-drift: spec.siez: unknown field \"siez\" (did you mean \"size\"?)");
    assert_refused(DEFINITION("Site", "", "") INSTANCE("Siet", ""), "did you mean \"Site\"?");
}

static void types_are_checked_without_an_instance(void **state)
{
    assert_refused(
        DEFINITION("A", "spec: {size: string}", TYPED("a", "size: '${schema.spec.size}'")),
        "a: spec.size: ");
    assert_refused(
        DEFINITION("A", "spec: {size: integer}", THING("a", "v: 'x${[schema.spec.size]}'")),
        "a number or a boolean can be part of a text, and this is list");
    assert_refused(DEFINITION("A", "spec: {s: string}",
                              THING_WITH("a", "", "includeWhen: ['${schema.spec.s}']")),
                   "includeWhen[0]");
    assert_refused(DEFINITION("A", "spec: {s: string}", "")
                       DEFINITION("B", "", NESTED("a", "A", "t: x", "")),
                   "spec.t: unknown field");
    assert_refused(GRAPH(NODE_OF("a", THING_TYPE, "name: a, labels: {version: 1.10}", "", "")),
                   "metadata.labels.version: expected a string, but found a number");
}

static void kros_rules_for_nodes_hold(void **state)
{
    assert_refused(GRAPH(THING("my-bucket", "")), "is not lowerCamelCase");
    assert_refused(DEFINITION("A", "", THING("instance", "")), "is a reserved word");
    assert_refused(GRAPH(THING("a", "") NODE_OF("a", THING_TYPE, "name: b", "", "")),
                   "already the id of a node (that node is on line 5)");
    assert_refused(GRAPH("{id: a}"), "either a template or an externalRef");
    assert_refused(GRAPH(THING("a", "") THING_WITH("b", "", "readyWhen: ['${a.status.ok}']")),
                   "readyWhen sees only the object itself, as `b`");
    assert_refused(GRAPH(THING_WITH("a", "", "includeWhen: ['${true} ']")), "one expression");
    assert_refused(GRAPH(THING_WITH("a", "", "forEach: [{x: '${[1]}'}]")),
                   "must depend on the iterator \"x\"");
    assert_refused(GRAPH(THING("a", "v: '${a + ${b}}'")), "not closed before the next one opens");
    assert_refused(GRAPH(NODE_OF("a", THING_TYPE, "name: '${omit()}'", "", "")), "omit()");
}

static void a_kind_is_a_name(void **state)
{
    assert_refused("{apiVersion: v1, kind: ' Secret', metadata: {name: a}}",
                   "kind: \" Secret\" cannot be");
    assert_refused(GRAPH(NODE_OF("a", "apiVersion: v1, kind: Secret.", "name: a", "", "")),
                   "\"Secret.\" cannot be");
    assert_refused(GRAPH(NODE_OF("a", "apiVersion: apps v1, kind: A", "name: a", "", "")),
                   "apiVersion: \"apps v1\" cannot be");
    assert_refused(GRAPH(NODE_OF("a", "apiVersion: v1, kind: '${\"A\"}'", "name: a", "", "")),
                   "cannot be an expression");
}

static void known_values_are_checked_as_rendered(void **state)
{
    assert_refused(
        WITH_PARAMS("p: keep", ANNOTATED("a", "stackctl.dev/deletion-policy: '${params.p}'")),
        "\"keep\" is not one of: retain delete");
    assert_refused(WITH_PARAMS("p: true", THING("a", "unsupported: '${params.p}'")), "no can do");
    assert_refused(GRAPH(THING_WITH("a", "unsupported: true", "includeWhen: ['${false}']")),
                   "no can do");
    assert_refused(WITH_PARAMS("p: {a: 1}", THING("a", "v: '${params.p.b}'")), "${params.p.b}");
    assert_refused(WITH_PARAMS("p: [a, a]", NODE_OF("a", THING_TYPE, "name: '${x}'", "",
                                                    "forEach: [{x: '${params.p}'}]")),
                   "two items the identity a[a]");
    assert_refused(GRAPH(THING("a", "") NODE_OF("b", THING_TYPE, "name: a", "", "")),
                   "is also the object of the node a");
    assert_refused(DEFINITION("A", "spec: {s: string | sensitive=true}",
                              NODE_OF("a", THING_TYPE, "name: '${schema.spec.s}'", "", ""))
                       INSTANCE("A", "s: x"),
                   "metadata.name cannot be computed from a secret");
    assert_refused(GRAPH_WITH("name: a, annotations: {stackctl.dev/moved-from: b}", "", ""),
                   "belongs on a node");
    assert_refused(GRAPH_WITH("name: a/b", "", ""), "cannot be a stack's name");
}

static void an_empty_annotation_hides_no_twin(void **state)
{
    assert_refused(
        GRAPH(THING("a", "") NODE_OF("b", THING_TYPE,
                                     "name: a, annotations: {stackctl.dev/region: '', "
                                     "stackctl.dev/role-arn: '', stackctl.dev/cluster: ''}",
                                     "", "")),
        "is also the object of the node a");
}

static void one_run_tells_all_errors_in_order(void **state)
{
    AUTO_COMPILED compiled =
        compile_with(DEFINITION("A", "spec: {size: integer | required=true, z: strng}",
                                TYPED("a", "size: big") THING("b", "v: '${1 +}-${yy}'")
                                    THING("c", "v: '${zz.id}'")) INSTANCE("A", ""),
                     (struct project_options){0});
    json_auto_t *lines = json_array();
    for (size_t i = 0; i < json_array_size(compiled.errors); i++)
        json_array_append(lines, json_at(json_array_get(compiled.errors, i), "line"));
    assert_json(lines, "[4, 5, 6, 6, 7, 10]");
    assert_contains(json_text_at(compiled.errors, "[1].excerpt"), "size: big");
}

static void an_excerpt_never_shows_a_secret(void **state)
{
    AUTO_COMPILED compiled = compile_with(
        DEFINITION("A", "spec: {s: string | sensitive=true minLength=9}", "")
            INSTANCE("A", "s: hunter2") "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
                                        "stringData:\n  pin: 271828\ntpye: Opaque\n",
        (struct project_options){.name = "plain"});
    AUTO_FREE char *told = json_canonical(compiled.errors);
    assert_int_equal(json_array_size(compiled.errors), 3);
    assert_null(strstr(told, "hunter2"));
    assert_null(strstr(told, "271828"));
    assert_contains(told, "tpye: Opaque");
}

static void a_malformed_secret_has_no_excerpt(void **state)
{
    static const char *const kinds[] = {"Secret", "'Secret'", "Secret ",
                                        "Secret # for the database"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        AUTO_FREE char *text = text_format("kind: %s\ndata:\n  key: aHVudGVy: x\n", kinds[i]);
        AUTO_COMPILED compiled = compile_with(text, (struct project_options){0});
        assert_json(json_at(compiled.errors, "[0].line"), "3");
        assert_null(json_at(compiled.errors, "[0].excerpt"));
    }
}

static void growth_is_refused(void **state)
{
    assert_refused(
        GRAPH(NODE_OF("a", THING_TYPE, "name: '${string(i)}-${string(j)}'", "",
                      "forEach: [{i: '${lists.range(40)}'}, {j: '${lists.range(40)}'}]")),
        "limit of 1000 items");

    AUTO_BUFFER doubling = {0};
    buffer_add_text(&doubling, THING("n0", "v: 1"));
    for (int i = 1; i < 60; i++)
        buffer_printf(&doubling, THING("n%1$d", "a: '${n%2$d.spec}', b: '${n%2$d.spec}'"), i,
                      i - 1);
    AUTO_FREE char *text = text_format(GRAPH("%s"), doubling.data);
    assert_refused(text, "limit");
}

static void a_flood_of_errors_is_cut_short(void **state)
{
    AUTO_BUFFER nodes = {0};
    for (int i = 0; i < 2 * LIMIT_ERRORS; i++)
        buffer_printf(&nodes, THING("n%1$d", "v: '${missing}'"), i);
    AUTO_FREE char *text = text_format(GRAPH("%s"), nodes.data);
    AUTO_COMPILED compiled = compile_with(text, (struct project_options){0});
    assert_int_equal(json_array_size(compiled.errors), LIMIT_ERRORS + 1);
    assert_contains(json_text_at(json_array_get(compiled.errors, LIMIT_ERRORS), "message"),
                    "more errors");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cycle_is_told_as_a_path),
        cmocka_unit_test(unknown_names_come_with_a_suggestion),
        cmocka_unit_test(types_are_checked_without_an_instance),
        cmocka_unit_test(kros_rules_for_nodes_hold),
        cmocka_unit_test(known_values_are_checked_as_rendered),
        cmocka_unit_test(one_run_tells_all_errors_in_order),
        cmocka_unit_test(an_excerpt_never_shows_a_secret),
        cmocka_unit_test(a_malformed_secret_has_no_excerpt),
        cmocka_unit_test(growth_is_refused),
        cmocka_unit_test(a_flood_of_errors_is_cut_short),
        cmocka_unit_test(a_kind_is_a_name),
        cmocka_unit_test(an_empty_annotation_hides_no_twin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
