#include "aws/kinds/ec2/cidr.h"
#include "aws/kinds/ec2/ec2.h"
#include "base/placeholder.h"

#define DESTINATIONS "destinationCIDRBlock destinationIPv6CIDRBlock destinationPrefixListID"

static bool is_local(const json_t *route)
{
    return text_equal(json_text_at(route, "gatewayID"), "local");
}

/* VPC Lattice adds routes, and so does FSx, to an interface that is attached in an account of
 * AWS's. */
static bool is_of_a_service(const struct aws_task *task, const json_t *route)
{
    const char *owner = json_text_at(route, "instanceOwnerID");
    json_auto_t *named =
        source_value("spec.routes[].networkInterfaceID", task->call->managed, NULL);
    return text_equal(json_text_at(route, "gatewayID"), "VpcLattice") ||
           (owner && !text_equal(owner, aws_variable(task, "account")) &&
            !json_strings_have(named, json_text_at(route, "networkInterfaceID")));
}

/* The VPC, a gateway endpoint and propagation each put routes in a table that are theirs. */
static bool observe_routes(struct aws_task *task, struct error *err)
{
    json_t *routes = json_array();
    size_t index;
    json_t *held;
    json_array_foreach (json_at(task->raw, "routes"), index, held) {
        bool is_to_endpoint = text_starts_with(json_text_at(held, "gatewayID"), "vpce-");
        if (is_local(held) || is_of_a_service(task, held) ||
            (is_to_endpoint && json_at(held, "destinationPrefixListID")) ||
            !text_equal(json_text_at(held, "origin"), "CreateRoute"))
            continue;
        json_t *route = json_copy(held);
        if (is_to_endpoint) {
            json_put(route, "vpcEndpointID", json_share(json_at(held, "gatewayID")));
            json_put(route, "gatewayID", NULL);
        }
        json_array_append_new(routes, route);
    }
    json_put(task->observed, "routes", routes);
    return true;
}

/* Manifests that ACK has adopted list the VPC's own route, which nobody can write. */
static bool drop_local_routes(struct aws_task *task, const struct lifecycle *lifecycle,
                              struct error *err)
{
    json_t *routes = json_at(task->spec, "routes");
    for (size_t i = json_array_size(routes); i-- > 0;)
        if (is_local(json_array_get(routes, i)))
            json_array_remove(routes, i);
    return true;
}

static void check_route(const json_t *route, const char *path, json_t *seen, json_t *problems)
{
    size_t destinations = 0;
    size_t targets = 0;
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)route, name, value) {
        if (json_is_blank(value))
            continue;
        if (!text_is_one_of(name, DESTINATIONS)) {
            targets++;
            continue;
        }
        destinations++;
        AUTO_FREE char *inner = text_format("%s.%s", path, name);
        if (text_ends_with(name, "CIDRBlock"))
            cidr_check(value, inner, problems);
        if (json_strings_have(seen, json_string_value(value)))
            aws_problem(problems, inner, "another route has this destination");
        json_array_append(seen, value);
    }
    /* An expression may yet come to nothing. */
    if (!destinations || !targets || (destinations + targets > 2 && !unknown_within(route)))
        aws_problem(problems, path, "a route needs exactly one destination and one target");
}

static void check(const json_t *spec, json_t *problems)
{
    json_auto_t *seen = json_array();
    size_t index;
    json_t *route;
    json_array_foreach (json_at(spec, "routes"), index, route) {
        AUTO_FREE char *path = text_format("routes[%zu]", index);
        if (!unknown_source(route) && !secret_content(route))
            check_route(route, path, seen, problems);
    }
}

static const struct aws_field FIELDS[] = {
    FIELD("routes.destinationIPv6CIDRBlock", .normalise = cidr_normalise),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("vpcRef", "vpcID", "ec2/VPC", "status.vpcID"),
    REFERENCE("routes.gatewayRef", "gatewayID", "ec2/InternetGateway", "status.internetGatewayID"),
    REFERENCE("routes.natGatewayRef", "natGatewayID", "ec2/NATGateway", "status.natGatewayID"),
    REFERENCE("routes.vpcEndpointRef", "vpcEndpointID", "ec2/VPCEndpoint", "status.vpcEndpointID"),
    REFERENCE("routes.transitGatewayRef", "transitGatewayID", "ec2/TransitGateway",
              "status.transitGatewayID"),
    REFERENCE("routes.vpcPeeringConnectionRef", "vpcPeeringConnectionID",
              "ec2/VPCPeeringConnection", "status.vpcPeeringConnectionID"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.each = "routes",
     .item_key = DESTINATIONS,
     .put = CALL("CreateRoute", "routeTableID=$id .=$item"),
     .change = CALL("ReplaceRoute", "routeTableID=$id .=$item"),
     .remove = CALL("DeleteRoute",
                    "routeTableID=$id destinationCIDRBlock=$item.destinationCIDRBlock "
                    "destinationIPv6CIDRBlock=$item.destinationIPv6CIDRBlock "
                    "destinationPrefixListID=$item.destinationPrefixListID",
                    .absent = "InvalidRoute.NotFound")},
    {0},
};

static const struct aws_error ERRORS[] = {
    /* The gateway is not attached yet. */
    ERROR_CODE("InvalidParameterValue", ERROR_ABSENT, "belong to different networks"),
    ERROR_CODE("InvalidTransitGatewayID.NotFound InvalidNatGatewayID.NotFound "
               "InvalidGatewayID.NotFound InvalidVpcID.NotFound",
               ERROR_ABSENT),
    {0},
};

const struct aws_table aws_ec2_route_table = {
    .service = "ec2",
    .kind = "RouteTable",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_BLOCKS_DELETE | KIND_READS_LAG,
    .update_lag_windows = LONG_UPDATE_LAG,
    .identity = "routeTableID",
    .id_prefix = "rtb-",
    .arn = EC2_ARN("route-table"),
    .create = CALL("CreateRouteTable", "vpcID clientToken=$token" EC2_TAGS("route-table"),
                   .at = "routeTable"),
    .read = CALL("DescribeRouteTables", "routeTableIDs[]=$id", .at = "routeTables",
                 .status = "routeStatuses=routes", .absent = "InvalidRouteTableID.NotFound"),
    .list = CALL("DescribeRouteTables", "filters=$filters", .at = "routeTables"),
    .destroy = CALL("DeleteRouteTable", "routeTableID=$id"),
    .batch_filter = "route-table-id",
    .tagging = &ec2_tagging,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .prepare = drop_local_routes,
    .observe = observe_routes,
    .observes = "routes",
};
