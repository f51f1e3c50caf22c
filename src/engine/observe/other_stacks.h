/* The other stacks in the same store. Each one that is read has its name added to the run's
 * `reads`. */
#pragma once
#include "engine/run/run.h"

/* A ResourceGraph with its status.outputs, secret ones left out. The caller owns *ret. */
bool other_stacks_read_stack(struct run *run, const json_t *reference, json_t **ret,
                             bool *is_provisional, struct error *err) MUST_CHECK;

/* The freshly read view of the object that a stack of the reference's namespace made under that
 * name, or NULL if none did. */
bool other_stacks_find_object(struct run *run, const json_t *reference, json_t **ret,
                              struct error *err) MUST_CHECK;

/* The change of an earlier stack of this run that makes that object, or may; NULL if none does. */
const struct change *other_stacks_find_planned(const struct run *run, const json_t *reference);

/* Refuses if another stack reads this one. */
bool other_stacks_check_unread(struct run *run, struct error *err) MUST_CHECK;
