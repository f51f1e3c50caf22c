#include "aws/cloudcontrol/type.h"

#include "base/json.h"
#include "base/lock.h"
#include "base/table.h"
#include "base/text.h"
#include "base/words.h"

#include <string.h>

/* Cloud Control forgets a client token after 36 hours. */
enum { TOKEN_LIFE_MS = 35 * 60 * 60 * 1000 };

/* From a JSON pointer, in which an asterisk stands for every element. */
static char *property_of(const char *pointer)
{
    AUTO_BUFFER property = {0};
    AUTO_FREE char *copy = text_copy(
        text_starts_with(pointer, "/properties/") ? pointer + strlen("/properties/") : pointer);
    char *rest = copy;
    for (const char *name; (name = strsep(&rest, "/"));)
        buffer_printf(&property, "%s%s", property.length && *name != '*' ? "." : "",
                      *name == '*' ? "[]" : name);
    return buffer_take(&property);
}

static json_t *properties_of(const json_t *source, const char *keyword)
{
    json_t *properties = json_array();
    const json_t *pointers = json_object_get(source, keyword);
    for (size_t i = 0; i < json_array_size(pointers); i++) {
        AUTO_FREE char *property =
            property_of(json_string_value(json_array_get(pointers, i)) ?: "");
        json_strings_add(properties, property);
    }
    return properties;
}

bool cc_is_within_any(const char *property, const json_t *properties)
{
    for (size_t i = 0; i < json_array_size(properties); i++)
        if (path_is_within(property, json_string_value(json_array_get(properties, i))))
            return true;
    return false;
}

static json_t *object_without(const json_t *properties, const json_t *left_out)
{
    json_t *kept = json_copy((json_t *)properties);
    for (size_t i = 0; i < json_array_size(left_out); i++)
        json_object_del(kept, json_string_value(json_array_get(left_out, i)));
    return json_pack("{ss, so}", "type", "object", "properties", kept);
}

static void describe_schema(struct cc_type *type)
{
    json_auto_t *properties = cc_convert_properties(type->source);
    json_t *spec = object_without(properties, type->read_only);
    json_t *required = json_array();
    const json_t *listed = json_object_get(type->source, "required");
    for (size_t i = 0; i < json_array_size(listed); i++)
        if (!json_strings_have(type->read_only, json_string_value(json_array_get(listed, i))))
            json_array_append(required, json_array_get(listed, i));
    json_put(spec, "required", required);
    json_t *status = object_without(properties, type->write_only);
    json_put(status, "properties.ref.type", json_string("string"));
    type->schema = json_pack("{ss, s{so, so}}", "type", "object", "properties", "spec", spec,
                             "status", status);
}

static bool is_list_of_pairs(const json_t *schema)
{
    const json_t *required = json_at(schema, "items.required");
    for (size_t i = 0; i < json_array_size(required); i++)
        if (!text_is_one_of(json_string_value(json_array_get(required, i)),
                            "Key Value PropagateAtLaunch"))
            return false;
    return json_at(schema, "items.properties.Key") && json_at(schema, "items.properties.Value");
}

/* An update is checked as a whole model, so it needs what is required, but may not send what is
 * fixed. No read can supply one that is also write-only. */
static bool can_update(const struct cc_type *type)
{
    const json_t *required = json_object_get(type->source, "required");
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *name = json_string_value(json_array_get(required, i));
        if (json_strings_have(type->write_only, name) && json_strings_have(type->fixed, name))
            return false;
    }
    return json_at(type->source, "handlers.update");
}

