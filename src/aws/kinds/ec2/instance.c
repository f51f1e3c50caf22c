#include "aws/kinds/ec2/ec2.h"

#include "base/digest.h"

#include <string.h>

#define METADATA_TAGS "metadataOptions.instanceMetadataTags"

#define INSTANCES "reservations[].instances[]"
#define GET_ATTRIBUTE(field, attribute)                                                            \
    CALL("DescribeInstanceAttribute", "instanceID=$id attribute='" attribute "'",                  \
         .gives = field "=" field ".value")
#define ATTRIBUTE(field, attribute)                                                                \
    {                                                                                              \
        .get = GET_ATTRIBUTE(field, attribute),                                                    \
        .put = CALL("ModifyInstanceAttribute", "instanceID=$id " field ".value=" field)            \
    }

static bool start(struct aws_task *task, struct error *err)
{
    return aws_do(task, "StartInstances", "instanceIDs[]=$id", NULL, err);
}

static bool stop(struct aws_task *task, struct error *err)
{
    return aws_do(task, "StopInstances", "instanceIDs[]=$id", NULL, err);
}

static bool restore_type(struct aws_task *task, struct error *err)
{
    return aws_do(task, "ModifyInstanceAttribute",
                  "instanceID=$id instanceType.value=$observed.instanceType", NULL, err);
}

/* Always false: `err` says why the new type failed, and gains what became of the instance. */
static bool restart_with_old_type(struct aws_task *task, bool has_new_type, struct error *err)
{
    struct error second;
    if ((!has_new_type || restore_type(task, &second)) && start(task, &second))
        error_format_hint(err, "the instance was started again with its old type");
    else
        error_format_hint(err, "the instance is stopped, and did not start again: %s",
                          second.message);
    /* Trying again by itself would stop the instance over and over. */
    err->kind = ERROR_FAILED;
    return false;
}

/* The type can change only while the instance is stopped. */
static bool put_type_and_power(struct aws_task *task, json_t *request, json_t **reply,
                               struct error *err)
{
    if (!aws_changed(task, "instanceType"))
        return aws_is_stopped(task->spec) ? stop(task, err) : start(task, err);
    if (!aws_is_stopped(task->observed))
        return stop(task, err) && error_set(err, ERROR_BUSY, "it is stopping, to change its type");

    bool is_changed = aws_send(task, "ModifyInstanceAttribute", request, NULL, err);
    if (aws_is_stopped(task->spec))
        return is_changed;
    if (is_changed && start(task, err))
        return true;
    return !err->is_lag && restart_with_old_type(task, is_changed, err);
}

static bool put_monitoring(struct aws_task *task, json_t *request, json_t **reply,
                           struct error *err)
{
    bool is_wanted = json_is_true(json_at(task->spec, "monitoring.enabled"));
    return aws_do(task, is_wanted ? "MonitorInstances" : "UnmonitorInstances", "instanceIDs[]=$id",
                  NULL, err);
}

static bool put_profile(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    json_auto_t *associations = NULL;
    if (!aws_list(task, "DescribeIamInstanceProfileAssociations",
                  "filters[].name='instance-id' filters[].values[]=$id",
                  "iamInstanceProfileAssociations", &associations, err))
        return false;
    size_t index;
    json_t *association;
    json_array_foreach (associations, index, association)
        if (text_is_one_of(json_text_at(association, "state"), "associating associated"))
            aws_set_variable(task, "association",
                             json_share(json_at(association, "associationID")));

    bool is_wanted = !json_is_blank(json_at(task->spec, "iamInstanceProfile"));
    if (!aws_variable(task, "association"))
        return !is_wanted || aws_send(task, "AssociateIamInstanceProfile", request, NULL, err);
    /* Only a running instance can swap one for another. */
    if (is_wanted && !aws_is_stopped(task->observed))
        return aws_do(task, "ReplaceIamInstanceProfileAssociation",
                      "associationID=$association iamInstanceProfile", NULL, err);
    return aws_do(task, "DisassociateIamInstanceProfile", "associationID=$association", NULL,
                  err) &&
           (!is_wanted || aws_send(task, "AssociateIamInstanceProfile", request, NULL, err));
}

