#include "aws/kinds/cloudfront/distribution_config.h"

#include "aws/driver/binding.h"
#include "base/json.h"

/* These are bindings, in which {} is an empty list: the driver adds its count. */

static const char CONFIG_DEFAULTS[] =
    "enabled=true comment='' defaultRootObject='' webACLID='' httpVersion='http2' "
    "priceClass='PriceClass_All' aliases={} cacheBehaviors={} customErrorResponses={} "
    "originGroups={} logging.enabled=false logging.includeCookies=false logging.bucket='' "
    "logging.prefix='' restrictions.geoRestriction.restrictionType='none'";

static const char BEHAVIOR_DEFAULTS[] =
    "compress=false smoothStreaming=false fieldLevelEncryptionID='' functionAssociations={} "
    "lambdaFunctionAssociations={} trustedSigners.enabled=false trustedKeyGroups.enabled=false "
    "allowedMethods.items[0]='GET' allowedMethods.items[1]='HEAD' "
    "allowedMethods.cachedMethods.items[0]='GET' allowedMethods.cachedMethods.items[1]='HEAD'";

/* A cache policy takes the place of all of these. */
static const char CACHING_DEFAULTS[] =
    "minTTL=0 forwardedValues.queryString=false forwardedValues.cookies.forward='none' "
    "forwardedValues.headers={} forwardedValues.queryStringCacheKeys={}";

static const char CUSTOM_ORIGIN_DEFAULTS[] =
    "httpPort=80 httpSPort=443 originReadTimeout=30 originKeepaliveTimeout=5 "
    "originSSLProtocols.items[]='TLSv1.2'";

static void add_missing(json_t *object, const json_t *defaults)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)defaults, name, value) {
        if (json_object_get(object, name))
            add_missing(json_object_get(object, name), value);
        else
            json_object_set(object, name, value);
    }
}

static void fill(json_t *object, const char *bindings)
{
    json_auto_t *defaults = json_object();
    bindings_apply(bindings, NULL, NULL, defaults);
    add_missing(object, defaults);
}

static void complete_behavior(json_t *behavior)
{
    enum { DAY = 86400, YEAR = 365 * DAY };
    fill(behavior, BEHAVIOR_DEFAULTS);
    if (!json_is_blank(json_at(behavior, "cachePolicyID")))
        return;
    fill(behavior, CACHING_DEFAULTS);

    json_int_t least = json_integer_value(json_at(behavior, "minTTL"));
    const json_t *given_most = json_at(behavior, "maxTTL");
    json_int_t usual = least > DAY ? least : DAY;
    if (given_most && json_integer_value(given_most) < usual)
        usual = json_integer_value(given_most);
    if (json_at(behavior, "defaultTTL"))
        usual = json_integer_value(json_at(behavior, "defaultTTL"));
    json_auto_t *times =
        json_pack("{sI, sI}", "defaultTTL", usual, "maxTTL", usual > YEAR ? usual : YEAR);
    add_missing(behavior, times);
}

static void complete_origin(json_t *origin)
{
    fill(origin, "originPath='' customHeaders={}");
    if (json_at(origin, "customOriginConfig"))
        fill(json_at(origin, "customOriginConfig"), CUSTOM_ORIGIN_DEFAULTS);
    else if (!json_at(origin, "vpcOriginConfig"))
        fill(origin, "s3OriginConfig.originAccessIdentity=''");
}

static void complete_certificate(json_t *config)
{
    bool is_own = !json_is_blank(json_at(config, "viewerCertificate.acmCertificateARN")) ||
                  !json_is_blank(json_at(config, "viewerCertificate.iamCertificateID"));
    fill(config, is_own ? "viewerCertificate.sslSupportMethod='sni-only' "
                          "viewerCertificate.minimumProtocolVersion='TLSv1.2_2021'"
                        : "viewerCertificate.cloudFrontDefaultCertificate=true "
                          "viewerCertificate.minimumProtocolVersion='TLSv1'");
}

void distribution_config_complete(json_t *config)
{
    fill(config, CONFIG_DEFAULTS);
    complete_certificate(config);
    complete_behavior(json_at(config, "defaultCacheBehavior"));
    size_t index;
    json_t *item;
    json_array_foreach (json_at(config, "cacheBehaviors.items"), index, item)
        complete_behavior(item);
    json_array_foreach (json_at(config, "origins.items"), index, item)
        complete_origin(item);
    json_array_foreach (json_at(config, "customErrorResponses.items"), index, item)
        fill(item, "responseCode='' responsePagePath='' errorCachingMinTTL=10");
}
