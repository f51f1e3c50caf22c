/* The places in which search_for_node() looks. Each may set the node's candidate. */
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
/* Sets the node's `older` instead. */
bool search_older(struct node_task *node, struct observed *observed, struct error *err) MUST_CHECK;
