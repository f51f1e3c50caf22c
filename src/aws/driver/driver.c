#include "aws/driver/operations.h"

static struct aws_driver *own(struct driver *driver)
{
    return (struct aws_driver *)driver;
}

json_t *aws_driver_roles(const struct aws_driver *driver, const char *node_role)
{
    const char *base_role = driver->options.role_arn;
    return base_role || node_role ? json_pack("[s* s*]", base_role, node_role) : NULL;
}

bool aws_driver_region(struct aws_driver *driver, const char **ret, struct error *err)
{
    if (!driver->options.region)
        return aws_default_region(driver->client, ret, err);
    *ret = driver->options.region;
    return true;
}

/* Completes the region, and says who we are there. */
static bool identify(struct aws_driver *driver, const char *role, const char **region,
                     struct aws_caller *ret, struct error *err)
{
    if (!*region && !aws_driver_region(driver, region, err))
        return false;
    json_auto_t *roles = aws_driver_roles(driver, role);
    return aws_caller(driver->client, &(struct aws_scope){*region, roles}, ret, err);
}

static bool serves(struct driver *driver, const char *api_version, const char *kind)
{
    const struct aws_driver_options *options = &own(driver)->options;
    return aws_has_kind(api_version, kind) &&
           !(options->declines && options->declines(options->context, api_version, kind));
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

static bool locate(struct driver *driver, const struct kind *kind, const json_t *manifest,
                   const struct lifecycle *lifecycle, const json_t *cluster, json_t **ret,
                   struct error *err)
{
    if (lifecycle->cluster)
        return error_set(err, ERROR_INVALID,
                         ANNOTATION_PREFIX "cluster is for Kubernetes objects, and %s is AWS's",
                         kind->name);
    if (lifecycle->role_arn && !own(driver)->options.allows_role_annotations) {
        error_format(err, ERROR_REFUSED, "a node may not choose its role here");
        return error_hint(err, "remove " ANNOTATION_PREFIX "role-arn from the node");
    }

    const char *region = lifecycle->region;
    struct aws_caller caller;
    if (!identify(own(driver), lifecycle->role_arn, &region, &caller, err))
        return false;
    bool is_global = ((const struct aws_description *)kind)->table->is_global;
    *ret = json_pack("{s{ss, ss*}}", "at", "account", caller.account, "region",
                     is_global ? NULL : region);
    if (lifecycle->role_arn)
        json_put(*ret, "via.role", json_string(lifecycle->role_arn));
    return true;
}

static bool conflicts(const struct call *call, const struct object *old, const json_t *fields)
{
    const struct aws_table *table = ((const struct aws_description *)call->kind)->table;
    const json_t *old_spec = json_at(old->fields, "spec");
    const json_t *new_spec = json_at(fields, "spec");
    return table->conflicts && table->conflicts(old_spec, new_spec);
}

static const struct driver_ops OPERATIONS = {
    .name = "aws",
    .serves = serves,
    .describe = describe,
    .home = home,
    .variables = variables,
    .locate = locate,
    .prepare = aws_prepare,
    .find = aws_find,
    .read = aws_read,
    .look_up = aws_look_up,
    .conflicts = conflicts,
    .create = aws_create,
    .update = aws_update,
    .mark = aws_mark,
    .destroy = aws_destroy,
};

struct driver *aws_driver_new(struct aws_client *client, const struct aws_driver_options *options)
{
    struct aws_driver *driver = NEW(struct aws_driver);
    driver->driver.ops = &OPERATIONS;
    driver->client = client;
    driver->options = *options;
    driver->options.region = options->region ? text_copy(options->region) : NULL;
    driver->options.role_arn = options->role_arn ? text_copy(options->role_arn) : NULL;
    pthread_mutex_init(&driver->lanes_mutex, NULL);
    pthread_mutex_init(&driver->answers_mutex, NULL);
    driver->answers = json_object();
    pthread_mutex_init(&driver->jobs_mutex, NULL);
    driver->jobs = json_object();
    return &driver->driver;
}

void aws_driver_free(struct driver *driver)
{
    if (!driver)
        return;
    struct aws_driver *aws = own(driver);
    json_decref(aws->jobs);
    pthread_mutex_destroy(&aws->jobs_mutex);
    json_decref(aws->answers);
    pthread_mutex_destroy(&aws->answers_mutex);
    table_release(&aws->lanes);
    pthread_mutex_destroy(&aws->lanes_mutex);
    free((char *)aws->options.region);
    free((char *)aws->options.role_arn);
    free(aws);
}
