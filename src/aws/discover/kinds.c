/* Which kinds a discovery lists. */
#include "aws/cloudcontrol/cc_driver.h"
#include "aws/cloudcontrol/type.h"
#include "aws/discover/parts.h"
#include "aws/driver/description.h"
#include "graph/twins.h"

#include <strings.h>

static const char USUAL_TYPES[] =
    "apigateway/RestApi apigateway/Stage apigatewayv2/Api apigatewayv2/Integration "
    "apigatewayv2/Route apigatewayv2/Stage autoscaling/AutoScalingGroup backup/BackupPlan "
    "backup/BackupVault cloudtrail/Trail cloudwatch/Alarm cloudwatch/Dashboard cognito/UserPool "
    "cognito/UserPoolClient ec2/FlowLog ec2/KeyPair ec2/TransitGateway ec2/VPCPeeringConnection "
    "ecs/Cluster ecs/Service efs/FileSystem efs/MountTarget elasticache/ReplicationGroup "
    "elasticache/SubnetGroup elasticloadbalancingv2/ListenerRule events/EventBus events/Rule "
    "iam/Group iam/User kinesis/Stream kinesisfirehose/DeliveryStream kms/Alias "
    "lambda/EventSourceMapping lambda/Permission rds/DBCluster rds/DBParameterGroup "
    "scheduler/Schedule ssm/Parameter stepfunctions/StateMachine";

/* Their twins do not list or hold them. */
static const char BEYOND_THEIR_TWINS[] =
    "lambda/Permission s3express/BucketPolicy s3express/DirectoryBucket "
    "secretsmanager/ResourcePolicy secretsmanager/RotationSchedule";

/* Most of their objects come and go with another, and Cloud Control does not tell which do. */
static const char MOSTLY_PARTS[] =
    "cloudformation/Stack ec2/EIPAssociation ec2/GatewayRouteTableAssociation ec2/NetworkAcl "
    "ec2/NetworkInterface ec2/NetworkInterfaceAttachment ec2/SubnetNetworkAclAssociation "
    "ec2/VPCDHCPOptionsAssociation ec2/Volume ec2/VolumeAttachment iam/ServiceLinkedRole "
    "lambda/Version logs/LogStream";

static bool is_cloud_control(const struct kind *kind)
{
    return api_is_cloud_control(kind->api_version);
}

const char *aws_name_of_kind(const struct kind *kind)
{
    return is_cloud_control(kind) ? ((const struct cc_type *)kind)->name : kind->name;
}

struct driver *aws_driver_for(const struct aws_drivers *drivers, const struct kind *kind)
{
    return is_cloud_control(kind) ? drivers->cloud_control : drivers->direct;
}

bool aws_kind_named(const char *name, const struct kind **ret, struct error *err)
{
    if (strstr(name, "::")) {
        json_auto_t *described = NULL;
        if (!cc_describe_type(name, &described, err))
            return false;
        *ret = &cc_type_of_manifest(described)->kind;
        return true;
    }
    struct suggestion suggestion = {.word = name};
    const struct aws_table *table;
    for (size_t i = 0; (table = aws_table_at(i)); i++) {
        AUTO_FREE char *whole = text_format("%s/%s", table->service, table->kind);
        if (strcasecmp(name, table->kind) == 0 || strcasecmp(name, whole) == 0) {
            *ret = &aws_describe(table)->kind;
            return true;
        }
        suggestion_offer(&suggestion, table->kind);
    }
    error_format(err, ERROR_INVALID, "unknown kind \"%s\"", name);
    return suggestion.best ? error_hint(err, "did you mean %s?", suggestion.best)
                           : error_hint(err, "stackctl kinds lists them");
}

static const struct aws_table *table_of_twin(const struct kind *kind, bool may_be_part)
{
    json_auto_t *twin = twin_in_ack(kind->api_version, kind->name);
    if (json_is_blank(twin) || (json_at(twin, "isPart") && !may_be_part))
        return NULL;
    return aws_table_for(json_text_at(twin, "apiVersion"), json_text_at(twin, "kind"));
}

const struct kind *discover_preferred_kind(const struct kind *kind)
{
    const struct aws_table *table = table_of_twin(kind, false);
    AUTO_FREE char *name = table ? cc_name_of_kind(kind->api_version, kind->name) : NULL;
    return table && !text_is_one_of(name, BEYOND_THEIR_TWINS) ? &aws_describe(table)->kind : kind;
}

static void add_kind(const struct discover_options *options, struct listed_kinds *list,
                     const struct kind *kind, bool is_wanted)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].kind == kind) {
            list->items[i].is_wanted |= is_wanted;
            return;
        }
    const struct kind *parent = aws_driver_for(&options->drivers, kind)->ops->listed_under(kind);
    parent = parent ? discover_preferred_kind(parent) : NULL;
    *APPEND(list->items, list->count) = (struct listed_kind){kind, parent, is_wanted};
    if (parent)
        add_kind(options, list, parent, false);
    /* Only its VPC tells whether a gateway is AWS's default. */
    if (text_equal(aws_name_of_kind(kind), "InternetGateway"))
        add_kind(options, list, &aws_describe(aws_table_named("ec2/VPC"))->kind, false);
}

static void add_type(const struct discover_options *options, struct listed_kinds *list,
                     const char *name)
{
    const struct cc_type *type = cc_type_named(name);
    if (type && !text_is_one_of(name, MOSTLY_PARTS) &&
        (!table_of_twin(&type->kind, true) || text_is_one_of(name, BEYOND_THEIR_TWINS)))
        add_kind(options, list, &type->kind, true);
}

bool discover_choose_kinds(const struct discover_options *options, struct listed_kinds *ret,
                           struct error *err)
{
    for (size_t i = 0; i < json_array_size(options->kinds); i++) {
        const struct kind *kind;
        if (!aws_kind_named(json_string_value(json_array_get(options->kinds, i)), &kind, err))
            return false;
        add_kind(options, ret, discover_preferred_kind(kind), true);
    }
    if (ret->count && !options->has_all_kinds)
        return true;

    for (size_t i = 0; aws_table_at(i); i++)
        add_kind(options, ret, &aws_describe(aws_table_at(i))->kind, true);
    for (struct words each = {.rest = USUAL_TYPES}; words_next(&each);)
        add_type(options, ret, each.word);
    json_auto_t *names = options->has_all_kinds ? cc_schema_names() : NULL;
    for (void *each = json_object_iter(names); each; each = json_object_iter_next(names, each))
        add_type(options, ret, json_object_iter_key(each));
    return true;
}
