#include "graph/manifest.h"

#include "base/digest.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "base/words.h"

#include <string.h>

static size_t group_length(const char *api_version)
{
    const char *slash = api_version ? strchr(api_version, '/') : NULL;
    return slash ? (size_t)(slash - api_version) : 0;
}

char *api_group(const char *api_version)
{
    return text_copy_part(api_version ? api_version : "", group_length(api_version));
}

bool api_is_in_group(const char *api_version, const char *group)
{
    return text_starts_with(api_version, group) && group_length(api_version) == strlen(group);
}

bool api_groups_are_same(const char *api_version, const char *other)
{
    size_t length = group_length(api_version);
    return group_length(other) == length && strncmp(api_version, other, length) == 0;
}

bool api_is_aws(const char *api_version)
{
    return api_version &&
           (strstr(api_version, ACK_GROUP_SUFFIX "/") || api_is_cloud_control(api_version));
}

bool api_is_cloud_control(const char *api_version)
{
    return api_version && strstr(api_version, CC_GROUP_SUFFIX "/");
}

bool api_is_cluster_scoped(const char *api_version, const char *kind)
{
    static const char *const kinds[][2] = {
        {"", "Namespace Node PersistentVolume"},
        {CRD_GROUP, "CustomResourceDefinition"},
        {KRO_GROUP, "ResourceGraphDefinition"},
        {STACKCTL_GROUP, "StackPolicy"},
        {"admissionregistration.k8s.io",
         "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration "
         "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding "
         "ValidatingWebhookConfiguration"},
        {"apiregistration.k8s.io", "APIService"},
        {"certificates.k8s.io", "CertificateSigningRequest ClusterTrustBundle"},
        {"flowcontrol.apiserver.k8s.io", "FlowSchema PriorityLevelConfiguration"},
        {"networking.k8s.io", "IngressClass IPAddress ServiceCIDR"},
        {"node.k8s.io", "RuntimeClass"},
        {"rbac.authorization.k8s.io", "ClusterRole ClusterRoleBinding"},
        {"resource.k8s.io", "DeviceClass ResourceSlice"},
        {"scheduling.k8s.io", "PriorityClass"},
        {"storage.k8s.io", "CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (api_is_in_group(api_version, kinds[i][0]))
            return text_is_one_of(kind, kinds[i][1]);
    return false;
}

bool manifest_is(const json_t *manifest, const char *group, const char *kind)
{
    return text_equal(json_text_at(manifest, "kind"), kind) &&
           api_is_in_group(json_text_at(manifest, "apiVersion"), group);
}

json_t *manifest_metadata(const json_t *manifest, const char *key)
{
    return json_object_get(json_object_get(manifest, "metadata"), key);
}

json_t *manifest_annotation(const json_t *manifest, const char *key)
{
    return json_object_get(manifest_metadata(manifest, "annotations"), key);
}

json_t *manifest_editable(const json_t *manifest)
{
    json_t *copy = json_copy((json_t *)manifest);
    json_t *metadata = json_object_get(manifest, "metadata");
    json_t *annotations = json_object_get(metadata, "annotations");

    metadata = json_is_object(metadata) ? json_copy(metadata) : json_object();
    json_object_set_new(copy, "metadata", metadata);
    if (json_is_object(annotations))
        json_object_set_new(metadata, "annotations", json_copy(annotations));
    return copy;
}

void manifest_annotate(json_t *manifest, const char *key, json_t *value)
{
    if (!json_is_object(manifest_metadata(manifest, "annotations")))
        json_put(manifest, "metadata.annotations", json_object());
    json_object_set_new(manifest_metadata(manifest, "annotations"), key, value);
}

static json_t *wrapped_members(const json_t *data)
{
    if (!json_is_object(data) || unknown_source(data) || secret_content(data))
        return json_is_null(data) ? json_null() : secret_new(data);
    json_t *wrapped = json_object();
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)data, key, member)
        json_object_set_new(wrapped, key, json_is_null(member) ? member : secret_new(member));
    return wrapped;
}

json_t *secret_object_wrap(const json_t *secret)
{
    static const char *const holders[] = {"data", "stringData"};
    json_t *copy = json_copy((json_t *)secret);
    for (size_t i = 0; i < COUNT_OF(holders); i++)
        if (json_object_get(copy, holders[i]))
            json_object_set_new(copy, holders[i],
                                wrapped_members(json_object_get(copy, holders[i])));
    return copy;
}

json_t *manifest_wrap_secret_data(const json_t *manifest)
{
    return manifest_is(manifest, "", "Secret") ? secret_object_wrap(manifest)
                                               : json_share(manifest);
}

/* Seeded names hang on this, so it can never change. It is a version 8 UUID of RFC 9562. */
json_t *derived_uid(const char *name)
{
    uint8_t hash[SHA256_SIZE];
    AUTO_FREE char *seed = text_format(STACKCTL_GROUP "/uid:%s", name);
    digest_sha256(seed, strlen(seed), hash);
    hash[6] = (hash[6] & 0x0F) | 0x80;
    hash[8] = (hash[8] & 0x3F) | 0x80;
    AUTO_FREE char *hex = hex_encode(hash, sizeof hash);
    return json_sprintf("%.8s-%.4s-%.4s-%.4s-%.12s", hex, hex + 8, hex + 12, hex + 16, hex + 20);
}
