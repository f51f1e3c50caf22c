/* A stack: a blueprint with its inputs, and the survey of what they give. */
#include "base/json.h"
#include "base/placeholder.h"
#include "graph/compile/internal.h"
#include "graph/expand/survey.h"
#include "graph/lifecycle.h"
#include "graph/manifest.h"
#include "graph/schema/schema.h"

#include "base/words.h"
#include "graph/rollout.h"
#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 253, LONGEST_NAMESPACE = 63 };

char *stack_name(const char *scope, const char *namespace, const char *kind, const char *name)
{
    bool has_scope = scope && *scope;
    return text_format("%s%s%s/%s%s%s", has_scope ? scope : "", has_scope ? ":" : "",
                       namespace ? namespace : CLUSTER_SCOPE_NAME, kind ? kind : "",
                       kind ? "/" : "", name);
}

char *stack_name_beside(const char *neighbour, const char *namespace, const char *name)
{
    const char *colon = strrchr(neighbour, ':');
    AUTO_FREE char *scope = colon ? text_copy_part(neighbour, (size_t)(colon - neighbour)) : NULL;
    return stack_name(scope, namespace, NULL, name);
}

json_t *instance_complete(const struct blueprint *definition, const json_t *instance,
                          json_t *problems)
{
    json_auto_t *given = json_copy((json_t *)instance);
    json_object_del(given, "status");
    if (!json_object_get(given, "spec") || json_is_null(json_object_get(given, "spec")))
        json_object_set_new(given, "spec", json_object());

    json_auto_t *filled = schema_with_defaults(definition->instance_schema, given);
    json_t *complete = schema_wrap_sensitive(definition->instance_schema, filled);
    schema_check(definition->instance_schema, complete, SCHEMA_WHOLE, "", problems);
    return complete;
}

/* A stack's name goes into tags, keys and file names, and its parts must not run together. */
static void check_name(const char *name, size_t longest, const char *what, const char *path,
                       struct reporter reporter)
{
    bool is_sound = isalnum((unsigned char)*name) && strlen(name) <= longest;
    for (const char *at = name; *at; at++)
        is_sound &= isalnum((unsigned char)*at) || strchr("-._", *at);
    if (is_sound)
        return;
    struct error err;
    error_format(&err, ERROR_INVALID, "\"%.80s\" cannot be a %s", name, what);
    error_format_hint(&err,
                      "use up to %zu letters, digits, \"-\", \".\" and \"_\", starting with a "
                      "letter or a digit",
                      longest);
    error_place(&err, origin_locate(reporter.origin, path));
    report(reporter, "", &err);
}

/* An annotation tends to stay, so it may not cover nodes that nobody had in mind. */
static void check_data_loss_consent(const json_t *consent, struct reporter reporter)
{
    json_auto_t *nodes = lifecycle_split(json_string_value(consent));
    if (!json_strings_have(nodes, "*"))
        return;
    struct error err;
    error_format(&err, ERROR_INVALID, ANNOTATION_ALLOW_DATA_LOSS " has to name each node");
    error_place(&err, origin_locate_annotation(reporter.origin, ANNOTATION_ALLOW_DATA_LOSS));
    report(reporter, "", &err);
}

void check_failure_policy(const json_t *document, struct reporter reporter)
{
    const json_t *value = manifest_annotation(document, ANNOTATION_ON_FAILURE);
    if (!value || text_is_one_of(json_string_value(value), "rollback stop"))
        return;
    struct error err;
    error_format(&err, ERROR_INVALID, ANNOTATION_ON_FAILURE " must be rollback or stop");
    error_place(&err, origin_locate_annotation(reporter.origin, ANNOTATION_ON_FAILURE));
    report(reporter, "", &err);
}

static void take_instance_annotations(json_t *document, struct reporter reporter)
{
    struct error err;
    if (!instance_annotations_check(document, &err)) {
        error_place(&err, origin_locate(reporter.origin, "metadata.annotations"));
        report(reporter, "", &err);
    }
    json_object_del(manifest_metadata(document, "annotations"), ANNOTATION_APPROVAL);
    json_object_del(manifest_metadata(document, "annotations"), ANNOTATION_REVISION);
}

static void check_stack_annotations(const struct blueprint *blueprint, const json_t *document,
                                    struct reporter reporter)
{
    json_auto_t *defaults = manifest_editable(document);
    json_t *annotations = manifest_metadata(defaults, "annotations");
    /* The controller's, and no default for a node. */
    json_object_del(annotations, ANNOTATION_PREFIX "approve");
    check_data_loss_consent(json_object_get(annotations, ANNOTATION_ALLOW_DATA_LOSS), reporter);
    json_object_del(annotations, ANNOTATION_ALLOW_DATA_LOSS);
    check_failure_policy(document, reporter);
    json_object_del(annotations, ANNOTATION_ON_FAILURE);
    if (blueprint->definition.name)
        take_instance_annotations(defaults, reporter);
    manifest_check_annotations(defaults, reporter);

