/* From what a person types to the full name of a stored stack. These record their errors in the
 * invocation, and then give NULL. */
#pragma once
#include "cli/services.h"

/* Takes NAME, KIND/NAME, or either after NAMESPACE/, with -n and --scope for what is left out.
 * The caller frees the result. */
char *stack_name_resolve(struct services *services, const char *given);

/* The same for a stack that need not exist, and then has what is left out from the full name
 * `beside`. With `may_be_any`, a stored stack of another kind is meant if it fits. */
char *stack_name_resolve_beside(struct services *services, const char *given, const char *beside,
                                bool may_be_any);
/* Opens the stack that the first operand names. The caller closes it. */
struct session *stack_open_operand(struct services *services, enum access access);

/* Takes a full name. A deleted stack counts, and so does one that cannot be read: opening it will
 * say why. Records no error. */
bool stack_is_stored(struct services *services, const char *name);

/* The full names that the operands give or, if there are none, of all stored stacks within -n and
 * --scope. The caller owns the array. */
json_t *stack_names_selected(struct services *services);
