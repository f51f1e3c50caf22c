/* What keeps a VPC, a subnet or a security group from being deleted. */
#include "aws/kinds/ec2/ec2.h"

/* A failure to list them is no reason to hide the refusal, so it gives NULL. */
static json_t *list_users(struct aws_task *task, const char *operation, const char *filter,
                          const char *at)
{
    aws_set_variable(task, "filter", json_string(filter));
    json_t *found = NULL;
    return aws_list(task, operation, "filters[].name=$filter filters[].values[]=$id", at, &found,
                    &(struct error){0})
               ? found
               : NULL;
}

static void name_users(const json_t *users, const char *id_member, json_t *names)
{
    for (size_t i = 0; i < json_array_size(users); i++) {
        const json_t *user = json_array_get(users, i);
        const char *about = json_text_at(user, "serviceName") ?: json_text_at(user, "description") ?: json_text_at(user, "cidrBlock");
        if (!text_equal(json_text_at(user, "groupName"), "default") &&
            !text_equal(json_text_at(user, "state"), "deleted"))
            json_array_append_new(names,
                                  json_sprintf("%s (%s)", json_text_at(user, id_member) ?: "",
                                               about && *about ? about : "no description"));
    }
}

/* Lambda removes an interface with the function's own role, up to 20 minutes after the function.
 * If the role has gone by then, the interface is left detached for good. */
static void delete_abandoned(struct aws_task *task, json_t *interfaces)
{
    for (size_t i = json_array_size(interfaces); i-- > 0;) {
        const json_t *interface = json_array_get(interfaces, i);
        json_auto_t *request = aws_bind(task, "networkInterfaceID", interface);
        if (text_starts_with(json_text_at(interface, "description"), "AWS Lambda VPC ENI") &&
            text_equal(json_text_at(interface, "status"), "available") &&
            aws_send(task, "DeleteNetworkInterface", request, NULL, &(struct error){0}))
            json_array_remove(interfaces, i);
    }
}

bool ec2_delete_naming_users(struct aws_task *task, json_t *request, json_t **reply,
                             struct error *err)
{
    if (aws_send(task, task->table->destroy.operation, request, NULL, err))
        return true;
    if (!aws_failed_with(err, "DependencyViolation"))
        return false;

    const char *filter = task->table->batch_filter;
    bool is_vpc = text_equal(filter, "vpc-id");
    json_auto_t *names = json_array();
    json_auto_t *interfaces =
        list_users(task, "DescribeNetworkInterfaces", filter, "networkInterfaces");
    if (!is_vpc)
        delete_abandoned(task, interfaces);
    name_users(interfaces, "networkInterfaceID", names);
    if (is_vpc) {
        json_auto_t *endpoints = list_users(task, "DescribeVpcEndpoints", filter, "vpcEndpoints");
        name_users(endpoints, "vpcEndpointID", names);
        json_auto_t *subnets = list_users(task, "DescribeSubnets", filter, "subnets");
        name_users(subnets, "subnetID", names);
    }
    if (!text_equal(filter, "subnet-id")) {
        json_auto_t *groups =
            list_users(task, "DescribeSecurityGroups", is_vpc ? filter : "ip-permission.group-id",
                       "securityGroups");
        name_users(groups, "groupID", names);
    }

    AUTO_FREE char *listed = json_strings_join(names, ", ");
    AUTO_FREE char *message = text_format("%s; in the way: %s", err->message, listed);
    if (*listed)
        text_copy_into(err->message, sizeof err->message, message);
    return false;
}
