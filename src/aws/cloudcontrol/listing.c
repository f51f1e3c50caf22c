/* The types, as reference material for people. */
#include "aws/cloudcontrol/operations.h"
#include "aws/cloudformation/dynamic_references.h"
#include "aws/driver/openapi.h"
#include "graph/twins.h"

#include <string.h>
#include <strings.h>

/* Some schemas are far larger written out than anyone could read. */
enum { DEEPEST_LISTED = 6 };

static json_t *list_type(const struct cc_type *type)
{
    json_t *key = json_array();
    for (size_t i = 0; i < json_array_size(type->key); i++)
        json_array_append_new(
            key, json_sprintf("spec.%s", json_string_value(json_array_get(type->key, i))));
    const char *api_version = type->kind.api_version;
    return json_pack("{ss, ss, ss#, ss, sb, sb, so, sO, ss, ss*}", "apiVersion", api_version,
                     "kind", type->kind.name, "service", api_version,
                     (int)strcspn(api_version, "."), "type", type->name, "holdsData",
                     (type->kind.traits & KIND_HOLDS_DATA) != 0, "markable", type->tags != NULL,
                     "key", key, "adoptionFields", type->identifier, "foundBy",
                     cc_type_found_by(type), "generatedName", type->kind.name_path);
}

json_t *cc_list_kinds(void)
{
    json_auto_t *names = cc_schema_names();
    json_t *kinds = json_array();
    const char *name;
    json_t *type;
    json_object_foreach (names, name, type)
        json_array_append_new(kinds, list_type(cc_type_named(name)));
    return kinds;
}

json_t *cc_type_names(void)
{
    json_auto_t *names = cc_schema_names();
    json_t *types = json_array();
    const char *name;
    json_t *type;
    json_object_foreach (names, name, type)
        json_array_append(types, type);
    return types;
}

char *cc_twin_of(const char *api_version, const char *kind)
{
    json_auto_t *names = cc_schema_names();
    const char *name;
    json_t *type;
    json_object_foreach (names, name, type) {
        AUTO_FREE char *own_version =
            text_format("%.*s" CC_GROUP_SUFFIX "/" CC_VERSION, (int)strcspn(name, "/"), name);
        if (kinds_are_twins(own_version, strchr(name, '/') + 1, api_version, kind))
            return text_copy(json_string_value(type));
    }
    return NULL;
}

bool cc_describe_type(const char *given, json_t **ret, struct error *err)
{
    json_auto_t *names = cc_schema_names();
    struct suggestion suggestion = {.word = given};
    const char *name;
    json_t *type;
    json_object_foreach (names, name, type) {
        suggestion_offer(&suggestion, json_string_value(type));
        if (strcasecmp(given, json_string_value(type)) == 0) {
            *ret = list_type(cc_type_named(name));
            return true;
        }
    }
    AUTO_FREE char *own_name = cc_name_of_type(given);
    json_auto_t *known = own_name ? cc_schema_load(own_name) : NULL;
    if (known)
        return error_set(err, ERROR_INVALID,
                         "Cloud Control cannot provision %s; only CloudFormation can", given);
    error_format(err, ERROR_INVALID, "unknown type \"%s\"", given);
    return suggestion.best
               ? error_hint(err, "did you mean %s?", suggestion.best)
               : error_hint(err, "stackctl kinds --all lists them, and --fetch gets a newer one");
}

static void describe_spec_field(const struct cc_type *type, const char *path, json_t *entry)
{
    static const struct {
        const char *name;
        unsigned trait;
    } FLAGS[] = {{"replaces", FIELD_FIXED},
                 {"mayReplace", FIELD_MAY_BE_FIXED},
                 {"writeOnly", FIELD_WRITE_ONLY},
                 {"secret", FIELD_SECRET}};
    for (size_t i = 0; i < type->kind.field_count; i++)
        for (size_t j = 0; path_is_within(path, type->kind.fields[i].path) && j < COUNT_OF(FLAGS);
             j++)
            if (type->kind.fields[i].traits & FLAGS[j].trait)
                json_put(entry, FLAGS[j].name, json_true());
}