/* The instance's groups are those of its first interface, which has to be named if it has several.
 */
static bool put_groups(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    const json_t *interfaces = json_at(task->raw, "networkInterfaces");
    if (json_array_size(interfaces) < 2)
        return aws_send(task, "ModifyInstanceAttribute", request, NULL, err);
    for (size_t i = 0; i < json_array_size(interfaces); i++)
        if (!json_integer_value(json_at(json_array_get(interfaces, i), "attachment.deviceIndex")))
            aws_set_variable(
                task, "interface",
                json_share(json_at(json_array_get(interfaces, i), "networkInterfaceID")));
    return aws_do(task, "ModifyNetworkInterfaceAttribute",
                  "networkInterfaceID=$interface groups=securityGroupIDs", NULL, err);
}

static bool observe(struct aws_task *task, struct error *err)
{
    const char *monitoring = json_text_at(task->raw, "monitoring.state");
    json_put(task->observed, "monitoring.enabled",
             json_boolean(text_is_one_of(monitoring, "enabled pending")));
    const char *profile = json_text_at(task->raw, "iamInstanceProfile.arn");
    if (profile && strrchr(profile, '/'))
        json_put(task->observed, "iamInstanceProfile.name", json_string(strrchr(profile, '/') + 1));
    return true;
}

/* Line breaks and padding in base64 do not survive the trip. */
static bool user_data_is_met(const json_t *want, const json_t *have)
{
    AUTO_BUFFER wanted = {0};
    AUTO_BUFFER held = {0};
    return base64_decode(json_string_value(want), json_string_length(want), &wanted) &&
           base64_decode(json_string_value(have), json_string_length(have), &held) &&
           wanted.length == held.length &&
           memcmp(buffer_text(&wanted), buffer_text(&held), held.length) == 0;
}

static void check(const json_t *spec, json_t *problems)
{
    for (struct words count = {.rest = "minCount maxCount"}; words_next(&count);)
        if (json_is_number(json_at(spec, count.word)) &&
            json_number_value(json_at(spec, count.word)) != 1)
            aws_problem(problems, count.word, "a node is one instance; use forEach for more");
    if (!json_at(spec, "imageID") && !json_at(spec, "launchTemplate"))
        aws_problem(problems, "imageID", "an instance needs imageID or launchTemplate");
    if (text_starts_with(json_text_at(spec, "imageID"), "resolve:"))
        aws_problem(problems, "imageID",
                    "imageID must be an id: what a parameter names can change unseen");

    const json_t *user_data = json_at(spec, "userData");
    AUTO_BUFFER decoded = {0};
    if (json_is_string(user_data) &&
        !base64_decode(json_string_value(user_data), json_string_length(user_data), &decoded))
        aws_problem(problems, "userData", "userData must be in base64");
}

/* The addresses and interfaces that a spec names, whether it was sent or read. */
static json_t *attachments_of(const json_t *spec)
{
    json_t *attachments = json_pack("[O*]", json_at(spec, "privateIPAddress"));
    struct words lists = {.rest = "attachedInterfaceIDs networkInterfaces[].networkInterfaceID "
                                  "networkInterfaces[].privateIPAddress"};
    while (words_next(&lists)) {
        json_auto_t *more = source_value(lists.word, spec, NULL);
        json_array_extend(attachments, more);
    }
    return attachments;
}

/* An address or an interface serves one instance at a time. */
static bool share_attachment(const json_t *old_spec, const json_t *new_spec)
{
    json_auto_t *held = attachments_of(old_spec);
    json_auto_t *wanted = attachments_of(new_spec);
    return aws_texts_overlap(held, wanted);
}

/* The keys of tags are then paths of the metadata service. */
static bool shows_tags_in_metadata(const struct aws_task *task)
{
    return text_equal(json_text_at(task->spec, METADATA_TAGS), "enabled") ||
           text_equal(json_text_at(task->raw, METADATA_TAGS), "enabled");
}

/* A launch template or the account's defaults may ask for that too, which only the refusal shows.
 */
