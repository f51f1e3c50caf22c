/* What carries a decision out. A plan and an apply differ in this. */
#pragma once
#include "engine/observe/observe.h"

struct executor {
    /* Takes a step that writes. Sets *is_over unless the node is to be looked at again. */
    bool (*write)(struct node_task *node, struct observed *observed,
                  const struct decision *decision, bool *is_over, struct error *err);
    /* The removals of `leaving` have been decided. */
    void (*remove)(struct walk *walk, const struct record_list *leaving);
};

/* Changes only the run's own copy of the records, as the other would. */
extern const struct executor dry_run_executor;
/* Passes the gate, stores the intent, and calls the driver. */
extern const struct executor live_executor;

/* Its parts, in create.c and update.c. */
bool execute_create(struct node_task *node, struct observed *observed,
                    const struct decision *decision, struct error *err) MUST_CHECK;
bool execute_claim(struct node_task *node, const struct observed *observed,
                   const struct decision *decision, struct error *err) MUST_CHECK;
bool execute_mark(struct node_task *node, const struct observed *observed,
                  const struct decision *decision, struct error *err) MUST_CHECK;
bool execute_update(struct node_task *node, const struct observed *observed,
                    const struct decision *decision, struct error *err) MUST_CHECK;
/* Asks the driver whether the update can be carried out whole. */
bool check_update(struct node_task *node, const struct current *current, struct error *err)
    MUST_CHECK;
/* No update can put right a fixed field that the service took otherwise than it was sent. */
bool check_created_as_sent(struct node_task *node, const struct current *current, struct error *err)
    MUST_CHECK;
