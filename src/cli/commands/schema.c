#include "graph/schema/schema.h"
#include "base/embed.h"
#include "base/json.h"
#include "cli/invocation.h"
#include "cli/services.h"
#include "cli/view/values.h"
#include "graph/policy_fields.h"

#define HOLDS_EXPRESSION "\\$\\{"

EMBED_TEXT(schema_outline, "src/cli/commands/schema.json");

/* An expression may stand for a value of any type, and may supply what is required. */
static json_t *allow_expressions(const json_t *openapi)
{
    json_t *schema = json_object();
    const char *type = json_text_at(openapi, "type");
    if (value_is(openapi, "type", "string"))
        json_put(schema, "type", json_pack("[s, s]", type, "null"));
    else if (type)
        json_object_update_new(schema, json_pack("{s:[s, s, s], s:s}", "type", type, "string",
                                                 "null", "pattern", HOLDS_EXPRESSION));
    json_object_set(schema, "examples", json_object_get(openapi, "enum"));

    static const char *const parts[] = {"items", "additionalProperties"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (json_is_object(json_object_get(openapi, parts[i])))
            json_put(schema, parts[i], allow_expressions(json_object_get(openapi, parts[i])));

    json_t *members = json_object_get(openapi, "properties");
    if (json_is_blank(members))
        return schema;
    json_t *properties = json_object();
    const char *name;
    json_t *member;
    json_object_foreach (members, name, member)
        json_object_set_new(properties, name, allow_expressions(member));
    json_put(schema, "properties", properties);
    json_put(schema, "additionalProperties",
             json_boolean(json_object_get(openapi, SCHEMA_KEEPS_UNKNOWN)));
    return schema;
}

static void add_kind(json_t *manifest, const char *api_version, const char *kind)
{
    const struct catalog *catalog = &services_offline_registry(NULL)->catalog;
    json_auto_t *openapi = catalog->schema(catalog->context, api_version, kind);
    json_t *rule = json_object();
    json_put(rule, "if.required", json_pack("[s, s]", "apiVersion", "kind"));
    json_put(rule, "if.properties.apiVersion.const", json_string(api_version));
    json_put(rule, "if.properties.kind.const", json_string(kind));
    json_put(rule, "then.properties.spec", allow_expressions(json_at(openapi, "properties.spec")));

    const char *name;
    json_t *field;
    json_object_foreach (json_at(rule, "then.properties.spec.properties"), name, field) {
        json_t *text = json_is_object(json_at(field, "additionalProperties"))
                           ? json_at(field, "additionalProperties")
                           : field;
        if (field_takes_policy(name))
            json_strings_add(json_at(text, "type"), "object");
    }

    json_array_append_new(json_object_get(manifest, "allOf"), rule);
    json_strings_add(json_at(manifest, "properties.apiVersion.examples"), api_version);
    json_strings_add(json_at(manifest, "properties.kind.examples"), kind);
}

static bool run(struct invocation *invocation)
{
    invocation->bare = json_loads(schema_outline, 0, NULL);
    json_auto_t *kinds = registry_list_kinds(services_offline_registry(NULL),
                                             arguments_has(&invocation->arguments, FLAG_ALL));
    size_t index;
    json_t *kind;
    json_array_foreach (kinds, index, kind)
        add_kind(json_at(invocation->bare, "definitions.manifest"), value_text(kind, "apiVersion"),
                 value_text(kind, "kind"));
    if (invocation_wants(invocation, "text"))
        value_write_json(&invocation->out, invocation->bare);
    return true;
}

const struct command schema_command = {
    .name = "schema",
    .summary = "Print JSON Schema for editors",
    .description =
        "Prints a JSON Schema of graphs, policies and the AWS kinds. An editor that uses "
        "yaml-language-server finds it by a first line such as: "
        "# yaml-language-server: $schema=stackctl.schema.json",
    .examples = "stackctl schema > stackctl.schema.json",
    .flags = TAKES(ALL),
    .run = run,
};
