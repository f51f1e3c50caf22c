/* Reads kro's list of resources into nodes. */
#include "base/json.h"
#include "base/words.h"
#include "graph/cloudformation/account.h"
#include "graph/compile/internal.h"
#include "graph/limits.h"
#include "graph/manifest.h"
#include "graph/schema/schema.h"

#include <ctype.h>
#include <string.h>

#define CEL_WORDS                                                                                  \
    "true false null in as break const continue else for function if import let loop package "     \
    "namespace return var void while each runtime schema"
#define KRO_WORDS                                                                                  \
    "apiVersion context dependency dependencies externalRef externalReference externalRefs "       \
    "externalReferences graph instance item items kind kro metadata object resource "              \
    "resourcegraphdefinition resourceGraphDefinition resources root self serviceAccountName spec " \
    "status this variables vars version"
#define RESOURCE_GRAPH_WORDS "params aws"

static bool is_lower_camel_case(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at))
            return false;
    return islower((unsigned char)*name);
}

static bool check_name(const struct blueprint *blueprint, const char *name, struct error *err)
{
    bool is_definition = blueprint->document.role == DOCUMENT_DEFINITION;
    if (!is_lower_camel_case(name)) {
        error_format(err, ERROR_INVALID, "\"%s\" is not lowerCamelCase", name);
        return error_hint(err, "expressions use it as a name: write myBucket, not my-bucket");
    }
    if (text_is_one_of(name, CEL_WORDS) ||
        text_is_one_of(name, is_definition ? KRO_WORDS : RESOURCE_GRAPH_WORDS)) {
        error_format(err, ERROR_INVALID, "\"%s\" is a reserved word", name);
        return text_is_one_of(name, "true false")
                   ? error_hint(err, "YAML reads y, n, on, off, yes and no as booleans")
                   : error_hint(err, "choose another name");
    }
    const struct node *holder = blueprint_node(blueprint, name);
    if (!holder)
        return true;
    error_format(err, ERROR_INVALID, "\"%s\" is already the id of a node", name);
    int line = origin_locate(holder->origin, "id").line;
    return line ? error_hint(err, "that node is on line %d", line) : false;
}

void node_bind_kind(struct project *project, struct blueprint *blueprint, struct node *node,
                    const json_t *manifest, struct reporter reporter)
{
    node->api_version = json_text_at(manifest, "apiVersion");
    node->kind = json_text_at(manifest, "kind");
    struct kind_facts facts = project_find_kind(project, node->api_version, node->kind, reporter);
    node->object_schema = facts.schema;
    node->is_cluster_scoped = facts.is_cluster_scoped;
    if (!facts.definition || node->is_external || project->keeps_nested_instances)
        return;

    node->nested = facts.definition;
    blueprint->reads_aws |= node->nested->reads_aws;
    blueprint->rests_on_faulty |= node->nested->state != BLUEPRINT_SOUND;
    if (node->nested->depth >= blueprint->depth)
        blueprint->depth = node->nested->depth + 1;
}

static bool has_constant_type(const json_t *manifest, struct reporter reporter)
{
    static const char *const keys[] = {"apiVersion", "kind"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_has_expression(json_text_at(manifest, keys[i]))) {
            report_text(reporter, keys[i], "use includeWhen to choose between kinds",
                        "cannot be an expression");
            return false;
        }
    return true;
}

static void check_identity(const struct node *node, const json_t *manifest,
                           struct reporter reporter)
{
    const json_t *metadata = json_object_get(manifest, "metadata");
    bool has_name = !json_is_blank(json_object_get(metadata, "name"));
    if (json_is_string(metadata))
        report_text(reporter, "metadata", NULL,
                    "must be a mapping, though its fields may be ${...}");
    else if (node->is_external && has_name == node->has_selector)
        report_text(reporter, "metadata", NULL, "needs either a name or a selector");
    else if (!node->is_external && !has_name)
        report_text(reporter, "", NULL, "the template needs metadata.name");
}

static void read_body(struct project *project, struct blueprint *blueprint, struct node *node,
                      const json_t *resource, struct reporter reporter)
{
    const json_t *template = json_object_get(resource, "template");
    const json_t *external = json_object_get(resource, "externalRef");
    if (json_is_object(template) == json_is_object(external)) {
        report_text(reporter, "", NULL, "a resource needs either a template or an externalRef");
        return;
    }
    node->is_external = json_is_object(external);
    node->has_selector = json_at(external, "metadata.selector") != NULL;
    reporter = reporter_for_member(reporter, node->is_external ? "externalRef" : "template");

    const json_t *manifest = node->is_external ? external : template;
    if (has_constant_type(manifest, reporter) && check_type_fields(manifest, reporter)) {
        node_bind_kind(project, blueprint, node, manifest, reporter);
        check_identity(node, manifest, reporter);
    }
    template_parse(&node->body, manifest,
                   node->is_external ? schema_builtin("ExternalRef") : node->object_schema,
                   &blueprint->programs, reporter);
    if (blueprint->params_schema)
        template_refuse_unclosed(&node->body, reporter);
}

static void require_expression(const json_t *value, const char *path, struct reporter reporter)
{
    const char *text = json_string_value(value);
    if (!text || text_is_one_expression(text))
        return;
    const char *hint = text_ends_with(text, "}\n")
                           ? "start the block with >- or |-, so that it has no last line break"
                           : "put all of it between ${ and }";
    report_text(reporter, path, hint, "must be one expression and nothing else");
}

