/* The static checker: all that is constant in a node's manifest. */
#include "base/json.h"
#include "graph/compile/internal.h"
#include "graph/lifecycle.h"
#include "graph/manifest.h"
#include "graph/schema/schema.h"

#include "graph/policy_fields.h"
#include <string.h>

enum { LONGEST_CHECKED_PATH = 512 };

static bool body_reads(const struct node *node, const char *path, const char *variable)
{
    for (size_t i = 0; i < node->body.field_count; i++) {
        const struct template_field *field = &node->body.fields[i];
        if (text_equal(field->path, path))
            return field->is_faulty || field_reads(field, variable);
    }
    return false;
}

/* An item is known by its name, so every dimension has to show in it. */
static void check_item_identity(struct node *node, struct reporter reporter)
{
    for (size_t i = 0; node_iterator(node, i); i++) {
        const char *iterator = node_iterator(node, i);
        bool is_in_namespace = body_reads(node, "metadata.namespace", iterator);
        node->has_namespace_per_item |= is_in_namespace;
        if (!is_in_namespace && !body_reads(node, "metadata.name", iterator))
            report_text(reporter, "metadata.name", "each item needs a name or namespace of its own",
                        "must depend on the iterator \"%s\"", iterator);
    }
}

static void check_namespace(const struct blueprint *blueprint, const struct node *node,
                            struct reporter reporter)
{
    const json_t *namespace = manifest_metadata(node->body.value, "namespace");
    if (blueprint->definition.is_cluster_scoped && node_is_known_namespaced(node) &&
        !node->has_selector && json_is_blank(namespace))
        report_text(reporter, "metadata", NULL,
                    "needs a namespace, as a cluster-scoped instance has none to give it");
}

static void check_node_ids(const struct blueprint *blueprint, const json_t *manifest,
                           const char *key, struct reporter reporter)
{
    json_auto_t *ids = lifecycle_split(json_string_value(manifest_annotation(manifest, key)));
    for (size_t i = 0; i < json_array_size(ids) && !reporter.diagnostics->is_cut_short; i++) {
        const struct node *node;
        struct error err;
        if (blueprint_resolve(blueprint, json_string_value(json_array_get(ids, i)), &node, &err))
            continue;
        error_place(&err, origin_locate_annotation(reporter.origin, key));
        error_format_context(&err, "%s", key);
        report(reporter, "", &err);
    }
}

/* A misspelt path would ignore nothing, and the field would be put back. */
static void check_ignored_paths(const struct node *node, const json_t *manifest,
                                struct reporter reporter)
{
    const char *key = ANNOTATION_PREFIX "ignore-drift";
    const char *text = json_string_value(manifest_annotation(manifest, key));
    if (!text || node->nested)
        return;
    json_auto_t *paths = lifecycle_split(text), *fields = json_object(), *problems = json_array();
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        if (strlen(path) <= LONGEST_CHECKED_PATH)
            json_put(fields, path, json_null());
    }
    schema_check(node->object_schema, fields, SCHEMA_SHAPE, "", problems);
    for (size_t i = 0; i < json_array_size(problems); i++) {
        struct error err;
        if (!json_object_get(json_array_get(problems, i), "isKey"))
            continue;
        problem_to_error(json_array_get(problems, i), (struct origin){0}, &err);
        error_place(&err, origin_locate_annotation(reporter.origin, key));
        report(reporter, key, &err);
    }
}

void manifest_check_annotations(const json_t *manifest, struct reporter reporter)
{
    json_t *annotations = manifest_metadata(manifest, "annotations");
    const char *key;
    json_t *value;
    json_object_foreach (annotations, key, value) {
        struct error err;
        bool was_refused_by_schema = !json_is_string(value) && !json_is_object(value);
        if (was_refused_by_schema || lifecycle_check(annotations, key, &err))
            continue;
        error_place(&err, origin_locate_annotation(reporter.origin, key));
        report(reporter, "", &err);
    }
}

void node_check_manifest(const struct blueprint *blueprint, const struct node *node,
                         const json_t *manifest, struct reporter reporter)
{
    const struct catalog *catalog = blueprint->project->catalog;
    json_auto_t *problems = json_array();
    schema_check(node->is_external ? schema_builtin("ExternalRef") : node->object_schema, manifest,
                 SCHEMA_SHAPE, "", problems);
    if (!json_array_size(problems) && !node->is_external && !node->nested && catalog &&
        catalog->check)
        catalog->check(catalog->context, manifest, problems);
    report_problems(reporter, problems);
    check_ignored_paths(node, manifest, reporter);
    manifest_check_annotations(manifest, reporter);
}

void node_check_template(const struct blueprint *blueprint, struct node *node,
                         struct diagnostics *diagnostics)
{
    struct reporter reporter = {diagnostics, node->body.origin, *node->id ? node->id : NULL};
    json_auto_t *skeleton = template_skeleton(&node->body);
    json_auto_t *wrapped = manifest_wrap_secret_data(skeleton);
    json_auto_t *manifest = manifest_with_policy_texts(wrapped, node->object_schema);
    node_check_manifest(blueprint, node, manifest, reporter);
    check_node_ids(blueprint, manifest, ANNOTATION_DEPENDS_ON, reporter);
    check_node_ids(blueprint, manifest, ANNOTATION_CLUSTER, reporter);
    check_namespace(blueprint, node, reporter);
    if (!node->is_external)
        check_item_identity(node, reporter);
}
