#include "aws/kinds/route53/route53.h"
#include "base/placeholder.h"

#include <string.h>

#define RECORD "changeBatch.changes[].resourceRecordSet"
#define SENT(field) " " RECORD "." field "=" field
#define ANSWER SENT("aliasTarget") SENT("resourceRecords") SENT("ttl") SENT("healthCheckID")
#define BY_PLACE SENT("cidrRoutingConfig") SENT("geoLocation") SENT("region")
#define CHANGEABLE ANSWER BY_PLACE SENT("failover") SENT("multiValueAnswer") SENT("weight")

/* A name without a final dot is taken within the zone, unless it ends in the zone's name. */
static bool qualify(struct aws_task *task, const char *zone_id, const char *name, json_t **ret,
                    struct error *err)
{
    if (text_ends_with(name, ".")) {
        *ret = route53_name(name);
        return true;
    }
    json_auto_t *zone_name = NULL;
    aws_set_variable(task, "zone", json_string(zone_id));
    if (!aws_list_shared(task, "GetHostedZone", "id=$zone", "hostedZone.name", &zone_name, err))
        return false;
    json_auto_t *zone = route53_name(json_string_value(zone_name));
    json_auto_t *given = name && *name ? route53_name(name) : json_share(zone);
    AUTO_FREE char *suffix = text_format(".%s", json_string_value(zone));
    bool is_whole = json_same(given, zone) || text_ends_with(json_string_value(given), suffix);
    *ret = is_whole ? TAKE(given)
                    : json_sprintf("%s%s", json_string_value(given), json_string_value(zone));
    return true;
}

static bool prepare(struct aws_task *task, const struct lifecycle *lifecycle, struct error *err)
{
    json_t *alias = json_at(task->spec, "aliasTarget");
    if (alias && !unknown_source(alias) && !json_at(alias, "evaluateTargetHealth"))
        json_put(alias, "evaluateTargetHealth", json_false());

    const char *zone_id = json_text_at(task->spec, "hostedZoneID");
    const char *name = json_text_at(task->spec, "name");
    if (!json_at(task->spec, "hostedZoneID") || unknown_source(json_at(task->spec, "name")))
        return true;
    json_t *whole = NULL;
    if (!zone_id && !text_ends_with(name, ".")) {
        AUTO_FREE char *shown = text_format("%s in the zone", name && *name ? name : "the apex");
        whole = unknown_new(shown);
    } else if (!qualify(task, zone_id, name, &whole, err)) {
        return false;
    }
    json_put(task->spec, "name", whole);
    return true;
}

/* Listing goes by the stored form, in which a wildcard is an escape. */
static json_t *start_name(const json_t *name)
{
    const char *text = json_string_value(name);
    return *text == '*' ? json_sprintf("\\052%s", text + 1) : json_share(name);
}

/* The listing starts at the record if there is one, and else at the next. */
static bool get_record(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    json_auto_t *zone = json_string(route53_bare_id(aws_variable(task, "hostedZoneID")));
    json_auto_t *name = NULL;
    json_auto_t *page = NULL;
    if (!qualify(task, json_string_value(zone), aws_variable(task, "name"), &name, err))
        return false;
    json_put(request, "hostedZoneID", json_incref(zone));
    json_put(request, "startRecordName", start_name(name));
    if (!aws_send(task, "ListResourceRecordSets", request, &page, err))
        return false;

    json_t *record = json_at(page, "resourceRecordSets[0]");
    json_auto_t *held_name = route53_name(json_text_at(record, "name"));
    if (!json_same(held_name, name) ||
        !json_same(json_at(record, "type"), json_at(request, "startRecordType")) ||
        !json_same(json_at(record, "setIdentifier"), json_at(request, "startRecordIdentifier")))
        return true;
    json_put(record, "name", TAKE(held_name));
    aws_set_variable(task, "hostedZoneID", TAKE(zone));
    *reply = TAKE(page);
    return true;
}

static bool observe(struct aws_task *task, struct error *err)
{
    json_put(task->status, "status",
             json_string(task->state == OBJECT_PENDING ? "PENDING" : "INSYNC"));
    const char *target = json_text_at(task->raw, "aliasTarget.dnsName");
    if (target)
        json_put(task->observed, "aliasTarget.dnsName", route53_name(target));
    return true;
}

static json_t *make_key(const json_t *spec)
{
    json_t *identifier = json_at(spec, "setIdentifier");
    return json_pack("{sO, sO*, sO, sO*}", "hostedZoneID", json_at(spec, "hostedZoneID"), "name",
                     json_at(spec, "name"), "recordType", json_at(spec, "recordType"),
                     "setIdentifier", json_is_blank(identifier) ? NULL : identifier);
}

/* A CNAME stands alone, and a plain record cannot stand beside routed ones of its type. */
static bool exclude_each_other(const json_t *old_spec, const json_t *new_spec)
{
    const char *old_type = json_text_at(old_spec, "recordType");
    const char *new_type = json_text_at(new_spec, "recordType");
    if (!json_same(json_at(old_spec, "hostedZoneID"), json_at(new_spec, "hostedZoneID")) ||
        !json_same(json_at(old_spec, "name"), json_at(new_spec, "name")))
        return false;
    if (!text_equal(old_type, new_type))
        return text_equal(old_type, "CNAME") || text_equal(new_type, "CNAME");
    return aws_may_have(old_spec, "setIdentifier") != aws_may_have(new_spec, "setIdentifier");
}

