/* Stands between the engine and the AWS driver. A stack's namespace is read only when the stack
 * first needs AWS, and decides as whom it acts there, or that it may not. */
#include "aws/client.h"
#include "aws/driver/aws_driver.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "controller/tenant.h"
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

/* A namespace that the watch has yet to tell of must not pass for one that names no role. */
static bool read_namespace(const struct tenant *tenant, json_t **ret, struct error *err)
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

static bool admit(struct tenant *tenant, struct error *err)
{
    WITH_LOCK(&tenant->lock);
    if (tenant->aws)
        return true;
    tenant->observer->lose_sight(tenant->observer);
    json_auto_t *namespace = NULL;
    if (tenant->namespace && !read_namespace(tenant, &namespace, err))
        return false;
    const char *role = kube_annotation(namespace, ANNOTATION_ROLE_ARN);
    /* A delete reaches only what is recorded, and may do so as it was made. */
    if (!role && tenant->is_deleting)
        role = tenant->recorded_role;
    if (!role && !tenant->is_deleting && !check_own_credentials(tenant, namespace, err))
        return false;

    /* A node's role is assumed from the namespace's, so AWS decides. Assumed from the controller's
     * own credentials, it could be that of any other namespace. */
    struct aws_driver_options options = {
        .region = kube_annotation(namespace, ACK_PREFIX "default-region"),
        .role_arn = role,
        .allows_role_annotations = role != NULL,
    };
    tenant->role_arn = role ? text_copy(role) : NULL;
    tenant->aws = aws_driver_new(tenant->controller->options->aws, &options);
    return true;
}

bool aws_gate_eks_token(void *context, const struct eks_target *target, char **ret,
                        struct error *err)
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

static struct tenant *tenant_of(struct driver *gate)
{
    return (struct tenant *)gate;
}

static bool serves(struct driver *gate, const char *api_version, const char *kind)
{
    struct driver *tables = tenant_of(gate)->tables;
    return tables->ops->serves(tables, api_version, kind);
}

static bool describe(struct driver *gate, const char *api_version, const char *kind,
                     const struct kind **ret, struct error *err)
{
    struct driver *tables = tenant_of(gate)->tables;
    return tables->ops->describe(tables, api_version, kind, ret, err);
}

static bool home(struct driver *gate, json_t **ret, struct error *err)
{
    struct tenant *tenant = tenant_of(gate);
    return admit(tenant, err) && tenant->aws->ops->home(tenant->aws, ret, err);
}

static bool variables(struct driver *gate, json_t **ret, struct error *err)
{
    struct tenant *tenant = tenant_of(gate);
    return admit(tenant, err) && tenant->aws->ops->variables(tenant->aws, ret, err);
}

/* Two controllers would fight over one resource. */
static bool check_not_with_ack(struct tenant *tenant, const struct kind *kind,
                               const json_t *manifest, struct error *err)
{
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

static bool locate(struct driver *gate, const struct kind *kind, const json_t *manifest,
                   const struct lifecycle *lifecycle, const json_t *cluster, json_t **ret,
                   struct error *err)
{
    struct tenant *tenant = tenant_of(gate);
    return admit(tenant, err) &&
           tenant->aws->ops->locate(tenant->aws, kind, manifest, lifecycle, cluster, ret, err);
}

/* Makes `call` one of the AWS driver's own. */
static bool pass(const struct call *call, struct call *ret, struct error *err)
{
    if (!admit(tenant_of(call->driver), err))
        return false;
    *ret = *call;
    ret->driver = tenant_of(call->driver)->aws;
    return true;
}

static bool prepare(const struct call *call, const json_t *manifest,
                    const struct lifecycle *lifecycle, struct resolver *resolver,
                    struct desired *ret, struct error *err)
{
    struct call inner;
    return pass(call, &inner, err) &&
           check_not_with_ack(tenant_of(call->driver), call->kind, manifest, err) &&
           inner.driver->ops->prepare(&inner, manifest, lifecycle, resolver, ret, err);
}

static bool find(const struct call *call, const struct query *query, struct object_list *ret,
                 struct error *err)
{
    struct call inner;
    return pass(call, &inner, err) && inner.driver->ops->find(&inner, query, ret, err);
}

static bool read_object(const struct call *call, const json_t *identity, struct object **ret,
                        struct error *err)
{
    struct call inner;
    return pass(call, &inner, err) && inner.driver->ops->read(&inner, identity, ret, err);
}

static bool look_up(const struct call *call, const json_t *reference, json_t **ret,
                    struct error *err)
{
    struct call inner;
    return pass(call, &inner, err) && inner.driver->ops->look_up(&inner, reference, ret, err);
}

static bool conflicts(const struct call *call, const struct object *old, const json_t *fields)
{
    struct call inner;
    struct error ignored;
    return !pass(call, &inner, &ignored) || inner.driver->ops->conflicts(&inner, old, fields);
}

static bool create(const struct call *call, const struct desired *desired, const json_t *marks,
                   struct object **ret, struct error *err)
{
    struct call inner;
    return pass(call, &inner, err) && inner.driver->ops->create(&inner, desired, marks, ret, err);
}

static bool update(const struct call *call, const struct update *change, struct error *err)
{
    struct call inner;
    return pass(call, &inner, err) && inner.driver->ops->update(&inner, change, err);
}

static bool mark(const struct call *call, const struct object *object, const json_t *marks,
                 struct error *err)
{
    struct call inner;
    return pass(call, &inner, err) && inner.driver->ops->mark(&inner, object, marks, err);
}

static bool destroy(const struct call *call, const struct object *object,
                    const struct deletion *deletion, struct error *err)
{
    struct call inner;
    return pass(call, &inner, err) && inner.driver->ops->destroy(&inner, object, deletion, err);
}

void aws_gate_open(struct tenant *tenant)
{
    tenant->tables =
        aws_driver_new(tenant->controller->options->aws, &(struct aws_driver_options){0});
    tenant->gate_operations = (struct driver_ops){
        .name = tenant->tables->ops->name,
        .serves = serves,
        .describe = describe,
        .home = home,
        .variables = variables,
        .locate = locate,
        .prepare = prepare,
        .find = find,
        .read = read_object,
        .look_up = look_up,
        .conflicts = conflicts,
        .create = create,
        .update = update,
        .mark = mark,
        .destroy = destroy,
    };
    tenant->gate.ops = &tenant->gate_operations;
}
