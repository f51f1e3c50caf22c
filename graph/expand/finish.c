/* What a rendered template still needs to be a manifest: its namespace, the stack's lifecycle
 * annotations, keys in the place of node ids, and its secrets wrapped. */
#include "base/json.h"
#include "base/placeholder.h"
#include "graph/expand/frame.h"
#include "graph/lifecycle.h"
#include "graph/manifest.h"

#include "graph/policy_fields.h"
#include <string.h>

static bool check_identity(const json_t *manifest, const char *key, bool is_required,
                           struct error *err)
{
    const json_t *value = manifest_metadata(manifest, key);
    if (secret_within(value))
        return error_set(err, ERROR_INVALID, "metadata.%s cannot be computed from a secret", key);
    if (json_is_blank(value))
        return !is_required || error_set(err, ERROR_INVALID, "metadata.%s is empty", key);
    const char *text = json_string_value(value);
    if (text && strlen(text) != json_string_length(value))
        return error_set(err, ERROR_INVALID, "metadata.%s holds the character U+0000", key);
    return text || unknown_source(value) ||
           error_set(err, ERROR_INVALID, "metadata.%s is not a string", key);
}

static bool default_namespace(const struct slot *slot, json_t *manifest, struct error *err)
{
    const struct node *node = slot->node;
    if (!node->is_cluster_scoped && !json_is_blank(manifest_metadata(manifest, "namespace")))
        return true;
    /* As in kro, a selector with no namespace looks in all of them. */
    bool has_none = node->is_cluster_scoped || node->has_selector;
    if (!has_none && slot->frame->blueprint->definition.is_cluster_scoped) {
        if (node_is_known_namespaced(node))
            return error_set(err, ERROR_INVALID,
                             "metadata.namespace is empty, and a cluster-scoped instance has none "
                             "to give");
        has_none = true; /* and its driver refuses that, if the kind has namespaces */
    }
    json_put(manifest, "metadata.namespace", has_none ? NULL : json_share(slot->frame->namespace));
    return true;
}

/* No cluster has an object with a derived uid, and would collect what claimed one as its owner. */
static void drop_derived_owners(const struct expansion *expansion, json_t *manifest)
{
    const json_t *owners = manifest_metadata(manifest, "ownerReferences");
    if (!json_array_size(owners))
        return;
    json_auto_t *kept = json_array();
    for (size_t i = 0; i < json_array_size(owners); i++) {
        const char *uid = json_text_at(json_array_get(owners, i), "uid");
        if (!uid || !json_object_get(expansion->derived_uids, uid))
            json_array_append(kept, json_array_get(owners, i));
    }
    json_put(manifest, "metadata.ownerReferences", json_array_size(kept) ? TAKE(kept) : NULL);
}

/* `key` is a constant, as the link keeps a part of it. */
static void link_by_annotation(struct member *member, struct slot *target, const char *key)
{
    AUTO_FREE char *path = text_format("metadata.annotations[\"%s\"]", key);
    member_add_link(member, (struct link){.slot = target, .cause = key + strlen(ANNOTATION_PREFIX)},
                    path);
}

/* Rewrites an annotation's ids as keys. If `makes_links`, they must name nodes. */
static bool resolve_ids(struct member *member, json_t *manifest, const char *key, bool makes_links,
                        struct error *err)
{
    struct frame *frame = member->slot->frame;
    const char *text = json_string_value(manifest_annotation(manifest, key));
    if (!text)
        return true;
    json_auto_t *ids = lifecycle_split(text);
    AUTO_BUFFER keys = {0};
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        const struct node *node = NULL;
        if (makes_links && !blueprint_resolve(frame->blueprint, id, &node, err)) {
            error_place(err, origin_locate_annotation(member->slot->node->body.origin, key));
            return error_wrap(err, "%s", key);
        }
        if (node)
            link_by_annotation(member, &frame->slots[node->index], key);
        /* An id that starts with "/" is already a key, for a node that moves into a nested stack.
         */
        buffer_printf(&keys, "%s%s%s", i ? "," : "", *id == '/' ? "" : frame->prefix,
                      id + (*id == '/'));
    }
    manifest_annotate(manifest, key, json_string(buffer_text(&keys)));
    return true;
}

