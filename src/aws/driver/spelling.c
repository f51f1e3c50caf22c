#include "aws/driver/spelling.h"

#include "aws/driver/binding.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum { DEEPEST_SCHEMA = 20 }; /* some shapes contain themselves */

/* As ACK writes them anywhere but at the start of a name. */
static const char *const INITIALISMS[] = {
    "ACL",   "ACLs", "ACP",  "AMI",    "API", "ARN", "ARNs", "AZ",  "CIDR", "CIDRs", "DB",   "DNS",
    "DNS64", "EBS",  "GPU",  "HTTP",   "IAM", "ID",  "IDs",  "IP",  "IPAM", "IPs",   "IPv4", "IPv6",
    "KMS",   "NAT",  "OIDC", "SHA256", "SSE", "SSL", "TTL",  "URI", "URL",  "URLs",  "VGWs", "VPC",
};

/* Where ACK's spelling follows no rule. */
static const struct {
    const char *api;
    const char *ack;
} IRREGULAR[] = {
    {"CAIdentifier", "cAIdentifier"},
    {"FQDN", "fQDN"},
    {"HTTPSPort", "httpSPort"},
    {"ICPRecordalStatus", "iCPRecordalStatus"},
    {"IPv6Address", "ipv6Address"},
    {"IsIPV6Enabled", "isIPV6Enabled"},
    {"MemoryGiBPerVCpu", "memoryGiBPerVCPU"},
    {"RamdiskId", "ramDiskID"},
    {"SSEKMS", "sseKMS"},
    {"URI", "uRI"},
    {"VCpuCount", "vCPUCount"},
};

/* "DBInstanceARNs" has the words DB, Instance and ARNs. */
static size_t word_length(const char *text)
{
    size_t capitals = 0;
    while (isupper((unsigned char)text[capitals]))
        capitals++;
    if (capitals > 1 && islower((unsigned char)text[capitals])) {
        bool is_plural = text[capitals] == 's' && !islower((unsigned char)text[capitals + 1]);
        return is_plural ? capitals + 1 : capitals - 1;
    }
    size_t length = capitals;
    while (text[length] && !isupper((unsigned char)text[length]))
        length++;
    return length;
}

static void capitalise_initialism(char *word, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(INITIALISMS); i++)
        if (INITIALISMS[i][0] == word[0] && strlen(INITIALISMS[i]) == length &&
            strncasecmp(INITIALISMS[i], word, length) == 0)
            memcpy(word, INITIALISMS[i], length);
}

char *spelling_of(const char *member)
{
    for (size_t i = 0; i < COUNT_OF(IRREGULAR); i++)
        if (text_equal(member, IRREGULAR[i].api))
            return text_copy(IRREGULAR[i].ack);

    char *name = text_copy(member);
    size_t at = word_length(member);
    for (size_t i = 0; i < at; i++)
        name[i] = (char)tolower((unsigned char)name[i]);
    for (size_t length = 0; member[at]; at += length) {
        length = word_length(member + at);
        capitalise_initialism(name + at, length);
    }
    return name;
}

static char *member_spelling(const struct spelling *spelling, const char *parent, const char *name)
{
    if (strcasecmp(name, "type") == 0 && text_is_one_of(parent, spelling->underscored))
        return text_copy("type_");
    return spelling_of(name);
}

static const struct aws_member *find_member(const struct spelling *spelling,
                                            const struct aws_shape *shape, const char *name)
{
    if (shape->type != AWS_STRUCTURE)
        return NULL;
    return aws_member_find(spelling->service, shape, text_equal(name, "type_") ? "type" : name);
}

static json_t *structure_to_api(const struct spelling *spelling, const struct aws_shape *shape,
                                const json_t *value)
{
    const struct aws_service *service = spelling->service;
    json_t *result = json_object();
    const char *key;
    json_t *given;
    json_object_foreach ((json_t *)value, key, given) {
        const struct aws_member *member = find_member(spelling, shape, key);
        if (member)
            json_object_set_new(
                result, aws_text_of(service, member->name),
                spelling_to_api(spelling, aws_shape_of(service, member->shape), given));
        else
            json_object_set(result, key, given);
    }
    if (find_member(spelling, shape, "Quantity") && find_member(spelling, shape, "Items")) {
        size_t count = json_array_size(json_object_get(result, "Items"));
        json_object_set_new(result, "Quantity", json_integer((json_int_t)count));
        if (!count && !(find_member(spelling, shape, "Items")->flags & AWS_REQUIRED))
            json_object_del(result, "Items");
    }
    return result;
}

json_t *spelling_as_pairs(const json_t *map, bool is_long)
{
    json_t *pairs = json_array();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)map, key, value)
        json_array_append_new(pairs, json_pack("{ss, sO}", is_long ? "tagKey" : "key", key,
                                               is_long ? "tagValue" : "value", value));
    return pairs;
}

