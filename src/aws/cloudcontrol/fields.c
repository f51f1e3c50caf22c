/* The engine's description of a type's fields. */
#include "aws/cloudcontrol/model.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/schema/rule.h"
#include "resource/meaning.h"

#include <string.h>
#include <sys/param.h>

enum { USUAL_NAME_LIMIT = 32 };

static struct field *field_at(struct cc_type *type, const char *property)
{
    AUTO_BUFFER path = {0};
    buffer_add_text(&path, "spec.");
    for (const char *at = property; *at; at++)
        if (*at != '[' && *at != ']')
            buffer_add_char(&path, *at);
    struct field *fields = (struct field *)type->kind.fields;
    struct field *field = (struct field *)kind_field(&type->kind, path.data);
    if (!field) {
        field = APPEND(fields, type->kind.field_count);
        *field = (struct field){.path = buffer_take(&path)};
        type->kind.fields = fields;
    }
    return field;
}

/* Whether one of `properties` lies below `property`, and outside any list if `is_direct`. */
static bool has_any_below(const char *property, const json_t *properties, bool is_direct)
{
    for (size_t i = 0; i < json_array_size(properties); i++) {
        const char *other = json_string_value(json_array_get(properties, i));
        if (!text_equal(other, property) && path_is_within(other, property) &&
            !(is_direct && other[strlen(property)] != '.'))
            return true;
    }
    return false;
}

/* AWS lists every attribute, those at their defaults too. */
static bool has_attributes(const json_t *want, const json_t *have)
{
    json_auto_t *wanted = cc_tags_to_map(want);
    json_auto_t *had = cc_tags_to_map(have);
    return meaning_is_met(&(struct kind){0}, "", 0, wanted, had);
}

/* A property is written whole, as CloudFormation does, unless only a part of it is fixed. */
static void describe_members(struct cc_type *type, const char *parent, const json_t *schema)
{
    const char *name;
    json_t *member;
    json_object_foreach (json_object_get(schema, "properties"), name, member) {
        AUTO_FREE char *property = parent ? text_format("%s.%s", parent, name) : text_copy(name);
        unsigned traits = text_ends_with(name, "Version") ? FIELD_VERSION : 0;
        if (cc_is_within_any(property, type->fixed) || !json_at(type->source, "handlers.update"))
            traits |= FIELD_FIXED | FIELD_WHOLE;
        else if (text_equal(property, type->tags))
            traits = FIELD_MAP;
        else if (has_any_below(property, type->fixed, true) &&
                 json_object_get(member, "properties"))
            describe_members(type, property, member);
        else
            traits |= FIELD_WHOLE | FIELD_REMOVABLE | FIELD_EMPTY_IS_SET;

        if ((traits & FIELD_REMOVABLE) &&
            (cc_is_within_any(property, type->conditionally_fixed) ||
             has_any_below(property, type->conditionally_fixed, false) ||
             has_any_below(property, type->fixed, false)))
            traits |= FIELD_MAY_BE_FIXED;
        struct field *field = field_at(type, property);
        field->traits |= traits;
        if (text_ends_with(name, "Attributes") && json_at(member, "items.properties.Key"))
            field->is_met = has_attributes;
    }
}

/* No schema says which values are secret. Those that AWS never shows, and that are named so, are.
 */
static bool is_named_as_secret(const char *property)
{
    for (struct words ending = {.rest = "Password password Passphrase Secret SecretString "
                                        "SecretKey SecretAccessKey Token "
                                        "PrivateKey ApiKey AuthKey Credential PreSharedKey"};
         words_next(&ending);)
        if (text_ends_with(property, ending.word))
            return !text_ends_with(property, "GenerateSecretString");
    return false;
}

static const json_t *schema_of(const struct cc_type *type, const char *property)
{
    const json_t *schema = json_at(type->schema, "properties.spec");
    AUTO_FREE char *copy = text_copy(property);
    char *rest = copy;
    for (char *name; (name = strsep(&rest, ".["));)
        schema = *name == ']' ? json_object_get(schema, "items")
                              : json_object_get(json_object_get(schema, "properties"), name);
    return schema;
}

