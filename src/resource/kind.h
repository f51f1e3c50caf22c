/* How a driver describes a kind. Descriptions are constant and live as long as their driver. */
#pragma once
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum field_trait {
    FIELD_FIXED = 1 << 0,       /* cannot change in place: an edit replaces the object */
    FIELD_WRITE_ONLY = 1 << 1,  /* never read back: compared with what was last sent */
    FIELD_SET_LATER = 1 << 2,   /* write-only, and `create` does not send it */
    FIELD_SECRET = 1 << 3,      /* always secret, wherever its value came from */
    FIELD_ORDERED = 1 << 4,     /* a list whose order has meaning; other lists are sets */
    FIELD_JSON = 1 << 5,        /* text that is compared as a JSON document */
    FIELD_MAP = 1 << 6,         /* each key is managed alone, and removed when no longer set */
    FIELD_WHOLE = 1 << 7,       /* an object that is written, and so managed, as one value */
    FIELD_EXACT = 1 << 8,       /* a member that only the service has is a difference too */
    FIELD_REMOVABLE = 1 << 9,   /* when no longer set, it is removed from the object */
    FIELD_VERSION = 1 << 10,    /* dotted numbers: "16" is met by "16.10" */
    FIELD_ONE_WAY = 1 << 11,    /* a number or version that only grows; being ahead is reported */
    FIELD_DISRUPTIVE = 1 << 12, /* changing it causes downtime */
    FIELD_LATE = 1 << 13,       /* may name an object in a cycle, and is then set after creation */
    FIELD_ANY_CASE = 1 << 14,
    FIELD_CREATE_ONLY = 1 << 15, /* matters only at creation; later edits are passed over */
    /* Dependents may hold on to what an edit takes from it. If the service says so, that part of
     * the edit waits until the objects that leave the stack have gone. */
    FIELD_SHRINKS_LAST = 1 << 16,
    FIELD_MAY_BE_FIXED =
        1 << 17,           /* only the service can tell whether an edit can be made in place */
    FIELD_LOOSE = 1 << 18, /* other spellings meet it too: see resource/equivalence.h */
    FIELD_EMPTY_IS_SET = 1 << 19, /* an empty object says something, as in `Block: {}` */
};

/* Only fields with something to say are listed. A list is one field, and what is said of the
 * fields of its elements has a path through it with no index: "spec.origins.domainName". Within a
 * list, a member that only the service has is taken for a default unless the list is FIELD_EXACT.
 */
struct field {
    const char *path;
    unsigned traits;
    const char *default_json; /* what it returns to when no longer set; NULL if not constant */
    /* Optional: whether `have` meets `want` in a normal form of the service's own. */
    bool (*is_met)(const json_t *want, const json_t *have);
    const char *rewriting; /* optional: what the service is known to write in another way */
};

enum kind_trait {
    KIND_HOLDS_DATA = 1 << 0,
    KIND_UNMARKABLE = 1 << 1,
    /* A second create for one token is refused or does nothing, so no wait for late visibility is
     * needed before repeating one. */
    KIND_CREATE_IS_REPEATABLE = 1 << 2,
    KIND_VIEW_IS_WHOLE = 1 << 3, /* the view is the stored object itself, not just its status */
    KIND_BLOCKS_DELETE = 1 << 4, /* it cannot be deleted while another object uses it */
    KIND_READS_LAG = 1 << 5,     /* a read may miss a recent write */
    KIND_NAME_IS_LOWER_CASE = 1 << 6,
    KIND_HAS_UNIQUE_VALUES = 1 << 7, /* beyond its natural key: see the driver's `conflicts` */
    KIND_CREATE_MARKS = 1 << 8,      /* an object has its marks from the moment that it is made */
    KIND_NAME_IS_IDENTITY = 1 << 9,  /* a later object with the same name has the same identity */
    KIND_IS_CONTAINER = 1 << 10,     /* deleting it deletes others: see the driver's `contents` */
    KIND_FINDS_MARKS_AT_ONCE = 1 << 11, /* a search by marks takes one request */
    /* A new object has its effect some seconds after it looks ready, and no read can tell when. */
    KIND_TAKES_EFFECT_LATE = 1 << 12,
    KIND_IS_LET_GO_LATE = 1 << 13, /* what used it may hold on to it for many minutes */
    /* No table says how the service writes its values. What is read after a write that has
     * succeeded is accepted as the form of what was sent. */
    KIND_REWRITES_VALUES = 1 << 14,
    KIND_HAS_NO_SEARCH_BY_MARKS = 1 << 15, /* without a natural key, only its record leads to it */
    KIND_IS_REPLACED_OLD_FIRST = 1 << 16,
    KIND_IS_NEVER_DELETED = 1 << 17, /* others may share it, so only its record goes */
};

struct kind {
    const char *api_version;
    const char *name;
    unsigned traits;
    const struct field *fields;
    size_t field_count;
    const char *name_path; /* the field that gets a generated name when left out; or NULL */
    size_t name_limit;     /* the longest such name */
    const char
        *name_separator;   /* its only punctuation; NULL for a hyphen, with any other allowed */
    const char *tags_path; /* or NULL */
    /* For how long a create that is sent again with the same token gives the first one's handle.
     * If it is not 0, the driver has `recent_creates`. */
    int64_t token_life_ms;
    /* With KIND_READS_LAG: for how many visibility windows an old value may show, if more than one.
     */
    unsigned update_lag_windows;
    /* Annotations with this in their names are for another controller that acts on the object, and
     * say nothing of its lifecycle here. May be NULL. */
    const char *foreign_annotations;
};

/* The description of the field at `path`, or NULL. */
const struct field *kind_field(const struct kind *kind, const char *path);
