#include "kube/resource.h"

#include "base/buffer.h"
#include "base/text.h"
#include "net/url.h"

#include <string.h>

const struct kube_resource kube_namespaces = {"v1", "Namespace", "namespaces", false};
const struct kube_resource kube_crds = {"apiextensions.k8s.io/v1", "CustomResourceDefinition",
                                        "customresourcedefinitions", false};
const struct kube_resource kube_definitions = {"kro.run/v1alpha1", "ResourceGraphDefinition",
                                               "resourcegraphdefinitions", false};

char *kube_group_of(const char *api_version)
{
    const char *slash = strchr(api_version, '/');
    return text_copy_part(api_version, slash ? (size_t)(slash - api_version) : 0);
}

/* "." and ".." are no names, and must not be read as steps of the path. */
static void add_segment(struct buffer *path, const char *text)
{
    buffer_add_char(path, '/');
    if (text_equal(text, ".") || text_equal(text, ".."))
        buffer_add_text(path, "%25");
    url_add_escaped(path, text);
}

static void add_api_path(struct buffer *path, const char *api_version)
{
    const char *slash = strchr(api_version, '/');
    buffer_add_text(path, slash ? "/apis" : "/api");
    if (slash) {
        AUTO_FREE char *group = kube_group_of(api_version);
        add_segment(path, group);
    }
    add_segment(path, slash ? slash + 1 : api_version);
}

char *kube_api_path(const char *api_version)
{
    AUTO_BUFFER path = {0};
    add_api_path(&path, api_version);
    return buffer_take(&path);
}

char *kube_path(const struct kube_resource *resource, const char *namespace, const char *name)
{
    AUTO_BUFFER path = {0};
    add_api_path(&path, resource->api_version);
    if (namespace && resource->is_namespaced) {
        buffer_add_text(&path, "/namespaces");
        add_segment(&path, namespace);
    }
    add_segment(&path, resource->plural);
    if (name)
        add_segment(&path, name);
    return buffer_take(&path);
}
