#include "aws/driver/operations.h"

static struct aws_driver *own(struct driver *driver)
{
    return (struct aws_driver *)driver;
}

static bool find_access(const struct aws_driver *driver, struct aws_access *ret, struct error *err)
{
    const struct aws_driver_options *options = &driver->options;
    *ret = (struct aws_access){.allows_role_annotations = true};
    return !options->find_access || options->find_access(options->context, ret, err);
}

bool aws_driver_region(struct aws_driver *driver, const char **ret, struct error *err)
{
    struct aws_access access;
    if (!find_access(driver, &access, err))
        return false;
    *ret = access.region;
    return *ret || aws_default_region(driver->client, ret, err);
}

bool aws_driver_identify(struct aws_driver *driver, const char *node_role, const char **region,
                         json_t **roles, struct aws_caller *ret, struct error *err)
{
    struct aws_access access;
    if (!find_access(driver, &access, err) || (!*region && !aws_driver_region(driver, region, err)))
        return false;
    *roles = access.role_arn || node_role ? json_pack("[s* s*]", access.role_arn, node_role) : NULL;
    return aws_caller(driver->client, &(struct aws_scope){*region, *roles}, ret, err);
}

static bool identify(struct aws_driver *driver, const char *role, const char **region,
                     struct aws_caller *ret, struct error *err)
{
    json_auto_t *roles = NULL;
    return aws_driver_identify(driver, role, region, &roles, ret, err);
}

static bool has_kind(struct driver *driver, const char *api_version, const char *kind)
{
    return aws_table_for(api_version, kind) != NULL;
}

static json_t *schema(struct driver *driver, const char *api_version, const char *kind)
{
    return aws_catalog.schema(NULL, api_version, kind);
}

static bool describe(struct driver *driver, const char *api_version, const char *kind,
                     const struct kind **ret, struct error *err)
{
    const struct aws_table *table = aws_table_for(api_version, kind);
    if (!table)
        return error_set(err, ERROR_ABSENT, "there is no driver for %s %s", api_version, kind);
    *ret = &aws_describe(table)->kind;
    return true;
}

static bool home(struct driver *driver, json_t **ret, struct error *err)
{
    const char *region = NULL;
    struct aws_caller caller;
    if (!identify(own(driver), NULL, &region, &caller, err))
        return false;
    *ret = json_pack("{ss, ss}", "account", caller.account, "region", region);
    return true;
}

static bool variables(struct driver *driver, json_t **ret, struct error *err)
{
    const char *region = NULL;
    struct aws_caller caller;
    if (!identify(own(driver), NULL, &region, &caller, err))
        return false;
    *ret = json_pack("{ss, ss, ss}", "accountID", caller.account, "region", region, "partition",
                     caller.partition);
    return true;
}

bool aws_driver_locate(struct driver *driver, const struct kind *kind, bool is_global,
                       const struct lifecycle *lifecycle, json_t **ret, struct error *err)
{
    if (lifecycle->cluster)
        return error_set(err, ERROR_INVALID,
                         ANNOTATION_PREFIX "cluster is for Kubernetes objects, and %s is AWS's",
                         kind->name);
    struct aws_access access;
    if (!find_access(own(driver), &access, err))
        return false;
    if (lifecycle->role_arn && !access.allows_role_annotations) {
        error_format(err, ERROR_REFUSED, "a node may not choose its role here");
        return error_hint(err, "remove " ANNOTATION_PREFIX "role-arn from the node");
    }

    const char *region = lifecycle->region;
    struct aws_caller caller;
    if (!identify(own(driver), lifecycle->role_arn, &region, &caller, err))
        return false;
    *ret = json_pack("{s{ss, ss*}}", "at", "account", caller.account, "region",
                     is_global ? NULL : region);
    if (lifecycle->role_arn)
        json_put(*ret, "via.role", json_string(lifecycle->role_arn));
    return true;
}

static bool locate(struct driver *driver, const struct kind *kind, const json_t *manifest,
                   const struct lifecycle *lifecycle, const json_t *cluster, json_t **ret,
                   struct error *err)
{
    bool is_global = ((const struct aws_description *)kind)->table->is_global;
    return aws_driver_locate(driver, kind, is_global, lifecycle, ret, err);
}

static bool conflicts(const struct call *call, const json_t *held, const json_t *wanted)
{
    const struct aws_table *table = ((const struct aws_description *)call->kind)->table;
    return table->conflicts(json_at(held, "spec"), json_at(wanted, "spec"));
}

static const struct driver_ops OPERATIONS = {
    .name = "aws",
    .has_kind = has_kind,
    .schema = schema,
    .catalog = &aws_catalog,
    .list_kinds = aws_list_kinds,
    .list_fields = aws_list_fields,
    .list_permissions = aws_list_permissions,
    .describe = describe,
    .home = home,
    .variables = variables,
    .locate = locate,
    .prepare = aws_prepare,
    .find = aws_find,
    .read = aws_read,
    .look_up = aws_look_up,
    .list = aws_list_page,
    .inspect = aws_inspect,
    .listed_under = aws_listed_under,
    .conflicts = conflicts,
    .check_update = aws_check_update,
    .contents = aws_contents,
    .create = aws_create,
    .update = aws_update,
    .mark = aws_mark,
    .destroy = aws_destroy,
    .poll = aws_poll,
};

struct driver *aws_driver_new(struct aws_client *client, const struct aws_driver_options *options)
{
    struct aws_driver *driver = NEW(struct aws_driver);
    driver->driver.ops = &OPERATIONS;
    driver->client = client;
    driver->options = *options;
    pthread_mutex_init(&driver->lanes_mutex, NULL);
    driver->questions = (struct single_flight)SINGLE_FLIGHT_INITIALIZER;
    pthread_mutex_init(&driver->answers_mutex, NULL);
    driver->answers = json_object();
    return &driver->driver;
}

void aws_driver_free(struct driver *driver)
{
    if (!driver)
        return;
    struct aws_driver *aws = own(driver);
    single_flight_release(&aws->questions);
    json_decref(aws->answers);
    pthread_mutex_destroy(&aws->answers_mutex);
    table_release(&aws->lanes);
    pthread_mutex_destroy(&aws->lanes_mutex);
    free(aws);
}
