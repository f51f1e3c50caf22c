/* No two members may be the same object. */
#include "base/json.h"
#include "base/placeholder.h"
#include "graph/expand/frame.h"
#include "graph/lifecycle.h"
#include "graph/manifest.h"

/* NULL if it is not known yet. */
static char *identity_of(const json_t *manifest)
{
    const json_t *annotations = manifest_metadata(manifest, "annotations");
    AUTO_FREE char *group = api_group(json_text_at(manifest, "apiVersion"));
    json_auto_t *identity =
        json_pack("[s, s, O?, O?, O?, O?, O?]", group, json_text_at(manifest, "kind"),
                  manifest_metadata(manifest, "namespace"), manifest_metadata(manifest, "name"),
                  lifecycle_value(annotations, ANNOTATION_CLUSTER),
                  lifecycle_value(annotations, ANNOTATION_ROLE_ARN),
                  lifecycle_value(annotations, ANNOTATION_REGION));
    bool is_known =
        !unknown_within(identity) && !secret_within(identity) && !unknown_source(annotations);
    return is_known ? json_canonical(identity) : NULL;
}

bool slot_claim_identities(const struct slot *slot, struct error *err)
{
    json_t *identities = slot->frame->expansion->identities;
    if (slot->node->is_external || slot_is_assumed(slot))
        return true;
    for (size_t i = 0; i < slot->member_count; i++) {
        const struct member *member = &slot->members[i];
        AUTO_FREE char *identity = identity_of(member->item.manifest);
        const char *holder =
            identity ? json_string_value(json_object_get(identities, identity)) : NULL;
        if (holder) {
            error_format(err, ERROR_INVALID, "%s \"%s\" is also the object of the node %s",
                         slot->node->kind, json_text_at(member->item.manifest, "metadata.name"),
                         holder);
            error_format_hint(err, "give each its own metadata.name");
            return error_at(err, origin_locate(slot->node->body.origin, "metadata.name"));
        }
        if (identity)
            json_object_set_new(identities, identity, json_string(member->key));
    }
    return true;
}
