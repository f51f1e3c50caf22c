#include "controller/stack/tenant.h"

#include "aws/cloudcontrol/cc_driver.h"
#include "base/json.h"
#include "base/text.h"
#include "controller/definition/compiled.h"
#include "controller/served.h"
#include "controller/stack/applyset.h"
#include "kube/client.h"
#include "kube/metadata.h"

#include <string.h>

#define TAKE_FROM_ANNOTATION ANNOTATION_PREFIX "take-from"

/* The labels that kro puts on an instance's children. */
static json_t *labels_for(const struct controller *controller, const struct document *document)
{
    const char *api_version = document->resource->api_version;
    AUTO_FREE char *group = kube_group_of(api_version);
    return json_pack("{s:s, s:s*, s:s, s:O, s:s, s:s*, s:s, s:s, s:s}", MANAGED_BY_LABEL,
                     is_as_kro(controller, document) ? "kro" : "stackctl", KRO_VERSION_LABEL,
                     document->definition ? controller->version_label : NULL, KRO_PREFIX "owned",
                     "true", KRO_INSTANCE_ID_LABEL, json_at(document->object, "metadata.uid"),
                     KRO_PREFIX "instance-name", kube_name(document->object),
                     KRO_PREFIX "instance-namespace", kube_namespace(document->object),
                     KRO_PREFIX "instance-group", group, KRO_PREFIX "instance-version",
                     strchr(api_version, '/') + 1, KRO_PREFIX "instance-kind",
                     document->resource->kind);
}

static char *user_for(const struct document *document)
{
    if (document->definition)
        return NULL;
    const char *account = json_text_at(document->object, "spec.serviceAccountName");
    return text_format("system:serviceaccount:%s:%s", kube_namespace(document->object),
                       account ?: "default");
}

static void templates_within(void *tenant, const struct kind *kind, json_t *templates)
{
    compiled_set_templates_within(((struct tenant *)tenant)->controller->compiled_set,
                                  kind->api_version, kind->name, templates);
}

void tenant_open(struct tenant *tenant, struct controller *controller,
                 const struct document *document, const char *stack, const json_t *waves,
                 struct kube_observer *observer)
{
    const char *namespace = kube_namespace(document->object);
    *tenant =
        (struct tenant){.controller = controller,
                        .observer = observer,
                        .namespace = namespace ? text_copy(namespace) : NULL,
                        .user = user_for(document),
                        .labels = labels_for(controller, document),
                        .applyset = document->definition ? applyset_id(document->object) : NULL,
                        .is_deleting = is_being_deleted(document->object),
                        .lock = PTHREAD_MUTEX_INITIALIZER};
    const struct aws_driver_options hooks = {tenant_find_aws_access, tenant_check_not_with_ack,
                                             tenant};
    struct driver *direct = aws_driver_new(controller->options->aws, &hooks);
    struct kube_driver_options options = {.direct = direct,
                                          .eks_token = tenant_eks_token,
                                          .templates_within = templates_within,
                                          .context = tenant,
                                          .user = tenant->user,
                                          .stack = stack,
                                          .is_deleting = tenant->is_deleting,
                                          .labels = tenant->labels,
                                          .applyset = tenant->applyset,
                                          .is_as_kro = is_as_kro(controller, document),
                                          .waves = waves,
                                          .observer = observer};
    const char *refusal = controller->options->serves_cloud_control
                              ? NULL
                              : "an administrator can start the controller with --cloud-control";
    registry_init(&tenant->registry, controller->options->route, direct,
                  kube_driver_new(controller->kube, &options), cc_driver_new(direct, refusal));
}

void tenant_close(struct tenant *tenant)
{
    kube_driver_free(tenant->registry.drivers[DRIVER_CLUSTER]);
    cc_driver_free(tenant->registry.drivers[DRIVER_CLOUD_CONTROL]);
    aws_driver_free(tenant->registry.drivers[DRIVER_DIRECT]);
    free(tenant->region);
    json_decref(tenant->labels);
    free(tenant->applyset);
    free(tenant->role_arn);
    free(tenant->user);
    free(tenant->namespace);
}

/* Beyond its own namespace, a tenant may read the outputs that it could see in a status. */
bool tenant_may_read(const struct tenant *tenant, const char *other)
{
    AUTO_FREE char *namespace = text_copy_part(other, strcspn(other, "/"));
    if (!tenant->user || text_equal(namespace, tenant->namespace))
        return true;

    const char *name = other + strlen(namespace);
    AUTO_FREE char *path =
        kube_path(tenant->controller->graph_kind, namespace, name + (*name != 0));
    struct kube_request request = {.path = path, .user = tenant->user, .accept = KUBE_METADATA};
    struct error ignored;
    return kube_call(tenant->controller->kube, &request, NULL, &ignored);
}

/* A namespace that the watch has yet to tell of must not pass for one with no annotations. */
bool tenant_read_namespace(const struct tenant *tenant, json_t **ret, struct error *err)
{
    if (!tracker_read(tenant->observer, &kube_namespaces, NULL, tenant->namespace, ret, err))
        return false;
    if (*ret)
        return true;
    AUTO_FREE char *path = kube_path(&kube_namespaces, NULL, tenant->namespace);
    if (!kube_get(tenant->controller->kube, &(struct kube_request){.path = path}, ret, err))
        return false;
    return *ret || tenant->is_deleting ||
           error_set(err, ERROR_REFUSED, "the namespace %s is gone", tenant->namespace);
}

bool tenant_check_may_take(const struct tenant *tenant, const char *mark, struct error *err)
{
    /* A mark is the stack's name: [SCOPE:]NAMESPACE/... */
    AUTO_FREE char *prefix = text_copy_part(mark, strcspn(mark, "/"));
    const char *owner = strrchr(prefix, ':') ? strrchr(prefix, ':') + 1 : prefix;
    if (!tenant->namespace || text_equal(owner, tenant->namespace))
        return true;

    json_auto_t *namespace = NULL;
    if (!tenant_read_namespace(tenant, &namespace, err))
        return false;
    json_auto_t *allowed = lifecycle_split(kube_annotation(namespace, TAKE_FROM_ANNOTATION));
    if (json_strings_have(allowed, owner) || json_strings_have(allowed, "*"))
        return true;
    error_format(err, ERROR_DENIED, "it belongs to a stack in the namespace %s", owner);
    return error_hint(
        err, "an administrator can annotate the namespace %s with " TAKE_FROM_ANNOTATION ": %s",
        tenant->namespace, owner);
}
