/* What is known of each kind: from definitions, from given CRDs, from the catalog, or nothing. */
#include "base/json.h"
#include "graph/compile/internal.h"
#include "graph/limits.h"
#include "graph/manifest.h"
#include "graph/schema/schema.h"

#include <string.h>

json_t *object_schema_new(const json_t *schema)
{
    const json_t *given = json_object_get(schema, "properties");
    json_t *properties = json_is_object(given) ? json_copy((json_t *)given) : json_object();
    json_object_set_new(properties, "apiVersion", json_share(schema_builtin("String")));
    json_object_set_new(properties, "kind", json_share(schema_builtin("String")));
    json_object_set_new(properties, "metadata", json_share(schema_builtin("ObjectMeta")));

    json_t *object = json_pack("{s:s, s:o}", "type", "object", "properties", properties);
    if (!given || json_is_true(json_object_get(schema, SCHEMA_KEEPS_UNKNOWN)))
        json_object_set_new(object, SCHEMA_KEEPS_UNKNOWN, json_true());
    return object;
}

static void remember_kind(struct project *project, const char *key, const json_t *schema,
                          bool is_cluster_scoped)
{
    json_object_set_new(project->kinds, key,
                        json_pack("{s:o, s:b}", "schema", object_schema_new(schema),
                                  "isClusterScoped", is_cluster_scoped));
}

void project_learn_crd(struct project *project, const json_t *crd)
{
    const char *group = json_text_at(crd, "spec.group");
    const char *kind = json_text_at(crd, "spec.names.kind");
    const json_t *versions = json_at(crd, "spec.versions");
    for (size_t i = 0; group && kind && i < json_array_size(versions); i++) {
        const json_t *version = json_array_get(versions, i);
        const char *name = json_text_at(version, "name");
        AUTO_FREE char *key = text_format("%s/%s %s", group, name ? name : "", kind);
        remember_kind(project, key, json_at(version, "schema.openAPIV3Schema"),
                      text_equal(json_text_at(crd, "spec.scope"), "Cluster"));
    }
}

/* NULL if it does not say what kind it defines. */
static struct blueprint *definition_new(const struct project *project,
                                        const struct document *document,
                                        struct diagnostics *diagnostics)
{
    struct reporter reporter = {diagnostics, document->origin, NULL};
    const json_t *declared = json_at(document->value, "spec.schema");
    json_auto_t *problems = json_array();
    schema_check(schema_builtin("ResourceGraphDefinition"), document->value, SCHEMA_WHOLE, "",
                 problems);
    report_problems(reporter, problems);

    const char *name = json_text_at(document->value, "metadata.name");
    const char *group = json_text_at(declared, "group");
    if (!name || !*name || (!declared && !json_array_size(problems)))
        report_text(reporter, "", NULL, "a definition needs metadata.name and spec.schema");
    if (!name || !json_text_at(declared, "kind") || !json_text_at(declared, "apiVersion"))
        return NULL;

    struct blueprint *blueprint = blueprint_new(project, document);
    blueprint->rests_on_faulty = json_array_size(problems) > 0;
    blueprint->definition = (struct definition){
        .name = name,
        .group = group && *group ? group : KRO_GROUP,
        .version = json_text_at(declared, "apiVersion"),
        .kind = json_text_at(declared, "kind"),
        .is_cluster_scoped = text_equal(json_text_at(declared, "scope"), "Cluster"),
        .document = document->value,
        .printer_columns = json_object_get(declared, "additionalPrinterColumns"),
        .blueprint = blueprint,
    };
    return blueprint;
}

static bool defines(const struct blueprint *blueprint, const char *api_version, const char *kind)
{
    return blueprint && text_equal(blueprint->definition.kind, kind) &&
           api_is_in_group(api_version, blueprint->definition.group);
}

static struct blueprint *known_definition(const struct project *project, const char *api_version,
                                          const char *kind)
{
    for (size_t i = 0; i < project->definition_count; i++)
        if (defines(project->definitions[i], api_version, kind))
            return project->definitions[i];
    return NULL;
}

const struct blueprint *project_definition_of(const struct project *project, const json_t *manifest)
{
    return known_definition(project, json_text_at(manifest, "apiVersion"),
                            json_text_at(manifest, "kind"));
}

void project_learn_definition(struct project *project, const struct document *document,
                              struct diagnostics *diagnostics)
{
    struct blueprint *blueprint = definition_new(project, document, diagnostics);
    if (!blueprint)
        return;
    const struct definition *definition = &blueprint->definition;
    AUTO_FREE char *api_version = text_format("%s/%s", definition->group, definition->version);
    const struct blueprint *earlier = known_definition(project, api_version, definition->kind);
    if (!earlier) {
        *APPEND(project->definitions, project->definition_count) = blueprint;
        project->given_definition_count++;
        return;
    }
    struct position where = origin_locate(earlier->document.origin, "spec.schema.kind");
    AUTO_FREE char *hint = text_format("the other is at %s:%d", where.file, where.line);
    report_text((struct reporter){diagnostics, document->origin, NULL}, "spec.schema.kind",
                where.file ? hint : NULL, "two definitions are given for the kind %s",
                definition->kind);
    blueprint_free(blueprint);
}

