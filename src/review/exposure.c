/* Settings that put an object within reach of the internet, or take a barrier away. */
#include <fnmatch.h>

#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "review/access_parts.h"
#include "review/wording.h"

#define PODS                                                                                       \
    "/Pod apps/Deployment apps/StatefulSet apps/DaemonSet apps/ReplicaSet batch/Job batch/CronJob"
#define IN_POD(path)                                                                               \
    "spec." path " spec.template.spec." path " spec.jobTemplate.spec.template.spec." path
#define BALANCERS                                                                                  \
    "elbv2/LoadBalancer elasticloadbalancingv2/LoadBalancer elasticloadbalancing/LoadBalancer"
#define BLOCK(setting)                                                                             \
    {                                                                                              \
        "s3/Bucket",                                                                               \
            "spec.publicAccessBlock." setting " spec.PublicAccessBlockConfiguration." setting,     \
            "false", NULL, "turns off " setting, IS_BROAD                                          \
    }

static const struct exposure {
    const char *types; /* NULL for all */
    const char *paths;
    const char *pattern;  /* of a value that exposes, in any case */
    const char *fallback; /* the value when it is left out */
    const char *wording;
    enum { IS_PLAIN, IS_BROAD, IS_PUBLIC } reach;
} EXPOSURES[] = {
    {NULL, "spec.publiclyAccessible", "true", NULL, "gets a public address", IS_PUBLIC},
    {BALANCERS, "spec.scheme", "internet-facing", "internet-facing", "faces the internet",
     IS_PUBLIC},
    {"cloudfront/Distribution", "spec.distributionConfig.enabled", "true", NULL,
     "serves the internet", IS_PUBLIC},
    {"lambda/Url lambda/FunctionURLConfig", "spec.authType", "none", NULL,
     "can be called by anyone", IS_PUBLIC},
    {"apigateway/Method apigatewayv2/Route", "spec.authorizationType", "none", "none",
     "can be called with no authorization", IS_PUBLIC},
    {"s3/Bucket", "spec.acl spec.AccessControl", "public*read*", NULL, "has a public ACL",
     IS_PUBLIC},
    {"s3/Bucket", "spec.acl spec.AccessControl", "authenticated*read", NULL,
     "can be read by every AWS account", IS_PUBLIC},
    BLOCK("blockPublicACLs"),
    BLOCK("blockPublicPolicy"),
    BLOCK("ignorePublicACLs"),
    BLOCK("restrictPublicBuckets"),
    {"ec2/Subnet", "spec.mapPublicIPOnLaunch", "true", NULL, "gives instances public addresses",
     IS_PUBLIC},
    {"ec2/Instance ec2/LaunchTemplate autoscaling/LaunchConfiguration",
     "spec.associatePublicIPAddress spec.networkInterfaces.associatePublicIPAddress "
     "spec.data.networkInterfaces.associatePublicIPAddress "
     "spec.LaunchTemplateData.NetworkInterfaces.AssociatePublicIpAddress",
     "true", NULL, "gets a public address", IS_PUBLIC},
    {"ecs/Service", "spec.networkConfiguration.awsVPCConfiguration.assignPublicIP", "enabled", NULL,
     "gives its tasks public addresses", IS_PUBLIC},
    {"ec2/RouteTable ec2/Route", "spec.routes.gatewayID spec.GatewayId", "[i$]*", NULL,
     "routes to an internet gateway", IS_PLAIN},
    {PODS, IN_POD("containers.securityContext.privileged"), "true", NULL,
     "runs a privileged container", IS_BROAD},
    {PODS, IN_POD("initContainers.securityContext.privileged"), "true", NULL,
     "runs a privileged init container", IS_BROAD},
    {PODS, IN_POD("hostNetwork"), "true", NULL, "uses its node's network", IS_BROAD},
    {PODS, IN_POD("volumes.hostPath.path"), "*", NULL, "mounts a folder of its node", IS_BROAD},
};

static bool is_exposed(const struct exposure *row, const json_t *fields)
{
    json_auto_t *values = values_at(fields, row->paths);
    if (fields && json_is_blank(values))
        json_array_append_new(values, json_string(row->fallback));
    for (size_t i = 0; i < json_array_size(values); i++) {
        AUTO_FREE char *text = wording_bare(json_array_get(values, i));
        if (fnmatch(row->pattern, text, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

static void review_hosts(const struct access_review *review)
{
    json_auto_t *hosts =
        values_gained(review->before, review->after, "spec.rules.host spec.hostnames");
    AUTO_FREE char *listed = json_is_blank(hosts) ? text_copy("every host") : wording_list(hosts);
    if (!json_is_blank(hosts) || !review->before)
        access_add(review, "exposure", "routes requests for %s into the cluster", listed);
}

void review_exposure(const struct access_review *review)
{
    for (const struct exposure *row = EXPOSURES; row < EXPOSURES + COUNT_OF(EXPOSURES); row++) {
        if ((row->types && !text_is_one_of(review->type, row->types)) ||
            !is_exposed(row, review->after) || is_exposed(row, review->before))
            continue;
        json_t *entry = access_add(review, "exposure", "%s", row->wording);
        access_flag(entry, "public", row->reach == IS_PUBLIC);
        access_flag(entry, "broad", row->reach == IS_BROAD);
    }
    if (review->after &&
        text_is_one_of(review->type,
                       "networking.k8s.io/Ingress gateway.networking.k8s.io/HTTPRoute"))
        review_hosts(review);
    if (review->before && text_equal(review->type, "networking.k8s.io/NetworkPolicy") &&
        !json_same(json_at(review->before, "spec"), json_at(review->after, "spec")))
        access_add(review, "lifted", "%s which traffic its pods take",
                   review->after ? "changes" : "no longer limits");
}