    const char *key;
    json_t *value;
    json_object_foreach (annotations, key, value) {
        const char *text = json_string_value(value);
        const struct node *node;
        struct error err;
        if (lifecycle_value(annotations, key) && !lifecycle_is_inherited(key))
            error_format(&err, ERROR_INVALID, "%s belongs on a node, not on the stack", key);
        else if (!text_equal(key, ANNOTATION_CLUSTER) || !text || !*text ||
                 blueprint_resolve(blueprint, text, &node, &err))
            continue;
        error_place(&err, origin_locate_annotation(reporter.origin, key));
        report(reporter, "", &err);
    }
}

static struct graph *graph_new(const struct blueprint *blueprint, const char *namespace,
                               const char *name, struct position where)
{
    const struct project *project = blueprint->project;
    const struct definition *definition = &blueprint->definition;
    struct graph *graph = NEW(struct graph);
    graph->blueprint = blueprint;
    graph->namespace = text_copy(namespace);
    graph->name = stack_name(project->scope, definition->is_cluster_scoped ? NULL : namespace,
                             definition->kind, name);
    graph->reads_stacks = json_array();
    graph->stack = (struct stack){
        .name = graph->name,
        .namespace = graph->namespace,
        .local_inputs = project->local_inputs,
        .reads_stacks = graph->reads_stacks,
        .reads_aws = blueprint->reads_aws,
        .where = where,
        .graph = graph,
    };
    return graph;
}

void stack_free(struct stack *stack)
{
    struct graph *graph = (struct graph *)stack;
    if (!graph)
        return;
    expansion_free(graph->survey);
    json_decref(graph->document);
    json_decref(graph->reads_stacks);
    free(graph->namespace);
    free(graph->name);
    free(graph);
}

static struct stack *surveyed(struct graph *graph, struct diagnostics *diagnostics)
{
    size_t known_errors = diagnostics->count;
    survey_stack(graph, diagnostics);
    if (diagnostics->count == known_errors)
        return &graph->stack;
    stack_free(&graph->stack);
    return NULL;
}

static void adopt_document(struct graph *graph, const json_t *document)
{
    graph->document = manifest_editable(document);
    graph->stack.document = graph->document;
    graph->has_derived_uid = json_is_blank(manifest_metadata(document, "uid"));
    if (graph->has_derived_uid)
        json_put(graph->document, "metadata.uid", derived_uid(graph->name));
    json_put(graph->document, "metadata.namespace",
             graph->blueprint->definition.is_cluster_scoped ? NULL : json_string(graph->namespace));
}

struct stack *stack_new(const struct blueprint *blueprint, const struct document *document,
                        struct diagnostics *diagnostics)
{
    const struct project *project = blueprint->project;
    struct reporter reporter = {diagnostics, document ? document->origin : (struct origin){0},
                                NULL};
    size_t known_errors = diagnostics->count;

    json_auto_t *problems = json_array();
    json_auto_t *value = !document ? NULL
                         : blueprint->definition.kind
                             ? instance_complete(blueprint, document->value, problems)
                             : json_share(document->value);
    report_problems(reporter, problems);
    if (value)
        check_stack_annotations(blueprint, value, reporter);

    const char *name = value ? json_text_at(value, "metadata.name") : project->name;
    const char *namespace = json_text_at(value, "metadata.namespace");
    namespace = namespace && *namespace ? namespace : project->namespace;
    if (name)
        check_name(name, LONGEST_NAME, "stack's name", "metadata.name", reporter);
    else if (json_is_blank(manifest_metadata(value, "name")))
        report_text(reporter, "", NULL, "a stack needs metadata.name");
    check_name(namespace, LONGEST_NAMESPACE, "namespace", "metadata.namespace", reporter);
    if (project->scope && *project->scope)
        check_name(project->scope, LONGEST_NAMESPACE, "scope", "",
                   (struct reporter){.diagnostics = diagnostics});
    if (!name || diagnostics->count > known_errors || blueprint->state != BLUEPRINT_SOUND)
        return NULL;

    struct origin origin = document ? document->origin : blueprint->nodes[0].origin;
    struct graph *graph = graph_new(blueprint, namespace, name, origin_locate(origin, ""));
    if (value)
        adopt_document(graph, value);
    return surveyed(graph, diagnostics);
}

struct stack *stack_new_sketch(const struct blueprint *definition, struct diagnostics *diagnostics)
{
    const struct definition *facts = &definition->definition;
    struct graph *graph = graph_new(definition, definition->project->namespace, facts->name,
                                    origin_locate(definition->document.origin, ""));
    graph->document =
        json_pack("{s:s++, s:s, s:o, s:o}", "apiVersion", facts->group, "/", facts->version, "kind",
                  facts->kind, "metadata", unknown_new("${schema.metadata}"), "spec",
                  unknown_new("${schema.spec}"));
    return surveyed(graph, diagnostics);
}

bool definition_instantiate(const struct definition *definition, const json_t *instance,
                            struct stack **ret, json_t *errors)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    struct stack *stack = stack_new(definition->blueprint,
                                    &(struct document){.value = (json_t *)instance}, &diagnostics);
    if (stack)
        *ret = stack;
    return project_tell(definition->blueprint->project, &diagnostics, errors) && stack;
}
