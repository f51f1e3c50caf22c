/* The driver's kinds. Each has a natural key, which is also its identity. */
#pragma once
#include "aws/driver/common.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/manifest.h"

#define GROUP_OF(service) service CC_GROUP_SUFFIX "/v1alpha1"

struct template_kind {
    struct kind kind;   /* first, so that the engine's pointer leads back here */
    const char *schema; /* of a manifest, as SimpleSchema */
    const char *key;    /* words */
    const char *reads;  /* IAM actions */
    const char *writes;
    /* Sets `fields` and any more that it knows. Leaves `fields` NULL if there is no object. */
    bool (*read)(const struct call *call, struct object *object, struct error *err);
    /* Creates or updates. `spec` is NULL to set only the marks. */
    bool (*put)(const struct call *call, const json_t *identity, const json_t *spec,
                const json_t *marks, struct receipt *receipt, struct error *err);
    bool (*remove)(const struct call *call, const json_t *identity, struct receipt *receipt,
                   struct error *err);
    bool (*poll)(const struct call *call, const json_t *identity, struct receipt *receipt,
                 struct error *outcome, struct error *err);
};

extern const struct template_kind asset_bucket, file_asset, asset_repository, image_asset,
    bucket_notifications, default_group_restriction, custom_resource;

struct driver *direct_driver_of(const struct call *call);
/* `operation` is as in "s3:PutObject". Takes `input`. `ret` may be NULL. */
bool template_send(const struct call *call, const char *operation, json_t *input, json_t **ret,
                   struct error *err) MUST_CHECK;

/* objects.c. Each refuses a bucket of another account, as its name is easy to guess and to take. */

/* Takes `input`, to which it adds the bucket. */
json_t *in_own_bucket(const struct call *call, const char *bucket, json_t *input) NEVER_NULL;
bool object_put(const struct call *call, const char *bucket, const char *key,
                const struct buffer *body, struct error *err) MUST_CHECK;
/* Gives NULL if there is no such object, and a JSON null if it is not JSON. */
bool object_get_json(const struct call *call, const char *bucket, const char *key, json_t **ret,
                     struct error *err) MUST_CHECK;
/* [{Key}] */
bool objects_list(const struct call *call, const char *bucket, const char *prefix, json_t **ret,
                  struct error *err) MUST_CHECK;

/* zip.c */

enum { LARGEST_ASSET = 1 << 30 };
