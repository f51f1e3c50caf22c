/* One run's working copy of a stack's state: its heading and its records, with what has changed.
 *
 * A plan rehearses on a ledger and throws it away; an apply commits its changes. Records live as
 * long as the ledger, forgotten ones too, so that pointers to them stay good. */
#pragma once
#include "engine/state/record.h"
#include "resource/kind.h"
#include "resource/object.h"

#define HEADING_ENTRY "stack"
#define RECORD_ENTRY_PREFIX "object/"
#define EXTRA_ENTRY_PREFIX "extra/"

enum { STATE_FORMAT = 1 };

struct ledger {
    /* {format, holder, hashKey, serial, state, updated, exists, homes, outputs, secretOutputs,
     * reads, takeOvers, obstacles, location?, movedTo?}. Members are replaced whole, never edited.
     */
    json_t *heading;
    struct record_list records; /* owned here */
    size_t stored_count;        /* how many of them, at the front, came from the store */
    struct record_list dirty;
    json_t *index; /* {label: [position in records]}, with stale positions among them */
    /* {token: {token of a record that rests or rested on it: true}}; NULL until the first merge. */
    json_t *dependents;
};

/* `entries` must have a heading. On failure the ledger is still to be released. */
bool ledger_load(struct ledger *ledger, const json_t *entries, struct error *err) MUST_CHECK;
void ledger_release(struct ledger *ledger);

json_t *heading_new(void) NEVER_NULL;
const char *ledger_holder(const struct ledger *ledger);

/* Takes the record, and gives it a token. */
void ledger_add(struct ledger *ledger, struct record *record);
/* Call after changing a record. */
void ledger_touch(struct ledger *ledger, struct record *record);
void ledger_set_status(struct ledger *ledger, struct record *record, enum record_status status);
/* Says which object the record is of. Any other record of that object is merged into this one. */
void ledger_bind(struct ledger *ledger, struct record *record, const struct object *object);
/* Forgets `from`; whatever rested on it now rests on `to`. */
void ledger_merge(struct ledger *ledger, struct record *from, const struct record *to);
void ledger_move(struct ledger *ledger, struct record *record, const char *node);

/* These pass over forgotten records. */
struct record *ledger_by_token(const struct ledger *ledger, const char *token);
struct record *ledger_by_id(const struct ledger *ledger, const struct kind *kind,
                            const json_t *place, const char *id);
struct record *ledger_of_node(const struct ledger *ledger, const char *node,
                              enum record_status status);
struct record_list ledger_all_of_node(const struct ledger *ledger, const char *node);
/* Those that the store had under this metadata.name. */
struct record_list ledger_stored_as(const struct ledger *ledger, const struct kind *kind,
                                    const char *name);

/* The entries that differ from `entries`, in the form that a store commits; {} if there are none.
 * The caller owns the result, and the ledger counts as clean afterwards. */
json_t *ledger_take_changes(struct ledger *ledger, const json_t *entries) NEVER_NULL;
