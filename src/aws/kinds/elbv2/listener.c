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

static void check(const json_t *spec, json_t *problems)
{
    const char *protocol = json_text_at(spec, "protocol");
    if (protocol && (words_have("HTTPS TLS", protocol) ? !aws_may_have(spec, "certificates")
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
    {.put = CALL("ModifyListener", "listenerARN=$arn" CHANGEABLE)},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("UnsupportedCertificate", ERROR_INVALID,
               .hint = "a certificate can be used only once it has been issued"),
    {0},
};

const struct aws_table aws_elbv2_listener = {
    .service = "elbv2",
    .kind = "Listener",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .key = "loadBalancerARN port",
    .identity = "arn=listenerARN",
    .arn = "listenerARN",
    .create = CALL("CreateListener", "loadBalancerARN tags=$tags" CHANGEABLE, .at = "listeners[0]"),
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
};