static void read_conditions(struct blueprint *blueprint, struct template *template,
                            const json_t *resource, const char *key, struct reporter reporter)
{
    const json_t *conditions = json_object_get(resource, key);
    if (!json_is_array(conditions))
        return;
    for (size_t i = 0; i < json_array_size(conditions); i++) {
        AUTO_FREE char *path = text_format("%s[%zu]", key, i);
        require_expression(json_array_get(conditions, i), path, reporter);
    }
    template_parse(template, conditions, NULL, &blueprint->programs,
                   reporter_for_member(reporter, key));
}

static void check_dimension(const struct blueprint *blueprint, const struct node *node,
                            size_t index, struct reporter reporter)
{
    const json_t *dimension = json_array_get(node->for_each.value, index);
    const char *name = node_iterator(node, index);
    AUTO_FREE char *path = text_format("forEach[%zu]", index);
    struct error err;

    if (json_object_size(dimension) != 1 || json_is_null(json_object_get(dimension, name))) {
        report_text(reporter, path, "write `- name: ${list}` for each dimension",
                    "must name exactly one iterator, with its list");
        return;
    }
    if (!check_name(blueprint, name, &err))
        report(reporter, path, &err);
    for (size_t earlier = 0; earlier < index; earlier++)
        if (text_equal(node_iterator(node, earlier), name))
            report_text(reporter, path, NULL, "the iterator \"%s\" is named twice", name);
    require_expression(json_object_get(dimension, name), path, reporter);
}

static void read_dimensions(struct blueprint *blueprint, struct node *node,
                            const json_t *dimensions, struct reporter reporter)
{
    struct error err;
    if (!json_array_size(dimensions))
        return;
    if (json_array_size(dimensions) > LIMIT_DIMENSIONS) {
        error_format(&err, ERROR_LIMIT, "goes beyond the limit of %d dimensions", LIMIT_DIMENSIONS);
        report(reporter, "forEach", &err);
        return;
    }
    if (node->is_external)
        report_text(reporter, "forEach", "use metadata.selector to read several objects",
                    "cannot be used with an externalRef");
    template_parse(&node->for_each, dimensions, NULL, &blueprint->programs,
                   reporter_for_member(reporter, "forEach"));
    for (size_t i = 0; i < json_array_size(dimensions); i++)
        check_dimension(blueprint, node, i, reporter);
}

static void read_node(struct project *project, struct blueprint *blueprint, struct node *node,
                      const json_t *resource, struct diagnostics *diagnostics)
{
    struct reporter reporter = {diagnostics, node->origin, *node->id ? node->id : NULL};
    read_body(project, blueprint, node, resource, reporter);
    read_conditions(blueprint, &node->include_when, resource, "includeWhen", reporter);
    read_conditions(blueprint, &node->ready_when, resource, "readyWhen", reporter);
    read_dimensions(blueprint, node, json_object_get(resource, "forEach"), reporter);

    json_auto_t *object = node->object_schema ? json_share(node->object_schema) : json_object();
    node->schema = node->has_selector || node_is_collection(node)
                       ? json_pack("{s:s, s:O}", "type", "array", "items", object)
                       : json_incref(object);
}

/* A logical id need not be a name that CEL can use, so expressions may know its node by another. */
static void name_template_node(struct blueprint *blueprint, const struct node *node,
                               struct diagnostics *diagnostics)
{
    AUTO_FREE char *variable = template_variable(node->id);
    if (blueprint_node(blueprint, variable) || !*node->id || strpbrk(node->id, "[], "))
        report_text((struct reporter){diagnostics, node->origin, NULL}, "", NULL,
                    "\"%s\" cannot be the id of a node, or is that of another", node->id);
    json_object_set_new(blueprint->node_indexes, variable, json_integer((json_int_t)node->index));
}

static void name_node(struct blueprint *blueprint, struct node *node, const char *id,
                      struct diagnostics *diagnostics)
{
    struct error err;
    node->id = text_copy(id ? id : "");
    if (!id)
        return;
    if (manifest_annotation(blueprint->document.value, ANNOTATION_TEMPLATE))
        name_template_node(blueprint, node, diagnostics);
    else if (!check_name(blueprint, id, &err))
        report((struct reporter){diagnostics, node->origin, NULL}, "id", &err);
    if (!blueprint_node(blueprint, id))
        json_object_set_new(blueprint->node_indexes, id, json_integer((json_int_t)node->index));
}

void blueprint_read_resources(struct project *project, struct blueprint *blueprint,
                              struct diagnostics *diagnostics)
{
    const json_t *resources = json_at(blueprint->document.value, "spec.resources");
    struct origin origin =
        origin_member(origin_member(blueprint->document.origin, "spec"), "resources");
    if (json_array_size(resources) > LIMIT_NODES) {
        struct error err;
        error_format(&err, ERROR_LIMIT, "the graph goes beyond the limit of %d nodes", LIMIT_NODES);
        report((struct reporter){diagnostics, origin, NULL}, "", &err);
        return;
    }
    blueprint->node_count = json_array_size(resources);
    blueprint->nodes = memory_allocate(blueprint->node_count + 1, sizeof *blueprint->nodes);

    for (size_t i = 0; i < blueprint->node_count; i++) {
        blueprint->nodes[i] = (struct node){.index = i,
                                            .origin = blueprint->document.node_origins
                                                          ? blueprint->document.node_origins[i]
                                                          : origin_element(origin, i)};
        name_node(blueprint, &blueprint->nodes[i], json_text_at(json_array_get(resources, i), "id"),
                  diagnostics);
    }
    for (size_t i = 0; i < blueprint->node_count; i++)
        if (json_is_object(json_array_get(resources, i)))
            read_node(project, blueprint, &blueprint->nodes[i], json_array_get(resources, i),
                      diagnostics);
}
