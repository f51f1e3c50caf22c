/* A node for each asset of an assembly that the graph names, and for where it is kept. */
#include "base/digest.h"
#include "graph/cloudformation/internal.h"

#include <string.h>

bool path_within(const char *root, const char *folder, const char *relative, char **ret,
                 struct error *err)
{
    AUTO_FREE char *path = text_format("%s/%s", folder, relative);
    AUTO_FREE char *real_root = realpath(root, NULL);
    AUTO_FREE char *real = *relative == '/' ? text_copy("/") : realpath(path, NULL);
    if (!real || !real_root)
        return error_set(err, ERROR_ABSENT, "cannot read %s: %m", path);
    if (!text_starts_with(real, real_root) || real[strlen(real_root)] != '/') {
        error_format(err, ERROR_INVALID, "the assembly names \"%s\", which is outside %s", relative,
                     root);
        return error_hint(err, "synthesize it again, without --no-staging");
    }
    *ret = TAKE(path);
    return true;
}

/* The asset's manifest writes the account and the region as Fn::Sub does. */
static json_t *destination_of(struct conversion *conversion, const json_t *asset)
{
    json_auto_t *sub = json_pack("{sO}", "Fn::Sub", json_at(asset, "store"));
    return evaluate(conversion->root, (struct written){sub, conversion->root->origin});
}

static char *id_for(const char *what, const json_t *value)
{
    AUTO_FREE char *text = json_canonical(value);
    AUTO_FREE char *hash = digest_sha256_hex(text, strlen(text));
    return text_format("%s_%.8s", what, hash);
}

static void add_asset(struct conversion *conversion, const json_t *asset, const char *id)
{
    const json_t *artifact = conversion->source->artifact;
    AUTO_FREE char *path = NULL;
    struct error err;
    if (json_object_get(conversion->parts, id))
        return;
    if (!path_within(json_text_at(artifact, "root"), json_text_at(artifact, "folder"),
                     json_text_at(asset, "path"), &path, &err)) {
        json_decref(refuse_for(conversion->root,
                               (struct written){.origin = conversion->root->origin}, &err));
        return;
    }
    bool is_image = json_at(asset, "build");
    json_auto_t *store = destination_of(conversion, asset);
    AUTO_FREE char *store_id = id_for(is_image ? "images" : "assets", json_at(asset, "store"));
    add_own_node(conversion, store_id,
                 is_image ? "AWS::ECR::AssetRepository" : "AWS::S3::AssetBucket",
                 json_pack("{sO}", "Name", store));
    json_t *spec =
        is_image ? json_pack("{sO, sO, ss, sO}", "Repository", store, "Tag", json_at(asset, "key"),
                             "Source", path, "Build", json_at(asset, "build"))
                 : json_pack("{sO, sO, ss, sO}", "Bucket", store, "Key", json_at(asset, "key"),
                             "Source", path, "IsZipped", json_at(asset, "isZipped"));
    node_wait_for(add_own_node(conversion, id,
                               is_image ? "AWS::ECR::ImageAsset" : "AWS::S3::FileAsset", spec),
                  store_id);
}

void add_assets(struct conversion *conversion)
{
    const json_t *assets = json_at(conversion->source->artifact, "assets");
    size_t node_count = json_is_blank(assets) ? 0 : json_array_size(conversion->nodes);
    for (size_t i = 0; i < node_count; i++) {
        json_t *template = json_at(json_array_get(conversion->nodes, i), "template");
        AUTO_FREE char *text = json_canonical(json_at(template, "spec"));
        for (size_t j = 0; j < json_array_size(assets); j++) {
            const json_t *asset = json_array_get(assets, j);
            if (!strstr(text, json_text_at(asset, "key")))
                continue;
            json_auto_t *identity =
                json_pack("[OO]", json_at(asset, "store"), json_at(asset, "key"));
            AUTO_FREE char *id = id_for("asset", identity);
            add_asset(conversion, asset, id);
            node_wait_for(json_at(template, "metadata.annotations"), id);
        }
    }
}
