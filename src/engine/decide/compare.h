/* The three-way comparison of what is wanted, what was last sent and what is there. Pure. */
#pragma once
#include "engine/state/record.h"
#include "resource/kind.h"

/* All borrowed. */
struct comparands {
    const struct kind *kind;
    const json_t *wanted;        /* desired.fields */
    const json_t *concealed;     /* the same, with hashes for secrets, as a record keeps it */
    const struct record *record; /* NULL for an object that was never ours */
    const json_t *observed;
    const json_t *ignore_drift;
    const json_t *passed_over; /* paths that are neither compared nor reset */
    const char *hash_key;      /* the stack's, for KIND_REWRITES_VALUES */
    bool unknowns_differ;      /* something that it depends on is being replaced */
};

struct difference {
    char *path;
    json_t *from; /* in the clear, as is `to`; either may be NULL */
    json_t *to;
    unsigned traits;
    bool replaces;
    bool is_drift;
    bool is_unknown;
    bool is_blind; /* no read can tell whether it has been applied */
    bool is_gap;   /* what differs is missing or empty, rather than something else */
};

/* Start it as {0}. It owns its members. */
struct comparison {
    struct difference *differences;
    size_t count;
    json_t *notes;     /* [{path, note}] */
    json_t *overrides; /* {path: value} to lay over the wanted fields in an update */
    json_t *accepted; /* {path: read_back_entry()} for each value that the service has rewritten; or
                         NULL */
    bool replaces;
    bool is_forced; /* it replaces because that was asked for, and has no difference that does */
};

#define AUTO_COMPARISON CLEANUP(comparison_release) struct comparison

void comparison_make(const struct comparands *comparands, struct comparison *ret);
/* From a driver's own answer, [{path, from, to, replaces}]. */
void comparison_import(const struct comparands *comparands, const json_t *answer,
                       struct comparison *ret);
/* Copies the path, and shares the values. */
void comparison_add(struct comparison *comparison, struct difference difference);
void comparison_release(struct comparison *comparison);

/* What a record keeps of an unverified field, so that a change on either side is noticed. */
json_t *unverified_entry(const json_t *concealed, const json_t *observed) NEVER_NULL;

/* Of its differences, which the caller owns. Accepts NULL. */
json_t *comparison_paths(const struct comparison *comparison) NEVER_NULL;
bool comparison_is_all_drift(const struct comparison *comparison);
bool comparison_has_trait(const struct comparison *comparison, unsigned trait);
/* The first difference that replaces, or NULL. */
const struct difference *comparison_cause(const struct comparison *comparison);
