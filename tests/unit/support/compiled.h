/* Compiles stacks written inside a test, and expands them. */
#pragma once
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "graph/expansion.h"
#include "graph/project.h"
#include "tests/unit/support/check.h"

/* Documents in flow style, so that a node takes one line. The first node is on line 5. */
#define GRAPH_WITH(metadata, spec, nodes)                                                          \
    "apiVersion: stackctl.dev/v1alpha1\nkind: ResourceGraph\nmetadata: {" metadata                 \
    "}\nspec: {" spec " resources: [\n" nodes "]}\n---\n"
#define GRAPH(nodes) GRAPH_WITH("name: site", "", nodes)
#define DEFINITION(kind, schema, nodes)                                                            \
    "apiVersion: kro.run/v1alpha1\nkind: ResourceGraphDefinition\nmetadata: {name: " kind          \
    "}\nspec: {schema: {apiVersion: v1, kind: " kind ", " schema "}, resources: [\n" nodes         \
    "]}\n---\n"
#define INSTANCE(kind, spec)                                                                       \
    "{apiVersion: kro.run/v1, kind: " kind ", metadata: {name: one}, spec: {" spec "}}\n---\n"

#define NODE_OF(id, type, metadata, body, clauses)                                                 \
    "{id: " id ", template: {" type ", metadata: {" metadata "}, " body "}, " clauses "},\n"
#define THING_TYPE "apiVersion: test.dev/v1, kind: Thing"
#define THING_WITH(id, spec, clauses)                                                              \
    NODE_OF(id, THING_TYPE, "name: " id, "spec: {" spec "}", clauses)
#define THING(id, spec) THING_WITH(id, spec, "")
#define NESTED(id, kind, spec, clauses)                                                            \
    NODE_OF(id, "apiVersion: kro.run/v1, kind: " kind, "name: " id, "spec: {" spec "}", clauses)

struct compiled {
    struct project *project;
    json_t *errors;
    struct expansion *expansion; /* of the last stack; NULL if there is none, or on errors */
};

#define AUTO_COMPILED CLEANUP(compiled_release) struct compiled

/* In the catalog that is used unless `options` has one, a Thing's spec.needs and spec.peers name
 * other Things, the latter late, and spec.unsupported is refused. */
struct compiled compile_with(const char *text, struct project_options options);
/* Fails the test on any error. */
struct compiled compile_soundly(const char *text);
void compiled_release(struct compiled *compiled);

/* "LINE:COLUMN: NODE: MESSAGE (HINT)" for each error, a line each. The caller frees it. */
char *errors_text(const json_t *errors);
#define assert_refused(text, part) check_refused(text, part, __FILE__, __LINE__)
void check_refused(const char *text, const char *part, const char *file, int line);

/* Settles the item with its manifest and {status: {id: "id-KEY"}}. */
void settle_with_id(struct expansion *expansion, struct item *item);
/* Takes and settles every item, and describes each: "b(a)" rests on a, "b(a~c)" also has the late
 * link c; "-b" is skipped, "?b" deferred and "!b" broken. */
#define assert_items(expansion, expected) check_items(expansion, expected, __FILE__, __LINE__)
void check_items(struct expansion *expansion, const char *expected, const char *file, int line);
/* Settles items until this one comes. */
struct item *reach_item(struct expansion *expansion, const char *key);
