#include "driver/registry.h"

#include "base/json.h"
#include "base/text.h"

bool route_parse(const char *text, enum route *ret, struct error *err)
{
    static const char *const names[] = {
        [ROUTE_DIRECT] = "direct", [ROUTE_CLUSTER] = "cluster", [ROUTE_AUTO] = "auto"};
    for (size_t route = 0; route < COUNT_OF(names); route++) {
        if (text_equal(text, names[route])) {
            *ret = (enum route)route;
            return true;
        }
    }
    return error_set(err, ERROR_INVALID, "--aws is direct, cluster or auto, not \"%s\"", text);
}

static bool goes_direct(const struct registry *registry, const char *api_version, const char *kind)
{
    struct driver *direct = registry->drivers[DRIVER_DIRECT];
    struct driver *cluster = registry->drivers[DRIVER_CLUSTER];
    if (registry->route == ROUTE_CLUSTER || !direct->ops->has_kind(direct, api_version, kind))
        return false;
    return registry->route == ROUTE_DIRECT || !cluster ||
           !cluster->ops->has_kind(cluster, api_version, kind);
}

/* NULL unless the kind is in one of Cloud Control's groups. */
static struct driver *cloud_control_for(const struct registry *registry, const char *api_version,
                                        const char *kind)
{
    for (size_t i = DRIVER_TEMPLATE; api_version && kind && i >= DRIVER_CLOUD_CONTROL; i--) {
        struct driver *driver = registry->drivers[i];
        if (driver && driver->ops->has_kind(driver, api_version, kind))
            return driver;
    }
    return NULL;
}

/* The driver that knows of the kind with no network, if any does. */
static const struct driver_ops *offline_ops(const struct registry *registry,
                                            const char *api_version, const char *kind)
{
    return (cloud_control_for(registry, api_version, kind) ?: registry->drivers[DRIVER_DIRECT])
        ->ops;
}

bool registry_route(const struct registry *registry, const char *api_version, const char *kind,
                    struct driver **ret, struct error *err)
{
    *ret = cloud_control_for(registry, api_version, kind)
               ?: registry->drivers[goes_direct(registry, api_version, kind) ? DRIVER_DIRECT
                                                                             : DRIVER_CLUSTER];
    return *ret || error_set(err, ERROR_INVALID, "no driver serves %s of %s", kind, api_version);
}

struct driver *registry_driver(const struct registry *registry, const char *name)
{
    for (size_t i = 0; i < DRIVER_COUNT; i++)
        if (registry->drivers[i] && text_equal(registry->drivers[i]->ops->name, name))
            return registry->drivers[i];
    return NULL;
}

const struct secret_kind *registry_secret_kind(const struct registry *registry)
{
    const struct driver *cluster = registry->drivers[DRIVER_CLUSTER];
    return cluster ? cluster->ops->secret_kind : NULL;
}

json_t *registry_list_kinds(const struct registry *registry, bool has_cloud_control)
{
    json_t *kinds = registry->drivers[DRIVER_DIRECT]->ops->list_kinds();
    json_auto_t *more =
        has_cloud_control ? registry->drivers[DRIVER_CLOUD_CONTROL]->ops->list_kinds() : NULL;
    json_array_extend(kinds, more);
    return kinds;
}

json_t *registry_list_fields(const struct registry *registry, const char *api_version,
                             const char *kind)
{
    return offline_ops(registry, api_version, kind)->list_fields(api_version, kind);
}

json_t *registry_list_permissions(const struct registry *registry, const json_t *template,
                                  bool only_reads)
{
    struct driver *driver = cloud_control_for(registry, json_text_at(template, "apiVersion"),
                                              json_text_at(template, "kind"));
    if (!driver && registry->route != ROUTE_CLUSTER)
        driver = registry->drivers[DRIVER_DIRECT];
    return driver ? driver->ops->list_permissions(template, only_reads) : NULL;
}

/* Offline, the direct driver's schema stands in for that of the cluster's controller. */
static json_t *find_schema(void *context, const char *api_version, const char *kind)
{
    const struct registry *registry = context;
    struct driver *driver = cloud_control_for(registry, api_version, kind);
    if (!driver && !goes_direct(registry, api_version, kind))
        driver = registry->drivers[DRIVER_CLUSTER];
    driver = driver ?: registry->drivers[DRIVER_DIRECT];
    return driver->ops->schema(driver, api_version, kind);
}

static void check_spelling(void *context, const char *api_version, const char *kind,
                           json_t *problems)
{
    const struct catalog *catalog = offline_ops(context, api_version, kind)->catalog;
    if (catalog->check_spelling)
        catalog->check_spelling(NULL, api_version, kind, problems);
}

/* What the direct driver cannot apply is no mistake when another is to apply it. */
static void check_manifest(void *context, const json_t *manifest, json_t *problems)
{
    const struct registry *registry = context;
    const char *api_version = json_text_at(manifest, "apiVersion");
    const char *kind = json_text_at(manifest, "kind");
    const struct catalog *catalog = NULL;
    if (api_version && kind &&
        (cloud_control_for(registry, api_version, kind) ||
         goes_direct(registry, api_version, kind)))
        catalog = offline_ops(registry, api_version, kind)->catalog;
    if (catalog && catalog->check)
        catalog->check(NULL, manifest, problems);
}

void registry_init(struct registry *registry, enum route route, struct driver *direct,
                   struct driver *cluster, struct driver *cloud_control)
{
    *registry = (struct registry){route, {direct, cluster, cloud_control}, *direct->ops->catalog};
    registry->catalog.context = registry;
    registry->catalog.schema = find_schema;
    registry->catalog.check_spelling = check_spelling;
    registry->catalog.check = check_manifest;
}
