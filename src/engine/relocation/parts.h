/* What planning a relocation and carrying it out share. */
#pragma once

#include "engine/engine.h"
#include "engine/observe/target.h"
#include "engine/run/task.h"

/* The node that the record is to have, which the caller frees; NULL if it stays. */
char *relocation_node_for(const struct relocation *relocation, const struct record *record);
/* The records that leave. The caller releases the list. */
struct record_list relocation_records(const struct relocation *relocation,
                                      const struct state *source);
/* The token of its copy in the state with this holder: another, so that marks tell the two apart,
 * and the same in every attempt. The caller frees it. */
char *relocation_token(const char *token, const char *holder) NEVER_NULL;
void relocation_describe(const struct relocation *relocation, struct task *task,
                         const struct record *record);
/* Whether neither of the two holders, each of which may be NULL, has the object. */
bool relocation_is_foreign(const struct target *target, const struct object *object,
                           const char *source, const char *destination);
