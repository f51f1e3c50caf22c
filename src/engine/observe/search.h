/* The places in which observe_candidate() looks. Each may set observed->candidate. */
#pragma once
#include "engine/observe/candidate.h"

/* Among the node's superseded and retained objects, then those of nodes that it may have been. */
bool search_records(struct node_task *node, struct observed *observed, struct error *err)
    MUST_CHECK;

/* For a natural key or adoption-fields, which only one object should match. */
bool search_exactly(struct node_task *node, struct observed *observed, struct query query,
                    struct error *err) MUST_CHECK;
bool search_by_marks(struct node_task *node, struct observed *observed, struct error *err)
    MUST_CHECK;
/* Sets observed->older instead. */
bool search_older(struct node_task *node, struct observed *observed, struct error *err) MUST_CHECK;

/* conflicts.c. These set observed->obstacles instead, and wait for other nodes that may let go of a
 * unique value which this one is about to take. */
bool search_conflicts_of_new(struct node_task *node, struct observed *observed, struct error *err)
    MUST_CHECK;
bool search_conflicts_of_update(struct node_task *node, struct observed *observed,
                                struct error *err) MUST_CHECK;
/* Whether the record's node, which is another, has given its object another natural key. In a plan
 * a search still finds it under the old one. */
bool sibling_gives_up_key(const struct node_task *node, const struct record *record,
                          const struct object *object);
