#include "kube/schema.h"

#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "kube/client.h"
#include "kube/cluster.h"
#include "kube/discovery.h"

#include <string.h>

#define REFERENCE_PREFIX "#/components/schemas/"
#define ANY_FIELDS "x-kubernetes-preserve-unknown-fields"
#define INT_OR_STRING "x-kubernetes-int-or-string"

struct conversion {
    const json_t *sources; /* by name */
    json_t *done;          /* by name, so that each is held once however often it is used */
};

static json_t *convert(struct conversion *conversion, const json_t *source);

static json_t *anything(void)
{
    return json_pack("{s:b}", ANY_FIELDS, true);
}

static json_t *convert_named(struct conversion *conversion, const char *name)
{
    if (!json_object_get(conversion->done, name)) {
        /* A schema that contains itself meets this in its place. */
        json_object_set_new(conversion->done, name, anything());
        json_object_set_new(conversion->done, name,
                            convert(conversion, json_object_get(conversion->sources, name)));
    }
    return json_incref(json_object_get(conversion->done, name));
}

static json_t *convert_properties(struct conversion *conversion, const json_t *source)
{
    json_t *properties = json_object();
    const char *name;
    json_t *property;
    json_object_foreach ((json_t *)source, name, property)
        json_object_set_new(properties, name, convert(conversion, property));
    return properties;
}

/* Constraints are left to the server, which knows its defaults and ratchets. */
static json_t *convert(struct conversion *conversion, const json_t *source)
{
    const char *reference = json_text_at(source, "$ref") ?: json_text_at(source, "allOf[0].$ref");
    if (text_starts_with(reference, REFERENCE_PREFIX))
        return convert_named(conversion, reference + strlen(REFERENCE_PREFIX));

    if (text_equal(json_text_at(source, "format"), "int-or-string") ||
        json_is_true(json_object_get(source, INT_OR_STRING)))
        return json_pack("{s:b}", INT_OR_STRING, true);
    const char *type = json_text_at(source, "type");
    if (!type)
        return anything();

    json_t *schema = json_pack("{s:s}", "type", type);
    const json_t *properties = json_object_get(source, "properties");
    const json_t *values = json_object_get(source, "additionalProperties");
    if (properties)
        json_put(schema, "properties", convert_properties(conversion, properties));
    if (values)
        json_put(schema, "additionalProperties", convert(conversion, values));
    if (text_equal(type, "array"))
        json_put(schema, "items", convert(conversion, json_object_get(source, "items")));
    if (json_is_true(json_object_get(source, ANY_FIELDS)) ||
        (text_equal(type, "object") && !properties && !values))
        json_put(schema, ANY_FIELDS, json_true());
    return schema;
}

static const char *kind_in(const json_t *source, const char *api_version)
{
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(source, "x-kubernetes-group-version-kind"), index, entry) {
        const char *group = json_text_at(entry, "group") ?: "";
        AUTO_FREE char *its_api_version =
            text_format("%s%s%s", group, *group ? "/" : "", json_text_at(entry, "version") ?: "");
        if (text_equal(its_api_version, api_version))
            return json_text_at(entry, "kind");
    }
    return NULL;
}

json_t *kube_schemas_from_openapi(const json_t *components, const char *api_version)
{
    json_auto_t *done = json_object();
    struct conversion conversion = {json_object_get(components, "schemas"), done};
    json_t *by_kind = json_object();
    const char *name;
    json_t *source;
    json_object_foreach ((json_t *)conversion.sources, name, source) {
        const char *kind = kind_in(source, api_version);
        if (kind)
            json_object_set_new(by_kind, kind, convert_named(&conversion, name));
    }
    return by_kind;
}

/* Most of a document describes its paths, and parsing those would triple the time and memory. */
static json_t *parse_components(const char *document)
{
    const char *member = strstr(document, "\"components\":{\"schemas\":");
    if (member)
        return json_loads(strchr(member, '{'), JSON_DISABLE_EOF_CHECK, NULL);
    json_auto_t *whole = json_loads(document, 0, NULL);
    return json_share(json_object_get(whole, "components"));
}

static bool fetch_schemas(void *context, const char *api_version, struct error *err)
{
    struct kube *kube = context;
    AUTO_FREE char *api_path = kube_api_path(api_version);
    AUTO_FREE char *path = text_format("/openapi/v3%s", api_path);
    struct kube_request request = {.path = path, .is_sent_once = true};
    AUTO_REPLY reply = {0};
    if (!kube_call_raw(kube, &request, &reply, err))
        return false;
    json_auto_t *components = parse_components(buffer_text(&reply.body));
    json_t *by_kind = kube_schemas_from_openapi(components, api_version);
    WITH_LOCK(&kube->schema_lock);
    json_object_set_new(kube->schemas, api_version, by_kind);
    return true;
}

/* Whether the API version's schemas are at hand. */
static bool recall(struct kube *kube, const char *api_version, const char *kind, json_t **ret)
{
    WITH_LOCK(&kube->schema_lock);
    const json_t *by_kind = json_object_get(kube->schemas, api_version);
    *ret = json_share(json_object_get(by_kind, kind));
    return by_kind != NULL;
}

json_t *kube_schema(struct kube *kube, const char *api_version, const char *kind)
{
    json_t *schema;
    struct error ignored;
    while (!recall(kube, api_version, kind, &schema))
        if (!single_flight_do(&kube->schema_fetches, api_version, fetch_schemas, kube, NULL,
                              &ignored))
            return NULL;
    return schema;
}
