/* Imports the objects that are named by a type of Cloud Control. */
#include "aws/cloudcontrol/operations.h"
#include "aws/import/import.h"
#include "aws/import/parts.h"

/* Where people keep secrets although reads show them. */
#define PRIVATE "Environment EnvironmentVariables UserData ContainerDefinitions Value"

static bool read_subject(struct driver *driver, const char *subject, const struct cc_type **type,
                         struct object **ret, struct error *err)
{
    AUTO_FREE char *given = text_copy_part(subject, strcspn(subject, "/"));
    const char *identifier = subject + strlen(given) + (subject[strlen(given)] != 0);
    json_auto_t *kind = NULL;
    json_auto_t *place = NULL;
    if (!cc_describe_type(given, &kind, err))
        return false;
    *type = cc_type_of_manifest(kind);
    if (!*identifier)
        return error_set(err, ERROR_INVALID, "write it as %s/IDENTIFIER", (*type)->name);
    if (!driver->ops->locate(driver, &(*type)->kind, NULL, &(struct lifecycle){0}, NULL, &place,
                             err) ||
        !cc_read_identified(&(struct call){driver, &(*type)->kind, .place = place}, identifier, ret,
                            err))
        return false;
    return *ret || error_set(err, ERROR_ABSENT, "there is no %s \"%s\"", (*type)->name, identifier);
}

static bool has_node(const json_t *nodes, const char *id)
{
    for (size_t i = 0; i < json_array_size(nodes); i++)
        if (text_equal(json_text_at(json_array_get(nodes, i), "id"), id))
            return true;
    return false;
}

static char *free_id(const struct cc_type *type, const json_t *nodes)
{
    AUTO_FREE char *service =
        text_copy_part(type->kind.api_version, strcspn(type->kind.api_version, "."));
    char *id = text_format("%s%s", service, type->kind.name);
    for (int number = 2; has_node(nodes, id); number++) {
        free(id);
        id = text_format("%s%s%d", service, type->kind.name, number);
    }
    return id;
}

static json_t *make_node(const struct cc_type *type, const struct object *object, const char *id,
                         json_t *warnings)
{
    json_t *spec = json_object();
    const char *property;
    json_t *value;
    json_object_foreach (json_at(object->view, "spec"), property, value)
        if (!json_is_blank(value) && text_is_one_of(property, PRIVATE))
            json_array_append_new(
                warnings,
                json_sprintf("%s: spec.%s may hold a secret, so it is left out", id, property));
        else if (!json_is_blank(value))
            json_object_set(spec, property, value);
    for (size_t i = 0; i < json_array_size(type->write_only); i++)
        if (json_strings_have(json_at(type->source, "required"),
                              json_string_value(json_array_get(type->write_only, i))))
            json_array_append_new(
                warnings, json_sprintf("%s: no read gives spec.%s, which it needs", id,
                                       json_string_value(json_array_get(type->write_only, i))));

    AUTO_FREE char *fields = json_dumps(object->identity, 0);
    AUTO_FREE char *name = text_copy(id);
    text_make_lower(name);
    json_t *annotations = json_pack("{ss, so, ss*}", ANNOTATION_PREFIX "adoption-policy", "adopt",
                                    ANNOTATION_PREFIX "adoption-fields", import_literal(fields),
                                    ANNOTATION_PREFIX "deletion-policy",
                                    type->kind.traits & KIND_HOLDS_DATA ? "retain" : NULL);
    return json_pack("{ss, s{ss, ss, s{ss, so}, so}}", "id", id, "template", "apiVersion",
                     type->kind.api_version, "kind", type->kind.name, "metadata", "name", name,
                     "annotations", annotations, "spec", spec);
}

struct references {
    json_t *sources; /* {a ref or an ARN: {node, attribute}} */
    json_t *edges;   /* {node: [the nodes that it reads]} */
};

static bool leads_to(const struct references *linking, const char *from, const char *to)
{
    const json_t *next = json_object_get(linking->edges, from);
    for (size_t i = 0; i < json_array_size(next); i++)
        if (leads_to(linking, json_string_value(json_array_get(next, i)), to))
            return true;
    return text_equal(from, to);
}

static json_t *with_references(const struct references *linking, const char *id,
                               const json_t *value)
{
    if (json_is_string(value)) {
        const json_t *source = json_object_get(linking->sources, json_string_value(value));
        const char *node = json_text_at(source, "node");
        if (!node || leads_to(linking, node, id))
            return import_literal(json_string_value(value));
        json_strings_add(json_object_get(linking->edges, id), node);
        return json_sprintf("${%s.status.%s}", node, json_text_at(source, "attribute"));
    }
    json_t *copy = json_copy((json_t *)value);
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(copy, i, with_references(linking, id, json_array_get(value, i)));
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        json_object_set_new(copy, key, with_references(linking, id, member));
    return copy;
}

/* A name that the user chose is no proof of a link, as another value may have the same text. */
static void note_sources(const struct references *linking, const struct cc_type *type,
                         const struct object *object, const char *id)
{
    json_object_set_new(linking->edges, id, json_array());
    for (struct words attribute = {.rest = type->is_named_by_client ? "Arn" : "Arn ref"};
         words_next(&attribute);) {
        const char *text = json_text_at(json_at(object->view, "status"), attribute.word);
        if (text)
            json_object_set_new(linking->sources, text,
                                json_pack("{ss, ss}", "node", id, "attribute", attribute.word));
    }
}

bool aws_import_types(struct driver *driver, const json_t *subjects, json_t *nodes, json_t *errors,
                      json_t *warnings)
{
    json_auto_t *sources = json_object();
    json_auto_t *edges = json_object();
    const struct references linking = {sources, edges};
    size_t first = json_array_size(nodes);
    for (size_t i = 0; i < json_array_size(subjects); i++) {
        const struct cc_type *type;
        CLEANUP(object_free_at) struct object *object = NULL;
        struct error err;
        if (!read_subject(driver, json_string_value(json_array_get(subjects, i)), &type, &object,
                          &err)) {
            json_array_append_new(errors, error_to_json(&err));
            return false;
        }
        AUTO_FREE char *id = free_id(type, nodes);
        json_array_append_new(nodes, make_node(type, object, id, warnings));
        note_sources(&linking, type, object, id);
    }
    for (size_t i = first; i < json_array_size(nodes); i++) {
        json_t *node = json_array_get(nodes, i);
        json_put(
            node, "template.spec",
            with_references(&linking, json_text_at(node, "id"), json_at(node, "template.spec")));
    }
    return true;
}
