/* A record's pending operation: noting what was sent, and finding out what came of it. */
#pragma once
#include "engine/run/node.h"

/* Notes a driver's answer to a write, and yields `is_accepted`. OPERATION_NONE is for marks. */
bool operation_sent(struct task *task, struct record *record, enum operation_type type,
                    struct receipt *receipt, bool is_accepted, struct error *err);
/* Sends the marks, if the kind can carry any. The caller has checked the step with the gate. */
bool operation_mark(struct task *task, struct record *record, const struct call *call,
                    const struct object *object, const json_t *marks, struct error *err) MUST_CHECK;

/* To be called before the record's object is read. Polls a request that is in progress, and fails
 * if that has failed. Of an intent it looks for what came: if there is an object, the record then
 * has its identity and is SUPERSEDED; if there is none it is GONE, unless one could yet appear. */
bool operation_settle(struct task *task, struct record *record, struct error *err) MUST_CHECK;
/* That for each record of the node. *intent is one whose object could yet appear, or NULL. */
bool operations_settle(struct node_task *node, struct record **intent, struct error *err)
    MUST_CHECK;

/* ERROR_BUSY for an intent, or a record with a handle; true for NULL. */
bool operation_await(const struct record *record, struct error *err) MUST_CHECK;

/* The task is over, so the next begins afresh. */
void operation_finish(struct task *task, struct record *record);
