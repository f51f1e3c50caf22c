#include "controller/leftovers.h"

#include "base/json.h"
#include "base/text.h"
#include "controller/served.h"
#include "kube/client.h"
#include "kube/metadata.h"

#include <string.h>

#define KINDS_ANNOTATION "applyset.kubernetes.io/contains-group-kinds"

static bool asks_to_stay(const json_t *object)
{
    return text_equal(kube_annotation(object, ANNOTATION_PREFIX "deletion-policy"), "retain") ||
           text_equal(kube_annotation(object, ANNOTATION_PREFIX "protect"), "true") ||
           text_equal(kube_annotation(object, ANNOTATION_PREFIX "read-only"), "true");
}

/* Labels get copied to other objects; a field manager does not. */
static bool is_leftover(const json_t *object)
{
    json_auto_t *marks = kube_marks(object);
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(object, "metadata.managedFields"), index, entry)
        if (text_equal(json_text_at(entry, "manager"), KRO_FIELD_MANAGER))
            return json_is_blank(marks) && !asks_to_stay(object);
    return false;
}

/* `group_kind` is KIND or KIND.GROUP. */
static bool add_leftovers(struct kube *kube, const json_t *instance, char *group_kind,
                          json_t *found, struct error *err)
{
    const char *kind = strsep(&group_kind, ".");
    AUTO_FREE char *api_version = group_kind ? text_format("%s/v1", group_kind) : text_copy("v1");
    const struct kube_resource *resource;
    if (!kube_discover_any_version(kube, api_version, kind, &resource, err))
        return false;
    if (!resource)
        return true;

    AUTO_FREE char *path = kube_path(resource, NULL, NULL);
    AUTO_FREE char *selector =
        text_format(KRO_INSTANCE_ID_LABEL "=%s", json_text_at(instance, "metadata.uid"));
    json_auto_t *objects = NULL;
    if (!kube_list(kube, &(struct kube_request){.path = path, .selector = selector}, &objects, err))
        return false;
    size_t index;
    json_t *object;
    json_array_foreach (objects, index, object)
        if (is_leftover(object))
            json_array_append(found, object);
    return true;
}

static bool review(const struct reviewer *reviewer, const json_t *object, struct error *err)
{
    json_auto_t *change =
        json_pack("{s:s, s:O, s:O, s:s, s:[]}", "node",
                  kube_label(object, KRO_PREFIX "node-id") ?: "", "kind", json_at(object, "kind"),
                  "apiVersion", json_at(object, "apiVersion"), "action", "delete", "fields");
    json_auto_t *findings = json_array();
    reviewer->review(reviewer, change, object, object, findings);
    size_t index;
    json_t *finding;
    json_array_foreach (findings, index, finding)
        if (text_equal(json_text_at(finding, "result"), "deny"))
            return error_set(err, ERROR_REFUSED, "policy %s denies deleting %s: %s",
                             json_text_at(finding, "policy"), kube_name(object),
                             json_text_at(finding, "message"));
    return true;
}

static bool delete_one(struct kube *kube, const json_t *object, struct error *err)
{
    const struct kube_resource *resource;
    if (!kube_discover(kube, json_text_at(object, "apiVersion"), json_text_at(object, "kind"),
                       &resource, err))
        return false;
    AUTO_FREE char *path = kube_path(resource, kube_namespace(object), kube_name(object));
    json_auto_t *options = json_pack("{s:s, s:{s:O}}", "propagationPolicy", "Background",
                                     "preconditions", "uid", json_at(object, "metadata.uid"));
    struct kube_request request = {.method = "DELETE", .path = path, .body = options};
    return kube_call(kube, &request, NULL, err) || kube_is_not_found(err);
}

static long order_of(const json_t *object)
{
    return strtol(kube_annotation(object, "internal." KRO_PREFIX "apply-order") ?: "", NULL, 10);
}

bool leftovers_delete(struct kube *kube, const struct reviewer *reviewer, const json_t *instance,
                      struct error *err)
{
    if (asks_to_stay(instance))
        return true;
    AUTO_FREE char *kinds = text_copy(kube_annotation(instance, KINDS_ANNOTATION) ?: "");
    json_auto_t *found = json_array();
    char *rest = kinds;
    for (char *group_kind; (group_kind = strsep(&rest, ","));)
        if (*group_kind && !add_leftovers(kube, instance, group_kind, found, err))
            return false;

    const json_t *latest = json_array_get(found, 0);
    size_t index;
    json_t *object;
    json_array_foreach (found, index, object)
        if (order_of(object) > order_of(latest))
            latest = object;
    json_array_foreach (found, index, object)
        if (order_of(object) == order_of(latest) && !is_being_deleted(object) &&
            (!review(reviewer, object, err) || !delete_one(kube, object, err)))
            return false;
    return !latest || error_set(err, ERROR_BUSY, "waiting for the %s %s, which kro made, to go",
                                json_text_at(latest, "kind"), kube_name(latest));
}