static void read_fallbacks(struct project *project, struct diagnostics *diagnostics)
{
    AUTO_FREE struct document *documents = NULL;
    size_t count = 0;
    for (size_t i = 0; i < project->fallback_count; i++) {
        const struct fallback *fallback = &project->fallbacks[i];
        project_read_file(project, fallback->name, fallback->text, strlen(fallback->text),
                          &documents, &count, diagnostics);
    }
    project->fallback_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (documents[i].role == DOCUMENT_DEFINITION)
            *APPEND(project->spare_definitions, project->spare_count) =
                definition_new(project, &documents[i], diagnostics);
        json_decref(documents[i].value);
    }
}

static struct blueprint *take_fallback(struct project *project, const char *api_version,
                                       const char *kind, struct diagnostics *diagnostics)
{
    /* Most runs name only AWS's and Kubernetes' own kinds, and need not read the fallbacks. */
    if (api_is_aws(api_version) || !strchr(api_version, '.') || strstr(api_version, ".k8s.io/"))
        return NULL;
    read_fallbacks(project, diagnostics);
    for (size_t i = 0; i < project->spare_count; i++)
        if (defines(project->spare_definitions[i], api_version, kind))
            return *APPEND(project->definitions, project->definition_count) =
                       TAKE(project->spare_definitions[i]);
    return NULL;
}

static bool check_nesting(const struct project *project, const struct blueprint *blueprint,
                          struct error *err)
{
    if (blueprint->state == BLUEPRINT_COMPILING) {
        AUTO_FREE char *path = json_strings_join(project->open_definitions, " -> ");
        return error_set(err, ERROR_INVALID, "a definition cannot hold itself: %s -> %s", path,
                         blueprint->definition.kind);
    }
    if (blueprint->state == BLUEPRINT_NEW &&
        json_array_size(project->open_definitions) > LIMIT_STACK_DEPTH)
        return error_set(err, ERROR_LIMIT, "definitions nest beyond the limit of %d levels",
                         LIMIT_STACK_DEPTH);
    return true;
}

const struct blueprint *project_find_definition(struct project *project, const char *api_version,
                                                const char *kind, struct reporter reporter)
{
    struct blueprint *blueprint = known_definition(project, api_version, kind);
    if (!blueprint)
        blueprint = take_fallback(project, api_version, kind, reporter.diagnostics);
    if (!blueprint)
        return NULL;

    struct error err;
    if (!check_nesting(project, blueprint, &err)) {
        report(reporter, "kind", &err);
        return NULL;
    }
    if (!text_equal(strchr(api_version, '/') + 1, blueprint->definition.version))
        report_text(reporter, "apiVersion", NULL, "the definition of %s serves only %s/%s", kind,
                    blueprint->definition.group, blueprint->definition.version);
    if (blueprint->state == BLUEPRINT_NEW)
        blueprint_compile_definition(project, blueprint, reporter.diagnostics);
    return blueprint;
}

static void check_spelling(const struct catalog *catalog, const char *api_version, const char *kind,
                           struct reporter reporter)
{
    if (!catalog || !catalog->check_spelling)
        return;
    json_auto_t *problems = json_array();
    catalog->check_spelling(catalog->context, api_version, kind, problems);
    report_problems(reporter, problems);
}

static void look_up_kind(struct project *project, const char *key, const char *api_version,
                         const char *kind, struct reporter reporter)
{
    const struct catalog *catalog = project->catalog;
    bool holds_data = text_equal(key, "v1 Secret") || text_equal(key, "v1 ConfigMap");
    json_auto_t *schema = holds_data ? json_share(schema_builtin(kind)) : NULL;
    if (!schema && catalog && catalog->schema)
        schema = catalog->schema(catalog->context, api_version, kind);
    if (!schema &&
        !(api_is_in_group(api_version, STACKCTL_GROUP) && text_equal(kind, "ResourceGraph"))) {
        json_array_append_new(project->unchecked_kinds, json_string(key));
        check_spelling(catalog, api_version, kind, reporter);
    }
    remember_kind(project, key, schema, api_is_cluster_scoped(api_version, kind));
}

struct kind_facts project_find_kind(struct project *project, const char *api_version,
                                    const char *kind, struct reporter reporter)
{
    const struct blueprint *blueprint =
        project_find_definition(project, api_version, kind, reporter);
    if (blueprint)
        return (struct kind_facts){blueprint->object_schema, blueprint,
                                   blueprint->definition.is_cluster_scoped};

    AUTO_FREE char *key = text_format("%s %s", api_version, kind);
    if (!json_object_get(project->kinds, key))
        look_up_kind(project, key, api_version, kind, reporter);
    const json_t *known = json_object_get(project->kinds, key);
    return (struct kind_facts){
        .schema = json_object_get(known, "schema"),
        .is_cluster_scoped = json_is_true(json_object_get(known, "isClusterScoped")),
    };
}
