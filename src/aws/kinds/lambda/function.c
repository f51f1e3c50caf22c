#include "aws/kinds/kms/kms.h"
#include "base/placeholder.h"

#define FUNCTION "functionName=$name"
#define DUAL_STACK "vpcConfig.ipv6AllowedForDualStack"
#define CONFIGURATION                                                                              \
    " role runtime handler description timeout memorySize ephemeralStorage environment "           \
    "kmsKeyARN layers imageConfig deadLetterConfig durableConfig fileSystemConfigs "               \
    "loggingConfig snapStart tracingConfig vpcConfig"
/* Creating puts these under `code`, and updating at the top. */
#define CODE(prefix)                                                                               \
    " " prefix "imageURI=code.imageURI " prefix "s3Bucket=code.s3Bucket " prefix                   \
    "s3Key=code.s3Key " prefix "s3ObjectVersion=code.s3ObjectVersion " prefix                      \
    "zipFile=code.zipFile"

/* A function whose update failed still runs as it was, so it is updated again, not replaced. */
static bool observe_update(struct aws_task *task, struct error *err)
{
    const char *status = json_text_at(task->raw, "lastUpdateStatus");
    const char *reason = json_text_at(task->raw, "lastUpdateStatusReason");
    if (task->state == OBJECT_READY && text_equal(status, "InProgress"))
        aws_set_state(task, OBJECT_PENDING, "it is being updated");
    if (task->state == OBJECT_READY && text_equal(status, "Failed"))
        aws_set_state(task, OBJECT_UNREADY, "its last update failed: %s",
                      reason ? reason : "AWS gives no reason");
    return true;
}

/* Lambda keeps the flag unless it is told otherwise, and refuses it outside a VPC. */
static bool end_dual_stack(struct aws_task *task, json_t *request, struct error *err)
{
    if (json_at(request, "vpcConfig") && !json_at(request, DUAL_STACK) &&
        json_is_true(json_at(task->raw, DUAL_STACK)))
        json_put(request, DUAL_STACK, json_false());
    return true;
}

static void check(const json_t *spec, json_t *problems)
{
    const json_t *code = json_at(spec, "code");
    if (!code || unknown_source(code) || secret_content(code))
        return;
    bool is_in_bucket = aws_has(code, "s3Bucket s3BucketRef");
    bool is_inline = aws_has(code, "zipFile");
    bool is_image = aws_has(code, "imageURI");
    if (is_in_bucket + is_inline + is_image > 1 || !aws_may_have(code, "s3Key zipFile imageURI"))
        aws_problem(problems, "code",
                    "code needs one of imageURI, zipFile, or s3Bucket with s3Key");
    if (is_image && !aws_may_be(spec, "packageType", "Zip", "Image"))
        aws_problem(problems, "packageType", "an imageURI needs packageType: Image");
    if ((is_in_bucket || is_inline) &&
        !(aws_may_have(spec, "handler") && aws_may_have(spec, "runtime")))
        aws_problem(problems, "runtime", "a function from an archive needs runtime and handler");
}

static const struct aws_field FIELDS[] = {
    FIELD("architectures", .default_json = "[\"x86_64\"]"),
    FIELD("code", .is_required = true),
    FIELD("code.s3ObjectVersion", FIELD_REMOVABLE),
    FIELD("code.sha256", .type = "string"),
    FIELD("deadLetterConfig.targetARN", .default_json = "\"\""),
    FIELD("description", .default_json = "\"\""),
    FIELD("environment.variables", FIELD_MAP),
    FIELD("ephemeralStorage.size", .default_json = "512"),
    FIELD("fileSystemConfigs", .default_json = "[]"),
    FIELD("functionEventInvokeConfig", FIELD_WHOLE),
    FIELD("functionEventInvokeConfig.functionName",
          .refusal = "the settings are those of this function"),
    FIELD("functionEventInvokeConfig.qualifier",
          .refusal = "versions and aliases have settings of their own"),
    FIELD("imageConfig.command", FIELD_ORDERED, "[]"),
    FIELD("imageConfig.entryPoint", FIELD_ORDERED, "[]"),
    FIELD("imageConfig.workingDirectory", .default_json = "\"\""),
    FIELD("kmsKeyARN", .default_json = "\"\"", .normalise = kms_key_arn),
    FIELD("layers", FIELD_ORDERED, "[]"),
    FIELD("loggingConfig", FIELD_WHOLE, "{\"logFormat\": \"Text\"}"),
    FIELD("memorySize", .default_json = "128"),
    FIELD("packageType", .default_json = "\"Zip\"", .values = "Zip Image"),
    FIELD("publish", FIELD_CREATE_ONLY),
    FIELD("snapStart.applyOn", .default_json = "\"None\""),
    FIELD("timeout", .default_json = "3"),
    FIELD("tracingConfig.mode", .default_json = "\"PassThrough\""),
    FIELD("vpcConfig", FIELD_WHOLE, "{\"subnetIDs\": [], \"securityGroupIDs\": []}"),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("code.s3BucketRef", "s3Bucket", "s3/Bucket", "spec.name"),
    REFERENCE("codeSigningConfigRef", "codeSigningConfigARN", "lambda/CodeSigningConfig"),
    REFERENCE("kmsKeyRef", "kmsKeyARN", "kms/Key"),
    REFERENCE("roleRef", "role", "iam/Role"),
    REFERENCE("vpcConfig.securityGroupRefs", "securityGroupIDs", "ec2/SecurityGroup", "status.id"),
    REFERENCE("vpcConfig.subnetRefs", "subnetIDs", "ec2/Subnet", "status.subnetID"),
    REFERENCE(NULL, "loggingConfig.logGroup", "cloudwatchlogs/LogGroup", "spec.name"),
    {0},
};

