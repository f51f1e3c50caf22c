#include "cli/cluster_users.h"

#include "base/json.h"
#include "base/text.h"
#include "cli/view/values.h"
#include "graph/lifecycle.h"
#include "graph/manifest.h"
#include "kube/config.h"

static bool needs_cluster(const struct services *services, const json_t *manifest)
{
    const char *api_version = json_text_at(manifest, "apiVersion");
    const char *kind = json_text_at(manifest, "kind");
    struct driver *driver;
    struct error err;
    return api_version && kind && !manifest_annotation(manifest, ANNOTATION_CLUSTER) &&
           registry_route(&services->registry, api_version, kind, &driver, &err) &&
           driver == services->registry.drivers[DRIVER_CLUSTER];
}

static void explain_kinds(json_t *error, const json_t *kinds)
{
    AUTO_FREE char *listed = json_strings_join(kinds, ", ");
    json_put(
        error, "hint",
        json_sprintf("%s; stackctl kinds does not list %s, which only ACK in a cluster can make",
                     value_text(error, "hint"), listed));
}

static void set_nodes(json_t *error, json_t *nodes)
{
    json_object_set(error, "node", json_array_get(nodes, 0));
    if (json_array_size(nodes) > 1)
        json_object_set(error, "nodes", nodes);
}

/* Returns whether any item of this type needs it. */
static bool name_users(json_t *error, const struct services *services, const struct stack *stack,
                       enum item_type type)
{
    json_auto_t *nodes = json_array();
    json_auto_t *unknown_kinds = json_array();
    CLEANUP(expansion_free_at) struct expansion *expansion = expansion_preview(stack, NULL);
    for (const struct item *item; (item = expansion_next(expansion));) {
        if (item->type != type || !needs_cluster(services, item->manifest))
            continue;
        json_array_append_new(nodes, json_string(item->key));
        if (services->registry.route != ROUTE_CLUSTER &&
            api_is_aws(value_text(item->manifest, "apiVersion")))
            json_strings_add(unknown_kinds, value_text(item->manifest, "kind"));
    }

    set_nodes(error, nodes);
    if (!json_is_blank(unknown_kinds))
        explain_kinds(error, unknown_kinds);
    return !json_is_blank(nodes);
}

void cluster_users_name(json_t *report, const struct services *services,
                        const struct session *session, const struct stack *stack)
{
    size_t index;
    json_t *error;
    json_array_foreach (json_object_get(report, "errors"), index, error) {
        if (!value_is(error, "code", KUBE_UNCONFIGURED) || json_object_get(error, "node"))
            continue;
        /* An externalRef may name another stack instead, so those are the less certain cause. */
        if (stack && (name_users(error, services, stack, ITEM_OBJECT) ||
                      name_users(error, services, stack, ITEM_EXTERNAL)))
            continue;
        json_auto_t *recorded =
            session_nodes_at_home(session, services->registry.drivers[DRIVER_CLUSTER]);
        set_nodes(error, recorded);
    }
}

void cluster_name_in(json_t *report, const struct services *services)
{
    size_t index;
    json_t *change;
    json_array_foreach (json_object_get(report, "changes"), index, change) {
        const char *id = json_text_at(change, "place.cluster");
        json_auto_t *names = id ? kube_names_of(services->kube, id) : NULL;
        if (names)
            json_put(change, "place", json_overlay(json_at(change, "place"), names));
    }
}
