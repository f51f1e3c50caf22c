/* One run's working copy of a stack's state: its header and its records, with what has changed.
 *
 * A plan changes its copy and throws it away; an apply commits its changes. Records live as
 * long as the state, forgotten ones too, so that pointers to them stay good. */
#pragma once
#include "engine/state/record.h"
#include "resource/kind.h"
#include "resource/object.h"

#define HEADER_ENTRY "stack"
#define RECORD_ENTRY_PREFIX "object/"
#define EXTRA_ENTRY_PREFIX "extra/"

enum { STATE_FORMAT = 1 };

struct state {
    /* {format, holder, hashKey, serial, state, updated, exists, homes, outputs, secretOutputs,
     * reads, readsObjects, parent?, takeOvers, obstacles, retries, location?, movedTo?}. Members
     * are replaced whole, never edited.
     */
    json_t *header;
    struct record_list records; /* owned here */
    size_t stored_count;        /* how many of them, at the front, came from the store */
    struct record_list dirty;
    json_t *index; /* {label: [position in records]}, with stale positions among them */
    /* {token: {token of a record that rests or depended on it: true}}; NULL until the first merge.
     */
    json_t *dependents;
};

/* `entries` must have a header. On failure the state is still to be released. */
bool state_load(struct state *state, const json_t *entries, struct error *err) MUST_CHECK;
void state_release(struct state *state);

json_t *header_new(void) NEVER_NULL;
/* What the stack reads of `other`, which the caller owns: labels of objects, and READS_WHOLE_STACK
 * if it needs the other to exist. NULL if it reads nothing. */
#define READS_WHOLE_STACK "*"
json_t *header_reads_of(const json_t *header, const char *other);
const char *state_holder(const struct state *state);

/* These pass over forgotten records. */
struct record *state_by_token(const struct state *state, const char *token);
struct record *state_by_id(const struct state *state, const struct kind *kind, const json_t *place,
                           const char *id);
struct record *state_of_node(const struct state *state, const char *node,
                             enum record_status status);
/* The node's current record, or else its released one. */
struct record *state_object_of(const struct state *state, const char *node);
struct record_list state_all_of_node(const struct state *state, const char *node);
/* Those that the store had under this metadata.name. */
struct record_list state_stored_as(const struct state *state, const struct kind *kind,
                                   const char *name);

/* The entries that differ from `entries`, in the form that a store commits; {} if there are none.
 * The caller owns the result, and the state counts as clean afterwards. */
json_t *state_take_changes(struct state *state, const json_t *entries) NEVER_NULL;
