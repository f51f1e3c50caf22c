/* The little that is kept of each object, so that a large account fits in memory. */
#include "aws/cloudcontrol/model.h"
#include "aws/discover/parts.h"
#include "aws/driver/operations.h"
#include "aws/kinds/route53/route53.h"

const char *aws_arn_of(const struct kind *kind, const struct object *object)
{
    if (!api_is_cloud_control(kind->api_version))
        return json_text_at(object->view, "status.ackResourceMetadata.arn");
    const struct cc_type *type = (const struct cc_type *)kind;
    AUTO_FREE char *own = text_format("%sArn", kind->name);
    const char *arn = json_text_at(object->memo, "Arn");
    if (!arn && json_strings_have(type->read_only, own))
        arn = json_text_at(object->memo, own);
    return arn ?: text_starts_with(object->id, "arn:") ? object->id : NULL;
}

/* With AWS's own, and without the marks. */
static json_t *tags_of(const struct kind *kind, const struct object *object)
{
    const struct cc_type *type =
        api_is_cloud_control(kind->api_version) ? (const struct cc_type *)kind : NULL;
    json_auto_t *all = !type        ? json_share(json_at(object->memo, "tags"))
                       : type->tags ? cc_tags_to_map(json_object_get(object->memo, type->tags))
                                    : NULL;
    json_t *tags = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (all, key, value)
        if (!aws_tag_is_mark(key))
            json_object_set(tags, key, json_is_object(value) ? json_at(value, "Value") : value);
    return tags;
}

static json_t *name_of(const struct kind *kind, const struct object *object, const json_t *tags)
{
    const char *zone = json_text_at(object->memo, "raw.hostedZone.name");
    if (zone)
        return route53_name(zone);
    return json_share(json_at(tags, "Name")
                          ?: kind->name_path ? json_at(object->view, kind->name_path)
                                             : NULL);
}

/* As vpc-0a1b2c3d is. */
static bool looks_like_id(const char *text)
{
    const char *digits = strrchr(text, '-');
    return digits && strlen(++digits) >= 8 && !digits[strspn(digits, "0123456789abcdef")];
}

static void gather_links(const json_t *value, json_t *links)
{
    const char *text = json_string_value(value);
    if (text && (text_starts_with(text, "arn:") || looks_like_id(text)))
        json_strings_add(links, text);
    for (size_t i = 0; i < json_array_size(value); i++)
        gather_links(json_array_get(value, i), links);
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        if (!text_is_one_of(key, "tags Tags tagList"))
            gather_links(member, links);
}

static json_t *links_of(const json_t *raw, const json_t *parent)
{
    json_t *mentions = json_array();
    gather_links(raw, mentions);
    return json_pack("{so, sO*, sO*}", "mentions", mentions, "vpc",
                     json_at(raw, "vpcID") ?: json_at(raw, "VpcId"), "parent",
                     json_at(parent, "arn") ?: json_at(parent, "id"));
}

json_t *discover_make_entry(const struct call *call, const struct object *object,
                            const json_t *parent, bool wants_links)
{
    const struct kind *kind = call->kind;
    json_t *tags = tags_of(kind, object);
    json_t *entry = json_pack("{ss, ss, ss, ss, sO*, so*, ss*, so, sO*, sO*}", "apiVersion",
                              kind->api_version, "kind", kind->name, "type", aws_name_of_kind(kind),
                              "id", object->id, "region", json_at(call->place, "at.region"), "name",
                              name_of(kind, object, tags), "arn", aws_arn_of(kind, object), "tags",
                              tags, "identity", object->identity, "marks", object->marks);

    const json_t *raw =
        api_is_cloud_control(kind->api_version) ? object->memo : json_at(object->memo, "raw");
    const char *reason = discover_why_aws_owns(call, entry, raw, parent);
    if (reason) {
        json_put(entry, "manager", json_string("aws"));
        json_put(entry, "managedBy", json_string(reason));
        json_put(entry, "isEdited", discover_is_edited(entry, raw) ? json_true() : NULL);
    }
    json_put(entry, "attachedTo", json_share(json_at(raw, "attachments[0].vpcID")));
    if (!object->view)
        json_put(entry, "manager", json_string("unknown"));
    if (parent && (kind->traits & KIND_UNMARKABLE))
        json_put(entry, "parent", json_share(parent));
    if (wants_links)
        json_put(entry, "links", links_of(raw, parent));
    return entry;
}
