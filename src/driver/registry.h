/* Says which driver serves a kind, and what is known of it. Safe to use from several threads. */
#pragma once
#include "driver/driver.h"

/* Which way a kind goes that both drivers could serve. */
enum route {
    ROUTE_DIRECT,
    ROUTE_CLUSTER, /* to a controller in the cluster, such as ACK's */
    ROUTE_AUTO,    /* to the cluster if it has the kind */
};

/* Reads "direct", "cluster" or "auto". */
bool route_parse(const char *text, enum route *ret, struct error *err) MUST_CHECK;

enum {
    DRIVER_DIRECT,        /* calls a service itself, for the kinds that it knows */
    DRIVER_CLUSTER,       /* takes any kind; NULL when working offline */
    DRIVER_CLOUD_CONTROL, /* has API groups of its own, whatever the route; may be NULL */
    DRIVER_TEMPLATE,      /* has a few more kinds in those groups; NULL unless it is set after
                             registry_init() */
    DRIVER_COUNT,
};

/* Borrows the drivers, and must not move once it is initialised. */
struct registry {
    enum route route;
    struct driver *drivers[DRIVER_COUNT];
    struct catalog catalog; /* for the compiler: each kind as the driver that serves it sees it */
};

void registry_init(struct registry *registry, enum route route, struct driver *direct,
                   struct driver *cluster, struct driver *cloud_control);

/* The driver for new objects of the kind. May ask the cluster. */
bool registry_route(const struct registry *registry, const char *api_version, const char *kind,
                    struct driver **ret, struct error *err) MUST_CHECK;
/* By the name that a record has; NULL if there is none. */
struct driver *registry_driver(const struct registry *registry, const char *name);
/* The kind of object that holds secrets; NULL if no driver has one. */
const struct secret_kind *registry_secret_kind(const struct registry *registry);

/* What can be told with no network, as in `struct driver_ops`. The caller owns the results. */
json_t *registry_list_kinds(const struct registry *registry, bool has_cloud_control);
json_t *registry_list_fields(const struct registry *registry, const char *api_version,
                             const char *kind);
json_t *registry_list_permissions(const struct registry *registry, const json_t *template,
                                  bool only_reads);
