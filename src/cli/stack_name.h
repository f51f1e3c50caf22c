/* From what a person types to the full name of a stored stack. These record their errors in the
 * invocation, and then give NULL. */
#pragma once
#include "cli/services.h"

/* Takes NAME, KIND/NAME, or either after NAMESPACE/, with -n and --scope for what is left out.
 * The caller frees the result. */
char *stack_name_resolve(struct services *services, const char *given);

/* Opens the stack that the first operand names. The caller closes it. */
struct session *stack_open_operand(struct services *services, enum access access);

/* Takes a full name. A deleted stack counts, and so does one that cannot be read: opening it will
 * say why. Records no error. */
bool stack_is_stored(struct services *services, const char *name);

/* The full names that the operands give or, if there are none, of all stored stacks within -n and
 * --scope. The caller owns the array. */
json_t *stack_names_selected(struct services *services);