/* Marks change when an object is adopted, moved or retained, so tags that cannot are of no use. */
static void describe_tags(struct cc_type *type)
{
    const json_t *tagging = json_object_get(type->source, "tagging");
    char *property = property_of(json_text_at(tagging, "tagProperty") ?: "Tags");
    const json_t *schema =
        json_object_get(json_at(type->schema, "properties.spec.properties"), property);
    type->tags_are_map = text_equal(json_text_at(schema, "type"), "object") &&
                         !json_object_get(schema, "properties");
    type->tags_say_whether_to_propagate =
        json_strings_have(json_at(schema, "items.required"), "PropagateAtLaunch");
    if (json_is_false(json_at(tagging, "taggable")) ||
        json_is_false(json_at(tagging, "tagUpdatable")) || !can_update(type) ||
        cc_is_within_any(property, type->fixed) || cc_is_within_any(property, type->write_only) ||
        !(type->tags_are_map || is_list_of_pairs(schema))) {
        free(property);
        return;
    }
    type->tags = property;
    type->kind.tags_path = text_format("spec.%s", property);
}

static unsigned traits_of(const struct cc_type *type)
{
    unsigned traits = KIND_CREATE_IS_REPEATABLE | KIND_REWRITES_VALUES;
    if (!type->tags)
        traits |= KIND_UNMARKABLE;
    else if (!json_is_false(json_at(type->source, "tagging.tagOnCreate")))
        traits |= KIND_CREATE_MARKS | (type->is_named_by_client ? KIND_NAME_IS_IDENTITY : 0);
    if (!type->tags || !type->can_list)
        traits |= KIND_HAS_NO_SEARCH_BY_MARKS;
    if (type->override->holds_data)
        traits |= KIND_HOLDS_DATA;
    /* Where there is a key, that tells whether the two could exist at once. */
    if (json_is_blank(type->key) &&
        text_equal(json_text_at(type->source, "replacementStrategy"), "delete_then_create"))
        traits |= KIND_IS_REPLACED_OLD_FIRST;
    return traits;
}

/* Takes `source`. */
static struct cc_type *describe(const char *name, json_t *source)
{
    struct cc_type *type = NEW(struct cc_type);
    const char *slash = strchr(name, '/');
    *type = (struct cc_type){
        .kind = {.api_version =
                     text_format("%.*s" CC_GROUP_SUFFIX "/" CC_VERSION, (int)(slash - name), name),
                 .name = slash + 1,
                 .token_life_ms = TOKEN_LIFE_MS},
        .name = json_text_at(source, "typeName"),
        .override = cc_override_of(name),
        .source = source,
        .identifier = properties_of(source, "primaryIdentifier"),
        .key = json_array(),
        .read_only = properties_of(source, "readOnlyProperties"),
        .write_only = properties_of(source, "writeOnlyProperties"),
        .fixed = properties_of(source, "createOnlyProperties"),
        .conditionally_fixed = properties_of(source, "conditionalCreateOnlyProperties"),
        .is_named_by_client = true,
        .can_list = json_at(source, "handlers.list"),
    };
    for (size_t i = 0; i < json_array_size(type->identifier); i++) {
        const char *part = json_string_value(json_array_get(type->identifier, i));
        type->is_named_by_client &= !cc_is_within_any(part, type->read_only);
        json_strings_add(type->fixed, part);
    }
    describe_schema(type);
    describe_tags(type);
    cc_describe_fields(type);
    type->kind.traits = traits_of(type);
    return type;
}

const struct cc_type *cc_type_named(const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct table types;
    if (!name)
        return NULL;
    WITH_LOCK(&lock);
    struct cc_type *type = table_get(&types, name);
    json_t *source = type ? NULL : cc_schema_load(name);
    if (json_is_object(source)) {
        char *kept_name = text_copy(name);
        type = describe(kept_name, source);
        table_put(&types, kept_name, type);
    }
    return type;
}

const struct cc_type *cc_type_of_kind(const char *api_version, const char *kind)
{
    AUTO_FREE char *name = cc_name_of_kind(api_version, kind);
    return cc_type_named(name);
}

const struct cc_type *cc_type_of_manifest(const json_t *manifest)
{
    return cc_type_of_kind(json_text_at(manifest, "apiVersion"), json_text_at(manifest, "kind"));
}

const char *cc_type_found_by(const struct cc_type *type)
{
    if (!json_is_blank(type->key))
        return type->tags ? "key and marks" : "key";
    return type->kind.traits & KIND_HAS_NO_SEARCH_BY_MARKS ? "nothing" : "marks";
}