static void inherit_former_keys(const struct slot *slot, json_t *manifest)
{
    const json_t *former = slot->frame->former_keys;
    if (!json_array_size(former) || node_is_collection(slot->node) ||
        lifecycle_value(manifest_metadata(manifest, "annotations"), ANNOTATION_MOVED_FROM))
        return;
    AUTO_BUFFER keys = {0};
    for (size_t i = 0; i < json_array_size(former); i++)
        buffer_printf(&keys, "%s%s/%s", i ? "," : "", json_string_value(json_array_get(former, i)),
                      slot->node->id);
    manifest_annotate(manifest, ANNOTATION_MOVED_FROM, json_string(buffer_text(&keys)));
}

/* The stack's cluster is for its Kubernetes objects: not for AWS's, nor for the cluster itself. */
static bool can_go_to_cluster(const struct slot *slot)
{
    return slot != slot->frame->cluster && !api_is_aws(slot->node->api_version) &&
           !api_is_in_group(slot->node->api_version, STACKCTL_GROUP);
}

static void inherit_annotations(struct member *member, json_t *manifest)
{
    const struct frame *frame = member->slot->frame;
    json_auto_t *defaults = frame_defaults(frame, manifest_metadata(manifest, "annotations"));
    const char *key;
    json_t *value;
    json_object_foreach (defaults, key, value) {
        bool is_cluster = text_equal(key, ANNOTATION_CLUSTER);
        if (is_cluster && !can_go_to_cluster(member->slot))
            continue;
        manifest_annotate(manifest, key, json_incref(value));
        if (is_cluster && frame->cluster)
            link_by_annotation(member, frame->cluster, ANNOTATION_CLUSTER);
    }
}

static bool annotate(struct member *member, json_t *manifest, struct error *err)
{
    const json_t *annotations = manifest_metadata(manifest, "annotations");
    if (secret_content(annotations))
        return error_set(err, ERROR_INVALID, "annotations as a whole cannot be a secret");
    if (unknown_source(annotations))
        return true;
    if (!resolve_ids(member, manifest, ANNOTATION_DEPENDS_ON, true, err) ||
        !resolve_ids(member, manifest, ANNOTATION_CLUSTER, true, err) ||
        !resolve_ids(member, manifest, ANNOTATION_MOVED_FROM, false, err))
        return false;
    inherit_former_keys(member->slot, manifest);
    inherit_annotations(member, manifest);
    return true;
}

static bool complete_nested(struct member *member, const json_t *manifest, struct error *err)
{
    const struct node *node = member->slot->node;
    json_auto_t *problems = json_array();
    member->item.manifest = instance_complete(node->nested, manifest, problems);
    if (json_array_size(problems))
        problem_to_error(json_array_get(problems, 0), node->body.origin, err);
    return !json_array_size(problems);
}

bool member_finish(struct member *member, const json_t *rendered, struct error *err)
{
    const struct slot *slot = member->slot;
    const struct node *node = slot->node;
    if (!check_identity(rendered, "name", !node->has_selector, err))
        return error_at(err, origin_locate(node->body.origin, "metadata.name"));
    if (!check_identity(rendered, "namespace", false, err))
        return error_at(err, origin_locate(node->body.origin, "metadata.namespace"));

    json_auto_t *manifest = manifest_editable(rendered);
    if (!default_namespace(slot, manifest, err))
        return error_at(err, origin_locate(node->body.origin, "metadata.namespace"));
    drop_derived_owners(slot->frame->expansion, manifest);
    if (!annotate(member, manifest, err))
        return false;
    if (node->nested)
        return complete_nested(member, manifest, err);
    json_auto_t *wrapped = manifest_wrap_secret_data(manifest);
    member->item.manifest = manifest_with_policy_texts(wrapped, node->object_schema);
    if (member->item.manifest != wrapped)
        member_inherit_origins(member, wrapped, member->item.manifest);
    return true;
}
