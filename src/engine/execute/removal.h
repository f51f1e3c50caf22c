/* The task that removes one record: deletes its object, marks it retained, or only drops the
 * record. */
#pragma once
#include "engine/decide/removal.h"
#include "engine/observe/contents.h"
#include "engine/observe/target.h"
#include "engine/run/node.h"

struct removal_task {
    struct task task;
    struct removal decided;
    struct target target;
    json_t *view;             /* as last read */
    struct contents contents; /* as they were when it was decided */
};

/* Owned by the run. Its first attempt reads the object and decides on an action, unless one is set;
 * an attempt with an action carries that out. */
struct removal_task *removal_task_new(struct run *run, struct record *record);
/* Of a record that has one. */
struct removal_task *removal_task_of(const struct record *record);
/* Puts what has been decided into the task's change. */
void removal_describe(struct removal_task *removal);
/* Finds out what came of the record's operation. Sets the action of an intent that has no object.
 */
bool removal_settle(struct removal_task *removal, struct error *err) MUST_CHECK;

/* Reads every object of `leaving`, and decides what becomes of each, before the executor is given
 * any. If that cannot be done for all, or a rule refuses, the tasks say why and nothing is removed.
 */
void remove_records(struct walk *walk, struct record_list *leaving, bool is_whole_stack);

/* delete.c: an attempt of a task that has its action. */
bool removal_carry_out(struct removal_task *removal, struct error *err) MUST_CHECK;
