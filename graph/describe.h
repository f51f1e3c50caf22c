/* A compiled stack's graph, as far as it can be told offline. */
#pragma once
#include "graph/project.h"

/* The caller owns the result:
 *
 *   {name, nodes: [], edges: [], order: []}
 *
 *   node   {id, apiVersion, kind, type, name?, conditional?, file?, line?}
 *          `id` is the item's key; `type` is object, external or skipped. `conditional` is true if
 *          whether or how often it exists is not known yet
 *   edge   {from, to, cause, path?, late?}: `from` rests on `to`, because of the field at `path`
 *          cause: expression | reference | namespace | crd | secret | depends-on | cluster
 *          `late` is true for a reference in a cycle, which is set once both ends exist
 *   order  the ids, each after all that it rests on */
json_t *stack_describe(const struct stack *stack) NEVER_NULL;

/* [{id, dependencies: []}] for the definition's own nodes, each after those that its expressions
 * read. The caller owns it. */
json_t *definition_describe(const struct definition *definition) NEVER_NULL;

/* {id: wave} in kro's numbering: what nothing reads is in the last wave, and every other node is in
 * the one before its earliest reader's. The first wave is 1. The caller owns it. */
json_t *definition_waves(const struct definition *definition) NEVER_NULL;

/* [{template, isExternal}] for each node, those of nested stacks included, whatever
 * its conditions. They are as written, expressions and all, with the annotations that they inherit.
 * The caller owns the result. */
json_t *stack_templates(const struct stack *stack) NEVER_NULL;
