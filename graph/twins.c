#include "graph/twins.h"

#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/manifest.h"

#include <string.h>

#define MAKE_ANY_KIND                                                                              \
    "cloudformation/Stack cloudformation/StackSet servicecatalog/CloudFormationProvisionedProduct"

/* Only those that ACK names otherwise. */
static const char *const SERVICES[][2] = {
    {"amazonmq", "mq"},
    {"aps", "prometheusservice"},
    {"cassandra", "keyspaces"},
    {"certificatemanager", "acm"},
    {"cognito", "cognitoidentityprovider"},
    {"docdb", "documentdb"},
    {"elasticloadbalancingv2", "elbv2"},
    {"elasticsearch", "opensearchservice"},
    {"events", "eventbridge"},
    {"kinesisfirehose", "firehose"},
    {"logs", "cloudwatchlogs"},
    {"msk", "kafka"},
    {"s3express", "s3"},
    {"stepfunctions", "sfn"},
};

static const struct {
    const char *types;
    const char *kind;
    bool is_part;
} KINDS[] = {
    {"apigateway/RestApi", "RestAPI", false},
    {"apigateway/ApiKey", "APIKey", false},
    {"apigatewayv2/Api", "API", false},
    {"apigateway/VpcLink apigatewayv2/VpcLink", "VPCLink", false},
    {"cloudwatch/Alarm", "MetricAlarm", false},
    {"dynamodb/GlobalTable", "Table", false},
    {"ec2/EIP", "ElasticIPAddress", false},
    {"ec2/NatGateway", "NATGateway", false},
    {"ec2/NetworkAcl", "NetworkACL", false},
    {"ec2/DefaultGroupRestriction", "SecurityGroup", true},
    {"ecr/AssetRepository ecr/ImageAsset", "Repository", true},
    {"ec2/Route", "RouteTable", true},
    {"ec2/SecurityGroupIngress ec2/SecurityGroupEgress", "SecurityGroup", true},
    {"ec2/SubnetRouteTableAssociation ec2/SubnetCidrBlock", "Subnet", true},
    {"ec2/VPCCidrBlock", "VPC", true},
    {"ec2/VPCGatewayAttachment", "InternetGateway", true},
    {"elasticloadbalancingv2/ListenerRule", "Rule", false},
    {"iam/GroupPolicy", "Group", true},
    {"iam/ManagedPolicy", "Policy", false},
    {"iam/OIDCProvider", "OpenIDConnectProvider", false},
    {"iam/RolePolicy", "Role", true},
    {"iam/UserPolicy", "User", true},
    {"kms/ReplicaKey", "Key", false},
    {"lambda/EventInvokeConfig lambda/Permission", "Function", true},
    {"lambda/Url", "FunctionURLConfig", false},
    {"logs/SubscriptionFilter", "LogGroup", true},
    {"s3/AssetBucket s3/BucketNotifications s3/BucketPolicy s3/FileAsset s3express/BucketPolicy",
     "Bucket", true},
    {"s3express/DirectoryBucket", "Bucket", false},
    {"secretsmanager/ResourcePolicy secretsmanager/RotationSchedule", "Secret", true},
    {"sns/TopicInlinePolicy", "Topic", true},
    {"sqs/QueueInlinePolicy", "Queue", true},
};

json_t *twin_in_ack(const char *api_version, const char *kind)
{
    if (!api_is_cloud_control(api_version) || !kind)
        return NULL;
    AUTO_FREE char *own_service = text_copy_part(api_version, strcspn(api_version, "."));
    AUTO_FREE char *type = text_format("%s/%s", own_service, kind);
    if (text_is_one_of(type, MAKE_ANY_KIND))
        return json_object();

    const char *service = own_service;
    for (size_t i = 0; i < COUNT_OF(SERVICES); i++)
        if (text_equal(SERVICES[i][0], own_service))
            service = SERVICES[i][1];
    json_t *twin =
        json_pack("{ss+, ss}", "apiVersion", service, ACK_GROUP_SUFFIX "/v1alpha1", "kind", kind);
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (text_is_one_of(type, KINDS[i].types)) {
            json_put(twin, "kind", json_string(KINDS[i].kind));
            json_put(twin, "isPart", KINDS[i].is_part ? json_true() : NULL);
        }
    return twin;
}

static bool has_twin(const char *api_version, const char *kind, const char *other_version,
                     const char *other_kind)
{
    json_auto_t *twin = twin_in_ack(api_version, kind);
    return !json_is_blank(twin) && !json_at(twin, "isPart") &&
           text_equal(json_text_at(twin, "kind"), other_kind) &&
           api_groups_are_same(json_text_at(twin, "apiVersion"), other_version);
}

bool kinds_are_twins(const char *api_version, const char *kind, const char *other_version,
                     const char *other_kind)
{
    return has_twin(api_version, kind, other_version, other_kind) ||
           has_twin(other_version, other_kind, api_version, kind);
}