static bool borrow_zone_marks(struct aws_task *task, json_t **ret, struct error *err)
{
    json_auto_t *zone = aws_bind(task, "id=$hostedZoneID", NULL);
    return aws_marks_of(task, "route53/HostedZone", zone, ret, err);
}

static void check(const json_t *spec, json_t *problems)
{
    bool may_be_plain = aws_may_have(spec, "ttl") && aws_may_have(spec, "resourceRecords");
    if (aws_has(spec, "aliasTarget") ? aws_has(spec, "ttl resourceRecords")
                                     : !may_be_plain && !aws_may_have(spec, "aliasTarget"))
        aws_problem(problems, "resourceRecords",
                    "a record has either ttl and resourceRecords, or aliasTarget");
    if (aws_has(spec, "cidrRoutingConfig failover geoLocation region weight") &&
        !aws_may_have(spec, "setIdentifier"))
        aws_problem(problems, "setIdentifier", "a record with a routing policy needs this");
}

static const struct aws_field FIELDS[] = {
    FIELD("aliasTarget", FIELD_REMOVABLE),
    FIELD("aliasTarget.dnsName", .normalise = route53_normalise_name),
    FIELD("aliasTarget.hostedZoneID", .normalise = route53_normalise_id),
    FIELD("geoLocation", FIELD_WHOLE | FIELD_EXACT),
    FIELD("healthCheckID", FIELD_REMOVABLE),
    FIELD("hostedZoneID", .normalise = route53_normalise_id),
    FIELD("recordType", .is_required = true,
          .values = "A AAAA CAA CNAME DS HTTPS MX NAPTR NS PTR SOA SPF SRV SSHFP SVCB TLSA TXT"),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("healthCheckRef", "healthCheckID", "route53/HealthCheck", "status.id"),
    REFERENCE("hostedZoneRef", "hostedZoneID", "route53/HostedZone", "status.id"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("ChangeResourceRecordSets",
                 "hostedZoneID=$hostedZoneID changeBatch.changes[].action='UPSERT' " RECORD
                 ".name=$name " RECORD ".type=$recordType " RECORD
                 ".setIdentifier=$setIdentifier" CHANGEABLE),
     .is_slow = true},
    {0},
};

/* A reply puts "/change/" before the id, and a request must not. */
static bool strip_change_id(struct aws_task *task, json_t *request, struct error *err)
{
    const char *slash = strrchr(aws_variable(task, "job"), '/');
    if (slash)
        json_put(request, "id", json_string(slash + 1));
    return true;
}

static const struct aws_job JOB = {
    .id = "changeInfo.id",
    .get = CALL("GetChange", "id=$job", .at = "changeInfo", .absent = "NoSuchChange",
                .adjust = strip_change_id),
    .states = {.path = "status", .ready = "INSYNC"},
    .waiting = "it has not reached all of Route 53's servers",
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("InvalidChangeBatch", ERROR_EXISTS, "but it already exists"),
    ERROR_CODE("InvalidChangeBatch", ERROR_ABSENT, "but it was not found",
               .stands_for = "NoSuchRecord"),
    ERROR_CODE("InvalidChangeBatch", ERROR_CONFLICT, "values provided do not match"),
    ERROR_CODE("InvalidChangeBatch", ERROR_ABSENT, "but that target was not found"),
    {0},
};

const struct aws_table aws_route53_record_set = {
    .service = "route53",
    .kind = "RecordSet",
    .traits = KIND_CREATE_IS_REPEATABLE,
    .is_global = true,
    .key = "hostedZoneID name recordType setIdentifier",
    .identity = "hostedZoneID=$hostedZoneID name recordType=type setIdentifier",
    .locate = "hostedZoneID name recordType setIdentifier",
    .id = "'{$hostedZoneID}/{$name}/{$recordType}/{$setIdentifier}' "
          "'{$hostedZoneID}/{$name}/{$recordType}'",
    .create = CALL("ChangeResourceRecordSets",
                   "hostedZoneID changeBatch.changes[].action='CREATE' " RECORD
                   ".type=recordType" SENT("name") SENT("setIdentifier") CHANGEABLE),
    .read =
        CALL("ListResourceRecordSets",
             "startRecordType=$recordType startRecordIdentifier=$setIdentifier maxItems='1'",
             .at = "resourceRecordSets[0]", .gives = "hostedZoneID=$hostedZoneID recordType=type",
             .absent = "NoSuchHostedZone", .run = get_record),
    .destroy =
        CALL("ChangeResourceRecordSets",
             "hostedZoneID=$hostedZoneID changeBatch.changes[].action='DELETE' " RECORD "=$raw",
             .absent = "NoSuchRecord"),
    .job = &JOB,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .status_types = "status=string",
    .check = check,
    .prepare = prepare,
    .observe = observe,
    .make_key = make_key,
    .conflicts = exclude_each_other,
    .borrow_marks = borrow_zone_marks,
    .hook_calls = "GetHostedZone ListResourceRecordSets route53/HostedZone",
};
