#include "controller/definition/crd.h"

#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/cel/openapi.h"
#include "graph/lifecycle.h"
#include "graph/schema/schema.h"

#include <string.h>

#define KEPT_FIELDS_ANNOTATION ANNOTATION_PREFIX "kept-fields"

/* The first ending that fits decides. These are the rules of kro's inflector that can be expected
 * in the name of a kind; a CRD that kro made keeps the plural that it has. */
static const struct {
    const char *singular;
    const char *plural;
} endings[] = {
    {"child", "children"},
    {"person", "people"},
    {"human", "humans"},
    {"man", "men"},
    {"index", "indices"},
    {"vertex", "vertices"},
    {"codex", "codices"},
    {"criterion", "criteria"},
    {"media", "media"},
    {"corpus", "corpora"},
    {"radius", "radii"},
    {"focus", "foci"},
    {"fish", "fish"},
    {"basis", "bases"},
    {"trix", "trices"},
    {"kinesis", "kineses"},
    {"ysis", "yses"},
    {"ium", "ia"},
    {"trum", "tra"},
    {"atum", "ata"},
    {"eaf", "eaves"},
    {"rf", "rves"},
    {"lf", "lves"},
    {"fe", "ves"},
    {"ay", "ays"},
    {"ey", "eys"},
    {"oy", "oys"},
    {"uy", "uys"},
    {"y", "ies"},
    {"us", "uses"},
    {"ch", "ches"},
    {"sh", "shes"},
    {"ss", "sses"},
    {"io", "ios"},
    {"ano", "anos"},
    {"lo", "los"},
    {"to", "tos"},
    {"oo", "oos"},
    {"os", "os"},
    {"o", "oes"},
    {"x", "xes"},
    {"ia", "ia"},
    {"data", "data"},
    {"s", "s"},
    {"equipment", "equipment"},
    {"information", "information"},
};

static char *lower_case(const char *text)
{
    char *lower = text_copy(text);
    text_make_lower(lower);
    return lower;
}

char *crd_plural(const char *kind)
{
    AUTO_FREE char *word = lower_case(kind);
    if (text_equal(word, "alias"))
        return text_copy("aliases");
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(word, endings[i].singular))
            return text_format("%.*s%s", (int)(strlen(word) - strlen(endings[i].singular)), word,
                               endings[i].plural);
    return text_format("%ss", word);
}

static json_t *status_schema_for(const struct definition *definition)
{
    json_auto_t *text = json_pack("{s:s}", "type", "string");
    json_auto_t *condition =
        json_pack("{s:s, s:{s:O, s:O, s:O, s:O, s:O, s:{s:s}}}", "type", "object", "properties",
                  "type", text, "status", text, "reason", text, "message", text,
                  "lastTransitionTime", text, "observedGeneration", "type", "integer");
    json_t *schema = json_deep_copy(definition->status_schema) ?: json_object();
    json_put(schema, "type", json_string("object"));
    json_put(schema, "properties.state", json_incref(text));
    json_put(schema, "properties.conditions",
             json_pack("{s:s, s:O}", "type", "array", "items", condition));
    return schema;
}

/* As kro has them, since scripts and its own tests read them. */
static json_t *default_columns(void)
{
    static const char *const columns[][4] = {
        {"State", "string", ".status.state", "The state of a ResourceGraphDefinition instance"},
        {"Ready", "string", ".status.conditions[?(@.type==\"Ready\")].status",
         "Whether a ResourceGraphDefinition instance is ready"},
        {"Age", "date", ".metadata.creationTimestamp", "Age of the resource"},
    };
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:s}", "name", columns[i][0], "type",
                                              columns[i][1], "jsonPath", columns[i][2],
                                              "description", columns[i][3]));
    return list;
}

static json_t *version_for(const struct definition *definition)
{
    json_t *columns = json_is_blank(definition->printer_columns)
                          ? default_columns()
                          : json_share(definition->printer_columns);
    json_t *schema = json_pack("{s:s, s:{s:{s:s}, s:{s:s}, s:{s:s}, s:O, s:o}}", "type", "object",
                               "properties", "apiVersion", "type", "string", "kind", "type",
                               "string", "metadata", "type", "object", "spec",
                               definition->spec_schema, "status", status_schema_for(definition));
    return json_pack("{s:s, s:b, s:b, s:{s:o}, s:{s:{}}, s:o}", "name", definition->version,
                     "served", true, "storage", true, "schema", "openAPIV3Schema", schema,
                     "subresources", "status", "additionalPrinterColumns", columns);
}