static bool launch(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    if (aws_send_once(task, "RunInstances", request, reply, err))
        return true;
    if (!aws_failed_with(err, "InvalidParameterValue") || !strstr(err->message, "valid tag key"))
        return false;
    json_put(request, "tagSpecifications[0].tags",
             aws_tags_slashless(json_at(task->variables, "tags")));
    return aws_send_once(task, "RunInstances", request, reply, err);
}

/* Tags that are being changed have been written already, marks included. */
static bool respell_marks_first(struct aws_task *task, json_t *request, struct error *err)
{
    return aws_changed(task, "tags") || aws_respell_marks(task, err);
}

static const struct aws_field FIELDS[] = {
    POWER_STATE_FIELD,
    FIELD("attachedInterfaceIDs", .type = "[string]", .is_hidden = true),
    /* Reads describe the volumes and interfaces that came of these, not what was asked for. */
    FIELD("blockDeviceMappings", FIELD_WRITE_ONLY),
    FIELD("networkInterfaces", FIELD_WRITE_ONLY),
    FIELD("disableAPIStop", .default_json = "false"),
    FIELD("disableAPITermination", .default_json = "false"),
    FIELD("iamInstanceProfile", FIELD_WHOLE | FIELD_REMOVABLE),
    FIELD("instanceInitiatedShutdownBehavior", .default_json = "\"stop\"",
          .values = "stop terminate"),
    FIELD("instanceType", FIELD_DISRUPTIVE),
    FIELD("maxCount", FIELD_CREATE_ONLY, .type = "integer"),
    FIELD("minCount", FIELD_CREATE_ONLY, .type = "integer"),
    FIELD("monitoring.enabled", .default_json = "false"),
    FIELD("sourceDestCheckEnabled", .default_json = "true"),
    FIELD("userData", .is_met = user_data_is_met),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("subnetRef", "subnetID", "ec2/Subnet", "status.subnetID"),
    REFERENCE("securityGroupRefs", "securityGroupIDs", "ec2/SecurityGroup", "status.id"),
    REFERENCE("launchTemplate.launchTemplateRef", "launchTemplateID", "ec2/LaunchTemplate",
              "status.id"),
    REFERENCE(NULL, "launchTemplate.launchTemplateName", "ec2/LaunchTemplate"),
    REFERENCE(NULL, "iamInstanceProfile.arn", "iam/InstanceProfile"),
    REFERENCE(NULL, "iamInstanceProfile.name", "iam/InstanceProfile"),
    REFERENCE(NULL, "securityGroups", "ec2/SecurityGroup"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.get = GET_ATTRIBUTE("userData", "userData")},
    {.put = CALL("ModifyInstanceAttribute", "instanceID=$id groups=securityGroupIDs",
                 .run = put_groups)},
    {.put = CALL("ModifyInstanceAttribute",
                 "instanceID=$id sourceDestCheck.value=sourceDestCheckEnabled")},
    ATTRIBUTE("disableAPIStop", "disableApiStop"),
    ATTRIBUTE("disableAPITermination", "disableApiTermination"),
    ATTRIBUTE("instanceInitiatedShutdownBehavior", "instanceInitiatedShutdownBehavior"),
    {.fields = "monitoring", .put = {.run = put_monitoring}},
    {.put = CALL("AssociateIamInstanceProfile", "instanceID=$id iamInstanceProfile",
                 .run = put_profile)},
    {.put = CALL("ModifyInstanceMetadataOptions",
                 "instanceID=$id httpEndpoint=metadataOptions.httpEndpoint "
                 "httpProtocolIPv6=metadataOptions.httpProtocolIPv6 "
                 "httpPutResponseHopLimit=metadataOptions.httpPutResponseHopLimit "
                 "httpTokens=metadataOptions.httpTokens "
                 "instanceMetadataTags=" METADATA_TAGS,
                 .adjust = respell_marks_first),
     .sending = SEND_MERGED},
    {.put = CALL("ModifyInstanceMaintenanceOptions",
                 "instanceID=$id autoRecovery=maintenanceOptions.autoRecovery")},
    {.get = CALL("DescribeInstanceCreditSpecifications", "instanceIDs[]=$id",
                 "instanceCreditSpecifications", "creditSpecification.cpuCredits=[0].cpuCredits",
                 .absent = "InstanceCreditSpecification.NotSupported"),
     .put = CALL("ModifyInstanceCreditSpecification",
                 "instanceCreditSpecifications[].instanceID=$id "
                 "instanceCreditSpecifications[].cpuCredits=creditSpecification.cpuCredits")},
    {.fields = "powerState",
     .put = CALL("ModifyInstanceAttribute", "instanceID=$id instanceType.value=instanceType",
                 .run = put_type_and_power)},
    {0},
};

