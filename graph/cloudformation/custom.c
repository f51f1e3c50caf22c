/* Custom resources: those that call their function, and those of CDK's whose work is done without
 * it. */
#include "graph/cloudformation/internal.h"

#include <ctype.h>
#include <string.h>

#define REPLY_BUCKET "stackctl_replies"

static struct written property_of(const struct template_stack *stack, const char *id,
                                  const char *name)
{
    return written_member(written_member(written_entry(stack, "Resources", id), "Properties"),
                          name);
}

/* A handler is given every number and boolean as text. */
static json_t *with_texts(const json_t *value)
{
    json_t *copy = is_compound(value)     ? json_copy((json_t *)value)
                   : is_expression(value) ? json_share(value)
                                          : value_as_text(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(copy, i, with_texts(json_array_get(value, i)));
    const char *key;
    json_t *member;
    json_object_foreach (is_compound(value) ? (json_t *)value : NULL, key, member)
        json_object_set_new(copy, key, with_texts(member));
    return copy;
}

void convert_custom(struct template_stack *stack, const char *id, const char *type,
                    const json_t *properties)
{
    struct conversion *conversion = stack->conversion;
    if (!json_at(properties, "ServiceToken")) {
        complain(stack, written_entry(stack, "Resources", id), NULL,
                 "a custom resource needs a ServiceToken");
        return;
    }
    json_auto_t *parts = json_pack("[sOsO]", "stackctl-", json_at(conversion->aws, "accountID"),
                                   "-", json_at(conversion->aws, "region"));
    json_auto_t *bucket = value_concatenate(parts);
    add_own_node(conversion, REPLY_BUCKET, "AWS::S3::AssetBucket",
                 json_pack("{sO}", "Name", bucket));
    json_auto_t *spec =
        json_pack("{sO, so, ss, ss, sO, s{}}", "Bucket", bucket, "StackId", stack_id_of(stack),
                  "LogicalResourceId", id, "ResourceType", type, "ServiceToken",
                  json_at(properties, "ServiceToken"), "Properties");
    json_put(spec, "Settled", json_true());
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)properties, name, value) {
        /* Online, the graph has no other parameters than secrets. */
        AUTO_FREE char *cel = value_to_cel(value);
        bool is_secret = conversion->account && has_expression(value) && strstr(cel, "params.");
        if (is_secret && !json_at(spec, "SecretProperties"))
            json_put(spec, "SecretProperties", json_object());
        json_object_set_new(json_at(spec, is_secret ? "SecretProperties" : "Properties"), name,
                            with_texts(value));
    }
    AUTO_FREE char *full = text_format("%s%s", stack->prefix, id);
    json_put(spec, "FormerPhysicalId",
             json_share(json_at(json_object_get(conversion->live, full), "id")));
    node_wait_for(add_node(stack, id, NULL, "AWS::CloudFormation::CustomResource", spec),
                  REPLY_BUCKET);
}

bool is_emptied_on_delete(struct template_stack *stack, const char *id)
{
    const char *other;
    json_t *resource;
    json_object_foreach ((json_t *)written_section(stack, "Resources").value, other, resource)
        if (text_equal(json_text_at(resource, "Type"), "Custom::S3AutoDeleteObjects") &&
            text_equal(json_text_at(resource, "Properties.BucketName.Ref"), id) &&
            is_included(stack, written_entry(stack, "Resources", other)))
            return true;
    return false;
}

json_t *helper_functions(const struct template_stack *stack)
{
    json_t *functions = json_object();
    const char *id;
    json_t *resource;
    json_object_foreach ((json_t *)written_section(stack, "Resources").value, id, resource) {
        const char *function = json_text_at(resource, "Properties.ServiceToken[\"Fn::GetAtt\"][0]");
        if (function && class_of(json_text_at(resource, "Type")) == RESOURCE_HELPER &&
            text_equal(json_text_at(written_entry(stack, "Resources", function).value, "Type"),
                       "AWS::Lambda::Function"))
            json_object_set_new(functions, function, json_true());
    }
    return functions;
}

static void convert_notifications(struct template_stack *stack, const char *id)
{
    json_auto_t *spec = json_pack("{so}", "StackId", stack_id_of(stack));
    for (struct words name =
             {.rest = "BucketName NotificationConfiguration Managed SkipDestinationValidation"};
         words_next(&name);)
        json_put(spec, name.word, evaluate(stack, property_of(stack, id, name.word)));
    if (!json_is_blank(json_at(spec, "NotificationConfiguration")))
        json_object_set_new(add_node(stack, id, NULL, "AWS::S3::BucketNotifications", spec),
                            ANNOTATION_PREFIX "adoption-policy", json_string("adopt-or-create"));
}

