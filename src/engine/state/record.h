/* What the store keeps for one object: enough to find, compare and delete it with no manifest. */
#pragma once
#include "base/error.h"
#include "graph/lifecycle.h"
#include "resource/kind.h"
#include "resource/object.h"

#include <stdint.h>

enum record_status {
    RECORD_CREATING, /* an intent: the create call may have been sent */
    RECORD_ADOPTING, /* an intent: our marks may have been put on an existing object */
    RECORD_CURRENT,
    RECORD_SUPERSEDED,
    RECORD_RETAINED,
    RECORD_RELEASED, /* another holder has it */
    RECORD_GONE,     /* never stored */
};

enum operation_type { OPERATION_NONE, OPERATION_CREATE, OPERATION_UPDATE, OPERATION_DELETE };

/* The writes that have been sent for an object and are not finished with. It is stored, so that a
 * later run can poll a request that is in progress, and a later pass carry on where this one ends.
 */
struct operation {
    enum operation_type type; /* of the latest write, marks aside */
    json_t *handle;    /* the driver's, for as long as the service is at work on that write */
    bool is_for_marks; /* the handle */
    int64_t sent_at;
    int64_t marked_at;
    json_t *paths;            /* that were sent, and are yet to be read back */
    int64_t blank_reads;      /* of those */
    int64_t incomplete_since; /* it is ready, but lacks a field that a dependent reads */
    bool has_created;
    bool was_ours; /* since then, a read has shown our marks */
    char *input;   /* task_input() of the pass that may carry on */

    /* These last for one run. */
    bool is_ours;      /* this run began it, or carries on the pass that did */
    bool has_ended;    /* by the latest poll, */
    char *waiting_for; /* or else why not; may be NULL */
};

/* Owns its members. JSON members are shared with commits in flight, so they are replaced whole and
 * never edited. Any pointer but the first five may be NULL. */
struct record {
    char *token;
    char *node;
    char *driver;
    char *api_version;
    char *kind;
    char *namespace; /* of the manifest, as is `name` */
    char *name;
    json_t *metadata; /* its labels and annotations, for the policy that judges its delete */
    enum record_status status;
    int64_t generation;

    json_t *place;
    json_t *identity;
    char *id;
    json_t *key;

    json_t *sent;        /* the managed fields, with hashes for secrets; NULL if just adopted */
    json_t *unconfirmed; /* paths in `sent` that may not have reached the service */
    json_t *pending;     /* paths of edits that were sent, and have not been read back */
    /* {path: unverified_entry() or read_back_entry()} for what the service accepted, and shows
     * otherwise or not at all. */
    json_t *unverified;
    json_t *read_back; /* paths whose next read is accepted, for KIND_REWRITES_VALUES */

    json_t *dependencies;      /* tokens of the records that it depends on */
    json_t *late_dependencies; /* tokens that it names in fields that can be emptied */

    bool retain;
    bool retains_alone; /* of what it depends on, only what holds data stays with it */
    bool protect;
    bool never_replace;
    bool keeps_data; /* data-loss: refuse */
    bool read_only;
    json_t *delete_options; /* the driver's own */
    json_t *ignore_drift;
    json_t *ready_when; /* terms_of_item() */
    /* Of an earlier generation that came with an adoption, and is unmarked by us. */
    char *former_holder;

    int64_t since;             /* when it was created, adopted or retained, by the wall clock */
    int64_t first_sent_at;     /* of an intent whose kind has a token_life_ms */
    bool was_refused_in_place; /* the pending edits */
    bool is_doubted;           /* an intent that has been looked for in vain */
    bool was_seen;             /* a read has shown it */
    bool was_ready;
    bool is_deleting; /* the delete call may have been sent */
    bool is_moving;   /* it was retained for another stack to take */
    bool
        was_anothers; /* it came from another stack, under whose name its readers may be recorded */
    /* Until a revision is accepted: a run that can be rolled back made it, superseded it, or moved
     * it from that node. */
    bool is_tentative;
    bool is_fallback;
    char *former_node;
    char *why; /* it was retained */
    struct operation operation;

    /* The rest lasts for one run. */
    json_t *stored_dependencies; /* as the run found them, late ones included */
    unsigned stored_safeguards;  /* the same */
    char *claimed_from;  /* whose marks a read may still show, although ours have been sent */
    const char *read_by; /* borrowed: a read-only or external node that has come upon its object */
    bool is_dirty;
    bool is_untraced;  /* an intent that may have made an object which no search can find */
    bool is_transient; /* never stored */
    bool is_adopted_now;
    bool is_replaced_now; /* the node's own change tells of its going */
    bool may_be_replaced; /* that node has consent */
    bool may_be_wanted;   /* its node is unfinished, so it leaves only if its object is gone */
    const char *blocks;   /* borrowed, in a plan: the node that cannot go on until it has gone */
    const struct kind *described; /* once its node has read its object */
    struct removal *removal;      /* borrowed: what becomes of it, if it is leaving */
};

struct record_list {
    struct record **items; /* borrowed */
    size_t count;
};

#define AUTO_RECORDS CLEANUP(record_list_release) struct record_list

void record_list_add(struct record_list *list, struct record *record);
bool record_list_has(const struct record_list *list, const struct record *record);
void record_list_release(struct record_list *list);

/* With `keeps_handle`, a request that is in progress can still be polled. */
void operation_clear(struct operation *operation, bool keeps_handle);

void record_free(struct record *record);
DEFINE_CLEANUP(struct record, record_free)

bool record_from_json(const json_t *stored, struct record **ret, struct error *err) MUST_CHECK;
json_t *record_to_json(const struct record *record) NEVER_NULL;

/* The tokens of the records that it depends on, late ones included. */
size_t record_dependency_count(const struct record *record);
const char *record_dependency(const struct record *record, size_t index);

/* Whether a create or an adoption was begun, and what came of it is not known. */
bool record_is_intent(const struct record *record);
/* Whether it is ours to delete one day, as opposed to retained, released or gone. */
bool record_is_held(const struct record *record);
/* Compares the group and the kind: another version of a kind has the same objects. */
bool record_is_of_kind(const struct record *record, const char *api_version, const char *kind);
bool record_is_at(const struct record *record, const json_t *place);
/* Whether another holder than `holder` has its object, which may be NULL. */
bool record_is_foreign(const struct record *record, const char *holder, unsigned kind_traits,
                       const struct object *object);
/* Whether `object`, which has the record's identity, is another that was made under its name. */
bool record_has_lost_name(const struct record *record, const char *stack, const struct kind *kind,
                          const struct object *object);
/* These name an object, the same from run to run and in every stack. The caller frees it. */
char *object_label(const json_t *place, const char *kind, const char *id) NEVER_NULL;
char *record_label(const struct record *record) NEVER_NULL;
/* As bits of `enum safeguard`. */
unsigned record_safeguards(const struct record *record);
void record_set_safeguards(struct record *record, unsigned safeguards);
/* Lifts no safeguard of a current object. That takes an apply which keeps the object, so the edit
 * that would replace it cannot. */
void record_take_policies(struct record *record, const struct lifecycle *lifecycle,
                          const json_t *delete_options);
/* The manifest as far as the record tells it, which the caller owns. */
json_t *record_manifest(const struct record *record) NEVER_NULL;

/* The marks that its object should have, which the caller owns. */
json_t *record_marks(const struct record *record, const char *stack, const char *holder,
                     bool is_retained) NEVER_NULL;