static void list_field(const struct cc_type *type, const json_t *schema, const char *path,
                       unsigned depth, json_t *fields)
{
    AUTO_FREE char *type_name = openapi_type_name(schema);
    json_t *entry = json_pack("{ss, ss, sO*}", "path", path, "type", type_name, "values",
                              json_object_get(schema, "enum"));
    describe_spec_field(type, path, entry);
    json_array_append_new(fields, entry);

    const json_t *required = json_at(schema, "required") ?: json_at(schema, "items.required");
    const char *name;
    json_t *member;
    json_object_foreach (depth < DEEPEST_LISTED ? openapi_members(schema) : NULL, name, member) {
        AUTO_FREE char *inner = text_format("%s.%s", path, name);
        size_t index = json_array_size(fields);
        list_field(type, member, inner, depth + 1, fields);
        if (json_strings_have(required, name) && text_starts_with(path, "spec"))
            json_put(json_array_get(fields, index), "required", json_true());
    }
}

json_t *cc_list_fields(const char *api_version, const char *kind)
{
    const struct cc_type *type = cc_type_of_kind(api_version, kind);
    if (!type)
        return NULL;
    json_t *fields = json_array();
    list_field(type, json_at(type->schema, "properties.spec"), "spec", 0, fields);
    list_field(type, json_at(type->schema, "properties.status"), "status", 0, fields);
    return fields;
}

/* A read handler may list an action that writes, for a case that a plan never meets. */
static bool is_read(const char *action)
{
    const char *name = strchr(action, ':') ? strchr(action, ':') + 1 : action;
    for (struct words verb =
             {.rest =
                  "Describe Get List BatchGet BatchDescribe Search Lookup View Read Decrypt GET"};
         words_next(&verb);)
        if (strncasecmp(name, verb.word, strlen(verb.word)) == 0)
            return true;
    return false;
}

struct gathering {
    const char *prefix; /* of the type's own service, as in "ecs:" */
    bool only_reads;
    json_t *own;
    json_t *implied;
};

static void add_actions(const struct gathering *gathering, const json_t *actions)
{
    for (size_t i = 0; i < json_array_size(actions); i++) {
        const char *action = json_string_value(json_array_get(actions, i));
        if (action && strchr(action, ':') && (!gathering->only_reads || is_read(action)))
            json_strings_add(strncasecmp(action, gathering->prefix, strlen(gathering->prefix)) == 0
                                 ? gathering->own
                                 : gathering->implied,
                             action);
    }
}

static void add_handlers(const struct gathering *gathering, const struct cc_type *type,
                         const char *verbs)
{
    for (struct words verb = {.rest = verbs}; type && words_next(&verb);)
        add_actions(gathering,
                    json_object_get(json_object_get(json_at(type->source, "handlers"), verb.word),
                                    "permissions"));
}

json_t *cc_list_permissions(const json_t *template, bool only_reads)
{
    const struct cc_type *type = cc_type_of_manifest(template);
    if (!type)
        return NULL;
    const char *first = json_text_at(type->source, "handlers.read.permissions[0]") ?: "";
    AUTO_FREE char *prefix = text_copy_part(first, strcspn(first, ":") + (*first != 0));
    const struct gathering gathering = {prefix, only_reads, json_array(), json_array()};
    for (struct words each =
             {.rest = "CreateResource DeleteResource GetResource GetResourceRequestStatus "
                      "ListResourceRequests ListResources UpdateResource"};
         words_next(&each);) {
        AUTO_FREE char *action = text_format("cloudformation:%s", each.word);
        if (!only_reads || is_read(action))
            json_strings_add(gathering.own, action);
    }
    add_handlers(&gathering, type, only_reads ? "read list" : "create read update delete list");
    add_actions(&gathering, json_at(type->source, "tagging.permissions"));
    if (type->override->parent)
        add_handlers(&(struct gathering){prefix, true, gathering.own, gathering.implied},
                     cc_type_named(strchr(type->override->parent, '=') + 1), "read");
    dynamic_references_need(template, gathering.implied);
    json_auto_t *besides = only_reads ? NULL : cc_destroy_permissions(type, template);
    add_actions(&gathering, json_at(besides, "own"));
    add_actions(&gathering, json_at(besides, "implied"));
    return json_pack("{so, so}", "own", gathering.own, "implied", gathering.implied);
}
