/* Questions to the person at the terminal. An interrupt or the end of input cancels them. */
#pragma once
#include "cli/invocation.h"

bool prompt_is_possible(void);

/* True under --yes, or once the person has agreed; otherwise it
 * records why not. */
bool prompt_confirm(struct invocation *invocation, const char *question) MUST_CHECK;
/* The same for plans, which need no question if they change nothing. One that loses data asks for
 * its stack's name. */
bool prompt_approve(struct invocation *invocation, const json_t *plans) MUST_CHECK;

/* Reads a line without showing it. The caller frees it; NULL if it was cancelled. */
char *prompt_secret(const char *name);
