/* What the direct driver shares with the one for Cloud Control. `driver` is the direct one. */
#pragma once
#include "aws/client.h"
#include "driver/driver.h"

/* The members of desired.delete_options. */
#define EMPTY_ON_DELETE "emptyOnDelete"
#define SKIP_FINAL_SNAPSHOT "skipFinalSnapshot"
#define FINAL_SNAPSHOT_NAME "finalSnapshotName"

json_t *aws_delete_options_of(const struct lifecycle *lifecycle);
/* As in `struct driver_ops`. */
bool aws_driver_locate(struct driver *driver, const struct kind *kind, bool is_global,
                       const struct lifecycle *lifecycle, json_t **ret, struct error *err)
    MUST_CHECK;
json_t *aws_list_permissions(const json_t *template, bool only_reads);
/* Sends the request at the call's place. With `items`, it is aws_call_paged(). */
bool aws_driver_call(struct driver *driver, const struct call *call,
                     const struct aws_request *request, const char *items, json_t **ret,
                     struct error *err) MUST_CHECK;
/* aws_presign_put(), at the call's place. */
bool aws_driver_presign_put(struct driver *driver, const struct call *call, const char *bucket,
                            const char *key, int seconds, char **ret, struct error *err) MUST_CHECK;

/* Whether a map of tags has all of `labels`, and meets a selector's matchExpressions. Any may be
 * NULL. */
bool aws_tags_match(const json_t *tags, const json_t *labels, const json_t *expressions);
/* Ends a `look_up` that has found these objects, and may take one of them. */
bool aws_present_found(const struct call *call, const json_t *reference, struct object_list *found,
                       json_t **ret, struct object_list *named, struct error *err) MUST_CHECK;