static json_t *list_to_api(const struct spelling *spelling, const struct aws_shape *element,
                           const json_t *value)
{
    json_auto_t *list =
        json_is_object(value)
            ? spelling_as_pairs(value, find_member(spelling, element, "TagKey") != NULL)
            : json_incref((json_t *)value);
    json_t *result = json_array();
    size_t index;
    json_t *given;
    json_array_foreach (list, index, given) {
        bool is_bare_key = json_is_string(given) && find_member(spelling, element, "Key");
        json_auto_t *item = is_bare_key ? json_pack("{sO}", "key", given) : json_incref(given);
        if (!json_is_null(item))
            json_array_append_new(result, spelling_to_api(spelling, element, item));
    }
    return result;
}

json_t *spelling_to_api(const struct spelling *spelling, const struct aws_shape *shape,
                        const json_t *value)
{
    if (shape->type == AWS_STRUCTURE && json_is_object(value))
        return structure_to_api(spelling, shape, value);
    if (shape->type == AWS_LIST && (json_is_array(value) || json_is_object(value)))
        return list_to_api(spelling, aws_element_of(spelling->service, shape), value);
    if (shape->type != AWS_MAP || !json_is_object(value))
        return json_incref((json_t *)value);

    json_t *result = json_object();
    const char *key;
    json_t *given;
    json_object_foreach ((json_t *)value, key, given)
        json_object_set_new(
            result, key,
            spelling_to_api(spelling, aws_element_of(spelling->service, shape), given));
    return result;
}

json_t *spelling_to_ack(const struct spelling *spelling, const struct aws_shape *shape,
                        const char *parent, const json_t *value)
{
    const struct aws_service *service = spelling->service;
    if (shape->type == AWS_LIST && json_is_array(value)) {
        json_t *list = json_array();
        for (size_t i = 0; i < json_array_size(value); i++)
            json_array_append_new(list, spelling_to_ack(spelling, aws_element_of(service, shape),
                                                        parent, json_array_get(value, i)));
        return list;
    }
    if (shape->type == AWS_DOCUMENT || !json_is_object(value))
        return json_incref((json_t *)value);

    json_t *result = json_object();
    const char *key;
    json_t *given;
    json_object_foreach ((json_t *)value, key, given) {
        const struct aws_member *member = find_member(spelling, shape, key);
        if (member) {
            AUTO_FREE char *name = member_spelling(spelling, parent, key);
            json_object_set_new(
                result, name,
                spelling_to_ack(spelling, aws_shape_of(service, member->shape), name, given));
        } else if (shape->type == AWS_MAP) {
            json_object_set_new(
                result, key, spelling_to_ack(spelling, aws_element_of(service, shape), "", given));
        }
    }
    return result;
}

static json_t *schema_of(const struct spelling *spelling, const struct aws_shape *shape,
                         const char *parent, unsigned depth);

static json_t *properties_of(const struct spelling *spelling, const struct aws_shape *shape,
                             const char *parent, unsigned depth)
{
    const struct aws_service *service = spelling->service;
    json_t *properties = json_object();
    for (size_t i = 0; i < shape->member_count; i++) {
        const struct aws_member *member = aws_member_at(service, shape, i);
        AUTO_FREE char *name =
            member_spelling(spelling, parent, aws_text_of(service, member->name));
        json_object_set_new(properties, name,
                            schema_of(spelling, aws_shape_of(service, member->shape), name, depth));
    }
    return properties;
}

static json_t *schema_of(const struct spelling *spelling, const struct aws_shape *shape,
                         const char *parent, unsigned depth)
{
    const struct aws_service *service = spelling->service;
    switch (depth < DEEPEST_SCHEMA ? shape->type : AWS_DOCUMENT) {
    case AWS_STRUCTURE:
        return json_pack("{ss, so}", "type", "object", "properties",
                         properties_of(spelling, shape, parent, depth + 1));
    case AWS_LIST:
        return json_pack("{ss, so}", "type", "array", "items",
                         schema_of(spelling, aws_element_of(service, shape), parent, depth + 1));
    case AWS_MAP:
        return json_pack("{ss, so}", "type", "object", "additionalProperties",
                         schema_of(spelling, aws_element_of(service, shape), "", depth + 1));
    case AWS_BOOLEAN:
        return json_pack("{ss}", "type", "boolean");
    case AWS_INTEGER:
        return json_pack("{ss}", "type", "integer");
    case AWS_DOUBLE:
        return json_pack("{ss}", "type", "number");
    case AWS_DOCUMENT:
        return json_pack("{sb}", "x-kubernetes-preserve-unknown-fields", true);
    default:
        return json_pack("{ss}", "type", "string");
    }
}

json_t *spelling_schema(const struct spelling *spelling, const struct aws_shape *shape,
                        const char *parent)
{
    return schema_of(spelling, shape, parent, 0);
}

const struct aws_shape *spelling_follow(const struct spelling *spelling,
                                        const struct aws_shape *shape, const char *path,
                                        struct buffer *api_path)
{
    while (*path) {
        AUTO_FREE char *name = text_copy_part(path, strcspn(path, "."));
        const struct aws_member *member = find_member(spelling, shape, name);
        if (!member)
            return NULL;
        buffer_printf(api_path, "%s%s", api_path->length ? "." : "",
                      aws_text_of(spelling->service, member->name));
        shape = aws_shape_of(spelling->service, member->shape);
        path += strlen(name);
        path += *path == '.';
    }
    return shape;
}
