/* A stack's namespace is read only when the stack first needs AWS. It decides as whom it acts
 * there, or that it may not. */
#include "aws/client.h"
#include "aws/driver/aws_driver.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/slot.h"
#include "controller/stack/tenant.h"
#include "graph/project.h"
#include "kube/client.h"
#include "kube/metadata.h"
#include "kube/selector.h"

static bool selects_namespace(const json_t *role_selector, const json_t *namespace)
{
    const json_t *names = json_at(role_selector, "spec.namespaceSelector.names");
    return (!json_array_size(names) || json_strings_have(names, kube_name(namespace))) &&
           selector_matches(json_at(role_selector, "spec.namespaceSelector.labelSelector"),
                            json_at(namespace, "metadata.labels"));
}

static bool refuse_routing(const json_t *namespace, const char *by, const char *name,
                           struct error *err)
{
    error_format(err, ERROR_REFUSED, "ACK sends the namespace %s to another account, by the %s %s",
                 kube_name(namespace), by, name);
    return error_hint(err, "name that account's role in the namespace's " ANNOTATION_ROLE_ARN);
}

/* With its own credentials the controller would build in another account than ACK would. */
static bool check_not_routed(struct kube *kube, const json_t *namespace, struct error *err)
{
    static const char *const routes[] = {ACK_PREFIX "owner-account-id", ACK_PREFIX "team-id"};
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (kube_annotation(namespace, routes[i]))
            return refuse_routing(namespace, "annotation", routes[i], err);

    const struct kube_resource *resource;
    if (!kube_discover_optional(kube, ACK_PREFIX "v1alpha1", "IAMRoleSelector", &resource, err))
        return false;
    if (!resource)
        return true;
    AUTO_FREE char *path = kube_path(resource, NULL, NULL);
    json_auto_t *selectors = NULL;
    if (!kube_list(kube, &(struct kube_request){.path = path}, &selectors, err))
        return false;
    size_t index;
    json_t *selector;
    json_array_foreach (selectors, index, selector)
        if (selects_namespace(selector, namespace))
            return refuse_routing(namespace, resource->kind, kube_name(selector), err);
    return true;
}

static bool check_own_credentials(const struct tenant *tenant, const json_t *namespace,
                                  struct error *err)
{
    const json_t *allowed = tenant->controller->options->aws_namespaces;
    const char *name = tenant->namespace ?: CLUSTER_SCOPE_NAME;
    if (json_strings_have(allowed, "*") || json_strings_have(allowed, name))
        return !namespace || check_not_routed(tenant->controller->kube, namespace, err);
    error_format(err, ERROR_DENIED, "stacks in %s have no access to AWS", name);
    return error_hint(err, "an administrator can annotate the namespace with " ANNOTATION_ROLE_ARN
                           ", or list it in --aws-namespaces");
}

static bool admit(struct tenant *tenant, struct error *err)
{
    WITH_LOCK(&tenant->lock);
    if (tenant->is_admitted)
        return true;
    tenant->observer->lose_sight(tenant->observer);
    json_auto_t *namespace = NULL;
    if (tenant->namespace && !tenant_read_namespace(tenant, &namespace, err))
        return false;
    const char *role = kube_annotation(namespace, ANNOTATION_ROLE_ARN);
    /* A delete reaches only what is recorded, and may do so as it was made. */
    if (!role && tenant->is_deleting)
        role = tenant->recorded_role;
    if (!role && !tenant->is_deleting && !check_own_credentials(tenant, namespace, err))
        return false;

    slot_copy_text(&tenant->region, kube_annotation(namespace, ACK_PREFIX "default-region"));
    slot_copy_text(&tenant->role_arn, role);
    tenant->is_admitted = true;
    return true;
}

bool tenant_find_aws_access(void *context, struct aws_access *ret, struct error *err)
{
    struct tenant *tenant = context;
    if (!admit(tenant, err))
        return false;
    /* A node's role is assumed from the namespace's, so AWS decides. Assumed from the controller's
     * own credentials, it could be that of any other namespace. */
    *ret = (struct aws_access){tenant->region, tenant->role_arn, tenant->role_arn != NULL};
    return true;
}

bool tenant_eks_token(void *context, const struct eks_target *target, char **ret, struct error *err)
{
    struct tenant *tenant = context;
    if (!admit(tenant, err))
        return false;
    if (target->role_arn && !tenant->role_arn)
        return error_set(err, ERROR_DENIED, "a node may name a role only if its namespace has one");
    json_auto_t *roles = json_pack("[s*, s*]", tenant->role_arn, target->role_arn);
    struct aws_scope scope = {target->region, json_array_size(roles) ? roles : NULL};
    return aws_eks_token(tenant->controller->options->aws, &scope, target->name, ret, err);
}

/* Two controllers would fight over one resource. */
bool tenant_check_not_with_ack(void *context, const struct kind *kind, const json_t *manifest,
                               struct error *err)
{
    const struct tenant *tenant = context;
    const struct kube_resource *resource;
    json_auto_t *twin = NULL;
    if (!kube_discover_optional(tenant->controller->kube, kind->api_version, kind->name, &resource,
                                err))
        return false;
    if (resource && kube_name(manifest) && kube_namespace(manifest) &&
        !tracker_read(tenant->observer, resource, kube_namespace(manifest), kube_name(manifest),
                      &twin, err))
        return false;
    if (!twin)
        return true;
    error_format(err, ERROR_REFUSED, "ACK has a %s named %s in this cluster", kind->name,
                 kube_name(manifest));
    return error_hint(err, "delete that object with ACK's deletion policy `retain`, then adopt");
}
