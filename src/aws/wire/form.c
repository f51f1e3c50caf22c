/* The requests of the query protocol and of EC2's dialect: Tags.member.1.Key=a&... */
#include "aws/wire/codec.h"
#include "base/text.h"
#include "net/url.h"

static void add_value(struct buffer *form, const char *name, const struct slot *slot,
                      const json_t *value);

static void add_structure(struct buffer *form, const char *name, const struct slot *slot,
                          const json_t *value)
{
    for (size_t i = 0; i < slot->shape->member_count; i++) {
        struct slot member = slot_member(slot, i);
        const json_t *given = json_object_get(value, member.name);
        if (!given)
            continue;
        AUTO_FREE char *inner = text_format("%s%s%s", name, *name ? "." : "", member.wire_name);
        add_value(form, inner, &member, given);
    }
}

static void add_list(struct buffer *form, const char *name, const struct slot *slot,
                     const json_t *list)
{
    bool is_ec2 = slot->service->protocol == AWS_EC2;
    if (!json_array_size(list) && !is_ec2)
        url_add_parameter(form, name, "");

    struct slot element = slot_element(slot);
    bool is_flat = is_ec2 || (slot->flags & AWS_FLATTENED);
    for (size_t i = 0; i < json_array_size(list); i++) {
        AUTO_FREE char *inner = is_flat ? text_format("%s.%zu", name, i + 1)
                                        : text_format("%s.%s.%zu", name, element.wire_name, i + 1);
        add_value(form, inner, &element, json_array_get(list, i));
    }
}

static void add_map(struct buffer *form, const char *name, const struct slot *slot,
                    const json_t *map)
{
    const char *wrapper = slot->flags & AWS_FLATTENED ? "" : ".entry";
    struct slot element = slot_element(slot);
    size_t number = 0;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)map, key, value) {
        AUTO_FREE char *entry = text_format("%s%s.%zu", name, wrapper, ++number);
        AUTO_FREE char *key_name =
            text_format("%s.%s", entry, slot_member(slot, MAP_KEY).wire_name);
        AUTO_FREE char *value_name = text_format("%s.%s", entry, element.wire_name);
        url_add_parameter(form, key_name, key);
        add_value(form, value_name, &element, value);
    }
}

static void add_value(struct buffer *form, const char *name, const struct slot *slot,
                      const json_t *value)
{
    if (slot->shape->type == AWS_STRUCTURE) {
        add_structure(form, name, slot, value);
    } else if (slot->shape->type == AWS_LIST) {
        add_list(form, name, slot, value);
    } else if (slot->shape->type == AWS_MAP) {
        add_map(form, name, slot, value);
    } else {
        AUTO_FREE char *text = scalar_to_text(slot, value, TIMESTAMP_ISO8601);
        url_add_parameter(form, name, text);
    }
}

void form_encode(const struct slot *root, const json_t *input, struct buffer *form)
{
    add_structure(form, "", root, input);
}