json_t *crd_for(const struct definition *definition, const char *plural)
{
    const json_t *given = json_at(definition->document, "spec.schema");
    AUTO_FREE char *singular = lower_case(definition->kind);
    AUTO_FREE char *usual_plural = crd_plural(definition->kind);
    plural = plural ?: usual_plural;

    json_t *names =
        json_pack("{s:s, s:s+, s:s, s:s, s:O*, s:O*}", "kind", definition->kind, "listKind",
                  definition->kind, "List", "plural", plural, "singular", singular, "shortNames",
                  json_at(given, "shortNames"), "categories", json_at(given, "categories"));
    json_t *crd =
        json_pack("{s:s, s:s, s:{s:s, s:s, s:o, s:[o]}}", "apiVersion", "apiextensions.k8s.io/v1",
                  "kind", "CustomResourceDefinition", "spec", "group", definition->group, "scope",
                  definition->is_cluster_scoped ? "Cluster" : "Namespaced", "names", names,
                  "versions", version_for(definition));
    json_put(crd, "metadata", json_deep_copy(json_object_get(given, "metadata")));
    json_put(crd, "metadata.name", json_sprintf("%s.%s", plural, definition->group));
    kube_set_metadata(crd, "labels", KRO_PREFIX "owned", json_string("true"));
    kube_set_metadata(crd, "labels", DEFINITION_NAME_LABEL, json_string(definition->name));
    kube_set_metadata(crd, "labels", DEFINITION_ID_LABEL,
                      json_share(json_at(definition->document, "metadata.uid")));
    return crd;
}

/* NULL where kro may infer no type: for an optional, a time or a free-form object. It also renames
 * or drops some fields of an object, so an object's fields are left open. */
static json_t *agreed_type(const json_t *inferred)
{
    enum cel_kind kind = cel_openapi_kind(inferred);
    if (kind == KIND_DYN || kind == KIND_TIMESTAMP || kind == KIND_DURATION ||
        json_object_get(inferred, OPTIONAL_TYPE_KEY) ||
        json_object_get(inferred, SCHEMA_KEEPS_UNKNOWN))
        return NULL;
    if (kind == KIND_MAP)
        return json_pack("{s:s, s:b}", "type", "object", SCHEMA_KEEPS_UNKNOWN, true);
    if (kind != KIND_LIST)
        return schema_structure(inferred);
    json_t *items = agreed_type(schema_items(inferred));
    return items ? json_pack("{s:s, s:o}", "type", "array", "items", items) : NULL;
}

void crd_narrow_for_kro(json_t *crd, const struct definition *definition)
{
    json_t *outputs = json_at(crd, CRD_SCHEMA ".properties.status.properties");
    const char *name;
    json_t *inferred;
    json_object_foreach (json_object_get(definition->output_types, "properties"), name, inferred) {
        if (text_equal(name, "state")) /* the controller writes it */
            continue;
        json_t *agreed = agreed_type(inferred);
        if (agreed)
            json_object_set_new(outputs, name, agreed);
        else
            json_object_del(outputs, name);
    }
}

/* Adds to `kept` the path of each property that it copies. */
static void keep_properties(json_t *wanted, const json_t *existing, struct buffer *path,
                            json_t *kept)
{
    size_t length = path->length;
    const char *name;
    json_t *schema;
    json_object_foreach (json_object_get(existing, "properties"), name, schema) {
        AUTO_BUFFER member = {0};
        buffer_add_text(&member, "properties");
        path_add_key(&member, name);
        buffer_printf(path, ".%s", member.data);
        if (json_at(wanted, member.data)) {
            keep_properties(json_at(wanted, member.data), schema, path, kept);
        } else if (text_equal(json_text_at(wanted, "type"), "object") &&
                   !json_at(wanted, "additionalProperties")) {
            json_put(wanted, member.data, json_incref(schema));
            json_strings_add(kept, path->data);
        }
        buffer_truncate(path, length);
    }
    for (struct words parts = {.rest = "items additionalProperties"}; words_next(&parts);) {
        buffer_printf(path, ".%s", parts.word);
        if (json_is_object(json_object_get(wanted, parts.word)))
            keep_properties(json_object_get(wanted, parts.word),
                            json_object_get(existing, parts.word), path, kept);
        buffer_truncate(path, length);
    }
}

void crd_keep_fields(json_t *wanted, const json_t *existing)
{
    json_auto_t *kept = json_array();
    AUTO_BUFFER path = {0};
    buffer_add_text(&path, CRD_SCHEMA);
    json_put(wanted, CRD_SCHEMA, json_deep_copy(json_at(wanted, CRD_SCHEMA)));
    keep_properties(json_at(wanted, CRD_SCHEMA), json_at(existing, CRD_SCHEMA), &path, kept);
    json_auto_t *sorted = json_strings_sorted(kept);
    AUTO_FREE char *text = json_canonical(sorted);
    if (!json_is_blank(kept))
        kube_set_metadata(wanted, "annotations", KEPT_FIELDS_ANNOTATION, json_string(text));
}

json_t *crd_without_kept_fields(const json_t *crd)
{
    json_t *bare = json_deep_copy(crd);
    json_auto_t *paths = json_loads(kube_annotation(crd, KEPT_FIELDS_ANNOTATION) ?: "[]", 0, NULL);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        if (path && path_is_within(path, CRD_SCHEMA) && json_at(bare, path))
            json_put(bare, path, NULL);
    }
    kube_set_metadata(bare, "annotations", KEPT_FIELDS_ANNOTATION, NULL);
    return bare;
}
