/* Questions to the person at the terminal. An interrupt or the end of input cancels them. */
#pragma once
#include "cli/invocation.h"

bool prompt_is_possible(void);

/* True under --yes, or once the person has agreed; otherwise it records why not. */
bool prompt_confirm(struct invocation *invocation, const char *question) MUST_CHECK;

/* The same, where agreeing takes the name of the stack, whole or from its last "/". */
bool prompt_confirm_loss(struct invocation *invocation, const char *stack) MUST_CHECK;

/* Reads a line without showing it. The caller frees it; NULL if it was cancelled. */
char *prompt_secret(const char *name);
