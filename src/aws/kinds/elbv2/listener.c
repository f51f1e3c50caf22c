#include "aws/kinds/acm/acm.h"
#include "aws/kinds/elbv2/elbv2.h"

#define CHANGEABLE                                                                                 \
    " port protocol sslPolicy certificates alpnPolicy mutualAuthentication defaultActions"

/* The listener of a gateway balancer has no port, and is the only one. */
static json_t *make_key(const json_t *spec)
{
    return json_pack("{sO, sO*}", "loadBalancerARN", json_at(spec, "loadBalancerARN"), "port",
                     json_at(spec, "port"));
}

/* The one certificate is the default, and AWS neither takes nor shows a word about that. */
static bool drop_default_flag(struct aws_task *task, const struct lifecycle *lifecycle,
                              struct error *err)
{
    json_object_del(json_at(task->spec, "certificates[0]"), "isDefault");
    return true;
}

/* Always false. */
static bool explain_refusal(struct aws_task *task, struct error *err)
{
    const char *arn = json_text_at(task->spec, "certificates[0].certificateARN");
    return arn && aws_failed_with(err, "UnsupportedCertificate") && acm_await_issue(task, arn, err);
}

static bool create(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    return elbv2_create(task, request, reply, err) || explain_refusal(task, err);
}

static bool modify(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    return aws_send(task, "ModifyListener", request, NULL, err) || explain_refusal(task, err);
}

static void check(const json_t *spec, json_t *problems)
{
    const char *protocol = json_text_at(spec, "protocol");
    if (protocol && (text_is_one_of(protocol, "HTTPS TLS") ? !aws_may_have(spec, "certificates")
                                                           : aws_has(spec, "certificates")))
        aws_problem(problems, "certificates",
                    "an HTTPS or TLS listener, and only that, has a certificate");
    if (json_at(spec, "certificates[1]"))
        aws_problem(problems, "certificates", "a listener takes one certificate, its default");
}

static const struct aws_field FIELDS[] = {
    FIELD("alpnPolicy", .default_json = "[\"None\"]"),
    FIELD("defaultActions.authenticateOIDCConfig.clientSecret", FIELD_WRITE_ONLY | FIELD_SECRET),
    FIELD("defaultActions.authenticateOIDCConfig.useExistingClientSecret", FIELD_WRITE_ONLY),
    FIELD("defaultActions.type", .is_required = true),
    FIELD("mutualAuthentication", FIELD_WHOLE, "{\"mode\": \"off\"}"),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("defaultActions.forwardConfig.targetGroups.targetGroupRef", "targetGroupARN",
              "elbv2/TargetGroup"),
    REFERENCE("defaultActions.targetGroupRef", "targetGroupARN", "elbv2/TargetGroup"),
    REFERENCE("loadBalancerRef", "loadBalancerARN", "elbv2/LoadBalancer"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("ModifyListener", "listenerARN=$arn" CHANGEABLE, .run = modify)},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("CertificateNotFound", ERROR_ABSENT),
    {0},
};

static const struct aws_need NEEDS[] = {
    NEED("cognito-idp:DescribeUserPoolClient", "defaultActions.authenticateCognitoConfig"),
    {0},
};

const struct aws_table aws_elbv2_listener = {
    .service = "elbv2",
    .kind = "Listener",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .key = "loadBalancerARN port",
    .identity = "arn=listenerARN",
    .arn = "listenerARN",
    .create = CALL("CreateListener", "loadBalancerARN tags=$tags" CHANGEABLE, .at = "listeners[0]",
                   .run = create),
    .read = CALL("DescribeListeners", "listenerARNs[]=$arn", .at = "listeners",
                 .absent = "ListenerNotFound LoadBalancerNotFound"),
    .search = CALL("DescribeListeners", "loadBalancerARN", .at = "listeners",
                   .absent = "LoadBalancerNotFound", .matching = "port"),
    .destroy = CALL("DeleteListener", "listenerARN=$arn"),
    .tagging = &elbv2_tagging,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .prepare = drop_default_flag,
    .make_key = make_key,
    .needs = NEEDS,
    .hook_calls = "acm:DescribeCertificate",
};
