#include "aws/wire/codec.h"
#include "base/placeholder.h"
#include "base/text.h"

/* The only attribute in any API is S3's xsi:type. */
#define XSI_DECLARATION " xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\""

static void add_element(struct buffer *out, const char *name, const struct slot *slot,
                        const json_t *value);

static void add_escaped(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '&')
            buffer_add_text(out, "&amp;");
        else if (*text == '<')
            buffer_add_text(out, "&lt;");
        else if (*text == '>')
            buffer_add_text(out, "&gt;");
        else if (*text == '"')
            buffer_add_text(out, "&quot;");
        else if ((unsigned char)*text < ' ') /* or a parser would normalise line ends */
            buffer_printf(out, "&#%d;", *text);
        else
            buffer_add_char(out, *text);
    }
}

static void add_scalar(struct buffer *out, const struct slot *slot, const json_t *value)
{
    AUTO_FREE char *text = scalar_to_text(slot, value, TIMESTAMP_ISO8601);
    add_escaped(out, text);
}

static void add_attributes(struct buffer *out, const struct slot *slot, const json_t *value)
{
    for (size_t i = 0; i < slot->shape->member_count; i++) {
        struct slot member = slot_member(slot, i);
        const json_t *given = json_object_get(value, member.name);
        if (!given || !(member.flags & AWS_XML_ATTRIBUTE))
            continue;
        buffer_printf(out, XSI_DECLARATION " %s=\"", member.wire_name);
        add_scalar(out, &member, given);
        buffer_add_char(out, '"');
    }
}

static void add_items(struct buffer *out, const char *name, const struct slot *slot,
                      const json_t *list)
{
    struct slot element = slot_element(slot);
    for (size_t i = 0; i < json_array_size(list); i++)
        add_element(out, name, &element, json_array_get(list, i));
}

static void add_members(struct buffer *out, const struct slot *slot, const json_t *value)
{
    for (size_t i = 0; i < slot->shape->member_count; i++) {
        struct slot member = slot_member(slot, i);
        const json_t *given = json_object_get(value, member.name);
        if (!given || member.location != AWS_IN_BODY || (member.flags & AWS_XML_ATTRIBUTE))
            continue;
        if (member.flags & AWS_FLATTENED)
            add_items(out, member.wire_name, &member, given);
        else
            add_element(out, member.wire_name, &member, given);
    }
}

/* The generator refuses a map here, and no API has one. */
static void add_element(struct buffer *out, const char *name, const struct slot *slot,
                        const json_t *value)
{
    buffer_printf(out, "<%s", name);
    add_attributes(out, slot, value);
    buffer_add_char(out, '>');
    if (slot->shape->type == AWS_STRUCTURE)
        add_members(out, slot, value);
    else if (slot->shape->type == AWS_LIST)
        add_items(out, slot_element(slot).wire_name, slot, value);
    else
        add_scalar(out, slot, value);
    buffer_printf(out, "</%s>", name);
}

void xml_body_encode(const struct slot *slot, const json_t *value, const char *root,
                     const char *xml_namespace, struct buffer *body)
{
    buffer_printf(body, "<%s xmlns=\"%s\">", root, xml_namespace);
    add_members(body, slot, value);
    buffer_printf(body, "</%s>", root);
}

/* These two read the children of `parent` that have that name, or all of them for NULL. */
static json_t *decoded_list(const struct slot *slot, const struct xml_element *parent,
                            const char *name)
{
    struct slot element = slot_element(slot);
    json_t *list = json_array();
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct xml_element *child = &parent->children[i];
        json_t *item =
            !name || text_equal(child->name, name) ? xml_body_decode(&element, child) : NULL;
        if (item)
            json_array_append_new(list, item);
    }
    return list;
}

static json_t *decoded_map(const struct slot *slot, const struct xml_element *parent,
                           const char *name)
{
    struct slot element = slot_element(slot);
    json_t *map = json_object();
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct xml_element *entry = &parent->children[i];
        const struct xml_element *key = xml_child(entry, slot_member(slot, MAP_KEY).wire_name);
        const struct xml_element *value = xml_child(entry, element.wire_name);
        if ((name && !text_equal(entry->name, name)) || !key || !value ||
            placeholder_key_is_reserved(buffer_text(&key->text)))
            continue;
        json_t *decoded = xml_body_decode(&element, value);
        if (decoded)
            json_object_set_new(map, buffer_text(&key->text), decoded);
    }
    return map;
}

static json_t *decoded_member(const struct slot *member, const struct xml_element *parent)
{
    if (member->flags & AWS_XML_ATTRIBUTE) {
        const json_t *text = json_object_get(parent->attributes, xml_local_name(member->wire_name));
        return text ? scalar_from_text(member, json_string_value(text)) : NULL;
    }
    const struct xml_element *child = xml_child(parent, member->wire_name);
    if (!child)
        return NULL;
    if (!(member->flags & AWS_FLATTENED))
        return xml_body_decode(member, child);
    return member->shape->type == AWS_MAP ? decoded_map(member, parent, member->wire_name)
                                          : decoded_list(member, parent, member->wire_name);
}

static json_t *decoded_structure(const struct slot *slot, const struct xml_element *element)
{
    json_t *object = json_object();
    for (size_t i = 0; i < slot->shape->member_count; i++) {
        struct slot member = slot_member(slot, i);
        json_t *value = member.location == AWS_IN_BODY ? decoded_member(&member, element) : NULL;
        if (value)
            json_object_set_new(object, member.name, value);
    }
    return object;
}

json_t *xml_body_decode(const struct slot *slot, const struct xml_element *element)
{
    switch (slot->shape->type) {
    case AWS_STRUCTURE:
        return decoded_structure(slot, element);
    case AWS_LIST:
        return decoded_list(slot, element, NULL);
    case AWS_MAP:
        return decoded_map(slot, element, NULL);
    default:
        return scalar_from_text(slot, buffer_text(&element->text));
    }
}
