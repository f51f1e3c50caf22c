#include "aws/wire/codec.h"
#include "base/json.h"
#include "base/placeholder.h"

/* Encoding and decoding are one walk, which renames members and converts scalars. */
struct translation {
    bool is_encoding;
    const char *misfit; /* the first member that was a list where a mapping belongs, or the like */
};

static json_t *translated(struct translation *translation, const struct slot *slot,
                          const json_t *value);

static void set_unless_absent(json_t *object, const char *key, json_t *value)
{
    if (value)
        json_object_set_new(object, key, value);
}

static json_t *translated_structure(struct translation *translation, const struct slot *slot,
                                    const json_t *value)
{
    json_t *object = json_object();
    for (size_t i = 0; i < slot->shape->member_count; i++) {
        struct slot member = slot_member(slot, i);
        const char *from = translation->is_encoding ? member.name : member.wire_name;
        const char *to = translation->is_encoding ? member.wire_name : member.name;
        if (member.location == AWS_IN_BODY)
            set_unless_absent(object, to,
                              translated(translation, &member, json_object_get(value, from)));
    }
    return object;
}

/* A document is a map or a list of documents, to any depth. */
static struct slot element_of(const struct slot *slot)
{
    return slot->shape->type == AWS_DOCUMENT ? *slot : slot_element(slot);
}

static json_t *translated_map(struct translation *translation, const struct slot *slot,
                              const json_t *value)
{
    struct slot element = element_of(slot);
    json_t *object = json_object();
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        if (!placeholder_key_is_reserved(key))
            set_unless_absent(object, key, translated(translation, &element, member));
    return object;
}

static json_t *translated_list(struct translation *translation, const struct slot *slot,
                               const json_t *value)
{
    struct slot element = element_of(slot);
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(value); i++) {
        json_t *item = translated(translation, &element, json_array_get(value, i));
        if (item)
            json_array_append_new(list, item);
    }
    return list;
}

static json_t *translated_scalar(const struct translation *translation, const struct slot *slot,
                                 const json_t *value)
{
    if (translation->is_encoding && slot->shape->type != AWS_TIMESTAMP)
        return json_share(value);
    AUTO_FREE char *text = scalar_to_text(slot, value, TIMESTAMP_UNIX);
    if (!translation->is_encoding)
        return scalar_from_text(slot, text);
    json_t *seconds = json_loads(text, JSON_DECODE_ANY, NULL);
    return seconds ? seconds : json_string(text);
}

static json_t *translated(struct translation *translation, const struct slot *slot,
                          const json_t *value)
{
    enum aws_type type = slot->shape->type;
    if (json_is_object(value) && type == AWS_STRUCTURE)
        return translated_structure(translation, slot, value);
    if (json_is_object(value) && (type == AWS_MAP || type == AWS_DOCUMENT))
        return translated_map(translation, slot, value);
    if (json_is_array(value) && (type == AWS_LIST || type == AWS_DOCUMENT))
        return translated_list(translation, slot, value);
    if (type == AWS_DOCUMENT)
        return json_share(value);
    if (!value || json_is_null(value))
        return NULL;
    if (!slot->shape->member_count && type != AWS_STRUCTURE)
        return translated_scalar(translation, slot, value);

    if (!json_is_blank(value) && !translation->misfit)
        translation->misfit = slot->name;
    return NULL;
}

void json_body_encode(const struct slot *slot, const json_t *value, struct buffer *body)
{
    json_auto_t *document = translated(&(struct translation){.is_encoding = true}, slot, value);
    AUTO_FREE char *text = json_canonical(document);
    buffer_add_text(body, text);
}

bool json_body_decode(const struct slot *slot, const struct buffer *body, json_t **ret,
                      struct error *err)
{
    bool is_needed = body->length && slot->shape->member_count;
    json_auto_t *document =
        is_needed ? json_loadb(body->data, body->length, 0, NULL) : json_object();
    if (!json_is_object(document))
        return error_set(err, ERROR_UNCERTAIN, "the reply is not a JSON object");

    struct translation translation = {0};
    json_auto_t *output = translated(&translation, slot, document);
    /* Left out, a list that cannot be read would pass for an empty one. */
    if (translation.misfit)
        return error_set(err, ERROR_UNCERTAIN, "the reply's %s is malformed", translation.misfit);
    *ret = json_incref(output);
    return true;
}
