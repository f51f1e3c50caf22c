#include "aws/cloudcontrol/model.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "base/words.h"
#include "resource/meaning.h"

#include <string.h>

static json_t *without_nulls(const json_t *value)
{
    if (!json_is_object(value) && !json_is_array(value))
        return json_share(value);
    json_t *copy = json_is_array(value) ? json_array() : json_object();
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_is_null(json_array_get(value, i)))
            json_array_append_new(copy, without_nulls(json_array_get(value, i)));
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        if (!json_is_null(member))
            json_object_set_new(copy, key, without_nulls(member));
    return copy;
}

json_t *cc_fields_of(const struct cc_type *type, const json_t *spec)
{
    json_t *fields = json_is_object(spec) ? without_nulls(spec) : json_object();
    if (type->tags && !unknown_source(fields))
        json_put(fields, type->tags, cc_tags_to_map(json_object_get(fields, type->tags)));
    return json_pack("{so}", "spec", fields);
}

json_t *cc_model_of(const struct cc_type *type, const json_t *fields, const json_t *marks)
{
    json_t *model = without_nulls(json_at(fields, "spec")) ?: json_object();
    if (type->tags && (marks || json_object_get(model, type->tags)))
        json_put(model, type->tags,
                 cc_tags_from_map(type, json_object_get(model, type->tags), marks));
    return model;
}

static const char *part_at(const json_t *parts, size_t index)
{
    return json_string_value(json_array_get(parts, index));
}

static const json_t *value_of(const json_t *values, const char *property)
{
    const json_t *value = json_object_get(values, property) ?: json_at(values, property);
    return json_is_blank(value) ? NULL : value;
}

static char *text_of(const json_t *value)
{
    return json_is_string(value) ? text_copy(json_string_value(value)) : json_canonical(value);
}

json_t *cc_key_of(const struct cc_type *type, const json_t *spec)
{
    if (unknown_source(spec))
        return json_is_blank(type->key) ? NULL : json_share(spec);
    json_auto_t *key = json_object();
    for (size_t i = 0; i < json_array_size(type->key); i++)
        json_object_set(key, part_at(type->key, i),
                        (json_t *)value_of(spec, part_at(type->key, i)));
    json_auto_t *identity = cc_identity_in(type, key);
    /* With a part missing, the rest could be another object's too. A checked key allows for that.
     */
    bool is_enough = type->override->key
                         ? json_object_get(key, part_at(type->key, 0)) &&
                               (json_object_size(key) > 1 || json_array_size(type->key) == 1 ||
                                type->name_property || type->kind.name_path)
                     : type->name_property ? json_object_get(key, type->name_property) &&
                                                 (type->can_list || identity || unknown_within(key))
                                           : json_object_size(key) == json_array_size(type->key);
    return is_enough && !json_is_blank(key) ? TAKE(key) : NULL;
}

/* What AWS shows for a part of a key that was left out. */
static bool is_unset(const json_t *value)
{
    return !value || json_integer_value(value) == -1 ||
           text_equal(json_string_value(value), "default");
}

static bool is_met(const struct cc_type *type, const char *property, const json_t *want,
                   const json_t *have)
{
    /* Names that differ in case are other names, unless AWS has put them in lower case. */
    AUTO_FREE char *lower = json_is_string(want) ? text_of(want) : NULL;
    if (lower && json_is_string(have) && strcasecmp(lower, json_string_value(have)) == 0) {
        text_make_lower(lower);
        return json_same(want, have) || text_equal(lower, json_string_value(have));
    }
    return meaning_is_met(&type->kind, property, FIELD_LOOSE, want, have);
}

bool cc_has_key(const struct cc_type *type, const json_t *model, const json_t *key,
                const json_t *parents)
{
    for (size_t i = 0; i < json_array_size(type->key); i++) {
        const char *part = part_at(type->key, i);
        const json_t *want = json_object_get(key, part);
        const json_t *have = value_of(model, part);
        if (json_object_get(parents, part) && !have)
            continue;
        bool is_default_vpc = !want && text_equal(part, "VpcId");
        if (want ? !(is_met(type, part, want, have) || (is_unset(want) && is_unset(have)))
                 : type->override->key && !is_unset(have) && !is_default_vpc)
            return false;
    }
    return true;
}

