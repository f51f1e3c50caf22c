/* A zone cannot be tagged as it is created, but it keeps our token as its caller reference. */
#include "aws/driver/spelling.h"
#include "aws/kinds/route53/route53.h"
#include "base/placeholder.h"

#include <string.h>

#define ZONE "resourceType='hostedzone' resourceID=$id"
#define CALLER_PREFIX "stackctl-"

static void strip_id(json_t *holder)
{
    json_put(holder, "id", json_string(route53_bare_id(json_text_at(holder, "id"))));
}

static bool list_zones(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    if (!aws_list(task, "ListHostedZones", NULL, "hostedZones", reply, err))
        return false;
    for (size_t i = 0; i < json_array_size(*reply); i++)
        strip_id(json_array_get(*reply, i));
    return true;
}

static bool search_public_zones(struct aws_task *task, json_t *request, json_t **reply,
                                struct error *err)
{
    json_auto_t *name = route53_name(json_text_at(task->spec, "name"));
    if (!list_zones(task, NULL, reply, err))
        return false;
    for (size_t i = json_array_size(*reply); i-- > 0;) {
        const json_t *zone = json_array_get(*reply, i);
        json_auto_t *held = route53_name(json_text_at(zone, "name"));
        if (!json_same(name, held) || json_is_true(json_at(zone, "config.privateZone")))
            json_array_remove(*reply, i);
    }
    return true;
}

static bool create_zone(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    if (!json_at(request, "vpc"))
        json_put(request, "vpc", json_share(json_at(task->spec, "vpcs[0]")));
    if (!aws_send_once(task, "CreateHostedZone", request, reply, err))
        return false;
    strip_id(json_at(*reply, "hostedZone"));
    return true;
}

static bool get_zone(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    strip_id(request);
    if (!aws_send(task, "GetHostedZone", request, reply, err))
        return false;
    strip_id(json_at(*reply, "hostedZone"));
    return true;
}

/* `vpc` names just one of the zone's networks, and leaves the others alone. */
static bool observe(struct aws_task *task, struct error *err)
{
    json_put(task->observed, "name", route53_name(json_text_at(task->raw, "hostedZone.name")));
    size_t index;
    json_t *vpc;
    json_array_foreach (json_at(task->raw, "vpcs"), index, vpc)
        if (index == 0 || json_same(vpc, json_at(task->call->managed, "spec.vpc")))
            json_put(task->observed, "vpc", json_share(vpc));
    return true;
}

static void default_region(const struct aws_task *task, json_t *vpc)
{
    if (json_is_object(vpc) && !unknown_source(vpc) && json_is_blank(json_at(vpc, "vpcRegion")))
        json_put(vpc, "vpcRegion", json_string(aws_variable(task, "region")));
}

static bool prepare(struct aws_task *task, const struct lifecycle *lifecycle, struct error *err)
{
    default_region(task, json_at(task->spec, "vpc"));
    for (size_t i = 0; i < json_array_size(json_at(task->spec, "vpcs")); i++)
        default_region(task, json_array_get(json_at(task->spec, "vpcs"), i));
    if (aws_may_have(task->spec, "vpc vpcs"))
        json_put(task->spec, "hostedZoneConfig.privateZone", json_true());
    return true;
}

/* AWS allows a second public zone of one name, but that is a mistake far more often than not. */
static json_t *key_if_public(const json_t *spec)
{
    if (json_is_true(json_at(spec, "hostedZoneConfig.privateZone")) || !json_at(spec, "name"))
        return NULL;
    return json_pack("{sO}", "name", json_at(spec, "name"));
}

static bool keep_a_network(struct aws_task *task, json_t *request, struct error *err)
{
    if (aws_has(task->spec, "vpcs"))
        return true;
    error_format(err, ERROR_INVALID, "vpcs cannot be taken from a private zone");
    return error_hint(err, "list the networks that stay, or replace the zone by setting "
                           "hostedZoneConfig.privateZone to false");
}

static bool is_zones_own(const struct aws_task *task, const json_t *record)
{
    return text_is_one_of(json_text_at(record, "type"), "NS SOA") &&
           json_same(json_at(record, "name"), json_at(task->raw, "hostedZone.name"));
}

static bool empty_if_allowed(struct aws_task *task, struct error *err)
{
    json_auto_t *records = NULL;
    if (aws_empties_first(task) && !aws_list(task, "ListResourceRecordSets", "hostedZoneID=$id",
                                             "resourceRecordSets", &records, err))
        return false;

    /* An alias must go before the record that it points to, or with it. */
    json_auto_t *changes = json_array();
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record)
        if (!is_zones_own(task, record))
            json_array_insert_new(
                changes, json_at(record, "aliasTarget") ? 0 : json_array_size(changes),
                json_pack("{ss, sO}", "action", "DELETE", "resourceRecordSet", record));

    enum { BATCH_LIMIT = 100 };
    while (json_array_size(changes) > BATCH_LIMIT)
        json_array_remove(changes, json_array_size(changes) - 1);
    if (json_is_blank(changes))
        return true;
    aws_set_variable(task, "changes", json_incref(changes));
    return aws_do(task, "ChangeResourceRecordSets", "hostedZoneID=$id changeBatch.changes=$changes",
                  NULL, err) &&
           error_set(err, ERROR_BUSY, "its records are being deleted");
}

