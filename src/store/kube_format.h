/* How a stack is laid out in Secrets.
 *
 * One Secret, the head, holds the lock and the entries that have changed since the last snapshot.
 * Every write replaces the head at a known resourceVersion, which makes it atomic and fences a
 * stale writer. A stack that outgrows its head gets a snapshot: immutable Secrets, the parts, which
 * count only once a head names them. Both hold JSON objects, compressed with zlib.
 *
 * Returned values are the caller's. */
#pragma once
#include "store/entries.h"

#include <stdint.h>

#define STATE_PREFIX "state.stackctl.dev/"

/* Labels. Heads have the first; parts have the others. */
#define STATE_HEAD_LABEL STATE_PREFIX "head"
#define STATE_PART_LABEL STATE_PREFIX "part-of"
#define STATE_SNAPSHOT_LABEL STATE_PREFIX "snapshot"

/* The index: labels of a head, written with its entries. An older stackctl's heads have none. */
#define STATE_INDEXED_LABEL STATE_PREFIX "indexed"
#define STATE_NAME_LABEL STATE_PREFIX "name"    /* the hash of the last part of the stack's name */
#define STATE_READS_LABEL STATE_PREFIX "reads-" /* then the hash of a stack that it reads */

/* Annotations of a head. */
#define STATE_FORMAT STATE_PREFIX "format"
#define STATE_STACK STATE_PREFIX "stack"
#define STATE_ENTRIES STATE_PREFIX "entries"   /* how many there are in all */
#define STATE_SNAPSHOT STATE_PREFIX "snapshot" /* NUMBER-RANDOM; numbers only grow */
#define STATE_PARTS STATE_PREFIX "parts"
#define STATE_WRITE STATE_PREFIX "write" /* new each time, to tell whether a write arrived */
#define STATE_LOCKED_BY STATE_PREFIX "locked-by"
#define STATE_LOCKED_UNTIL STATE_PREFIX "locked-until"

enum {
    STATE_HEAD_LIMIT = 64 << 10,  /* compressed bytes, which every commit sends again */
    STATE_PART_LIMIT = 768 << 10, /* a Secret holds 1 MiB */
};

/* Fits a label's value. */
char *state_stack_hash(const char *stack) NEVER_NULL;
char *state_head_name(const char *stack) NEVER_NULL;
char *state_part_name(const char *stack, const char *snapshot, size_t index) NEVER_NULL;

/* The head of a stack with no entries. */
json_t *state_head_new(const char *stack);
json_t *state_part_new(const char *stack, const char *snapshot, size_t index, const char *bytes,
                       size_t length);
/* Gives `head`, a kube_copy(), the index's labels for these entries. */
void state_head_index(json_t *head, const json_t *entries);
/* Refuses a newer format, and a Secret that is not this stack's head. */
bool state_head_check(const json_t *head, const char *stack, struct error *err) MUST_CHECK;
/* The number in an annotation; 0 if there is none. */
int64_t state_number(const json_t *head, const char *annotation);

void state_set_content(json_t *secret, const char *bytes, size_t length);
bool state_add_content(const json_t *secret, struct buffer *out, struct error *err) MUST_CHECK;
