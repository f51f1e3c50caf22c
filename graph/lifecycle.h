/* The lifecycle annotations of one rendered manifest, in stackctl's spelling or ACK's. */
#pragma once
#include "base/error.h"

#define ANNOTATION_PREFIX "stackctl.dev/"
#define ANNOTATION_ALLOW_DATA_LOSS ANNOTATION_PREFIX "allow-data-loss"
#define ANNOTATION_CLUSTER ANNOTATION_PREFIX "cluster"
#define ANNOTATION_DATA_LOSS ANNOTATION_PREFIX "data-loss"
#define ANNOTATION_DEPENDS_ON ANNOTATION_PREFIX "depends-on"
#define ANNOTATION_MOVED_FROM ANNOTATION_PREFIX "moved-from"
#define ANNOTATION_ON_FAILURE ANNOTATION_PREFIX "on-failure"
#define ANNOTATION_REGION ANNOTATION_PREFIX "region"
#define ANNOTATION_ROLE_ARN ANNOTATION_PREFIX "role-arn"

enum adoption_policy { ADOPTION_UNSET, ADOPTION_ADOPT, ADOPTION_ADOPT_OR_CREATE };
enum replace_policy { REPLACE_AUTO, REPLACE_ALLOW, REPLACE_NEVER };

/* Start it as {0}. The JSON members are owned and NULL when not given; texts borrow the manifest.
 */
struct lifecycle {
    enum adoption_policy adoption;
    enum replace_policy replace;
    bool retain;
    bool retains_alone; /* retain-dependencies: false */
    bool protect;
    bool refuses_data_loss;
    bool read_only;
    bool empty_on_delete;
    bool stopped; /* power-state */
    bool skip_final_snapshot;
    bool forces_upgrade;     /* of a cluster, despite its upgrade insights */
    bool forces_node_update; /* despite pod disruption budgets */
    bool is_incomplete;      /* some annotation's value is not known yet, and was passed over */
    const char *final_snapshot_name;
    const char *region;
    const char *role_arn;
    const char *cluster;
    const char *take_over;
    json_t *adoption_fields; /* object */
    json_t *ignore_drift; /* paths from the manifest's root, as "spec.scalingConfig.desiredSize" */
    json_t *depends_on;   /* node ids */
    json_t *moved_from;   /* node ids */
};

/* The policies that keep an object from harm, as bits. The values are a stored format. */
enum safeguard {
    SAFEGUARD_RETAIN = 1 << 0,
    SAFEGUARD_PROTECT = 1 << 1,
    SAFEGUARD_NEVER_REPLACE = 1 << 2,
    SAFEGUARD_KEEP_DATA = 1 << 3,
};

#define AUTO_LIFECYCLE CLEANUP(lifecycle_release) struct lifecycle

/* An unknown stackctl.dev/ annotation, a misspelt value, a mark, a secret value and two spellings
 * that disagree are errors. */
bool lifecycle_read(const json_t *manifest, struct lifecycle *ret, struct error *err) MUST_CHECK;
void lifecycle_release(struct lifecycle *lifecycle);
unsigned lifecycle_safeguards(const struct lifecycle *lifecycle);
/* How `after` differs from `before`, for people. The caller frees it. */
char *safeguards_describe_change(unsigned before, unsigned after) NEVER_NULL;

/* In these, `all` is a manifest's metadata.annotations and `key` an annotation's full name. */

/* What lifecycle_read() would say of this one annotation. */
bool lifecycle_check(const json_t *all, const char *key, struct error *err) MUST_CHECK;
/* What `all` sets it to, in either spelling. Borrowed; NULL if it is unset, as by "" or null, or is
 * no lifecycle annotation. */
const json_t *lifecycle_value(const json_t *all, const char *key);
/* Those that `all` is known to set. It passes over values that are wrong or not yet rendered, and
 * over keys that have `foreign`, which may be NULL, in their names. */
unsigned lifecycle_known_safeguards(const json_t *all, const char *foreign);
/* Whether on a stack it is the default for the stack's nodes. */
bool lifecycle_is_inherited(const char *key);
bool lifecycle_is_mark(const char *key);

/* The parts of a comma-separated value, which may be NULL. The caller owns the array. */
json_t *lifecycle_split(const char *list) NEVER_NULL;
