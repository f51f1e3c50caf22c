#include "controller/crd.h"

#include "base/json.h"
#include "base/text.h"

#include <string.h>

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

static json_t *column(const char *name, const char *type, const char *path)
{
    return json_pack("{s:s, s:s, s:s}", "name", name, "type", type, "jsonPath", path);
}

static json_t *version_for(const struct definition *definition)
{
    json_t *columns = json_is_blank(definition->printer_columns)
                          ? json_pack("[o, o, o]", column("State", "string", ".status.state"),
                                      column("Ready", "string",
                                             ".status.conditions[?(@.type==\"Ready\")].status"),
                                      column("Age", "date", ".metadata.creationTimestamp"))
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
