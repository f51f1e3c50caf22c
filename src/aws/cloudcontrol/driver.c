#include "aws/cloudcontrol/operations.h"
#include "aws/driver/common.h"

#include <string.h>

static struct driver *direct_of(struct driver *driver)
{
    return ((struct cc_driver *)driver)->direct;
}

/* Even one that it does not know, which no other driver could serve. */
static bool has_kind(struct driver *driver, const char *api_version, const char *kind)
{
    return api_is_cloud_control(api_version);
}

static json_t *schema(struct driver *driver, const char *api_version, const char *kind)
{
    return cc_catalog.schema(NULL, api_version, kind);
}

static bool describe(struct driver *driver, const char *api_version, const char *kind,
                     const struct kind **ret, struct error *err)
{
    const struct cc_type *type = cc_type_of_kind(api_version, kind);
    if (!type) {
        error_format(err, ERROR_INVALID, "there is no schema for %s in %s", kind, api_version);
        return error_hint(
            err,
            "if it was fetched on another machine, run \"stackctl kinds --fetch TYPE\" here too");
    }
    *ret = &type->kind;
    return true;
}

static bool home(struct driver *driver, json_t **ret, struct error *err)
{
    return direct_of(driver)->ops->home(direct_of(driver), ret, err);
}

/* Every region shows the same objects of these. */
static bool is_global(const struct kind *kind)
{
    AUTO_FREE char *service = text_copy_part(kind->api_version, strcspn(kind->api_version, "."));
    return text_is_one_of(service,
                          "cloudfront globalaccelerator iam networkmanager organizations route53");
}

static bool locate(struct driver *driver, const struct kind *kind, const json_t *manifest,
                   const struct lifecycle *lifecycle, const json_t *cluster, json_t **ret,
                   struct error *err)
{
    const char *refusal = ((struct cc_driver *)driver)->refusal;
    if (!refusal)
        return aws_driver_locate(direct_of(driver), kind, is_global(kind), lifecycle, ret, err);
    error_format(err, ERROR_DENIED, "the types of Cloud Control are turned off here");
    return error_hint(err, "%s", refusal);
}

static const struct driver_ops OPERATIONS = {
    .name = "cloudcontrol",
    .has_kind = has_kind,
    .schema = schema,
    .catalog = &cc_catalog,
    .list_kinds = cc_list_kinds,
    .list_fields = cc_list_fields,
    .list_permissions = cc_list_permissions,
    .describe = describe,
    .home = home,
    .locate = locate,
    .prepare = cc_prepare,
    .find = cc_find,
    .read = cc_read,
    .look_up = cc_look_up,
    .list = cc_list_page,
    .inspect = cc_inspect,
    .listed_under = cc_listed_under,
    .create = cc_create,
    .update = cc_update,
    .mark = cc_mark,
    .destroy = cc_destroy,
    .poll = cc_poll,
    .recent_creates = cc_recent_creates,
};

struct driver *cc_driver_new(struct driver *direct, const char *refusal)
{
    struct cc_driver *driver = NEW(struct cc_driver);
    *driver = (struct cc_driver){
        .driver.ops = &OPERATIONS,
        .direct = direct,
        .refusal = refusal,
        .flights = SINGLE_FLIGHT_INITIALIZER,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .memory = json_object(),
        .running = json_object(),
    };
    return &driver->driver;
}

void cc_driver_free(struct driver *driver)
{
    struct cc_driver *own = (struct cc_driver *)driver;
    if (!own)
        return;
    single_flight_release(&own->flights);
    json_decref(own->memory);
    json_decref(own->running);
    free(own);
}

bool cc_fetch_type(struct aws_client *client, const char *type, struct error *err)
{
    AUTO_FREE char *name = cc_name_of_type(type);
    if (!name)
        return error_set(err, ERROR_INVALID, "\"%s\" is not a type of the form AWS::SERVICE::KIND",
                         type);
    json_auto_t *input = json_pack("{ss, ss}", "Type", "RESOURCE", "TypeName", type);
    const struct aws_request request = {
        .service = "cloudformation", .operation = "DescribeType", .input = input};
    json_auto_t *reply = NULL;
    if (!aws_call(client, &request, &reply, err))
        return false;
    json_auto_t *fetched = json_loads(json_text_at(reply, "Schema") ?: "", 0, NULL);
    if (!text_equal(json_text_at(fetched, "typeName"), type))
        return error_set(err, ERROR_FAILED, "the registry gave no schema for %s", type);
    return cc_schema_store(fetched, err);
}
