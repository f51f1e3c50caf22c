/* Looking at a node: what its manifest asks for, what it has, and what it could have instead.
 * Nothing in this folder changes a record or an object. Each function fails with the error that the
 * node's attempt should end in. */
#pragma once
#include "engine/decide/node.h"
#include "engine/run/node.h"

#define AUTO_OBSERVED CLEANUP(observed_release) struct observed

void observed_release(struct observed *observed);

/* prepare.c. Finding the place is the first half of preparing. */
bool prepare_place(struct node_task *node, struct error *err) MUST_CHECK;
bool prepare_node(struct node_task *node, struct error *err) MUST_CHECK;

/* current.c: reads the node's object, and compares it with the manifest. */
bool observe_current(struct node_task *node, struct observed *observed, struct error *err)
    MUST_CHECK;
/* `record` may be NULL. */
bool observe_compare(struct node_task *node, const struct record *record,
                     const struct object *object, bool unknowns_differ, struct comparison *ret,
                     struct error *err) MUST_CHECK;
/* Whether the node's manifest names another object than one with this natural key. */
bool node_has_other_name(const struct node_task *node, const json_t *key);

/* search.c: after observe_current(), looks for another object if that one will not do. */
bool observe_candidate(struct node_task *node, struct observed *observed, struct error *err)
    MUST_CHECK;

/* references.c: sets the view of an ITEM_EXTERNAL. */
bool observe_external(struct node_task *node, struct error *err) MUST_CHECK;
