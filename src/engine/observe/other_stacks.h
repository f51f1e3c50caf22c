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

/* These add nothing to `reads`. The caller owns what they give. */
bool other_stacks_load(struct run *run, const char *name, json_t **ret, struct error *err)
    MUST_CHECK;
bool other_stacks_list(struct run *run, json_t **ret, struct error *err) MUST_CHECK;
bool other_stacks_may_read(struct run *run, const char *other);
bool other_stacks_is_alive(const json_t *entries);
/* Gives NULL if no stack of this store has that mark. */
bool other_stacks_name_marked(struct run *run, const char *mark, char **ret, struct error *err)
    MUST_CHECK;
/* In the controller a nested instance is a stack of its own, whose document is an object of its
 * parent. Tells whether the stack with the mark `parent`, which may be NULL, is `outer` or lies
 * within that. */
bool other_stacks_is_nested(struct run *run, const char *parent, const char *outer, bool *ret,
                            struct error *err) MUST_CHECK;
