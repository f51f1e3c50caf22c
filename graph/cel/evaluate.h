/* The evaluator's parts. */
#pragma once
#include "graph/cel/run.h"
#include "graph/cel/syntax.h"

struct cel_value cel_evaluate_node(struct cel_run *run, const struct cel_node *node,
                                   const struct cel_local *locals);
/* A select, a has() or an index. */
struct cel_value cel_evaluate_access(struct cel_run *run, const struct cel_node *node,
                                     const struct cel_local *locals);
struct cel_value cel_evaluate_macro(struct cel_run *run, const struct cel_node *node,
                                    const struct cel_local *locals);
/* `value` if it is an optional, unknown or an error; otherwise an error. */
struct cel_value cel_as_optional(struct cel_run *run, struct cel_value value);

/* A result as JSON, which the caller owns. NULL, with *failure set, if JSON cannot hold it. */
json_t *cel_export(struct cel_run *run, struct cel_value value, struct cel_value *failure);