void convert_helper(struct template_stack *stack, const char *id, const char *type)
{
    if (text_equal(type, "Custom::S3BucketNotifications")) {
        convert_notifications(stack, id);
    } else if (text_equal(type, "Custom::VpcRestrictDefaultSG")) {
        json_auto_t *spec = json_pack(
            "{so}", "GroupId", evaluate(stack, property_of(stack, id, "DefaultSecurityGroupId")));
        json_object_set_new(add_node(stack, id, NULL, "AWS::EC2::DefaultGroupRestriction", spec),
                            ANNOTATION_PREFIX "adoption-policy", json_string("adopt-or-create"));
    } else {
        const char *bucket = json_text_at(property_of(stack, id, "BucketName").value, "Ref") ?: "";
        if (!written_entry(stack, "Resources", bucket).value)
            complain(stack, property_of(stack, id, "BucketName"), NULL,
                     "%s must name a bucket of the same template", id);
        else
            warn_at(stack, written_entry(stack, "Resources", id),
                    "stackctl itself empties the bucket %s when it deletes it", bucket);
    }
}

/* From the spelling of EKS's API to CloudFormation's. */
static json_t *capitalised(const json_t *value)
{
    json_t *copy = !is_compound(value)    ? json_share(value)
                   : json_is_array(value) ? json_array()
                                          : json_object();
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_append_new(copy, capitalised(json_array_get(value, i)));
    const char *key;
    json_t *member;
    json_object_foreach (is_compound(value) ? (json_t *)value : NULL, key, member) {
        AUTO_FREE char *name = text_copy(key);
        *name = (char)toupper((unsigned char)*name);
        json_object_set_new(copy, name, capitalised(member));
    }
    return copy;
}

static json_t *logging_of(const json_t *config)
{
    json_auto_t *enabled = json_array();
    const json_t *setups = json_at(config, "logging.clusterLogging");
    for (size_t i = 0; i < json_array_size(setups); i++) {
        const json_t *types = json_is_true(json_at(json_array_get(setups, i), "enabled"))
                                  ? json_at(json_array_get(setups, i), "types")
                                  : NULL;
        for (size_t j = 0; j < json_array_size(types); j++)
            json_array_append_new(enabled, json_pack("{sO}", "Type", json_array_get(types, j)));
    }
    return json_is_blank(enabled) ? NULL
                                  : json_pack("{s{sO}}", "ClusterLogging", "EnabledTypes", enabled);
}

static json_t *tags_of(const json_t *config)
{
    json_auto_t *tags = json_array();
    const char *key;
    json_t *value;
    json_object_foreach (json_at(config, "tags"), key, value)
        json_array_append_new(tags, json_pack("{ss, sO}", "Key", key, "Value", value));
    return json_is_blank(tags) ? NULL : TAKE(tags);
}

/* CDK's handler makes the cluster as a role of its own, and its kubectl function then acts as that
 * role. Here the caller makes the cluster, so that role needs an access entry. */
void convert_cluster(struct template_stack *stack, const char *id)
{
    json_auto_t *config = evaluate(stack, property_of(stack, id, "Config"));
    json_auto_t *cluster = capitalised(config);
    if (!is_compound(config) || json_is_array(config)) {
        complain(stack, property_of(stack, id, "Config"), NULL,
                 "expected the cluster's Config here");
        return;
    }
    json_put(cluster, "Logging", logging_of(config));
    json_put(cluster, "Tags", tags_of(config));
    if (!text_equal(json_text_at(cluster, "AccessConfig.AuthenticationMode"), "API"))
        json_put(cluster, "AccessConfig.AuthenticationMode", json_string("API_AND_CONFIG_MAP"));
    take_over_resource(stack, id, true, add_node(stack, id, NULL, "AWS::EKS::Cluster", cluster));

    json_auto_t *parts = json_pack("[sOs]", "arn:", json_at(stack->conversion->aws, "partition"),
                                   ":eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy");
    json_auto_t *entry =
        json_pack("{so, so, s[{so, s{ss}}]}", "ClusterName",
                  reference_to(stack, id, property_of(stack, id, "Config")), "PrincipalArn",
                  evaluate(stack, property_of(stack, id, "AssumeRoleArn")), "AccessPolicies",
                  "PolicyArn", value_concatenate(parts), "AccessScope", "Type", "cluster");
    take_over_resource(stack, id, false,
                       add_node(stack, id, "Access", "AWS::EKS::AccessEntry", entry));
}
