/* From values to documents, as their authors meant them. */
#include "base/json.h"
#include "graph/compile/internal.h"
#include "graph/lifecycle.h"
#include "graph/manifest.h"

#include <ctype.h>
#include <string.h>

#define FORMAT_VERSION "v1alpha1"

static void report_missing(const json_t *value, const char *wanted, struct reporter reporter)
{
    struct suggestion suggestion = {.word = wanted};
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        if (!text_equal(key, wanted))
            suggestion_offer(&suggestion, key);
    AUTO_FREE char *hint =
        suggestion.best ? text_format("is \"%s\" a typo for it?", suggestion.best) : NULL;
    report_text(reporter, "", hint, "every manifest needs %s, as a string", wanted);
}

/* It may hold letters, digits and `marks`. */
static bool check_type_field(const json_t *value, const char *key, const char *marks,
                             const char *hint, struct reporter reporter)
{
    const char *text = json_text_at(value, key);
    if (!text || !*text) {
        report_missing(value, key, reporter);
        return false;
    }
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(marks, *at)) {
            report_text(reporter, key, hint, "\"%.80s\" cannot be a manifest's %s", text, key);
            return false;
        }
    return true;
}

bool check_type_fields(const json_t *value, struct reporter reporter)
{
    return check_type_field(value, "apiVersion", "-./", "write GROUP/VERSION, as in apps/v1",
                            reporter) &&
           check_type_field(value, "kind", "-", "use ASCII letters and digits, as in ConfigMap",
                            reporter);
}

static enum document_role role_of(const json_t *value)
{
    if (manifest_is(value, STACKCTL_GROUP, "ResourceGraph"))
        return DOCUMENT_RESOURCE_GRAPH;
    if (manifest_is(value, STACKCTL_GROUP, "StackPolicy"))
        return DOCUMENT_POLICY;
    if (manifest_is(value, KRO_GROUP, "ResourceGraphDefinition"))
        return DOCUMENT_DEFINITION;
    const json_t *local = manifest_annotation(value, "config.kubernetes.io/local-config");
    if (json_is_true(local) || text_equal(json_string_value(local), "true"))
        return DOCUMENT_LOCAL;
    return manifest_is(value, CRD_GROUP, "CustomResourceDefinition") ? DOCUMENT_CRD
                                                                     : DOCUMENT_OTHER;
}

/* Leaves out what a server adds, so that the output of `kubectl get` reads as its source did. */
static json_t *cleaned(const json_t *value)
{
    if (!json_is_object(json_object_get(value, "metadata")))
        return json_share(value);
    json_t *copy = manifest_editable(value);
    json_t *metadata = json_object_get(copy, "metadata");
    json_t *annotations = json_object_get(metadata, "annotations");
    bool is_exported = json_object_get(metadata, "resourceVersion");
    size_t annotation_count = json_object_size(annotations);

    json_object_del(copy, "status");
    json_object_del(metadata, "managedFields");
    json_object_del(annotations, "kubectl.kubernetes.io/last-applied-configuration");
    const char *key;
    json_t *member;
    void *next;
    json_object_foreach_safe (annotations, next, key, member)
        if (is_exported && lifecycle_is_mark(key))
            json_object_del(annotations, key);
    if (annotation_count && !json_object_size(annotations))
        json_object_del(metadata, "annotations");
    return copy;
}

static bool check_version(const json_t *value, enum document_role role, struct reporter reporter)
{
    const char *kind = json_text_at(value, "kind");
    const char *wanted = role == DOCUMENT_DEFINITION       ? KRO_GROUP "/" FORMAT_VERSION
                         : role == DOCUMENT_RESOURCE_GRAPH ? STACKCTL_GROUP "/" FORMAT_VERSION
                                                           : NULL;
    if (!wanted || text_equal(json_text_at(value, "apiVersion"), wanted))
        return true;
    report_text(reporter, "apiVersion", NULL, "a %s must be %s", kind, wanted);
    return false;
}

static bool is_list(const json_t *value)
{
    return text_ends_with(json_text_at(value, "kind"), "List") && !json_object_get(value, "spec") &&
           json_object_get(value, "items");
}

void documents_add(const json_t *value, struct origin origin, struct document **documents,
                   size_t *count, struct diagnostics *diagnostics)
{
    struct reporter reporter = {diagnostics, origin, NULL};
    if (json_is_array(value) || is_list(value)) {
        const json_t *items = is_list(value) ? json_object_get(value, "items") : value;
        origin = is_list(value) ? origin_member(origin, "items") : origin;
        if (!json_is_array(items) && !json_is_null(items))
            report_text(reporter, "items", NULL, "must be a list of manifests");
        for (size_t i = 0; i < json_array_size(items); i++)
            documents_add(json_array_get(items, i), origin_element(origin, i), documents, count,
                          diagnostics);
    } else if (!json_is_object(value)) {
        report_text(reporter, "", NULL, "expected a manifest: a mapping with apiVersion and kind");
    } else if (check_type_fields(value, reporter) &&
               check_version(value, role_of(value), reporter)) {
        *APPEND(*documents, *count) =
            (struct document){cleaned(value), origin, role_of(value), NULL};
    }
}