static const struct aws_error ERRORS[] = {
    /* A profile that was made a moment ago is not yet known everywhere. */
    ERROR_CODE("InvalidParameterValue", ERROR_ABSENT, "Invalid IAM Instance Profile"),
    ERROR_CODE("InvalidParameterValue", ERROR_ABSENT, "has no associated IAM Roles"),
    ERROR_CODE("IncorrectInstanceState", ERROR_BUSY),
    ERROR_CODE("OperationNotPermitted", ERROR_REFUSED, "disableApiTermination",
               "apply it with disableAPITermination: false first, or retain it"),
    ERROR_CODE("OperationNotPermitted", ERROR_REFUSED, "disableApiStop",
               "apply it with disableAPIStop: false first"),
    ERROR_CODE("InvalidParameterValue", ERROR_ABSENT, "LaunchPlan instance type does not match"),
    {0},
};

static const struct aws_need NEEDS[] = {
    NEED("iam:PassRole", "launchTemplate"),
    NEED("iam:CreateServiceLinkedRole", "instanceMarketOptions"),
    NEED(KEY_ACTIONS, "blockDeviceMappings.ebs.kmsKeyID"),
    {0},
};

const struct aws_table aws_ec2_instance = {
    .service = "ec2",
    .kind = "Instance",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .identity = "instanceID",
    .id_prefix = "i-",
    .arn = EC2_ARN("instance"),
    .create =
        CALL("RunInstances",
             "minCount=1 maxCount=1 clientToken=$token blockDeviceMappings "
             "capacityReservationSpecification cpuOptions creditSpecification disableAPIStop "
             "disableAPITermination ebsOptimized elasticGPUSpecification "
             "elasticInferenceAccelerators enclaveOptions hibernationOptions iamInstanceProfile "
             "imageID instanceInitiatedShutdownBehavior instanceMarketOptions instanceType "
             "ipv6AddressCount ipv6Addresses kernelID keyName launchTemplate "
             "licenseSpecifications maintenanceOptions metadataOptions monitoring "
             "networkInterfaces placement privateDNSNameOptions privateIPAddress ramDiskID "
             "securityGroupIDs securityGroups subnetID userData" EC2_TAGS("instance"),
             .at = "instances[0]", .run = launch),
    .read = CALL(
        "DescribeInstances", "instanceIDs[]=$id", .at = INSTANCES,
        .gives =
            "securityGroupIDs=securityGroups[].groupID securityGroups=securityGroups[].groupName "
            "sourceDestCheckEnabled=sourceDestCheck "
            "attachedInterfaceIDs=networkInterfaces[].networkInterfaceID",
        .status = "sourceDestCheck privateIPAddress", .absent = "InvalidInstanceID.NotFound"),
    .list = CALL("DescribeInstances", "filters=$filters", .at = INSTANCES),
    .destroy = CALL("TerminateInstances", "instanceIDs[]=$id"),
    .batch_filter = "instance-id",
    .tagging = &ec2_tagging,
    .states = {.path = "state.name",
               .ready = "running",
               .deleting = "shutting-down",
               .gone = "terminated",
               .stopped = "stopped"},
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .underscored = "elasticInferenceAccelerators",
    .check = check,
    .observe = observe,
    .conflicts = share_attachment,
    .forbids_slash = shows_tags_in_metadata,
    .needs = NEEDS,
    .hook_calls = "StartInstances StopInstances MonitorInstances UnmonitorInstances "
                  "DescribeIamInstanceProfileAssociations "
                  "ReplaceIamInstanceProfileAssociation DisassociateIamInstanceProfile "
                  "ModifyNetworkInterfaceAttribute",
};