/* The code goes last, so that a version published with it has the new configuration. */
static const struct aws_setting SETTINGS[] = {
    {.put = CALL("PutFunctionConcurrency", FUNCTION " reservedConcurrentExecutions"),
     .remove = CALL("DeleteFunctionConcurrency", FUNCTION)},
    {.get = CALL("GetFunctionCodeSigningConfig", FUNCTION, .gives = "codeSigningConfigARN",
                 .absent = "NoCodeSigning"),
     .put = CALL("PutFunctionCodeSigningConfig", FUNCTION " codeSigningConfigARN"),
     .remove = CALL("DeleteFunctionCodeSigningConfig", FUNCTION)},
    {.put = CALL("UpdateFunctionConfiguration", FUNCTION CONFIGURATION, .adjust = end_dual_stack),
     .sending = SEND_CHANGED,
     .is_slow = true},
    /* Lambda checks that the function's role may reach the destinations, so a new role goes first.
     */
    {.get = CALL("GetFunctionEventInvokeConfig", FUNCTION, .gives = "functionEventInvokeConfig=.",
                 .absent = "ResourceNotFoundException"),
     .put = CALL("PutFunctionEventInvokeConfig", FUNCTION " .=functionEventInvokeConfig"),
     .remove =
         CALL("DeleteFunctionEventInvokeConfig", FUNCTION, .absent = "ResourceNotFoundException")},
    {.fields = "code.sha256",
     .put = CALL("UpdateFunctionCode", FUNCTION " architectures publish" CODE("")),
     .is_slow = true},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("ResourceConflictException", ERROR_EXISTS, "already exist"),
    ERROR_CODE("ResourceConflictException", ERROR_BUSY),
    ERROR_CODE("InvalidParameterValueException", ERROR_INVALID,
               "Code signing is not supported for functions created with container images",
               .stands_for = "NoCodeSigning"),
    /* A role or a policy that was made a moment ago is not yet known everywhere. */
    ERROR_CODE("InvalidParameterValueException", ERROR_ABSENT, "cannot be assumed by Lambda"),
    ERROR_CODE("InvalidParameterValueException", ERROR_ABSENT, "role does not have permissions"),
    ERROR_CODE("InvalidParameterValueException", ERROR_ABSENT, "invalid for CreateGrant"),
    ERROR_CODE("InvalidParameterValueException", ERROR_BUSY, "throttled by EC2"),
    ERROR_CODE("InvalidParameterValueException", ERROR_ABSENT, "destination ARN"),
    ERROR_CODE("InvalidParameterValueException", ERROR_IN_USE,
               "because it is a replicated function",
               "CloudFront removes its replicas within hours of their last use; run again then"),
    {0},
};

static const struct aws_tagging TAGGING = {
    .get = CALL("ListTags", "resource=$arn", .at = "tags"),
    .put = CALL("TagResource", "resource=$arn tags=$tags"),
    .drop = CALL("UntagResource", "resource=$arn tagKeys=$keys"),
};

static const struct aws_need NEEDS[] = {
    NEED("kms:Decrypt", "kmsKeyARN", .is_for_reading = true),
    NEED(KEY_ACTIONS, "kmsKeyARN"),
    NEED("s3:GetObject s3:GetObjectVersion", "code.s3Bucket"),
    NEED("ecr:BatchGetImage ecr:GetDownloadUrlForLayer", "code.imageURI"),
    NEED("ec2:DescribeNetworkInterfaces ec2:DescribeSecurityGroups "
         "ec2:DescribeSubnets ec2:DescribeVpcs",
         "vpcConfig"),
    NEED("lambda:GetLayerVersion", "layers"),
    NEED("elasticfilesystem:DescribeMountTargets", "fileSystemConfigs"),
    {0},
};

const struct aws_table aws_lambda_function = {
    .service = "lambda",
    .kind = "Function",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .name_path = "name",
    .name_limit = 64,
    .key = "name",
    .identity = "name=functionName",
    .locate = "name",
    .arn = "functionARN",
    .create =
        CALL("CreateFunction", "functionName=name packageType architectures publish tenancyConfig "
                               "codeSigningConfigARN tags=$tags" CONFIGURATION CODE("code.")),
    .read =
        CALL("GetFunction", FUNCTION, .at = "configuration",
             .gives = "name=functionName layers=layers[].arn "
                      "imageConfig=imageConfigResponse.imageConfig "
                      "code.sha256=codeSHA256 code.imageURI=$reply.code.imageURI "
                      "reservedConcurrentExecutions="
                      "$reply.concurrency.reservedConcurrentExecutions",
             .status = "codeSHA256 layerStatuses=layers", .absent = "ResourceNotFoundException"),
    .list = CALL("ListFunctions", .at = "functions"),
    .destroy = CALL("DeleteFunction", FUNCTION),
    .tagging = &TAGGING,
    /* An idle function is Inactive, and wakes when it is called. */
    .states = {.path = "state",
               .ready = "Active Inactive ActiveNonInvocable",
               .unready = "Deactivated",
               .failed = "Failed",
               .deleting = "Deleting",
               .reason = "stateReason"},
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .observe = observe_update,
    .needs = NEEDS,
    .hook_calls = "kms:DescribeKey",
};