static void describe_write_only(struct cc_type *type)
{
    for (size_t i = 0; i < json_array_size(type->write_only); i++) {
        const char *property = json_string_value(json_array_get(type->write_only, i));
        const json_t *schema = schema_of(type, property);
        if (!schema)
            continue;
        bool is_secret =
            is_named_as_secret(property) && text_equal(json_text_at(schema, "type"), "string");
        field_at(type, property)->traits |= FIELD_WRITE_ONLY | (is_secret ? FIELD_SECRET : 0);
    }
}

/* As in Name, QueueName for a Queue, GroupName for a SecurityGroup, or DBClusterIdentifier. */
static bool is_its_name(const struct cc_type *type, const char *property)
{
    bool is_identifier = json_strings_have(type->identifier, property);
    for (struct words ending = {.rest = is_identifier ? "Name Identifier Id" : "Name Identifier"};
         words_next(&ending);) {
        if (!text_ends_with(property, ending.word))
            continue;
        AUTO_FREE char *stem = text_copy_part(property, strlen(property) - strlen(ending.word));
        if (text_ends_with(type->kind.name, stem) && (*stem || text_equal(ending.word, "Name")))
            return true;
    }
    return false;
}

static bool allows(const json_t *source, const char *name)
{
    const char *pattern = json_text_at(source, "pattern");
    json_auto_t *text = json_string(name);
    bool matches = true;
    return !pattern || !pattern_test(pattern, text, &matches, &(struct error){0}) || matches;
}

/* As CloudFormation does, only a name that may be left out is generated. */
static void describe_name(struct cc_type *type, const char *property, const json_t *source)
{
    const char *separator = allows(source, "web-a-1a2b3c4d")   ? "-"
                            : allows(source, "web_a_1a2b3c4d") ? "_"
                            : allows(source, "weba1a2b3c4d")   ? ""
                                                               : NULL;
    if (!separator || json_strings_have(json_object_get(type->source, "required"), property))
        return;
    json_int_t limit = json_integer_value(json_object_get(source, "maxLength"));
    type->kind.name_path = field_at(type, property)->path;
    type->kind.name_limit =
        limit > 0 ? (size_t)MIN(limit, 2 * USUAL_NAME_LIMIT - 1) : USUAL_NAME_LIMIT;
    type->kind.name_separator = separator;
}

static void describe_key(struct cc_type *type, const char *name)
{
    for (struct words part = {.rest = type->override->key}; words_next(&part);)
        json_strings_add(type->key, part.word);
    if (type->override->key || !(type->is_named_by_client || (name && type->can_list)))
        return;

    /* A name is unique under its parents. */
    for (size_t i = 0; i < json_array_size(type->identifier); i++) {
        const char *part = json_string_value(json_array_get(type->identifier, i));
        if (!json_strings_have(type->read_only, part))
            json_strings_add(type->key, part);
    }
    if (type->is_named_by_client)
        return;
    json_strings_add(type->key, name);
    const char *parent;
    json_t *schema;
    json_object_foreach (json_at(type->source, "handlers.list.handlerSchema.properties"), parent,
                         schema)
        if (json_strings_have(type->fixed, parent) && !json_strings_have(type->read_only, parent))
            json_strings_add(type->key, parent);
}

void cc_describe_fields(struct cc_type *type)
{
    const json_t *spec = json_at(type->schema, "properties.spec");
    describe_members(type, NULL, spec);
    describe_write_only(type);

    const char *name = NULL;
    const char *property;
    json_t *schema;
    json_object_foreach (json_object_get(spec, "properties"), property, schema)
        if (json_strings_have(type->fixed, property) &&
            !json_strings_have(type->write_only, property) &&
            text_equal(json_text_at(schema, "type"), "string") &&
            !json_object_get(schema, "enum") && is_its_name(type, property) &&
            (!name || json_strings_have(type->identifier, property) ||
             text_equal(property, "Name")))
            name = property;
    if (name)
        describe_name(type, name,
                      json_object_get(json_object_get(type->source, "properties"), name));
    describe_key(type, name);
    type->name_property = name;
}