static void check(const json_t *spec, json_t *problems)
{
    const json_t *is_private = json_at(spec, "hostedZoneConfig.privateZone");
    if (aws_has(spec, "vpc") && aws_has(spec, "vpcs"))
        aws_problem(problems, "vpcs", "give vpc or vpcs, not both");
    if ((json_is_true(is_private) && !aws_may_have(spec, "vpc vpcs")) ||
        (json_is_false(is_private) && aws_has(spec, "vpc vpcs")))
        aws_problem(problems, "hostedZoneConfig.privateZone",
                    "a private zone, and only that, has vpc or vpcs");
}

static const struct aws_field FIELDS[] = {
    FIELD("hostedZoneConfig.comment", .default_json = "\"\""),
    FIELD("name", .normalise = route53_normalise_name),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("UpdateHostedZoneComment", "id=$id comment=hostedZoneConfig.comment")},
    /* A private zone's last network cannot be taken away. */
    {.each = "vpcs",
     .put = CALL("AssociateVPCWithHostedZone", "hostedZoneID=$id vpc=$item"),
     .remove = CALL("DisassociateVPCFromHostedZone", "hostedZoneID=$id vpc=$item",
                    .absent = "VPCAssociationNotFound", .adjust = keep_a_network),
     .puts_first = true},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("HostedZoneNotEmpty", ERROR_REFUSED,
               .hint = "delete its records, or give it the annotation " ANNOTATION_PREFIX
                       "empty-on-delete"),
    {0},
};

/* Until it is tagged, its caller reference stands for its token, so that it can be found. */
static bool get_tags(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    static const char TOKEN_TAG[] = ANNOTATION_PREFIX MARK_TOKEN;
    json_auto_t *listed = NULL;
    json_auto_t *zone = json_share(task->raw);
    if (!aws_send(task, "ListTagsForResource", request, &listed, err))
        return false;
    json_auto_t *tags = aws_pairs_to_map(json_at(listed, "resourceTagSet.tags"));
    if (!json_object_get(tags, TOKEN_TAG)) {
        if (!zone && !aws_do(task, "GetHostedZone", "id=$id", &zone, err))
            return false;
        const char *caller = json_text_at(zone, "hostedZone.callerReference");
        if (text_starts_with(caller, CALLER_PREFIX))
            json_object_set_new(tags, TOKEN_TAG, json_string(caller + strlen(CALLER_PREFIX)));
    }
    *reply = TAKE(tags);
    return true;
}

/* One call takes ten tags at most. */
static bool change_tags(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    enum { TAGS_A_CALL = 10 };
    const char *member = json_at(request, "addTags") ? "addTags" : "removeTagKeys";
    const json_t *given = json_at(request, member);
    json_auto_t *all = json_is_array(given) ? json_share(given) : spelling_as_pairs(given, false);

    for (size_t first = 0; first < json_array_size(all); first += TAGS_A_CALL) {
        json_t *some = json_array();
        for (size_t i = first; i < first + TAGS_A_CALL && i < json_array_size(all); i++)
            json_array_append(some, json_array_get(all, i));
        json_put(request, member, some);
        if (!aws_send(task, "ChangeTagsForResource", request, NULL, err))
            return false;
    }
    return true;
}

static const struct aws_tagging TAGGING = {
    .get = CALL("ListTagsForResource", ZONE, .run = get_tags),
    .put = CALL("ChangeTagsForResource", ZONE " addTags=$tags", .run = change_tags),
    .drop = CALL("ChangeTagsForResource", ZONE " removeTagKeys=$keys", .run = change_tags),
};

static const struct aws_need NEEDS[] = {
    NEED("ec2:DescribeVpcs", "vpc vpcs"),
    {0},
};

const struct aws_table aws_route53_hosted_zone = {
    .service = "route53",
    .kind = "HostedZone",
    .traits = KIND_HOLDS_DATA | KIND_CREATE_IS_REPEATABLE | KIND_BLOCKS_DELETE,
    .is_global = true,
    .key = "name",
    .identity = "id=hostedZone.id",
    .id_prefix = "Z",
    .arn = "'arn:{$partition}:route53:::hostedzone/{$id}'",
    .create = CALL("CreateHostedZone",
                   "name vpc hostedZoneConfig delegationSetID callerReference='" CALLER_PREFIX
                   "{$token}'",
                   .run = create_zone),
    .read = CALL("GetHostedZone", "id=$id", .gives = "hostedZoneConfig=hostedZone.config",
                 .status = "id='/hostedzone/{$id}' callerReference=hostedZone.callerReference "
                           "config=hostedZone.config linkedService=hostedZone.linkedService "
                           "resourceRecordSetCount=hostedZone.resourceRecordSetCount",
                 .absent = "NoSuchHostedZone", .run = get_zone),
    .search = {.run = search_public_zones, .gives = "id"},
    .list = {.run = list_zones, .gives = "id"},
    .destroy = CALL("DeleteHostedZone", "id=$id"),
    .tagging = &TAGGING,
    .fields = FIELDS,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .prepare = prepare,
    .observe = observe,
    .observes = "name vpc",
    .make_key = key_if_public,
    .before_destroy = empty_if_allowed,
    .needs = NEEDS,
    .hook_calls = "ListHostedZones",
    .emptying_calls = "ListResourceRecordSets ChangeResourceRecordSets",
};