json_t *cc_identity_in(const struct cc_type *type, const json_t *values)
{
    json_auto_t *identity = json_object();
    for (size_t i = 0; i < json_array_size(type->identifier); i++) {
        const json_t *value = value_of(values, part_at(type->identifier, i));
        if (!value || json_is_object(value))
            return NULL;
        AUTO_FREE char *text = text_of(value);
        json_object_set_new(identity, part_at(type->identifier, i), json_string(text));
    }
    return TAKE(identity);
}

json_t *cc_identity_parse(const struct cc_type *type, const char *identifier)
{
    size_t count = json_array_size(type->identifier);
    json_auto_t *given = json_loads(identifier, 0, NULL);
    json_auto_t *identity = cc_identity_in(type, given);
    if (identity)
        return TAKE(identity);

    identity = json_object();
    AUTO_FREE char *copy = text_copy(identifier);
    char *rest = copy;
    for (size_t i = 0; i < count && rest; i++)
        json_object_set_new(identity, part_at(type->identifier, i),
                            json_string(strsep(&rest, count > 1 ? "|" : "")));
    return !rest && json_object_size(identity) == count ? TAKE(identity) : NULL;
}

/* A record may be older than the schema, so its identity is sent with the names that it has. */
char *cc_identifier_of(const struct cc_type *type, const json_t *identity)
{
    const char *only = json_string_value(json_object_get(identity, part_at(type->identifier, 0)));
    if (only && json_object_size(identity) == 1 && json_array_size(type->identifier) == 1)
        return text_copy(only);
    json_auto_t *nested = json_object();
    const char *part;
    json_t *value;
    json_object_foreach ((json_t *)identity, part, value)
        json_put(nested, part, json_share(value));
    return json_dumps(nested, JSON_COMPACT);
}

char *cc_id_of(const struct cc_type *type, const json_t *identity)
{
    json_auto_t *parts = json_array();
    for (size_t i = 0; i < json_array_size(type->identifier); i++)
        json_array_append(parts, json_object_get(identity, part_at(type->identifier, i)));
    return json_is_blank(parts) ? json_canonical(identity) : json_strings_join(parts, "|");
}

static json_t *ref_of(const struct cc_type *type, const struct object *object, const json_t *model)
{
    json_auto_t *parts = json_array();
    for (struct words part = {.rest = type->override->ref}; words_next(&part);) {
        const json_t *value =
            value_of(model, part.word) ?: json_object_get(object->identity, part.word);
        AUTO_FREE char *text = value ? text_of(value) : NULL;
        if (text && !(text_equal(part.word, "EventBusName") && is_unset(value)))
            json_array_append_new(parts, json_string(text));
    }
    AUTO_FREE char *joined = json_strings_join(parts, "|");
    return json_string(*joined ? joined : object->id);
}

/* AWS may give an ARN for a name, and the engine compares keys exactly. */
static json_t *key_as_wanted(const struct cc_type *type, const json_t *model, const json_t *managed)
{
    json_auto_t *wanted = cc_key_of(type, json_at(managed, "spec"));
    return wanted && !unknown_within(wanted) && cc_has_key(type, model, wanted, wanted)
               ? TAKE(wanted)
               : cc_key_of(type, model);
}

struct object *cc_object_of(const struct cc_type *type, const json_t *identity, const json_t *model,
                            const json_t *managed)
{
    struct object *object = NEW(struct object);
    object->identity = json_share(identity);
    object->id = cc_id_of(type, identity);
    object->key = key_as_wanted(type, model, managed);
    object->memo = json_share(model);
    object->fields = cc_fields_of(type, model);
    if (type->tags)
        object->marks = cc_take_marks(json_at(object->fields, type->kind.tags_path));

    json_t *status = cc_model_of(type, object->fields, NULL);
    json_t *spec = json_copy(status);
    for (size_t i = 0; i < json_array_size(type->read_only); i++)
        json_object_del(spec, part_at(type->read_only, i));
    json_object_set_new(status, "ref", ref_of(type, object, model));
    object->view = json_pack("{so, so}", "spec", spec, "status", status);
    return object;
}
